//! The steps as rows, grouped by turn. Subagents, inherited history and runs of like steps fold; a failure never does.

use crate::Address;
use crate::blocks::{duration, label, muted, verdict};
use rustc_hash::FxHashSet;
use sightline_model::page::{Label, Timeline, TimelineRow};
use sightline_model::text::{count, one_line};
use sightline_model::*;
use sightline_query::{Reader, Result};

/// How many units are sent at once.
const WINDOW: u32 = 160;
const IDLE_MS: i64 = 10 * 60_000;
/// Beyond this many steps, runs of looking around fold too.
const LONG: usize = 120;
const MIN_RUN: usize = 6;

/// The class that colours a step, here and in the strip.
pub(super) fn tone(step: &Step) -> &'static str {
    match step.kind {
        _ if step.outcome == Outcome::Failed => "failed",
        kind if kind.is_edit() => "edit",
        ActionKind::Test => "test",
        ActionKind::Analyze => "read",
        _ => "other",
    }
}

/// The steps that the address's filters keep; `None` if it has none.
pub(super) fn filtered<'a>(
    reader: &Reader,
    projection: &'a Projection,
    address: &Address,
) -> Result<Option<Vec<&'a Step>>> {
    let (show, text) = (address.get("show").to_lowercase(), address.get("find"));
    let search = Search { text: text.into(), ..Search::default() };
    let matching =
        (!text.is_empty()).then(|| reader.wait(reader.steps_matching(projection.id(), &search))).transpose()?;
    let keeps = |step: &&Step| {
        let is_shown = match show.as_str() {
            "edits" => step.kind.is_edit(),
            "tests" => step.runs_tests(),
            "failures" => step.outcome == Outcome::Failed,
            _ => true,
        };
        is_shown && matching.as_ref().is_none_or(|numbers| numbers.binary_search(&step.number).is_ok())
    };
    Ok((!show.is_empty() || !text.is_empty()).then(|| projection.rows().filter(keeps).collect()))
}

enum Row<'a> {
    Turn(&'a TurnReport),
    Marker(String),
    Step(&'a Step, bool),
    Fold(&'a [Step], bool),
}

impl Row<'_> {
    fn height(&self) -> u32 {
        match self {
            Self::Turn(turn) => 2 + u32::from(turn.prompt.len() > 80),
            _ => 1,
        }
    }
}

fn idle_before(projection: &Projection, step: &Step) -> Option<i64> {
    let index = step.number as usize - 1;
    Some(projection.steps()[index].time? - projection.steps()[index.checked_sub(1)?].time?)
        .filter(|&gap| gap >= IDLE_MS)
}

fn rows<'a>(
    projection: &'a Projection,
    steps: &'a [Step],
    address: &Address,
    kept: Option<Vec<&'a Step>>,
) -> Vec<Row<'a>> {
    let (mut rows, mut turns) =
        (Vec::new(), projection.report().turns.iter().filter(|turn| !turn.prompt.is_empty()).peekable());
    if let Some(kept) = kept {
        for step in kept {
            rows.extend(
                std::iter::from_fn(|| turns.next_if(|turn| turn.number <= step.turn))
                    .filter(|turn| turn.number == step.turn)
                    .map(Row::Turn),
            );
            rows.push(Row::Step(step, false));
        }
        return rows;
    }
    let (selected, is_long) = (address.parsed::<u32>("step"), projection.steps().len() > LONG);
    let unfolded: FxHashSet<u32> = address.list("unfold").filter_map(|step| step.parse().ok()).collect();
    let segment = |step: &Step| projection.report().segments.iter().find(|segment| segment.first_step == step.number);
    let is_aside = |step: &Step| step.inherited || step.parent.is_some();
    let looks = |step: &Step| matches!(step.kind, ActionKind::Analyze | ActionKind::Search);
    let belong_together = |a: &Step, b: &Step| match is_aside(a) || is_aside(b) {
        true => (a.inherited, a.parent) == (b.inherited, b.parent),
        false => {
            let is_unbroken =
                a.turn == b.turn && !b.after_compaction && segment(b).is_none() && idle_before(projection, b).is_none();
            is_unbroken && (is_long && looks(a) && looks(b) || a.kind == ActionKind::Run && a.sentence == b.sentence)
        }
    };
    for run in steps.chunk_by(belong_together) {
        let first = &run[0];
        rows.extend(idle_before(projection, first).map(|gap| Row::Marker(format!("Idle for {}", duration(gap)))));
        rows.extend(
            std::iter::from_fn(|| turns.next_if(|turn| turn.number <= first.turn))
                .filter(|it| it.number == first.turn || !first.inherited)
                .map(Row::Turn),
        );
        rows.extend(segment(first).map(|it| Row::Marker(format!("Other code from here, after {}", it.cause))));
        rows.extend(first.after_compaction.then(|| Row::Marker("Context compacted".into())));
        let folds = is_aside(first) || run.len() >= if looks(first) { MIN_RUN } else { 3 };
        let is_open = !folds
            || unfolded.contains(&first.number)
            || selected.is_some_and(|it| (first.number..first.number + run.len() as u32).contains(&it));
        rows.extend(folds.then_some(Row::Fold(run, is_open)));
        rows.extend(
            run.iter().filter(|step| is_open || step.outcome == Outcome::Failed).map(|step| Row::Step(step, folds)),
        );
    }
    rows.extend(turns.map(Row::Turn));
    rows
}

/// `noted` has the ids of the steps that someone has written a note on.
fn drawn(row: &Row<'_>, top: u32, address: &Address, noted: &FxHashSet<StepId>) -> TimelineRow {
    let selected = address.parsed("step");
    let holds_selection = matches!(row, Row::Fold(steps, _) if steps.iter().any(|it| Some(it.number) == selected));
    let (label, note, step, toggle) = match *row {
        Row::Turn(turn) => {
            let note = (!turn.assessment.changed_files.is_empty()).then(|| verdict(turn.assessment.verdict));
            (
                label(one_line(&turn.prompt, 300)).class("turn").title(one_line(&turn.prompt, 1000)),
                note.unwrap_or_default(),
                None,
                None,
            )
        }
        Row::Marker(ref text) => (label(text).class("marker muted"), Label::default(), None, None),
        Row::Step(step, is_nested) => {
            let note = if step.outcome == Outcome::Failed && !step.runs_tests() { "failed" } else { &step.note };
            let class = format!("step {}{}", tone(step), if is_nested { " nested" } else { "" });
            (
                label(&step.sentence).class(class).title(step.sentence.replace('`', "")),
                muted(if noted.contains(&step.id) { format!("✎ {note}") } else { note.into() }),
                Some(step.number),
                None,
            )
        }
        Row::Fold(steps, is_open) => {
            let (first, edits) = (&steps[0], steps.iter().filter(|step| step.kind.is_edit()).count());
            let name = match first.kind {
                _ if first.inherited => "Inherited from the parent session",
                _ if first.parent.is_some() => "Subagent",
                ActionKind::Run => &first.sentence,
                _ => "Read and searched",
            };
            let text = format!("{} {name}: {}", if is_open { '▾' } else { '▸' }, count(steps.len(), "step"));
            let note = muted(if edits > 0 {
                count(edits, "edit")
            } else {
                format!("{}–{}", first.number, first.number as usize + steps.len() - 1)
            });
            // It is open for the selection's sake, and closes when that is dropped.
            let is_held_open = holds_selection && !address.lists("unfold", first.number);
            let toggled = if is_held_open { address.clone() } else { address.toggled("unfold", first.number) };
            (label(text).class("fold muted"), note, None, Some(toggled.get("unfold").to_owned()))
        }
    };
    TimelineRow { top, height: row.height(), step, toggle, holds_selection, label, note }
}

/// The rows around `around` in the address; or around the selected step; or else the first.
pub(super) fn window(reader: &Reader, projection: &Projection, address: &Address) -> Result<Timeline> {
    let steps: Vec<Step> = projection.rows().cloned().collect();
    let rows = rows(projection, &steps, address, filtered(reader, projection, address)?);
    let placed = || rows.iter().scan(0, |top, row| Some((std::mem::replace(top, *top + row.height()), row)));
    let (height, step) = (rows.iter().map(Row::height).sum::<u32>(), address.parsed::<u32>("step"));
    let selected =
        placed().find(|(_, row)| matches!(row, Row::Step(it, _) if Some(it.number) == step)).map(|(top, _)| top);
    // The window moves in strides, so that going to the next step seldom changes it.
    let middle = address.parsed("around").or(selected.map(|top| top / 40 * 40)).unwrap_or(0);
    let first = middle.saturating_sub(WINDOW / 2).min(height.saturating_sub(WINDOW));
    let shown = placed().skip_while(|&(top, _)| top < first).take_while(|&(top, _)| top < first + WINDOW);
    let history = reader.wait(reader.corrections(&projection.repository))?;
    let noted_step = |it: &Correction| if let Entry::StepNote { step, .. } = it.entry { Some(step) } else { None };
    let noted = in_force(&history).into_iter().filter_map(noted_step).collect();
    Ok(Timeline { height, selected, rows: shown.map(|(top, row)| drawn(row, top, address, &noted)).collect() })
}
