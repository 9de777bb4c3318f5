//! `failed-check` and `other-failure`: checks that failed and were not put right.

use crate::runs::{PlacedRun, Runs};
use crate::words::{code, finding, list, output_of, with_evidence};
use crate::{EditReach, Facts, Run};
use rustc_hash::FxHashSet;
use sightline_code::Symbol;
use sightline_model::text::folder_of;
use sightline_model::*;

pub(crate) fn findings<'a>(facts: &'a Facts<'a>, runs: &Runs<'a>) -> Vec<Finding> {
    let failed = runs.own.iter().enumerate().filter(|(_, it)| it.run.check.status == TestStatus::Failed);
    let standing =
        failed.filter(|&(at, failure)| !runs.own[at + 1..].iter().any(|later| supersedes(facts, later, failure)));
    let mut findings: Vec<Finding> = standing
        .filter_map(|(at, failure)| match failure.run.check.kind {
            CheckKind::Lint => of_linter(facts, failure.run, &runs.own[at + 1..]),
            _ => of_check(facts, runs, failure),
        })
        .collect();
    // The latest failure of each rule stands for the rest.
    findings.reverse();
    findings.sort_by_key(|it| it.rule);
    findings.dedup_by_key(|it| it.rule);
    findings
}

/// Whether a later run has the last word on what one found.
fn supersedes(facts: &Facts<'_>, later: &PlacedRun<'_>, failure: &PlacedRun<'_>) -> bool {
    let failed = &failure.run.check;
    let has_compiled = failed.failing_tests.is_empty()
        && failed.kind != CheckKind::Test
        && later.run.compiled > crate::Compiled::Nothing;
    let is_same_kind = later.run.check.kind == failed.kind || has_compiled && failed.kind != CheckKind::Lint;
    let places = failing_places(facts, failure.run);
    let retries_each = !failed.failing_tests.is_empty()
        && later.run.check.status == TestStatus::Passed
        && places.iter().all(|path| later.goes_over(path))
        && failed.failing_tests.iter().all(|name| later.includes_name(outer_name(name), ""));
    let goes_over_each = has_compiled && !places.is_empty() && places.iter().all(|path| later.goes_over(path));
    is_same_kind
        && later.run.check.status != TestStatus::Unknown
        && (later.repeats(failure) || retries_each || goes_over_each)
}

/// A file for each place that failed. One in each Go package stands for that package.
fn failing_places(facts: &Facts<'_>, run: &Run) -> Vec<String> {
    let packages = run.failing_packages.iter().filter_map(|it| facts.graph.folder_of_package(it));
    let packages = packages.map(|folder| format!("{folder}/_test.go").trim_start_matches('/').to_owned());
    run.check.failing_files.iter().cloned().chain(packages).collect()
}

/// `TestTotal` of `TestTotal/empty`, and `test_total` of `TestCart::test_total[1]`.
pub(crate) fn outer_name(failing: &str) -> &str {
    let name = failing.split(['/', '[']).next().unwrap_or(failing);
    if name.contains(' ') { failing } else { name.rsplit([':', '.']).next().unwrap_or(name) }
}

fn of_linter(facts: &Facts<'_>, run: &Run, later: &[PlacedRun<'_>]) -> Option<Finding> {
    let is_as_linted = |path: &&String| {
        let last_edit = facts.file(path).and_then(|file| file.edits.last());
        last_edit.is_some_and(|edit| run.follows(edit.step))
    };
    let has_passed =
        |path: &str| later.iter().any(|it| it.is(CheckKind::Lint, TestStatus::Passed) && it.goes_over(path));
    let files: Vec<&String> =
        run.check.failing_files.iter().filter(is_as_linted).filter(|it| !has_passed(it)).collect();
    let message = format!("{} still fails on {}", code(&run.check.command), list(files.iter().map(|it| it.as_str())));
    let finding = finding(FindingRule::OtherFailure, message, "Mend what it reports, and run it again.");
    Some(Finding { path: Some((*files.first()?).clone()), ..about(run, finding) })
}

fn about(run: &Run, finding: Finding) -> Finding {
    let finding = with_evidence(finding, output_of(run));
    Finding { step: Some(run.check.step), path: run.check.failing_files.first().cloned(), ..finding }
}

fn of_check<'a>(facts: &'a Facts<'a>, runs: &Runs<'a>, failure: &PlacedRun<'a>) -> Option<Finding> {
    let run = failure.run;
    let files: Vec<_> = facts.code_files().filter(|file| failure.is_of_language(&file.summary.path)).collect();
    // An edit since may have mended it, and is then `unchecked`.
    let last_edit = files.iter().filter_map(|file| file.last_code_edit()).max().filter(|&step| run.follows(step))?;
    let first_edit = files.iter().flat_map(|file| &file.edits).map(|edit| edit.step).min().unwrap_or(last_edit);
    let changed = changed_code(facts);
    let covers =
        files.iter().any(|file| failure.is_whole_suite_of(&file.summary.path)) || runs.cover(&[failure], "", &changed);
    let command = code(&run.check.command);
    let names = list(run.check.failing_tests.iter().map(String::as_str));
    let failed = if names.is_empty() { format!("{command} failed") } else { format!("{names} failed in {command}") };
    let excuse = if failed_before(facts, run, first_edit) {
        "as it did before the change"
    } else if run.blames_the_machine {
        "with a complaint about the machine that it ran on"
    } else if !covers && run.check.failing_files.iter().all(|it| facts.file(it).is_none())
        || lies_apart(facts, runs, failure, &changed)
    {
        "apart from the code that changed"
    } else if is_unplaced(run) && has_passed_since(facts, runs, run, &changed) {
        "and the log does not show where; a later run over the changed code passed"
    } else {
        let message = format!("{failed}, after the last edit");
        return Some(about(run, finding(FindingRule::FailedCheck, message, "Mend the failure, and run it again.")));
    };
    let advice = "Make sure that the change is not the cause.";
    Some(about(run, finding(FindingRule::OtherFailure, format!("{failed}, {excuse}"), advice)))
}

fn is_unplaced(run: &Run) -> bool {
    run.check.failing_tests.is_empty() && run.check.failing_files.is_empty() && run.failing_packages.is_empty()
}

/// Whether runs of the same kind, after one that failed, have passed over every changed file.
fn has_passed_since<'a>(facts: &'a Facts<'a>, runs: &Runs<'a>, failed: &Run, changed: &[Symbol<'a>]) -> bool {
    let later = runs.since(failed.check.step + 1).filter(|it| it.is(failed.check.kind, TestStatus::Passed));
    let later: Vec<&PlacedRun<'a>> = later.collect();
    facts.code_files().map(|file| &file.summary.path).all(|path| {
        let symbols: Vec<Symbol<'a>> = changed.iter().copied().filter(|it| it.path() == path).collect();
        runs.cover(&later, path, &symbols)
    })
}

/// The changed functions, and all of a file in which something else changed.
fn changed_code<'a>(facts: &'a Facts<'a>) -> Vec<Symbol<'a>> {
    let edited = facts.symbols.iter().filter(|it| it.last_code_edit.is_some());
    let has_more = |file: &&crate::FileChange<'_>| {
        let has_type = |it: &crate::EditedSymbol<'_>| {
            it.change.symbol().path == file.summary.path && it.change.symbol().kind == SymbolKind::Class
        };
        file.last_edit_reaching(EditReach::TopLevel).is_some() || facts.symbols.iter().any(has_type)
    };
    let whole = facts.code_files().filter(has_more).filter_map(|file| facts.graph.file(&file.summary.path));
    edited
        .filter_map(|it| facts.current(it))
        .chain(whole.flat_map(|it| std::iter::once(it).chain(it.contents())))
        .collect()
}

fn failed_before(facts: &Facts<'_>, run: &Run, first_edit: u32) -> bool {
    let before = facts.runs.iter().filter(|it| it.is_baseline || !it.follows(first_edit));
    let failed: Vec<&Check> =
        before.map(|it| &*it.check).filter(|it| it.status == TestStatus::Failed && it.kind == run.check.kind).collect();
    let own = &run.check;
    match (&own.failing_tests[..], &own.failing_files[..]) {
        ([], []) => failed.iter().any(|it| it.command == own.command),
        ([], files) => files
            .iter()
            .all(|file| facts.file(file).is_none() && failed.iter().any(|it| it.failing_files.contains(file))),
        (tests, _) => tests.iter().all(|test| failed.iter().any(|it| it.failing_tests.contains(test))),
    }
}

/// True only where each failure can be placed, and none has to do with the change.
fn lies_apart<'a>(facts: &'a Facts<'a>, runs: &Runs<'a>, failure: &PlacedRun<'a>, changed: &[Symbol<'a>]) -> bool {
    let run = failure.run;
    let places = failing_places(facts, run);
    let names: FxHashSet<&str> = run.check.failing_tests.iter().map(|it| outer_name(it)).collect();
    let passed_before = |it: &PlacedRun<'_>| {
        it.run.check.step < run.check.step && it.is(run.check.kind, TestStatus::Passed) && it.repeats(failure)
    };
    let is_in_project =
        |path: &String| path.ends_with("/_test.go") || path == "_test.go" || facts.graph.file(path).is_some();
    if !places.is_empty() && facts.has_base && !places.iter().any(is_in_project) {
        return true;
    } else if places.is_empty() || !facts.has_base || runs.own.iter().any(passed_before) {
        return false;
    }
    let is_go = run.check.language == Some(Ecosystem::Go);
    if is_go && !names.is_empty() {
        return !runs.reach.comes_from(changed, |test| names.contains(test.name()));
    }
    let affected = importers(facts);
    let is_affected =
        |path: &String| affected.iter().any(|it| *it == path || is_go && folder_of(it) == folder_of(path));
    // Tests that drive the program from outside import none of it.
    let imports_something = |path: &String| {
        facts.graph.file(path).is_none_or(|file| file.outgoing().iter().any(|it| it.kind == EdgeKind::DependsOn))
    };
    !places.iter().any(is_affected)
        && (run.check.kind != CheckKind::Test || places.iter().all(imports_something))
        && !runs.reach.comes_from(changed, |test| places.iter().any(|it| it == test.path()))
}

/// The changed files, and those that import them at any remove.
fn importers<'a>(facts: &'a Facts<'a>) -> FxHashSet<&'a str> {
    let mut pending: Vec<&str> = facts.code_files().map(|file| file.summary.path.as_str()).collect();
    let mut found: FxHashSet<&str> = pending.iter().copied().collect();
    while let Some(path) = pending.pop() {
        let links = facts.graph.file(path).map(Symbol::incoming).unwrap_or_default();
        pending.extend(links.into_iter().map(|link| link.other.path()).filter(|&it| found.insert(it)));
    }
    found
}
