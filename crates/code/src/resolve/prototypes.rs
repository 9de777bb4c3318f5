//! C and C++: a declaration in a header and its definition are one symbol, which is the definition.

use super::Resolver;
use super::value::{Function, Value};
use crate::facts::{DefId, DefKind, Flags, Reach};
use crate::name::Name;
use crate::project::{DefRef, FileId, keys};
use rustc_hash::FxHashSet;
use std::rc::Rc;

impl Resolver<'_> {
    /// The headers that the home file includes, directly or not.
    pub(super) fn included_files(&mut self) -> Rc<FxHashSet<FileId>> {
        if let Some(known) = &self.included_files {
            return known.clone();
        }
        let mut included = FxHashSet::default();
        let mut pending = Vec::from_iter(self.home.language.rules.has_prototypes.then_some(self.home.id));
        while let Some(file) = pending.pop() {
            self.keys_read.insert(keys::specifiers(file));
            for dependency in &self.file(file).facts.dependencies {
                if let Value::File(header) = self.value(file, dependency.module) {
                    pending.extend(included.insert(header).then_some(header));
                }
            }
        }
        self.included_files.insert(included.into()).clone()
    }

    /// Whether other files may declare or define more of a function that a file has itself.
    pub(super) fn may_go_on_elsewhere(&mut self, module: DefRef, name: Name, own: &Value) -> bool {
        self.file(module.file).language.rules.has_prototypes
            && matches!(own, Value::Function(_))
            && self.members_named(module, name).iter().all(|it| it.reach == Reach::Everywhere)
    }

    /// Adds to a namespace's function the definitions that stand outside it, as `void shop::total() {}` does.
    pub(super) fn with_definitions(&mut self, declared: Value, name: Name) -> Value {
        let Value::Function(function) = &declared else { return declared };
        let namespace = self.parent(function.overloads[0].def);
        if !self.file(namespace.file).language.rules.has_prototypes || namespace.def == DefId::FILE {
            return declared;
        }
        let mut overloads = function.overloads.clone();
        for extension in self.extensions_named(namespace, Name::of(&self.def(namespace).name)) {
            let members = self.members_named(extension, name).iter().map(|member| (extension.file, member));
            if let Some(Value::Function(defined)) = self.combine(members) {
                overloads.extend(defined.overloads.iter().cloned());
            }
        }
        Value::of_overloads(overloads)
    }

    /// The overload that is a node of the graph: the chosen one, or the implementation behind a bare signature.
    pub(super) fn symbol_behind(&mut self, function: &Function, chosen: DefRef) -> Option<DefRef> {
        if self.def(chosen).is(Flags::SYMBOL) {
            return Some(chosen);
        }
        let all = function.overloads.iter().map(|overload| overload.def);
        let symbols: Vec<DefRef> = all.filter(|&def| self.def(def).is(Flags::SYMBOL)).collect();
        let has_prototypes = self.file(chosen.file).language.rules.has_prototypes;
        let twin = symbols.iter().find(|&&it| has_prototypes && self.same_parameters(it, chosen));
        twin.or(symbols.first()).copied()
    }

    /// The other definitions of a function, among which an `#if` or the build chooses.
    pub(super) fn twins_of(&mut self, callee: &Value, target: DefRef) -> Vec<DefRef> {
        let Value::Function(function) = callee else { return Vec::new() };
        let mut twins: Vec<DefRef> = Vec::new();
        let has_prototypes = self.home.language.rules.has_prototypes;
        for other in function.overloads.iter().map(|it| it.def).filter(|_| has_prototypes) {
            // In one file, two such methods differ by `const`.
            let may_be_twin = match other.file == target.file {
                true => other != target && self.def(other).kind == DefKind::Function,
                false => target.file != self.home.id && !self.file(other.file).is_test,
            };
            if may_be_twin && self.def(other).is(Flags::SYMBOL) && self.same_parameters(other, target) {
                twins.push(other);
            }
        }
        twins
    }

    /// Whether callers see another signature in place of this one, which has the default arguments.
    pub(super) fn is_behind_signature(&self, def: DefRef, mut others: impl Iterator<Item = DefRef>) -> bool {
        let has_prototypes = self.file(def.file).language.rules.has_prototypes;
        let stands_for_it = |other: DefRef| {
            !self.def(other).is(Flags::SYMBOL)
                && (!has_prototypes || self.def(other).params.len == self.def(def).params.len)
        };
        self.def(def).is(Flags::SYMBOL) && others.any(stands_for_it)
    }
}
