//! A graph with no middle: what depends on others stands left of them.

use crate::columns;
use sightline_model::drawing::{Drawing, DrawnEdge, DrawnNode};
use std::collections::HashMap;

const MAX_ROWS: usize = 12;
/// A deeper graph has its thin columns folded together.
const MAX_RANKS: i32 = 4;

/// Where edges form a cycle, one points back. An edge that lacks an end is dropped.
pub fn layered(nodes: Vec<DrawnNode>, edges: Vec<DrawnEdge>) -> Drawing {
    let index: HashMap<&str, usize> = nodes.iter().enumerate().map(|(at, node)| (node.id.as_str(), at)).collect();
    let ends = edges.iter().filter_map(|edge| Some((*index.get(&*edge.from)?, *index.get(&*edge.to)?)));
    let pairs: Vec<(usize, usize)> = ends.filter(|(from, to)| from != to).collect();
    let depths = depths(nodes.len(), &pairs);
    let levels = depths.iter().max().map_or(1, |deepest| deepest + 1);
    // Nodes with no edge stand last.
    let rank = |at: usize| match pairs.iter().any(|&(from, to)| from == at || to == at) {
        true => depths[at] * levels.min(MAX_RANKS) / levels,
        false => i32::MAX,
    };
    let mut order: Vec<usize> = (0..nodes.len()).collect();
    order.sort_by_key(|&at| (rank(at), depths[at]));
    let ranks = order.chunk_by(|&a, &b| rank(a) == rank(b));
    let stacks = ranks.flat_map(|same| same.chunks(same.len().div_ceil(same.len().div_ceil(MAX_ROWS))));
    let stacks = stacks.map(|stack| stack.iter().map(|&at| (nodes[at].clone(), None)).collect());
    let mut placed = columns((0..).zip(stacks).collect());
    placed.iter_mut().for_each(|node| node.y = node.y * 3 / 2);

    let x_of = |id: &str| placed.iter().find(|node| node.id == id).map(|node| node.x);
    let routed = edges.into_iter().filter_map(|mut edge| {
        edge.classes.push(if x_of(&edge.from)? == x_of(&edge.to)? { "sideways" } else { "free" }.into());
        Some(edge)
    });
    Drawing { edges: routed.collect(), nodes: placed, ..Drawing::default() }
}

/// For each node, the longest way to it. A cycle is entered at the node that waits for the fewest others.
fn depths(count: usize, pairs: &[(usize, usize)]) -> Vec<i32> {
    let sources = |node: usize| pairs.iter().filter(move |pair| pair.1 == node).map(|pair| pair.0);
    let mut depths: Vec<Option<i32>> = vec![None; count];
    loop {
        let waiting = (0..count).filter(|&node| depths[node].is_none());
        let Some(next) = waiting.min_by_key(|&node| sources(node).filter(|&it| depths[it].is_none()).count()) else {
            return depths.into_iter().flatten().collect();
        };
        depths[next] = Some(sources(next).filter_map(|source| Some(depths[source]? + 1)).max().unwrap_or(0));
    }
}
