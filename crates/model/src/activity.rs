//! What is known of sessions side by side: where each is now, and what each has touched.

use crate::{Attention, ProjectedStep, Projection, Step, SymbolKind, Target, TestStatus};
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
