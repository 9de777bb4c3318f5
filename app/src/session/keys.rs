//! Keys, and playing. The help is drawn from the same table that handles them.

use super::state::SessionState;
use crate::keys::on_key;
use crate::parts::Slot;
use leptos::prelude::*;
use sightline_screen::{Mode, Moves, Selection, Tab};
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

const KEYS: [(&str, Command, &str); 14] = [
    ("j", Command::Move(NEXT), "next step"),
    ("k", Command::Move(|moves| moves.previous), "previous step"),
    ("n", Command::Move(|moves| moves.next_edit), "next edit"),
    ("p", Command::Move(|moves| moves.previous_edit), "previous edit"),
    ("r", Command::Play, "play or pause"),
    ("g", Command::Select(|it| it.on_tab(Tab::Graph)), "graph"),
    ("d", Command::Select(|it| it.on_tab(Tab::Changes)), "changes"),
    ("c", Command::Select(|it| it.on_tab(Tab::Conversation)), "conversation"),
    ("i", Command::Select(|it| it.toggling_mode(Mode::Impact)), "impact"),
    ("t", Command::Select(|it| it.toggling_mode(Mode::Path)), "path taken"),
    ("l", Command::Select(|it| it.with(|it| it.settings.is_listed ^= true)), "graph as a list"),
    ("f", Command::Elsewhere, "fit the graph"),
    ("/", Command::Elsewhere, "search"),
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
    on_key(move |pressed| {
        let selection = state.selection.get_untracked();
        // The changes have their own use for the keys that move.
        let has_steps = selection.tab != Tab::Changes;
        match KEYS.iter().find(|(key, ..)| *key == pressed).map(|it| it.1) {
            Some(Command::Move(wanted)) if has_steps => ask(wanted),
            Some(Command::Play) if has_steps => is_playing.update(|it| *it = !*it),
            Some(Command::Select(choose)) if pressed != "Escape" || selection.tab == Tab::Graph => {
                state.go(&choose(&selection))
            }
            _ => {}
        }
        false
    });
}

pub(super) fn help() -> Slot {
    crate::keys::help(&KEYS.map(|(key, _, meaning)| (key, meaning)))
}
