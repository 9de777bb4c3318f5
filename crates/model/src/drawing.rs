//! A graph that has been laid out. The canvas draws it, and so does a picture where no script runs.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drawing {
    pub nodes: Vec<DrawnNode>,
    pub edges: Vec<DrawnEdge>,
    pub legend: Vec<LegendKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LegendKey {
    pub class: String,
    pub meaning: String,
}

impl LegendKey {
    pub fn new(class: &str, meaning: &str) -> Self {
        Self { class: class.into(), meaning: meaning.into() }
    }
}

/// A link that expands, collapses or pins a node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeAction {
    pub text: String,
    pub href: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DrawnNode {
    pub id: String,
    pub label: String,
    /// The full name and place, and how the agent stands to it.
    pub title: String,
    pub href: String,
    pub actions: Vec<NodeAction>,
    /// The file box that it is drawn in.
    pub parent: Option<String>,
    /// Of its centre.
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub classes: Vec<String>,
}

impl DrawnNode {
    /// It is drawn around the nodes of one file.
    pub fn is_box(&self) -> bool {
        self.classes.iter().any(|class| class == "file")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DrawnEdge {
    pub from: String,
    pub to: String,
    pub label: String,
    pub title: String,
    pub href: String,
    pub classes: Vec<String>,
    /// How far below the middle of its node's side it starts, and ends.
    pub ports: [i32; 2],
}
