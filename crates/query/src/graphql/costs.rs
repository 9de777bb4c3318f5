//! What was spent, and what came of it.

use super::context::{Loads, failure};
use crate::costs;
use async_graphql::{Context, Enum, Object, Result, SimpleObject};
use sightline_model as model;

/// `inputTokens` leaves out those read from or written to a cache.
#[derive(SimpleObject)]
pub(super) struct Usage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
    /// Null if the price of any of the tokens is unknown.
    cost_usd: Option<f64>,
}

impl From<model::TokenUsage> for Usage {
    fn from(usage: model::TokenUsage) -> Self {
        let model::TokenUsage { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd } = usage;
        Self { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd }
    }
}

#[derive(SimpleObject)]
pub(super) struct ModelUsage {
    pub model: String,
    pub usage: Usage,
}

#[derive(SimpleObject)]
pub(super) struct Turn {
    pub number: u32,
    pub first_step: u32,
    /// Below `firstStep` if it has no steps.
    pub last_step: u32,
    pub usage: Usage,
}

/// What has become of a session's work in git.
#[derive(SimpleObject)]
pub(super) struct Landing {
    /// merged, committed, uncommitted, no_change or unknown.
    standing: &'static str,
    /// Those that have its lines.
    commits: Vec<Commit>,
}

#[derive(SimpleObject)]
struct Commit {
    id: String,
    subject: String,
    is_merged: bool,
}

impl From<model::Landing> for Landing {
    fn from(landing: model::Landing) -> Self {
        let commit = |model::LandedCommit { id, subject, is_merged }| Commit { id, subject, is_merged };
        Self { standing: landing.standing.as_str(), commits: landing.commits.into_iter().map(commit).collect() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "costs::Grouping")]
pub(super) enum CostGrouping {
    Repository,
    Branch,
    Model,
    Day,
}

pub(super) struct CostGroup(pub costs::CostGroup);

/// Shares are of dollars where those are known, and else of tokens.
#[Object]
impl CostGroup {
    /// Empty where the logs do not say.
    async fn name(&self) -> &str {
        &self.0.name
    }
    async fn session_ids(&self) -> Vec<&str> {
        self.0.sessions.iter().map(|(session, _)| session.id.as_str()).collect()
    }
    async fn usage(&self) -> Usage {
        self.0.usage.into()
    }
    /// Spent on edits that their own session took back. It is not known by model.
    async fn undone_share(&self) -> Option<f64> {
        self.0.undone?.share_of(&self.0.usage)
    }
    /// Spent in sessions that changed something, of which nothing has been merged.
    async fn unmerged_share(&self, context: &Context<'_>) -> Result<Option<f64>> {
        let unmerged = Loads::of(context).reader.unmerged(&self.0).await.map_err(failure)?;
        Ok(unmerged.and_then(|it| it.share_of(&self.0.usage)))
    }
}
