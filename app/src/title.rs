//! The name of the browser's tab.

use leptos::prelude::*;
use leptos::text_prop::TextProp;
use leptos_meta::Title;

#[component]
pub(crate) fn PageTitle(#[prop(into)] text: Signal<String>) -> impl IntoView {
    let title = move || format!("{} · Sightline", text.read());
    // On the server `Title` writes its text as markup, and asks for it after the page's signals may have been disposed.
    let text: TextProp = match cfg!(feature = "ssr") {
        true => html_escape::encode_text(&untrack(title)).into_owned().into(),
        false => title.into(),
    };
    view! { <Title text /> }
}
