//! Search, with its filters.

use super::column;
use crate::erasing::Erase;
use crate::forms::{Field, refine};
use crate::parts::*;
use crate::place::Place;
use crate::queries::page;
use leptos::prelude::*;
use sightline_model::{ActionKind, Snippet, Verdict};
use sightline_screen::Address;
use sightline_screen::pages::tools::{Hit, SearchOutcome, SearchPage};

pub(crate) fn search(place: Place) -> AnyView {
    let show = move |page: RwSignal<SearchPage>| {
        slots([
            Some(reactive(move || Some(form(&page.read(), &place.address.read())))),
            Some(reactive(move || results(&page.read().outcome))),
        ])
    };
    column("Search", "search-page", page(move || place.data("search"), show))
}

fn form(page: &SearchPage, address: &Address) -> AnyView {
    let any_of = |names: Vec<&str>| {
        [(String::new(), "Any".into())].into_iter().chain(names.into_iter().map(|it| (it.into(), it.into()))).collect()
    };
    let fields = [
        ("q", Field::line("Name or text")),
        ("path", Field::line("Path")),
        ("repo", Field::line("Repository")),
        ("entity", Field::choice("Entity", any_of(page.entities.iter().map(String::as_str).collect()))),
        ("action", Field::choice("Action", any_of(ActionKind::ALL.map(ActionKind::as_str).into()))),
        ("since", Field::line("From (UTC date)")),
        ("until", Field::line("To (UTC date)")),
    ];
    let reach = || {
        buttons(vec![switch("This session", address, true), switch("All sessions", &address.without("session"), false)])
    };
    slots([
        Some(refine(address, fields.map(|(key, field)| field.setting(key, address)).into(), "Search")),
        address.given("session").and_then(|_| reach()),
    ])
}

/// The parts of its row.
pub(crate) fn hit(Hit { title, href, aside, time, snippet: Snippet { snippet, marks }, .. }: &Hit) -> Vec<AnyView> {
    let name = if href.is_empty() { text(title) } else { anchor("", href.clone(), None, prose(title)) };
    let byte = |letter: usize| snippet.char_indices().nth(letter).map_or(snippet.len(), |(byte, _)| byte);
    let words = marked(snippet, &mut marks.iter().map(|&(start, end)| byte(start)..byte(end)));
    let words = (!snippet.is_empty()).then(|| view! { <span class="muted">{words}</span> }.erased());
    [name, dated(aside, *time)].into_iter().chain(words).collect()
}

fn results(outcome: &SearchOutcome) -> Slot {
    match outcome {
        SearchOutcome::NothingAsked => aside(
            "Names are matched loosely, in any naming style. Messages, outputs and notes are matched word by word; put a phrase in double quotes. A commit's hash finds the sessions that wrote it.",
        ),
        SearchOutcome::Refused(message) => banner(Verdict::Red, message),
        SearchOutcome::Found(hits, is_cut) => {
            let sort = |hits: &[Hit]| {
                section(hits[0].sort.title(), list("rows", hits.iter().map(|it| row(hit(it))).collect()))
            };
            any_of([
                each(hits.chunk_by(|one, next| one.sort == next.sort).filter_map(sort))
                    .or_else(|| aside("Nothing matches.")),
                aside("There are more; narrow the search for the rest.").filter(|_| *is_cut),
            ])
        }
    }
}
