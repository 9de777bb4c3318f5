//! What can be said of unresolved calls from names alone. It is derived on demand, so updates never track it.

use super::{CodeGraph, Symbol};
use crate::facts::{DefId, DefKind, Flags};
use crate::name::{Key, Name};
use crate::project::{DefRef, FileId};
use crate::resolve::{Rule, Unresolved};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Guesses {
    unresolved: FxHashMap<Name, Vec<(FileId, Unresolved)>>,
    /// Counted for the names that have unresolved calls.
    methods: FxHashMap<(&'static str, Name), u32>,
    modules_as_values: FxHashSet<Key>,
}

impl CodeGraph {
    fn guesses(&self) -> &Guesses {
        self.guesses.get_or_init(|| {
            let mut guesses = Guesses::default();
            for (&file, resolution) in &self.resolutions {
                guesses.modules_as_values.extend(&resolution.findings.modules_as_values);
                for &call in &resolution.findings.unresolved {
                    guesses.unresolved.entry(call.name).or_default().push((file, call));
                }
            }
            for file in self.project.files() {
                let methods = file.facts.defs.iter().filter(|def| def.kind == DefKind::Method && def.is(Flags::SYMBOL));
                for name in methods.map(|def| Name::of(&def.name)).filter(|it| guesses.unresolved.contains_key(it)) {
                    *guesses.methods.entry((file.language.family, name)).or_default() += 1;
                }
            }
            Arc::new(guesses)
        })
    }
}

impl<'g> Symbol<'g> {
    /// Unresolved calls that could be to this symbol: the caller, the line, and the rule that rates the guess.
    pub(super) fn guessed_callers(self) -> impl Iterator<Item = (Symbol<'g>, u32, Rule)> {
        let (graph, def, family) = (self.graph, self.facts(), self.file.language.family);
        let (guesses, name) = (graph.guesses(), Name::of(&def.name));
        let calls = guesses.unresolved.get(&name).filter(|_| !self.is_file()).map_or(&[][..], Vec::as_slice);
        let is_top_level = def.parent == DefId::FILE;
        let with_receiver = match def.kind {
            _ if calls.is_empty() => None,
            DefKind::Method
                if guesses.methods.get(&(family, name)) == Some(&1) && !self.file.language.has_builtin_member(name) =>
            {
                Some(Rule::UniqueMethodName)
            }
            DefKind::Method => Some(Rule::SameName),
            _ if is_top_level && guesses.modules_as_values.contains(&self.file.module(DefId::FILE)) => {
                Some(Rule::ModuleAsValue)
            }
            _ => None,
        };
        calls.iter().filter_map(move |&(file, call)| {
            let caller = graph.symbol(DefRef { file, def: call.caller });
            let fits = !def.kind.is_callable()
                || self.file.language.rules.ignores_extra_arguments
                || def.is(Flags::VARIADIC)
                || u32::from(call.arguments) <= def.params.len;
            let is_reachable = caller.file.language.family == family && (caller.is_test() || !self.is_test());
            let rule = match call.has_receiver {
                true => with_receiver,
                false => (is_top_level && !self.is_method()).then_some(Rule::SameName),
            };
            rule.filter(|_| fits && is_reachable).map(|rule| (caller, call.line, rule))
        })
    }
}
