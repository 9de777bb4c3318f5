//! Where every question begins. An answer about a session holds every record that was acknowledged before it was asked.

use crate::code::Codes;
use crate::{Error, Remarks, Result};
use sightline_model::{
    AuditEntry, Correction, CustomType, Graph, Instance, NodeId, Person, Projection, RepositoryId, SessionId,
    SessionSummary, Token, Touch,
};
use sightline_review::{Decided, Decision, Finding, Review};
use sightline_sessions::{Access, Sessions};
use sightline_store::{Loaded, RepositoryRow, ReviewRow, Store};
use sightline_trail::ANALYSIS_VERSION;
use std::sync::Arc;

/// Reads as one person: what lies outside that person's repositories does not exist.
#[derive(Clone)]
pub struct Reader {
    /// The write side, for the same person.
    pub sessions: Sessions,
    pub(crate) store: Store,
    pub(crate) codes: Arc<Codes>,
}

/// The step that was asked for, or else the last.
pub fn checked_step(session: &SessionSummary, step: Option<u32>) -> Result<u32> {
    sightline_screen::step_or_last(step, session.steps).map_err(crate::screen::not_found)
}

pub(crate) fn check_is_analysed(session: &SessionSummary) -> Result<()> {
    session.error.clone().map_or(Ok(()), |message| Err(Error::Unanalysable(message)))
}

impl Reader {
    /// As the owner reads.
    pub fn new(store: Store, is_team: bool) -> Self {
        Self { sessions: Sessions::new(store.clone(), is_team), store, codes: Arc::default() }
    }

    pub fn as_seen_by(&self, person: Person) -> Self {
        let store = self.store.confined_to(&person.repositories);
        Self { sessions: self.sessions.as_seen_by(person), store, codes: self.codes.clone() }
    }

    pub fn access(&self) -> &Access {
        &self.sessions.access
    }

    /// For a thread that may block.
    pub fn wait<F: Future>(&self, future: F) -> F::Output {
        self.sessions.analyst.wait(future)
    }

    /// Lets go of what has been idle.
    pub fn tidy(&self) {
        self.codes.tidy();
        crate::similar::tidy();
        self.sessions.analyst.tidy();
    }

    /// The checkout that was named for a session, or else the one that it ran in. It blocks.
    pub fn checkout_of(
        &self,
        named: Option<&str>,
        report: &sightline_model::Report,
    ) -> Option<sightline_git::Checkout> {
        self.sessions.analyst.checkout(named, || sightline_git::Checkout::holding(report.cwd.as_ref()?.as_ref()))
    }

    /// Newest first.
    pub async fn list(&self, skip: u32, limit: u32) -> Result<Vec<SessionSummary>> {
        Ok(self.store.summaries(ANALYSIS_VERSION, skip, limit).await?)
    }

    /// How many sessions there are, and how many of them wait for their analysis.
    pub async fn totals(&self) -> Result<sightline_store::Totals> {
        Ok(self.store.totals(ANALYSIS_VERSION).await?)
    }

    pub async fn summary(&self, session: &SessionId) -> Result<SessionSummary> {
        self.sessions.summary(session).await
    }

    pub async fn report(&self, session: &SessionId) -> Result<sightline_model::Report> {
        self.sessions.report(session).await
    }

    /// Loads the whole session, unless it is in memory.
    pub async fn open(&self, session: &SessionId) -> Result<Arc<Projection>> {
        let row = self.sessions.refresh(session).await?;
        let projection = self.sessions.analyst.latest(&row).await?.projection;
        check_is_analysed(&projection.summary).map(|()| projection)
    }

    /// For a question about its steps and its report. Its graph is there if the session is in memory, and else empty.
    pub async fn open_without_graph(&self, session: &SessionId) -> Result<Arc<Projection>> {
        let row = self.sessions.refresh(session).await?;
        let projection = match self.sessions.analyst.in_memory(&row) {
            Some(latest) => latest.projection,
            None => self.store.projection(session, Loaded::WithoutGraph).await?.into(),
        };
        check_is_analysed(&projection.summary).map(|()| projection)
    }

    pub async fn graph(&self, session: &SessionId, step: Option<u32>) -> Result<Graph> {
        let projection = self.open(session).await?;
        let graph = projection.layer().graph(checked_step(&projection.summary, step)?);
        Ok(Graph { skipped: projection.report().skipped.clone(), ..graph })
    }

    /// What sessions have done with any of these symbols, latest session first.
    pub async fn touches(&self, symbols: &[NodeId]) -> Result<Vec<(SessionSummary, Touch)>> {
        Ok(self.store.touches(ANALYSIS_VERSION, symbols).await?)
    }

    pub async fn repositories(&self) -> Result<Vec<RepositoryRow>> {
        Ok(self.store.repositories(None).await?)
    }

    pub async fn corrections(&self, repository: &RepositoryId) -> Result<Vec<Correction>> {
        Ok(self.store.corrections(repository).await?)
    }

    pub async fn remarks(&self, repository: &RepositoryId) -> Result<Remarks> {
        let (history, renames) =
            tokio::try_join!(self.store.corrections(repository), self.store.renames(repository, None))?;
        Ok(Remarks { history, renames })
    }

    pub async fn types(&self) -> Result<Vec<CustomType>> {
        Ok(self.store.types().await?)
    }

    pub async fn instances(&self, repository: &RepositoryId) -> Result<Vec<Instance>> {
        Ok(self.store.instances(repository).await?)
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        self.access().require(sightline_model::Right::Administer)?;
        Ok(self.store.tokens().await?)
    }

    /// Latest first.
    pub async fn audit_log(&self, skip: u32, limit: u32) -> Result<Vec<AuditEntry>> {
        self.access().require(sightline_model::Right::Administer)?;
        Ok(self.store.audit_log(skip, limit).await?)
    }

    /// Latest first.
    pub async fn reviews(&self, limit: i64) -> Result<Vec<ReviewRow>> {
        Ok(self.store.reviews(limit).await?)
    }

    /// Takes its number as it stands in an address.
    pub async fn review(&self, number: &str) -> Result<ReviewRow> {
        let unknown = || Error::NotFound(format!("no review has the number {number}"));
        self.store.review(number.parse().map_err(|_| unknown())?).await?.ok_or_else(unknown)
    }

    /// What people have decided about a review's findings, by fingerprint.
    pub async fn decisions(&self, repository: Option<&RepositoryId>) -> Result<Vec<Decided>> {
        let mut all = Vec::new();
        for row in self.store.decisions(repository.unwrap_or(&RepositoryId::NONE)).await? {
            let finding = match (&row.finding, &row.review) {
                (Some(finding), _) => Some(serde_json::from_str(finding)),
                (None, Some(review)) => {
                    let own = |review: Review| review.findings.into_iter().find(|it| it.fingerprint == row.fingerprint);
                    serde_json::from_str(review).map(own).transpose()
                }
                (None, None) => None,
            };
            let bare = || Finding { fingerprint: row.fingerprint.clone(), ..Finding::default() };
            let finding = finding.transpose().map_err(|error| Error::Store(error.into()))?.unwrap_or_else(bare);
            all.push(Decided {
                finding,
                decision: Decision::from_word(&row.decision).unwrap_or_default(),
                author: row.author,
                reason: row.reason,
            });
        }
        Ok(all)
    }
}
