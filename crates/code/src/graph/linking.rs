//! Gives changed files their nodes, and files that are resolved anew their edges.

use super::{CodeGraph, Replaced, Resolution};
use crate::facts::Flags;
use crate::project::{DefRef, File, FileId, Project};
use crate::resolve::{self, EdgeData, Findings, ResolvedEdge, SymbolKey};
use petgraph::stable_graph::{NodeIndex, StableDiGraph};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// So that the edges of a large project are not held twice.
const BATCH: usize = 256;

type Resolved = Vec<(FileId, (Vec<ResolvedEdge>, Findings))>;

/// The parts of the graph that are written while the project is being read.
struct Linker<'g> {
    links: &'g mut StableDiGraph<DefRef, EdgeData>,
    nodes: &'g mut FxHashMap<SymbolKey, NodeIndex>,
    resolutions: &'g mut FxHashMap<FileId, Arc<Resolution>>,
}

impl CodeGraph {
    /// Linking is the work of one core, so each batch is linked while the next is resolved.
    pub(super) fn relink(&mut self, replaced: &Replaced, stale: &[Arc<File>]) {
        let Self { project, links, nodes, resolutions, .. } = self;
        let mut linker = Linker { links, nodes, resolutions };
        let mut batches = stale.chunks(BATCH);
        let mut resolve_next = || resolve_batch(project, batches.next().unwrap_or_default());
        let ((), mut unlinked) = rayon::join(|| linker.replace_nodes(project, replaced), &mut resolve_next);
        while !unlinked.is_empty() {
            ((), unlinked) = rayon::join(|| linker.add_edges(unlinked), &mut resolve_next);
        }
    }
}

fn resolve_batch(project: &Project, batch: &[Arc<File>]) -> Resolved {
    // Files differ so much in size that each is handed out by itself.
    batch.par_iter().with_max_len(1).map(|file| (file.id, resolve::resolve(project, file))).collect()
}

fn symbols(file: &File) -> impl Iterator<Item = (SymbolKey, DefRef)> {
    let ids = file.facts.def_ids().filter(|&def| file.facts.def(def).is(Flags::SYMBOL));
    ids.map(|def| (SymbolKey { file: file.id, key: file.facts.def(def).key }, DefRef { file: file.id, def }))
}

impl Linker<'_> {
    /// Keeps the node of each symbol that survived, and with it the edges that other files hold to it.
    fn replace_nodes(&mut self, project: &Project, replaced: &Replaced) {
        if self.nodes.is_empty() {
            self.make_room_for(project);
        }
        for (&id, old) in replaced {
            let mut gone: FxHashMap<SymbolKey, DefRef> = old.iter().flat_map(|file| symbols(file)).collect();
            for (key, def) in project.get(id).into_iter().flat_map(|file| symbols(file)) {
                gone.remove(&key);
                let node = *self.nodes.entry(key).or_insert_with(|| self.links.add_node(def));
                self.links[node] = def;
            }
            for node in gone.keys().filter_map(|key| self.nodes.remove(key)) {
                self.links.remove_node(node);
            }
        }
    }

    /// Growing by doubling would touch twice the memory. At most about every second site makes an edge.
    fn make_room_for(&mut self, project: &Project) {
        let definitions: usize = project.files().map(|file| file.facts.defs.len()).sum();
        let sites: usize = project.files().map(|file| file.facts.sites.len()).sum();
        self.nodes.reserve(definitions);
        self.links.reserve_nodes(definitions);
        self.links.reserve_edges(sites / 2);
    }

    fn add_edges(&mut self, resolved: Resolved) {
        for (file, (edges, findings)) in resolved {
            let add = |edge: &ResolvedEdge| {
                Some(self.links.add_edge(*self.nodes.get(&edge.from)?, *self.nodes.get(&edge.to)?, edge.link))
            };
            let edges = edges.iter().filter_map(add).collect();
            self.resolutions.insert(file, Arc::new(Resolution { edges, findings }));
        }
    }
}
