//! From a session's records to its stored projection.

use crate::remembered::Remembered;
use crate::stored_repository::StoredRepository;
use crate::transcripts::Whole;
use crate::{Error, Result, Sessions, StoredBases, activity, blocking};
use sightline_capture::Transcript;
use sightline_git::Checkout;
use sightline_model::text::file_name;
use sightline_model::*;
use sightline_store::{Claim, News, Projected, Projection, SessionRow};
use sightline_trail::{ANALYSIS_VERSION, Analysis, Context, Coverage, Repository, Snapshot};
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Found = (RepositoryKey, Remembered);

/// A session that has done nothing for this long is no longer active.
pub const ACTIVE_MINUTES: i32 = 15;
/// Reading back a projection of more steps than this is slow enough to notice.
const LONG_SESSION: usize = 1000;

impl Sessions {
    pub(crate) async fn project(
        &self,
        mut claim: Claim,
        session: &str,
        row: SessionRow,
        is_suspect: bool,
    ) -> Result<()> {
        let mut summary = SessionSummary {
            id: session.into(),
            title: session.into(),
            review: row.review,
            ..SessionSummary::default()
        };
        let outcome = match is_suspect {
            true => Err(Error::Unanalysable(
                "set aside, as the server stopped again and again while analysing it; `sightline rebuild` retries"
                    .into(),
            )),
            false => self.analyse(&mut claim, &mut summary, &row).await,
        };
        let (repository, analysis) = match outcome {
            // Set aside where it can be seen, and tried again when more records come.
            Err(Error::Unanalysable(message)) => {
                tracing::warn!(session, message, "the session is set aside");
                summary.error = Some(message);
                (row.repository_id.unwrap_or_default(), Analysis::default())
            }
            other => other?,
        };
        let (latest, touches) = (&activity::latest(&analysis), &activity::touches(&analysis));
        let Analysis { report, steps, nodes, edges, renames, contents, .. } = analysis;
        let time_of = |time: &String| Some(time.parse::<jiff::Timestamp>().ok()?.as_millisecond());
        let (revision, times): (_, Vec<_>) =
            (row.revision, steps.iter().map(|(_, detail)| detail.time.as_ref().and_then(time_of)).collect());
        let projection = Projection {
            repository: &repository,
            revision,
            version: ANALYSIS_VERSION,
            summary: &summary,
            report: &report,
            latest,
            steps: &steps,
            times: &times,
            nodes: &nodes,
            edges: &edges,
            touches,
            renames: &renames,
            blobs: contents.keys().map(String::as_str).collect(),
        };
        match self.store.put_projection(claim, &projection).await {
            // Something in this session is more than the database takes, and would be again.
            Err(error) if !error.is_temporary() && summary.error.is_none() => {
                tracing::error!(session, %error, "the projection was refused");
                let Some(claim) = self.store.claim(session, true).await? else { return Ok(()) };
                return Box::pin(self.project(claim, session, self.row(session).await?, true)).await;
            }
            outcome => outcome?,
        }
        // Whoever is watching need not wait for it to be read back.
        if steps.len() > LONG_SESSION || self.opened.has(&session.to_owned()) {
            let steps = steps.into_iter().map(|(step, _)| step).collect();
            self.keep_open(repository, Projected { revision, summary, report, steps, times, nodes, edges }).await?;
        }
        self.tell(News::Analysed(session.into()));
        Ok(())
    }

    async fn analyse(
        &self,
        claim: &mut Claim,
        summary: &mut SessionSummary,
        row: &SessionRow,
    ) -> Result<(String, Analysis)> {
        let session = summary.id.clone();
        let Whole { transcript, mut warnings, .. } = self.whole_transcript(&session, row).await?;
        let transcript = Arc::new(transcript);
        let found = self.find_checkout(&session, row, &transcript).await?;
        let stored = match &row.repository_id {
            Some(id) => self.stored_bases(&session, id).await?,
            None => Arc::default(),
        };
        let kept_bases: Vec<Snapshot> =
            stored.iter().map(|(commit, tree)| Snapshot { commit: commit.clone(), tree: tree.clone() }).collect();
        let (repository_id, repository) = self.repository_for(&session, row, &transcript, found, stored).await?;
        if repository.is_none() && row.rev.is_some() {
            return Err(Error::Unanalysable(
                "--rev needs a repository, and the session's folder is not on this machine; add --repo".into(),
            ));
        }
        claim.share(&repository_id).await?;
        warnings.extend(self.keep_instances(&session, &repository_id, &transcript).await?);
        let own_calls = || transcript.calls().filter(|call| call.is_to_sightline());
        (summary.graph_calls, summary.graph_milliseconds) =
            (own_calls().count() as u32, own_calls().filter_map(|call| call.duration_ms).sum());

        let (renames, coverage, corrections) = tokio::try_join!(
            self.store.renames(&repository_id, Some(&session)),
            self.store.coverage::<Coverage>(&repository_id),
            self.store.corrections(&repository_id)
        )?;
        let cache = StoredBases::new(self, &repository_id, renames);
        let (session_id, id, rev) = (session.clone(), repository_id.clone(), row.rev.clone());
        // A session that is analysed a second time is likely to be running.
        let mut bookmarks = row.projected.map(|_| self.bookmarks.take(&session).unwrap_or_default());
        let (mut analysis, bookmarks) = blocking(move || {
            let repository = repository.as_deref().map(|it| it as &dyn Repository);
            let context = Context {
                session_id: &session_id,
                repository_id: &id,
                repository,
                rev: rev.as_deref(),
                cache: &cache,
                corrections: &corrections,
                coverage: &coverage.unwrap_or_default(),
                kept_bases: &kept_bases,
            };
            let analysis = sightline_trail::analyse_with(bookmarks.as_mut(), &transcript, &context)
                .map_err(|error| Error::Unanalysable(error.to_string()))?;
            cache.finish().map(|()| (analysis, bookmarks))
        })
        .await?;
        if let Some(bookmarks) = bookmarks {
            let weight = bookmarks.bytes().max(1 << 20);
            self.bookmarks.put_weighing(session.clone(), bookmarks, weight);
        }
        analysis.report.warnings.splice(0..0, warnings);
        self.keep_code(&session, &repository_id, row, &analysis).await?;

        let report = &analysis.report;
        (summary.title, summary.format, summary.base) =
            (report.title.clone(), report.format.clone(), report.base.clone());
        ((summary.started, summary.ended), summary.tokens) = (analysis.period.unzip(), report.tokens);
        (summary.steps, summary.counts) = (analysis.steps.len() as u32, Some(report.assessment.counts()));
        summary.repository = Some(self.store.repository_name(&repository_id).await?).filter(|name| !name.is_empty());
        Ok((repository_id, analysis))
    }

    /// All that it takes to analyse the session again once its checkout is gone.
    async fn keep_code(&self, session: &str, repository: &str, row: &SessionRow, analysis: &Analysis) -> Result<()> {
        if !analysis.contents.is_empty() {
            self.store
                .put_contents(
                    repository,
                    analysis.contents.iter().map(|(blob, text)| (blob.as_str(), &**text)).collect(),
                )
                .await?;
        }
        let bases: Vec<_> =
            analysis.snapshots.iter().map(|snapshot| (snapshot.commit.as_deref(), &*snapshot.tree)).collect();
        if !bases.is_empty() {
            self.store.put_bases(session, repository, &bases).await?;
        }
        if analysis.ignored.iter().any(|path| !row.ignored.contains(path)) {
            self.store.set_ignored(session, &analysis.ignored).await?;
        }
        Ok(())
    }

    /// Returns why any of those in the session's events were left out.
    async fn keep_instances(&self, session: &str, repository: &str, transcript: &Transcript) -> Result<Vec<String>> {
        if transcript.instances.is_empty() {
            return Ok(Vec::new());
        }
        let types = self.store.types().await?;
        let (valid, faulty): (Vec<_>, Vec<_>) =
            transcript.instances.iter().cloned().partition(|it| it.check(&types).is_ok());
        self.store.put_instances(repository, Some(session), &valid).await?;
        Ok(faulty
            .iter()
            .take(20)
            .filter_map(|it| Some(format!("an instance was left out: {}", it.check(&types).err()?)))
            .collect())
    }

    /// The checkout that was named, or that the session worked in.
    async fn find_checkout(
        &self,
        session: &str,
        row: &SessionRow,
        transcript: &Arc<Transcript>,
    ) -> Result<Option<Found>> {
        let (sessions, named, own) = (self.clone(), row.checkout.clone(), transcript.clone());
        let found = blocking(move || {
            Ok(sessions.checkout(named.as_deref(), || Checkout::of_session(&own)).map(|checkout| {
                let is_inferred = named.is_none() && !real_cwd(&own).starts_with(checkout.root());
                let root = checkout.root().display().to_string();
                let checkout = Remembered::new(checkout, sessions.memories.get(&root));
                sessions.memories.put(root, checkout.memory.clone());
                (is_inferred, (checkout.identity(), checkout))
            }))
        });
        let Some((is_inferred, (key, checkout))) = found.await? else { return Ok(None) };
        // A session that began above its repositories may read in one, and then edit in another.
        if is_inferred && Some(self.repository_id(key.clone()).await?) != row.repository_id {
            self.store.forget_bases(session).await?;
        }
        Ok(Some((key, checkout)))
    }

    /// The checkout that was found; else what was stored from it; else none.
    async fn repository_for(
        &self,
        session: &str,
        row: &SessionRow,
        transcript: &Transcript,
        found: Option<Found>,
        bases: crate::stored_repository::Bases,
    ) -> Result<(String, Option<Box<dyn Repository + Send>>)> {
        let kept = row.repository_id.as_ref().filter(|_| !bases.is_empty());
        let stored = kept.map(|id| StoredRepository::new(self.store.clone(), id, bases, row.ignored.clone()));
        if let Some((key, mut checkout)) = found {
            self.note_activity(session, transcript, &checkout);
            checkout.stored = stored;
            // A session stays with the repository that its base came from, even if that one's root commit is rewritten.
            let id = match kept {
                Some(id) => id.clone(),
                None => self.file_under(session, row, key).await?,
            };
            return Ok((id, Some(Box::new(checkout))));
        } else if let Some(id) = row.repository_id.as_ref().filter(|_| row.review.is_some()) {
            return Ok((id.clone(), None));
        } else if let Some((id, stored)) = kept.zip(stored) {
            return Ok((id.clone(), Some(Box::new(stored))));
        }
        let cwd = transcript.cwd.as_deref().unwrap_or_default().replace('\\', "/");
        let key =
            RepositoryKey { root_commit: None, aliases: vec![format!("cwd:{cwd:.500}")], name: file_name(&cwd).into() };
        Ok((self.file_under(session, row, key).await?, None))
    }

    /// Reading a large tree back takes longer than the rest of a live session's analysis.
    async fn stored_bases(&self, session: &str, repository: &str) -> Result<crate::stored_repository::Bases> {
        let key = (repository.to_owned(), self.store.base_ids(session).await?);
        match self.trees.get(&key) {
            _ if key.1.is_empty() => Ok(Arc::default()),
            Some(bases) => Ok(bases),
            None => {
                let bases = self.store.bases(session, repository).await?.into_iter();
                Ok(self.trees.put(key, Arc::new(bases.map(|(commit, tree)| (commit, tree.into())).collect())))
            }
        }
    }

    async fn file_under(&self, session: &str, row: &SessionRow, key: RepositoryKey) -> Result<String> {
        let id = self.repository_id(key).await?;
        if row.repository_id.as_ref() != Some(&id) {
            self.store.file_under(session, &id).await?;
        }
        Ok(id)
    }

    /// Tells the file watcher of a session that is running in a checkout on this machine.
    fn note_activity(&self, session: &str, transcript: &Transcript, checkout: &dyn Repository) {
        let latest = transcript.items.iter().filter_map(|item| item.time()).max();
        let is_active =
            latest.is_some_and(|time| jiff::Timestamp::now().duration_since(time).as_mins() < ACTIVE_MINUTES.into());
        let cwd = real_cwd(transcript);
        let is_there =
            |root: &String| cwd.is_absolute() && (cwd.starts_with(root) || Path::new(root).starts_with(&cwd));
        if let Some(root) = checkout.location().filter(|root| is_active && is_there(root)) {
            self.active_checkouts.send((session.into(), root.into())).ok();
        }
    }

    /// The one place where a folder that a client named is opened; a team's server opens none. It blocks.
    pub fn checkout(&self, named: Option<&str>, own: impl FnOnce() -> Option<Checkout>) -> Option<Checkout> {
        let open = || named.and_then(|folder| Checkout::open(folder.as_ref()).ok()).or_else(own);
        (!self.is_team).then(open).flatten()
    }

    /// The same for a session that has been analysed. It blocks.
    pub fn checkout_of_report(&self, named: Option<&str>, cwd: Option<&str>) -> Option<Checkout> {
        self.checkout(named, || Checkout::holding(cwd?.as_ref()))
    }
}

/// Empty if the folder is not on this machine.
fn real_cwd(transcript: &Transcript) -> PathBuf {
    std::fs::canonicalize(transcript.cwd.as_deref().unwrap_or_default()).unwrap_or_default()
}
