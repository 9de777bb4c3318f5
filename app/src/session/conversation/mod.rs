//! The conversation, between its turns on the left and the graph, which follows the reading, on the right.

mod passages;
mod turns;

pub(super) use passages::Teller;

use super::pointing;
use super::state::SessionState;
use super::viewer::Viewer;
use crate::browser::{follow_reading, reveal, splitter};
use crate::erasing::Erase;
use crate::graph::GraphPane;
use crate::parts::*;
use leptos::html::Div;
use leptos::prelude::*;
use sightline_model::drawing::Drawing;
use sightline_screen::conversation::{Passage, Section, sections};
use sightline_screen::{Selection, View};

const LINE_PIXELS: u32 = 22;

/// Where the reader is. In the page it is spelled as the two numbers, in a `data-mark`.
#[derive(Clone, Copy, PartialEq)]
struct Position {
    turn: u32,
    step: u32,
}

impl Position {
    fn mark(self) -> String {
        format!("{} {}", self.turn, self.step)
    }

    fn of_mark(mark: &str) -> Option<Self> {
        let (turn, step) = mark.split_once(' ')?;
        Some(Self { turn: turn.parse().ok()?, step: step.parse().ok()? })
    }

    fn selected(state: SessionState) -> Option<Self> {
        let Selection { message, step, .. } = *state.selection.read();
        let replica = state.replica.read();
        let projection = replica.projection.as_ref()?;
        match message.and_then(|number| projection.messages().get(number as usize - 1)) {
            Some(message) => Some(Self { turn: message.turn, step: message.after_step }),
            None => projection.step(step?).map(|step| Self { turn: step.row.turn, step: step.row.number }),
        }
    }
}

pub(super) fn tab(state: SessionState) -> AnyView {
    let pane = NodeRef::<Div>::new();
    let sections = Memo::new(move |_| match &state.replica.read().projection {
        Some(projection) => sections(projection),
        None => state.opening.read().sections.clone(),
    });
    let position = RwSignal::new(None);
    let selected = Memo::new(move |_| Position::selected(state));
    Effect::new(move || position.set(selected.get()));
    follow_reading(pane, move |mark| set_if_new(position, Position::of_mark(&mark)));
    let step = Memo::new(move |_| position.get().map(|it| it.step).filter(|&step| step > 0));
    Effect::new(move || state.reading.set(step.get()));
    on_cleanup(move || _ = state.reading.try_set(None));
    turn_to_the_selection(state, sections);
    let heights = Memo::new(move |_| sections.read().iter().map(|section| section.lines * LINE_PIXELS).collect());
    let until_opening = state.opening.read().passages.last().map_or(0, |(position, _)| position + 1);
    let is_empty = Memo::new(move |_| sections.read().is_empty());
    let has_arrived = Memo::new(move |_| state.revision().is_some());
    let instead = move || match (is_empty.get(), has_arrived.get()) {
        (false, _) => None,
        (true, false) => Some(loading()),
        (true, true) => nothing("Nothing was said", "This session has no messages and no steps yet."),
    };
    let drawing =
        Memo::new(move |_| drawing_at(state, step.get()).unwrap_or_else(|| state.shown.read().scene.drawing.clone()));
    let about_graph = move || {
        let when = step.get().map_or("of the whole session".into(), |step| format!("at step {step}"));
        Some(caption(&format!("The graph {when} · follows your reading")))
    };
    view! {
        <div class="panes conversation">
            {turns::pane(state, Memo::new(move |_| position.get().map(|it| it.turn)))}
            {splitter("side", "left")}
            <div class="reading" tabindex="0" role="region" aria-label="Conversation" node_ref=pane>
                {reactive(instead)}
                {in_parts("section", heights, until_opening, move |position, is_near| section_at(state, sections, position, is_near))}
            </div>
            {splitter("companion", "right")}
            <GraphPane drawing pointer=pointing::for_graph(state)>{reactive(about_graph)}</GraphPane>
        </div>
    }
    .erased()
}

fn drawing_at(state: SessionState, step: Option<u32>) -> Option<Drawing> {
    let replica = state.replica.read();
    let selection = Selection { step, ..state.selection.read().overview() };
    View::new(replica.projection.as_ref()?, &replica.annotations, &selection).ok().map(|view| view.drawing())
}

fn turn_to_the_selection(state: SessionState, sections: Memo<Vec<Section>>) {
    let target = Memo::new(move |_| {
        let selection = state.selection.read();
        let section = sections.read().iter().position(|section| section.has_selected(&selection))?;
        let message = selection.message.map(|number| format!("#message-{number}"));
        Some((message.or(selection.step.map(|number| format!("#step-{number}")))?, format!("#section-{section}")))
    });
    Effect::new(move || target.read().iter().for_each(|(passage, section)| reveal(passage, section)));
}

/// What is far away stays as it was last drawn, so that a live update costs no more than what is in view.
fn section_at(state: SessionState, sections: Memo<Vec<Section>>, position: usize, is_near: RwSignal<bool>) -> AnyView {
    let content = Memo::new(move |before: Option<&Option<(Vec<Passage>, Selection)>>| {
        let opening = || state.opening.read().passages.iter().find(|(own, _)| *own == position).map(|it| it.1.clone());
        let latest = || Some(sections.read().get(position)?.passages(state.replica.read().projection.as_ref()?));
        match (is_near.get(), before) {
            (false, Some(before @ Some(_))) => before.clone(),
            (false, _) => Some((opening()?, state.selection.read().overview())),
            (true, _) => Some((latest().or_else(opening)?, state.selection.read().overview())),
        }
    });
    reactive(move || {
        let content = content.read();
        let (passages, selection) = content.as_ref()?;
        let repository = &state.shown.read_untracked().scene.repository.clone();
        let viewer = &Viewer { selection, repository, may_correct: false, may_name_clone: false, state: Some(state) };
        Teller { viewer }.passages(passages)
    })
}
