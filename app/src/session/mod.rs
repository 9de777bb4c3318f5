//! The session screen: verdict and strip on top; timeline, graph and details below.

mod header;
mod keys;
mod overview;
mod place;
mod sections;
mod step;
mod symbol;
mod timeline;

use crate::graph::GraphPane;
use crate::live::{Live, LostConnection};
use crate::parts::Failure;
use crate::queries::{load, query_string};
use leptos::prelude::*;
use leptos::reactive::computed::ScopedFuture;
use leptos_router::hooks::use_params_map;
pub(crate) use place::Place;
use sightline_model::{Scene, SessionView, url_encode};

#[component]
pub(crate) fn SessionPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id").unwrap_or_default());
    // Everything inside belongs to one session, and starts afresh for another.
    move || view! { <Screen id=id.get() /> }
}

/// The latest value that arrived whole, so that a failed refetch does not blank the screen.
fn latest<T: Clone + Send + Sync + 'static>(resource: Resource<Result<T, String>>) -> Signal<Option<T>> {
    let kept = RwSignal::new(None);
    Effect::new(move || {
        if let Some(Ok(value)) = resource.get() {
            kept.set(Some(value));
        }
    });
    kept.into()
}

#[component]
fn Screen(id: String) -> impl IntoView {
    let (live, place, fit_requests) = (Live::new(), Place::of(&id), RwSignal::new(0));
    let address = StoredValue::new(format!("/api/sessions/{}", url_encode(&id)));
    let view = load::<SessionView>(move || live.updates.with(|_| address.get_value()));
    let scene = load::<Scene>(move || {
        live.updates.with(|_| format!("{}/scene?{}", address.get_value(), query_string(&place.selection.read())))
    });
    let (kept_view, kept_scene) = (latest(view), latest(scene));
    let first_cursor = Memo::new(move |first: Option<&Option<i64>>| {
        first.copied().flatten().or(kept_view.read().as_ref().map(|view| view.cursor))
    });
    live.follow(move || Some(format!("/api/sessions/{}/stream?after={}", url_encode(&id), first_cursor.get()?)));
    keys::listen(place, kept_view, fit_requests);

    let first_view = move || {
        Suspend::new(async move {
            // Later fetches flow in through signals; building the screen again would lose its scroll and camera.
            let (first, first_scene) = ScopedFuture::new_untracked(async move { (view.await, scene.await) }).await;
            match first {
                Err(message) => view! { <Failure message /> }.into_any(),
                Ok(first) => {
                    let view = Memo::new(move |_| kept_view.get().unwrap_or_else(|| first.clone()));
                    let shown = RwSignal::new(first_scene);
                    Effect::new(move |_| {
                        scene.get().filter(|it| it.is_ok() || !live.is_lost.get_untracked()).map(|it| shown.set(it))
                    });
                    view! {
                        <header::Header view place live />
                        <timeline::Timeline view place />
                        <GraphPane scene=kept_scene place fit_requests />
                        <aside class="details" aria-label="Details" tabindex="0">{move || details(view, shown.get(), place)}</aside>
                    }
                    .into_any()
                }
            }
        })
    };
    view! {
        <main class="session">
            <LostConnection live />
            <Transition fallback=|| view! { <p class="failure muted">"Loading…"</p> }>{first_view}</Transition>
        </main>
    }
}

fn details(view: Memo<SessionView>, scene: Result<Scene, String>, place: Place) -> AnyView {
    match scene {
        Err(message) => view! { <Failure message /> }.into_any(),
        Ok(Scene { symbol: Some(symbol), selection, .. }) => {
            view! { <symbol::SymbolDetails symbol at=selection.step place /> }.into_any()
        }
        Ok(Scene { step: Some((step, detail)), .. }) => {
            let prompt = view.read().turns.iter().find(|turn| turn.number == step.turn).map(|turn| turn.prompt.clone());
            view! { <step::StepDetails step detail prompt=prompt.unwrap_or_default() place /> }.into_any()
        }
        Ok(_) => view! { <overview::Overview view=view.get() place /> }.into_any(),
    }
}
