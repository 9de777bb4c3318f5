//! Nodes that stand in rows: bands around a drawing, and a route that winds downwards.

use crate::ROW;
use sightline_model::drawing::DrawnNode;

const IN_A_ROW: usize = 3;
const GAP: i32 = 24;
const CELL_WIDTH: i32 = 270;
const CELL_HEIGHT: i32 = 128;

#[derive(Clone, Copy)]
pub enum Band {
    Above = -1,
    Below = 1,
}

/// Adds centred rows of nodes, clear of all that is placed.
pub fn add_band(placed: &mut Vec<DrawnNode>, band: Band, nodes: &[DrawnNode]) {
    let side = band as i32;
    let farthest = placed.iter().map(|node| node.y * side).max().unwrap_or(0);
    for (row, nodes) in (2..).zip(nodes.chunks(IN_A_ROW)) {
        let mut left = -nodes.iter().map(|node| node.width + GAP).sum::<i32>() / 2;
        for node in nodes {
            placed.push(DrawnNode {
                x: left + (node.width + GAP) / 2,
                y: side * (farthest + row * ROW),
                ..node.clone()
            });
            left += node.width + GAP;
        }
    }
}

/// The centre of a route's stop. Every other row runs backwards, so that each stop is next to the one before.
pub fn winding_place(index: usize) -> (i32, i32) {
    let row = index / IN_A_ROW;
    let column = if row.is_multiple_of(2) { index % IN_A_ROW } else { IN_A_ROW - 1 - index % IN_A_ROW };
    (column as i32 * CELL_WIDTH, row as i32 * CELL_HEIGHT)
}
