//! Columns around a middle one, in which the nodes of one file share a box.

use crate::{ROW, node};
use sightline_model::drawing::DrawnNode;
use sightline_model::text::file_name;
use std::collections::BTreeMap;

const BOX_GAP: i32 = 40;
/// The gap on a column's inner side grows with its nodes, so that their edges have room to stay apart.
const LEAST_GAP: i32 = 64;
const GAP_FOR_A_NODE: i32 = 10;
const WIDEST_GAP: i32 = 190;

/// A node, and the file in whose box it is drawn.
pub type Boxed<'a> = (DrawnNode, Option<&'a str>);

/// Columns side by side, by their number, with column 0 in the middle. Returns the boxes and then the nodes.
pub fn columns(columns: BTreeMap<i32, Vec<Boxed<'_>>>) -> Vec<DrawnNode> {
    let width_of = |number: i32| columns.get(&number).into_iter().flatten().map(|it| it.0.width).max().unwrap_or(0);
    let gap_of =
        |number: i32| WIDEST_GAP.min(LEAST_GAP + GAP_FOR_A_NODE * columns.get(&number).map_or(0, Vec::len) as i32);
    let mut boxes = Vec::new();
    let mut nodes = Vec::new();
    for (&number, column) in &columns {
        let side = number.signum();
        let width = width_of(number);
        let between: i32 = (1..number.abs()).map(|inner| width_of(inner * side) + gap_of(inner * side)).sum();
        let x = side * ((width_of(0) + width) / 2 + gap_of(number) + between);
        let mut stack = Stack::default();
        for (path, group) in by_file(column) {
            let top = stack.place((group.len() as i32 - 1) * ROW);
            let file_box = path.map(|path| DrawnNode {
                title: path.into(),
                ..node(format!("file:{number}:{path}"), file_name(path), &["file"])
            });
            for (row, node) in (0..).zip(group) {
                let parent = file_box.as_ref().map(|it| it.id.clone());
                nodes.push(DrawnNode { parent, x, y: top + row * ROW, width, ..node.clone() });
            }
            boxes.extend(file_box);
        }
    }
    boxes.append(&mut nodes);
    boxes
}

fn by_file<'c, 'a>(column: &'c [Boxed<'a>]) -> Vec<(Option<&'a str>, Vec<&'c DrawnNode>)> {
    let mut groups: Vec<(Option<&str>, Vec<&DrawnNode>)> = Vec::new();
    for (node, path) in column {
        match groups.iter_mut().find(|(known, _)| known == path) {
            Some((_, group)) => group.push(node),
            None => groups.push((*path, vec![node])),
        }
    }
    groups
}

/// The stretch of a column that is taken.
#[derive(Default)]
struct Stack {
    top: Option<i32>,
    bottom: i32,
}

impl Stack {
    /// Each box goes on the shorter side of the middle line, so that those before it stay where they are.
    fn place(&mut self, height: i32) -> i32 {
        let top = match self.top {
            None => -height / 2,
            Some(taken) if -taken < self.bottom => taken - ROW - BOX_GAP - height,
            Some(_) => self.bottom + ROW + BOX_GAP,
        };
        self.top = Some(self.top.map_or(top, |taken| taken.min(top)));
        self.bottom = self.bottom.max(top + height);
        top
    }
}
