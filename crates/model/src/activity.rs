//! What is known of sessions side by side: where each is now, and what each has touched.

use crate::{ActionKind, Attention, NodeId, SessionSummary, Step, Target};
use serde::{Deserialize, Serialize};

/// Where a session stands after its latest step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LatestActivity {
    pub last_step: Option<Step>,
    pub focus: Option<Target>,
    /// The latest test run, if it failed.
    pub failing: Option<Step>,
    pub changed: Vec<Churn>,
}

/// A symbol that a session has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Churn {
    pub symbol: Target,
    pub edits: u32,
    pub callers: Vec<NodeId>,
    pub callees: Vec<NodeId>,
}

/// Where a session ended up with a symbol or file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Touch {
    pub symbol: Target,
    pub kind: String,
    pub attention: Attention,
    /// The last step that was about it.
    pub step: u32,
}

/// What to search for. Each part that is given must hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    /// Matched loosely against names, and word by word against the text of steps.
    pub text: String,
    pub session: Option<String>,
    /// The kind of symbol.
    pub entity: Option<String>,
    pub action: Option<ActionKind>,
    /// A part of a path.
    pub path: String,
    /// Unix milliseconds.
    pub since: Option<i64>,
    pub until: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Found {
    pub symbols: Vec<FoundSymbol>,
    pub steps: Vec<FoundStep>,
    pub sessions: Vec<SessionSummary>,
    /// Nodes of users' own types, each with its repository.
    pub instances: Vec<(String, crate::Instance)>,
    /// There are more than were given.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FoundSymbol {
    pub session_id: String,
    #[serde(flatten)]
    pub symbol: Target,
    pub kind: String,
    pub attention: Attention,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FoundStep {
    pub session_id: String,
    pub session_title: String,
    pub step: Step,
}
