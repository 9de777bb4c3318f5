//! What the call graph knows of a change: whom it affects, and which calls it has broken.

use std::collections::BTreeSet;

use sightline_code::{OutlineSymbol, Symbol, SymbolChange, changes_between};
use sightline_model::{ChangeKind, Extent};

use crate::change::Change;
use crate::{AffectedCaller, Finding, Impact, Severity, Side};

fn finding(change: &Change, (path, line): (&str, u32), rule: &str, message: String) -> Finding {
    let (category, source, rule) = ("correctness".into(), "graph".into(), Some(rule.into()));
    let finding = Finding {
        path: path.into(),
        line,
        severity: Severity::High,
        category,
        message,
        confidence: 0.95,
        source,
        rule,
        ..Finding::default()
    };
    change.anchored(finding)
}

fn locate<'g>(graph: &'g sightline_code::CodeGraph, symbol: Option<&OutlineSymbol>) -> Option<Symbol<'g>> {
    symbol.and_then(|it| graph.find(&it.path, it.kind, &it.qualified_name, it.overload))
}

pub(crate) fn examine(change: &Change) -> (Vec<Impact>, Vec<Finding>) {
    let [before, after] = [0, 1].map(|side| change.files.iter().map(|it| &it.outlines[side]).collect::<Vec<_>>());
    let changes = changes_between(&before, &after);
    let mut findings = left_behind(change, &changes);
    for it in changes
        .iter()
        .filter(|it| it.extent == Extent::Signature || it.old.is_none() && it.new.is_some_and(|it| it.kind == "method"))
    {
        findings.extend(
            locate(&change.after, it.new)
                .map(|now| misfits(change, locate(&change.before, it.old), now))
                .unwrap_or_default(),
        );
    }
    let is_changed = |symbol: Symbol<'_>| {
        changes
            .iter()
            .any(|it| it.symbol().path == symbol.path() && it.symbol().qualified_name == symbol.qualified_name())
    };
    let impact = |it: &SymbolChange<'_>| {
        let (callers, symbol) =
            (locate(&change.after, it.new).or(locate(&change.before, it.old))?.callers(), it.symbol());
        let affected = callers.found.iter().map(|link| AffectedCaller {
            path: link.caller.path().into(),
            name: link.caller.qualified_name().into(),
            line: link.lines[0],
            is_test: link.caller.is_test(),
            updated: is_changed(link.caller),
            broken: findings.iter().any(|it| it.path == link.caller.path() && link.lines.contains(&it.line)),
            reached_by_test: link.caller.is_test() || link.caller.is_reached_by_a_test(),
            shown: None,
        });
        Some(Impact {
            path: symbol.path.clone(),
            name: symbol.qualified_name.clone(),
            line: symbol.start_line,
            change: it.kind(),
            signature_changed: it.kind() == ChangeKind::Modify && it.extent == Extent::Signature,
            callers_complete: callers.possible.is_empty() && callers.unsearched.is_empty(),
            callers: affected.collect(),
        })
    };
    let affecting =
        changes.iter().filter(|it| it.old.is_some() && it.extent != Extent::Cosmetic && !it.symbol().is_test);
    (affecting.filter_map(impact).collect(), findings)
}

/// Uses of a name that the change deleted, renamed or moved.
fn left_behind(change: &Change, changes: &[SymbolChange<'_>]) -> Vec<Finding> {
    let is_gone = |it: &&SymbolChange<'_>| {
        it.old.is_some_and(|old| {
            it.new.is_none_or(|new| (&new.path, &new.qualified_name) != (&old.path, &old.qualified_name))
        })
    };
    let gone: Vec<Symbol<'_>> =
        changes.iter().filter(is_gone).filter_map(|it| locate(&change.before, it.old)).collect();
    let names: Vec<&str> = gone.iter().map(|it| it.name()).collect();
    let users = gone.iter().flat_map(|&it| {
        let importers = change
            .before
            .file(it.path())
            .into_iter()
            .flat_map(Symbol::incoming)
            .chain(it.incoming())
            .map(|link| link.other.path());
        importers.chain(it.callers().found.into_iter().map(|link| link.caller.path()))
    });
    let edited = change.files.iter().filter(|_| !gone.is_empty()).map(|it| it.entry.path.as_str());
    let mut findings = Vec::new();
    for file in users.chain(edited).collect::<BTreeSet<_>>().into_iter().filter_map(|path| change.after.file(path)) {
        let missed_before =
            change.before.file(change.old_path(file.path())).map(|it| it.missing_uses(&names)).unwrap_or_default();
        for (line, name, is_import) in
            file.missing_uses(&names).into_iter().filter(|it| missed_before.iter().all(|old| old.1 != it.1))
        {
            let from = gone.iter().find(|it| it.name() == name).map_or("", |it| it.path());
            let message = format!(
                "This {} `{name}`, which the change removes from {from}.",
                if is_import { "imports" } else { "still uses" }
            );
            findings.push(finding(change, (file.path(), line), "deleted-symbol", message));
        }
    }
    // An import of a file that is gone looks like one of a library, so the old graph has to say who is left.
    for symbol in gone.iter().filter(|it| change.after.file(it.path()).is_none() && it.kind() != "method") {
        for link in
            symbol.callers().found.iter().filter(|it| change.file(it.caller.path()).is_none() && !it.rule.is_dynamic())
        {
            let now = change.after.find(
                link.caller.path(),
                link.caller.kind(),
                link.caller.qualified_name(),
                link.caller.overload(),
            );
            let still_linked = now.or(change.after.file(link.caller.path())).map(Symbol::outgoing).unwrap_or_default();
            let message =
                format!("This still uses `{}`, which the change removes from {}.", symbol.name(), symbol.path());
            let lost = link
                .lines
                .iter()
                .filter(|&&line| !still_linked.iter().any(|it| it.line == line && it.other.name() == symbol.name()));
            findings.extend(
                lost.map(|&line| finding(change, (link.caller.path(), line), "deleted-symbol", message.clone())),
            );
        }
    }
    findings
}

/// Calls whose arguments no longer fit. One that did not fit before, as in a test of the error, is not the change's doing.
fn misfits(change: &Change, old: Option<Symbol<'_>>, new: Symbol<'_>) -> Vec<Finding> {
    let faults = |symbol: Symbol<'_>, side: Side| {
        let (text, mut faults) = (change.text(side, symbol.path()).unwrap_or_default(), Vec::new());
        for link in symbol.callers().found.iter().filter(|it| it.rule.confidence() >= 0.8) {
            let calling = change.text(side, link.caller.path()).unwrap_or_default();
            let lines: Vec<&str> = calling.lines().collect();
            for (line, fault) in symbol.misfits(&text, link, &calling) {
                let around = lines.get((line as usize).saturating_sub(3)..line as usize).unwrap_or_default();
                let is_expected = link.caller.is_test()
                    && around.iter().any(|it| it.contains("TypeError") || it.contains("@ts-expect-error"));
                faults.extend((!is_expected).then(|| {
                    (link.caller.path().to_owned(), line, around.last().map(|it| it.trim().to_owned()), fault)
                }));
            }
        }
        faults
    };
    let before = old.map(|old| faults(old, Side::Old)).unwrap_or_default();
    let introduced = faults(new, Side::New)
        .into_iter()
        .filter(|it| !before.iter().any(|old| old.0 == change.old_path(&it.0) && old.2 == it.2));
    let report = |(path, line, _, fault): (String, u32, _, String)| {
        finding(
            change,
            (&path, line),
            "signature-mismatch",
            format!("This call no longer fits `{}` in {}: it {fault}.", new.qualified_name(), new.path()),
        )
    };
    introduced.map(report).collect()
}
