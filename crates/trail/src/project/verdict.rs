//! Red, amber or green, and why.

use super::Facts;
use crate::replay::TestRecord;
use sightline_model::text::{count, file_name};
use sightline_model::*;
use std::ops::RangeInclusive;

/// Below this a caller is a guess from its name, which is worth a look and not an alarm.
const ALARMING_CONFIDENCE: f32 = 0.7;

fn is_prose(path: &str) -> bool {
    let extension = file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    matches!(extension, "md" | "mdx" | "rst" | "adoc" | "txt" | "png" | "svg")
        && !path.contains("requirements")
        && !path.ends_with("CMakeLists.txt")
}

/// The last step that edited a file which passes `counts` and differs in the end.
fn last_edit(facts: &Facts<'_>, steps: &RangeInclusive<u32>, counts: fn(&str) -> bool) -> Option<u32> {
    let files = facts.changes.net_files(steps.clone());
    let known = files.iter().filter(|file| counts(file.path)).map(|file| file.history.versions[file.after].step);
    known.chain(last_untraced_edit(facts, steps)).max()
}

fn last_untraced_edit(facts: &Facts<'_>, steps: &RangeInclusive<u32>) -> Option<u32> {
    steps.clone().rfind(|&step| facts.replayed.steps[step as usize - 1].edits_unknown_files)
}

fn runs_after<'a>(facts: &'a Facts<'_>, steps: &RangeInclusive<u32>, edit: Option<u32>) -> Vec<(u32, &'a TestRecord)> {
    let later = edit.unwrap_or(*steps.start())..=*steps.end();
    let runs =
        later.flat_map(|step| facts.replayed.steps[step as usize - 1].tests.iter().map(move |test| (step, test)));
    runs.filter(|(step, test)| !test.is_baseline && (Some(*step) != edit || !test.precedes_edit)).collect()
}

pub(super) fn passed_since_last_code_edit<'a>(
    facts: &'a Facts<'_>,
    steps: &RangeInclusive<u32>,
) -> Vec<&'a TestRecord> {
    let runs = runs_after(facts, steps, last_edit(facts, steps, |path| !is_prose(path)));
    runs.into_iter().map(|(_, test)| test).filter(|test| test.run.status == TestStatus::Passed).collect()
}

/// The last run whose outcome is known decides.
fn deciding(runs: &[(u32, &TestRecord)]) -> (Option<u32>, TestStatus) {
    let known = runs.iter().rfind(|(_, test)| test.run.status != TestStatus::Unknown).or(runs.last());
    known.map_or((None, TestStatus::None), |(step, test)| (Some(*step), test.run.status))
}

pub(super) fn assess(facts: &Facts<'_>, steps: RangeInclusive<u32>, changed: Vec<ChangedSymbol>) -> Assessment {
    let changed_files: Vec<ChangedFile> =
        facts.changes.net_files(steps.clone()).iter().map(|file| file.summary()).collect();
    let mut reasons: Vec<Reason> =
        changed.iter().filter(|symbol| symbol.affects_callers()).filter_map(about_callers).collect();
    let mut add = |level, message: String, step| reasons.push(Reason { level, message, symbol: None, step });

    let unknown: Vec<&ChangedSymbol> =
        changed.iter().filter(|it| it.affects_callers() && !it.is_test && it.callers_unknown.is_some()).collect();
    for group in unknown.chunk_by(|a, b| a.callers_unknown == b.callers_unknown) {
        let subject = if let [only] = group {
            format!("`{}`", only.qualified_name)
        } else {
            count(group.len(), "changed symbol")
        };
        add(
            Verdict::Amber,
            format!(
                "The callers of {subject} are unknown: {}",
                group[0].callers_unknown.as_deref().unwrap_or_default()
            ),
            None,
        );
    }
    match &changed_files.iter().filter(|file| !file.content_known && !is_prose(&file.path)).collect::<Vec<_>>()[..] {
        [] => {}
        [only] => add(Verdict::Amber, format!("`{}` changed, and the log does not show all of how", only.path), None),
        files => add(
            Verdict::Amber,
            format!("{} changed, and the log does not show all of how", count(files.len(), "file")),
            None,
        ),
    }
    if let Some(step) = last_untraced_edit(facts, &steps) {
        add(Verdict::Amber, "A command edited files, and the log does not show which".into(), Some(step));
    }
    if facts.script.transcript.lost_calls > 0 {
        add(
            Verdict::Amber,
            format!(
                "The log has lost {}, which may have been edits",
                count(facts.script.transcript.lost_calls, "tool call")
            ),
            None,
        );
    }
    if let Some(edit) = last_edit(facts, &steps, |path| !is_prose(path)) {
        let runs = runs_after(facts, &steps, Some(edit));
        match deciding(&runs) {
            (step, TestStatus::Failed) => add(Verdict::Red, "The tests failed after the last edit".into(), step),
            (step, TestStatus::Unknown) => {
                add(Verdict::Amber, "The log does not show how the last test run ended".into(), step)
            }
            (_, TestStatus::None) => add(Verdict::Amber, "No test ran after the last edit to code".into(), Some(edit)),
            (_, TestStatus::Passed) => {
                if let Some(step) = failure_never_rerun(&runs) {
                    add(
                        Verdict::Amber,
                        "A test run failed after the last edit, and only other tests passed since".into(),
                        Some(step),
                    );
                }
            }
        }
    }
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.level));
    Assessment {
        test_after_last_edit: deciding(&runs_after(facts, &steps, last_edit(facts, &steps, |_| true))).1,
        verdict: reasons.first().map_or(Verdict::Green, |reason| reason.level),
        changed,
        changed_files,
        reasons,
    }
}

fn failure_never_rerun(runs: &[(u32, &TestRecord)]) -> Option<u32> {
    let covers = |later: &TestRecord, failed: &TestRecord| {
        let (later, failed) = (&later.command, &failed.command);
        let has_path = |path: &String| later.paths.iter().any(|folder| crate::paths::within(path, folder).is_some());
        let has_paths = later.paths.is_empty() || !failed.paths.is_empty() && failed.paths.iter().all(has_path);
        has_paths && (later.filter.is_none() || later.filter == failed.filter)
    };
    let mut failures = runs.iter().enumerate().filter(|(_, (_, test))| test.run.status == TestStatus::Failed);
    let is_cleared = |at: usize, failed| {
        runs[at..].iter().any(|(_, later)| later.run.status == TestStatus::Passed && covers(later, failed))
    };
    failures.find(|&(at, (_, failed))| !is_cleared(at, failed)).map(|(_, (step, _))| *step)
}

fn about_callers(symbol: &ChangedSymbol) -> Option<Reason> {
    // Production code reaches a test double through an interface in tests alone.
    let production = || symbol.callers.iter().filter(|caller| !(caller.is_test || symbol.is_test && caller.dynamic));
    let breaks = symbol.breaks_callers() || symbol.renamed_from.is_some();
    let broken: Vec<&Caller> = production()
        .filter(|it| {
            (symbol.breaks_callers() || it.left_behind) && !it.call_site_shown && it.confidence >= ALARMING_CONFIDENCE
        })
        .collect();
    let blind: Vec<&Caller> = production().filter(|it| !it.shown && (breaks || !it.tested)).collect();
    let possible: Vec<&Caller> = symbol.possible_callers.iter().filter(|it| it.is_blind_spot() && !it.tested).collect();
    let stranded: Vec<&Caller> =
        production().filter(|it| it.left_behind && it.confidence >= ALARMING_CONFIDENCE).collect();
    let list = |callers: &[&Caller]| match callers {
        [only] => format!("`{}`", only.qualified_name),
        [a, b] => format!("`{}` and `{}`", a.qualified_name, b.qualified_name),
        _ => format!("`{}` and {} more", callers[0].qualified_name, callers.len() - 1),
    };
    let name = &symbol.qualified_name;
    let (level, message) = if !broken.is_empty() {
        let what = match (symbol.change, &symbol.renamed_from) {
            (ChangeKind::Delete, _) => format!("`{name}` was deleted"),
            (_, Some(_)) if !symbol.signature_changed => format!("`{name}` was moved to `{}`", symbol.path),
            (_, Some(old)) => format!("`{}` was renamed to `{name}`", old.rsplit("::").next().unwrap_or(old)),
            _ => format!("The signature of `{name}` changed"),
        };
        (
            Verdict::Red,
            format!(
                "{what}, and the agent never saw the {} in {}",
                if broken.len() == 1 { "call" } else { "calls" },
                list(&broken)
            ),
        )
    } else if !stranded.is_empty() {
        (
            Verdict::Amber,
            format!("`{name}` was deleted, renamed or moved, and {} still calls it as before", list(&stranded)),
        )
    } else if !blind.is_empty() {
        let untested = if blind.iter().any(|it| it.tested) { "" } else { ", which no passing test reaches" };
        (Verdict::Amber, format!("`{name}` changed, and the agent never saw {}{untested}", list(&blind)))
    } else if !possible.is_empty() && !symbol.is_test {
        (
            Verdict::Amber,
            format!("`{name}` changed, and may also be called by {}, which the agent never saw", list(&possible)),
        )
    } else {
        return None;
    };
    Some(Reason { level, message, symbol: Some(symbol.id), step: symbol.steps.last().copied() })
}
