//! Decides when each session is analysed, and by whom. The queue is the set of sessions whose projection is
//! behind, so a restart loses no work, and any server can take any of it.

use crate::flood::{Flood, WINDOW};
use crate::{ACTIVE_MINUTES, Error, Result, Sessions};
use sightline_store::{News, SessionRow};
use sightline_trail::ANALYSIS_VERSION;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::time::Instant;

/// How often to look for work that nobody announced, as when its server died.
const SWEEP: Duration = Duration::from_secs(5);
const WORKERS: usize = 3;
/// A session that was being analysed this many times in a row when a server died may be what killed it.
const MAX_ATTEMPTS: i32 = 5;

fn is_fresh(row: &SessionRow, revision: i64) -> bool {
    row.version == Some(ANALYSIS_VERSION) && row.projected >= Some(revision)
}

impl Sessions {
    /// Runs for as long as the server does.
    pub async fn keep_analysing(self) {
        tokio::spawn(self.clone().keep_listening());
        let (mut workers, mut busy) = (tokio::task::JoinSet::new(), HashSet::new());
        let mut flood = Flood::new(Instant::now());
        let mut leftovers: HashSet<String> =
            self.store.stale_sessions(ANALYSIS_VERSION).await.into_iter().flatten().collect();
        loop {
            let stale = self.store.stale_sessions(ANALYSIS_VERSION).await;
            let stale = stale.inspect_err(|error| tracing::warn!(%error, "cannot look for work")).unwrap_or_default();
            if stale.len() > 2 * WORKERS {
                self.store.announce(&News::Backlog).await.ok();
            }
            self.bookmarks.forget_unused_for(Duration::from_mins(ACTIVE_MINUTES as u64));
            let mut has_progressed = false;
            // A bounded round, so that a long backlog does not keep a live session waiting.
            for session in stale.into_iter().take(64) {
                while let Some(Ok((done, progressed))) =
                    if workers.len() >= WORKERS { workers.join_next().await } else { workers.try_join_next() }
                {
                    busy.remove(&done);
                    has_progressed |= progressed;
                }
                flood.measure(Instant::now(), self.measures.records.load(Ordering::Relaxed));
                if !busy.contains(&session) && (self.opened.has(&session) || flood.admits(Instant::now())) {
                    busy.insert(session.clone());
                    let (sessions, is_leftover) = (self.clone(), leftovers.remove(&session));
                    workers.spawn(async move {
                        let outcome = sessions.work_on(&session, is_leftover).await;
                        let progressed = outcome
                            .inspect_err(|error| tracing::warn!(session, %error, "the analysis will be tried again"));
                        (session, progressed.unwrap_or(false))
                    });
                }
            }
            if flood.is_on {
                tokio::time::sleep(WINDOW).await;
                flood.measure(Instant::now(), self.measures.records.load(Ordering::Relaxed));
                continue;
            }
            let wake = tokio::time::timeout(SWEEP, self.has_work.notified());
            tokio::pin!(wake);
            while !has_progressed {
                tokio::select! {
                    _ = &mut wake => break,
                    Some(Ok((done, progressed))) = workers.join_next() => (_, has_progressed) = (busy.remove(&done), progressed),
                }
            }
        }
    }

    async fn work_on(&self, session: &str, is_leftover: bool) -> Result<bool> {
        let is_suspect = is_leftover && self.store.count_attempt(session).await? > MAX_ATTEMPTS;
        let _turn = self.turn_of(session).lock_owned().await;
        self.analyse_if_stale(session, None, is_suspect).await
    }

    /// With a revision to reach, waits for whoever has the session. Returns whether it was ours to look at.
    async fn analyse_if_stale(&self, session: &str, wanted: Option<i64>, is_suspect: bool) -> Result<bool> {
        let _permit = self.analyses.acquire().await;
        let Some(claim) = self.store.claim(session, wanted.is_some()).await? else { return Ok(false) };
        let row = self.row(session).await?;
        if !is_fresh(&row, wanted.unwrap_or(row.revision)) {
            let started = Instant::now();
            self.project(claim, session, row, is_suspect).await?;
            self.measures.analysed(started.elapsed());
        }
        Ok(true)
    }

    /// Returns once the projection holds every record that was stored before the call.
    pub(crate) async fn refresh(&self, session: &str) -> Result<SessionRow> {
        let row = self.row(session).await?;
        if is_fresh(&row, row.revision) {
            return Ok(row);
        }
        let (sessions, id) = (self.as_owner(), session.to_owned());
        // In a task of its own, so that a client that hangs up does not abandon it half way.
        let task = tokio::spawn(async move {
            let _turn = sessions.turn_of(&id).lock_owned().await;
            sessions.analyse_if_stale(&id, Some(row.revision), false).await
        });
        task.await.map_err(|error| Error::Unanalysable(error.to_string()))??;
        self.row(session).await
    }

    /// Those who wait here hold no connection to the database.
    fn turn_of(&self, session: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = self.turns.lock();
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(session).and_then(std::sync::Weak::upgrade).unwrap_or_default();
        turns.insert(session.to_owned(), Arc::downgrade(&turn));
        turn
    }

    async fn keep_listening(self) {
        loop {
            if let Ok(mut listener) = self.store.listen().await {
                self.tell(News::Analysed(String::new()));
                self.has_work.notify_one();
                while let Ok(Some(news)) = listener.next().await {
                    self.tell(news);
                }
                // What was missed may have been a deletion.
                self.tell(News::Deleted);
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    /// Passes news on within this server.
    pub fn tell(&self, news: News) {
        match news {
            News::Backlog => return self.has_work.notify_one(),
            News::Deleted => self.forget_everything(),
            _ => {}
        }
        // It fails only when nobody is listening.
        self.news.send(news).ok();
    }
}
