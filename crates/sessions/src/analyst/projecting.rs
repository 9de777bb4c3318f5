//! Takes an analysis, as a delta, into the projection in memory and the one in the store.

use super::analysis::Analysed;
use super::{Analyst, row_of};
use crate::{Error, Result, blocking};
use sightline_model::{Delta, Projection, ReportChange, RepositoryId, SessionId, SessionSummary, Snapshot};
use sightline_store::{Claim, Loaded, News, SessionRow, Writes};
use sightline_trail::{ANALYSIS_VERSION, Analysis};
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

const REFUSED: &str = "set aside, as the database refused its analysis; the server's log says why";
const BYTES_FOR_A_STEP: usize = 6 << 10;
const BYTES_FOR_A_NODE_OR_EDGE: usize = 600;

/// A session's projection, and how it came from the one before.
#[derive(Clone)]
pub struct Latest {
    pub projection: Arc<Projection>,
    /// With the revision that it starts from.
    pub delta: Option<(i64, Arc<Delta>)>,
}

/// Word of a delta that is still to be stored, for a page that should not wait for the database.
#[derive(Clone)]
pub enum Draft {
    Made {
        /// The revision that it starts from.
        from: i64,
        delta: Arc<Delta>,
    },
    /// The session's latest could not be stored.
    Withdrawn(SessionId),
}

/// All that it takes to analyse a session again once its checkout is gone.
struct UsedCode {
    contents: BTreeMap<String, Arc<str>>,
    snapshots: Vec<Snapshot>,
    ignored: Vec<String>,
}

/// What is to be done with a session whose projection is behind.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment {
    Analyse,
    SetAside(&'static str),
}

impl Analyst {
    /// The stored projection, at least as late as the row says.
    pub async fn latest(&self, row: &SessionRow) -> Result<Latest> {
        if let Some(latest) = self.in_memory(row) {
            return Ok(latest);
        }
        let _turn = self.turn_of(&row.id).lock_owned().await;
        if let Some(latest) = self.in_memory(row) {
            return Ok(latest);
        }
        let latest = Latest { projection: self.store.projection(&row.id, Loaded::Whole).await?.into(), delta: None };
        self.keep(latest.clone());
        Ok(latest)
    }

    /// The same, if it need not be loaded.
    pub fn in_memory(&self, row: &SessionRow) -> Option<Latest> {
        self.projections.get(&row.id).filter(|it| Some(it.projection.revision) >= row.projected)
    }

    fn keep(&self, latest: Latest) {
        let projection = &latest.projection;
        let outputs = projection.steps().iter().filter_map(|step| step.bulk.whole_call()).map(|it| it.output.len());
        let texts: usize = projection.messages().iter().map(|it| it.text.len()).chain(outputs).sum();
        let bytes =
            texts + projection.steps().len() * BYTES_FOR_A_STEP + projection.layer().size() * BYTES_FOR_A_NODE_OR_EDGE;
        self.projections.put(projection.id().clone(), latest, bytes);
    }

    /// What a delta starts from: the stored projection, or nothing if that is of no use.
    async fn starting_point(&self, row: &SessionRow) -> Result<Projection> {
        let cached = self.projections.take(&row.id).map(|latest| latest.projection);
        Ok(match cached.filter(|it| Some(it.revision) == row.projected) {
            _ if row.version != Some(ANALYSIS_VERSION) => Projection::default(),
            Some(cached) => Arc::unwrap_or_clone(cached),
            None => self.store.projection(&row.id, Loaded::Whole).await?,
        })
    }

    pub(super) async fn project(self: &Arc<Self>, claim: Claim, row: SessionRow, treatment: Treatment) -> Result<()> {
        match self.try_to_project(claim, &row, treatment).await {
            // Something in this session is more than the database takes, and would be again.
            Err(Error::Store(error)) if !error.is_temporary() && treatment == Treatment::Analyse => {
                tracing::error!(session = %row.id, %error, "the analysis was refused");
                let Some(claim) = self.store.claim(&row.id).await? else { return Ok(()) };
                self.try_to_project(claim, &row_of(&self.store, &row.id).await?, Treatment::SetAside(REFUSED)).await
            }
            outcome => outcome,
        }
    }

    async fn try_to_project(self: &Arc<Self>, mut claim: Claim, row: &SessionRow, treatment: Treatment) -> Result<()> {
        let outcome = match treatment {
            Treatment::Analyse => self.analyse(&mut claim, row).await,
            Treatment::SetAside(reason) => Err(Error::Unanalysable(reason.into())),
        };
        let analysed = match outcome {
            // Set aside where it can be seen, and tried again when more records come.
            Err(Error::Unanalysable(message)) => set_aside(row, message),
            other => other?,
        };
        let stored = self.store_analysis(claim, row, analysed).await;
        // Sending fails only when nobody is listening.
        stored.inspect_err(|_| _ = self.drafts.send(Draft::Withdrawn(row.id.clone())))
    }

    async fn store_analysis(&self, claim: Claim, row: &SessionRow, analysed: Analysed) -> Result<()> {
        let is_watched = self.projections.has(&row.id);
        let mut projection = self.starting_point(row).await?;
        let Analysed { mut analysis, repository, summary, ongoing } = analysed;
        let renames = take(&mut analysis.renames);
        let code = UsedCode {
            contents: take(&mut analysis.contents),
            snapshots: take(&mut analysis.snapshots),
            ignored: take(&mut analysis.ignored),
        };
        let drafts = self.drafts.clone();
        let revision = row.revision;
        let session_key = claim.session_key();
        let (claim, latest, writes) = blocking(move || {
            let delta = analysis.into_delta(&mut projection, revision, repository, summary);
            let is_whole = matches!(delta.report, ReportChange::Whole(_));
            let told = (!is_whole).then(|| (projection.revision, Arc::new(delta.clone())));
            if let Some((from, delta)) = told.clone() {
                drafts.send(Draft::Made { from, delta }).ok();
            }
            let writes = Writes::applying(&mut projection, delta, &claim)?;
            Ok((claim, Latest { projection: projection.into(), delta: told }, writes))
        })
        .await?;
        self.keep_code(row, &latest.projection.repository, code).await?;
        self.store.write(claim, ANALYSIS_VERSION, &latest.projection, &renames, &writes).await?;
        if is_watched || ongoing.is_some() {
            self.keep(latest);
        }
        if let Some(ongoing) = ongoing {
            let bytes = ongoing.bytes();
            self.ongoing.put(session_key, ongoing, bytes);
        }
        self.tell(News::Analysed(row.id.clone()));
        Ok(())
    }

    async fn keep_code(&self, row: &SessionRow, repository: &RepositoryId, code: UsedCode) -> Result<()> {
        if !code.contents.is_empty() {
            let contents = code.contents.iter().map(|(blob, text)| (blob.as_str(), &**text));
            self.store.put_contents(repository, contents.collect()).await?;
        }
        if !code.snapshots.is_empty() {
            self.store.put_bases(&row.id, repository, &code.snapshots).await?;
        }
        if code.ignored.iter().any(|path| !row.ignored.contains(path)) {
            self.store.set_ignored(&row.id, &code.ignored).await?;
        }
        Ok(())
    }
}

fn set_aside(row: &SessionRow, message: String) -> Analysed {
    tracing::warn!(session = %row.id, message, "the session is set aside");
    let summary = SessionSummary {
        id: row.id.clone(),
        title: row.id.to_string(),
        review: row.review,
        error: Some(message),
        ..SessionSummary::default()
    };
    Analysed {
        analysis: Analysis::default(),
        repository: row.repository.clone().unwrap_or_default(),
        summary,
        ongoing: None,
    }
}
