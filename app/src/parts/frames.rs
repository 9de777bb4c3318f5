//! What holds content that changes, comes late or fails.

use super::{Slot, link, plain_button, prose};
use crate::browser::nearness;
use crate::erasing::Erase;
use crate::live::Live;
use leptos::html::Div;
use leptos::prelude::*;
use sightline_screen::Address;
use std::sync::Arc;

/// Sets a signal without waking its readers for nothing.
pub(crate) fn set_if_new<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: T) {
    if signal.try_with_untracked(|known| *known != value) == Some(true) {
        signal.set(value);
    }
}

/// It is patched in place whenever a signal that it reads changes.
pub(crate) fn reactive(render: impl Fn() -> Slot + Send + Sync + 'static) -> AnyView {
    fn erased(render: Arc<dyn Fn() -> Slot + Send + Sync>) -> AnyView {
        (move || render()).erased()
    }
    erased(Arc::new(render))
}

/// An item is built once, and stays with its focus and its state for as long as its key does.
pub(crate) fn keyed(
    keys: impl Fn() -> Vec<String> + Send + Sync + 'static,
    item: impl Fn(String) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    fn erased(keys: Memo<Vec<String>>, item: Arc<dyn Fn(String) -> AnyView + Send + Sync>) -> AnyView {
        view! { <For each=move || keys.get() key=String::clone children=move |key| untrack(|| item(key)) /> }.erased()
    }
    erased(Memo::new(move |_| keys()), Arc::new(item))
}

/// A long list in parts, each of which holds its place until the reader nears it. `heights` are guesses in pixels.
/// `part` takes a position and whether that is near; its element's id is `name` and that position.
/// The server renders `at_first` of them, so that the length of the list does not hold up its start.
pub(crate) fn in_parts(
    name: &'static str,
    heights: Memo<Vec<u32>>,
    at_first: usize,
    part: impl Fn(usize, RwSignal<bool>) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    fn framed(id: String, height: u32, element: NodeRef<Div>, content: AnyView) -> AnyView {
        view! { <div class="part" id=id style=format!("--height:{height}px") node_ref=element>{content}</div> }.erased()
    }
    let item = move |key: String| {
        let position: usize = key.parse().unwrap_or_default();
        let element = NodeRef::new();
        let height = heights.read().get(position).copied().unwrap_or_default();
        framed(format!("{name}-{position}"), height, element, part(position, nearness(element)))
    };
    let limit = RwSignal::new(at_first);
    Effect::new(move || limit.set(usize::MAX));
    keyed(move || (0..heights.read().len().min(limit.get())).map(|position| position.to_string()).collect(), item)
}

pub(crate) fn loading() -> AnyView {
    view! { <p class="failure muted" role="status">"Loading…"</p> }.erased()
}

pub(crate) fn failure(message: &str) -> AnyView {
    let live = expect_context::<Live>();
    view! {
        <div class="failure" role="alert">
            <p>{prose(message)}</p>
            <p class="buttons">
                {plain_button("", "Try again", move || live.refresh())}
                {link("button", "Back to the inbox", &Address::at("/"))}
            </p>
        </div>
    }
    .erased()
}

/// Says why there is nothing, and what to do about it.
pub(crate) fn nothing(title: &str, advice: &str) -> Slot {
    Some(
        view! { <div class="empty blocks"><h2>{title.to_owned()}</h2><p class="muted">{prose(advice)}</p></div> }
            .erased(),
    )
}
