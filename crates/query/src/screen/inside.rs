//! Inside one function: its variables and conditions, and where their values go.

use super::Panels;
use super::excerpt::excerpt;
use sightline_layout as layout;
use sightline_model::drawing::{Drawing, DrawnEdge, DrawnNode, LegendKey};
use sightline_model::text::shorten;
use sightline_model::{Edge, EdgeKind, Node, NodeId, SymbolKind};
use sightline_screen::Entity;
use sightline_screen::panels::{FunctionBody, GuardedCall, InsidePanel, LineMark};
use std::collections::BTreeSet;

const MAX_NODES: usize = 40;

/// The tracked variable, and all that its value goes into.
fn reached_from(tracked: Option<NodeId>, flows: &[&Edge]) -> BTreeSet<NodeId> {
    let mut reached: BTreeSet<NodeId> = tracked.into_iter().collect();
    while let Some(edge) = flows.iter().find(|edge| reached.contains(&edge.from) && !reached.contains(&edge.to)) {
        reached.insert(edge.to);
    }
    reached
}

fn drawn_flows(flows: &[&Edge], reached: &BTreeSet<NodeId>) -> Vec<DrawnEdge> {
    let mut met = BTreeSet::new();
    let distinct = flows.iter().filter(|edge| edge.from != edge.to && met.insert((edge.from, edge.to)));
    let drawn = distinct.map(|edge| DrawnEdge {
        title: format!("line {} · {}", edge.line.unwrap_or(0), edge.reason),
        ..layout::edge(edge.from, edge.to, &[if reached.contains(&edge.from) { "lit" } else { "" }])
    });
    drawn.collect()
}

impl<'a> Panels<'a, '_> {
    pub(super) fn inside(&self, function: Entity<'a>) -> (Drawing, InsidePanel) {
        let view = self.view;
        let Some((symbol, text)) = self.symbol(function).zip(self.text(function)) else {
            return (Drawing::default(), InsidePanel { function: function.named(), body: None });
        };
        let detail = symbol.detail(&text, &view.projection.repository);
        let tracked = view.selection.tracked;
        let flows: Vec<&Edge> = detail.edges.iter().filter(|edge| edge.kind == EdgeKind::FlowsTo).collect();
        let reached = reached_from(tracked, &flows);
        let mut nodes = self.inner_nodes(&detail.nodes, &flows, &reached);
        let all_nodes = nodes.len();
        nodes.truncate(MAX_NODES);

        let tracked_flows = flows.iter().filter(|edge| reached.contains(&edge.from) || tracked == Some(edge.to));
        let lines: BTreeSet<u32> = tracked_flows.filter_map(|edge| edge.line).collect();
        let variables = detail.nodes.iter().filter(|it| it.kind == SymbolKind::Variable);
        let guarded_calls = detail.guards.iter().filter_map(|(&(callee, line), guard)| {
            Some(GuardedCall { callee: view.entity(callee)?.named(), line, guard: guard.clone() })
        });
        let body = FunctionBody {
            nodes: all_nodes,
            drawn_nodes: nodes.len(),
            variables: variables.map(|it| (it.id, it.name.clone())).collect(),
            excerpt: excerpt(symbol.path(), &text, symbol.lines(), |line| {
                lines.contains(&line).then_some(LineMark::Subject)
            }),
            guarded_calls: guarded_calls.collect(),
        };
        let legend = [SymbolKind::Variable, SymbolKind::Condition].map(|it| LegendKey::new(it.as_str(), it.as_str()));
        let drawing = Drawing { legend: legend.into(), ..layout::layered(nodes, drawn_flows(&flows, &reached)) };
        (drawing, InsidePanel { function: function.named(), body: Some(body) })
    }

    /// Its own nodes and the callees that take their values; first those that the tracked value reaches.
    fn inner_nodes(&self, own: &[Node], flows: &[&Edge], reached: &BTreeSet<NodeId>) -> Vec<DrawnNode> {
        let view = self.view;
        let drawn = |node: &Node| {
            let classes = [node.kind.as_str(), if reached.contains(&node.id) { "touched" } else { "" }];
            DrawnNode {
                title: format!("{} · {}", node.name, node.kind.as_str()),
                href: view.selection.toggling_track(node.id).href(),
                ..layout::node(node.id, shorten(&node.name, 26), &classes)
            }
        };
        let callees: BTreeSet<NodeId> =
            flows.iter().map(|edge| edge.to).filter(|&id| own.iter().all(|it| it.id != id)).collect();
        let callees = callees.into_iter().filter_map(|id| Some((id, view.drawn(view.entity(id)?))));
        let mut nodes: Vec<(NodeId, DrawnNode)> =
            own.iter().map(|node| (node.id, drawn(node))).chain(callees).collect();
        nodes.sort_by_key(|(id, _)| !reached.contains(id));
        nodes.into_iter().map(|(_, node)| node).collect()
    }
}
