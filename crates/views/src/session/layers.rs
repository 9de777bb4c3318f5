//! What can be drawn besides code: actions and changes above it; components and users' own nodes below.

use super::view::{Entity, SessionView};
use crate::layout::{self, ROW};
use sightline_model::page::{Drawing, DrawnEdge, DrawnNode};
use sightline_model::text::{folder_of, shorten};
use sightline_model::*;
use sightline_query::Result;

const MAX_IN_A_BAND: usize = 6;
const GAP: i32 = 24;

/// A row of nodes over (-1) or under (1) all that is drawn.
fn add_band(drawing: &mut Drawing, side: i32, mut nodes: Vec<DrawnNode>) {
    let mut met = std::collections::HashSet::new();
    nodes.retain(|node| met.insert(node.id.clone()));
    nodes.truncate(MAX_IN_A_BAND);
    let edge = drawing.nodes.iter().map(|node| node.y * side).max().unwrap_or(0);
    for (row, nodes) in (0..).zip(nodes.chunks(3)) {
        let mut x = -nodes.iter().map(|node| node.width + GAP).sum::<i32>() / 2;
        for node in nodes {
            drawing.nodes.push(DrawnNode {
                x: x + (node.width + GAP) / 2,
                y: side * (edge + (2 + row) * ROW),
                ..node.clone()
            });
            x += node.width + GAP;
        }
    }
}

fn link(from: impl ToString, to: impl ToString, kind: &str) -> DrawnEdge {
    DrawnEdge { title: kind.into(), ..layout::edge(from, to, &["free", "aside"]) }
}

impl<'a> SessionView<'a> {
    pub fn add_layers(&self, drawing: &mut Drawing, middle: &[Entity<'a>]) -> Result<()> {
        let (layer, shows) = (&self.projection.layer(), |name: &str| self.address.lists("layers", name));
        let middle = &middle[..middle.len().min(10)];
        let targeting = middle.iter().flat_map(|it| {
            layer.edges_into(it.id, self.step).rev().filter(|edge| edge.kind == EdgeKind::Targets).take(12)
        });
        let mut sources: Vec<(&Edge, &Node)> =
            targeting.filter_map(|edge| Some((edge, layer.node(edge.from, self.step)?))).collect();
        sources.sort_by_key(|(edge, _)| std::cmp::Reverse(edge.step));
        for (name, node_type, class) in
            [("changes", NodeType::CodeChange, "change"), ("actions", NodeType::AgentAction, "action")]
        {
            let mut band = Vec::new();
            for &(edge, node) in sources.iter().filter(|(_, node)| shows(name) && node.kind.node_type() == node_type) {
                let step = edge.step.unwrap_or(0);
                let led_to =
                    layer.edges_from(node.id, self.step).filter(|it| it.kind == EdgeKind::LeadsTo && shows("changes"));
                let led_to: Vec<DrawnEdge> = led_to.map(|it| link(node.id, it.to, "LEADS_TO")).collect();
                drawing.edges.extend(if led_to.is_empty() { vec![link(node.id, edge.to, "TARGETS")] } else { led_to });
                let label = format!("{step} {}", node.kind.as_str());
                band.push(DrawnNode {
                    title: node.name.replace('`', ""),
                    href: self.to_step(step).into(),
                    ..layout::node(node.id, label, &[class])
                });
            }
            add_band(drawing, -1, band);
        }
        let mut below = Vec::new();
        for (entity, path) in middle.iter().filter_map(|it| Some((it, it.path.filter(|_| shows("components"))?))) {
            let module = if folder_of(path).is_empty() { "." } else { folder_of(path) };
            for name in [module]
                .into_iter()
                .chain(self.code.iter().flat_map(|code| code.routes_of(entity.id)).map(String::as_str))
            {
                let href = crate::Address::at("/map")
                    .with("repository", &self.projection.repository)
                    .with("path", folder_of(path))
                    .into();
                below.push(DrawnNode {
                    href,
                    title: name.into(),
                    ..layout::node(format!("component:{name}"), shorten(name, 30), &["component"])
                });
                drawing.edges.push(link(entity.id, format!("component:{name}"), "BELONGS_TO"));
            }
        }
        below.extend(self.custom_nodes(drawing, middle)?);
        add_band(drawing, 1, below);
        let Drawing { nodes, edges, .. } = drawing;
        let mut met = std::collections::HashSet::new();
        edges.retain(|edge| {
            [&edge.from, &edge.to].iter().all(|&end| nodes.iter().any(|it| it.id == *end))
                && met.insert((edge.from.clone(), edge.to.clone()))
        });
        Ok(())
    }

    pub fn instances(&self) -> Result<Vec<Instance>> {
        self.reader.wait(self.reader.instances(&self.projection.repository))
    }

    fn custom_nodes(&self, drawing: &mut Drawing, middle: &[Entity<'a>]) -> Result<Vec<DrawnNode>> {
        let (instances, mut nodes) = (self.instances()?, Vec::new());
        let in_middle =
            |end: &str| middle.iter().find(|it| Instance::end_means(end, &it.target())).map(|it| it.id.to_string());
        for (relation, ends) in instances.iter().filter_map(|it| Some((it, [it.from.as_ref()?, it.to.as_ref()?]))) {
            if ends.iter().all(|end| in_middle(end).is_none()) {
                continue;
            }
            let [from, to] = ends.map(|end| {
                in_middle(end).unwrap_or_else(|| {
                    let properties = instances.iter().filter(|it| it.spelling() == *end).flat_map(|it| &it.properties);
                    let title =
                        properties.fold(end.clone(), |title, (name, value)| format!("{title}\n{name}: {value}"));
                    let href = crate::Address::at("/search").with("q", end.rsplit(':').next().unwrap_or(end)).into();
                    nodes.push(DrawnNode {
                        title,
                        href,
                        ..layout::node(format!("custom:{end}"), shorten(end, 30), &["custom"])
                    });
                    format!("custom:{end}")
                })
            });
            drawing.edges.push(DrawnEdge { label: relation.type_name.clone(), ..link(from, to, &relation.type_name) });
        }
        Ok(nodes)
    }
}
