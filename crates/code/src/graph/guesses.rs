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

/// With more files than this resolved anew, it is cheaper to index everything again.
const MAX_RECENT: usize = 48;

/// The files as they once stood, indexed once for all clones, and those that have been resolved since.
#[derive(Clone, Default)]
pub(super) struct Guesses {
    settled: Arc<Index>,
    recent: Arc<Index>,
    replaced: FxHashSet<FileId>,
}

#[derive(Default)]
struct Index {
    files: Vec<(Arc<File>, Arc<Resolution>)>,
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
            for (file, resolution) in &self.files {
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
        let settled = pick(self.settled.tables()).into_iter().flatten().filter(|it| !self.replaced.contains(&it.0));
        settled.chain(pick(self.recent.tables()).into_iter().flatten())
    }
}

impl CodeGraph {
    pub(super) fn renew_guesses(&mut self, resolved: &[FileId]) {
        let mut replaced = std::mem::take(&mut self.guesses.replaced);
        replaced.extend(resolved);
        let index = |ids: Vec<&FileId>| {
            let files =
                ids.into_iter().filter_map(|id| self.project.get(*id).cloned().zip(self.resolutions.get(id).cloned()));
            Arc::new(Index { files: files.collect(), tables: OnceLock::new() })
        };
        self.guesses = match replaced.len() > MAX_RECENT {
            true => Guesses { settled: index(self.resolutions.keys().collect()), ..Guesses::default() },
            false => {
                Guesses { settled: self.guesses.settled.clone(), recent: index(replaced.iter().collect()), replaced }
            }
        };
    }

    /// Does now what the first guess would.
    pub(super) fn index_guesses(&self) {
        self.guesses.settled.tables();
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
        let (graph, def, family) = (self.graph, self.facts(), self.file.language.family);
        let (guesses, name, module) = (&graph.guesses, Name::of(&def.name), self.file.module(DefId::FILE));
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
