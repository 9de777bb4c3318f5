//! The sessions of each branch, under what git says of it.

use super::session_row;
use crate::browser::nearness;
use crate::erasing::Erase;
use crate::forms::{Action, Request};
use crate::parts::*;
use crate::place::Place;
use crate::queries::{get, parse};
use leptos::html::Div;
use leptos::prelude::*;
use sightline_model::Progress;
use sightline_model::text::count;
use sightline_screen::Address;
use sightline_screen::pages::inbox::{BranchName, BranchStanding, InboxGroup, InboxPage};
use sightline_screen::words::{dotted, standing};

fn key_of(group: &InboxGroup) -> String {
    let branch = group.branch.as_ref().map(|it| format!("{} {}", it.repository, it.name));
    branch.or(group.repository_name.clone()).unwrap_or_default()
}

pub(super) fn all(page: RwSignal<InboxPage>, place: Place) -> AnyView {
    // One question to git at a time leaves the browser's few connections free for the reader.
    let is_asking = RwSignal::new(false);
    keyed(
        move || page.read().groups.iter().map(key_of).collect(),
        move |key| {
            let group =
                Memo::new(move |_| page.read().groups.iter().find(|it| key_of(it) == key).cloned().unwrap_or_default());
            one(group, page, place, is_asking)
        },
    )
}

fn one(group: Memo<InboxGroup>, page: RwSignal<InboxPage>, place: Place, is_asking: RwSignal<bool>) -> AnyView {
    let element = NodeRef::<Div>::new();
    let known = standing_of(group, nearness(element), is_asking);
    let rights = page.read().rights;
    let header = move || {
        let InboxGroup { branch, repository_name, .. } = &*group.read();
        let known = known.read();
        let answer = known.as_ref().and_then(|it| it.as_ref().ok());
        let facts = dotted([
            repository_name.clone(),
            answer.filter(|it| it.commits > 0).map(|it| count(it.commits, "commit")),
            answer.and_then(|it| standing(it.standing)).map(Into::into),
            known.as_ref().and_then(|it| it.clone().err()),
        ]);
        let changes = branch.as_ref().map(|it| Address::of_branch(&it.repository, &it.name));
        let is_reviewable = rights.may_correct && answer.is_some_and(|it| it.can_be_reviewed);
        let is_grouped = place.address.read().get("group") != "none";
        let parts = vec![
            Some(
                branch
                    .as_ref()
                    .zip(changes.as_ref())
                    .map_or_else(|| text("No branch"), |(it, to)| link("branch", &ticked(&it.name), to)),
            ),
            Some(styled("muted facts", &facts)),
            changes.map(|to| link("button", "Changes", &to)),
            branch.clone().filter(|_| is_reviewable).and_then(|branch| review_button(branch, place)),
        ];
        is_grouped.then(|| boxed("box-head", parts))
    };
    let row = move |id: String| {
        let row = Memo::new(move |_| group.read().rows.iter().find(|row| row.progress.session.as_str() == id).cloned());
        reactive(move || Some(session_row(row.read().as_ref()?, rights)))
    };
    let ids = move || group.read().rows.iter().map(|row| row.progress.session.to_string()).collect();
    view! { <div class="box branch-group" node_ref=element>{reactive(header)}{keyed(ids, row)}</div> }.erased()
}

fn standing_of(
    group: Memo<InboxGroup>,
    is_near: RwSignal<bool>,
    is_asking: RwSignal<bool>,
) -> RwSignal<Option<Result<BranchStanding, String>>> {
    let known = RwSignal::new(None);
    let asked_for = StoredValue::new(Vec::new());
    Effect::new(move || {
        let InboxGroup { branch: Some(branch), rows, .. } = &*group.read() else { return };
        // A commit ends a session's work without an edit, so the time counts too.
        let state: Vec<(Progress, Option<i64>)> =
            rows.iter().map(|row| (row.progress.clone(), row.ended.map(|it| it / 10_000))).collect();
        if !is_near.get() || *asked_for.read_value() == state || is_asking.get() {
            return;
        }
        asked_for.set_value(state);
        is_asking.set(true);
        let url = Address::of_branch(&branch.repository, &branch.name).moved_to("/api/pages/inbox/branch").href();
        leptos::task::spawn_local(async move {
            known.try_set(Some(get(&url).await.and_then(|json| parse(&json))));
            is_asking.try_set(false);
        });
    });
    known
}

pub(crate) fn review_button(branch: BranchName, place: Place) -> Slot {
    let name = format!("review {} {}", branch.repository, branch.name);
    let action = Action::new(name, move |_| Request::new("/api/forms/review", &branch));
    action.then(move |number| place.go(&format!("/reviews/{number}"))).form("Review the branch")
}
