//! What sessions cost, added up in groups.

use crate::{Reader, Result};
use sightline_model::{SessionSummary, Standing, TokenUsage};
use std::collections::BTreeMap;

pub(crate) const MAX_SESSIONS: u32 = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Repository,
    Branch,
    Model,
    /// In UTC, by when a session began.
    Day,
}

#[derive(Default)]
pub struct CostGroup {
    /// Empty where the logs do not say.
    pub name: String,
    pub usage: TokenUsage,
    /// Absent by model, for which it is not known.
    pub undone: Option<TokenUsage>,
    /// Each with what it spent in this group.
    pub sessions: Vec<(SessionSummary, TokenUsage)>,
}

fn shares(session: &SessionSummary, by: Grouping) -> Vec<(String, TokenUsage)> {
    let name = match by {
        Grouping::Model => {
            return session.spending.usage_by_model.iter().map(|it| (it.model.clone(), it.usage)).collect();
        }
        Grouping::Repository => session.repository.clone(),
        Grouping::Branch => session.branch.clone(),
        Grouping::Day => session.started.map(crate::pages::date_of),
    };
    vec![(name.unwrap_or_default(), session.spending.usage)]
}

/// In the order of their names.
pub(crate) fn grouped<'s>(sessions: impl IntoIterator<Item = &'s SessionSummary>, by: Grouping) -> Vec<CostGroup> {
    let mut groups: BTreeMap<String, CostGroup> = BTreeMap::new();
    for session in sessions {
        for (name, usage) in shares(session, by) {
            let group = groups.entry(name.clone()).or_insert_with(|| CostGroup { name, ..CostGroup::default() });
            group.usage += usage;
            if by != Grouping::Model {
                *group.undone.get_or_insert_default() += session.spending.usage_undone;
            }
            group.sessions.push((session.clone(), usage));
        }
    }
    groups.into_values().collect()
}

impl Reader {
    /// In the order of their names. `repository` is a name.
    pub async fn costs(&self, by: Grouping, repository: Option<&str>) -> Result<Vec<CostGroup>> {
        let is_wanted = |it: &&SessionSummary| {
            it.review.is_none()
                && it.counts.is_some()
                && repository.is_none_or(|name| it.repository.as_deref() == Some(name))
        };
        Ok(grouped(self.list(0, MAX_SESSIONS).await?.iter().filter(is_wanted), by))
    }

    /// What a group spent in sessions that changed something of which nothing has been merged. git is asked about each.
    /// `None` if it could tell of none of them.
    pub async fn unmerged(&self, group: &CostGroup) -> Result<Option<TokenUsage>> {
        let landings = self.landings(group.sessions.iter().map(|(session, _)| session).collect()).await?;
        let mut unmerged = TokenUsage::default();
        for (landing, (_, usage)) in landings.iter().zip(&group.sessions) {
            if matches!(landing.standing, Standing::Committed | Standing::Uncommitted) {
                unmerged += *usage;
            }
        }
        Ok(landings.iter().any(|it| it.standing != Standing::Unknown).then_some(unmerged))
    }
}
