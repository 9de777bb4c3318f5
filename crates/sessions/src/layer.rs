//! The session layer through all of its steps, indexed so that a question costs no more than its answer.

use rustc_hash::FxHashMap;
use sightline_model::{Edge, EdgeKind, Graph, Node, NodeId, SessionFacts, Span};

#[derive(Default)]
pub struct Layer {
    /// Each node's versions, in order.
    nodes: FxHashMap<NodeId, Vec<Span<Node>>>,
    edges: Vec<Span<Edge>>,
    incoming: FxHashMap<NodeId, Vec<u32>>,
    outgoing: FxHashMap<NodeId, Vec<u32>>,
    by_kind: FxHashMap<String, Vec<NodeId>>,
}

impl Layer {
    pub fn new(mut nodes: Vec<Span<Node>>, mut edges: Vec<Span<Edge>>) -> Self {
        let mut layer = Self::default();
        nodes.sort_unstable_by_key(|row| (row.from, row.item.id));
        for row in nodes {
            let versions = layer.nodes.entry(row.item.id).or_default();
            if versions.is_empty() {
                layer.by_kind.entry(row.item.kind.clone()).or_default().push(row.item.id);
            }
            versions.push(row);
        }
        // Oldest first, so that what arrives later is placed after what is already there.
        edges.sort_unstable_by_key(|Span { from, item, .. }| {
            (item.step, item.line, item.from, item.to, item.kind, *from)
        });
        for (position, row) in (0..).zip(&edges) {
            layer.incoming.entry(row.item.to).or_default().push(position);
            layer.outgoing.entry(row.item.from).or_default().push(position);
        }
        Self { edges, ..layer }
    }

    pub fn versions(&self, id: NodeId) -> &[Span<Node>] {
        self.nodes.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn node(&self, id: NodeId, step: u32) -> Option<&Node> {
        let versions = self.versions(id);
        let row = &versions[versions.partition_point(|row| row.from <= step).checked_sub(1)?];
        row.holds_at(step).then_some(&row.item)
    }

    pub fn facts(&self, id: NodeId, step: u32) -> Option<&SessionFacts> {
        self.node(id, step)?.session.as_deref()
    }

    /// In the order in which they appeared.
    pub fn of_kind(&self, kind: &str, step: u32) -> impl Iterator<Item = &Node> {
        self.by_kind.get(kind).into_iter().flatten().filter_map(move |&id| self.node(id, step))
    }

    pub fn nodes(&self, step: u32) -> impl Iterator<Item = &Node> {
        self.nodes.keys().filter_map(move |&id| self.node(id, step))
    }

    /// The edges into a node, or out of it, at any step.
    pub fn edge_rows(&self, id: NodeId, incoming: bool) -> impl DoubleEndedIterator<Item = &Span<Edge>> {
        let positions = if incoming { &self.incoming } else { &self.outgoing }.get(&id);
        positions.into_iter().flatten().map(|&position| &self.edges[position as usize])
    }

    pub fn edges_into(&self, id: NodeId, step: u32) -> impl DoubleEndedIterator<Item = &Edge> {
        self.edge_rows(id, true).filter(move |row| row.holds_at(step)).map(|row| &row.item)
    }

    pub fn edges_from(&self, id: NodeId, step: u32) -> impl DoubleEndedIterator<Item = &Edge> {
        self.edge_rows(id, false).filter(move |row| row.holds_at(step)).map(|row| &row.item)
    }

    /// The steps that read or changed a symbol, in order.
    pub fn steps_touching(&self, id: NodeId, until: u32) -> Vec<u32> {
        let mut steps: Vec<u32> = self
            .edges_into(id, until)
            .filter(|edge| edge.kind == EdgeKind::Targets)
            .filter_map(|edge| edge.step)
            .collect();
        steps.dedup();
        steps
    }

    pub fn graph(&self, step: u32) -> Graph {
        let mut nodes: Vec<Node> = self.nodes(step).cloned().collect();
        let mut edges: Vec<Edge> =
            self.edges.iter().filter(|row| row.holds_at(step)).map(|row| row.item.clone()).collect();
        nodes.sort_unstable_by_key(|node| node.id);
        edges.sort_unstable_by_key(|edge| (edge.from, edge.to, edge.kind));
        Graph { nodes, edges, skipped: Vec::new() }
    }
}
