//! What can be drawn besides code: actions and changes above it; components and users' own nodes below.

use crate::{Entity, Overlay, View};
use rustc_hash::FxHashSet;
use sightline_layout::{self as layout, Band};
use sightline_model::drawing::{Drawing, DrawnEdge, DrawnNode};
use sightline_model::text::{folder_of, shorten};
use sightline_model::*;

const MAX_IN_A_BAND: usize = 6;
const MAX_SUBJECTS: usize = 10;
const MAX_STEPS_OF_A_SUBJECT: usize = 12;

fn add_band(drawing: &mut Drawing, band: Band, mut nodes: Vec<DrawnNode>) {
    let mut met = FxHashSet::default();
    nodes.retain(|node| met.insert(node.id.clone()));
    nodes.truncate(MAX_IN_A_BAND);
    layout::add_band(&mut drawing.nodes, band, &nodes);
}

fn link(from: impl ToString, to: impl ToString, relation: &str) -> DrawnEdge {
    DrawnEdge { title: relation.into(), ..layout::edge(from, to, &["free", "aside"]) }
}

impl<'a> View<'a> {
    pub(super) fn add_overlays(&self, drawing: &mut Drawing, middle: &[Entity<'a>]) {
        let middle = &middle[..middle.len().min(MAX_SUBJECTS)];
        if self.shows(Overlay::Changes) {
            let changes = self.step_nodes(&mut drawing.edges, middle, NodeType::CodeChange, "change");
            add_band(drawing, Band::Above, changes);
        }
        if self.shows(Overlay::Actions) {
            let actions = self.step_nodes(&mut drawing.edges, middle, NodeType::AgentAction, "action");
            add_band(drawing, Band::Above, actions);
        }
        let mut below = Vec::new();
        if self.shows(Overlay::Components) {
            below = self.component_nodes(&mut drawing.edges, middle);
        }
        below.extend(self.custom_nodes(&mut drawing.edges, middle));
        add_band(drawing, Band::Below, below);

        // A band may have had no room for an edge's end.
        let drawn: FxHashSet<&String> = drawing.nodes.iter().map(|node| &node.id).collect();
        let mut met = FxHashSet::default();
        drawing.edges.retain(|DrawnEdge { from, to, .. }| {
            drawn.contains(from) && drawn.contains(to) && met.insert((from.clone(), to.clone()))
        });
    }

    fn shows(&self, overlay: Overlay) -> bool {
        self.selection.settings.overlays.contains(&overlay)
    }

    /// The actions, or the changes, that aim at the middle; the latest first.
    fn step_nodes(
        &self,
        edges: &mut Vec<DrawnEdge>,
        middle: &[Entity<'a>],
        node_type: NodeType,
        class: &str,
    ) -> Vec<DrawnNode> {
        let layer = self.layer();
        let targeting = middle.iter().flat_map(|entity| {
            let latest_first = layer.edges_into(entity.id, self.step).rev();
            latest_first.filter(|edge| edge.kind == EdgeKind::Targets).take(MAX_STEPS_OF_A_SUBJECT)
        });
        let mut sources: Vec<(&Edge, &Node)> =
            targeting.filter_map(|edge| Some((edge, layer.node(edge.from, self.step)?))).collect();
        sources.retain(|(_, node)| node.kind.node_type() == node_type);
        sources.sort_by_key(|(edge, _)| std::cmp::Reverse(edge.step));
        let drawn = |(edge, node): (&Edge, &Node)| {
            let is_drawn_change = |it: &&Edge| it.kind == EdgeKind::LeadsTo && self.shows(Overlay::Changes);
            let changes: Vec<&Edge> = layer.edges_from(node.id, self.step).filter(is_drawn_change).collect();
            let followed = if changes.is_empty() { vec![edge] } else { changes };
            edges.extend(followed.into_iter().map(|it| link(node.id, it.to, it.kind.as_str())));
            let step = edge.step.unwrap_or(0);
            DrawnNode {
                title: node.name.replace('`', ""),
                href: self.selection.at_step(step).href(),
                ..layout::node(node.id, format!("{step} {}", node.kind.as_str()), &[class])
            }
        };
        sources.into_iter().map(drawn).collect()
    }

    fn component_nodes(&self, edges: &mut Vec<DrawnEdge>, middle: &[Entity<'a>]) -> Vec<DrawnNode> {
        let mut nodes = Vec::new();
        for (entity, folder) in middle.iter().filter_map(|it| Some((it, folder_of(it.path?)))) {
            let href = crate::Address::of_code(&self.projection.repository, folder).href();
            let routes = self.repository.iter().flat_map(|it| it.routes_of(entity.id)).map(String::as_str);
            for name in [if folder.is_empty() { "." } else { folder }].into_iter().chain(routes) {
                let node = layout::node(format!("component:{name}"), shorten(name, 30), &["component"]);
                edges.push(link(entity.id, &node.id, EdgeKind::BelongsTo.as_str()));
                nodes.push(DrawnNode { href: href.clone(), title: name.into(), ..node });
            }
        }
        nodes
    }

    fn custom_nodes(&self, edges: &mut Vec<DrawnEdge>, middle: &[Entity<'a>]) -> Vec<DrawnNode> {
        let instances = &self.annotations.instances;
        let in_middle = |end: &str| middle.iter().find(|it| Instance::end_means(end, &it.target()));
        let mut nodes = Vec::new();
        for (relation, from, to) in instances.iter().filter_map(|it| Some((it, it.from.as_ref()?, it.to.as_ref()?))) {
            if in_middle(from).or(in_middle(to)).is_none() {
                continue;
            }
            let mut node_id = |end: &str| match in_middle(end) {
                Some(entity) => entity.id.to_string(),
                None => {
                    let node = custom_node(end, instances);
                    let id = node.id.clone();
                    nodes.push(node);
                    id
                }
            };
            let edge = link(node_id(from), node_id(to), &relation.type_name);
            edges.push(DrawnEdge { label: relation.type_name.clone(), ..edge });
        }
        nodes
    }
}

fn custom_node(spelling: &str, instances: &[Instance]) -> DrawnNode {
    let properties = instances.iter().filter(|it| it.spelling() == spelling).flat_map(|it| &it.properties);
    DrawnNode {
        title: properties.fold(spelling.into(), |title, (name, value)| format!("{title}\n{name}: {value}")),
        href: format!("/search?q={}", url_encode(spelling.rsplit(':').next().unwrap_or(spelling))),
        ..layout::node(format!("custom:{spelling}"), shorten(spelling, 30), &["custom"])
    }
}
