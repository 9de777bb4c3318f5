//! What can be said of unresolved calls from names alone. It is indexed on first use.

use super::Resolution;
use super::{CodeGraph, Symbol};
use crate::facts::{DefId, DefKind, Flags};
use crate::name::{Key, Name};
use crate::project::File;
use crate::project::{DefRef, FileId};
use crate::resolve::{Rule, Unresolved};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use std::sync::OnceLock;

/// A layer is joined with the one below when that has fewer than this many times its files.
const LAYER_RATIO: usize = 4;

/// The oldest and largest layer comes first. An edit adds a small one, so that little is indexed again, and
/// clones share the rest.
#[derive(Clone, Default)]
pub(super) struct Guesses {
    layers: Vec<Layer>,
}

#[derive(Clone)]
struct Layer {
    index: Arc<Index>,
    /// Those of its files that have since been resolved anew, or removed.
    replaced: FxHashSet<FileId>,
}

struct Index {
    files: FxHashMap<FileId, (Arc<File>, Arc<Resolution>)>,
    tables: OnceLock<Tables>,
}

#[derive(Default)]
struct Tables {
    unresolved: FxHashMap<Name, Vec<(FileId, Unresolved)>>,
    methods: FxHashMap<Name, Vec<(FileId, &'static str)>>,
    modules_as_values: FxHashMap<Key, Vec<(FileId, ())>>,
}

impl Index {
    fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| {
            let mut tables = Tables::default();
            for (file, resolution) in self.files.values() {
                for &module in &resolution.findings.modules_as_values {
                    tables.modules_as_values.entry(module).or_default().push((file.id, ()));
                }
                for &call in &resolution.findings.unresolved {
                    tables.unresolved.entry(call.name).or_default().push((file.id, call));
                }
                for method in file.facts.defs.iter().filter(|def| def.kind == DefKind::Method && def.is(Flags::SYMBOL))
                {
                    // Most names have one method.
                    let namesakes =
                        tables.methods.entry(Name::of(&method.name)).or_insert_with(|| Vec::with_capacity(1));
                    namesakes.push((file.id, file.language.family));
                }
            }
            tables
        })
    }
}

impl Guesses {
    fn entries<'a, T, F>(&'a self, pick: F) -> impl Iterator<Item = &'a (FileId, T)> + use<'a, T, F>
    where
        T: 'a,
        F: Fn(&'a Tables) -> Option<&'a Vec<(FileId, T)>>,
    {
        self.layers.iter().flat_map(move |layer| {
            pick(layer.index.tables()).into_iter().flatten().filter(|it| !layer.replaced.contains(&it.0))
        })
    }
}

impl CodeGraph {
    pub(super) fn renew_guesses(&mut self, resolved: &[FileId]) {
        let layers = &mut self.guesses.layers;
        for layer in layers.iter_mut() {
            layer.replaced.extend(resolved.iter().filter(|id| layer.index.files.contains_key(id)));
        }
        let with_facts = |id: &FileId| Some((*id, (self.project.get(*id)?.clone(), self.resolutions.get(id)?.clone())));
        let mut files: FxHashMap<_, _> = resolved.iter().filter_map(with_facts).collect();
        while let Some(below) = layers.pop_if(|it| it.index.files.len() - it.replaced.len() < LAYER_RATIO * files.len())
        {
            files.extend(below.index.files.keys().filter(|id| !below.replaced.contains(id)).filter_map(with_facts));
        }
        if !files.is_empty() {
            let index = Arc::new(Index { files, tables: OnceLock::new() });
            layers.push(Layer { index, replaced: FxHashSet::default() });
        }
    }

    /// Does now what the first guess would.
    pub(super) fn index_guesses(&self) {
        self.guesses.layers.iter().for_each(|layer| _ = layer.index.tables());
    }

    /// Tells, by name alone, whether a symbol may have callers or namesakes in these files.
    pub fn named_in<'p>(&self, paths: impl Iterator<Item = &'p str>) -> impl Fn(&str) -> bool {
        let mut names = FxHashSet::default();
        for file in paths.filter_map(|path| self.file(path)) {
            names.extend(file.file.facts.sites.iter().map(|site| site.name));
            names.extend(file.file.facts.defs.iter().map(|def| Name::of(&def.name)));
        }
        move |name| names.contains(&Name::of(name))
    }
}

impl<'g> Symbol<'g> {
    /// Unresolved calls that could be to this symbol: the caller, the line, and the rule that rates the guess.
    pub(super) fn guessed_callers(self, lists_namesakes: bool) -> impl Iterator<Item = (Symbol<'g>, u32, Rule)> {
        let graph = self.graph;
        let def = self.facts();
        let family = self.file.language.family;
        let guesses = &graph.guesses;
        let name = Name::of(&def.name);
        let module = self.file.module(DefId::FILE);
        let mut calls = guesses.entries(move |it| it.unresolved.get(&name).filter(|_| !self.is_file())).peekable();
        let namesakes = || guesses.entries(|it| it.methods.get(&name)).filter(|it| it.1 == family).take(2).count();
        let is_top_level = def.parent == DefId::FILE;
        let with_receiver = match def.kind {
            _ if calls.peek().is_none() => None,
            DefKind::Method if namesakes() == 1 && !self.file.language.has_builtin_member(name) => {
                Some(Rule::UniqueMethodName)
            }
            DefKind::Method => Some(Rule::SameName),
            _ if is_top_level && guesses.entries(|it| it.modules_as_values.get(&module)).next().is_some() => {
                Some(Rule::ModuleAsValue)
            }
            _ => None,
        };
        let is_wanted = lists_namesakes || with_receiver.is_some_and(|rule| rule != Rule::SameName);
        calls.take_while(move |_| is_wanted).filter_map(move |&(file, call)| {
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
