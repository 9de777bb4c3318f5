//! The sessions that are running.

use super::NamedSession;
use super::inbox::RowState;
use serde::{Deserialize, Serialize};
use sightline_model::*;

#[derive(Serialize, Deserialize)]
pub struct LivePage {
    pub active_minutes: i32,
    pub clashes: Vec<ShownClash>,
    pub sessions: Vec<RunningSession>,
}

/// Two sessions are in each other's way.
#[derive(Serialize, Deserialize)]
pub struct ShownClash {
    pub level: Verdict,
    pub message: String,
    pub session: SessionId,
    pub symbol: NodeId,
}

#[derive(Serialize, Deserialize)]
pub struct RunningSession {
    pub session: NamedSession,
    pub facts: String,
    pub state: RowState,
    pub error: Option<String>,
    /// Unix milliseconds.
    pub ended: Option<i64>,
    pub activity: LatestActivity,
    pub waits_for_person: bool,
    /// Each with its number of edits.
    pub reworked: Vec<(Target, u32)>,
}
