//! Keys, and playing. The help is drawn from the same table that handles them.

use super::state::SessionState;
use crate::palette::{is_typing, on_key};
use leptos::prelude::*;
use sightline_screen::{Mode, Moves, Selection};
use std::collections::VecDeque;
use std::time::Duration;

const PLAYING_PACE: Duration = Duration::from_millis(700);
const MAX_WAITING_MOVES: usize = 8;

/// Picks the step to go to.
type Move = fn(Moves) -> Option<u32>;

#[derive(Clone, Copy)]
enum Command {
    Move(Move),
    Play,
    Select(fn(&Selection) -> Selection),
    /// The graph pane and the palette have these wherever they are.
    Elsewhere,
}

const NEXT: Move = |moves| moves.next;

const KEYS: [(&str, Command, &str); 11] = [
    ("j", Command::Move(NEXT), "next step"),
    ("k", Command::Move(|moves| moves.previous), "previous step"),
    ("n", Command::Move(|moves| moves.next_edit), "next edit"),
    ("p", Command::Move(|moves| moves.previous_edit), "previous edit"),
    ("r", Command::Play, "play or pause"),
    ("i", Command::Select(|it| it.toggling_mode(Mode::Impact)), "impact"),
    ("t", Command::Select(|it| it.toggling_mode(Mode::Path)), "path taken"),
    ("l", Command::Select(|it| it.with(|it| it.settings.is_listed ^= true)), "graph as a list"),
    ("f", Command::Elsewhere, "fit the graph"),
    ("/", Command::Elsewhere, "go to…"),
    ("Escape", Command::Select(Selection::overview), "overview"),
];

pub(super) fn listen(state: SessionState, is_playing: RwSignal<bool>) {
    // Until the session has arrived the outline comes from the server, and a move waits for the one before it.
    let waiting = RwSignal::new(VecDeque::<Move>::new());
    Effect::new(move || {
        let is_current = state.outline.read().step == state.selection.read().step;
        if is_current && !waiting.read().is_empty() {
            let moves = state.outline.read().moves;
            let next = waiting.write().pop_front().and_then(|pick| pick(moves));
            match next {
                Some(step) => state.scrub_to(step),
                None => is_playing.set(false),
            }
        }
    });
    let ask = move |wanted: Move| {
        waiting.update(|waiting| waiting.extend((waiting.len() < MAX_WAITING_MOVES).then_some(wanted)));
    };
    Effect::new(move || {
        if let Some(Ok(timer)) = is_playing.get().then(|| set_interval_with_handle(move || ask(NEXT), PLAYING_PACE)) {
            let is_at_end = state.outline.read_untracked().moves.next.is_none();
            if is_at_end {
                state.scrub_to(1)
            } else {
                ask(NEXT)
            }
            on_cleanup(move || timer.clear());
        }
    });
    on_key(move |event| {
        let is_plain = !event.ctrl_key() && !event.meta_key() && !event.alt_key() && !is_typing(&event);
        match KEYS.iter().find(|(key, ..)| is_plain && *key == event.key()).map(|it| it.1) {
            Some(Command::Move(wanted)) => ask(wanted),
            Some(Command::Play) => is_playing.update(|it| *it = !*it),
            Some(Command::Select(choose)) => state.go(&choose(&state.selection.get_untracked())),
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
