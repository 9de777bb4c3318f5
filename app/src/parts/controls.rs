//! Links, and the controls that are links underneath.

use super::{Slot, hinted, muted, named, prose, styled, ticked};
use crate::erasing::Erase;
use crate::place::Place;
use leptos::prelude::*;
use sightline_model::{RepositoryId, Target};
use sightline_screen::Address;

/// In an export, whose reader may have no server to be led to, links are plain text.
#[derive(Clone, Copy)]
pub(crate) struct Offline;

pub(crate) fn is_offline() -> bool {
    cfg!(feature = "ssr") && use_context::<Offline>().is_some()
}

pub(crate) fn anchor(class: &'static str, href: String, hint: Option<String>, content: AnyView) -> AnyView {
    match is_offline() {
        true => view! { <span class=named(class) title=hint>{content}</span> }.erased(),
        false => view! { <a class=named(class) href=href title=hint>{content}</a> }.erased(),
    }
}

pub(crate) fn link(class: &'static str, text: &str, to: &Address) -> AnyView {
    anchor(class, to.href(), None, prose(text))
}

pub(crate) fn symbol_link(class: &'static str, repository: &RepositoryId, symbol: &Target) -> AnyView {
    let hint = Some(format!("{} in {}", symbol.name, symbol.path));
    match *repository == RepositoryId::NONE {
        true => hinted(class, &ticked(&symbol.name), hint),
        false => anchor(class, Address::of_symbol(repository, symbol).href(), hint, prose(&ticked(&symbol.name))),
    }
}

/// The router must leave it to the browser.
pub(crate) fn download(class: &'static str, text: &str, href: String) -> AnyView {
    view! { <a class=named(class) rel="external" href=href>{text.to_owned()}</a> }.erased()
}

/// One of several ways to go, of which one may be the current one.
pub(crate) fn option(class: &'static str, content: AnyView, href: String, is_on: bool) -> AnyView {
    let class = if is_on { format!("{class} on") } else { class.into() };
    view! { <a class=class href=href aria-current=is_on.then_some("true")>{content}</a> }.erased()
}

pub(crate) fn switch(text: &str, to: &Address, is_on: bool) -> AnyView {
    option("button", prose(text), to.href(), is_on)
}

/// In a side pane.
pub(crate) fn entry(name: &str, aside: &str, to: &Address, is_on: bool) -> AnyView {
    option("entry", vec![styled("name", name), muted(aside)].erased(), to.href(), is_on)
}

/// Takes each tab's name, its address, and whether it is the current one.
pub(crate) fn tabs(tabs: Vec<(String, String, bool)>) -> AnyView {
    let tab = |(name, href, is_on): (String, String, bool)| option("tab", name.erased(), href, is_on);
    view! { <nav class="tabs" aria-label="Views">{tabs.into_iter().map(tab).collect_view()}</nav> }.erased()
}

/// Sets a key of the address. The options are each a value and its name.
pub(crate) fn picker(
    label: &'static str,
    base: &Address,
    key: &str,
    chosen: &str,
    options: Vec<(String, String)>,
) -> AnyView {
    let place = expect_context::<Place>();
    let option = |(value, name): (String, String)| {
        let is_chosen = value == chosen;
        view! { <option value=base.with(key, value).href() selected=is_chosen prop:selected=is_chosen>{name}</option> }
    };
    let options = options.into_iter().map(option).collect_view();
    view! { <select aria-label=label on:change=move |event| place.go(&event_target_value(&event))>{options}</select> }
        .erased()
}

/// A button that opens a small panel over the page. `name` tells it from the others there.
pub(crate) fn menu(name: &'static str, text: &str, content: Slot) -> Slot {
    let content = content?;
    let button = view! { <button popovertarget=name>{text.to_owned()}" ▾"</button> };
    Some((button, view! { <div id=name class="menu blocks" popover="auto">{content}</div> }).erased())
}

/// For what changes the page alone.
pub(crate) fn plain_button(class: &'static str, text: &str, act: impl Fn() + Send + Sync + 'static) -> AnyView {
    fn erased(class: &'static str, text: String, act: Box<dyn Fn() + Send + Sync>) -> AnyView {
        view! { <button type="button" class=named(class) on:click=move |_| act()>{text}</button> }.erased()
    }
    erased(class, text.into(), Box::new(act))
}

/// A row of a chart, which leads to what it counts. `most` fills the row.
pub(crate) fn bar(name: &str, amount: u64, most: u64, figure: &str, href: String) -> AnyView {
    let length = view! { <span class="track"><i style=format!("width:{}%", amount * 100 / most.max(1))></i></span> };
    anchor("measure", href, Some(name.into()), vec![styled("name", name), length.erased(), muted(figure)].erased())
}
