//! The net change of a session, a turn, a commit or a branch; and a review, which is of one.

mod beside;
mod card;
mod cards;
mod findings;
mod heading;
mod lines;
mod notes;
mod outline;
mod pipeline;
mod state;

#[cfg(feature = "ssr")]
pub(crate) use card::still_card;
pub(crate) use {beside::origin_line, notes::remark_action};

use crate::browser::splitter;
use crate::erasing::Erase;
use crate::inbox::session_row;
use crate::live::Live;
use crate::parts::*;
use crate::place::Place;
use crate::queries::{Answer, followed, opened_with};
use crate::title::PageTitle;
use leptos::prelude::*;
use sightline_screen::Address;
use sightline_screen::pages::changes::{ARRANGEMENT_KEYS, ChangesPage, SCOPE_KEYS, START_KEY};
use state::ChangeState;

/// The key of the address that names a tab of the page.
const PANE: &str = "pane";

fn data_address(scope: Memo<Address>, place: Place) -> Address {
    let own = scope.read().moved_to("/api/pages/changes");
    ARRANGEMENT_KEYS.iter().fold(own, |address, key| address.with(key, place.get(key)))
}

fn data_url(scope: Memo<Address>, place: Place) -> Memo<String> {
    Memo::new(move |_| data_address(scope, place).href())
}

/// What to ask for while nothing is shown yet.
pub(crate) fn start_url(scope: Memo<Address>, place: Place) -> String {
    untrack(|| data_address(scope, place).with(START_KEY, "yes").href())
}

/// `review` is the number of one, where the path has it.
pub(crate) fn page(review: Option<String>, place: Place, live: Live) -> AnyView {
    live.follow_everything();
    let scope = Memo::new(move |_| match &review {
        Some(number) => Address::default().with("review", number),
        None => place.address.read().only(&SCOPE_KEYS),
    });
    let show = move |page| {
        let state = ChangeState::new(page, scope, place);
        let name = Memo::new(move |_| state.page.read().heading.title.clone());
        view! {
            <PageTitle text=name />
            <header class="summary">{reactive(move || Some(heading::whole(&state.page.read(), place)))}</header>
            {keyed(move || vec![place.get(PANE)], move |pane| pane_named(&pane, state))}
        }
        .erased()
    };
    view! { <main class="changes">{opened_with(start_url(scope, place), data_url(scope, place), show)}</main> }.erased()
}

/// In a session's screen, which has a heading and tabs of its own.
pub(crate) fn tab(scope: Memo<Address>, first: Option<Answer>, place: Place) -> AnyView {
    let show = move |page| {
        let state = ChangeState::new(page, scope, place);
        view! { <div class="toolbar">{reactive(move || Some(heading::of_session(&state.page.read(), place)))}</div>{hunks(state)} }.erased()
    };
    match first {
        Some(_) => followed(data_url(scope, place), first, show),
        None => opened_with(start_url(scope, place), data_url(scope, place), show),
    }
}

fn hunks(state: ChangeState) -> AnyView {
    view! { <div class="panes">{outline::pane(state)}{splitter("side", "left")}{cards::pane(state)}</div> }.erased()
}

fn pane_named(name: &str, state: ChangeState) -> AnyView {
    let content: fn(&ChangesPage, ChangeState) -> Slot = match name {
        "graph" => graphs,
        "findings" => findings::all,
        "sessions" => sessions,
        "commits" => commits,
        "pipeline" => |page, _| pipeline::run(page.heading.pipeline.as_ref()),
        _ => return hunks(state),
    };
    view! { <div class="page blocks" tabindex="0">{reactive(move || content(&state.page.read(), state))}</div> }
        .erased()
}

fn graphs(page: &ChangesPage, _: ChangeState) -> Slot {
    let graph = |graph| group("card", slots([caller_graph(&page.heading.repository, graph)]));
    let graphs = each(page.heading.graphs.iter().map(graph)).map(|graphs| group("cards", graphs));
    section("The changed symbols that matter most, and their callers", graphs)
        .or_else(|| nothing("No callers to draw", "Nothing in the repository calls what this change touches."))
}

fn sessions(page: &ChangesPage, _: ChangeState) -> Slot {
    let rows = each(page.sessions.iter().map(|row| session_row(row, page.rights)));
    rows.map(|rows| group("box", rows)).or_else(|| nothing("No sessions", "No stored session wrote this change."))
}

fn commits(page: &ChangesPage, _: ChangeState) -> Slot {
    let commit = |(id, subject): &(String, String)| {
        row(vec![link("", subject, &Address::of_commit(&page.heading.repository, id)), muted(&format!("`{id:.7}`"))])
    };
    list("rows", page.heading.commits.iter().map(commit).collect())
        .or_else(|| nothing("No commits", "This change is not committed, or its clone is not on this machine."))
}
