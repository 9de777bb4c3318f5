//! What stands above a change: what it is, what was found and checked, and what can be done with it.

use super::{PANE, notes};
use crate::inbox::{mark_reviewed, review_button};
use crate::parts::*;
use crate::place::Place;
use leptos::prelude::*;
use sightline_model::Verdict;
use sightline_screen::Address;
use sightline_screen::pages::changes::{ChangesPage, Heading};
use sightline_screen::pages::inbox::{InboxRow, RowState};

const KINDS_OF_FINDING_SHOWN: usize = 3;

pub(super) fn whole(page: &ChangesPage, place: Place) -> AnyView {
    let Heading { checks, branch, can_be_reviewed, pipeline, .. } = &page.heading;
    let address = place.address.read().without("hunk");
    let may_start = *can_be_reviewed && page.rights.may_correct && pipeline.is_none();
    let headlines = vec![
        findings(&page.heading, &address),
        each(checks.iter().map(|(words, level)| chip(*level, words))),
        pipeline.as_ref().map(|run| chip((!run.errors.is_empty()).then_some(Verdict::Red), &run.result)),
        branch.clone().filter(|_| may_start).and_then(|branch| review_button(branch, place)),
        actions(page),
    ];
    slots([
        Some(boxed("task", vec![title(&page.heading.title), aside(&page.heading.facts)])),
        Some(boxed("headlines", headlines)),
        Some(views(page, &address)),
    ])
}

pub(super) fn of_session(page: &ChangesPage, place: Place) -> AnyView {
    let Heading { parts, branch, facts, .. } = &page.heading;
    let address = place.address.read().without("hunk");
    let options = [(String::new(), "The whole session".into())].into_iter().chain(parts.iter().cloned()).collect();
    slots([
        Some(picker("Part of the session", &address, "part", address.get("part"), options)),
        Some(styled("muted facts", facts)),
        branch.as_ref().map(|it| link("button", "Its branch", &Address::of_branch(&it.repository, &it.name))),
        actions(page),
    ])
}

fn actions(page: &ChangesPage) -> Slot {
    // Some of its notes and sessions may be yet to come.
    if page.files_to_come > 0 {
        return None;
    }
    let judged: Vec<InboxRow> =
        page.sessions.iter().filter(|row| matches!(row.state, RowState::Judged(_))).cloned().collect();
    let reviewer = judged.iter().all(InboxRow::is_reviewed).then(|| judged.last()?.reviewed.as_ref()).flatten();
    any_of([
        notes::for_the_agent(&page.notes),
        reviewer.map(|mark| styled("green", &format!("✓ Reviewed by {}", mark.author))),
        page.rights.may_correct.then(|| mark_reviewed(&judged, "on")).flatten(),
    ])
}

/// A chip for each of the gravest kinds.
fn findings(heading: &Heading, address: &Address) -> Slot {
    let open = || heading.findings.iter().filter(|finding| !finding.is_dismissed());
    let mut seen = std::collections::BTreeSet::new();
    let kinds = open().filter(|finding| seen.insert(&finding.title)).take(KINDS_OF_FINDING_SHOWN);
    each(kinds.map(|first| {
        let number = open().filter(|finding| finding.title == first.title).count();
        let words = format!("{} {} · {number}", first.level.shape(), first.title);
        anchor("", address.with(PANE, "findings").href(), None, chip(Some(first.level), &words))
    }))
}

fn views(page: &ChangesPage, address: &Address) -> AnyView {
    let Heading { findings, commits, pipeline, .. } = &page.heading;
    let counted = |name: &str, number: usize| match page.files_to_come {
        0 => format!("{name} {number}"),
        _ => name.into(),
    };
    let all = [
        Some((counted("Changes", page.hunks as usize), "")),
        Some(("Graph".into(), "graph")),
        Some((counted("Findings", findings.iter().filter(|it| !it.is_dismissed()).count()), "findings")),
        Some((counted("Sessions", page.sessions.len()), "sessions")),
        (!commits.is_empty()).then(|| (format!("Commits {}", commits.len()), "commits")),
        pipeline.as_ref().map(|_| ("Pipeline".into(), "pipeline")),
    ];
    tabs(
        all.into_iter()
            .flatten()
            .map(|(name, pane)| (name, address.with(PANE, pane).href(), address.get(PANE) == pane))
            .collect(),
    )
}
