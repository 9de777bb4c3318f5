//! Inside one function: its variables and conditions, and where their values go.

use super::view::{Entity, SessionView};
use crate::blocks::*;
use crate::layout;
use sightline_model::page::{Block, Drawing, DrawnEdge, DrawnNode};
use sightline_model::text::shorten;
use sightline_model::{EdgeKind, NodeId};
use std::collections::BTreeSet;

const MAX_NODES: usize = 40;

impl<'a> SessionView<'a> {
    pub fn inside(&self, entity: Entity<'a>) -> (Drawing, Vec<Block>) {
        let title = Block::Heading(2, vec![muted("Inside"), code(entity.name)]);
        let out = buttons([button("Zoom out", self.to_entity(entity.id), false)]);
        let Some((symbol, text)) = self.symbol(entity).zip(self.text(entity)) else {
            return (
                Drawing::default(),
                vec![title, out, aside("Its source is not known, so its variables are not either.")],
            );
        };
        let (detail, tracked) =
            (symbol.detail(&text, &self.projection.repository), self.address.parsed::<NodeId>("track"));
        let flows: Vec<_> = detail.edges.iter().filter(|edge| edge.kind == EdgeKind::FlowsTo).collect();
        let mut reached: BTreeSet<NodeId> = tracked.into_iter().collect();
        while let Some(edge) = flows.iter().find(|edge| reached.contains(&edge.from) && !reached.contains(&edge.to)) {
            reached.insert(edge.to);
        }
        let track =
            |id: NodeId| self.address.with("track", if tracked == Some(id) { String::new() } else { id.to_string() });
        let own = detail.nodes.iter().map(|node| {
            let classes = [node.kind.as_str(), if reached.contains(&node.id) { "touched" } else { "" }];
            DrawnNode {
                title: format!("{} · {}", node.name, node.kind.as_str()),
                href: track(node.id).into(),
                ..layout::node(node.id, shorten(&node.name, 26), &classes)
            }
        });
        let callees: BTreeSet<NodeId> =
            flows.iter().map(|edge| edge.to).filter(|&id| detail.nodes.iter().all(|it| it.id != id)).collect();
        let mut nodes: Vec<DrawnNode> =
            own.chain(callees.into_iter().filter_map(|id| Some(self.drawn(self.entity(id)?)))).collect();
        nodes.sort_by_key(|node| !node.id.parse().is_ok_and(|id| reached.contains(&id)));
        let cut =
            format!("{MAX_NODES} of {} nodes are drawn. Track a variable to see all that it reaches.", nodes.len());
        let cut = (nodes.len() > MAX_NODES).then(|| aside(cut));
        nodes.truncate(MAX_NODES);
        let mut met = BTreeSet::new();
        let edges = flows.iter().filter(|edge| edge.from != edge.to && met.insert((edge.from, edge.to))).map(|edge| {
            DrawnEdge {
                title: format!("line {} · {}", edge.line.unwrap_or(0), edge.reason),
                ..layout::edge(edge.from, edge.to, &[if reached.contains(&edge.from) { "lit" } else { "" }])
            }
        });
        let legend = ["variable", "condition"].map(|class| label(class).class(class)).into();
        let drawing = Drawing { legend, ..layout::layered(nodes, edges.collect()) };

        let lit: BTreeSet<u32> = flows
            .iter()
            .filter(|edge| reached.contains(&edge.from) || tracked == Some(edge.to))
            .filter_map(|edge| edge.line)
            .collect();
        let variables = detail
            .nodes
            .iter()
            .filter(|it| it.kind == sightline_model::SymbolKind::Variable)
            .map(|it| button(format!("`{}`", it.name), track(it.id), tracked == Some(it.id)));
        let guards = detail.guards.iter().filter_map(|(&(callee, line), guard)| {
            Some(vec![self.link(self.entity(callee)?), muted(format!("line {line}")), muted(format!("when `{guard}`"))])
        });
        let blocks = [
            Some(title),
            Some(out),
            cut,
            section("Track a variable", [buttons(variables)]),
            section(
                "Source",
                source(symbol.path(), &text, symbol.lines(), |line| if lit.contains(&line) { "lit" } else { "" }),
            ),
            section("Guarded calls", rows(guards, 30)),
        ];
        (drawing, blocks.into_iter().flatten().collect())
    }
}
