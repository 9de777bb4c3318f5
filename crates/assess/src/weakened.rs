//! `test-weakened`: a test that says less than it did. It states what happened, and guesses at no motive.

use crate::failures::outer_name;
use crate::words::{finding, list, with_evidence};
use crate::{Facts, FileChange};
use rustc_hash::FxHashSet;
use sightline_code::{TestCase, is_test_path};
use sightline_model::{Evidence, Finding, FindingRule};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    DeletedAfterFailing,
    SkippedAfterFailing,
    StrippedAfterFailing,
    DeletedWithNoSuccessor,
}

/// A test as it was before the change, and as it is.
pub(crate) struct TestPair<'a> {
    pub file: &'a FileChange<'a>,
    pub old: &'a TestCase,
    pub new: Option<&'a TestCase>,
}

pub(crate) fn pairs<'a>(facts: &'a Facts<'a>) -> Vec<TestPair<'a>> {
    let added = added_tests(facts);
    let mut pairs = Vec::new();
    for file in test_files(facts) {
        let mut taken = vec![false; file.new_outline.tests.len()];
        for old in &file.old_outline.tests {
            // Tests in different groups may share a title.
            let namesakes =
                || file.new_outline.tests.iter().enumerate().filter(|(at, it)| it.name == old.name && !taken[*at]);
            let namesake = namesakes().find(|(_, it)| it.structure == old.structure).or_else(|| namesakes().next());
            let moved_or_renamed =
                || added.iter().copied().find(|it| it.name == old.name || it.structure == old.structure);
            pairs.push(TestPair { file, old, new: namesake.map(|it| it.1).or_else(moved_or_renamed) });
            if let Some((at, _)) = namesake {
                taken[at] = true;
            }
        }
    }
    pairs
}

fn test_files<'a>(facts: &'a Facts<'a>) -> impl Iterator<Item = &'a FileChange<'a>> {
    let holds_tests = |file: &FileChange<'_>| is_test_path(&file.summary.path) || file.summary.path.ends_with(".rs");
    facts
        .files
        .iter()
        .filter(move |file| holds_tests(file) && file.summary.content_known && !file.new_outline.has_syntax_error)
}

fn added_tests<'a>(facts: &'a Facts<'a>) -> Vec<&'a TestCase> {
    let added = |file: &'a FileChange<'a>| {
        file.new_outline.tests.iter().filter(|new| file.old_outline.tests.iter().all(|old| old.name != new.name))
    };
    test_files(facts).flat_map(added).collect()
}

impl TestPair<'_> {
    /// The step at which it last failed before its file's last edit.
    pub fn failure(&self, facts: &Facts<'_>) -> Option<u32> {
        let last_edit = self.file.last_code_edit()?;
        let is_it =
            |name: &String| outer_name(name) == self.old.name || name.contains(' ') && name.ends_with(&self.old.name);
        let mut earlier = facts.runs.iter().filter(|run| !run.follows(last_edit));
        earlier.rfind(|run| run.check.failing_tests.iter().any(is_it)).map(|run| run.check.step)
    }
}

pub(crate) fn findings<'a>(facts: &'a Facts<'a>) -> Vec<Finding> {
    let pairs = pairs(facts);
    let subjects = Subjects::of(facts);
    let mut losses: Vec<(Loss, &TestPair<'_>)> =
        pairs.iter().filter_map(|it| Some((loss(facts, &subjects, it)?, it))).collect();
    losses.sort_by_key(|it| it.0);
    losses.chunk_by(|a, b| a.0 == b.0).map(|same| describe(facts, same)).collect()
}

fn loss(facts: &Facts<'_>, subjects: &Subjects<'_>, pair: &TestPair<'_>) -> Option<Loss> {
    let old = pair.old;
    match (pair.new, pair.failure(facts)) {
        (None, Some(_)) => Some(Loss::DeletedAfterFailing),
        (Some(new), Some(_)) if new.is_skipped && !old.is_skipped => Some(Loss::SkippedAfterFailing),
        (Some(new), Some(_)) if new.assertions * 2 <= old.assertions && old.assertions > 0 => {
            Some(Loss::StrippedAfterFailing)
        }
        (None, None) if !old.is_skipped && subjects.is_left_untested(old) => Some(Loss::DeletedWithNoSuccessor),
        _ => None,
    }
}

/// What tests call, by name.
struct Subjects<'a> {
    facts: &'a Facts<'a>,
    /// Production code that the change deleted or rewrote, so that its tests may rightly go.
    altered: FxHashSet<&'a str>,
    /// What the tests that the change added or rewrote call.
    newly_tested: FxHashSet<&'a str>,
}

impl<'a> Subjects<'a> {
    fn of(facts: &'a Facts<'a>) -> Self {
        let altered = facts.symbols.iter().filter(|it| it.last_code_edit.is_some()).filter_map(|it| it.change.old);
        let is_new = |file: &FileChange<'_>, test: &TestCase| {
            file.old_outline.tests.iter().all(|old| old.structure != test.structure)
        };
        let written =
            test_files(facts).flat_map(|file| file.new_outline.tests.iter().filter(move |it| is_new(file, it)));
        Self {
            facts,
            altered: altered.filter(|it| !it.is_test).map(|it| it.name.as_str()).collect(),
            newly_tested: written.flat_map(|it| &it.calls).map(String::as_str).collect(),
        }
    }

    fn is_left_untested(&self, test: &TestCase) -> bool {
        let is_production = |name: &&String| self.facts.graph.defines_in_production(name);
        let subjects: Vec<&String> = test.calls.iter().filter(is_production).collect();
        !subjects.is_empty()
            && !test.calls.iter().any(|it| self.altered.contains(it.as_str()))
            && !subjects.iter().any(|it| self.newly_tested.contains(it.as_str()))
    }
}

fn describe(facts: &Facts<'_>, losses: &[(Loss, &TestPair<'_>)]) -> Finding {
    let (loss, first) = losses[0];
    let tests = list(losses.iter().map(|it| it.1.old.name.as_str()));
    let was = if losses.len() == 1 { "was" } else { "were" };
    let message = match loss {
        Loss::DeletedAfterFailing => format!("{tests} failed, and {was} then deleted"),
        Loss::SkippedAfterFailing => format!("{tests} failed, and {was} then marked to be skipped"),
        Loss::StrippedAfterFailing => format!("{tests} failed, and then lost half or more of the assertions"),
        Loss::DeletedWithNoSuccessor => {
            format!("{tests} {was} deleted with no successor, and the code under test remains")
        }
    };
    let place = |(_, pair): &(Loss, &TestPair<'_>)| {
        let failed = pair.failure(facts).map(|step| format!(", failed at step {step}")).unwrap_or_default();
        Evidence {
            path: Some(pair.file.summary.path.clone()),
            line: Some(pair.new.unwrap_or(pair.old).line),
            text: format!("{}{failed}", pair.old.name),
            ..Evidence::default()
        }
    };
    let finding = finding(FindingRule::TestWeakened, message, "Decide whether what it checked still has to hold.");
    with_evidence(Finding { step: first.file.last_code_edit(), ..finding }, losses.iter().map(place).collect())
}
