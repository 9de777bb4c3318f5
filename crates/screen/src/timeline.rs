//! The steps as rows, grouped by turn. Subagents, inherited history and runs of like steps fold; a failure never does.

use crate::{Annotations, Selection};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use sightline_model::text::one_line;
use sightline_model::*;
use std::sync::Arc;

/// How many units a window has.
const WINDOW: u32 = 160;
/// A window moves in strides, so that going to the next step seldom changes it.
pub const STRIDE: u32 = 20;
const IDLE_MILLISECONDS: i64 = 10 * 60_000;
/// Beyond this many steps, runs of looking around fold too.
const LONG_SESSION: u32 = 120;
const LEAST_FOLDED_LOOKS: usize = 6;
const LEAST_FOLDED_REPEATS: usize = 3;

/// A window on the timeline. Places and heights are in units of one step's row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub height: u32,
    pub rows: Vec<TimelineRow>,
    /// Where the selected step is.
    pub selected: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TimelineRow {
    pub top: u32,
    pub height: u32,
    pub content: RowContent,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RowContent {
    /// It has a verdict if it changed something.
    Turn {
        prompt: String,
        verdict: Option<Verdict>,
    },
    Marker(Marker),
    Step(StepRow),
    Fold(Fold),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Marker {
    Idle { milliseconds: i64 },
    NewSegment { cause: String },
    Compaction,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StepRow {
    pub number: u32,
    pub sentence: String,
    pub aside: String,
    pub tone: Tone,
    pub is_in_fold: bool,
    pub has_note: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fold {
    pub kind: FoldKind,
    pub first: u32,
    pub last: u32,
    pub edits: u32,
    pub is_open: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FoldKind {
    Inherited,
    Subagent,
    /// One command, run again and again.
    Repeats {
        sentence: String,
    },
    Looks,
}

impl Fold {
    /// The selection that opens or closes it. It stays open while one of its steps is selected, so closing drops that.
    pub fn toggled(&self, selection: &Selection) -> Selection {
        selection.with(|it| {
            it.step = it.step.filter(|step| !(self.first..=self.last).contains(step));
            it.settings.unfolded.retain(|&first| first != self.first);
            it.settings.unfolded.extend((!self.is_open).then_some(self.first));
        })
    }
}

/// A row before it is known to be in the window. It borrows, since there is one for every step.
enum Slot<'a> {
    Turn(&'a TurnReport),
    Marker(Marker),
    Step { step: &'a Step, is_in_fold: bool },
    Fold { steps: &'a [Arc<ProjectedStep>], is_open: bool },
}

impl Slot<'_> {
    fn height(&self) -> u32 {
        match self {
            Self::Turn(turn) => 2 + u32::from(turn.prompt.len() > 80),
            _ => 1,
        }
    }

    fn content(&self, noted: &FxHashSet<StepId>) -> RowContent {
        match *self {
            Self::Turn(TurnReport { prompt, assessment, .. }) => RowContent::Turn {
                prompt: one_line(prompt, 1000),
                verdict: (!assessment.changed_files.is_empty()).then_some(assessment.verdict),
            },
            Self::Marker(ref marker) => RowContent::Marker(marker.clone()),
            Self::Step { step, is_in_fold } => RowContent::Step(StepRow {
                number: step.number,
                sentence: step.sentence.clone(),
                aside: if step.outcome == Outcome::Failed && !step.runs_tests() { "failed" } else { &step.note }.into(),
                tone: Tone::of(step),
                is_in_fold,
                has_note: noted.contains(&step.id),
            }),
            Self::Fold { steps, is_open } => {
                let first = &steps[0].row;
                let kind = match first.kind {
                    _ if first.inherited => FoldKind::Inherited,
                    _ if first.parent.is_some() => FoldKind::Subagent,
                    ActionKind::Run => FoldKind::Repeats { sentence: first.sentence.clone() },
                    _ => FoldKind::Looks,
                };
                let edits = steps.iter().filter(|step| step.row.kind.is_edit()).count() as u32;
                let last = first.number + steps.len() as u32 - 1;
                RowContent::Fold(Fold { kind, first: first.number, last, edits, is_open })
            }
        }
    }
}

fn is_aside(step: &Step) -> bool {
    step.inherited || step.parent.is_some()
}

fn only_looks(step: &Step) -> bool {
    matches!(step.kind, ActionKind::Analyze | ActionKind::Search)
}

fn idle_before(projection: &Projection, step: &ProjectedStep) -> Option<i64> {
    Some(step.time? - projection.step(step.row.number - 1)?.time?).filter(|&gap| gap >= IDLE_MILLISECONDS)
}

fn segment_from<'a>(projection: &'a Projection, step: &Step) -> Option<&'a Segment> {
    projection.report().segments.iter().find(|segment| segment.first_step == step.number)
}

fn continues(projection: &Projection, earlier: &Step, step: &ProjectedStep) -> bool {
    let later = &step.row;
    if is_aside(earlier) || is_aside(later) {
        return (earlier.inherited, earlier.parent) == (later.inherited, later.parent);
    }
    let is_alike = projection.last_step() > LONG_SESSION && only_looks(earlier) && only_looks(later)
        || earlier.kind == ActionKind::Run && earlier.sentence == later.sentence;
    is_alike
        && earlier.turn == later.turn
        && !later.after_compaction
        && segment_from(projection, later).is_none()
        && idle_before(projection, step).is_none()
}

fn filtered_slots<'a>(projection: &'a Projection, kept: &[u32]) -> Vec<Slot<'a>> {
    let mut slots = Vec::new();
    let mut latest_turn = None;
    for step in kept.iter().filter_map(|&number| Some(&projection.step(number)?.row)) {
        if latest_turn < Some(step.turn) {
            latest_turn = Some(step.turn);
            slots.extend(projection.turn(step.turn).filter(|turn| !turn.prompt.is_empty()).map(Slot::Turn));
        }
        slots.push(Slot::Step { step, is_in_fold: false });
    }
    slots
}

fn folded_slots<'a>(projection: &'a Projection, selection: &Selection) -> Vec<Slot<'a>> {
    let mut slots = Vec::with_capacity(projection.steps().len());
    let mut turns = projection.report().turns.iter().filter(|turn| !turn.prompt.is_empty()).peekable();
    for steps in projection.steps().chunk_by(|earlier, later| continues(projection, &earlier.row, later)) {
        let first = &steps[0].row;
        if let Some(milliseconds) = idle_before(projection, &steps[0]) {
            slots.push(Slot::Marker(Marker::Idle { milliseconds }));
        }
        while let Some(turn) = turns.next_if(|turn| turn.number <= first.turn) {
            slots.extend((turn.number == first.turn || !first.inherited).then_some(Slot::Turn(turn)));
        }
        if let Some(segment) = segment_from(projection, first) {
            slots.push(Slot::Marker(Marker::NewSegment { cause: segment.cause.clone() }));
        }
        if first.after_compaction {
            slots.push(Slot::Marker(Marker::Compaction));
        }
        let least_folded = if only_looks(first) { LEAST_FOLDED_LOOKS } else { LEAST_FOLDED_REPEATS };
        let is_in_fold = is_aside(first) || steps.len() >= least_folded;
        let is_open = !is_in_fold
            || selection.settings.unfolded.contains(&first.number)
            || selection.step.is_some_and(|it| (first.number..first.number + steps.len() as u32).contains(&it));
        if is_in_fold {
            slots.push(Slot::Fold { steps, is_open });
        }
        for step in steps.iter().map(|it| &it.row).filter(|step| is_open || step.outcome == Outcome::Failed) {
            slots.push(Slot::Step { step, is_in_fold });
        }
    }
    slots.extend(turns.map(Slot::Turn));
    slots
}

impl Timeline {
    /// The rows near the unit `around`; or near the selected step; or else the first.
    pub(crate) fn new(
        projection: &Projection,
        annotations: &Annotations,
        selection: &Selection,
        kept: Option<&[u32]>,
        around: Option<u32>,
    ) -> Self {
        let slots = kept.map_or_else(|| folded_slots(projection, selection), |kept| filtered_slots(projection, kept));
        let placed = || slots.iter().scan(0, |top, slot| Some((std::mem::replace(top, *top + slot.height()), slot)));
        let height: u32 = slots.iter().map(Slot::height).sum();
        let is_selected =
            |slot: &Slot<'_>| matches!(slot, Slot::Step { step, .. } if Some(step.number) == selection.step);
        let selected = placed().find(|(_, slot)| is_selected(slot)).map(|(top, _)| top);
        // Leaving a short fold closes it, and must move neither end of the window.
        let is_outer = |slot: &Slot<'_>| !matches!(slot, Slot::Step { is_in_fold: true, .. });
        let anchor = |selected: u32| {
            let above = placed().take_while(|&(top, _)| top <= selected).filter(|(_, slot)| is_outer(slot));
            let outer = above.last().map_or(selected, |(top, _)| top);
            outer + (selected - outer) / STRIDE * STRIDE
        };
        let middle = around.or(selected.map(anchor)).unwrap_or(0) / STRIDE * STRIDE;
        let first = middle.saturating_sub(WINDOW / 2).min(height.saturating_sub(WINDOW));
        let from_first = || placed().skip_while(|&(top, _)| top < first);
        let nested = from_first().take(WINDOW as usize).filter(|(_, slot)| !is_outer(slot)).count() as u32;
        let shown = from_first().take_while(|&(top, _)| top < first + WINDOW + nested.min(STRIDE));
        let noted_step = |it: &Correction| if let Entry::StepNote { step, .. } = it.entry { Some(step) } else { None };
        let noted = in_force(&annotations.corrections).into_iter().filter_map(noted_step).collect();
        let rows = shown.map(|(top, slot)| TimelineRow { top, height: slot.height(), content: slot.content(&noted) });
        Self { height, selected, rows: rows.collect() }
    }
}
