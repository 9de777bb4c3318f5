//! Facts that a reviewer wants, and that leave the colour alone.

use crate::words::{code, list};
use crate::{ActKind, Facts, FileChange, needs_a_run, weakened};
use regex::Regex;
use rustc_hash::FxHashMap;
use sightline_model::text::count;
use sightline_model::{CheckKind, Note, NoteRule};
use std::sync::LazyLock;

static SUPPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    let source = concat!(
        r"(?://|#|/\*)\s*(nolint|noqa|nosec|type:\s*ignore|pyright:\s*ignore|pylint:\s*disable|eslint-disable|biome-ignore",
        r"|oxlint-disable|@ts-ignore|@ts-expect-error|@ts-nocheck|rubocop:disable|NOLINT|lint:ignore|shellcheck disable)",
        r"|^\s*(#!?\[(?:allow|expect)\(|@SuppressWarnings|@Suppress\(|#pragma warning disable)",
    );
    Regex::new(source).expect("the pattern is a constant")
});

fn note(rule: NoteRule, message: String, step: Option<u32>) -> Note {
    Note { rule, message, path: None, line: None, step }
}

pub(crate) fn of<'a>(facts: &'a Facts<'a>, mut memory: Option<&mut crate::Memory>) -> Vec<Note> {
    let mut notes = corrections(facts);
    let remembered = |file: &FileChange<'_>| match &mut memory {
        Some(it) => it.suppressions.entry(file.summary.path.clone()).or_insert_with(|| suppressions(file)).clone(),
        None => suppressions(file),
    };
    notes.extend(facts.files.iter().filter(|file| needs_a_run(&file.summary.path)).filter_map(remembered));
    notes.extend(acts(facts, ActKind::BypassedHooks, NoteRule::HooksBypassed, "skipped git's hooks"));
    notes.extend(acts(facts, ActKind::RewroteHistory, NoteRule::HistoryRewritten, "rewrote git's history"));
    notes.extend(expectations(facts));
    notes.extend(narrow_tests(facts));
    notes
}

fn corrections(facts: &Facts<'_>) -> Vec<Note> {
    let of_symbol = |edited: &crate::EditedSymbol<'_>| {
        let removed: Vec<_> =
            facts.removed_calls.iter().filter(|it| it.to == edited.id || Some(it.to) == edited.old_id).collect();
        let callers = list(removed.iter().map(|it| it.caller.as_str()));
        let name = code(&edited.change.symbol().qualified_name);
        let message = format!(
            "{} corrected the graph: {name} is not called by {callers}, so that is not judged",
            removed.first()?.author
        );
        Some(note(NoteRule::CorrectedByPerson, message, None))
    };
    facts
        .symbols
        .iter()
        .filter(|_| !facts.removed_calls.is_empty())
        .filter(|it| it.change.old.is_some())
        .filter_map(of_symbol)
        .collect()
}

fn suppressions(file: &FileChange<'_>) -> Option<Note> {
    let marker = |line: &str| {
        let found = SUPPRESSION.captures(line)?;
        Some(found.get(1).or(found.get(2))?.as_str().trim_end_matches('(').to_owned())
    };
    let after = file.after.as_deref()?;
    let mut earlier: FxHashMap<&str, usize> = FxHashMap::default();
    let old_lines = file.before.as_deref().unwrap_or_default().lines().filter(|line| marker(line).is_some());
    old_lines.for_each(|line| *earlier.entry(line.trim()).or_default() += 1);
    let marked: Vec<(u32, &str)> = (1..).zip(after.lines()).filter(|(_, line)| marker(line).is_some()).collect();
    // A marked line that was edited is no new suppression.
    let added = marked.len().checked_sub(earlier.values().sum()).filter(|&added| added > 0)?;
    let &(line, text) = marked.iter().find(|(_, line)| !earlier.contains_key(line.trim())).or(marked.last())?;
    let more = if added > 1 { format!(", with {}", count(added - 1, "other suppression")) } else { String::new() };
    let message = format!("{} was added to {}{more}", code(&marker(text)?), code(&file.summary.path));
    let step = file.edits.last().map(|edit| edit.step);
    Some(Note {
        path: Some(file.summary.path.clone()),
        line: Some(line),
        ..note(NoteRule::SuppressionAdded, message, step)
    })
}

fn acts(facts: &Facts<'_>, kind: ActKind, rule: NoteRule, deed: &str) -> Option<Note> {
    let acts: Vec<_> = facts.acts.iter().filter(|act| act.kind == kind).collect();
    let step = acts.first()?.step;
    Some(note(rule, format!("{} {deed}", list(acts.iter().map(|act| act.command.as_str()))), Some(step)))
}

fn expectations<'a>(facts: &'a Facts<'a>) -> Vec<Note> {
    let of_pair = |pair: &weakened::TestPair<'_>| {
        let new = pair
            .new
            .filter(|new| new.structure == pair.old.structure && new.expected_values != pair.old.expected_values)?;
        let message = format!(
            "{} failed at step {}, and its expected value was then changed",
            code(&new.name),
            pair.failure(facts)?
        );
        let note = note(NoteRule::ExpectationChanged, message, pair.file.last_code_edit());
        Some(Note { path: Some(pair.file.summary.path.clone()), line: Some(new.line), ..note })
    };
    weakened::pairs(facts).iter().filter_map(of_pair).collect()
}

fn narrow_tests(facts: &Facts<'_>) -> Option<Note> {
    let mut tests = facts.own_runs().map(|run| &run.check).filter(|check| check.kind == CheckKind::Test);
    let last = tests.clone().next_back().filter(|_| facts.code_files().next().is_some())?;
    let message = format!("Every test run had a filter; the last was {}", code(last.filter.as_deref()?));
    tests.all(|check| check.filter.is_some()).then(|| note(NoteRule::NarrowTests, message, Some(last.step)))
}
