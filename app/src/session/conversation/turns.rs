//! The conversation's side pane: its turns, or the places that have the words which are looked for.

use crate::browser::keep_in_view;
use crate::erasing::Erase;
use crate::forms::{Field, refine};
use crate::parts::*;
use crate::session::state::SessionState;
use leptos::prelude::*;
use sightline_model::text::count;
use sightline_screen::conversation::{MAX_MATCHES, Match, TURNS_AT_ONCE, TurnLine, matches, turn_lines};
use sightline_screen::words::dotted;
use sightline_screen::{Selection, Tab};

const TURN_PIXELS: u32 = 48;

pub(super) fn pane(state: SessionState, current: Memo<Option<u32>>) -> AnyView {
    let overview = Memo::new(move |_| state.selection.read().overview().on_tab(Tab::Conversation));
    let wanted = Memo::new(move |_| overview.read().settings.filter.text.clone());
    let form = move || {
        let address = overview.read().address();
        Some(refine(&address, vec![Field::line("Find in the conversation").setting("find", &address)], "Find"))
    };
    let content = move || match wanted.read().is_empty() {
        true => section("Turns", Some(untrack(|| turns(state, overview, current)))),
        false => found(state, &wanted.read()),
    };
    view! { <nav class="side" aria-label="Turns"><div class="filters">{reactive(form)}</div>{reactive(content)}</nav> }
        .erased()
}

fn found(state: SessionState, wanted: &str) -> Slot {
    let Some(all) = state.replica.read().projection.as_ref().map(|it| matches(it, wanted)) else {
        return Some(loading());
    };
    let title =
        format!("Found in {}{}", if all.len() == MAX_MATCHES { "at least " } else { "" }, count(all.len(), "place"));
    let wanted = wanted.to_owned();
    let places = move || {
        let selection = state.selection.read();
        let place = |Match { message, step, heading, snippet }: &Match| {
            let to = selection.in_conversation(*message, *step);
            let parts = vec![muted(heading), view! { <span>{marking(snippet, &wanted)}</span> }.erased()];
            option("entry tall", parts.erased(), to.href(), to == *selection)
        };
        each(all.iter().map(place))
    };
    section(&title, Some(reactive(places)))
}

fn turns(state: SessionState, overview: Memo<Selection>, current: Memo<Option<u32>>) -> AnyView {
    let heights = Memo::new(move |_| {
        let arrived = state.replica.read().projection.as_ref().map(|it| it.report().turns.len());
        let all = arrived.unwrap_or_else(|| state.opening.read().turns);
        (0..all).step_by(TURNS_AT_ONCE).map(|first| (all - first).min(TURNS_AT_ONCE) as u32 * TURN_PIXELS).collect()
    });
    Effect::new(move || current.get().into_iter().for_each(|turn| keep_in_view(&format!("#turn-{turn}"))));
    in_parts("turns", heights, 1, move |position, is_near| {
        let first = position * TURNS_AT_ONCE;
        let lines = Memo::new(move |before: Option<&Vec<TurnLine>>| {
            let is_wanted = position == 0
                || is_near.get()
                || current.get().is_some_and(|it| it as usize / TURNS_AT_ONCE == position);
            match &state.replica.read().projection {
                Some(projection) if is_wanted => turn_lines(projection, first..first + TURNS_AT_ONCE),
                None if position == 0 => state.opening.read().first_turns.clone(),
                _ => before.cloned().unwrap_or_default(),
            }
        });
        reactive(move || each(lines.read().iter().map(|line| turn(line, &overview.read(), current))))
    })
}

fn turn(line: &TurnLine, overview: &Selection, current: Memo<Option<u32>>) -> AnyView {
    let number = line.number;
    view! {
        <a id=format!("turn-{number}") class="entry tall" class:on=move || current.get() == Some(number) href=line.start(overview).href() title=line.prompt.clone()>
            {styled("name", &format!("{number} · {}", line.prompt))}
            {muted(&dotted([Some(line.facts.clone()), line.usage.brief()]))}
        </a>
    }
    .erased()
}
