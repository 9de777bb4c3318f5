//! Follows a session as it goes on.

use crate::{Reader, Result};
use futures_util::Stream;
use sightline_model::{Delta, MessagesChange, ReportChange, RepositoryId, SessionId};
use sightline_sessions::{Latest, News};
use sightline_trail::ANALYSIS_VERSION;
use std::sync::Arc;
use tokio::sync::broadcast::Receiver;

pub enum Update {
    Delta(Arc<Delta>),
    /// Someone has said something about the session's repository.
    Corrected,
}

impl Update {
    pub fn delta(self) -> Option<Arc<Delta>> {
        if let Self::Delta(delta) = self { Some(delta) } else { None }
    }
}

struct Follower {
    reader: Reader,
    session: SessionId,
    repository: Option<RepositoryId>,
    news: Receiver<News>,
    /// The revision that the client has.
    cursor: i64,
}

impl Follower {
    async fn next(&mut self) -> Result<Update> {
        loop {
            if let Some(delta) = self.delta().await? {
                self.cursor = delta.revision;
                return Ok(Update::Delta(delta));
            }
            loop {
                match self.news.recv().await {
                    Ok(News::Corrected(repository)) if Some(&repository) == self.repository.as_ref() => {
                        return Ok(Update::Corrected);
                    }
                    Ok(News::Analysed(other)) if other != self.session => {}
                    Ok(News::Corrected(_) | News::Reviewed | News::Settings) => {}
                    // Having fallen behind is as good a reason to look again as news of this session.
                    _ => break,
                }
            }
        }
    }

    /// `None` if nothing has happened since the cursor.
    async fn delta(&mut self) -> Result<Option<Arc<Delta>>> {
        let sessions = &self.reader.sessions;
        // What is there is sent at once; more news follows if an analysis is under way.
        let row = match sessions.row(&self.session).await? {
            row if row.version == Some(ANALYSIS_VERSION) => row,
            _ => sessions.refresh(&self.session).await?,
        };
        self.repository.clone_from(&row.repository);
        if row.projected <= Some(self.cursor) {
            return Ok(None);
        }
        let Latest { projection, delta } = sessions.analyst.latest(&row).await?;
        if let Some((_, delta)) = delta.filter(|&(from, _)| from == self.cursor) {
            return Ok(Some(delta));
        }
        let steps = match self.cursor {
            0 => projection.steps().to_vec(),
            cursor => {
                let changed = self.reader.store.steps_changed_since(&self.session, cursor).await?;
                changed.into_iter().filter_map(|number| projection.steps().get(number as usize - 1).cloned()).collect()
            }
        };
        Ok(Some(Arc::new(Delta {
            revision: projection.revision,
            repository: projection.repository.clone(),
            summary: projection.summary.clone(),
            steps,
            messages: MessagesChange { kept: 0, added: projection.messages().to_vec() },
            report: ReportChange::Whole(projection.report().clone().into()),
        })))
    }
}

impl Reader {
    /// Each delta starts from the one before, and the first from the revision `cursor`; 0 stands for nothing.
    /// The stream ends when the session cannot be read, as when the database is away.
    pub async fn follow(&self, session: &SessionId, cursor: i64) -> Result<impl Stream<Item = Update> + use<>> {
        let news = self.sessions.analyst.subscribe();
        let repository = self.sessions.refresh(session).await?.repository;
        let follower = Follower { reader: self.clone(), session: session.clone(), repository, news, cursor };
        Ok(futures_util::stream::unfold(follower, async |mut follower| {
            let update = follower.next().await;
            let update =
                update.inspect_err(|error| tracing::info!(session = %follower.session, %error, "a stream ends"));
            Some((update.ok()?, follower))
        }))
    }
}
