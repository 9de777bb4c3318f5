//! Gives nodes their places. The same nodes in the same order get the same places, so a drawing holds still as it grows.

use sightline_model::page::{Drawing, DrawnEdge, DrawnNode};
use sightline_model::text::file_name;
use std::collections::{BTreeMap, HashMap};

pub const ROW: i32 = 42;
const BOX_GAP: i32 = 40;
const COLUMN_GAP: i32 = 76;
const LETTER_WIDTH: f32 = 7.3;
const MAX_ROWS: usize = 12;

pub fn node(id: impl ToString, label: impl Into<String>, classes: &[&str]) -> DrawnNode {
    let label = label.into();
    let width = ((label.chars().count() as f32 * LETTER_WIDTH) as i32 + 24).max(110);
    DrawnNode {
        id: id.to_string(),
        title: label.clone(),
        label,
        width,
        classes: owned(classes),
        ..DrawnNode::default()
    }
}

pub fn edge(from: impl ToString, to: impl ToString, classes: &[&str]) -> DrawnEdge {
    DrawnEdge { from: from.to_string(), to: to.to_string(), classes: owned(classes), ..DrawnEdge::default() }
}

fn owned(classes: &[&str]) -> Vec<String> {
    classes.iter().filter(|class| !class.is_empty()).map(|&class| class.into()).collect()
}

/// A node, and the file in whose box it is drawn.
pub type Boxed<'a> = (DrawnNode, Option<&'a str>);

/// Columns side by side, by their number, with column 0 in the middle. Returns the nodes and their boxes.
pub fn columns(columns: BTreeMap<i32, Vec<Boxed<'_>>>) -> Vec<DrawnNode> {
    let width = |x: i32| columns.get(&x).into_iter().flatten().map(|(node, _)| node.width).max().unwrap_or(0);
    let centre = |x: i32| {
        x.signum()
            * ((width(0) + width(x)) / 2
                + COLUMN_GAP
                + (1..x.abs()).map(|it| width(it * x.signum()) + COLUMN_GAP).sum::<i32>())
    };
    let (mut boxes, mut nodes) = (Vec::new(), Vec::new());
    for (&x, column) in &columns {
        let mut groups: Vec<(Option<&str>, Vec<&DrawnNode>)> = Vec::new();
        for (node, path) in column {
            match groups.iter_mut().find(|(known, _)| known == path) {
                Some((_, group)) => group.push(node),
                None => groups.push((*path, vec![node])),
            }
        }
        // Each box goes on the shorter side of the middle line, so that those before it stay where they are.
        let (mut above, mut below) = (None::<i32>, 0);
        for (path, group) in groups {
            let height = (group.len() as i32 - 1) * ROW;
            let top = match above {
                None => -height / 2,
                Some(above) if -above < below => above - ROW - BOX_GAP - height,
                Some(_) => below + ROW + BOX_GAP,
            };
            (above, below) = (Some(above.unwrap_or(top).min(top)), below.max(top + height));
            let parent = path.map(|path| {
                boxes.push(DrawnNode {
                    title: path.into(),
                    ..node(format!("file:{x}:{path}"), file_name(path), &["file"])
                });
                format!("file:{x}:{path}")
            });
            let place = |(row, node): (i32, &DrawnNode)| DrawnNode {
                parent: parent.clone(),
                x: centre(x),
                y: top + row * ROW,
                width: width(x),
                ..node.clone()
            };
            nodes.extend((0..).zip(group).map(place));
        }
    }
    [boxes, nodes].concat()
}

/// For a graph with no middle: what depends on others stands left of them. Where edges form a cycle, one points back.
pub fn layered(nodes: Vec<DrawnNode>, edges: Vec<DrawnEdge>) -> Drawing {
    let index: HashMap<&str, usize> = nodes.iter().enumerate().map(|(at, node)| (node.id.as_str(), at)).collect();
    let pairs: Vec<(usize, usize)> = edges
        .iter()
        .filter_map(|it| Some((*index.get(&*it.from)?, *index.get(&*it.to)?)))
        .filter(|it| it.0 != it.1)
        .collect();
    let mut ranks: Vec<Option<i32>> = vec![None; nodes.len()];
    while let Some(next) = (0..nodes.len())
        .filter(|&it| ranks[it].is_none())
        .min_by_key(|&it| pairs.iter().filter(|&&(from, to)| to == it && ranks[from].is_none()).count())
    {
        ranks[next] = Some(
            pairs.iter().filter(|it| it.1 == next).filter_map(|&(from, _)| Some(ranks[from]? + 1)).max().unwrap_or(0),
        );
    }
    // Many thin columns are folded together, and nodes with no edge stand last.
    let deepest = ranks.iter().flatten().max().map_or(1, |deepest| deepest + 1);
    let rank = |at: usize| match pairs.iter().any(|&(from, to)| from == at || to == at) {
        true => ranks[at].unwrap_or(0) * deepest.min(4) / deepest,
        false => i32::MAX,
    };
    let mut order: Vec<usize> = (0..nodes.len()).collect();
    order.sort_by_key(|&at| (rank(at), ranks[at]));
    let stacks = order
        .chunk_by(|&a, &b| rank(a) == rank(b))
        .flat_map(|same| same.chunks(same.len().div_ceil(same.len().div_ceil(MAX_ROWS))));
    let mut placed = columns(
        (0..).zip(stacks).map(|(x, stack)| (x, stack.iter().map(|&at| (nodes[at].clone(), None)).collect())).collect(),
    );
    placed.iter_mut().for_each(|node| node.y = node.y * 3 / 2);
    let x_of = |id: &str| placed.iter().find(|node| node.id == id).map(|node| node.x);
    let routed = edges.into_iter().filter_map(|mut edge| {
        edge.classes.push(if x_of(&edge.from)? == x_of(&edge.to)? { "sideways" } else { "free" }.into());
        Some(edge)
    });
    Drawing { edges: routed.collect(), nodes: placed, ..Drawing::default() }
}
