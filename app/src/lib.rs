//! The pages. They are rendered on the server and hydrated in the browser, and know nothing of axum or Postgres.

#![recursion_limit = "256"]

mod blocks;
mod form;
mod graph;
mod list;
mod live;
mod page;
mod palette;
mod place;
mod queries;
mod session;
mod title;

pub use queries::{Reply, Routes};
#[cfg(feature = "ssr")]
pub use session::standalone;

use leptos::prelude::*;
use leptos_meta::{MetaTags, provide_meta_context};
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::hooks::use_location;
use leptos_router::path;

/// Takes the token out of the address, so that it is not copied along with a link.
const FORGET_TOKEN: &str = "{const u=new URL(location);if(u.searchParams.has('token')){u.searchParams.delete('token');history.replaceState(null,'',u)}}";

const PAGES: [(&str, &str); 9] = [
    ("/", "Sessions"),
    ("/live", "Live"),
    ("/map", "Map"),
    ("/search", "Search"),
    ("/reviews", "Reviews"),
    ("/query", "Query"),
    ("/templates", "Templates"),
    ("/compare", "Does it help?"),
    ("/settings", "Settings"),
];

/// `nonce` is what the page's content security policy asks of its scripts.
pub fn shell(options: LeptosOptions, nonce: Option<String>) -> impl IntoView {
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <script nonce=nonce inner_html=FORGET_TOKEN></script>
                <link rel="stylesheet" href="/pkg/sightline.css" />
                <link rel="icon" href="/pkg/icon.svg" />
                <HydrationScripts options />
                <MetaTags />
            </head>
            <body>
                <App />
            </body>
        </html>
    }
}

#[component]
pub fn App() -> impl IntoView {
    provide_meta_context();
    view! {
        <Router>
            <Bar />
            <FlatRoutes fallback=page::AnyPage>
                <Route path=path!("/") view=list::SessionList />
                <Route path=path!("/sessions/:id") view=session::SessionPage />
                <Route path=path!("/*page") view=page::AnyPage />
            </FlatRoutes>
        </Router>
    }
}

#[component]
fn Bar() -> impl IntoView {
    let (is_hydrated, path) = (RwSignal::new(false), use_location().pathname);
    Effect::new(move || is_hydrated.set(true));
    let link = move |(href, name): (&'static str, &'static str)| {
        let is_here = move || {
            path.read().split('/').nth(1).is_some_and(|first| first == &href[1..] || first == "sessions" && href == "/")
        };
        view! { <a href=href aria-current=move || is_here().then_some("page")>{name}</a> }
    };
    view! {
        <nav class="bar" aria-label="Pages" data-hydrated=move || is_hydrated.get().then_some("true")>
            <a class="brand" href="/">"Sightline"</a>
            {PAGES.map(link).collect_view()}
            <span class="spacer"></span>
            <form::Author />
            <palette::Palette />
        </nav>
    }
}
