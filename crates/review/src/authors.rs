//! Which sessions wrote a change, and what they left in doubt.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sightline_model::text::one_line;
use sightline_model::{
    Caller, CheckKind, CommitFacts, Credit, FindingRule, LineOrigin, Patch, PatchHunk, PatchedFile, ProjectedStep,
    Report, SessionWriting,
};

use crate::change::{Change, Edited};
use crate::{ExplainedHunk, Finding, Place, Review, Row, SessionLink, Severity, Side};

/// A session that may have written some of a change.
#[derive(Serialize, Deserialize)]
pub struct Author {
    pub report: Report,
    /// For the commands of release 0.1.0, by path: each line that it added or removed, as a sign and the text without
    /// its spaces.
    lines: BTreeMap<String, BTreeSet<String>>,
    pub is_named: bool,
    #[serde(default)]
    writings: Vec<SessionWriting>,
    /// Of each step that has a writing.
    #[serde(default)]
    origins: Vec<LineOrigin>,
}

impl Author {
    pub fn of(report: Report, steps: &[Arc<ProjectedStep>], mut writings: Vec<SessionWriting>, is_named: bool) -> Self {
        let mut lines = BTreeMap::<String, BTreeSet<String>>::new();
        for SessionWriting { writing, time, .. } in &mut writings {
            let runs = writing.added.iter().map(|run| ('+', run)).chain(writing.removed.iter().map(|run| ('-', run)));
            let signed = runs.flat_map(|(sign, run)| run.lines().map(move |line| format!("{sign}{line}")));
            let squeezed = signed.map(|line| line.split_whitespace().collect::<String>().replace('\'', "\""));
            lines.entry(writing.path.clone()).or_default().extend(squeezed);
            // Whoever names a session overrules the clocks.
            time.take_if(|_| is_named);
        }
        let origins = steps.iter().filter(|step| !step.detail.changes.is_empty()).map(|step| LineOrigin {
            session_id: report.session_id.clone(),
            step: step.row.number,
            request: step.detail.request.clone(),
            reason: step.detail.reason.clone(),
        });
        Self { origins: origins.collect(), report, lines, is_named, writings }
    }

    fn made_any_of(&self, commits: &[CommitFacts]) -> bool {
        let is_among = |short: &String| short.len() >= 7 && commits.iter().any(|it| it.id.starts_with(short));
        self.report.commits.iter().filter_map(|it| it.commit.as_ref()).any(is_among)
            || commits.iter().any(|it| it.named_sessions.contains(&self.report.session_id))
    }
}

fn patched(file: &Edited) -> PatchedFile {
    let stretches =
        file.hunks.iter().flat_map(|hunk| hunk.split(|row| !row.is_changed())).filter(|rows| !rows.is_empty());
    let hunk = |rows: &[Row]| {
        let texts = |sign: char| rows.iter().filter(|row| row.sign() == sign).map(|row| row.text.clone()).collect();
        PatchHunk {
            old_start: rows.iter().find_map(|row| row.old).unwrap_or(0),
            new_start: rows.iter().find_map(|row| row.new).unwrap_or(0),
            removed: texts('-'),
            added: texts('+'),
        }
    };
    PatchedFile {
        path: file.entry.path.clone(),
        old_path: file.old_path().into(),
        hunks: stretches.map(hunk).collect(),
    }
}

/// The whole change as one commit, which was begun with the earliest of its commits and finished with the latest.
fn as_patch(change: &Change, commits: &[CommitFacts]) -> Patch {
    let commit = change.head.as_ref().map(|head| CommitFacts {
        id: head.clone(),
        authored: commits.iter().map(|it| it.authored).min().unwrap_or(0),
        committed: commits.iter().map(|it| it.committed).max().unwrap_or(0),
        ..CommitFacts::default()
    });
    Patch { commit, files: change.files.iter().map(patched).collect() }
}

/// From the first to the last of a hunk's rows on the new side, or else on the old.
fn place_of(path: &str, hunk: &[Row]) -> Place {
    let side = hunk.iter().map(|row| row.position().0).min().unwrap_or_default();
    let mut lines = hunk.iter().map(Row::position).filter(|it| it.0 == side).map(|it| it.1);
    let start_line = lines.next().unwrap_or(0);
    Place { path: path.into(), start_line, end_line: lines.next_back().unwrap_or(start_line), side }
}

/// The step that wrote most of a hunk, if sessions wrote at least half of it. Added lines count before removed ones.
fn origin_of<'c>(file: &Edited, hunk: &[Row], [added, removed]: [&'c [Credit]; 2]) -> Option<&'c LineOrigin> {
    let worded =
        hunk.iter().filter(|row| row.is_changed() && row.text.contains(char::is_alphanumeric)).map(Row::position);
    let side = worded.clone().map(|it| it.0).min()?;
    let (credits, path) = if side == Side::New { (added, &*file.entry.path) } else { (removed, file.old_path()) };
    let lines: Vec<u32> = worded.filter(|it| it.0 == side).map(|it| it.1).collect();
    let origins: Vec<&LineOrigin> =
        lines.iter().filter_map(|&line| Some(&credits.iter().find(|it| it.covers(path, line))?.origin)).collect();
    let longest = origins.chunk_by(|a, b| a == b).max_by_key(|same| same.len())?;
    (2 * origins.len() >= lines.len()).then_some(longest[0])
}

/// `commits` are those of the change.
pub(crate) fn link(change: &Change, commits: &[CommitFacts], candidates: &[Author], review: &mut Review) {
    let writings: Vec<SessionWriting> = candidates.iter().flat_map(|it| it.writings.clone()).collect();
    let is_vouched_for = |it: &&Author| it.is_named || it.made_any_of(commits);
    let vouched_for: Vec<_> = candidates.iter().filter(is_vouched_for).map(|it| it.report.session_id.clone()).collect();
    let found = sightline_provenance::attribute(&as_patch(change, commits), &writings, &vouched_for);
    for (file, hunk) in change.files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk))) {
        let place = place_of(&file.entry.path, hunk);
        let with_words = |bare: &LineOrigin| {
            candidates
                .iter()
                .flat_map(|it| &it.origins)
                .find(|it| (&it.session_id, it.step) == (&bare.session_id, bare.step))
        };
        match origin_of(file, hunk, [&found.added, &found.removed]).and_then(with_words) {
            Some(origin) => review.hunks.push(ExplainedHunk { place, origin: origin.clone() }),
            None => review.unexplained.push(place),
        }
    }
    let mut authors = Vec::new();
    for author @ Author { report, is_named, .. } in candidates {
        let matched_by = match (is_named, author.made_any_of(commits)) {
            (true, _) => "named",
            (_, true) => "commit",
            _ if found.sessions.contains(&report.session_id) => "hunks",
            _ => continue,
        };
        review.sessions.push(SessionLink {
            id: report.session_id.clone(),
            title: report.title.clone(),
            matched_by: matched_by.into(),
            hunks: review.hunks.iter().filter(|it| it.origin.session_id == report.session_id).count() as u32,
            verdict: report.assessment.verdict,
            checks: checks_of(report),
        });
        authors.push(author);
    }
    report_doubts(change, &authors, review);
    report_troubles(change, &authors, review);
}

fn checks_of(Report { assessment, .. }: &Report) -> Vec<String> {
    let [.., (outcome, when, _)] = assessment.counts().headlines();
    let last_of = |kind| assessment.checks.iter().rfind(|check| check.kind == kind);
    let runs = [CheckKind::Test, CheckKind::Build, CheckKind::Types, CheckKind::Lint].into_iter().filter_map(last_of);
    let runs = runs.map(|check| format!("`{}` {}", one_line(&check.command, 80), check.status.as_str()));
    [format!("{outcome} {when}")].into_iter().chain(runs).collect()
}

/// A weakened test stays so until a later session edits its file; a failure is news only if no session came after.
fn report_troubles(change: &Change, authors: &[&Author], review: &mut Review) {
    let last_edit = |author: &Author, path: Option<&str>| {
        author.writings.iter().filter(|it| path.is_none_or(|path| path == it.writing.path)).map(|it| it.time).max()
    };
    for author in authors {
        let is_latest = |path| authors.iter().all(|other| last_edit(other, path) <= last_edit(author, path));
        for trouble in &author.report.assessment.reasons {
            let file = trouble.path.as_deref().and_then(|path| change.file(path));
            let place = match trouble.rule {
                FindingRule::TestWeakened => file.filter(|it| is_latest(Some(&it.entry.path))),
                FindingRule::FailedCheck if is_latest(None) => {
                    file.or(change.files.iter().find(|it| !it.hunks.is_empty()))
                }
                _ => None,
            };
            let Some(file) = place else { continue };
            let changed = file.rows().filter(|row| row.is_changed()).map(Row::position);
            let Some((side, line)) = changed.min_by_key(|(_, line)| line.abs_diff(trouble.line.unwrap_or(0))) else {
                continue;
            };
            review.findings.push(change.anchored(Finding {
                path: file.entry.path.clone(),
                line,
                side,
                severity: Severity::Medium,
                category: "tests".into(),
                message: format!("{}.", trouble.message),
                confidence: 0.9,
                source: "session".into(),
                rule: Some(trouble.rule.to_string()),
                ..Finding::default()
            }));
        }
    }
}

fn report_doubts(change: &Change, authors: &[&Author], review: &mut Review) {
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
