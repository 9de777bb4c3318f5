//! Finds a clone of a repository on the server's machine, and a branch in it.

use crate::{Error, Reader, Result};
use sightline_git::{BranchRange, Checkout};
use sightline_model::{ListingFilter, ListingOrder, RepositoryId, SessionId};
use sightline_screen::pages::inbox::BranchName;
use sightline_store::Listing;

/// Agents work in folders that are deleted later, so several sessions' are tried.
const SESSIONS_TO_TRY: u32 = 8;
const MAX_SESSIONS_OF_A_BRANCH: u32 = 200;

pub struct Branch {
    /// Latest first.
    pub sessions: Vec<Listing>,
    /// Absent where there is no clone, or that cannot tell which commits are the branch's.
    pub commits: Option<(Checkout, BranchRange)>,
}

/// These block.
impl Reader {
    /// Takes its id or its name, and gives both.
    pub fn find_repository(&self, named: &str) -> Result<(RepositoryId, String)> {
        let found = self.wait(self.store.find_repository(named))?;
        found.ok_or_else(|| Error::NotFound(format!("no repository has the name or id `{named}`")))
    }

    /// That of one of these sessions, or else of the repository's latest.
    pub(crate) fn clone_of(&self, repository: &RepositoryId, sessions: &[&SessionId]) -> Result<Option<Checkout>> {
        if self.access().is_team {
            return Ok(None);
        }
        let filter = ListingFilter { repository: Some(repository.to_string()), ..ListingFilter::default() };
        let latest = self.wait(self.listings(&filter, ListingOrder::Newest, 0..SESSIONS_TO_TRY))?;
        let own = sessions.iter().copied().take(SESSIONS_TO_TRY as usize);
        for session in own.chain(latest.iter().filter(|it| it.summary.counts.is_some()).map(|it| &it.summary.id)) {
            let named = self.wait(self.sessions.row(session))?.checkout;
            let checkout = match self.sessions.analyst.checkout(named.as_deref(), || None) {
                Some(checkout) => Some(checkout),
                None => self.wait(self.store.reports(&[session]))?.pop().and_then(|it| self.checkout_of(None, &it)),
            };
            let Some(checkout) = checkout.filter(Checkout::is_git) else { continue };
            // The folder may hold another repository by now.
            if self.wait(self.checkout_at(&checkout.root().to_string_lossy()))?.1 == *repository {
                return Ok(Some(checkout));
            }
        }
        Ok(None)
    }

    pub fn branch(&self, BranchName { repository, name }: &BranchName) -> Result<Branch> {
        let filter = ListingFilter {
            repository: Some(repository.to_string()),
            branch: Some(name.clone()),
            ..ListingFilter::default()
        };
        let sessions = self.wait(self.listings(&filter, ListingOrder::Newest, 0..MAX_SESSIONS_OF_A_BRANCH))?;
        let ids: Vec<&SessionId> = sessions.iter().map(|it| &it.summary.id).collect();
        let made = || {
            let reports = self.wait(self.store.reports(&ids));
            let mut reports =
                reports.inspect_err(|error| tracing::warn!(%error, "no reports were read")).unwrap_or_default();
            reports.sort_by_key(|report| ids.iter().position(|id| **id == report.session_id));
            reports.into_iter().flat_map(|report| report.commits.into_iter().rev()).filter_map(|it| it.commit).collect()
        };
        let checkout = self.clone_of(repository, &ids)?;
        let range = checkout.as_ref().and_then(|checkout| checkout.branch_range(name, made));
        Ok(Branch { commits: checkout.zip(range), sessions })
    }
}
