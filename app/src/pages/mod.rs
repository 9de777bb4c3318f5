//! The pages that are one column.

mod agents;
mod console;
mod insights;
mod reviews;
mod running;
mod search;
mod settings;
mod templates;

pub(crate) use search::hit;
pub(crate) use {
    console::console, insights::insights, reviews::reviews, running::running, search::search, settings::settings,
    templates::templates,
};

use crate::Routes;
use crate::erasing::Erase;
use crate::parts::{nothing, title};
use crate::title::PageTitle;
use leptos::prelude::*;

fn column(name: &'static str, class: &'static str, content: AnyView) -> AnyView {
    view! { <PageTitle text=name /><main class=format!("page blocks {class}") tabindex="0">{title(name)}{content}</main> }.erased()
}

pub(crate) fn unknown(path: &str) -> AnyView {
    use_context::<Routes>().into_iter().for_each(|routes| (routes.say_not_found)());
    column(
        "Not found",
        "",
        nothing(&format!("There is no page at {path}"), "The bar above leads to those that there are.").erased(),
    )
}
