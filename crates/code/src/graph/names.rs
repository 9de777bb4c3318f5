//! Symbols by name: exactly, in any naming style, or by likeness.

use super::{CodeGraph, Symbol};
use crate::facts::{DefId, Flags};
use crate::project::{DefRef, File, FileId, Project};
use crate::spelling::{self, Query};
use petgraph::Direction;
use rustc_hash::FxHashSet;
use sightline_model::EdgeKind;
use sightline_model::text::file_name;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

/// The hash of a name without its style, and a symbol that has it.
type Entry = (u64, FileId, DefId);

/// The files of the first build are indexed on first use, once for all clones. Later changes are kept beside that.
#[derive(Clone, Default)]
pub(super) struct Names {
    built: Arc<Built>,
    replaced: FxHashSet<FileId>,
    added: BTreeSet<Entry>,
}

#[derive(Default)]
struct Built {
    files: Vec<Arc<File>>,
    sorted: OnceLock<Vec<Entry>>,
}

fn entries(file: &File) -> impl Iterator<Item = Entry> {
    let symbols = file.facts.def_ids().skip(1).filter(|&def| file.facts.def(def).is(Flags::SYMBOL));
    let names = symbols.map(|def| (&*file.facts.def(def).name, def)).chain([(file_name(&file.path), DefId::FILE)]);
    names.map(|(name, def)| (spelling::hash_without_style(name), file.id, def))
}

impl Names {
    pub fn of(project: &Project) -> Self {
        let files = project.files().filter_map(|file| project.get(file.id).cloned()).collect();
        Self { built: Arc::new(Built { files, sorted: OnceLock::new() }), ..Self::default() }
    }

    pub fn replace(&mut self, id: FileId, old: Option<&File>, new: Option<&File>) {
        self.replaced.insert(id);
        old.into_iter().flat_map(entries).for_each(|entry| _ = self.added.remove(&entry));
        self.added.extend(new.into_iter().flat_map(entries));
    }

    fn find(&self, hash: u64) -> impl Iterator<Item = DefRef> {
        let sorted = self.built.sorted.get_or_init(|| {
            let mut sorted: Vec<Entry> = self.built.files.iter().flat_map(|file| entries(file)).collect();
            sorted.sort_unstable();
            sorted
        });
        let built = sorted[sorted.partition_point(|entry| entry.0 < hash)..].iter().take_while(move |it| it.0 == hash);
        let added = self.added.range((hash, FileId(0), DefId::FILE)..).take_while(move |it| it.0 == hash);
        built.filter(|it| !self.replaced.contains(&it.1)).chain(added).map(|&(_, file, def)| DefRef { file, def })
    }
}

impl CodeGraph {
    pub fn defines_in_production(&self, name: &str) -> bool {
        self.spelled_like(name).any(|it| it.name() == name && !it.is_test())
    }

    /// The symbols and files with this name, qualified name or path; by path and line.
    pub fn named(&self, name: &str) -> Vec<Symbol<'_>> {
        let file = file_name(name);
        let last = name.rsplit('.').next().unwrap_or(name);
        let mut found: Vec<Symbol<'_>> = self.spelled_like(file).collect();
        if last != file {
            found.extend(self.spelled_like(last));
        }
        found.retain(|it| it.name() == name || it.qualified_name() == name);
        found.sort_unstable_by_key(|it| (it.path(), it.def));
        found.dedup();
        found
    }

    /// The symbols and files with this name in any naming style (`chargeCard`, `charge_card`), in no set order.
    pub fn spelled_like<'g>(&'g self, name: &str) -> impl Iterator<Item = Symbol<'g>> + use<'g> {
        self.names.find(spelling::hash_without_style(name)).map(|def| self.symbol(def))
    }

    /// The best matches for what a person typed: the name itself, its start, a part of it, a slip, its initials.
    /// Production code comes before tests. This looks at every symbol, so it is for searches and not for loops.
    pub fn similar(&self, query: &str, limit: usize, keep: impl Fn(Symbol<'_>) -> bool) -> Vec<Symbol<'_>> {
        let mut query = Query::new(query);
        let symbols = self.files().flat_map(|file| std::iter::once(file).chain(file.contents())).filter(|&it| keep(it));
        let mut scored: Vec<(f32, Symbol<'_>)> = symbols
            .filter_map(|it| Some((query.score(it.name(), it.qualified_name())? - 0.08 * f32::from(it.is_test()), it)))
            .collect();
        scored.sort_unstable_by(|(a, one), (b, other)| {
            b.total_cmp(a).then_with(|| (one.path(), one.def).cmp(&(other.path(), other.def)))
        });
        scored.into_iter().take(limit).map(|(_, symbol)| symbol).collect()
    }
}

impl Symbol<'_> {
    /// Whether code in any of the accepted files calls, names or implements it.
    pub fn is_used_in(self, accepts: impl Fn(&str) -> bool) -> bool {
        self.edges(Direction::Incoming).any(|(user, edge)| edge.kind != EdgeKind::Contains && accepts(user.path()))
    }
}
