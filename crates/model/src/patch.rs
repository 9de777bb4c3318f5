//! The difference between two reports on one session. A report grows with its session, and one more step alters little.

use crate::{
    Assessment, ChangedFile, ChangedSymbol, Check, CommitReport, Finding, Note, Report, Segment, Skipped, TestStatus,
    TurnReport, Undone, Verdict,
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportPatch {
    /// The report without the lists below.
    head: Report,
    edited_files: ListPatch<String>,
    shell_edited_files: ListPatch<String>,
    segments: ListPatch<Segment>,
    skipped: ListPatch<Skipped>,
    undone: ListPatch<Undone>,
    assessment: AssessmentPatch,
    turns: PartsPatch<TurnReport>,
    commits: PartsPatch<CommitReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct AssessmentPatch {
    verdict: Verdict,
    test_after_last_edit: TestStatus,
    changed: ListPatch<Arc<ChangedSymbol>>,
    changed_files: ListPatch<ChangedFile>,
    reasons: ListPatch<Finding>,
    notes: ListPatch<Note>,
    checks: ListPatch<Arc<Check>>,
}

/// In the order of the old list, whose positions they use.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct ListPatch<T>(Vec<Splice<T>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Splice<T> {
    at: usize,
    removed: usize,
    added: Vec<T>,
}

/// For the turns, or the commits: how many there are, and those that differ.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct PartsPatch<T> {
    count: usize,
    /// Each with its position, and without its assessment.
    altered: Vec<(usize, T, AssessmentPatch)>,
}

/// A stretch of a session that has an assessment of its own.
trait Part: Default + PartialEq {
    fn assessment(&self) -> &Assessment;
    fn assessment_mut(&mut self) -> &mut Assessment;
    fn without_assessment(&self) -> Self;
}

impl Part for TurnReport {
    fn assessment(&self) -> &Assessment {
        &self.assessment
    }

    fn assessment_mut(&mut self) -> &mut Assessment {
        &mut self.assessment
    }

    fn without_assessment(&self) -> Self {
        Self { prompt: self.prompt.clone(), assessment: Assessment::default(), ..*self }
    }
}

impl Part for CommitReport {
    fn assessment(&self) -> &Assessment {
        &self.assessment
    }

    fn assessment_mut(&mut self) -> &mut Assessment {
        &mut self.assessment
    }

    fn without_assessment(&self) -> Self {
        Self { commit: self.commit.clone(), message: self.message.clone(), step: self.step, ..Self::default() }
    }
}

/// The positions of the nearest pair of equal entries, unless that is far off.
fn next_match<T: PartialEq>(old: &[T], new: &[T]) -> Option<(usize, usize)> {
    const FARTHEST: usize = 32;
    let mut pairs = (0..FARTHEST).flat_map(|sum| (0..=sum).map(move |in_old| (in_old, sum - in_old)));
    pairs.find(|&(in_old, in_new)| old.get(in_old).zip(new.get(in_new)).is_some_and(|(old, new)| old == new))
}

impl<T: Clone + PartialEq> ListPatch<T> {
    /// It is not the shortest for every pair of lists, but a step alters a few entries here and there.
    fn between(old: &[T], new: &[T]) -> Self {
        let common_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let mut old = &old[..old.len() - common_end];
        let mut new = &new[..new.len() - common_end];
        let mut splices = Vec::new();
        let mut at = 0;
        while !old.is_empty() || !new.is_empty() {
            let (removed, added) = next_match(old, new).unwrap_or((old.len(), new.len()));
            if removed + added > 0 {
                splices.push(Splice { at, removed, added: new[..added].to_vec() });
            }
            at += removed + 1;
            old = old.get(removed + 1..).unwrap_or_default();
            new = new.get(added + 1..).unwrap_or_default();
        }
        Self(splices)
    }

    fn apply(self, list: &mut Vec<T>) {
        for Splice { at, removed, added } in self.0.into_iter().rev() {
            list.splice(at..at + removed, added);
        }
    }
}

impl AssessmentPatch {
    fn between(old: &Assessment, new: &Assessment) -> Self {
        let Assessment { changed, changed_files, test_after_last_edit, verdict, reasons, notes, checks } = new;
        Self {
            verdict: *verdict,
            test_after_last_edit: *test_after_last_edit,
            changed: ListPatch::between(&old.changed, changed),
            changed_files: ListPatch::between(&old.changed_files, changed_files),
            reasons: ListPatch::between(&old.reasons, reasons),
            notes: ListPatch::between(&old.notes, notes),
            checks: ListPatch::between(&old.checks, checks),
        }
    }

    fn apply(self, assessment: &mut Assessment) {
        assessment.verdict = self.verdict;
        assessment.test_after_last_edit = self.test_after_last_edit;
        self.changed.apply(&mut assessment.changed);
        self.changed_files.apply(&mut assessment.changed_files);
        self.reasons.apply(&mut assessment.reasons);
        self.notes.apply(&mut assessment.notes);
        self.checks.apply(&mut assessment.checks);
    }
}

impl<T: Part> PartsPatch<T> {
    fn between(old: &[T], new: &[T]) -> Self {
        let nothing = T::default();
        let differing = new.iter().enumerate().filter(|&(position, part)| old.get(position) != Some(part));
        let altered = differing.map(|(position, part)| {
            let earlier = old.get(position).unwrap_or(&nothing);
            (position, part.without_assessment(), AssessmentPatch::between(earlier.assessment(), part.assessment()))
        });
        Self { count: new.len(), altered: altered.collect() }
    }

    fn apply(self, parts: &mut Vec<T>) {
        parts.resize_with(self.count, T::default);
        for (position, mut part, patch) in self.altered {
            std::mem::swap(part.assessment_mut(), parts[position].assessment_mut());
            patch.apply(part.assessment_mut());
            parts[position] = part;
        }
    }
}

impl ReportPatch {
    pub fn between(old: &Report, mut new: Report) -> Self {
        use std::mem::take;
        Self {
            edited_files: ListPatch::between(&old.edited_files, &take(&mut new.edited_files)),
            shell_edited_files: ListPatch::between(&old.shell_edited_files, &take(&mut new.shell_edited_files)),
            segments: ListPatch::between(&old.segments, &take(&mut new.segments)),
            skipped: ListPatch::between(&old.skipped, &take(&mut new.skipped)),
            undone: ListPatch::between(&old.undone, &take(&mut new.undone)),
            assessment: AssessmentPatch::between(&old.assessment, &take(&mut new.assessment)),
            turns: PartsPatch::between(&old.turns, &take(&mut new.turns)),
            commits: PartsPatch::between(&old.commits, &take(&mut new.commits)),
            head: new,
        }
    }

    /// Takes the report that was `old`.
    pub fn apply(self, report: &mut Report) {
        let Report { edited_files, shell_edited_files, segments, skipped, undone, assessment, turns, commits, .. } =
            std::mem::take(report);
        let head = self.head;
        *report =
            Report { edited_files, shell_edited_files, segments, skipped, undone, assessment, turns, commits, ..head };
        self.edited_files.apply(&mut report.edited_files);
        self.shell_edited_files.apply(&mut report.shell_edited_files);
        self.segments.apply(&mut report.segments);
        self.skipped.apply(&mut report.skipped);
        self.undone.apply(&mut report.undone);
        self.assessment.apply(&mut report.assessment);
        self.turns.apply(&mut report.turns);
        self.commits.apply(&mut report.commits);
    }

    /// The symbols whose entry in the session's `changed` it adds, alters or removes.
    pub fn symbols<'p>(&'p self, old: &'p Report) -> impl Iterator<Item = crate::NodeId> {
        let of_splice = |splice: &'p Splice<Arc<ChangedSymbol>>| {
            old.assessment.changed[splice.at..splice.at + splice.removed].iter().chain(&splice.added)
        };
        self.assessment.changed.0.iter().flat_map(of_splice).map(|symbol| symbol.id)
    }
}
