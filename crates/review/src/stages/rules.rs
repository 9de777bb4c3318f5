//! The stages that need no model.

use sightline_model::text::count;

use super::{Sifted, Stage};
use crate::linters::{self, Linted};
use crate::pipeline::{Given, Node, State};
use crate::{Coverage, FileDiff, Finding, Review, Status, authors, graph, sarif};

/// The checklist's item for a block whose request is known.
pub(super) const REQUEST_ITEM: &str = "request";

/// Works out what the change is, whom it affects and who wrote it.
pub(crate) struct Context;

impl Stage for Context {
    /// The title, if the review has one already.
    type Input = String;
    type Output = Review;

    fn take(&self, state: &mut State) -> String {
        std::mem::take(&mut state.review.title)
    }

    fn describe(&self, given: &Given<'_>, _: &String) -> String {
        format!("{}, {}", count(given.change.files.len(), "file"), count(given.inputs.comments.len(), "comment"))
    }

    fn run(&self, given: &Given<'_>, _: &Review, title: String) -> Review {
        let change = given.change;
        let commits =
            change.checkout.commits_in(&format!("{}..{}", change.base, change.head.as_deref().unwrap_or("HEAD")));
        let mut review = Review {
            title: match (&change.head, &commits[..]) {
                _ if !title.is_empty() => title,
                (None, _) => "Work in the checkout".into(),
                (Some(_), []) => "No commits beyond the base".into(),
                (Some(_), [only]) => only.subject.clone(),
                (Some(_), [later @ .., first]) => {
                    format!("{}, and {}", first.subject, count(later.len(), "later commit"))
                }
            },
            base: change.base.clone(),
            head: change.head.clone(),
            files: change.files.iter().map(|it| it.entry.clone()).collect(),
            diffs: change
                .files
                .iter()
                .map(|it| FileDiff { path: it.entry.path.clone(), hunks: it.hunks.clone() })
                .collect(),
            ..Review::default()
        };
        graph::examine(change, &mut review);
        authors::link(change, &commits, &given.inputs.authors, &mut review);
        review.blocks = given.pieces(&review).iter().map(|piece| piece.block.clone()).collect();
        let has_requests = review.blocks.iter().any(|block| block.request_in(&review).is_some());
        let items = given.settings.checklist.iter().cloned().chain(has_requests.then(|| REQUEST_ITEM.into()));
        review.checklist = items.map(|item| (item, Coverage::NotChecked)).collect();
        review
    }

    fn keep(&self, review: Review, state: &mut State) -> String {
        state.uncovered =
            review.blocks.iter().map(|block| super::model::items_for(block, &review).cloned().collect()).collect();
        state.review = review;
        let Review { blocks, impact, sessions, .. } = &state.review;
        [count(blocks.len(), "block"), count(impact.len(), "changed symbol"), count(sessions.len(), "session")]
            .join(", ")
    }
}

/// Runs the linters and the tests, and takes in other tools' results.
pub(crate) struct Static;

impl Stage for Static {
    type Input = ();
    type Output = Linted;

    fn take(&self, _: &mut State) {}

    fn describe(&self, given: &Given<'_>, (): &()) -> String {
        count(given.change.files.len(), "file")
    }

    fn run(&self, &Given { change, settings, inputs, .. }: &Given<'_>, so_far: &Review, (): ()) -> Linted {
        let mut linted = linters::lint(change, settings, &so_far.impact);
        let imported = inputs.sarif.iter().map(|(name, text)| (name.as_str(), sarif::read(change, text)));
        let tests = settings.tests.iter().map(|command| ("tests", linters::test(change, command).map(Vec::from_iter)));
        for (name, outcome) in imported.chain(tests) {
            match outcome {
                Ok(findings) => linted.add(name, findings),
                Err(error) => linted.errors.push(format!("{name}: {error:#}")),
            }
        }
        linted
    }

    fn keep(&self, Linted { tools, findings, errors, warnings }: Linted, State { review, .. }: &mut State) -> String {
        review.findings.extend(findings);
        review.errors.extend(errors);
        review.warnings.extend(warnings);
        review.tools = ["the call graph".into()].into_iter().chain(tools).collect();
        format!("{}, from {}", count(review.findings.len(), "finding"), review.tools.join(", "))
    }
}

/// Puts all findings in order, and drops repeats and those that were dismissed.
pub(crate) struct Merge;

impl Stage for Merge {
    type Input = Vec<Finding>;
    type Output = (Sifted, Status);

    fn take(&self, state: &mut State) -> Vec<Finding> {
        std::mem::take(&mut state.review.findings)
    }

    fn describe(&self, _: &Given<'_>, findings: &Vec<Finding>) -> String {
        count(findings.len(), "finding")
    }

    fn run(&self, given: &Given<'_>, so_far: &Review, mut findings: Vec<Finding>) -> (Sifted, Status) {
        findings.sort_by_cached_key(|it| (std::cmp::Reverse(it.severity), it.path.clone(), it.line));
        let mut sifted = Sifted::default();
        for finding in findings {
            sifted.offer(finding, Node::Merge, given.inputs);
        }
        let status = match (so_far.errors.is_empty(), &given.settings.provider) {
            (false, _) => Status::Incomplete,
            (true, None) => Status::StaticOnly,
            (true, Some(_)) => Status::Complete,
        };
        (sifted, status)
    }

    fn keep(&self, (Sifted { kept, dropped }, status): (Sifted, Status), State { review, .. }: &mut State) -> String {
        review.findings = kept;
        review.dropped.extend(dropped);
        review.status = status;
        count(review.findings.len(), "finding")
    }
}
