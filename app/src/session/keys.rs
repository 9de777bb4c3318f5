//! Keys, and playing. The help is drawn from the same table that handles them.

use crate::palette::{is_typing, on_key};
use crate::place::Place;
use leptos::prelude::*;
use sightline_model::page::Screen;
use std::time::Duration;

const PLAYING_PACE: Duration = Duration::from_millis(700);

#[derive(Clone, Copy)]
enum Command {
    /// By its place in the screen's `moves`.
    Move(usize),
    Play,
    Overview,
    Toggle(&'static str, &'static str),
    /// The graph pane and the palette have these wherever they are.
    Elsewhere,
}

const KEYS: [(&str, Command, &str); 11] = [
    ("j", Command::Move(0), "next step"),
    ("k", Command::Move(1), "previous step"),
    ("n", Command::Move(2), "next edit"),
    ("p", Command::Move(3), "previous edit"),
    ("r", Command::Play, "play or pause"),
    ("i", Command::Toggle("mode", "impact"), "impact"),
    ("t", Command::Toggle("mode", "path"), "path taken"),
    ("l", Command::Toggle("view", "list"), "graph as a list"),
    ("f", Command::Elsewhere, "fit the graph"),
    ("/", Command::Elsewhere, "go to…"),
    ("Escape", Command::Overview, "overview"),
];

pub(super) fn listen(place: Place, screen: RwSignal<Screen>, is_playing: RwSignal<bool>) {
    // A key that is pressed while a step is still loading waits for it, since the answer says what comes next.
    let waiting = RwSignal::new(Vec::<usize>::new());
    Effect::new(move || {
        let (is_current, moves) = screen.with(|screen| (screen.step == place.step(), screen.moves));
        if is_current && !waiting.read().is_empty() {
            let next = moves[waiting.write().remove(0)];
            match next {
                Some(step) => place.scrub_to(step),
                None => is_playing.set(false),
            }
        }
    });
    let ask = move |wanted: usize| waiting.update(|waiting| waiting.extend((waiting.len() < 8).then_some(wanted)));
    Effect::new(move || {
        if let Some(Ok(timer)) = is_playing.get().then(|| set_interval_with_handle(move || ask(0), PLAYING_PACE)) {
            let is_at_end = screen.with_untracked(|screen| screen.moves[0].is_none());
            if is_at_end {
                place.scrub_to(1)
            } else {
                ask(0)
            }
            on_cleanup(move || timer.clear());
        }
    });
    on_key(move |event| {
        let is_plain = !event.ctrl_key() && !event.meta_key() && !event.alt_key() && !is_typing(&event);
        match KEYS.iter().find(|(key, ..)| is_plain && *key == event.key()).map(|it| it.1) {
            Some(Command::Move(wanted)) => ask(wanted),
            Some(Command::Play) => is_playing.update(|it| *it = !*it),
            Some(Command::Overview) => place.go(&place.overview()),
            Some(Command::Toggle(key, value)) => {
                // An open edge or panel would hide the mode's details.
                let keeps = |other: &str| key != "mode" || !["edge", "panel"].contains(&other);
                let value = if place.get(key) == value { "" } else { value };
                place.go(&place.carried_to(&place.path.get_untracked(), keeps, &[(key, value)]))
            }
            Some(Command::Elsewhere) | None => {}
        }
    });
}

#[component]
pub(super) fn KeyHelp() -> impl IntoView {
    let key =
        |(key, _, meaning): (&'static str, Command, &'static str)| view! { <li><kbd>{key}</kbd>" "{meaning}</li> };
    view! { <details><summary>"Keys"</summary><ul class="keys muted">{KEYS.map(key).collect_view()}</ul></details> }
}
