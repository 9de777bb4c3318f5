//! The command palette: pages, commands, and whatever a search finds.

use crate::blocks::labels;
use crate::place::Place;
use crate::queries::get;
use leptos::html::Dialog;
use leptos::prelude::*;
use sightline_model::page::Label;
use sightline_model::url_encode;

/// In a session: the name of each, and what it sets in the address.
const COMMANDS: [(&str, &str, &str); 7] = [
    ("Impact", "mode", "impact"),
    ("Path taken", "mode", "path"),
    ("Corrections", "panel", "corrections"),
    ("Show the graph as a list", "view", "list"),
    ("Show edits", "show", "edits"),
    ("Show tests", "show", "tests"),
    ("Show failures", "show", "failures"),
];

pub(crate) fn is_typing(event: &leptos::ev::KeyboardEvent) -> bool {
    matches!(event_target::<web_sys::Element>(event).tag_name().as_str(), "INPUT" | "TEXTAREA" | "SELECT")
}

pub(crate) fn on_key(handle: impl Fn(leptos::ev::KeyboardEvent) + Copy + 'static) {
    Effect::new(move || {
        let listener = window_event_listener(leptos::ev::keydown, handle);
        on_cleanup(move || listener.remove());
    });
}

#[component]
pub(crate) fn Palette() -> impl IntoView {
    let (dialog, place, text) = (NodeRef::<Dialog>::new(), Place::new(), RwSignal::new(String::new()));
    let (found, chosen, is_open) =
        (RwSignal::new(Vec::<Vec<Label>>::new()), RwSignal::new(0_usize), RwSignal::new(false));
    // Still as the address spells it.
    let session = move || place.path.read().strip_prefix("/sessions/").map(str::to_owned);
    let query = move || format!("q={}&session={}", url_encode(&text.read()), session().unwrap_or_default());
    let rows = Memo::new(move |_| {
        let wanted = text.read().to_lowercase();
        let commands = COMMANDS
            .iter()
            .filter(|_| session().is_some())
            .map(|(name, key, value)| (*name, place.with(key, value), "command"));
        let own = commands.chain(crate::PAGES.iter().map(|&(href, name)| (name, href.to_owned(), "page")));
        let own = own
            .filter(|it| it.0.to_lowercase().contains(&wanted))
            .map(|(name, href, kind)| vec![Label::from(name).href(href), Label::from(kind).class("muted")]);
        let more =
            (!wanted.is_empty()).then(|| vec![Label::from("Search with filters").href(format!("/search?{}", query()))]);
        own.chain(found.get()).chain(more).filter(|_| is_open.get()).collect::<Vec<_>>()
    });
    let ask = move |typed: String| {
        text.set(typed.clone());
        found.set(Vec::new());
        chosen.set(0);
        let url = format!("/api/suggestions?{}", query());
        leptos::task::spawn_local(async move {
            let answer = if typed.is_empty() { Ok(Vec::new()) } else { get(&url).await };
            if text.get_untracked() == typed {
                found.set(answer.unwrap_or_else(|message| vec![vec![Label::from(message).class("red")]]));
            }
        });
    };
    let open = move || {
        ask(String::new());
        is_open.set(dialog.get().is_some_and(|dialog| dialog.show_modal().is_ok()));
    };
    let close = move || dialog.get().into_iter().for_each(|dialog| dialog.close());
    on_key(move |event| {
        if event.key() == "k" && (event.ctrl_key() || event.meta_key()) || event.key() == "/" && !is_typing(&event) {
            event.prevent_default();
            open();
        }
    });
    let steer = move |event: leptos::ev::KeyboardEvent| {
        let count = rows.read().len().max(1);
        match event.key().as_str() {
            "ArrowDown" => chosen.set((chosen.get() + 1) % count),
            "ArrowUp" => chosen.set((chosen.get() + count - 1) % count),
            "Enter" => {
                rows.get().get(chosen.get()).into_iter().for_each(|row| place.go(&row[0].href));
                close();
            }
            _ => return,
        }
        event.prevent_default();
    };
    let row = move |(index, row): (usize, Vec<Label>)| view! { <li class:chosen=move || chosen.get() == index>{labels(row)}</li> };
    view! {
        <button on:click=move |_| open()>"Go to… "<kbd>"/"</kbd></button>
        <dialog class="palette blocks" aria-label="Command palette" closedby="any" node_ref=dialog on:close=move |_: leptos::ev::Event| is_open.set(false)>
            <input aria-label="Command, symbol or text" placeholder="A command, a symbol, or the text of a step" prop:value=text
                on:input=move |event| ask(event_target_value(&event)) on:keydown=steer />
            <ul class="rows" on:click=move |_| close()>{move || rows.get().into_iter().enumerate().map(row).collect_view()}</ul>
        </dialog>
    }
}
