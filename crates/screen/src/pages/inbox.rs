//! What needs a look.

use super::{Choice, Rights};
use serde::{Deserialize, Serialize};
use sightline_model::*;

pub const ROWS_ON_A_PAGE: u32 = 50;

#[derive(Serialize, Deserialize)]
pub struct InboxPage {
    pub tray: Tray,
    /// None was asked for, and nothing needs a look, so all sessions are shown.
    pub is_fallback: bool,
    pub order: ListingOrder,
    /// How many sessions each of `Tray::ALL` has.
    pub trays: Vec<u32>,
    pub facets: Vec<Facet>,
    pub groups: Vec<InboxGroup>,
    pub skipped: u32,
    /// "23 sessions · $61.00"
    pub this_week: Option<String>,
    /// With any filter or none.
    pub stored: u32,
    pub being_analysed: u32,
    pub following: Option<Following>,
    pub offer: Option<Offer>,
    pub rights: Rights,
}

/// A key of the address that filters, and the values that it can have.
#[derive(Serialize, Deserialize)]
pub struct Facet {
    pub key: String,
    pub title: String,
    pub choices: Vec<Choice>,
}

/// The sessions of one branch; or all of them, where they are not grouped.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct InboxGroup {
    pub branch: Option<BranchName>,
    pub repository_name: Option<String>,
    pub rows: Vec<InboxRow>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BranchName {
    pub repository: RepositoryId,
    pub name: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct InboxRow {
    pub progress: Progress,
    pub title: String,
    /// Its agent, its person and the size of its change.
    pub facts: String,
    pub state: RowState,
    pub reason: String,
    pub strip: Vec<Tone>,
    pub cost: Option<String>,
    /// Unix milliseconds.
    pub ended: Option<i64>,
    pub is_running: bool,
    pub reviewed: Option<ReviewedMark>,
    /// No repository was found for it.
    pub lacks_code: bool,
}

impl InboxRow {
    pub fn is_reviewed(&self) -> bool {
        self.reviewed.as_ref().is_some_and(|mark| !mark.has_lapsed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RowState {
    Analysing,
    SetAside,
    ChangedNothing,
    Judged(Verdict),
}

impl RowState {
    pub fn of(session: &SessionSummary) -> Self {
        match session.counts {
            _ if session.error.is_some() => Self::SetAside,
            None => Self::Analysing,
            Some(counts) if counts.changed_nothing() => Self::ChangedNothing,
            Some(counts) => Self::Judged(counts.verdict),
        }
    }
}

/// What git says of a branch. It takes a while, so the page asks once it is shown.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BranchStanding {
    pub commits: u32,
    pub standing: Standing,
    /// Its commits are at hand.
    pub can_be_reviewed: bool,
}

/// The next step in setting Sightline up, with the names of the agents that it is for.
#[derive(Serialize, Deserialize)]
pub enum Offer {
    Follow(Vec<String>),
    Connect(Vec<String>),
}

/// How far the following of the agents' logs has come.
#[derive(Serialize, Deserialize)]
pub struct Following {
    pub done: usize,
    pub waiting: usize,
    /// The first that wait, newest first, each with when it was written.
    pub next: Vec<(String, i64)>,
    /// Each log that could not be read, with the cause.
    pub faults: Vec<(String, String)>,
    pub is_remembered: bool,
}
