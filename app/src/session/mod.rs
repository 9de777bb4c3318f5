//! The session screen: verdict and strip on top; timeline, graph and details below.

mod header;
mod keys;
mod timeline;

use crate::blocks::{Blocks, Failure};
use crate::graph::GraphPane;
use crate::live::{Live, LostConnection};
use crate::place::Place;
use crate::queries::{load, loading};
use leptos::html::Aside;
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use sightline_model::page::{Screen, Timeline};
use sightline_model::url_encode;

#[component]
pub(crate) fn SessionPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id").unwrap_or_default());
    // Everything inside belongs to one session, and starts afresh for another.
    move || view! { <Session data=format!("/api/sessions/{}", url_encode(&id.read())) /> }
}

#[component]
fn Session(data: String) -> impl IntoView {
    let (live, place, data, around) =
        (Live::new(), Place::new(), StoredValue::new(data), RwSignal::new(None::<(Option<u32>, u32)>));
    let screen_url = Memo::new(move |_| place.carried_to(&format!("{}/screen", data.read_value()), |_| true, &[]));
    let timeline_url = Memo::new(move |_| {
        // Where the reader scrolled to holds until another step is chosen.
        let around = around
            .get()
            .filter(|(step, _)| *step == place.step())
            .map(|(_, unit)| unit.to_string())
            .unwrap_or_default();
        place.carried_to(
            &format!("{}/timeline", data.read_value()),
            |key| ["step", "show", "find", "unfold"].contains(&key),
            &[("around", &around)],
        )
    });
    let screen = load::<Screen>(move || live.updates.with(|_| screen_url.get()));
    let timeline = load::<Timeline>(move || live.updates.with(|_| timeline_url.get()));

    let content = move || {
        Suspend::new(async move {
            let ((screen, error), (timeline, _)) = (live.keep(screen).await, live.keep(timeline).await);
            if screen.read_untracked().title.is_empty() {
                return view! { <Failure message=error.get_untracked().unwrap_or_default() /> }.into_any();
            }
            let (cursor, is_playing, details) =
                (screen.read_untracked().cursor, RwSignal::new(false), NodeRef::<Aside>::new());
            live.follow(move || Some(format!("{}/stream?after={cursor}", data.read_value())));
            keys::listen(place, screen, is_playing);
            let subject = Memo::new(move |_| {
                // A symbol that is watched over time stays where it has been scrolled to.
                let step = if place.get("focus").is_empty() { place.step() } else { None };
                (step, ["focus", "mode", "edge", "panel"].map(|key| place.get(key)))
            });
            Effect::new(move || subject.with(|_| details.get().into_iter().for_each(|pane| pane.set_scroll_top(0))));
            view! {
                <header::Header screen place live is_playing />
                <timeline::Steps timeline screen place around />
                <GraphPane drawing=Memo::new(move |_| screen.read().drawing.clone()) />
                <aside class="details blocks" aria-label="Details" tabindex="0" data-step=move || screen.read().step node_ref=details>
                    {move || error.get().map(|message| view! { <Failure message /> })}
                    <Blocks blocks=Signal::derive(move || if error.read().is_some() { Vec::new() } else { screen.read().details.clone() }) />
                    <keys::KeyHelp />
                </aside>
            }
            .into_any()
        })
    };
    view! {
        <main class="session">
            <LostConnection live />
            <Transition fallback=loading>{content}</Transition>
        </main>
    }
}
