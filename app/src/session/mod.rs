//! The session screen: verdict and strip on top; timeline, graph and details below.

#[cfg(feature = "ssr")]
mod export;
mod forms;
mod header;
mod keys;
mod panels;
mod parts;
mod pointing;
mod state;
mod timeline;
mod tools;
mod viewer;

#[cfg(feature = "ssr")]
pub use export::standalone;

use crate::blocks::Failure;
use crate::graph::GraphPane;
use crate::live::{Live, LostConnection};
use crate::place::Place;
use crate::queries::{load, loading};
use leptos::prelude::*;
use leptos::reactive::computed::ScopedFuture;
use leptos_router::hooks::use_params_map;
use sightline_model::SessionId;
use sightline_screen::{Screen, Selection};
use state::SessionState;

#[component]
pub(crate) fn SessionPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id").unwrap_or_default());
    // Everything inside belongs to one session, and starts afresh for another.
    move || view! { <Session id=id.get().into() /> }
}

/// Only the first screen is a resource: building the page again would lose its scroll, its camera and its drafts.
#[component]
fn Session(id: SessionId) -> impl IntoView {
    let live = Live::new();
    let place = Place::new();
    let own_path = place.path.get_untracked();
    // The next page's query is not for this one.
    let selection = Memo::new(move |before: Option<&Selection>| match before {
        Some(before) if *place.path.read() != own_path => before.clone(),
        _ => place.path.with(|_| Selection::parse(id.clone(), &place.query())),
    });
    let opened_with = StoredValue::new(selection.get_untracked());
    let first = load::<Screen>(move || state::screen_url(&opened_with.read_value()));
    let content = move || {
        Suspend::new(async move {
            match ScopedFuture::new_untracked(async move { first.await }).await {
                Ok(screen) => panes(SessionState::new(place, live, selection, opened_with.get_value(), screen)),
                Err(message) => view! { <main class="session"><Failure message /></main> }.into_any(),
            }
        })
    };
    view! {
        <LostConnection live />
        <Transition fallback=loading>{content}</Transition>
    }
}

fn panes(state: SessionState) -> AnyView {
    let is_playing = RwSignal::new(false);
    keys::listen(state, is_playing);
    let drawing = Memo::new(move |_| state.shown.read().scene.drawing.clone());
    view! {
        <main
            class="session"
            data-revision=move || state.revision()
            on:pointerover=move |event| pointing::follow(state, &event)
            on:focusin=move |event| pointing::follow(state, &event)
            on:pointerleave=move |_| state.point_at(None)
        >
            <header::Header state is_playing />
            <timeline::Steps state />
            <GraphPane drawing pointer=pointing::for_graph(state)><tools::Tools state /></GraphPane>
            <panels::DetailsPane state />
        </main>
    }
    .into_any()
}
