//! `not-in-log`: silence is never green.

use crate::runs::Runs;
use crate::words::{code, finding, list};
use crate::{Facts, Gap, GapKind};
use sightline_model::text::count;
use sightline_model::{CheckKind, Evidence, Finding, FindingRule, TestStatus};
use std::mem::discriminant;

impl Gap {
    /// Whether it could hold an edit to any file, made after a step.
    pub(crate) fn hides_edits_after(&self, step: u32) -> bool {
        let is_of_any_file = matches!(
            self.kind,
            GapKind::SubagentLog { .. } | GapKind::UnknownTool { .. } | GapKind::UnknownFiles { .. }
        );
        is_of_any_file && self.step.is_some_and(|it| it >= step)
    }
}

impl GapKind {
    fn subject(&self) -> &str {
        match self {
            Self::SubagentLog { task: text }
            | Self::UnknownTool { name: text }
            | Self::UnknownRecords { of_type: text }
            | Self::UnansweredEdit { path: text }
            | Self::UnknownContent { path: text }
            | Self::UnknownFiles { command: text }
            | Self::UnexplainedCommit { subject: text }
            | Self::OutsideEdit { path: text } => text,
            Self::LostRecords { .. } => "",
        }
    }
}

/// Whatever became of a known file, a compiler and the tests have been over it since.
fn is_closed(gap: &Gap, runs: &Runs<'_>) -> bool {
    let (GapKind::UnknownContent { path }, Some(step)) = (&gap.kind, gap.step) else { return false };
    let is_tested = runs.since(step).any(|it| it.is(CheckKind::Test, TestStatus::Passed) && it.is_whole_suite_of(path));
    is_tested && runs.compiled(path, None, step) && !sightline_code::is_test_path(path)
}

pub(crate) fn findings(facts: &Facts<'_>, runs: &Runs<'_>) -> Vec<Finding> {
    let mut groups: Vec<Vec<&Gap>> = Vec::new();
    for gap in facts.gaps.iter().filter(|gap| !is_closed(gap, runs)) {
        match groups.iter_mut().find(|group| discriminant(&group[0].kind) == discriminant(&gap.kind)) {
            Some(group) => group.push(gap),
            None => groups.push(vec![gap]),
        }
    }
    let mut findings: Vec<Finding> = groups.iter().map(|group| describe(group)).collect();
    if !facts.has_base && facts.code_files().next().is_some() {
        let message = "The code that the session started from was not found, so callers are unknown".into();
        findings.push(finding(FindingRule::NotInLog, message, "Name a clone with --repo, and its commit with --rev."));
    }
    findings
}

fn describe(gaps: &[&Gap]) -> Finding {
    const READ_THE_DIFF: &str = "Read the diff in git.";
    let subjects = list(gaps.iter().map(|it| it.kind.subject()));
    let (message, advice) = match &gaps[0].kind {
        GapKind::SubagentLog { task } => (
            format!("The log lacks the steps of {}, starting with {}", count(gaps.len(), "subagent"), code(task)),
            "Import the subagents' logs too, or read the diff in git.",
        ),
        GapKind::UnknownTool { .. } => {
            (format!("{subjects} may have changed files, in a way that Sightline cannot read"), READ_THE_DIFF)
        }
        GapKind::UnknownRecords { .. } => (
            format!("The log has records of the unknown type {subjects}, which may be edits"),
            "Update Sightline, or read the diff in git.",
        ),
        GapKind::UnansweredEdit { .. } => (format!("The log has no result for an edit to {subjects}"), READ_THE_DIFF),
        GapKind::UnknownContent { .. } => (format!("{subjects} changed, and the log does not show how"), READ_THE_DIFF),
        GapKind::UnknownFiles { .. } => {
            (format!("{subjects} edited files, and the log does not show which"), READ_THE_DIFF)
        }
        GapKind::UnexplainedCommit { .. } => {
            (format!("No step explains what was committed as {subjects}"), READ_THE_DIFF)
        }
        GapKind::OutsideEdit { .. } => (
            format!("The agent edited {subjects}, outside this repository"),
            "Report on the session again, with --repo naming that repository.",
        ),
        GapKind::LostRecords { count: lost } => {
            (format!("The log has lost {}, and with that perhaps an edit", count(*lost, "record")), READ_THE_DIFF)
        }
    };
    let place =
        |gap: &&Gap| Some(Evidence { step: Some(gap.step?), text: gap.kind.subject().into(), ..Evidence::default() });
    let path = match &gaps[0].kind {
        GapKind::UnansweredEdit { path } | GapKind::UnknownContent { path } | GapKind::OutsideEdit { path } => {
            Some(path.clone())
        }
        _ => None,
    };
    Finding {
        step: gaps[0].step,
        path,
        evidence: gaps.iter().filter_map(place).collect(),
        ..finding(FindingRule::NotInLog, message, advice)
    }
}
