//! A drawing as SVG, for where no script runs or nothing can be chosen. The style sheet colours it.

use crate::erasing::Erase;
use leptos::prelude::*;
use sightline_model::drawing::{Drawing, DrawnEdge, DrawnNode};

const HEIGHT: i32 = 30;
const PADDING: i32 = 7;

/// Left, top, right and bottom.
fn bounds<'a>(nodes: impl Iterator<Item = &'a DrawnNode>) -> [i32; 4] {
    let own = nodes.map(|it| [it.x - it.width / 2, it.y - HEIGHT / 2, it.x + it.width / 2, it.y + HEIGHT / 2]);
    own.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]).unwrap_or_default()
}

fn shape(node: &DrawnNode, [left, top, right, bottom]: [i32; 4], baseline: i32) -> AnyView {
    view! {
        <g class=node.classes.join(" ")>
            <rect x=left y=top width=right - left height=bottom - top rx="6" />
            <text x=left.midpoint(right) y=baseline>{node.label.clone()}</text>
        </g>
    }
    .erased()
}

fn curve(from: &DrawnNode, to: &DrawnNode) -> String {
    let side = if to.x >= from.x { 1 } else { -1 };
    let start = from.x + side * from.width / 2;
    let (end, bend) = match to.x == from.x {
        true if (1..70).contains(&(to.y - from.y)) => {
            return format!("M{} {}V{}", to.x, from.y + HEIGHT / 2, to.y - HEIGHT / 2);
        }
        true => (start, start + 30 + ((to.y - from.y).abs() / 8).min(35)),
        false => (to.x - side * to.width / 2, start.midpoint(to.x - side * to.width / 2)),
    };
    format!("M{start} {0}C{bend} {0} {bend} {1} {end} {1}", from.y, to.y)
}

pub(crate) fn picture(description: &'static str, drawing: &Drawing) -> AnyView {
    let (files, nodes): (Vec<_>, Vec<_>) = drawing.nodes.iter().partition(|node| node.is_box());
    let file = |file: &DrawnNode| {
        let [left, top, right, bottom] =
            bounds(nodes.iter().copied().filter(|it| it.parent.as_ref() == Some(&file.id)));
        shape(file, [left - PADDING, top - PADDING, right + PADDING, bottom + PADDING], top - 12)
    };
    let edge = |edge: &DrawnEdge| {
        let end = |id: &str| nodes.iter().find(|node| node.id == id);
        let class = format!("edge {}", edge.classes.join(" "));
        Some(view! { <path class=class d=curve(end(&edge.from)?, end(&edge.to)?) marker-end="url(#tip)" /> }.erased())
    };
    let shapes = files
        .into_iter()
        .map(file)
        .chain(nodes.iter().map(|&node| shape(node, bounds([node].into_iter()), node.y + 4)));
    let content: Vec<AnyView> = shapes.chain(drawing.edges.iter().filter_map(edge)).collect();
    let [left, top, right, bottom] = bounds(nodes.iter().copied());
    let width = right - left + 90;
    view! {
        <div class="picture" role="img" tabindex="0" aria-label=description>
            <svg viewBox=format!("{} {} {width} {}", left - 20, top - 35, bottom - top + 70) width=width>
                <marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
                    <path d="M0 0L8 4L0 8z" />
                </marker>
                {content}
            </svg>
        </div>
    }
    .erased()
}
