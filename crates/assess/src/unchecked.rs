//! `unchecked`, `unseen-caller` and `callers-unknown`: what matters and was not checked.

use crate::runs::{PlacedRun, Runs};
use crate::words::{code, finding, line_of_code, list, output_of, with_evidence};
use crate::{EditReach, EditedSymbol, Facts, FileChange};
use rustc_hash::FxHashMap;
use sightline_code::{Role, Symbol};
use sightline_model::*;
use std::cell::LazyCell;

/// Changed code that no test run covered after its own last edit.
struct Untested<'a> {
    path: &'a str,
    /// The symbol, or else the file's name.
    name: &'a str,
    line: Option<u32>,
    step: u32,
}

pub(crate) fn untested_code<'a>(facts: &'a Facts<'a>, runs: &Runs<'a>) -> Option<Finding> {
    let mut by_file: FxHashMap<&str, Vec<&EditedSymbol<'_>>> = FxHashMap::default();
    for edited in facts.symbols.iter().filter(|it| it.change.extent != Extent::Cosmetic) {
        by_file.entry(&edited.change.symbol().path).or_default().push(edited);
    }
    let in_file = |file: &'a FileChange<'a>| {
        untested_in(facts, runs, file, by_file.get(file.summary.path.as_str()).map_or(&[], Vec::as_slice))
    };
    let mut untested: Vec<Untested<'_>> = facts.code_files().flat_map(in_file).collect();
    untested.sort_by_cached_key(|it| sightline_code::is_test_path(it.path));
    let first = untested.first()?;
    let what = list(untested.iter().map(|it| it.name));
    let later = runs.since(first.step).filter(|it| it.run.check.kind == CheckKind::Test);
    let is_known = |run: &PlacedRun<'_>| run.run.check.status != TestStatus::Unknown;
    let was_repeated = |run: &PlacedRun<'_>| later.clone().any(|other| is_known(other) && other.repeats(run));
    let inconclusive = later.clone().rfind(|it| !is_known(it) && it.goes_over(first.path) && !was_repeated(it));
    let message = match (inconclusive, later.clone().next_back()) {
        (Some(run), _) => {
            format!("{what} changed, and the log does not show how {} ended", code(&run.run.check.command))
        }
        (_, Some(run)) => format!("{what} changed, and {} does not cover that", code(&run.run.check.command)),
        _ => format!("No test ran after the last edit to {what}"),
    };
    let place = |it: &Untested<'_>| Evidence {
        path: Some(it.path.into()),
        line: it.line,
        text: format!("last edited at step {}", it.step),
        ..Evidence::default()
    };
    let evidence = untested.iter().map(place).chain(inconclusive.into_iter().flat_map(|it| output_of(it.run)));
    let finding = finding(FindingRule::Unchecked, message, "Run the tests that cover it.");
    Some(with_evidence(Finding { step: Some(first.step), ..finding }, evidence.collect()))
}

fn untested_in<'a>(
    facts: &'a Facts<'a>,
    runs: &Runs<'a>,
    file: &'a FileChange<'a>,
    edited: &[&'a EditedSymbol<'a>],
) -> Vec<Untested<'a>> {
    let path = file.summary.path.as_str();
    let in_graph = facts.graph.file(path);
    let whole_file = LazyCell::new(|| {
        in_graph.into_iter().flat_map(|it| std::iter::once(it).chain(it.contents())).collect::<Vec<Symbol<'a>>>()
    });
    let is_covered = |step: u32, symbols: &[Symbol<'a>]| {
        // A run that failed is a finding of its own.
        let is_conclusive =
            |it: &&PlacedRun<'a>| it.run.check.kind == CheckKind::Test && it.run.check.status != TestStatus::Unknown;
        let since: Vec<&PlacedRun<'a>> = runs.sorts_since(step).filter(is_conclusive).collect();
        // Nothing reaches what is gone, or a file that is not parsed, so any run nearby has to do.
        let is_nearby =
            |run: &&PlacedRun<'a>| run.is_of_language(path) && (file.after.is_none() || run.goes_over(path));
        runs.cover(&since, path, symbols)
            || (symbols.len() <= 1 && symbols.iter().all(|it| it.is_file())) && since.iter().any(is_nearby)
    };
    let of_symbol = |edited: &'a EditedSymbol<'a>| {
        let step = edited.last_code_edit?;
        let symbol = edited.change.symbol();
        // No call leads to a type as such.
        let own = facts.current(edited).filter(|it| it.kind() != SymbolKind::Class);
        let is_deleted = edited.change.new.is_none();
        let symbols = own.as_ref().map_or_else(|| if is_deleted { &[] } else { &whole_file[..] }, std::slice::from_ref);
        (!is_covered(step, symbols)).then_some(Untested {
            path,
            name: &symbol.qualified_name,
            line: Some(symbol.start_line),
            step,
        })
    };
    let mut untested: Vec<Untested<'a>> = edited.iter().copied().filter_map(of_symbol).collect();
    let is_same_outside =
        file.old_outline.top_level.is_some() && file.old_outline.top_level == file.new_outline.top_level;
    let top_level =
        file.last_edit_reaching(EditReach::TopLevel).filter(|_| !is_same_outside || !file.summary.content_known);
    if let Some(step) = top_level.filter(|&step| untested.is_empty() && !is_covered(step, &whole_file)) {
        untested.push(Untested { path, name: text::file_name(path), line: None, step });
    }
    untested
}

/// Marks the callers that its findings name.
pub(crate) fn callers<'a>(
    facts: &'a Facts<'a>,
    runs: &Runs<'a>,
    edited: &EditedSymbol<'_>,
    symbol: &mut ChangedSymbol,
) -> Vec<Finding> {
    if !symbol.affects_callers() {
        return Vec::new();
    }
    let mut findings = Vec::from_iter(calls_of_unknown_fit(facts, symbol));
    findings.extend(callers_in_unparsed_files(facts, runs, edited, symbol));
    findings.extend(unseen_callers(facts, edited, symbol));
    findings
}

fn about_callers(
    facts: &Facts<'_>,
    symbol: &ChangedSymbol,
    rule: FindingRule,
    sentence: impl Fn(&str) -> String,
    advice: &str,
) -> Option<Finding> {
    let named: Vec<&Caller> =
        symbol.callers.iter().chain(&symbol.possible_callers).filter(|it| it.finding == Some(rule)).collect();
    let message = sentence(&list(named.iter().map(|it| it.qualified_name.as_str())));
    let finding =
        Finding { symbol: Some(symbol.id), step: symbol.steps.last().copied(), ..finding(rule, message, advice) };
    let evidence = named.iter().map(|it| line_of_code(facts, &it.path, it.line, Some(it.id))).collect();
    (!named.is_empty()).then(|| with_evidence(finding, evidence))
}

fn calls_of_unknown_fit(facts: &Facts<'_>, symbol: &mut ChangedSymbol) -> Option<Finding> {
    // Production code reaches a test double through an interface in tests alone.
    let is_of_double = |caller: &Caller| symbol.is_test && !caller.is_test;
    for caller in symbol.callers.iter_mut().chain(&mut symbol.possible_callers) {
        // An agent that rewrote the call has made it fit as far as anyone can tell here.
        let was_rewritten = caller.attention == Attention::Edited && caller.call_site_shown && !caller.left_behind;
        if caller.fit == Fit::Unknown && !caller.tested && !was_rewritten && !is_of_double(caller) {
            caller.finding = Some(FindingRule::Unchecked);
        }
    }
    let name = code(&symbol.qualified_name);
    let what = if symbol.change == ChangeKind::Delete {
        format!("{name} was deleted")
    } else {
        format!("The signature of {name} changed")
    };
    let sentence = |callers: &str| format!("{what}, and no compiler or test has checked its use in {callers}");
    about_callers(
        facts,
        symbol,
        FindingRule::Unchecked,
        sentence,
        "Run the compiler or type checker, or read these lines.",
    )
}

fn unseen_callers(facts: &Facts<'_>, edited: &EditedSymbol<'_>, symbol: &mut ChangedSymbol) -> Option<Finding> {
    let returns = edited.change.changes_what_it_returns();
    let raises = edited.change.changes_what_it_raises();
    let links = facts.current(edited).filter(|_| (returns || raises) && !symbol.is_test)?.found_callers();
    for caller in
        symbol.callers.iter_mut().filter(|it| it.finding.is_none() && !it.is_test && !it.was_seen() && !it.tested)
    {
        let link = links.iter().find(|it| it.caller.id(facts.repository) == caller.id);
        let depends = link.is_some_and(|it| it.lines.iter().any(|&line| it.caller.uses_result(&symbol.name, line)));
        if depends && !caller.dynamic {
            caller.finding = Some(FindingRule::UnseenCaller);
        }
    }
    let name = code(&symbol.qualified_name);
    let verb = if returns { "returns" } else { "raises" };
    let sentence =
        |callers: &str| format!("What {name} {verb} has changed, and its use in {callers} was neither seen nor tested");
    about_callers(
        facts,
        symbol,
        FindingRule::UnseenCaller,
        sentence,
        "Check that these lines still get what they expect.",
    )
}

fn callers_in_unparsed_files<'a>(
    facts: &'a Facts<'a>,
    runs: &Runs<'a>,
    edited: &EditedSymbol<'_>,
    symbol: &ChangedSymbol,
) -> Option<Finding> {
    let step = edited.last_interface_edit.filter(|_| edited.change.may_break_calls() && !symbol.is_test)?;
    let old = edited.change.old?;
    let called_as = if matches!(old.name.as_str(), "__init__" | "constructor") {
        old.qualified_name.rsplit('.').nth(1)?
    } else {
        &old.name
    };
    let mut files = facts.graph.unparsed_files_naming(called_as, &old.path);
    // A compiler reads generated code. Whether the build takes in another language, the log does not say.
    let is_compiled = |path: &str| Role::of(path) != Role::Unparsed && runs.compiled(path, None, step);
    // An unread submodule is most often a dependency, so passing tests are enough there.
    let has_passed = runs.since(step).any(|it| it.is(CheckKind::Test, TestStatus::Passed));
    files.retain(|it| if it.path.ends_with(ABSENT_SUBMODULE) { !has_passed } else { !is_compiled(&it.path) });
    let paths = list(files.iter().map(|it| it.path.as_str()));
    let message = format!(
        "{} changed for its callers, and may be used in {paths}, which Sightline does not parse",
        code(&old.qualified_name)
    );
    let finding = finding(FindingRule::CallersUnknown, message, "Look for its uses there.");
    let evidence =
        files.iter().map(|it| Evidence { path: Some(it.path.clone()), text: it.reason.clone(), ..Evidence::default() });
    (!files.is_empty())
        .then(|| with_evidence(Finding { symbol: Some(symbol.id), step: Some(step), ..finding }, evidence.collect()))
}
