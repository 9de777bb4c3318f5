//! What is known of sessions side by side: where each is now, and what each has touched.

use crate::{
    ActionKind, Attention, ProjectedStep, Projection, RepositoryId, SessionId, SessionSummary, Step, SymbolKind,
    Target, TestStatus,
};
use serde::{Deserialize, Serialize};

/// Where a session stands after its latest step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LatestActivity {
    pub last_step: Option<Step>,
    pub focus: Option<Target>,
    /// The latest test run, if it failed.
    pub failing: Option<Step>,
}

impl LatestActivity {
    pub fn of(projection: &Projection) -> Self {
        let latest_first = || projection.steps().iter().rev();
        let status =
            |step: &ProjectedStep| step.detail.tests.map(|run| run.status).filter(|&it| it != TestStatus::Unknown);
        let last_run = latest_first().find(|step| status(step).is_some());
        Self {
            last_step: latest_first().next().map(|step| step.row.clone()),
            focus: latest_first().find_map(|step| step.detail.targets.first().cloned()),
            failing: last_run.filter(|step| status(step) == Some(TestStatus::Failed)).map(|step| step.row.clone()),
        }
    }
}

/// Where a session ended up with a symbol or file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Touch {
    pub symbol: Target,
    pub kind: SymbolKind,
    pub attention: Attention,
    /// The last step that was about it.
    pub step: u32,
    /// How many edits make up the session's net change to it; 0 if it has none.
    pub edits: u32,
}

/// What to search for. Each part that is given must hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    /// Matched loosely against names, and word by word against the text of steps.
    pub text: String,
    pub session: Option<SessionId>,
    /// A kind of symbol, or one of the users' own types.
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
    pub instances: Vec<(RepositoryId, crate::Instance)>,
    /// There are more than were given.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FoundSymbol {
    pub session_id: SessionId,
    #[serde(flatten)]
    pub symbol: Target,
    pub kind: SymbolKind,
    pub attention: Attention,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FoundStep {
    pub session_id: SessionId,
    pub session_title: String,
    pub step: Step,
}
