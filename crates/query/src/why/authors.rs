//! Who wrote a patch, among the stored sessions.

use crate::{Reader, Result, blocking};
use sightline_model::{AuthorSession, Authorship, MatchedBy, Patch, RepositoryId, SessionId};
use sightline_provenance::{Attribution, attribute};
use std::collections::{BTreeSet, HashMap};

/// The sessions that are tied to a commit by more than its content.
type Ties = Vec<(SessionId, MatchedBy)>;

impl Reader {
    /// One for each patch.
    pub async fn authors(&self, repository: &RepositoryId, patches: Vec<Patch>) -> Result<Vec<Authorship>> {
        self.catch_up().await?;
        let commits: Vec<&str> = patches.iter().filter_map(|it| Some(it.commit.as_ref()?.id.as_str())).collect();
        let (writings, committers) =
            tokio::try_join!(self.store.writings_for(repository, &patches), self.store.committers(&commits))?;
        let found = blocking(move || {
            let of_patch = |patch: &Patch| {
                let ties = ties_of(patch, &committers);
                let vouched_for: Vec<SessionId> = ties.iter().map(|(session, _)| session.clone()).collect();
                (attribute(patch, &writings, &vouched_for), ties)
            };
            Ok(patches.iter().map(of_patch).collect())
        });
        self.with_words(found.await?).await
    }

    /// Waits for the latest sessions' analyses. A longer backlog is left to the queue.
    async fn catch_up(&self) -> Result<()> {
        for session in self.store.latest_waiting(sightline_trail::ANALYSIS_VERSION).await? {
            self.sessions.refresh(&session).await?;
        }
        Ok(())
    }

    /// Adds each session's title, and each step's request and reason.
    async fn with_words(&self, found: Vec<(Attribution, Ties)>) -> Result<Vec<Authorship>> {
        let named =
            found.iter().flat_map(|(it, ties)| it.sessions.iter().chain(ties.iter().map(|(session, _)| session)));
        let sessions = Vec::from_iter(named.collect::<BTreeSet<_>>());
        let credits = found.iter().flat_map(|(it, _)| it.added.iter().chain(&it.removed));
        let steps = Vec::from_iter(credits.map(|it| (&it.origin.session_id, it.origin.step)).collect::<BTreeSet<_>>());
        let (summaries, steps) = tokio::try_join!(self.store.summaries_of(&sessions), self.store.steps(&steps))?;
        let details: HashMap<_, _> = steps.into_iter().map(|it| ((it.session, it.step.number), it.detail)).collect();
        let authorship = |(Attribution { mut sessions, mut added, mut removed }, ties): (Attribution, Ties)| {
            for origin in added.iter_mut().chain(&mut removed).map(|credit| &mut credit.origin) {
                if let Some(detail) = details.get(&(origin.session_id.clone(), origin.step)) {
                    origin.request.clone_from(&detail.request);
                    origin.reason.clone_from(&detail.reason);
                }
            }
            // A trailer's word is passed on, even where the session's log does not show the edit.
            for (session, _) in ties.iter().filter(|(_, tie)| *tie == MatchedBy::Trailer) {
                sessions.extend((!sessions.contains(session)).then(|| session.clone()));
            }
            let author = |session_id: SessionId| {
                let summary = summaries.iter().find(|it| it.id == session_id)?;
                let matched_by = ties.iter().find(|it| it.0 == session_id).map_or(MatchedBy::Content, |it| it.1);
                let model = summary.spending.main_model().map(str::to_owned);
                Some(AuthorSession { session_id, title: summary.title.clone(), model, matched_by })
            };
            Authorship { authors: sessions.into_iter().filter_map(author).collect(), added, removed }
        };
        Ok(found.into_iter().map(authorship).collect())
    }
}

fn ties_of(patch: &Patch, committers: &[(String, SessionId)]) -> Ties {
    let Some(commit) = &patch.commit else { return Vec::new() };
    let by_trailer = commit.named_sessions.iter().map(|session| (session.clone(), MatchedBy::Trailer));
    let by_hash = committers.iter().filter(|(id, _)| *id == commit.id).map(|(_, it)| (it.clone(), MatchedBy::Commit));
    by_trailer.chain(by_hash).collect()
}
