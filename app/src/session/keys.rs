//! Keys. The help is drawn from the same table that handles them.

use super::Place;
use leptos::prelude::*;
use sightline_model::{Selection, SessionView, Step};

#[derive(Clone, Copy)]
enum Command {
    Step { forwards: bool, edits_only: bool },
    Overview,
    Fit,
}

const KEYS: [(&str, Command, &str); 6] = [
    ("j", Command::Step { forwards: true, edits_only: false }, "next step"),
    ("k", Command::Step { forwards: false, edits_only: false }, "previous step"),
    ("n", Command::Step { forwards: true, edits_only: true }, "next edit"),
    ("p", Command::Step { forwards: false, edits_only: true }, "previous edit"),
    ("f", Command::Fit, "fit the graph"),
    ("Escape", Command::Overview, "overview"),
];

pub(super) fn listen(place: Place, view: Signal<Option<SessionView>>, fit_requests: RwSignal<u32>) {
    let handle = move |event: leptos::ev::KeyboardEvent| {
        let is_plain = !event.ctrl_key() && !event.meta_key() && !event.alt_key();
        match KEYS.iter().find(|(key, ..)| is_plain && *key == event.key()).map(|it| it.1) {
            Some(Command::Overview) => place.go(&Selection::default()),
            Some(Command::Fit) => *fit_requests.write() += 1,
            Some(Command::Step { forwards, edits_only }) => {
                let (current, filter) = (place.selection.get_untracked().step, place.filter.get_untracked());
                let is_ahead = |step: &&Step| {
                    current.is_none_or(|current| if forwards { step.number > current } else { step.number < current })
                };
                let is_wanted = |step: &&Step| if edits_only { step.kind.is_edit() } else { filter.keeps(step) };
                let next = view.with_untracked(|view| {
                    let mut steps = view.iter().flat_map(|view| &view.steps).filter(is_ahead).filter(is_wanted);
                    if forwards { steps.next() } else { steps.next_back() }.map(|step| step.number)
                });
                next.into_iter().for_each(|step| place.scrub_to(step));
            }
            None => {}
        }
    };
    Effect::new(move || {
        let listener = window_event_listener(leptos::ev::keydown, handle);
        on_cleanup(move || listener.remove());
    });
}

#[component]
pub(super) fn KeyHelp() -> impl IntoView {
    view! { <ul class="keys muted">{KEYS.map(|(key, _, meaning)| view! { <li><kbd>{key}</kbd>" "{meaning}</li> }).collect_view()}</ul> }
}
