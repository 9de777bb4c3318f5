//! Cost, rework and outcomes.

use super::{Choice, NamedSession};
use serde::{Deserialize, Serialize};
use sightline_model::{RepositoryId, Standing, Target};

#[derive(Serialize, Deserialize)]
pub struct InsightsPage {
    /// The date on which the period begins, as the inbox's key `since` takes it. Empty for all time.
    pub since: String,
    pub repositories: Vec<Choice>,
    pub sessions: u32,
    pub cost: Option<String>,
    /// The bars are of tokens, because no price is known.
    pub counts_tokens: bool,
    /// Those whose cost is not known.
    pub unpriced: u32,
    /// Of the sessions that changed something: all, and those with undone edits, unchecked and broken.
    pub changed: u32,
    pub undone: u32,
    pub unchecked: u32,
    pub broken: u32,
    pub undone_cost: Option<String>,
    /// Every day, in order.
    pub by_day: Vec<CostBar>,
    /// Both costliest first.
    pub by_model: Vec<CostBar>,
    pub by_repository: Vec<CostBar>,
    pub findings: Vec<Choice>,
    pub reworked: Vec<Reworked>,
    /// Findings of reviews.
    pub accepted: u32,
    pub dismissed: u32,
    /// Each measure, with the graph and without.
    pub comparison: Vec<[String; 3]>,
}

#[derive(Serialize, Deserialize)]
pub struct CostBar {
    /// Empty where the logs do not say.
    pub name: String,
    /// Cents, or tokens.
    pub amount: u64,
    pub cost: String,
    pub sessions: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Reworked {
    pub repository: RepositoryId,
    pub symbol: Target,
    pub edits: u32,
    pub sessions: u32,
}

/// What became of the latest sessions that changed something. git is asked, so the page asks for it once it is shown.
pub type Landings = Vec<(NamedSession, Standing)>;
