//! Which sessions wrote a change, and which of its callers they left in doubt.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sightline_model::{Caller, FindingRule, ProjectedStep, Report};

use crate::change::Change;
use crate::{Finding, Place, Review, Row, SessionLink, Severity};

/// A session that may have written some of a change.
#[derive(Serialize, Deserialize)]
pub struct Author {
    pub report: Report,
    /// By path, the lines that it added and removed: a sign, and the text without its spaces.
    pub lines: BTreeMap<String, BTreeSet<String>>,
    pub is_named: bool,
}

/// A formatter may have run between the session and the commit. A bracket alone says nothing.
fn essence(line: &str) -> Option<String> {
    Some(line.split_whitespace().collect::<String>().replace('\'', "\""))
        .filter(|it| it.chars().any(char::is_alphanumeric))
}

impl Author {
    pub fn of(report: Report, steps: &[std::sync::Arc<ProjectedStep>], is_named: bool) -> Self {
        let mut lines = BTreeMap::<String, BTreeSet<String>>::new();
        for change in steps.iter().flat_map(|step| &step.detail.changes) {
            let changed = change.diff.iter().flat_map(|diff| diff.lines()).filter(|it| it.starts_with(['+', '-']));
            lines.entry(change.target.path.clone()).or_default().extend(changed.filter_map(essence));
        }
        Self { report, lines, is_named }
    }

    fn wrote(&self, paths: [&str; 2], hunk: &[Row]) -> bool {
        let sign = if hunk.iter().any(|row| row.sign() == '+' && essence(&row.text).is_some()) { '+' } else { '-' };
        let changed: Vec<String> = hunk
            .iter()
            .filter(|row| row.sign() == sign)
            .filter_map(|row| essence(&format!("{sign}{}", row.text)))
            .collect();
        let own = changed
            .iter()
            .filter(|line| paths.iter().any(|path| self.lines.get(*path).is_some_and(|it| it.contains(*line))))
            .count();
        own > 0 && own * 2 >= changed.len()
    }
}

/// `commits` are those of the change, each with its subject.
pub(crate) fn link(change: &Change, commits: &[(String, String)], candidates: &[Author], review: &mut Review) {
    let hunks = || {
        change
            .files
            .iter()
            .flat_map(|file| file.hunks.iter().map(move |hunk| ([file.entry.path.as_str(), file.old_path()], hunk)))
    };
    let mut authors = Vec::new();
    for author @ Author { report, is_named, .. } in candidates {
        let made = |short: &String| short.len() >= 7 && commits.iter().any(|(id, _)| id.starts_with(short));
        let hunks = hunks().filter(|(paths, hunk)| author.wrote(*paths, hunk)).count() as u32;
        let matched_by = match (is_named, report.commits.iter().filter_map(|it| it.commit.as_ref()).any(made)) {
            (true, _) => "named",
            (_, true) => "commit",
            _ if hunks > 0 => "hunks",
            _ => continue,
        };
        review.sessions.push(SessionLink {
            id: report.session_id.clone(),
            title: report.title.clone(),
            matched_by: matched_by.into(),
            hunks,
            verdict: report.assessment.verdict,
        });
        authors.push(author);
    }
    for ([path, _], hunk) in hunks().filter(|(paths, hunk)| !authors.iter().any(|it| it.wrote(*paths, hunk))) {
        let side = hunk.iter().map(|row| row.position().0).min().unwrap_or_default();
        let lines: Vec<u32> = hunk.iter().map(Row::position).filter(|it| it.0 == side).map(|it| it.1).collect();
        review.unexplained.push(Place {
            path: path.into(),
            start_line: lines[0],
            end_line: lines[lines.len() - 1],
            side,
        });
    }
    for impact in &mut review.impact {
        let changed = authors
            .iter()
            .flat_map(|it| &it.report.assessment.changed)
            .filter(|it| it.path == impact.path && it.qualified_name == impact.name);
        let known: Vec<&Caller> = changed.flat_map(|it| &it.callers).collect();
        for caller in &mut impact.callers {
            let same: Vec<_> =
                known.iter().filter(|it| it.path == caller.path && it.qualified_name == caller.name).collect();
            caller.shown = same.iter().map(|it| it.was_seen()).max();
            // A broken call is the graph's finding already. One session that had no doubt settles the rest.
            let rule = same.iter().map(|it| it.finding).min().flatten().filter(|_| !caller.broken && !caller.updated);
            let (severity, doubt) = match rule {
                Some(FindingRule::Unchecked) => {
                    (Severity::Medium, "No compiler or test has checked that the call still fits.")
                }
                Some(FindingRule::UnseenCaller) => {
                    (Severity::Low, "The agent never saw this caller, and no passing test reached it.")
                }
                _ => continue,
            };
            review.findings.push(change.anchored(Finding {
                path: caller.path.clone(),
                line: caller.line,
                severity,
                category: "unseen-caller".into(),
                message: format!("`{}` calls `{}`, which changed. {doubt}", caller.name, impact.name),
                confidence: 0.9,
                source: "session".into(),
                ..Finding::default()
            }));
        }
    }
}
