//! The pages. They are rendered on the server and hydrated in the browser, and know nothing of axum or Postgres.
#![recursion_limit = "256"]

mod discover;
mod graph;
mod list;
mod live;
mod parts;
mod queries;
mod query;
mod reviews;
mod session;

pub use queries::{Reply, Routes};

use leptos::prelude::*;
use leptos_meta::{MetaTags, provide_meta_context};
use leptos_router::components::{Route, Router, Routes as Pages};
use leptos_router::path;

/// Takes the token out of the address, so that it is not copied along with a link.
const FORGET_TOKEN: &str = "{const u=new URL(location);if(u.searchParams.has('token')){u.searchParams.delete('token');history.replaceState(null,'',u)}}";

pub fn shell(options: LeptosOptions) -> impl IntoView {
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <script inner_html=FORGET_TOKEN></script>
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
    let is_hydrated = RwSignal::new(false);
    Effect::new(move || is_hydrated.set(true));
    view! {
        <Router>
            <nav class="bar" data-hydrated=move || is_hydrated.get().then_some("true")>
                <a class="brand" href="/">"Sightline"</a>
                <a href="/">"Sessions"</a>
            </nav>
            <Pages fallback=|| view! { <parts::Failure message="There is no such page." /> }>
                <Route path=path!("/") view=list::SessionList />
                <Route path=path!("/sessions/:id") view=session::SessionPage />
                <Route path=path!("/reviews") view=reviews::ReviewList />
                <Route path=path!("/reviews/:id") view=reviews::ReviewPage />
                <Route path=path!("/query") view=query::QueryPage />
                <Route path=path!("/templates") view=query::TemplatesPage />
                <Route path=path!("/compare") view=query::ComparePage />
            </Pages>
        </Router>
    }
}
