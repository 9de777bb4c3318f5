//! A drawing as lists, for the keyboard and for screen readers.

use sightline_model::page::{Block, Drawing, DrawnEdge, DrawnNode, Label};

pub(super) fn blocks(Drawing { nodes, edges, .. }: &Drawing) -> Vec<Block> {
    let name = |id: &str| nodes.iter().find(|node| node.id == id).map_or("", |node| &node.label);
    let about = |title: &str| Label::from(title.replace('\n', " · ")).class("muted");
    let node = |node: &DrawnNode| {
        [Label::from(&node.label).href(&node.href), about(&node.title)]
            .into_iter()
            .chain(node.actions.clone())
            .collect()
    };
    let edge = |edge: &DrawnEdge| {
        vec![Label::from(format!("{} → {}", name(&edge.from), name(&edge.to))).href(&edge.href), about(&edge.title)]
    };
    let is_box = |node: &&DrawnNode| node.classes.iter().any(|class| class == "file");
    [
        ("Nodes", nodes.iter().filter(|it| !is_box(it)).map(node).collect()),
        ("Relations", edges.iter().map(edge).collect()),
    ]
    .map(|(title, rows)| Block::Group(String::new(), title.into(), vec![Block::Rows(String::new(), rows)]))
    .into()
}
