//! Keys that act wherever the focus is.

use crate::erasing::Erase;
use crate::parts::{Slot, fold, list, row};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use std::sync::Arc;

pub(crate) fn is_typing(event: &KeyboardEvent) -> bool {
    matches!(event_target::<web_sys::Element>(event).tag_name().as_str(), "INPUT" | "TEXTAREA" | "SELECT")
}

pub(crate) fn on_any_key(handle: Arc<dyn Fn(KeyboardEvent)>) {
    Effect::new(move || {
        let handle = handle.clone();
        let listener = window_event_listener(leptos::ev::keydown, move |event| handle(event));
        on_cleanup(move || listener.remove());
    });
}

/// For a key that is pressed alone, and not typed into a field. `handle` says whether it was one of its own.
pub(crate) fn on_key(handle: impl Fn(&str) -> bool + 'static) {
    on_any_key(Arc::new(move |event| {
        if !event.ctrl_key() && !event.meta_key() && !event.alt_key() && !is_typing(&event) && handle(&event.key()) {
            event.prevent_default();
        }
    }));
}

/// Takes each key with its meaning.
pub(crate) fn help(keys: &[(&'static str, &'static str)]) -> Slot {
    let key =
        |&(key, meaning): &(&'static str, &'static str)| row(vec![view! { <kbd>{key}</kbd>" "{meaning} }.erased()]);
    fold("Keys", false, list("keys muted", keys.iter().map(key).collect()))
}
