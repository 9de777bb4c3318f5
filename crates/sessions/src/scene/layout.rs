//! Places columns side by side, with each file's symbols together in a box.

use super::Layer;
use sightline_model::text::file_name;
use sightline_model::{CONFIDENT, Drawing, DrawnEdge, DrawnNode, NodeId};
use std::collections::{BTreeMap, HashMap};

const ROW: i32 = 42;
const BOX_GAP: i32 = 40;
const COLUMN_GAP: i32 = 76;
const LETTER_WIDTH: f32 = 7.3;

pub(super) struct Column {
    /// Negative to the left of the middle.
    pub x: i32,
    pub items: Vec<Item>,
    /// The name by which the bundle is opened, and its label.
    pub bundle: (&'static str, String),
    pub folded: Vec<NodeId>,
}

pub(super) struct Item {
    pub id: NodeId,
    pub path: Option<String>,
    pub line: u32,
    pub drawn: DrawnNode,
}

impl Column {
    pub fn ids(&self) -> Vec<NodeId> {
        self.items.iter().map(|item| item.id).collect()
    }

    fn width(&self) -> i32 {
        let bundle = Some(self.bundle.1.len() + 2).filter(|_| !self.folded.is_empty());
        let letters = self.items.iter().map(|item| item.drawn.label.chars().count()).chain(bundle).max();
        letters.map_or(0, |letters| ((letters as f32 * LETTER_WIDTH) as i32 + 24).max(110))
    }

    /// Its nodes and their boxes, centred on the height of the middle.
    fn place(mut self, centre: i32) -> Vec<DrawnNode> {
        let width = self.width();
        let order: Vec<Option<String>> = self.items.iter().map(|item| item.path.clone()).collect();
        self.items.sort_by_key(|item| (order.iter().position(|path| *path == item.path), item.line));
        let (mut boxes, mut nodes, mut y) = (Vec::new(), Vec::new(), 0);
        for group in self.items.chunk_by(|a, b| a.path == b.path) {
            let parent = group[0].path.as_ref().map(|path| {
                let id = format!("file:{}:{path}", self.x);
                boxes.push(DrawnNode {
                    id: id.clone(),
                    label: file_name(path).into(),
                    title: path.clone(),
                    classes: vec!["file".into()],
                    ..DrawnNode::default()
                });
                id
            });
            for item in group {
                nodes.push(DrawnNode { parent: parent.clone(), x: centre, y, width, ..item.drawn.clone() });
                y += ROW;
            }
            y += BOX_GAP;
        }
        if !self.folded.is_empty() {
            let (id, label) = (format!("bundle:{}", self.bundle.0), format!("{} +", self.bundle.1));
            nodes.push(DrawnNode {
                id,
                label,
                title: "Show more".into(),
                x: centre,
                y: (y - BOX_GAP / 2).max(0),
                width,
                classes: vec!["bundle".into()],
                parent: None,
            });
        }
        let height = nodes.last().map_or(0, |last| last.y);
        nodes.iter_mut().for_each(|node| node.y -= height / 2);
        [boxes, nodes].concat()
    }
}

pub(super) fn arrange(columns: Vec<Column>, layer: &Layer<'_>, step: Option<u32>) -> Drawing {
    let widths: BTreeMap<i32, i32> = columns.iter().map(|column| (column.x, column.width())).collect();
    let centre_of = |x: i32| {
        let between = (1..x.abs()).map(|hop| widths[&(hop * x.signum())] + COLUMN_GAP).sum::<i32>();
        x.signum() * ((widths[&0] + widths[&x]) / 2 + COLUMN_GAP + between)
    };
    // Where each symbol is drawn: as itself, or in its column's bundle.
    let mut places: HashMap<NodeId, (String, i32)> = HashMap::new();
    for column in &columns {
        places.extend(column.ids().into_iter().map(|id| (id, (id.to_string(), column.x))));
        places.extend(column.folded.iter().map(|&id| (id, (format!("bundle:{}", column.bundle.0), column.x))));
    }
    let mut edges: BTreeMap<(&String, &String), DrawnEdge> = BTreeMap::new();
    let mut sources: Vec<_> = places.iter().collect();
    sources.sort();
    for (&id, (from, from_x)) in sources {
        for (edge, (to, to_x)) in layer.links_from(id).filter_map(|edge| Some((edge, places.get(&edge.to)?))) {
            let is_within_middle =
                (*from_x, *to_x) == (0, 0) && !from.starts_with("bundle") && !to.starts_with("bundle");
            if from_x + 1 != *to_x && !is_within_middle {
                continue;
            }
            let flags = [
                (layer.is_changed(edge.to) && layer.is_affected_and_unseen(id), "missed"),
                (edge.confidence < CONFIDENT, "guess"),
                (is_within_middle, "sideways"),
                (step.is_some() && edge.step == step && layer.is_changed(id), "new"),
            ];
            let line = edge.line.map(|line| format!("line {line} · ")).unwrap_or_default();
            let title = format!("{line}{} · confidence {}", edge.reason, edge.confidence);
            let classes = flags.iter().filter(|flag| flag.0).map(|flag| flag.1.to_owned()).collect();
            edges.entry((from, to)).or_insert(DrawnEdge { from: from.clone(), to: to.clone(), title, classes });
        }
    }
    let edges = edges.into_values().collect();
    Drawing {
        nodes: columns
            .into_iter()
            .map(|it| (centre_of(it.x), it))
            .flat_map(|(centre, column)| column.place(centre))
            .collect(),
        edges,
    }
}
