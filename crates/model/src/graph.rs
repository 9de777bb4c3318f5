//! The graph as `sightline graph` prints it and the API serves it.

use crate::spelled::spelled;
use crate::{ComponentRule, EdgeKind, NodeId, NodeKind, RepositoryId, Side, SymbolKind};
use serde::{Deserialize, Serialize};

/// Edges at or above this confidence are drawn solid; the rest are guesses.
pub const CONFIDENT: f32 = 0.8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Node {
    pub id: NodeId,
    #[serde(flatten)]
    pub kind: NodeKind,
    pub name: String,
    pub qualified_name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    pub confidence: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_test: bool,
    /// For a component, what produced it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<ComponentRule>,
    /// Set on nodes of a session's graph.
    #[serde(flatten)]
    pub session: Option<Box<SessionFacts>>,
}

impl Node {
    pub fn attention(&self) -> Attention {
        self.session.as_ref().and_then(|facts| facts.attention).unwrap_or_default()
    }

    /// Something that the project depends on and does not contain.
    pub fn external(repository: &RepositoryId, name: &str) -> Self {
        let id = NodeId::external(repository, name);
        let kind = SymbolKind::External.into();
        Self { id, kind, name: name.into(), qualified_name: name.into(), confidence: 1.0, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Candidate {
    #[serde(flatten)]
    pub symbol: crate::Target,
    pub confidence: f32,
}

/// What a session adds to a node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SessionFacts {
    /// The step that last altered this node.
    pub step: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attention: Option<Attention>,
    /// The agent's context was compacted, or someone else changed the code, after it looked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shown_to_subagent: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    /// For a doubtful name, the symbols that it may stand for, likeliest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Candidate>,
    /// The stored content that `start_line` and `end_line` point into; for a change, its file before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// The lines that the main agent has seen, as inclusive ranges.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen_lines: Vec<(u32, u32)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conclusion: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<crate::Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
}

spelled! {
    /// How much of a symbol the main agent took in, from least to most.
    #[derive(Default)]
    pub enum Attention {
        #[default]
        Unseen = "unseen",
        Mentioned = "mentioned",
        Glimpsed = "glimpsed",
        Read = "read",
        Edited = "edited",
    }
}

impl Attention {
    pub fn is_shown(self) -> bool {
        self >= Self::Glimpsed
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Edge {
    pub kind: EdgeKind,
    pub from: NodeId,
    pub to: NodeId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub confidence: f32,
    pub reason: std::borrow::Cow<'static, str>,
    /// For a call whose caller was asked for in detail, what must hold for it to be made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<String>,
    /// In a session's graph, the step that produced the edge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<u32>,
}

impl Edge {
    /// An edge that is certain and has no source line.
    pub fn exact(kind: EdgeKind, from: NodeId, to: NodeId, reason: &'static str) -> Self {
        Self { kind, from, to, line: None, confidence: 1.0, reason: reason.into(), guard: None, step: None }
    }

    pub fn key(&self) -> EdgeKey {
        EdgeKey { from: self.from, to: self.to, kind: self.kind }
    }

    /// The end that stands on this side of the other.
    pub fn end(&self, side: Side) -> NodeId {
        match side {
            Side::Callers => self.from,
            Side::Callees => self.to,
        }
    }
}

/// At any step, a graph has at most one edge with the same key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EdgeKey {
    pub from: NodeId,
    pub to: NodeId,
    pub kind: EdgeKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}
