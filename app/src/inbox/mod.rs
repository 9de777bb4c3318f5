//! The inbox: what needs a look, by branch. A log can be dropped onto it.

mod filters;
mod groups;
mod intake;
mod row;

pub(crate) use groups::review_button;
pub(crate) use intake::discover_button;
pub(crate) use row::{mark_reviewed, session_row};

use crate::browser::{focus_row, press, splitter};
use crate::erasing::Erase;
use crate::keys::on_key;
use crate::live::Live;
use crate::parts::*;
use crate::place::Place;
use crate::title::PageTitle;
use intake::Imports;
use leptos::ev::DragEvent;
use leptos::prelude::*;
use sightline_model::{ListingOrder, Tray};
use sightline_screen::Address;
use sightline_screen::pages::inbox::{InboxPage, ROWS_ON_A_PAGE};

const ROW: &str = ".session-row";
const KEYS: [(&str, &str); 7] = [
    ("j", "next"),
    ("k", "previous"),
    ("Enter", "open"),
    ("d", "its changes"),
    ("e", "reviewed, or not"),
    ("1–5", "trays"),
    ("/", "search"),
];

pub(crate) fn page(place: Place, live: Live) -> AnyView {
    live.follow_everything();
    let imports = Imports::new(live);
    let is_dragging = RwSignal::new(false);
    let drag = move |event: DragEvent, is_over: bool| {
        event.prevent_default();
        set_if_new(is_dragging, is_over);
    };
    let drop = move |event: DragEvent| {
        imports.send(event.data_transfer().and_then(|transfer| transfer.files()));
        drag(event, false);
    };
    on_key(triage);
    view! {
        <PageTitle text="Inbox" />
        <main class="panes inbox" class:dragging=is_dragging
            on:dragover=move |event| drag(event, true) on:dragleave=move |event| drag(event, false) on:drop=drop>
            {crate::queries::page(move || place.data("inbox"), move |page| panes(page, place, imports))}
        </main>
    }
    .erased()
}

/// The keys act on the row that has the focus, so a live update cannot put another in its place.
fn triage(key: &str) -> bool {
    match key {
        "j" => focus_row(ROW, 1),
        "k" => focus_row(ROW, -1),
        "d" => return press(&format!("{ROW}:focus-within .to-changes")),
        "e" if press(&format!("{ROW}:focus-within .mark")) => focus_row(ROW, 1),
        "1" | "2" | "3" | "4" | "5" => return press(&format!(".trays > :nth-child({key})")),
        _ => return false,
    }
    true
}

fn panes(page: RwSignal<InboxPage>, place: Place, imports: Imports) -> AnyView {
    // Another filter or order starts from the top.
    let address = Memo::new(move |_| place.address.read().without("skip"));
    view! {
        <nav class="side" aria-label="Trays and filters">
            {reactive(move || filters::pane(&page.read(), &address.read()))}
            {crate::keys::help(&KEYS)}
        </nav>
        {splitter("side", "left")}
        <div class="sheet">
            <header class="heading">{reactive(move || Some(heading_of(&page.read(), &address.read(), imports)))}</header>
            {reactive(move || filters::in_force(&address.read()))}
            <div class="notices blocks" role="status">{imports.notices()}{reactive(move || intake::progress(&page.read()))}</div>
            {groups::all(page, place)}
            {reactive(move || below(&page.read(), &place.address.read()))}
        </div>
    }
    .erased()
}

fn heading_of(page: &InboxPage, address: &Address, imports: Imports) -> AnyView {
    let order = |order: ListingOrder| {
        (order.as_str().into(), ["Worst first", "Newest first", "Costliest first"][order as usize].into())
    };
    let groupings = vec![(String::new(), "By branch".into()), ("none".into(), "Ungrouped".into())];
    let has_sessions = page.stored > 0;
    slots([
        title(if page.tray == Tray::All { "All sessions" } else { page.tray.title() }),
        page.this_week.as_ref().map(|figures| muted(&format!("This week: {figures}"))),
        has_sessions.then(|| picker("Grouping", address, "group", address.get("group"), groupings)),
        has_sessions
            .then(|| picker("Order", address, "sort", page.order.as_str(), ListingOrder::ALL.map(order).into())),
        page.rights.may_send.then(|| imports.button()),
    ])
}

fn below(page: &InboxPage, address: &Address) -> Slot {
    let total = page.trays[page.tray as usize];
    let is_filtered = address.query().keys().any(|key| !["tray", "sort", "group"].contains(&key.as_str()));
    if page.stored == 0 && !is_filtered {
        return Some(intake::first_steps(page));
    } else if page.groups.is_empty() {
        return match (page.tray, is_filtered) {
            (_, true) => nothing("No session matches", "Take a filter away, or choose another tray."),
            (Tray::NeedsALook, _) => {
                nothing("Nothing needs a look", "Every session that changed something has been reviewed.")
            }
            _ => nothing("This tray is empty", "Sessions come here by themselves."),
        };
    }
    let end = page.skipped + ROWS_ON_A_PAGE;
    let turning = [
        (page.skipped > 0)
            .then(|| switch("Previous", &address.with("skip", page.skipped.saturating_sub(ROWS_ON_A_PAGE)), false)),
        Some(muted(&format!("{}–{} of {total}", page.skipped + 1, end.min(total)))),
        (end < total).then(|| switch("Next", &address.with("skip", end), false)),
    ];
    (total > ROWS_ON_A_PAGE).then(|| boxed("buttons pages", turning.into()))
}
