//! The search box, which is also a command palette: pages, commands, and whatever a search finds.

use crate::bar::ENTRIES;
use crate::keys::{is_typing, on_any_key};
use crate::pages::hit;
use crate::parts::{anchor, muted, prose, reactive, styled};
use crate::place::Place;
use crate::queries::{get, parse};
use leptos::ev::KeyboardEvent;
use leptos::html::Dialog;
use leptos::prelude::*;
use leptos_router::location::Url;
use sightline_screen::Address;
use sightline_screen::pages::tools::Hit;
use std::sync::Arc;

/// In a session: the name of each, and what it sets in the address.
const COMMANDS: [(&str, &str, &str); 10] = [
    ("Changes", "tab", "changes"),
    ("Conversation", "tab", "conversation"),
    ("Cost", "tab", "cost"),
    ("Impact", "mode", "impact"),
    ("Path taken", "mode", "path"),
    ("Corrections", "panel", "corrections"),
    ("Show the graph as a list", "view", "list"),
    ("Show edits", "show", "edits"),
    ("Show tests", "show", "tests"),
    ("Show failures", "show", "failures"),
];
const OTHER_PAGES: [(&str, &str); 4] =
    [("Reviews", "reviews"), ("Templates", "templates"), ("Search", "search"), ("Settings", "settings")];

#[derive(Clone, PartialEq)]
enum Offer {
    /// Its name, its address and its sort.
    Own(&'static str, String, &'static str),
    Found(Hit),
}

impl Offer {
    fn href(&self) -> &str {
        match self {
            Self::Own(_, href, _) | Self::Found(Hit { href, .. }) => href,
        }
    }

    fn parts(&self) -> Vec<AnyView> {
        match self {
            Self::Own(name, href, sort) => vec![anchor("", href.clone(), None, prose(name)), muted(sort)],
            Self::Found(found) => hit(found),
        }
    }
}

fn search_for(text: &str, here: &Address) -> Address {
    let session = here.path.strip_prefix("/sessions/").map(Url::unescape).unwrap_or_default();
    Address::at("/search").with("q", text).with("session", session)
}

fn offers(text: &str, here: &Address, found: Vec<Hit>) -> Vec<Offer> {
    let search = search_for(text, here);
    let commands = COMMANDS.into_iter().filter(|_| search.given("session").is_some());
    let commands = commands.map(|(name, key, value)| (name, here.without("tab").with(key, value).href(), "command"));
    let pages = ENTRIES.map(|(name, paths)| (name, paths[0])).into_iter().chain(OTHER_PAGES);
    let own = commands.chain(pages.map(|(name, path)| (name, format!("/{path}"), "page")));
    let own = own.filter(|(name, ..)| name.to_lowercase().contains(&text.to_lowercase()));
    let more = (!text.is_empty()).then(|| Offer::Own("Search with filters", search.href(), ""));
    own.map(|(name, href, sort)| Offer::Own(name, href, sort))
        .chain(found.into_iter().map(Offer::Found))
        .chain(more)
        .collect()
}

#[component]
pub(crate) fn Palette() -> impl IntoView {
    let dialog = NodeRef::<Dialog>::new();
    let place = Place::anywhere();
    let text = RwSignal::new(String::new());
    let found = RwSignal::new(Ok::<Vec<Hit>, String>(Vec::new()));
    let chosen = RwSignal::new(0_usize);
    let is_open = RwSignal::new(false);
    let rows = Memo::new(move |_| match is_open.get() {
        true => offers(&text.read(), &place.address.read(), found.get().unwrap_or_default()),
        false => Vec::new(),
    });
    let ask = move |typed: String| {
        text.set(typed.clone());
        found.set(Ok(Vec::new()));
        chosen.set(0);
        let url = search_for(&typed, &place.address.read()).moved_to("/api/pages/search/suggestions").href();
        leptos::task::spawn_local(async move {
            let answer = if typed.is_empty() { Ok(Vec::new()) } else { get(&url).await.and_then(|json| parse(&json)) };
            if text.get_untracked() == typed {
                found.set(answer);
            }
        });
    };
    let open = move || {
        ask(String::new());
        is_open.set(dialog.get().is_some_and(|dialog| dialog.show_modal().is_ok()));
    };
    let close = move || dialog.get().into_iter().for_each(|dialog| dialog.close());
    on_any_key(Arc::new(move |event| {
        if event.key() == "k" && (event.ctrl_key() || event.meta_key()) || event.key() == "/" && !is_typing(&event) {
            event.prevent_default();
            open();
        }
    }));
    let steer = move |event: KeyboardEvent| {
        let count = rows.read().len().max(1);
        match event.key().as_str() {
            "ArrowDown" => chosen.set((chosen.get() + 1) % count),
            "ArrowUp" => chosen.set((chosen.get() + count - 1) % count),
            "Enter" => {
                rows.get().get(chosen.get()).into_iter().for_each(|offer| place.go(offer.href()));
                close();
            }
            _ => return,
        }
        event.prevent_default();
    };
    let row = move |(index, offer): (usize, &Offer)| view! { <li class:chosen=move || chosen.get() == index>{offer.parts()}</li> };
    view! {
        <button class="search-box" on:click=move |_| open()>"Search words, symbols, commits… "<kbd>"/"</kbd></button>
        <dialog class="palette blocks" aria-label="Command palette" closedby="any" node_ref=dialog on:close=move |_: leptos::ev::Event| is_open.set(false)>
            <input aria-label="Command, symbol or text" placeholder="Words, a symbol, a commit or a command" prop:value=text
                on:input=move |event| ask(event_target_value(&event)) on:keydown=steer />
            {reactive(move || found.read().as_ref().err().map(|message| styled("reason red", message)))}
            <ul class="rows" on:click=move |_| close()>{move || rows.read().iter().enumerate().map(row).collect_view()}</ul>
        </dialog>
    }
}
