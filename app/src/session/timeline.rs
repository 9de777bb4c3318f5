//! The steps, grouped by turn, with subagents and inherited history folded.

use super::Place;
use super::place::Filter;
use crate::parts::{Prose, VerdictBadge};
use leptos::prelude::*;
use sightline_model::text::{count, one_line};
use sightline_model::{ActionKind, Outcome, SessionView, Step, TurnView};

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

#[derive(Clone, PartialEq)]
enum Row {
    Turn(TurnView),
    Marker(String),
    Step(Step),
    Fold(&'static str, Vec<Step>),
}

impl Row {
    /// Changes whenever the row would be drawn differently, and only then.
    fn key(&self) -> String {
        let of_step = |it: &Step| format!("{}{}{}{}", it.number, tone(it), it.sentence, it.note);
        match self {
            Self::Turn(turn) => {
                format!("turn {} {:?} {}", turn.number, turn.verdict.map(|it| it.as_str()), turn.prompt.len())
            }
            Self::Marker(text) => text.clone(),
            Self::Step(step) => of_step(step),
            Self::Fold(_, steps) => steps.iter().map(of_step).collect(),
        }
    }
}

/// Marks a fold of steps that all say the same, and which is labelled by that.
const REPEATS: &str = "";

fn rows(view: &SessionView, filter: Filter) -> Vec<Row> {
    let (mut rows, mut turns) = (Vec::new(), view.turns.iter().filter(|turn| !turn.prompt.is_empty()).peekable());
    let folds = filter == Filter::All;
    for step in view.steps.iter().filter(|step| filter.keeps(step)) {
        while let Some(turn) = turns.next_if(|turn| turn.number <= step.turn) {
            rows.extend(
                (folds && !step.inherited || turn.number == step.turn && !folds).then(|| Row::Turn(turn.clone())),
            );
        }
        let segment = view.segments.iter().find(|segment| folds && segment.first_step == step.number);
        rows.extend(
            segment.map(|it| Row::Marker(format!("From step {}: other code, after {}", it.first_step, it.cause))),
        );
        rows.extend(
            (folds && step.after_compaction)
                .then(|| Row::Marker(format!("Context compacted before step {}", step.number))),
        );
        let fold =
            if step.inherited { Some("Inherited from the parent session") } else { step.parent.map(|_| "Subagent") };
        match (fold.filter(|_| folds), rows.last_mut()) {
            (Some(label), Some(Row::Fold(open, steps))) if *open == label => steps.push(step.clone()),
            (Some(label), _) => rows.push(Row::Fold(label, vec![step.clone()])),
            (None, Some(Row::Fold(REPEATS, steps))) if steps[0].sentence == step.sentence => steps.push(step.clone()),
            (None, Some(Row::Step(first))) if folds && first.sentence == step.sentence && tone(first) == "other" => {
                let repeats = Row::Fold(REPEATS, vec![first.clone(), step.clone()]);
                rows.splice(rows.len() - 1.., [repeats]);
            }
            (None, _) => rows.push(Row::Step(step.clone())),
        }
    }
    rows.extend(turns.filter(|_| folds).cloned().map(Row::Turn));
    rows
}

#[component]
pub(super) fn Timeline(view: Memo<SessionView>, place: Place) -> impl IntoView {
    let rows = Memo::new(move |_| rows(&view.read(), place.filter.get()));
    let selected = Selector::new(move || place.selection.read().step);
    Effect::new(move |_| {
        let row = document().get_element_by_id(&format!("step-{}", place.selection.read().step?))?;
        let options = web_sys::ScrollIntoViewOptions::new();
        options.set_block(web_sys::ScrollLogicalPosition::Nearest);
        request_animation_frame(move || row.scroll_into_view_with_scroll_into_view_options(&options));
        Some(())
    });
    let filter = move |(filter, name): (Filter, &'static str)| {
        view! { <a class="button" class:on=move || place.filter.get() == filter href=move || place.link_with(&place.selection.read(), filter)>{name}</a> }
    };
    let draw = move |row: Row| match row {
        Row::Turn(turn) => view! {
            <div class="turn" title=one_line(&turn.prompt, 1000)>
                <p><b>"You "</b>{one_line(&turn.prompt, 300)}</p>
                {turn.verdict.map(|verdict| view! { <VerdictBadge verdict /> })}
            </div>
        }
        .into_any(),
        Row::Marker(text) => view! { <div class="marker muted">{text}</div> }.into_any(),
        Row::Step(step) => view! { <StepRow step place selected=selected.clone() /> }.into_any(),
        Row::Fold(label, steps) => view! { <Fold label steps place selected=selected.clone() /> }.into_any(),
    };
    view! {
        <section class="timeline" aria-label="Timeline">
            <div class="filters">{Filter::ALL.map(filter).collect_view()}</div>
            <div class="rows" tabindex="0">
                <For each=move || rows.get() key=Row::key children=draw />
                {move || rows.read().is_empty().then(|| view! { <p class="marker muted">"No such steps."</p> })}
            </div>
        </section>
    }
}

#[component]
fn Fold(label: &'static str, steps: Vec<Step>, place: Place, selected: Selector<Option<u32>>) -> impl IntoView {
    let numbers = steps.first().map_or(0, |it| it.number)..=steps.last().map_or(0, |it| it.number);
    let label = if label == REPEATS { steps[0].sentence.replace('`', "") } else { label.to_owned() };
    let tally = |word: &str, wanted: &str| {
        Some(steps.iter().filter(|it| tone(it) == wanted).count())
            .filter(|&it| it > 0)
            .map(|it| format!(", {}", count(it, word)))
    };
    view! {
        <details open=move || place.selection.read().step.is_some_and(|step| numbers.contains(&step))>
            <summary class="muted">
                {format!("{label}: {}{}", count(steps.len(), "step"), tally("edit", "edit").unwrap_or_default())}
                <span class="red">{tally("failure", "failed")}</span>
            </summary>
            {steps.clone().into_iter().map(|step| view! { <StepRow step place selected=selected.clone() /> }).collect_view()}
        </details>
    }
}

#[component]
fn StepRow(step: Step, place: Place, selected: Selector<Option<u32>>) -> impl IntoView {
    let number = step.number;
    let note = if step.outcome == Outcome::Failed && step.kind != ActionKind::Test {
        "failed".into()
    } else {
        step.note.clone()
    };
    view! {
        <a
            id=format!("step-{number}")
            class=format!("step {}", tone(&step))
            data-selected=move || selected.selected(&Some(number))
            href=move || place.step_link(number)
            title=step.sentence.replace('`', "")
        >
            <span class="number">{number}</span>
            <i></i>
            <span class="sentence"><Prose text=step.sentence.clone() /></span>
            <span class="note">{note}</span>
        </a>
    }
}
