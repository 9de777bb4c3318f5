//! Findings, with their evidence and, in a review, the reader's decision.

use super::state::ChangeState;
use crate::forms::{Action, Field, Request};
use crate::parts::*;
use leptos::prelude::*;
use sightline_model::Evidence;
use sightline_model::text::count;
use sightline_screen::Address;
use sightline_screen::pages::changes::{ChangesPage, ShownFinding};
use sightline_screen::pages::reviews::{DecidableFinding, Decision};

const EVIDENCE_IN_VIEW: usize = 4;

pub(super) fn all(page: &ChangesPage, state: ChangeState) -> Slot {
    let findings =
        page.heading.findings.iter().map(|it| finding(it, Some(state), it.hunk.map(|hunk| state.link_to(hunk))));
    each(findings).or_else(|| nothing("No findings", "The chips above say what was and was not checked."))
}

/// A field, if it is given one, is the reason.
fn deciding(name: &str, finding: &DecidableFinding, decision: Decision) -> Action {
    let decided = DecidableFinding { decision, ..finding.clone() };
    let url = format!("/api/reviews/{}/decisions", finding.review);
    Action::new(format!("{name} {}", finding.fingerprint), move |values| {
        Request::new(&url, &DecidableFinding { reason: values.concat(), ..decided.clone() })
    })
}

fn reason_for_dismissal(finding: &DecidableFinding, may_decide: bool) -> Slot {
    let field = Field::line("Why? Later reviews learn from it");
    let form = || deciding("explain", finding, Decision::Dismissed).with(vec![field]).form("Save the reason");
    typed(&finding.reason).or_else(|| may_decide.then(form)?)
}

fn decisions(finding: &DecidableFinding, may_decide: bool) -> Slot {
    let button = |name: &str, decision: Decision| may_decide.then(|| deciding(name, finding, decision).form(name))?;
    match finding.decision {
        Decision::Open => any_of([button("Accept", Decision::Accepted), button("Dismiss", Decision::Dismissed)]),
        Decision::Accepted => any_of([
            Some(styled("green", &format!("Accepted by {}", finding.author))),
            button("Reopen", Decision::Open),
        ]),
        Decision::Dismissed => {
            any_of([Some(muted(&format!("Dismissed by {}", finding.author))), button("Reopen", Decision::Open)])
        }
    }
}

fn evidence(finding: &ShownFinding, Evidence { path, line, step, text: words, .. }: &Evidence) -> AnyView {
    let place = path.as_ref().map(|path| muted(&line.map_or(path.clone(), |line| format!("{path}:{line}"))));
    let step = step
        .zip(finding.session.as_ref())
        .map(|(step, it)| link("", &format!("step {step}"), &Address::of_step(&it.id, step)));
    paragraph("source", place.into_iter().chain(step).chain([text(&ticked(words))]).collect())
}

/// `cause` is the address of its hunk, where it does not stand there.
pub(super) fn finding(finding: &ShownFinding, state: Option<ChangeState>, cause: Option<Address>) -> AnyView {
    let ShownFinding { level, title, message, advice, session, decidable, .. } = finding;
    let may_decide = state.is_some_and(|state| state.page.read_untracked().rights.may_correct);
    let head = vec![
        Some(styled(level.as_str(), &format!("{} {title}", level.shape()))),
        Some(boxed(
            "facts",
            vec![
                session
                    .as_ref()
                    .filter(|_| cause.is_some())
                    .map(|it| link("muted", &it.title, &Address::of_session(&it.id))),
            ],
        )),
        cause.map(|to| link("button", "Go to the change", &to)),
        decidable.as_ref().and_then(|it| decisions(it, may_decide)),
    ];
    let listed = |all: &[Evidence]| each(all.iter().map(|it| evidence(finding, it)));
    let (first, rest) = finding.evidence.split_at(finding.evidence.len().min(EVIDENCE_IN_VIEW));
    let grounds = any_of([
        listed(first),
        decidable.as_ref().and_then(|it| diff(Some(&format!("+{}", it.fix.as_ref()?.trim_start())))),
        fold(&count(rest.len(), "more place"), false, listed(rest)),
        aside(advice).filter(|_| !advice.is_empty()),
    ]);
    let class = if finding.is_dismissed() {
        "finding dismissed"
    } else {
        ["finding", "finding to-check", "finding broken"][*level as usize]
    };
    boxed(
        class,
        vec![
            Some(boxed("finding-head", head)),
            line(text(message)),
            decidable
                .as_ref()
                .filter(|_| finding.is_dismissed())
                .map_or(grounds, |it| reason_for_dismissal(it, may_decide)),
        ],
    )
}
