//! The steps. Only those near the viewport are mounted, however many there are.

use super::state::{Scrolled, SessionState};
use super::viewer::button;
use crate::browser::soon;
use crate::erasing::Erase;
use crate::forms::{Field, refine};
use crate::parts::{Slot, buttons, keyed, muted, prose, set_if_new, verdict};
use leptos::html::Div;
use leptos::prelude::*;
use sightline_model::text::{count, shorten};
use sightline_screen::*;
use std::collections::BTreeMap;
use std::ops::Range;

/// The height of one unit in pixels.
const UNIT: u32 = 28;
/// When a row comes into a list, Leptos puts all that follow it into the page anew. So rows are listed in short
/// stretches, and a fold has one to itself.
const STEPS_IN_A_STRETCH: u32 = 16;
const GROUPS: [(Option<StepGroup>, &str); 4] = [
    (None, "All"),
    (Some(StepGroup::Edits), "Edits"),
    (Some(StepGroup::Tests), "Tests"),
    (Some(StepGroup::Failures), "Failures"),
];

fn visible_units(pane: &web_sys::HtmlDivElement) -> Range<u32> {
    pane.scroll_top() as u32 / UNIT..(pane.scroll_top() + pane.client_height()) as u32 / UNIT
}

fn pixels(units: u32) -> String {
    format!("{}px", units * UNIT)
}

/// A row, without what changes when a fold above it opens.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ShownRow {
    content: RowContent,
    height: u32,
    /// Rows with no step may say the same twice, and are told apart by place.
    top: Option<u32>,
}

/// By the step at which the stretch begins. A row with no step goes with the one before it.
type Stretches = BTreeMap<u32, Vec<ShownRow>>;

fn in_stretches(rows: &[TimelineRow]) -> Stretches {
    let mut stretches = Stretches::new();
    let mut start = 0;
    let mut after_latest_fold = 0;
    for TimelineRow { top, height, content } in rows {
        match content {
            RowContent::Step(step) if !step.is_in_fold => {
                start = after_latest_fold.max(step.number / STEPS_IN_A_STRETCH * STEPS_IN_A_STRETCH);
            }
            RowContent::Fold(fold) => {
                start = fold.first;
                after_latest_fold = fold.last + 1;
            }
            RowContent::Step(_) | RowContent::Turn { .. } | RowContent::Marker(_) => {}
        }
        let has_step = matches!(content, RowContent::Step(_) | RowContent::Fold(_));
        let row = ShownRow { content: content.clone(), height: *height, top: (!has_step).then_some(*top) };
        stretches.entry(start).or_default().push(row);
    }
    stretches
}

#[component]
pub(super) fn Steps(state: SessionState) -> impl IntoView {
    let pane = NodeRef::<Div>::new();
    let stretches = Memo::new(move |_| in_stretches(&state.outline.read().timeline.rows));
    let height = Memo::new(move |_| state.outline.read().timeline.height);
    let units_above = Memo::new(move |_| state.outline.read().timeline.rows.first().map_or(0, |row| row.top));
    let note_scrolling = move || {
        let Some(visible) = pane.get_untracked().as_ref().map(visible_units) else { return };
        let unit = visible.start.midpoint(visible.end) / STRIDE * STRIDE;
        set_if_new(state.scrolled, Some(Scrolled { unit, with_step: state.selection.read_untracked().step }));
    };
    keep_selection_in_view(state, pane);
    stay_at_the_end(state, pane, height);
    let overview = Memo::new(move |_| state.selection.read().overview());
    let links = RowLinks { state, overview, selected: Selector::new(move || state.selection.read().step) };
    let numbers = move || stretches.read().keys().map(u32::to_string).collect();
    let stretch = move |number: String| {
        let links = links.clone();
        let rows = Memo::new(move |_| stretches.read().get(&number.parse().ok()?).cloned());
        view! { <For each=move || rows.get().unwrap_or_default() key=ShownRow::clone children=move |row| links.row(row) /> }.erased()
    };
    view! {
        <section class="timeline" aria-label="Timeline">
            <div class="filters">
                {move || group_choices(&state.selection.read())}
                {move || find_form(overview.get())}
            </div>
            <div class="steps" tabindex="0" node_ref=pane on:scroll=move |_| note_scrolling()>
                <div style:height=move || pixels(height.get()) style:padding-top=move || pixels(units_above.get())>
                    {keyed(numbers, stretch)}
                </div>
                {move || (height.get() == 0).then(|| view! { <p class="nothing muted">"No such steps."</p> })}
            </div>
        </section>
    }
    .erased()
}

fn keep_selection_in_view(state: SessionState, pane: NodeRef<Div>) {
    let selected = Memo::new(move |_| state.outline.read().timeline.selected);
    Effect::new(move || {
        let (Some(top), Some(pane)) = (selected.get(), pane.get()) else { return };
        soon(move || {
            let visible = visible_units(&pane);
            if top <= visible.start || top + 1 >= visible.end {
                pane.set_scroll_top((top.saturating_sub(visible.len() as u32 / 2) * UNIT) as i32);
            }
        });
    });
}

/// Someone who is at the end of a live session stays there.
fn stay_at_the_end(state: SessionState, pane: NodeRef<Div>, height: Memo<u32>) {
    Effect::new(move |before: Option<u32>| {
        let height = height.get();
        let is_reading = state.selection.with_untracked(|it| it.step.is_some() || !it.settings.unfolded.is_empty());
        if let Some((before, pane)) = before.filter(|&it| it < height && !is_reading).zip(pane.get_untracked()) {
            soon(move || {
                if visible_units(&pane).end + 1 >= before {
                    pane.set_scroll_top((height * UNIT) as i32);
                }
            });
        }
        height
    });
}

fn group_choices(selection: &Selection) -> Slot {
    let choice = |(group, name): (Option<StepGroup>, &str)| {
        button(name, &selection.with(|it| it.settings.filter.only = group), selection.settings.filter.only == group)
    };
    buttons(GROUPS.map(choice).into())
}

fn find_form(mut overview: Selection) -> AnyView {
    overview.settings.unfolded.clear();
    let address = overview.address();
    refine(&address, vec![Field::line("Find steps").setting("find", &address)], "Find")
}

/// What rows need for their links. A move to another step wakes two of them, and not all.
#[derive(Clone)]
struct RowLinks {
    state: SessionState,
    overview: Memo<Selection>,
    selected: Selector<Option<u32>>,
}

impl RowLinks {
    fn row(&self, ShownRow { height, content, .. }: ShownRow) -> AnyView {
        let style = format!("height:{}", pixels(height));
        match content {
            RowContent::Step(step) => self.step(step, style),
            RowContent::Fold(fold) => self.fold(fold, style),
            RowContent::Turn { prompt, verdict: level } => {
                let sentence = prose(&shorten(&prompt, 300));
                let class = if height > 2 { "turn long" } else { "turn" };
                view! { <a class=class title=prompt style=style><span class="sentence">{sentence}</span>{level.map(verdict)}</a> }
                    .erased()
            }
            RowContent::Marker(marker) => {
                let text = match marker {
                    Marker::Idle { milliseconds } => format!("Idle for {}", words::duration(milliseconds)),
                    Marker::NewSegment { cause } => format!("Other code from here, after {cause}"),
                    Marker::Compaction => "Context compacted".into(),
                };
                view! { <a class="marker muted" style=style><span class="sentence">{prose(&text)}</span></a> }.erased()
            }
        }
    }

    fn step(&self, StepRow { number, sentence, aside, tone, is_in_fold, has_note }: StepRow, style: String) -> AnyView {
        let Self { state, overview, selected } = self.clone();
        view! {
            <a
                id=format!("step-{number}")
                class=format!("step {}{}", tone.as_str(), if is_in_fold { " nested" } else { "" })
                title=sentence.replace('`', "")
                style=style
                href=move || overview.read().at_step(number).href()
                data-step-link=number
                data-selected=move || selected.selected(&Some(number))
                data-lit=move || state.lit.read().has(Pointed::Step(number))
            >
                <span class="number">{number}</span>
                <i></i>
                <span class="sentence">{prose(&sentence)}</span>
                {muted(&if has_note { format!("✎ {aside}") } else { aside })}
            </a>
        }
        .erased()
    }

    fn fold(&self, fold: Fold, style: String) -> AnyView {
        let name = match &fold.kind {
            FoldKind::Inherited => "Inherited from the parent session",
            FoldKind::Subagent => "Subagent",
            FoldKind::Repeats { sentence } => sentence,
            FoldKind::Looks => "Read and searched",
        };
        let text =
            format!("{} {name}: {}", if fold.is_open { '▾' } else { '▸' }, count(fold.last + 1 - fold.first, "step"));
        let aside = if fold.edits > 0 { count(fold.edits, "edit") } else { format!("{}–{}", fold.first, fold.last) };
        let Self { state, overview, .. } = *self;
        // A step that is folded away is lit through its fold.
        let hidden = (!fold.is_open).then_some(fold.first..=fold.last);
        let is_lit =
            move || hidden.as_ref().is_some_and(|it| state.lit.read().steps.iter().any(|step| it.contains(step)));
        // The link leaves the selection out, or every fold would be rewritten at every step. A click keeps it.
        let href = {
            let fold = fold.clone();
            move || fold.toggled(&overview.read()).href()
        };
        let toggle = move |event: leptos::ev::MouseEvent| {
            if !event.ctrl_key() && !event.meta_key() && !event.shift_key() {
                event.prevent_default();
                state.go(&fold.toggled(&state.selection.get_untracked()));
            }
        };
        view! {
            <a class="fold muted" style=style data-lit=is_lit href=href on:click=toggle>
                <span class="sentence">{prose(&text)}</span>
                {muted(&aside)}
            </a>
        }
        .erased()
    }
}
