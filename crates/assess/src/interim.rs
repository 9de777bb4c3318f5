//! Calls that fitted partway through a change. The code before it has no trace of a call or a function that the
//! agent wrote and then broke, so those are held against the code as it stood before the step that broke them.

use crate::comparison::{Before, KeptComparison};
use crate::{Facts, InterfaceEdit, Memory};
use rustc_hash::FxHashSet;
use sightline_code::{Name, Standing, Symbol, Use};
use std::collections::BTreeMap;

/// Each costs as much as judging the whole change.
const MAX_STEPS: usize = 6;

/// The broken uses, each with the edit that broke it.
pub(crate) fn broken_uses<'a>(
    facts: &'a Facts<'a>,
    mut memory: Option<&mut Memory>,
) -> Vec<(Use, &'a InterfaceEdit<'a>)> {
    let mut by_step: BTreeMap<u32, Vec<&InterfaceEdit<'_>>> = BTreeMap::new();
    for edit in suspects(facts) {
        by_step.entry(edit.step).or_default().push(edit);
    }
    let mut kept = memory.as_mut().map(|it| std::mem::take(&mut it.interim)).unwrap_or_default();
    let mut found = Vec::new();
    for (step, edits) in by_step.into_iter().rev().take(MAX_STEPS) {
        let comparison = KeptComparison::of(facts, kept.remove(&step), Before::Step(step));
        let with_edit = |item: Use| {
            let was = item.was.as_ref()?.id(facts.repository);
            let edit = edits.iter().find(|it| it.change.old.is_some_and(|old| old.id(facts.repository) == was))?;
            Some((item, *edit))
        };
        let broken = comparison.uses(facts).into_iter().filter(|it| matches!(it.standing, Standing::Broken(_)));
        found.extend(broken.filter_map(with_edit));
        if let Some(memory) = &mut memory {
            memory.interim.insert(step, comparison);
        }
    }
    found
}

/// The edits that may have left a call behind. This quick look spares nearly every edit the full one.
fn suspects<'a>(facts: &'a Facts<'a>) -> impl Iterator<Item = &'a InterfaceEdit<'a>> {
    let with_symbol = |edit: &'a InterfaceEdit<'a>| {
        let old = edit.change.old.filter(|_| edit.change.may_break_calls())?;
        Some((edit, Name::of(&old.name), facts.graph.find(&old.path, old.kind, &old.qualified_name, old.overload)))
    };
    let edits: Vec<_> = facts.interface_edits.iter().filter_map(with_symbol).collect();
    let gone: Vec<Name> = edits.iter().filter(|(.., symbol)| symbol.is_none()).map(|&(_, name, _)| name).collect();
    let files = facts.files.iter().filter(|_| !gone.is_empty()).filter_map(|file| facts.graph.file(&file.summary.path));
    let still_named: FxHashSet<Name> = files.flat_map(|file| file.names_among(&gone)).collect();
    let has_misfit = |symbol: Symbol<'_>| {
        let callers = symbol.found_callers();
        callers.iter().any(|link| link.lines.iter().any(|&line| !link.caller.could_call(symbol, line)))
    };
    let suspects =
        edits.into_iter().filter(move |(_, name, symbol)| symbol.map_or(still_named.contains(name), has_misfit));
    suspects.map(|(edit, ..)| edit)
}
