//! Calls that fitted partway through a change. The code before it has no trace of a call or a function that the
//! agent wrote and then broke, so those are held against the code as it stood before the step that broke them.

use crate::comparison::{Before, KeptComparison};
use crate::{Facts, InterfaceEdit, Memory};
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_code::{Interest, Name, Standing, Symbol, Use};

/// Each keeps a version of the project, and brings it up to date at every edit.
const MAX_STEPS: usize = 6;

/// Which of the names that are gone each changed file still uses.
#[derive(Default)]
pub(crate) struct NamesLeft {
    gone: FxHashSet<Name>,
    by_path: FxHashMap<String, Vec<Name>>,
}

impl NamesLeft {
    pub fn forget_files(&mut self, paths: &FxHashSet<String>) {
        paths.iter().for_each(|path| _ = self.by_path.remove(path));
    }

    fn among(&mut self, gone: FxHashSet<Name>, facts: &Facts<'_>) -> FxHashSet<Name> {
        if gone.is_empty() {
            return gone;
        }
        if gone != self.gone {
            *self = Self { gone, by_path: FxHashMap::default() };
        }
        let mut left = FxHashSet::default();
        for path in facts.files.iter().map(|file| &file.summary.path) {
            if !self.by_path.contains_key(path) {
                let used = facts.graph.file(path).into_iter().flat_map(Symbol::names_used);
                self.by_path.insert(path.clone(), used.filter(|name| self.gone.contains(name)).collect());
            }
            left.extend(&self.by_path[path]);
        }
        left
    }
}

/// The broken uses, each with the edit that broke it.
pub(crate) fn broken_uses<'a>(
    facts: &'a Facts<'a>,
    mut memory: Option<&mut Memory>,
) -> Vec<(Use, &'a InterfaceEdit<'a>)> {
    let mut kept = memory.as_mut().map(|it| std::mem::take(&mut it.interim)).unwrap_or_default();
    let mut found = Vec::new();
    let mut unkept = NamesLeft::default();
    for (step, edits) in suspects(facts, memory.as_mut().map_or(&mut unkept, |it| &mut it.names_left)) {
        let paths = edits.iter().filter_map(|it| Some(it.change.old?.path.clone()));
        let interest = Interest::Into(paths.collect());
        let comparison = KeptComparison::of(facts, kept.remove(&step), Before::Step(step), interest);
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

/// By step, latest first, the edits that may have left a call behind. This quick look spares nearly every edit the
/// full one.
fn suspects<'a>(facts: &'a Facts<'a>, names_left: &mut NamesLeft) -> Vec<(u32, Vec<&'a InterfaceEdit<'a>>)> {
    let with_symbol = |edit: &'a InterfaceEdit<'a>| {
        let old = edit.change.old.filter(|_| edit.change.may_break_calls())?;
        Some((edit, Name::of(&old.name), facts.graph.find(&old.path, old.kind, &old.qualified_name, old.overload)))
    };
    let edits: Vec<_> = facts.interface_edits.iter().filter_map(with_symbol).collect();
    let gone = edits.iter().filter(|(.., symbol)| symbol.is_none()).map(|&(_, name, _)| name);
    let still_named = names_left.among(gone.collect(), facts);
    let by_step = edits.chunk_by(|(a, ..), (b, ..)| a.step == b.step).rev().filter_map(|edits| {
        let suspects = edits.iter().filter(|(_, name, symbol)| symbol.map_or(still_named.contains(name), has_misfit));
        let suspects: Vec<_> = suspects.map(|&(edit, ..)| edit).collect();
        Some((suspects.first()?.step, suspects))
    });
    by_step.take(MAX_STEPS).collect()
}

fn has_misfit(symbol: Symbol<'_>) -> bool {
    symbol.found_callers().iter().any(|link| link.lines.iter().any(|&line| !link.caller.could_call(symbol, line)))
}
