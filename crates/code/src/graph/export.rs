//! The whole graph as nodes and edges, in an order that depends on the files alone.

use super::{CodeGraph, Symbol};
use crate::resolve::Rule;
use rayon::prelude::*;
use sightline_model::{Edge, EdgeKind, Graph, Node, NodeId, RepositoryId};
use std::collections::BTreeSet;

/// Produces nodes and edges file by file, so that a large graph can be written without being held twice.
pub(super) struct Export<'g> {
    graph: &'g CodeGraph,
    repository: &'g RepositoryId,
    files: Vec<Symbol<'g>>,
    /// By the file's id, and then the definition's.
    ids: Vec<Vec<NodeId>>,
}

impl CodeGraph {
    pub(super) fn export<'g>(&'g self, repository: &'g RepositoryId) -> Export<'g> {
        let mut files: Vec<Symbol<'g>> = self.files().collect();
        files.sort_unstable_by_key(|file| file.path());
        let ids_in = |&file: &Symbol<'g>| {
            let mut ids = vec![NodeId::default(); file.file.facts.defs.len()];
            symbols(file).for_each(|symbol| ids[symbol.def.0 as usize] = symbol.id(repository));
            ids
        };
        let mut ids = vec![Vec::new(); self.project.slots()];
        for (file, own) in files.iter().zip(files.par_iter().map(ids_in).collect::<Vec<_>>()) {
            ids[file.file.id.0 as usize] = own;
        }
        Export { graph: self, repository, files, ids }
    }

    pub fn to_graph(&self, repository: &RepositoryId) -> Graph {
        let export = self.export(repository);
        let (shared_nodes, shared_edges) = export.shared();
        let nodes = export.files().iter().flat_map(|&file| export.nodes_of(file)).chain(shared_nodes).collect();
        let edges = export.files().iter().flat_map(|&file| export.edges_of(file)).chain(shared_edges).collect();
        Graph { nodes, edges, skipped: self.skipped() }
    }
}

fn symbols(file: Symbol<'_>) -> impl Iterator<Item = Symbol<'_>> {
    std::iter::once(file).chain(file.contents())
}

impl<'g> Export<'g> {
    pub fn files(&self) -> &[Symbol<'g>] {
        &self.files
    }

    fn id(&self, symbol: Symbol<'g>) -> NodeId {
        self.ids[symbol.file.id.0 as usize][symbol.def.0 as usize]
    }

    pub fn nodes_of(&self, file: Symbol<'g>) -> impl Iterator<Item = Node> {
        symbols(file).map(|symbol| symbol.node_with_id(self.id(symbol)))
    }

    /// What belongs to no one file: external dependencies and components.
    pub fn shared(&self) -> (Vec<Node>, Vec<Edge>) {
        let names: BTreeSet<&str> =
            self.files.iter().flat_map(|file| file.external_dependencies()).map(|it| it.0).collect();
        let components = self.graph.components(self.repository);
        let external = names.into_iter().map(|name| Node::external(self.repository, name));
        (external.chain(components.nodes).collect(), components.edges)
    }

    pub fn edges_of(&self, file: Symbol<'g>) -> impl Iterator<Item = Edge> {
        let external = file.external_dependencies().into_iter().map(move |(name, line)| {
            Rule::Import.edge(EdgeKind::DependsOn, self.id(file), NodeId::external(self.repository, name), line)
        });
        symbols(file).flat_map(|symbol| self.edges_at(symbol)).chain(external)
    }

    /// From what holds it, to what it uses, and from its guessed callers.
    fn edges_at(&self, symbol: Symbol<'g>) -> impl Iterator<Item = Edge> {
        let id = self.id(symbol);
        let parent = symbol.parent().filter(|_| symbol.extended_type().is_none());
        let contained = parent.map(|it| Edge::exact(EdgeKind::Contains, self.id(it), id, "defined inside"));
        let outgoing =
            symbol.outgoing().into_iter().map(move |it| it.rule.edge(it.kind, id, self.id(it.other), it.line));
        let mut guessed: Vec<_> = symbol.guessed_callers(false).filter(|&(.., rule)| rule != Rule::SameName).collect();
        guessed.sort_unstable_by_key(|&(caller, line, _)| (caller.path(), line, caller.def));
        guessed.dedup();
        let guessed =
            guessed.into_iter().map(move |(caller, line, rule)| rule.edge(EdgeKind::Calls, self.id(caller), id, line));
        contained.into_iter().chain(outgoing).chain(guessed)
    }
}

impl Rule {
    /// Line 0 stands for no line.
    pub fn edge(self, kind: EdgeKind, from: NodeId, to: NodeId, line: u32) -> Edge {
        Edge {
            line: (line > 0).then_some(line),
            confidence: self.confidence(),
            ..Edge::exact(kind, from, to, self.reason())
        }
    }
}
