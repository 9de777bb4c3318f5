//! Runs of the review pipeline.

use serde::{Deserialize, Serialize};
use sightline_model::SessionId;
use sightline_model::drawing::Drawing;

#[derive(Serialize, Deserialize)]
pub struct ReviewsPage {
    /// Latest first.
    pub runs: Vec<ListedReview>,
    pub days: Vec<ReviewDay>,
}

#[derive(Serialize, Deserialize)]
pub struct ListedReview {
    pub id: i64,
    pub title: String,
    /// Its repository, and its branch or pull request.
    pub subject: String,
    pub result: String,
    pub has_failed: bool,
    pub spent: String,
    /// Unix milliseconds.
    pub created: i64,
}

#[derive(Serialize, Deserialize)]
pub struct ReviewDay {
    /// In UTC.
    pub date: String,
    pub runs: u32,
    /// Findings.
    pub accepted: u32,
    pub dismissed: u32,
    pub tokens: u64,
    pub cost: String,
    pub median_time: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    #[default]
    Open,
    Accepted,
    Dismissed,
}

/// It is also what the page posts, with another decision.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct DecidableFinding {
    pub review: i64,
    pub fingerprint: String,
    pub decision: Decision,
    /// Of the decision; both may be empty.
    pub author: String,
    pub reason: String,
    /// The line as it should be.
    pub fix: Option<String>,
}

/// How one run went.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub result: String,
    pub is_under_way: bool,
    /// Why it is incomplete.
    pub errors: Vec<String>,
    pub drawing: Drawing,
    pub passes: Vec<Pass>,
    /// What was not reviewed, what was dropped and the like, each under its title.
    pub lists: Vec<(String, Vec<String>)>,
    pub session: Option<SessionId>,
}

/// Through one node.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub node: String,
    pub input: String,
    pub output: String,
    pub spent: String,
    pub has_failed: bool,
}
