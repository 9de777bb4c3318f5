//! Any page that is all blocks, with or without a drawing beside them.

use crate::blocks::{Blocks, Failure};
use crate::graph::GraphPane;
use crate::live::{Live, LostConnection};
use crate::place::Place;
use crate::queries::{load, loading};
use crate::title::PageTitle;
use leptos::prelude::*;
use sightline_model::page::Page;

#[component]
pub(crate) fn AnyPage() -> impl IntoView {
    let place = Place::new();
    // On the way to a page of another route, the path changes while this one is still there.
    let path = Memo::new(move |before: Option<&String>| {
        let path = place.path.get();
        before.filter(|_| path == "/" || path.starts_with("/sessions/")).cloned().unwrap_or(path)
    });
    // Everything inside belongs to one page, and starts afresh for another.
    move || {
        let (path, live) = (path.get(), Live::new());
        if path == "/live" || path.starts_with("/reviews") {
            live.follow("/api/stream");
        }
        view! { <main class=format!("page {}-page", path.split('/').nth(1).unwrap_or_default())><Content path=path.clone() live /></main> }
    }
}

#[component]
pub(crate) fn Content(path: String, live: Live) -> impl IntoView {
    let (place, data) = (Place::new(), format!("/api/pages{path}"));
    let own_path = place.path.get_untracked();
    // The next page's query is not for this one.
    let url = Memo::new(move |before: Option<&String>| match before.filter(|_| *place.path.read() != own_path) {
        Some(before) => before.clone(),
        None => place.carried_to(&data, |_| true, &[]),
    });
    let resource = load::<Page>(move || live.updates.with(|_| url.get()));
    let content = move || {
        Suspend::new(async move {
            let (page, error) = live.keep(resource).await;
            let has_drawing = Memo::new(move |_| page.read().drawing.is_some());
            let graph = move || {
                let drawing = Memo::new(move |_| page.read().drawing.clone().unwrap_or_default());
                view! { <GraphPane drawing><Blocks blocks=Signal::derive(move || drawing.read().tools.clone()) /></GraphPane> }
            };
            view! {
                <PageTitle text=Signal::derive(move || page.read().title.clone()) />
                {move || has_drawing.get().then(graph)}
                <div class="blocks" class:details=has_drawing>
                    {move || error.get().map(|message| view! { <Failure message /> })}
                    <Blocks blocks=Signal::derive(move || if error.read().is_some() { Vec::new() } else { page.read().blocks.clone() }) />
                </div>
            }
        })
    };
    view! {
        <LostConnection live />
        <Transition fallback=loading>{content}</Transition>
    }
}
