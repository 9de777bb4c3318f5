//! The assessment of a change, in a review's terms: whom it affects, and which calls it has broken.

use sightline_assess::{Assessed, Coverage, FileDiff, assess_diff, is_tested};
use sightline_code::Symbol;
use sightline_model::{Caller, ChangedSymbol, FindingRule, Fit, JudgedUse, RepositoryId, UseKind};
use std::sync::Arc;

use crate::change::{Change, Edited};
use crate::{AffectedCaller, Finding, Impact, Review, Severity, Side};

pub(crate) fn examine(change: &Change, review: &mut Review) {
    let files: Vec<FileDiff<'_>> = change.files.iter().flat_map(diffs_of).collect();
    let Assessed { assessment, uses } =
        assess_diff(&RepositoryId::NONE, &change.after, &files, &|path| change.text(Side::New, path));
    let affecting = assessment.changed.iter().filter(|it| it.affects_callers() && !it.is_test);
    review.impact = affecting.map(|symbol| impact(change, symbol, &assessment.changed)).collect();
    let cause = |broken: &JudgedUse| {
        let mut findings = assessment.reasons.iter().filter(|it| it.rule == FindingRule::BrokenCall);
        let names_it =
            |it: &sightline_model::Evidence| it.path.as_ref() == Some(&broken.path) && it.line == Some(broken.line);
        let symbol = findings.find(|it| it.evidence.iter().any(names_it))?.symbol?;
        assessment.changed.iter().find(|it| it.id == symbol)
    };
    review.findings = uses.iter().filter(|it| it.fit == Fit::Broken).map(|it| finding(change, it, cause(it))).collect();
    review.uses = uses;
}

fn diffs_of(file: &Edited) -> Vec<FileDiff<'_>> {
    let texts = file.texts.each_ref().map(Option::as_deref);
    FileDiff { path: &file.entry.path, texts, outlines: file.outlines.each_ref() }
        .moved_from(file.entry.renamed_from.as_deref())
}

fn impact(change: &Change, symbol: &ChangedSymbol, changed: &[Arc<ChangedSymbol>]) -> Impact {
    let affected = |caller: &Caller| {
        let file = change.after.file(&caller.path);
        let mut symbols = file.into_iter().chain(file.into_iter().flat_map(Symbol::contents));
        let in_graph = symbols.find(|it| it.qualified_name() == caller.qualified_name);
        AffectedCaller {
            path: caller.path.clone(),
            name: caller.qualified_name.clone(),
            line: caller.line,
            is_test: caller.is_test,
            updated: changed.iter().any(|it| it.id == caller.id),
            broken: caller.fit == Fit::Broken,
            fit: caller.fit,
            reached_by_test: is_tested(caller.id, in_graph, &Coverage::new()),
            shown: None,
        }
    };
    Impact {
        path: symbol.path.clone(),
        name: symbol.qualified_name.clone(),
        line: symbol.line,
        change: symbol.change,
        signature_changed: symbol.signature_changed,
        callers_complete: symbol.callers_complete,
        callers: symbol.callers.iter().map(affected).collect(),
    }
}

/// A forge takes a comment for each line, so each broken use is a finding of its own.
fn finding(change: &Change, broken: &JudgedUse, cause: Option<&Arc<ChangedSymbol>>) -> Finding {
    let name = &broken.name;
    let fault = broken.fault.as_deref().unwrap_or_default();
    let old_place =
        cause.map(|it| it.renamed_from.as_deref().and_then(|old| old.split("::").next()).unwrap_or(&it.path));
    let (rule, message) = if *fault == sightline_code::Fault::Gone.to_string() {
        let verb = if broken.kind == UseKind::Import { "imports" } else { "still uses" };
        let from = old_place.map(|path| format!(" from {path}")).unwrap_or_default();
        ("deleted-symbol", format!("This {verb} `{name}`, which the change removes{from}."))
    } else {
        let noun = if broken.kind == UseKind::Call { "call" } else { "line" };
        let target = cause.map_or(format!("`{name}`"), |it| format!("`{}` in {}", it.qualified_name, it.path));
        ("signature-mismatch", format!("This {noun} no longer fits {target}: it {fault}."))
    };
    change.anchored(Finding {
        path: broken.path.clone(),
        line: broken.line,
        severity: Severity::High,
        category: "correctness".into(),
        message,
        confidence: 0.95,
        source: "graph".into(),
        rule: Some(rule.into()),
        ..Finding::default()
    })
}
