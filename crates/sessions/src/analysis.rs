//! Keeps each session's projection in step with its records.

use super::base_cache::StoredBases;
use super::ingest::blocking;
use super::stored_repository::StoredRepository;
use super::{Error, Result, Sessions};
use sightline_capture::Transcript;
use sightline_git::Checkout;
use sightline_model::SessionSummary;
use sightline_model::text::file_name;
use sightline_store::{Projection, RepositoryKey, SessionRow};
use sightline_trail::{ANALYSIS_VERSION, Analysis, Context, Repository};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

/// A repository's identity where there is no database to keep a UUID in.
pub fn local_repository_id(checkout: &Checkout) -> String {
    let identity = checkout.identity();
    identity.root_commit.or(identity.remotes.into_iter().next()).unwrap_or_default()
}

fn key_of(checkout: &Checkout) -> RepositoryKey {
    let identity = checkout.identity();
    let folder = format!("folder:{}", checkout.root().display());
    RepositoryKey {
        root_commit: identity.root_commit,
        aliases: [identity.remotes, vec![folder]].concat(),
        name: identity.name,
    }
}

impl Sessions {
    /// The queue is the set of sessions whose projection is behind, so a restart loses no work.
    pub async fn keep_analysing(self: Arc<Self>) {
        loop {
            let stale = self.store.stale_sessions(ANALYSIS_VERSION).await;
            let mut analyses = tokio::task::JoinSet::new();
            for session in
                stale.inspect_err(|error| tracing::warn!("cannot look for work: {error}")).unwrap_or_default()
            {
                let sessions = self.clone();
                analyses.spawn(async move {
                    sessions.refresh(&session).await.inspect_err(|error| tracing::warn!("{session}: {error}"))
                });
                while analyses.len() >= 2 && analyses.join_next().await.is_some() {}
            }
            analyses.detach_all();
            tokio::time::timeout(Duration::from_secs(15), self.has_work.notified()).await.ok();
        }
    }

    pub(super) async fn row(&self, session: &str) -> Result<SessionRow> {
        self.store.session(session).await?.ok_or_else(|| Error::NotFound(format!("no session has the id `{session}`")))
    }

    /// Returns once the projection holds every record that was stored before the call.
    pub(super) async fn refresh(self: &Arc<Self>, session: &str) -> Result<()> {
        let wanted = self.row(session).await?;
        let is_fresh = move |row: &SessionRow| {
            row.projected.is_some_and(|(revision, version)| revision >= wanted.revision && version == ANALYSIS_VERSION)
        };
        if is_fresh(&wanted) {
            return Ok(());
        }
        let (sessions, session) = (self.clone(), session.to_owned());
        // In a task of its own, so that a client that hangs up does not abandon it half way.
        let task = tokio::spawn(async move {
            let _turn = sessions.turn_of(&session).lock_owned().await;
            let _permit = sessions.analyses.acquire().await;
            let row = sessions.row(&session).await?;
            if is_fresh(&row) { Ok(()) } else { sessions.project(&session, row).await }
        });
        task.await.map_err(|error| Error::Unanalysable(error.to_string()))?
    }

    fn turn_of(&self, session: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(session).and_then(std::sync::Weak::upgrade).unwrap_or_default();
        turns.insert(session.to_owned(), Arc::downgrade(&turn));
        turn
    }

    async fn project(&self, session: &str, row: SessionRow) -> Result<()> {
        let mut summary = SessionSummary { id: session.into(), title: session.into(), ..SessionSummary::default() };
        let (repository, analysis) = match self.analyse(session, &row).await {
            Ok((repository, analysis)) => {
                let report = &analysis.report;
                (summary.title, summary.format, summary.base) =
                    (report.title.clone(), report.format.clone(), report.base.clone());
                (summary.started, summary.ended) = analysis.period.unzip();
                (summary.steps, summary.counts) = (analysis.steps.len() as u32, Some(report.assessment.counts()));
                summary.repository =
                    Some(self.store.repository_name(&repository).await?).filter(|name| !name.is_empty());
                (repository, analysis)
            }
            // Set aside where it can be seen, and tried again when more records come.
            Err(Error::Unanalysable(message)) => {
                summary.error = Some(message);
                Default::default()
            }
            Err(other) => return Err(other),
        };
        let Analysis { report, steps, nodes, edges, .. } = &analysis;
        let projection = Projection {
            repository: &repository,
            revision: row.revision,
            version: ANALYSIS_VERSION,
            summary: &summary,
            report,
            steps,
            nodes,
            edges,
        };
        self.store.put_projection(&projection).await?;
        // It fails only when nobody is listening.
        self.updates.send(session.to_owned()).ok();
        Ok(())
    }

    async fn analyse(&self, session: &str, row: &SessionRow) -> Result<(String, Analysis)> {
        let (sources, warnings) = self.store.sources(session).await?;
        let transcript = Arc::new(blocking(move || Ok(sightline_capture::transcript(&sources))).await?);
        let (repository_id, repository) = self.repository_for(session, row, &transcript).await?;
        if repository.is_none() && row.rev.is_some() {
            return Err(Error::Unanalysable(
                "--rev needs a repository, and the session's folder is not on this machine; add --repo".into(),
            ));
        }
        let cache = StoredBases::new(self.store.clone(), self.graphs.clone(), &repository_id);
        let (session_id, id, rev) = (session.to_owned(), repository_id.clone(), row.rev.clone());
        let mut analysis = blocking(move || {
            let repository = repository.as_deref().map(|it| it as &dyn Repository);
            let context = Context {
                session_id: &session_id,
                repository_id: &id,
                repository,
                rev: rev.as_deref(),
                cache: &cache,
                corrections: &[],
            };
            let analysis = sightline_trail::analyse(&transcript, &context)
                .map_err(|error| Error::Unanalysable(error.to_string()))?;
            cache.finish().map(|()| analysis)
        })
        .await?;
        analysis.report.warnings.splice(0..0, warnings);
        self.store
            .put_contents(
                &repository_id,
                analysis.contents.iter().map(|(blob, text)| (blob.as_str(), &**text)).collect(),
            )
            .await?;
        let bases: Vec<_> =
            analysis.snapshots.iter().map(|snapshot| (snapshot.commit.as_deref(), &*snapshot.tree)).collect();
        if !bases.is_empty() {
            self.store.put_bases(session, &repository_id, &bases).await?;
        }
        Ok((repository_id, analysis))
    }

    /// The checkout that was named or that the session ran in; else what was stored from it; else none.
    async fn repository_for(
        &self,
        session: &str,
        row: &SessionRow,
        transcript: &Transcript,
    ) -> Result<(String, Option<Box<dyn Repository + Send>>)> {
        let (named, cwd) = (row.checkout.clone(), transcript.cwd.clone());
        let found = blocking(move || {
            let checkout =
                named.and_then(|folder| Checkout::open(folder.as_ref()).ok()).or_else(|| Checkout::of_session(&cwd?));
            Ok(checkout.map(|checkout| (key_of(&checkout), checkout)))
        });
        if let Some((key, checkout)) = found.await? {
            return Ok((self.store.assign_repository(session, &key).await?, Some(Box::new(checkout))));
        } else if let Some(id) = &row.repository_id {
            let bases = self.store.bases(session, id).await?;
            if !bases.is_empty() {
                return Ok((id.clone(), Some(Box::new(StoredRepository::new(self.store.clone(), id, bases)))));
            }
        }
        let cwd = transcript.cwd.as_deref().unwrap_or_default().replace('\\', "/");
        let key =
            RepositoryKey { root_commit: None, aliases: vec![format!("cwd:{cwd:.500}")], name: file_name(&cwd).into() };
        Ok((self.store.assign_repository(session, &key).await?, None))
    }
}
