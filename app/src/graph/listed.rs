//! A drawing as lists, for the keyboard and for screen readers.

use crate::erasing::Erase;
use crate::parts::*;
use sightline_model::drawing::{Drawing, DrawnEdge, DrawnNode};

pub(super) fn lists(Drawing { nodes, edges, .. }: &Drawing) -> Slot {
    let name = |id: &str| nodes.iter().find(|node| node.id == id).map_or("", |node| &node.label);
    let about = |title: &str| muted(&title.replace('\n', " · "));
    let leading =
        |name: &str, href: &str| if href.is_empty() { text(name) } else { anchor("", href.into(), None, prose(name)) };
    let node = |node: &DrawnNode| {
        let actions =
            node.actions.iter().map(|action| anchor("button", action.href.clone(), None, action.text.clone().erased()));
        row([leading(&node.label, &node.href), about(&node.title)].into_iter().chain(actions).collect())
    };
    let edge = |edge: &DrawnEdge| {
        row(vec![leading(&format!("{} → {}", name(&edge.from), name(&edge.to)), &edge.href), about(&edge.title)])
    };
    any_of([
        section("Nodes", list("rows", nodes.iter().filter(|node| !node.is_box()).map(node).collect())),
        section("Relations", list("rows", edges.iter().map(edge).collect())),
    ])
}
