//! The pages. They are rendered on the server and hydrated in the browser, and know nothing of axum or Postgres.

#![recursion_limit = "256"]

mod bar;
mod browser;
mod changes;
mod code;
mod erasing;
mod forms;
mod graph;
mod inbox;
mod keys;
mod live;
mod pages;
mod palette;
mod parts;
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
use leptos_router::location::Url;
use leptos_router::path;
use live::{Connection, Live};
use place::Place;

/// Takes the token out of the address, so that it is not copied along with a link.
const FORGET_TOKEN: &str = "{const u=new URL(location);if(u.searchParams.has('token')){u.searchParams.delete('token');history.replaceState(null,'',u)}}";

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
    forms::Forms::provide();
    parts::Clock::provide();
    view! {
        <Router>
            <bar::Bar />
            <FlatRoutes fallback=CurrentPage>
                <Route path=path!("/*page") view=CurrentPage />
            </FlatRoutes>
        </Router>
    }
}

#[component]
fn CurrentPage() -> impl IntoView {
    let path = use_location().pathname;
    // Everything inside belongs to one page, and starts afresh for another.
    let page = move |path: String| {
        let live = Live::provide();
        let page = untrack(|| page_at(&path, Place::provide(), live));
        view! { <Connection live />{page} }
    };
    view! { <For each=move || [path.get()] key=String::clone children=page /> }
}

fn page_at(path: &str, place: Place, live: Live) -> AnyView {
    match path.trim_matches('/').split('/').collect::<Vec<_>>()[..] {
        [""] => inbox::page(place, live),
        ["sessions", id] => session::page(Url::unescape(id).into(), place, live),
        ["changes"] => changes::page(None, place, live),
        ["reviews", number] => changes::page(Some(Url::unescape(number)), place, live),
        ["reviews"] => pages::reviews(live),
        ["live"] => pages::running(live),
        ["code" | "map"] => code::page(place),
        ["insights" | "compare"] => pages::insights(place),
        ["query"] => pages::console(place),
        ["search"] => pages::search(place),
        ["templates"] => pages::templates(),
        ["settings"] => pages::settings(),
        _ => pages::unknown(path),
    }
}
