//! The change of a branch or a commit as git has it, with the sessions that wrote it found by content.

use super::explain::{Work, standing_findings};
use super::of_sessions::{self, Part};
use super::{Change, Portion, remembered};
use crate::code::redacted_text;
use crate::{Error, Reader, Result};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_assess::{FileDiff, assess_diff};
use sightline_diff::{DiffedFile, FileTexts, Omission};
use sightline_git::{Checkout, Difference, Version};
use sightline_model::text::count;
use sightline_model::*;
use sightline_screen::pages::NamedSession;
use sightline_screen::pages::changes::Heading;
use sightline_screen::pages::inbox::BranchName;
use sightline_screen::words::dotted;
use std::sync::Arc;

const MAX_FILES: usize = 3000;
const MAX_LISTED_COMMITS: usize = 250;
/// Without git each is loaded whole.
const MAX_JOINED_SESSIONS: usize = 30;

/// From one commit to another, or to the files on disk.
struct Span<'a> {
    checkout: &'a Checkout,
    base: &'a str,
    head: Option<&'a str>,
    /// Latest first.
    commits: Vec<CommitFacts>,
    /// Those that ran on its branch.
    sessions: Vec<SessionId>,
    portion: Portion,
}

/// The sessions behind a change, earliest first, each with its report.
pub(super) struct Authors(Vec<(SessionSummary, Report)>);

impl Authors {
    /// Credits the change's lines to them. `commit` stands for all of its commits, and `known` count without a line.
    pub fn find(
        reader: &Reader,
        change: &mut Change,
        commit: Option<CommitFacts>,
        known: &[SessionId],
    ) -> Result<Self> {
        let typed = change.diff.files.iter().filter(|file| !file.is_generated);
        let patch =
            Patch { commit, files: typed.map(DiffedFile::patched).filter(|file| !file.hunks.is_empty()).collect() };
        let found = reader.wait(reader.authors(&change.heading.repository, vec![patch]))?.pop().unwrap_or_default();
        let ids: Vec<&SessionId> = found.authors.iter().map(|it| &it.session_id).chain(known).collect();
        let (mut summaries, mut reports) =
            reader.wait(async { tokio::try_join!(reader.store.summaries_of(&ids), reader.store.reports(&ids)) })?;
        summaries.sort_by(|a, b| (a.ended, &a.id).cmp(&(b.ended, &b.id)));
        change.add_credits(&found.added, &found.removed, &Vec::from_iter(summaries.iter().map(NamedSession::from)));
        let with_report = |summary: SessionSummary| {
            let report = reports.swap_remove(reports.iter().position(|it| it.session_id == summary.id)?);
            Some((summary, report))
        };
        Ok(Self(summaries.into_iter().filter_map(with_report).collect()))
    }

    pub fn works(&self) -> Vec<Work<'_>> {
        self.0
            .iter()
            .map(|(summary, Report { assessment, .. })| Work { summary, assessment, checks: &assessment.checks })
            .collect()
    }
}

fn path_of(difference: &Difference) -> &str {
    difference.new.as_ref().or(difference.old.as_ref()).map_or("", |version| &version.path)
}

fn file_texts(checkout: &Checkout, Difference { old, new, .. }: Difference) -> FileTexts {
    let versions = [old, new];
    let texts = versions.each_ref().map(|version| version.as_ref().map(|it| redacted_text(&checkout.read(it)?)));
    let [old_path, new_path] = versions.map(|version| version.map(|Version { path, .. }| path));
    FileTexts {
        omission: texts.contains(&Some(None)).then_some(Omission::NotText),
        texts: texts.map(|text| text.map(Option::unwrap_or_default)),
        old_path: old_path.clone().filter(|old| new_path.as_ref().is_some_and(|new| new != old)),
        path: new_path.or(old_path).unwrap_or_default(),
        is_partial: false,
    }
}

impl Span<'_> {
    /// One commit that was begun with the earliest of them, and finished with the latest.
    fn as_one_commit(&self) -> CommitFacts {
        let now = jiff::Timestamp::now().as_millisecond();
        let finished = self.commits.iter().map(|it| it.committed).max().filter(|_| self.head.is_some());
        CommitFacts {
            id: self.head.unwrap_or_default().into(),
            subject: String::new(),
            authored: self.commits.iter().map(|it| it.authored).min().unwrap_or(now),
            committed: finished.unwrap_or(now),
            named_sessions: self
                .commits
                .iter()
                .flat_map(|it| &it.named_sessions)
                .chain(&self.sessions)
                .cloned()
                .collect(),
        }
    }

    /// What the code itself says of the change, whoever made it.
    fn assess(&self, reader: &Reader, change: &Change) -> Result<Assessment> {
        let repository = &change.heading.repository;
        let code = match self.head {
            Some(head) => reader.code_of_commit(self.checkout, repository, head)?.ok_or_else(git_failed)?,
            None => reader.wait(reader.working_code(self.checkout.root(), repository, Arc::default()))?,
        };
        let files = change.diff.files.iter().flat_map(|file| {
            let texts = file.given.texts.each_ref().map(Option::as_deref);
            FileDiff { path: file.path(), texts, outlines: file.outlines.each_ref() }
                .moved_from(file.given.old_path.as_deref())
        });
        Ok(assess_diff(repository, &code.graph, &Vec::from_iter(files), &|path| code.text(path)).assessment)
    }

    /// Keeps the files of its portion, which begins with the work of its earliest session. Gives the paths of the others.
    fn select(&self, reader: &Reader, differences: &mut Vec<Difference>) -> Result<FxHashSet<String>> {
        let earliest = self.sessions.last().filter(|_| self.portion.leaves_out_any_of(differences.len()));
        let reports = reader.wait(reader.store.reports(earliest.as_slice()))?;
        let earliest_files: FxHashSet<&str> =
            reports.iter().flat_map(|it| &it.assessment.changed_files).map(|file| file.path.as_str()).collect();
        Ok(self.portion.select(differences, path_of, |it| !earliest_files.contains(path_of(it))))
    }

    fn build(&self, reader: &Reader, version: NodeId, mut heading: Heading) -> Result<Change> {
        let mut differences = self.checkout.differences(self.base, self.head).ok_or_else(git_failed)?;
        if differences.len() > MAX_FILES {
            heading.caveats.push(format!("It has {} files, and the first {MAX_FILES} are shown.", differences.len()));
            differences.truncate(MAX_FILES);
        }
        heading.commits =
            self.commits.iter().take(MAX_LISTED_COMMITS).map(|it| (it.id.clone(), it.subject.clone())).collect();
        let left_out = self.select(reader, &mut differences)?;
        let files = differences.into_par_iter().map(|difference| file_texts(self.checkout, difference)).collect();
        let mut change = Change { left_out, ..Change::new(version, heading, files) };
        let authors = Authors::find(reader, &mut change, Some(self.as_one_commit()), &self.sessions)?;
        let works = authors.works();
        change.add_checks(&works);
        // Callers take the graph of the whole repository, and come with the rest.
        let mut assessment =
            if change.left_out.is_empty() { self.assess(reader, &change)? } else { Assessment::default() };
        // Nothing was seen or run in that assessment, so it can speak of calls alone; the sessions speak of the rest.
        let is_about_calls = |it: &Finding| matches!(it.rule, FindingRule::BrokenCall | FindingRule::CallersUnknown);
        let sessions_symbols = || works.iter().flat_map(|work| &work.assessment.changed);
        let doubts: FxHashMap<(NodeId, NodeId), FindingRule> = sessions_symbols()
            .flat_map(|symbol| symbol.callers.iter().filter_map(|it| Some(((symbol.id, it.id), it.finding?))))
            .filter(|(_, rule)| *rule != FindingRule::BrokenCall)
            .collect();
        for symbol in &mut assessment.changed {
            let ChangedSymbol { id, callers, possible_callers, .. } = Arc::make_mut(symbol);
            let doubted = callers.iter_mut().chain(possible_callers).filter(|caller| caller.fit != Fit::Broken);
            doubted.for_each(|caller| caller.finding = doubts.get(&(*id, caller.id)).copied());
        }
        change.add_callers(&assessment.changed);
        change.add_findings(assessment.reasons.iter().filter(|it| is_about_calls(it)), None, true);
        for (position, work) in works.iter().enumerate() {
            // What a log does not show, this diff does.
            let still_matters = |it: &&Finding| !is_about_calls(it) && it.rule != FindingRule::NotInLog;
            let findings = standing_findings(work, &works[position + 1..]).filter(still_matters);
            change.add_findings(findings, Some(work.summary), self.sessions.contains(&work.summary.id));
        }
        Ok(change.finish(&works))
    }
}

fn git_failed() -> Error {
    Error::Invalid("git could not compare the commits; if the clone is shallow or partial, fetch the rest".into())
}

/// Differs when a session on the repository has been analysed anew, since any may have written a line.
pub(super) fn latest_analysis(reader: &Reader, repository: &RepositoryId) -> Result<String> {
    Ok(format!("{:?}", reader.wait(reader.store.state_of_analyses(repository))?))
}

pub(super) fn of_one(
    reader: &Reader,
    repository: &RepositoryId,
    name: &str,
    commit: &str,
    portion: Portion,
) -> Result<Arc<Change>> {
    let no_clone = || {
        Error::NotFound(format!("the server has no clone of {name}; a session's page has the changes of its commits"))
    };
    let checkout = reader.clone_of(repository, &[])?.ok_or_else(no_clone)?;
    let id = checkout.resolve(commit).ok_or_else(|| Error::NotFound(format!("{name} has no commit `{commit}`")))?;
    remembered(reader, &["commit", repository, &id, &latest_analysis(reader, repository)?], |version| {
        let base = checkout.parent_or_nothing(&id).ok_or_else(git_failed)?;
        let commits = checkout.commits_in(&format!("{id}^!"));
        let heading = Heading {
            title: commits.first().map(|it| it.subject.clone()).unwrap_or_default(),
            facts: format!("{name} · commit `{id:.10}`"),
            repository: repository.clone(),
            ..Heading::default()
        };
        Span { checkout: &checkout, base: &base, head: Some(&id), commits, sessions: Vec::new(), portion }
            .build(reader, version, heading)
    })
}

pub(super) fn of_branch(
    reader: &Reader,
    name: BranchName,
    repository_name: &str,
    portion: Portion,
) -> Result<Arc<Change>> {
    let branch = reader.branch(&name)?;
    let analysed = branch.sessions.iter().filter(|it| it.summary.counts.is_some());
    let sessions: Vec<SessionId> = analysed.map(|it| it.summary.id.clone()).collect();
    let heading = Heading {
        title: name.name.clone(),
        facts: repository_name.into(),
        repository: name.repository.clone(),
        branch: Some(name.clone()),
        ..Heading::default()
    };
    let grounds = ["branch", &name.repository, &name.name, &latest_analysis(reader, &name.repository)?];
    if let Some((checkout, range)) = &branch.commits {
        let is_checked_out = !range.is_merged && checkout.branch().as_ref() == Some(&name.name) && checkout.has_files();
        let on_disk = if is_checked_out { checkout.dirty_state() } else { String::new() };
        if range.base != range.tip || !on_disk.is_empty() {
            return remembered(reader, &[&grounds[..], &[&range.base, &range.tip, &on_disk]].concat(), |version| {
                let commits = checkout.commits_in(&format!("{}..{}", range.base, range.tip));
                let facts = dotted([
                    Some(format!(
                        "{repository_name} · {} `{}`",
                        if range.is_merged { "merged into" } else { "against" },
                        range.into
                    )),
                    Some(count(commits.len(), "commit")),
                    (!on_disk.is_empty()).then(|| "with uncommitted work".into()),
                ]);
                let head = on_disk.is_empty().then_some(range.tip.as_str());
                let heading = Heading { facts, can_be_reviewed: true, ..heading };
                Span { checkout, base: &range.base, head, commits, sessions, portion }.build(reader, version, heading)
            });
        }
    }
    if sessions.is_empty() {
        return Err(Error::NotFound(format!(
            "no session and no commit of {repository_name} is on a branch called `{}`",
            name.name
        )));
    }
    remembered(reader, &grounds, |version| joined(reader, version, heading, &sessions, portion))
}

/// Where git cannot tell what is on a branch, it is what its sessions changed. They are given latest first.
fn joined(
    reader: &Reader,
    version: NodeId,
    mut heading: Heading,
    sessions: &[SessionId],
    portion: Portion,
) -> Result<Change> {
    let latest = &sessions[..sessions.len().min(MAX_JOINED_SESSIONS)];
    let which = if latest.len() < sessions.len() {
        format!("its latest {MAX_JOINED_SESSIONS} sessions")
    } else {
        "its sessions".into()
    };
    heading.caveats.push(format!("The commits of this branch cannot be told here, so this is what {which} changed."));
    let projections: Vec<_> =
        latest.iter().rev().map(|session| reader.wait(reader.open_without_graph(session))).collect::<Result<_>>()?;
    of_sessions::build(reader, version, heading, &Vec::from_iter(projections.iter().map(|it| Part::whole(it))), portion)
}
