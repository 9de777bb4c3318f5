//! A session's graph through all of its steps, indexed so that a question costs no more than its answer.

use crate::{Edge, EdgeKey, EdgeKind, Graph, Node, NodeId, SessionFacts, SymbolKind};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What one step did to the graph. Each list is sorted by key, and has a key at most once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GraphChange {
    /// New nodes, and new versions of known ones. A node is never removed: a deleted symbol stays, marked.
    pub nodes: Vec<Arc<Node>>,
    pub edges: Vec<Arc<Edge>>,
    pub removed_edges: Vec<EdgeKey>,
}

/// A version of a node or an edge, which holds from one step until just before another.
#[derive(Clone, Debug, PartialEq)]
pub struct Span<T> {
    pub from: u32,
    pub until: Option<u32>,
    pub item: Arc<T>,
}

impl<T> Span<T> {
    pub fn holds_at(&self, step: u32) -> bool {
        self.from <= step && self.until.is_none_or(|until| step < until)
    }
}

/// Which end of its edges a node is asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Side {
    Callers,
    Callees,
}

#[derive(Clone, Debug, Default)]
pub struct Layer {
    /// Both in the order of their steps.
    nodes: Vec<Span<Node>>,
    edges: Vec<Span<Edge>>,
    /// For each step, the positions of the versions that it ended.
    endings: Vec<Endings>,
    versions: Index<NodeId>,
    incoming: Index<NodeId>,
    outgoing: Index<NodeId>,
    /// The first version of each symbol.
    by_kind: Index<SymbolKind>,
    open_edges: FxHashMap<EdgeKey, usize>,
}

/// Positions, in rising order.
type Index<K> = FxHashMap<K, Vec<usize>>;

#[derive(Clone, Debug, Default)]
struct Endings {
    nodes: Vec<usize>,
    edges: Vec<usize>,
}

fn positions<'i, K: Eq + std::hash::Hash>(index: &'i Index<K>, key: &K) -> &'i [usize] {
    index.get(key).map_or(&[], Vec::as_slice)
}

fn forget<K: Eq + std::hash::Hash>(index: &mut Index<K>, key: K, position: usize) {
    index.entry(key).or_default().pop_if(|last| *last == position);
}

impl Layer {
    /// Takes the next step's change.
    pub(crate) fn push(&mut self, change: &GraphChange) {
        let step = self.endings.len() as u32 + 1;
        let mut endings = Endings::default();
        for node in &change.nodes {
            let versions = self.versions.entry(node.id).or_default();
            match (versions.last(), node.kind.symbol()) {
                (Some(&earlier), _) => endings.nodes.push(earlier),
                (None, Some(kind)) => self.by_kind.entry(kind).or_default().push(self.nodes.len()),
                (None, None) => {}
            }
            versions.push(self.nodes.len());
            self.nodes.push(Span { from: step, until: None, item: node.clone() });
        }
        endings.edges.extend(change.removed_edges.iter().filter_map(|key| self.open_edges.remove(key)));
        for edge in &change.edges {
            let position = self.edges.len();
            endings.edges.extend(self.open_edges.insert(edge.key(), position));
            self.incoming.entry(edge.to).or_default().push(position);
            self.outgoing.entry(edge.from).or_default().push(position);
            self.edges.push(Span { from: step, until: None, item: edge.clone() });
        }
        endings.nodes.iter().for_each(|&position| self.nodes[position].until = Some(step));
        endings.edges.iter().for_each(|&position| self.edges[position].until = Some(step));
        self.endings.push(endings);
    }

    /// Takes back every step after `kept`.
    pub(crate) fn truncate(&mut self, kept: u32) {
        while let Some(Span { item: node, .. }) = self.nodes.pop_if(|span| span.from > kept) {
            forget(&mut self.versions, node.id, self.nodes.len());
            if let Some(kind) = node.kind.symbol() {
                forget(&mut self.by_kind, kind, self.nodes.len());
            }
        }
        while let Some(Span { item: edge, .. }) = self.edges.pop_if(|span| span.from > kept) {
            forget(&mut self.incoming, edge.to, self.edges.len());
            forget(&mut self.outgoing, edge.from, self.edges.len());
            self.open_edges.remove(&edge.key());
        }
        for endings in self.endings.drain(kept as usize..) {
            for position in endings.nodes {
                if let Some(span) = self.nodes.get_mut(position) {
                    span.until = None;
                }
            }
            for position in endings.edges {
                if let Some(span) = self.edges.get_mut(position) {
                    span.until = None;
                    self.open_edges.insert(span.item.key(), position);
                }
            }
        }
    }

    /// The versions of nodes that began or ended after a step. One that did both comes twice.
    pub fn nodes_altered_after(&self, step: u32) -> impl Iterator<Item = &Span<Node>> {
        let ended = self.endings.iter().skip(step as usize).flat_map(|it| &it.nodes).map(|&it| &self.nodes[it]);
        self.nodes[self.nodes.partition_point(|span| span.from <= step)..].iter().chain(ended)
    }

    /// The same for edges.
    pub fn edges_altered_after(&self, step: u32) -> impl Iterator<Item = &Span<Edge>> {
        let ended = self.endings.iter().skip(step as usize).flat_map(|it| &it.edges).map(|&it| &self.edges[it]);
        self.edges[self.edges.partition_point(|span| span.from <= step)..].iter().chain(ended)
    }

    /// How many versions of nodes and edges it has.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.edges.len()
    }

    pub fn node(&self, id: NodeId, step: u32) -> Option<&Node> {
        let versions = positions(&self.versions, &id);
        let begun = versions.partition_point(|&position| self.nodes[position].from <= step);
        Some(&self.nodes[versions[begun.checked_sub(1)?]].item)
    }

    pub fn facts(&self, id: NodeId, step: u32) -> Option<&SessionFacts> {
        self.node(id, step)?.session.as_deref()
    }

    /// In the order in which they appeared.
    pub fn of_kind(&self, kind: SymbolKind, step: u32) -> impl Iterator<Item = &Node> {
        let firsts = positions(&self.by_kind, &kind).iter().map(|&position| &self.nodes[position]);
        firsts.take_while(move |first| first.from <= step).filter_map(move |first| match first.holds_at(step) {
            true => Some(&*first.item),
            false => self.node(first.item.id, step),
        })
    }

    pub fn nodes(&self, step: u32) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |span| span.holds_at(step)).map(|span| &*span.item)
    }

    /// Every version of the edges on one side of a node, oldest first.
    pub fn edge_spans(&self, id: NodeId, side: Side) -> impl DoubleEndedIterator<Item = &Span<Edge>> {
        let index = match side {
            Side::Callers => &self.incoming,
            Side::Callees => &self.outgoing,
        };
        positions(index, &id).iter().map(|&position| &self.edges[position])
    }

    pub fn edges(&self, id: NodeId, side: Side, step: u32) -> impl DoubleEndedIterator<Item = &Edge> {
        self.edge_spans(id, side).filter(move |span| span.holds_at(step)).map(|span| &*span.item)
    }

    pub fn edges_into(&self, id: NodeId, step: u32) -> impl DoubleEndedIterator<Item = &Edge> {
        self.edges(id, Side::Callers, step)
    }

    pub fn edges_from(&self, id: NodeId, step: u32) -> impl DoubleEndedIterator<Item = &Edge> {
        self.edges(id, Side::Callees, step)
    }

    /// The steps that read or changed a symbol, in order.
    pub fn steps_touching(&self, id: NodeId, until: u32) -> Vec<u32> {
        let targeting = self.edges_into(id, until).filter(|edge| edge.kind == EdgeKind::Targets);
        let mut steps: Vec<u32> = targeting.filter_map(|edge| edge.step).collect();
        steps.dedup();
        steps
    }

    pub fn graph(&self, step: u32) -> Graph {
        let mut nodes: Vec<Node> = self.nodes(step).cloned().collect();
        let holding = self.edges.iter().filter(|span| span.holds_at(step));
        let mut edges: Vec<Edge> = holding.map(|span| Edge::clone(&span.item)).collect();
        nodes.sort_unstable_by_key(|node| node.id);
        edges.sort_unstable_by_key(Edge::key);
        Graph { nodes, edges, skipped: Vec::new() }
    }
}
