//! The bar above every page.

use crate::browser::copy_button;
use crate::palette::Palette;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

/// Each entry's name, and the first parts of the paths that belong to it. It leads to the first of them.
pub(crate) const ENTRIES: [(&str, &[&str]); 5] = [
    ("Inbox", &["", "sessions", "changes", "reviews"]),
    ("Live", &["live"]),
    ("Code", &["code", "map"]),
    ("Insights", &["insights", "compare", "templates"]),
    ("Query", &["query"]),
];

#[component]
pub(crate) fn Bar() -> impl IntoView {
    let is_hydrated = RwSignal::new(false);
    let path = use_location().pathname;
    Effect::new(move || is_hydrated.set(true));
    let entry = move |(name, paths): (&'static str, &'static [&'static str])| {
        let is_here = move || path.read().split('/').nth(1).is_some_and(|first| paths.contains(&first));
        view! { <a href=format!("/{}", paths[0]) aria-current=move || is_here().then_some("page")>{name}</a> }
    };
    view! {
        <nav class="bar" aria-label="Pages" data-hydrated=move || is_hydrated.get().then_some("true")>
            <a class="brand" href="/">"Sightline"</a>
            {Vec::from(ENTRIES.map(entry))}
            <span class="spacer"></span>
            <Palette />
            {copy_button("Share", "Link copied", || document().url().unwrap_or_default())}
            {entry(("Settings", &["settings"]))}
        </nav>
    }
}
