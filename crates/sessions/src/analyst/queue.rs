//! Decides when each session is analysed, and by whom. The queue is the set of sessions whose projection is
//! behind, so a restart loses no work, and any server can take any of it.

use super::flood::{Flood, WINDOW};
use super::projecting::Treatment;
use super::{Analyst, row_of};
use crate::{Error, Result};
use sightline_model::SessionId;
use sightline_store::{News, SessionRow};
use sightline_trail::ANALYSIS_VERSION;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use tokio::task::{self, JoinError, JoinSet};

/// How often to look for work that nobody announced, as when its server died.
const SWEEP: Duration = Duration::from_secs(5);
/// The queue is asked again after so many, so that a long backlog keeps neither a live session nor a newer one waiting.
const ROUND: usize = 8;
/// A session that was being analysed this many times in a row when a server died may be what killed it.
const MAX_ATTEMPTS: i32 = 5;
const SUSPECT: &str =
    "set aside, as the server stopped again and again while analysing it; `sightline rebuild` retries";

/// Each analysis holds a code graph, and keeps a core busy.
pub(super) fn workers() -> usize {
    rayon::current_num_threads().clamp(2, 3)
}

pub(crate) fn is_fresh(row: &SessionRow, revision: i64) -> bool {
    row.version == Some(ANALYSIS_VERSION) && row.projected >= Some(revision)
}

/// The analyses that the queue has under way. Each tells whether it got anywhere.
#[derive(Default)]
struct Workers {
    tasks: JoinSet<Result<bool>>,
    sessions: HashMap<task::Id, SessionId>,
    has_progressed: bool,
}

impl Workers {
    fn have(&self, session: &SessionId) -> bool {
        self.sessions.values().any(|it| it == session)
    }

    fn begin(&mut self, analyst: &Arc<Analyst>, session: SessionId, is_leftover: bool) {
        let task = self.tasks.spawn(analyst.clone().work_on(session.clone(), is_leftover));
        self.sessions.insert(task.id(), session);
    }

    fn note(&mut self, finished: std::result::Result<(task::Id, Result<bool>), JoinError>) {
        let (task, outcome) =
            finished.unwrap_or_else(|panic| (panic.id(), Err(Error::Unanalysable(panic.to_string()))));
        let session = self.sessions.remove(&task).unwrap_or_default();
        match outcome {
            Ok(was_ours) => self.has_progressed |= was_ours,
            Err(error) => tracing::warn!(%session, %error, "the analysis will be tried again"),
        }
    }

    async fn make_room(&mut self) {
        while let Some(finished) = match self.tasks.len() < workers() {
            true => self.tasks.try_join_next_with_id(),
            false => self.tasks.join_next_with_id().await,
        } {
            self.note(finished);
        }
    }

    async fn wait_for_progress(&mut self) {
        while !self.has_progressed {
            match self.tasks.join_next_with_id().await {
                Some(finished) => self.note(finished),
                None => std::future::pending().await,
            }
        }
    }
}

impl Analyst {
    /// Runs for as long as the server does.
    pub async fn keep_analysing(self: Arc<Self>) {
        tokio::spawn(self.clone().keep_listening());
        let mut workers = Workers::default();
        let mut flood = Flood::new(Instant::now());
        let mut leftovers: HashSet<SessionId> = self.stale_sessions().await.into_iter().collect();
        loop {
            workers.has_progressed = false;
            self.begin_grown(&mut workers);
            let mut begun = 0;
            for session in self.stale_sessions().await {
                workers.make_room().await;
                if begun >= ROUND && workers.has_progressed {
                    break;
                }
                flood.measure(Instant::now(), self.measures.records.load(Ordering::Relaxed));
                if !workers.have(&session) && (self.projections.has(&session) || flood.admits(Instant::now())) {
                    let is_leftover = leftovers.remove(&session);
                    workers.begin(&self, session, is_leftover);
                    begun += 1;
                }
            }
            if flood.is_on {
                tokio::time::sleep(WINDOW).await;
                flood.measure(Instant::now(), self.measures.records.load(Ordering::Relaxed));
                continue;
            }
            self.wait_for_work(&mut workers).await;
        }
    }

    /// Returns whether all could be begun. The store's queue has the others.
    fn begin_grown(self: &Arc<Self>, workers: &mut Workers) -> bool {
        let mut are_all_begun = true;
        for session in self.grown.lock().drain() {
            if workers.tasks.len() < self::workers() && !workers.have(&session) {
                workers.begin(self, session, false);
            } else {
                are_all_begun = false;
            }
        }
        are_all_begun
    }

    /// Until it is worth asking the store for its queue again.
    async fn wait_for_work(self: &Arc<Self>, workers: &mut Workers) {
        let sweep = tokio::time::Instant::now() + SWEEP;
        loop {
            tokio::select! {
                () = workers.wait_for_progress() => return,
                () = self.has_work.notified() => return,
                () = tokio::time::sleep_until(sweep) => return,
                () = self.has_grown.notified() => {}
            }
            if !self.begin_grown(workers) {
                return;
            }
        }
    }

    /// Tells the other servers if there are many.
    async fn stale_sessions(&self) -> Vec<SessionId> {
        let look = async {
            let stale = self.store.stale_sessions(ANALYSIS_VERSION).await?;
            if stale.len() > 2 * workers() {
                self.store.announce(&News::Backlog).await?;
            }
            Result::Ok(stale)
        };
        look.await.inspect_err(|error| tracing::warn!(%error, "cannot look for work")).unwrap_or_default()
    }

    /// Returns whether the session was ours to look at.
    async fn work_on(self: Arc<Self>, session: SessionId, is_leftover: bool) -> Result<bool> {
        let is_suspect = is_leftover && self.store.count_attempt(&session).await? > MAX_ATTEMPTS;
        let treatment = if is_suspect { Treatment::SetAside(SUSPECT) } else { Treatment::Analyse };
        self.analyse_if_stale(&session, None, treatment).await
    }

    /// With a revision to reach, waits for whoever has the session. Returns whether it was ours to look at.
    async fn analyse_if_stale(
        self: &Arc<Self>,
        session: &SessionId,
        wanted: Option<i64>,
        treatment: Treatment,
    ) -> Result<bool> {
        let _turn = self.turn_of(session).lock_owned().await;
        let _permit = self.analyses.acquire().await;
        let claim = match wanted {
            Some(_) => self.store.claim(session).await?,
            None => self.store.try_claim(session).await?,
        };
        let Some(claim) = claim else { return Ok(false) };
        let row = row_of(&self.store, session).await?;
        if !is_fresh(&row, wanted.unwrap_or(row.revision)) {
            let started = Instant::now();
            self.project(claim, row, treatment).await?;
            self.measures.analysed(started.elapsed());
        }
        Ok(true)
    }

    /// Returns once the session's projection has reached the row's revision.
    pub(crate) async fn catch_up(self: &Arc<Self>, row: SessionRow) -> Result<()> {
        let analyst = self.clone();
        // In a task of its own, so that a client that hangs up does not abandon it half way.
        let task =
            tokio::spawn(
                async move { analyst.analyse_if_stale(&row.id, Some(row.revision), Treatment::Analyse).await },
            );
        task.await.map_err(|error| Error::Unanalysable(error.to_string()))??;
        Ok(())
    }

    /// Those who wait here hold no connection to the database.
    pub(super) fn turn_of(&self, session: &SessionId) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = self.turns.lock();
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(session).and_then(std::sync::Weak::upgrade).unwrap_or_default();
        turns.insert(session.clone(), Arc::downgrade(&turn));
        turn
    }

    async fn keep_listening(self: Arc<Self>) {
        loop {
            if let Err(error) = self.listen().await {
                tracing::debug!(%error, "the other servers cannot be heard");
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    async fn listen(&self) -> Result<()> {
        let mut listener = self.store.listen().await?;
        self.tell(News::Anything);
        self.wake();
        let ending = loop {
            match listener.next().await {
                Ok(Some(news)) => self.tell(news),
                ending => break ending,
            }
        };
        // What was missed may have been a deletion.
        self.tell(News::Deleted);
        Ok(ending.map(drop)?)
    }
}
