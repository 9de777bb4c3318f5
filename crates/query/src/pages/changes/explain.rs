//! Adds to a diff's hunks who wrote them, what was checked since, their callers and their findings.

use super::Change;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_diff::{Diff, FileTexts, Hunk};
use sightline_model::text::{count, one_line};
use sightline_model::*;
use sightline_screen::pages::changes::{CheckSince, Heading, Origin, ShownFinding};
use sightline_screen::pages::{CallerGraph, CallerStanding, NamedSession};
use sightline_screen::words::dotted;
use std::cmp::Reverse;
use std::sync::Arc;

const MAX_GRAPHS: usize = 12;
const UNCHECKED_LISTED: usize = 4;

#[derive(Default)]
pub(super) struct Explanation {
    /// The step that wrote most of the hunk comes first.
    pub origins: Vec<Origin>,
    pub checks: Vec<CheckSince>,
    pub callers: Option<CallerGraph>,
    /// As a review ranks it, in hundredths.
    pub risk: u32,
    /// Its symbol as a review names it, where the file is not known well enough to be parsed.
    pub name: Option<String>,
}

/// What one session did towards a change.
pub(super) struct Work<'a> {
    pub summary: &'a SessionSummary,
    /// Of the part of it that is meant.
    pub assessment: &'a Assessment,
    /// Of all of it.
    pub checks: &'a [Arc<Check>],
}

fn hunks_by_symbol(diff: &Diff, repository: &RepositoryId) -> FxHashMap<NodeId, Vec<usize>> {
    let mut found: FxHashMap<NodeId, Vec<usize>> = FxHashMap::default();
    for (position, hunk) in diff.hunks.iter().enumerate() {
        let file = diff.file_of(hunk);
        let changed = diff.rows_of(hunk).iter().filter(|row| row.is_changed()).map(|row| row.place());
        let mut symbols: Vec<(usize, usize)> = changed
            .filter_map(|line| {
                let side = usize::from(!line.is_removed);
                Some((side, file.outlines[side].position_at(line.number)?))
            })
            .collect();
        symbols.dedup();
        for (side, symbol) in symbols {
            found.entry(file.outlines[side].symbols[symbol].id(repository)).or_default().push(position);
        }
    }
    found
}

impl Change {
    pub(super) fn new(version: NodeId, heading: Heading, files: Vec<FileTexts>) -> Self {
        let diff = Diff::of(files);
        let explanations = diff.hunks.iter().map(|_| Explanation::default()).collect();
        let hunks_by_symbol = hunks_by_symbol(&diff, &heading.repository);
        Self {
            version,
            heading,
            diff,
            explanations,
            hunks_by_symbol,
            sessions: Vec::new(),
            left_out: FxHashSet::default(),
        }
    }

    /// The steps that are credited with a hunk's lines, the one with most first. Added lines count before removed ones.
    pub(super) fn credited<'c>(
        &self,
        hunk: &Hunk,
        added: &[&'c Credit],
        removed: &[&'c Credit],
    ) -> Vec<&'c LineOrigin> {
        let mut lines: Vec<(&LineOrigin, [u32; 2])> = Vec::new();
        for line in self.diff.rows_of(hunk).iter().filter(|row| row.is_changed()).map(|row| row.place()) {
            let credits = if line.is_removed { removed } else { added };
            let Some(credit) = credits.iter().find(|it| (it.start_line..=it.end_line).contains(&line.number)) else {
                continue;
            };
            let is_same =
                |known: &LineOrigin| known.step == credit.origin.step && known.session_id == credit.origin.session_id;
            let position = lines.iter().position(|(known, _)| is_same(known)).unwrap_or_else(|| {
                lines.push((&credit.origin, [0, 0]));
                lines.len() - 1
            });
            lines[position].1[usize::from(line.is_removed)] += 1;
        }
        lines.sort_by_key(|&(_, counts)| Reverse(counts));
        lines.into_iter().map(|(origin, _)| origin).collect()
    }

    /// For the hunks that have no origin yet.
    pub(super) fn add_credits(&mut self, added: &[Credit], removed: &[Credit], sessions: &[NamedSession]) {
        let [added, removed] = [added, removed].map(|credits| {
            let mut by_path: FxHashMap<&str, Vec<&Credit>> = FxHashMap::default();
            credits.iter().for_each(|credit| by_path.entry(&credit.path).or_default().push(credit));
            by_path
        });
        let origin = |credited: &LineOrigin| {
            let LineOrigin { session_id, step, request, reason } = credited.clone();
            Some(Origin { session: sessions.iter().find(|it| it.id == session_id)?.clone(), step, request, reason })
        };
        for (position, hunk) in self.diff.hunks.iter().enumerate() {
            let file = self.diff.file_of(hunk);
            let [added, removed] =
                [added.get(file.path()), removed.get(file.old_path())].map(|it| it.map_or(&[][..], Vec::as_slice));
            if self.explanations[position].origins.is_empty() {
                self.explanations[position].origins =
                    self.credited(hunk, added, removed).into_iter().filter_map(origin).collect();
            }
        }
        // Moving a line is not writing it, so one end of a move may be explained by the other alone.
        for (position, other) in
            self.diff.hunks.iter().enumerate().filter_map(|(position, it)| Some((position, it.moved?)))
        {
            if self.explanations[position].origins.is_empty() {
                self.explanations[position].origins = self.explanations[other].origins.clone();
            }
        }
    }

    /// Takes them earliest first. Each hunk gets the latest run of each kind that came after its last edit.
    pub(super) fn add_checks(&mut self, works: &[Work<'_>]) {
        for Explanation { origins, checks, .. } in &mut self.explanations {
            let place_of =
                |origin: &Origin| Some((works.iter().position(|it| it.summary.id == origin.session.id)?, origin.step));
            let Some(last_edit) = origins.iter().filter_map(place_of).max() else { continue };
            let all = works
                .iter()
                .enumerate()
                .flat_map(|(position, work)| work.checks.iter().map(move |check| (position, check)));
            let since: Vec<_> = all.filter(|(position, check)| (*position, check.step) >= last_edit).collect();
            let latest =
                CHECK_KINDS.iter().filter_map(|(kind, _)| since.iter().rfind(|(_, check)| check.kind == *kind));
            checks.extend(latest.map(|&(position, check)| CheckSince {
                session: works[position].summary.id.clone(),
                step: check.step,
                command: one_line(&check.command, 200),
                status: check.status,
            }));
            checks.dedup();
        }
        if let Some(last) = works.iter().rfind(|work| !work.assessment.changed_files.is_empty()) {
            self.heading.checks = checks_at_the_end(last);
        }
        self.sessions = works.iter().map(|work| work.summary.id.clone()).collect();
    }

    pub(super) fn add_callers(&mut self, changed: &[Arc<ChangedSymbol>]) {
        let hunks = &self.hunks_by_symbol;
        for symbol in changed.iter().filter(|it| !it.is_test && (it.affects_callers() || !it.callers.is_empty())) {
            let standing = |caller: &Caller| match caller.finding.map(FindingRule::level) {
                _ if caller.fit == Fit::Broken => CallerStanding::Broken,
                Some(_) => CallerStanding::ToCheck,
                None if hunks.contains_key(&caller.id) => CallerStanding::Edited,
                None => CallerStanding::Plain,
            };
            let callers = symbol.callers.iter().chain(symbol.possible_callers.iter().filter(|it| it.finding.is_some()));
            let callers = callers.map(|it| {
                (Target { id: it.id, name: it.qualified_name.clone(), path: it.path.clone() }, standing(it), it.is_test)
            });
            let target = Target { id: symbol.id, name: symbol.qualified_name.clone(), path: symbol.path.clone() };
            let graph = CallerGraph::new(target, callers.collect(), !symbol.callers_complete);
            for &position in hunks.get(&symbol.id).into_iter().flatten() {
                let known = &mut self.explanations[position].callers;
                if known.as_ref().is_none_or(|known| known.symbol.id == symbol.id || gravest(&graph) < gravest(known)) {
                    *known = Some(graph.clone());
                }
            }
        }
    }

    /// A finding stands at the hunk of its symbol, or else at its session's first in its file. One that is about no
    /// hunk is kept if `keeps_others`.
    pub(super) fn add_findings<'f>(
        &mut self,
        findings: impl IntoIterator<Item = &'f Finding>,
        session: Option<&SessionSummary>,
        keeps_others: bool,
    ) {
        let hunks = &self.hunks_by_symbol;
        let is_at_hand = |finding: &&Finding| finding.path.as_ref().is_none_or(|path| !self.left_out.contains(path));
        for finding in findings.into_iter().filter(is_at_hand) {
            let is_its_own = |position: &usize| {
                session.is_none_or(|session| {
                    self.explanations[*position].origins.iter().any(|it| it.session.id == session.id)
                })
            };
            let in_file = (0..self.diff.hunks.len()).filter(|&position| {
                finding.path.as_deref() == Some(self.diff.file_of(&self.diff.hunks[position]).path())
            });
            let of_symbol = finding.symbol.and_then(|id| hunks.get(&id)?.first().copied());
            let hunk = of_symbol
                .or_else(|| in_file.filter(is_its_own).min_by_key(|&it| self.diff.hunks[it].mechanical.is_some()));
            if hunk.is_some() || keeps_others {
                // Its evidence is the changed symbols themselves, and the page has them all.
                let listed = if finding.rule == FindingRule::Unchecked { UNCHECKED_LISTED } else { usize::MAX };
                self.heading.findings.push(ShownFinding {
                    level: finding.level,
                    title: finding.rule.title().into(),
                    message: format!("{}.", finding.message),
                    advice: finding.advice.clone(),
                    evidence: finding.evidence.iter().take(listed).cloned().collect(),
                    session: session.map(Into::into),
                    hunk: hunk.map(|position| self.diff.hunks[position].id),
                    line: None,
                    decidable: None,
                });
            }
        }
    }

    /// Completes the heading, whose facts so far say what the change is of.
    pub(super) fn finish(mut self, works: &[Work<'_>]) -> Self {
        let changed = || self.diff.files.iter().flat_map(|file| &file.rows).filter(|row| row.is_changed());
        let added = changed().filter(|row| row.new.is_some()).count();
        let mut usage = TokenUsage::default();
        works.iter().for_each(|work| usage += work.summary.spending.usage);
        let is_of_a_session = self.heading.facts.is_empty();
        self.heading.facts = dotted([
            (!is_of_a_session).then(|| self.heading.facts.clone()),
            (!is_of_a_session).then(|| count(works.len(), "session")),
            Some(count(self.diff.files.len() + self.left_out.len(), "file")),
            self.left_out.is_empty().then(|| format!("+{added} −{}", changed().count() - added)),
            usage.brief().filter(|_| !is_of_a_session),
        ]);
        self.heading.findings.sort_by_key(|finding| (finding.is_dismissed(), Reverse(finding.level)));
        let mut graphs: Vec<&CallerGraph> = self.explanations.iter().filter_map(|it| it.callers.as_ref()).collect();
        graphs.retain(|graph| !graph.callers.is_empty());
        graphs.sort_by_key(|graph| {
            (
                gravest(graph),
                Reverse(graph.callers.len() + graph.more_callers as usize),
                &graph.symbol.path,
                &graph.symbol.name,
            )
        });
        graphs.dedup_by_key(|graph| &graph.symbol);
        self.heading.graphs = graphs.into_iter().take(MAX_GRAPHS).cloned().collect();
        self
    }
}

fn gravest(graph: &CallerGraph) -> CallerStanding {
    let standing = graph.callers.first().map(|&(_, standing)| standing);
    standing.filter(|it| *it != CallerStanding::Edited).unwrap_or(CallerStanding::Plain)
}

const CHECK_KINDS: [(CheckKind, &str); 4] = [
    (CheckKind::Test, "Tests"),
    (CheckKind::Build, "Build"),
    (CheckKind::Types, "Type check"),
    (CheckKind::Lint, "Linter"),
];

/// How the tests stood after the last edit, and the other checks that ran after it.
fn checks_at_the_end(work: &Work<'_>) -> Vec<(String, Option<Verdict>)> {
    let [.., (outcome, when, level)] = work.assessment.counts().headlines();
    let last_edit = work.assessment.changed.iter().filter_map(|symbol| symbol.steps.last()).max();
    let other = |&(kind, name): &(CheckKind, &str)| {
        let check =
            work.assessment.checks.iter().rfind(|it| it.kind == kind).filter(|it| Some(&it.step) >= last_edit)?;
        match check.status {
            TestStatus::Passed => Some((format!("{name} passed"), Some(Verdict::Green))),
            TestStatus::Failed => Some((format!("{name} failed"), Some(Verdict::Amber))),
            TestStatus::Unknown | TestStatus::None => None,
        }
    };
    [(format!("{outcome} {when}"), level)].into_iter().chain(CHECK_KINDS[1..].iter().filter_map(other)).collect()
}

/// A session's findings, without the failures of a command that a later session ran and saw pass.
pub(super) fn standing_findings<'w>(work: &'w Work<'w>, later: &'w [Work<'w>]) -> impl Iterator<Item = &'w Finding> {
    let passes_later = |failed: &Arc<Check>| {
        let reruns = later.iter().flat_map(|it| it.checks).filter(|it| it.command == failed.command);
        reruns.map(|it| it.status).next_back() == Some(TestStatus::Passed)
    };
    work.assessment.reasons.iter().filter(move |finding| {
        let is_failure = matches!(finding.rule, FindingRule::FailedCheck | FindingRule::OtherFailure);
        !(is_failure && work.checks.iter().filter(|it| Some(it.step) == finding.step).any(passes_later))
    })
}
