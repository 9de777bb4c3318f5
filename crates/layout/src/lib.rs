//! Gives nodes their places. The same nodes in the same order get the same places, so a drawing holds still as it grows.

mod columns;
mod layered;
mod ports;
mod rows;
mod treemap;

pub use columns::{Boxed, columns};
pub use layered::layered;
pub use ports::spread_ports;
pub use rows::{Band, add_band, winding_place};
pub use treemap::{Rectangle, treemap};

use sightline_model::drawing::{DrawnEdge, DrawnNode};

/// From one node's centre to the next in a column.
pub const ROW: i32 = 42;
pub const NODE_HEIGHT: i32 = 30;
const LETTER_WIDTH: f32 = 7.3;
const PADDING: i32 = 24;
const LEAST_WIDTH: i32 = 110;

/// A node that is as wide as its label needs, and has no place yet. Empty classes are left out.
pub fn node(id: impl ToString, label: impl Into<String>, classes: &[&str]) -> DrawnNode {
    let label = label.into();
    let width = ((label.chars().count() as f32 * LETTER_WIDTH) as i32 + PADDING).max(LEAST_WIDTH);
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
