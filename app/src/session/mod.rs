//! The session screen: verdict, strip and tabs on top; below them the graph, the changes, the conversation or the cost.

mod ahead;
mod conversation;
mod cost;
#[cfg(feature = "ssr")]
mod export;
mod forms;
mod header;
mod keys;
mod panels;
mod pointing;
mod state;
mod timeline;
mod tools;
mod viewer;

#[cfg(feature = "ssr")]
pub use export::standalone;
pub(crate) use forms::clone_form;

use crate::browser::splitter;
use crate::changes;
use crate::erasing::Erase;
use crate::graph::GraphPane;
use crate::live::Live;
use crate::parts::{failure, keyed};
use crate::place::Place;
use crate::queries::{Answer, awaiting, opening, parse};
use leptos::prelude::*;
use sightline_model::SessionId;
use sightline_screen::{Address, Selection, Tab};
use state::SessionState;
use std::sync::Arc;

/// Only the first screen is a resource: building the page again would lose its scroll, its camera and its drafts.
pub(crate) fn page(id: SessionId, place: Place, live: Live) -> AnyView {
    let selection = Memo::new(move |_| Selection::parse(id.clone(), place.address.read().query()));
    let scope = Memo::new(move |_| place.address.read().only(&["part"]).with("session", &selection.read().session));
    let opened_with = selection.get_untracked();
    let screen = opening(state::screen_url(&opened_with));
    let change = (opened_with.tab == Tab::Changes).then(|| opening(changes::start_url(scope, place)));
    let show = move |answers: Vec<Answer>| {
        let mut answers = answers.into_iter();
        match answers.next().unwrap_or(Ok(String::new())).and_then(|json| parse(&json)) {
            Ok(first) => {
                screen_of(SessionState::new(place, live, selection, opened_with.clone(), first), scope, answers.next())
            }
            Err(message) => {
                Effect::watch(move || live.updates.get(), |_, _, _| crate::browser::reload(), false);
                view! { <main class="page">{failure(&message)}</main> }.erased()
            }
        }
    };
    awaiting([screen].into_iter().chain(change).collect(), Arc::new(show))
}

/// `change` is what the tab of changes opens with, if the page opens on that.
fn screen_of(state: SessionState, scope: Memo<Address>, change: Option<Answer>) -> AnyView {
    let is_playing = RwSignal::new(false);
    keys::listen(state, is_playing);
    let tab = Memo::new(move |_| state.selection.read().tab);
    let change = StoredValue::new(change);
    Effect::watch(move || tab.get(), move |_, _, _| change.set_value(None), false);
    let content = move |_| match tab.get() {
        Tab::Graph => graph(state),
        Tab::Conversation => conversation::tab(state),
        Tab::Cost => cost::tab(state),
        Tab::Changes => {
            Effect::watch(move || state.replica.track(), move |(), _, _| state.live.refresh(), false);
            changes::tab(scope, change.get_value(), state.place)
        }
    };
    view! {
        <main
            class="session"
            data-revision=move || state.revision()
            on:pointerover=move |event| pointing::follow(state, &event)
            on:focusin=move |event| pointing::follow(state, &event)
            on:pointerleave=move |_| state.point_at(None)
        >
            <header::Header state is_playing />
            {keyed(move || vec![(tab.get() as u8).to_string()], content)}
        </main>
    }
    .erased()
}

fn graph(state: SessionState) -> AnyView {
    let drawing = Memo::new(move |_| state.shown.read().scene.drawing.clone());
    let upcoming = Signal::derive(move || state.upcoming.read().as_ref().map(|it| it.scene.drawing.clone()));
    ahead::keep_upcoming(state);
    view! {
        <div class="panes">
            <timeline::Steps state />
            {splitter("timeline", "left")}
            <GraphPane drawing upcoming pointer=pointing::for_graph(state)><tools::Tools state /></GraphPane>
            {splitter("details", "right")}
            <panels::DetailsPane state />
        </div>
    }
    .erased()
}
