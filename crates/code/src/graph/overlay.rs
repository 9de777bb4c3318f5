//! Relations that people have added or removed. They lie over the resolved edges, which stay as the source gives them.

use super::{CodeGraph, Symbol};
use crate::resolve::{Dispatch, EdgeData, Rule, SymbolKey};
use petgraph::Direction;
use sightline_model::EdgeKind;
use std::sync::Arc;

type Relation = (SymbolKey, SymbolKey, EdgeKind);

#[derive(Clone, Default, PartialEq)]
pub struct Overlay {
    added: Vec<Relation>,
    removed: Vec<Relation>,
}

impl Overlay {
    /// Says whether a relation holds. The latest word on it wins.
    pub fn set(&mut self, from: Symbol<'_>, to: Symbol<'_>, kind: EdgeKind, holds: bool) {
        let relation = (from.key(), to.key(), kind);
        [&mut self.added, &mut self.removed].into_iter().for_each(|list| list.retain(|it| *it != relation));
        if holds { &mut self.added } else { &mut self.removed }.push(relation);
    }
}

impl CodeGraph {
    /// Replaces the overlay, which must have been made from this graph's symbols. Returns whether it differs.
    pub fn set_overlay(&mut self, overlay: Overlay) -> bool {
        let differs = *self.overlay != overlay;
        self.overlay = Arc::new(overlay);
        differs
    }
}

impl<'g> Symbol<'g> {
    pub(super) fn is_cut_from(self, target: Symbol<'g>, kind: EdgeKind) -> bool {
        self.graph.overlay.removed.iter().any(|&it| it == (self.key(), target.key(), kind))
    }

    /// Such an edge has no call site, so it stands at the first line of its source.
    pub(super) fn added_edges(self, direction: Direction) -> impl Iterator<Item = (Symbol<'g>, EdgeData)> {
        let graph = self.graph;
        graph.overlay.added.iter().filter_map(move |&(from, to, kind)| {
            let (own, other) = if direction == Direction::Outgoing { (from, to) } else { (to, from) };
            let other = graph.symbol(graph.links[*graph.nodes.get(&other).filter(|_| own == self.key())?]);
            let line = if direction == Direction::Outgoing { self } else { other }.lines().0;
            Some((other, EdgeData { kind, rule: Rule::Corrected, line, dispatch: Dispatch::AnySubtype }))
        })
    }
}
