//! The name of the browser's tab.

use leptos::prelude::*;
use leptos_meta::Title;

#[component]
pub(crate) fn PageTitle(#[prop(into)] text: Signal<String>) -> impl IntoView {
    let title = move || {
        let title = format!("{} · Sightline", text.read());
        // On the server `Title` writes its text as markup; in the browser it sets it as text.
        if cfg!(feature = "ssr") { html_escape::encode_text(&title).into_owned() } else { title }
    };
    view! { <Title text=title /> }
}
