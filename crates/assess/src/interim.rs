//! Calls that fitted partway through a change. The code before it has no trace of a call or a function that the
//! agent wrote and then broke, so those are held against the code as it stood before the step that broke them.

use crate::{Facts, InterfaceEdit};
use sightline_code::{Role, Standing, Use};
use std::collections::BTreeMap;

/// Each costs as much as judging the whole change.
const MAX_STEPS: usize = 6;

/// The broken uses, each with the edit that broke it.
pub(crate) fn broken_uses<'a>(facts: &'a Facts<'a>) -> Vec<(Use, &'a InterfaceEdit<'a>)> {
    let mut by_step: BTreeMap<u32, Vec<&InterfaceEdit<'_>>> = BTreeMap::new();
    for edit in facts.interface_edits.iter().filter(|it| may_have_left_a_call(facts, it)) {
        by_step.entry(edit.step).or_default().push(edit);
    }
    let of_step = |(step, edits): (u32, Vec<&'a InterfaceEdit<'a>>)| {
        let paths = facts.files.iter().map(|file| &file.summary.path).filter(|path| Role::of(path) != Role::Other);
        let content =
            |path: &String| facts.witness.text_before(path, step).map(|text| facts.witness.parse(path, &text));
        let uses = facts.graph.changed_uses(paths.map(|path| (path.clone(), content(path))).collect());
        uses.into_iter().filter(|it| matches!(it.standing, Standing::Broken(_))).filter_map(move |item| {
            let was = item.was.as_ref()?.id(facts.repository);
            let edit = edits.iter().find(|it| it.change.old.is_some_and(|old| old.id(facts.repository) == was))?;
            Some((item, *edit))
        })
    };
    by_step.into_iter().rev().take(MAX_STEPS).flat_map(of_step).collect()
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
