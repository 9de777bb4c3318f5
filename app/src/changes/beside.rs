//! Beside a hunk: the request, the agent's reason, the checks since, and the callers.

use crate::parts::*;
use leptos::prelude::*;
use sightline_model::text::{count, one_line};
use sightline_model::{RepositoryId, TestStatus, Why};
use sightline_screen::Address;
use sightline_screen::pages::changes::{CheckSince, HunkCard, Origin};

const TITLE_LETTERS: usize = 60;

/// "Step 31 of Discounts round twice"
pub(crate) fn origin_line(Origin { session, step, .. }: &Origin) -> AnyView {
    let to_step = link("", &format!("Step {step}"), &Address::of_step(&session.id, *step));
    let to_session = link("", &one_line(&session.title, TITLE_LETTERS), &Address::of_session(&session.id));
    paragraph("source", vec![to_step, muted("of"), to_session])
}

fn quoted(origin: &Origin, why: &Why) -> AnyView {
    let source = format!("From {}", why.source.explain());
    let source = match why.message {
        Some(message) => link("muted", &source, &Address::of_message(&origin.session.id, message)),
        None => muted(&source),
    };
    slots([Some(words_of(why)), Some(paragraph("source", vec![source]))])
}

fn reason(origin: &Origin) -> AnyView {
    let words = origin
        .reason
        .as_ref()
        .map(|why| quoted(origin, why))
        .or_else(|| aside("The log gives no reason for this edit."));
    slots([words, Some(origin_line(origin))])
}

fn check(CheckSince { session, step, command, status }: &CheckSince) -> AnyView {
    let class = match status {
        TestStatus::Passed => "green",
        TestStatus::Failed => "red",
        _ => "muted",
    };
    let outcome = if *status == TestStatus::Unknown { "ran" } else { status.as_str() };
    let command = hinted("", &ticked(&one_line(command, 60)), Some(command.clone()));
    paragraph(
        "source",
        vec![
            command,
            styled(class, &format!("{outcome},")),
            link("", &format!("step {step}"), &Address::of_step(session, *step)),
        ],
    )
}

fn history(hunk: &HunkCard, main: &Origin, others: &[Origin]) -> AnyView {
    let request = match &main.request {
        Some(_) if hunk.repeats_request => {
            fold("The same request", false, main.request.as_ref().map(|why| quoted(main, why)))
        }
        Some(why) => Some(quoted(main, why)),
        None => None,
    };
    let further = fold(&count(others.len(), "more edit"), false, each(others.iter().map(reason)));
    slots([
        section("Asked", request),
        section("The agent's reason", any_of([Some(reason(main)), further])),
        section("Checked since", each(hunk.checks.iter().map(check)).or_else(|| aside("Nothing ran after this edit."))),
    ])
}

pub(super) fn beside(repository: &RepositoryId, hunk: &HunkCard) -> AnyView {
    let history = match hunk.origins.split_first() {
        Some((main, others)) => Some(history(hunk, main, others)),
        None => aside("No stored session explains this change."),
    };
    let callers = section("Callers", hunk.callers.as_ref().and_then(|graph| caller_graph(repository, graph)));
    boxed("beside", vec![Some(boxed("blocks", vec![history, callers]))])
}
