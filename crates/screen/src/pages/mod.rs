//! What each page but the session screen is sent, and what it posts. These shapes are no interface.

pub mod changes;
pub mod code;
pub mod inbox;
pub mod insights;
pub mod live;
pub mod requests;
pub mod reviews;
pub mod settings;
pub mod tools;

use serde::{Deserialize, Serialize};
use sightline_model::{SessionId, SessionSummary, Target};

/// What the reader may do, so that a page offers no more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rights {
    pub may_send: bool,
    pub may_correct: bool,
    pub may_administer: bool,
    pub is_team: bool,
}

impl Rights {
    /// A team's server opens no folder.
    pub fn may_name_clone(self) -> bool {
        self.may_correct && !self.is_team
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedSession {
    pub id: SessionId,
    pub title: String,
}

impl From<&SessionSummary> for NamedSession {
    fn from(summary: &SessionSummary) -> Self {
        Self { id: summary.id.clone(), title: summary.title.clone() }
    }
}

/// One of the values that a key of the address can have.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub value: String,
    pub name: String,
    /// Of the sessions that it stands for.
    pub count: u32,
}

/// A symbol and the few callers that matter most.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CallerGraph {
    pub symbol: Target,
    pub callers: Vec<(Target, CallerStanding)>,
    pub more_callers: u32,
    pub tests: u32,
    /// There may be others, which the graph could not establish.
    pub is_incomplete: bool,
}

/// Gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CallerStanding {
    Broken,
    ToCheck,
    /// The same change edits it.
    Edited,
    Plain,
}

impl CallerGraph {
    const MAX_CALLERS: usize = 4;

    /// Takes each caller with whether it is a test. A test is named where something is wrong with it.
    pub fn new(symbol: Target, mut all: Vec<(Target, CallerStanding, bool)>, is_incomplete: bool) -> Self {
        let tests =
            all.extract_if(.., |(_, standing, is_test)| *is_test && *standing > CallerStanding::ToCheck).count();
        all.sort_by_key(|&(_, standing, is_test)| (standing, is_test));
        let more_callers = all.len().saturating_sub(Self::MAX_CALLERS) as u32;
        let callers = all.into_iter().take(Self::MAX_CALLERS).map(|(caller, standing, _)| (caller, standing)).collect();
        Self { symbol, callers, more_callers, tests: tests as u32, is_incomplete }
    }
}
