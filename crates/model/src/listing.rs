//! Sessions as the inbox lists them, and a person's word that one has been reviewed.

use crate::spelled::spelled;
use crate::{FindingRule, Projection, SessionId, StepId, Verdict};
use serde::{Deserialize, Serialize};

spelled! {
    /// A session may be in several.
    #[derive(Default)]
    pub enum Tray {
        /// It changed something, or may have, and has not been reviewed since.
        NeedsALook = "needs-a-look",
        Running = "running",
        Reviewed = "reviewed",
        ChangedNothing = "changed-nothing",
        #[default]
        All = "all",
    }
}

impl Tray {
    pub fn title(self) -> &'static str {
        ["Needs a look", "Running", "Reviewed", "Changed nothing", "All"][self as usize]
    }
}

spelled! {
    #[derive(Default)]
    pub enum ListingOrder {
        Worst = "worst",
        #[default]
        Newest = "newest",
        Costliest = "costliest",
    }
}

/// Each part that is given must hold.
#[derive(Clone, Debug, Default)]
pub struct ListingFilter {
    pub tray: Tray,
    /// Its id or its name.
    pub repository: Option<String>,
    /// The format of its log.
    pub agent: Option<String>,
    /// The name of the token that began it.
    pub person: Option<String>,
    pub finding: Option<FindingRule>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub verdict: Option<Verdict>,
    pub has_undone_work: bool,
    /// Unix milliseconds, of its start.
    pub since: Option<i64>,
    pub until: Option<i64>,
}

/// How far a session had come when somebody looked at it. A review holds until it edits more, or its verdict is worse.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Progress {
    pub session: SessionId,
    pub last_edit: Option<StepId>,
    pub verdict: Verdict,
}

impl Progress {
    pub fn of(projection: &Projection) -> Self {
        let last_edit = projection.steps().iter().rfind(|step| !step.detail.changes.is_empty());
        let verdict = match projection.summary.error {
            Some(_) => Verdict::Red,
            None => projection.report().assessment.verdict,
        };
        Self { session: projection.id().clone(), last_edit: last_edit.map(|step| step.row.id), verdict }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReviewedMark {
    pub author: String,
    /// Unix milliseconds.
    pub time: i64,
    pub has_lapsed: bool,
}
