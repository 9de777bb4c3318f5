//! The one resolver. It evaluates a file's expressions on demand, and remembers which index keys it read.
//!
//! Each file gets a resolver of its own. That repeats a little work, and in return a file's result depends
//! on nothing but those keys: files resolve in parallel, and an update equals a fresh build.

mod calls;
mod copies;
pub(crate) mod declared;
mod evaluate;
mod extension_functions;
mod handovers;
mod hierarchy;
pub(crate) mod implementations;
mod members;
mod missing;
mod modules;
mod overrides;
mod precedence;
mod prototypes;
mod rules;
mod sites;
mod substitutes;
pub(crate) mod uses;
mod value;
mod visibility;

use crate::contract::CallShape;
use crate::facts::{Def, DefId, List, Member};
use crate::name::{Key, Name};
use crate::project::{DefRef, File, FileId, Project, keys};
pub(crate) use modules::{Imported, Probe};
pub use rules::Rule;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sightline_model::EdgeKind;
use std::cell::OnceCell;
use std::rc::Rc;
use value::{ExprRef, Value};

/// A definition, named in a way that outlives edits to its file. Every node and edge has one, so it has no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
pub(crate) struct SymbolKey {
    pub file: FileId,
    pub key: Key,
}

pub(crate) struct ResolvedEdge {
    pub from: SymbolKey,
    pub to: SymbolKey,
    pub link: EdgeData,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct EdgeData {
    pub kind: EdgeKind,
    pub rule: Rule,
    pub line: u32,
    pub dispatch: Dispatch,
}

/// Whether a call may run an override of its target.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Dispatch {
    Exact,
    AnySubtype,
    SubtypeOf(SymbolKey),
}

/// A call whose target could not be established.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unresolved {
    pub caller: DefId,
    pub name: Name,
    pub line: u32,
    pub arguments: u8,
    pub has_receiver: bool,
}

/// What resolving a file leaves behind, its edges aside.
#[derive(Default)]
pub(crate) struct Findings {
    /// Sorted.
    pub keys_read: Box<[Key]>,
    pub unresolved: Vec<Unresolved>,
    /// Positions in the file's `dependencies` that lead outside the project.
    pub external: Vec<u32>,
    /// Positions in the file's `routes`, each with its handler.
    pub routes: Vec<(u32, SymbolKey)>,
    /// Modules that the file passes around as values.
    pub modules_as_values: Vec<Key>,
}

pub(crate) fn resolve(project: &Project, file: &File) -> (Vec<ResolvedEdge>, Findings) {
    let mut resolver = Resolver::new(project, file);
    for site in &file.facts.sites {
        resolver.resolve_site(site);
    }
    resolver.resolve_routes();
    resolver.link_requests();
    resolver.link_overrides();
    resolver.link_dependencies();
    let Resolver { keys_read, edges, mut findings, .. } = resolver;
    findings.keys_read = keys_read.into_iter().collect();
    findings.keys_read.sort_unstable();
    findings.unresolved.shrink_to_fit();
    (edges, findings)
}

struct Resolver<'p> {
    project: &'p Project,
    /// The project before a change, against which an import can be found to be lost.
    earlier: Option<&'p Project>,
    /// The file being resolved.
    home: &'p File,
    /// By the expression's id. Most values are the home file's, and these need no hashing.
    home_values: Vec<Option<Value>>,
    other_values: FxHashMap<ExprRef, Value>,
    names: FxHashMap<modules::Lookup, Option<Value>>,
    hierarchies: FxHashMap<DefRef, Rc<hierarchy::Hierarchy>>,
    /// By area and type name.
    outside_extensions: FxHashMap<(Name, Name), Rc<[DefRef]>>,
    /// By their key in the index.
    extension_functions: FxHashMap<Key, Vec<DefRef>>,
    /// By file and specifier.
    lost_imports: FxHashMap<(FileId, u32), bool>,
    /// Those of the home file's family.
    skipped_files: OnceCell<Vec<&'p File>>,
    included_files: Option<Rc<FxHashSet<FileId>>>,
    /// Of the home file's calls, by their arguments.
    call_shapes: OnceCell<FxHashMap<List, CallShape>>,
    keys_read: FxHashSet<Key>,
    files_used: FxHashSet<FileId>,
    depth: u32,
    edges: Vec<ResolvedEdge>,
    findings: Findings,
}

/// Bounds the stack, whatever the source says.
const MAX_DEPTH: u32 = 64;

impl<'p> Resolver<'p> {
    fn file(&self, id: FileId) -> &'p File {
        self.project.file(id)
    }

    fn def(&self, def: DefRef) -> &'p Def {
        self.file(def.file).facts.def(def.def)
    }

    fn parent(&self, def: DefRef) -> DefRef {
        DefRef { file: def.file, def: self.def(def).parent }
    }

    fn symbol_key(&self, def: DefRef) -> SymbolKey {
        SymbolKey { file: def.file, key: self.def(def).key }
    }

    fn posted(&mut self, key: Key) -> &'p [DefRef] {
        self.keys_read.insert(key);
        self.project.posted(key)
    }

    fn is_marked(&mut self, key: Key) -> bool {
        self.keys_read.insert(key);
        self.project.is_marked(key)
    }

    fn members_named(&mut self, owner: DefRef, name: Name) -> &'p [Member] {
        let file = self.file(owner.file);
        if file.id != self.home.id && !file.is_prelude() {
            self.keys_read.insert(keys::in_file(file.id, name));
        }
        file.facts.members_named(owner.def, name)
    }

    fn member_names(&mut self, owner: DefRef) -> Vec<Name> {
        self.keys_read.insert(keys::roster(owner.file));
        let mut names: Vec<Name> = self.file(owner.file).facts.members_of(owner.def).iter().map(|it| it.name).collect();
        names.dedup();
        names
    }

    /// Runs one level deeper, or gives up with the default.
    fn nested<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH {
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn link(&mut self, from: DefRef, to: DefRef, link: EdgeData) {
        if !self.file(from.file).is_prelude() && !self.file(to.file).is_prelude() {
            self.edges.push(ResolvedEdge { from: self.symbol_key(from), to: self.symbol_key(to), link });
        }
    }
}

impl<'p> Resolver<'p> {
    fn new(project: &'p Project, file: &'p File) -> Self {
        Self {
            project,
            earlier: None,
            home: file,
            home_values: vec![None; file.facts.exprs.len()],
            other_values: FxHashMap::default(),
            names: FxHashMap::default(),
            hierarchies: FxHashMap::default(),
            outside_extensions: FxHashMap::default(),
            extension_functions: FxHashMap::default(),
            lost_imports: FxHashMap::default(),
            skipped_files: OnceCell::new(),
            included_files: None,
            call_shapes: OnceCell::new(),
            keys_read: FxHashSet::with_capacity_and_hasher(file.facts.sites.len(), FxBuildHasher),
            files_used: FxHashSet::default(),
            depth: 0,
            edges: Vec::new(),
            findings: Findings::default(),
        }
    }
}
