//! Calls that fitted partway through a change. The code before it has no trace of a call or a function that the
//! agent wrote and then broke, so those are held against the code as it stood before the step that broke them.

use crate::comparison::{Before, KeptComparison};
use crate::{Facts, InterfaceEdit, Memory};
use sightline_code::{Standing, Use};
use std::collections::BTreeMap;

/// Each costs as much as judging the whole change.
const MAX_STEPS: usize = 6;

/// The broken uses, each with the edit that broke it.
pub(crate) fn broken_uses<'a>(
    facts: &'a Facts<'a>,
    mut memory: Option<&mut Memory>,
) -> Vec<(Use, &'a InterfaceEdit<'a>)> {
    let mut by_step: BTreeMap<u32, Vec<&InterfaceEdit<'_>>> = BTreeMap::new();
    for edit in facts.interface_edits.iter().filter(|edit| may_have_left_a_call(facts, edit)) {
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

/// A quick look, which spares nearly every edit the full one.
fn may_have_left_a_call(facts: &Facts<'_>, edit: &InterfaceEdit<'_>) -> bool {
    let Some(old) = edit.change.old.filter(|_| edit.change.may_break_calls()) else { return false };
    match facts.graph.find(&old.path, old.kind, &old.qualified_name, old.overload) {
        Some(symbol) => {
            let callers = symbol.found_callers();
            callers.iter().any(|link| link.lines.iter().any(|&line| !link.caller.could_call(symbol, line)))
        }
        None => {
            let mut files = facts.files.iter().filter_map(|file| facts.graph.file(&file.summary.path));
            files.any(|file| file.names(&old.name))
        }
    }
}
