//! One session in a list.

use crate::browser::Preference;
use crate::erasing::Erase;
use crate::forms::{Action, Request};
use crate::parts::*;
use crate::session::clone_form;
use leptos::prelude::*;
use sightline_model::{Progress, ReviewedMark};
use sightline_screen::Address;
use sightline_screen::pages::Rights;
use sightline_screen::pages::inbox::{InboxRow, RowState};
use sightline_screen::pages::requests::MarkReviewed;

/// It marks the sessions as they are shown, so work that arrives meanwhile is not taken for reviewed.
pub(crate) fn mark_reviewed(rows: &[InboxRow], class: &'static str) -> Slot {
    let name = format!("reviewed {} {}", rows.first()?.progress.session, rows.len());
    let is_done = rows.iter().all(InboxRow::is_reviewed);
    let sessions: Vec<Progress> = rows.iter().map(|row| row.progress.clone()).collect();
    let request = move |_: &[String]| {
        let mark = MarkReviewed { sessions: sessions.clone(), is_reviewed: !is_done, author: Preference::Author.get() };
        Request::new("/api/forms/reviewed", &mark)
    };
    Action::new(name, request).class(if is_done { "mark" } else { class }).form(if is_done {
        "Mark unreviewed"
    } else {
        "Mark reviewed"
    })
}

fn review_state(ReviewedMark { author, time, has_lapsed }: &ReviewedMark) -> AnyView {
    match has_lapsed {
        true => styled("amber", &format!("Changed since {author} reviewed it.")),
        false => view! { <span class="green">{format!("✓ Reviewed by {author}, ")}{ago(*time)}</span> }.erased(),
    }
}

pub(crate) fn session_row(row: &InboxRow, rights: Rights) -> AnyView {
    let id = &row.progress.session;
    let address = Address::of_session(id);
    let is_judged = matches!(row.state, RowState::Judged(_));
    let actions = vec![
        is_judged.then(|| link("button to-changes", "Changes", &address.with("tab", "changes"))),
        (rights.may_correct && (is_judged || row.state == RowState::SetAside))
            .then(|| mark_reviewed(std::slice::from_ref(row), "mark"))
            .flatten(),
    ];
    let about = vec![
        Some(paragraph(
            "",
            vec![
                anchor("subject", address.href(), Some(row.title.clone()), row.title.clone().erased()),
                muted(&row.facts),
            ],
        )),
        line(styled("muted why", &row.reason)),
        row.reviewed.as_ref().map(review_state).and_then(line),
        (row.lacks_code && rights.may_name_clone())
            .then(|| fold("Its code was not found. Name its clone", false, clone_form(id)))
            .flatten(),
    ];
    let when = if row.is_running { Some(styled("green", "running")) } else { row.ended.map(ago) };
    let cells = vec![
        Some(state_chip(row.state)),
        Some(boxed("about", about)),
        Some(boxed("buttons row-actions", actions)),
        Some(small_strip(&row.strip)),
        Some(styled("cost", row.cost.as_deref().unwrap_or_default())),
        Some(boxed("when muted", vec![when])),
    ];
    boxed("session-row", cells)
}
