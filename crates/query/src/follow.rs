//! Follows a session as it goes on.

use crate::{Reader, Result};
use futures_util::Stream;
use sightline_model::{Delta, MessagesChange, ReportChange, RepositoryId, SessionId};
use sightline_sessions::{Draft, Latest, News};
use sightline_trail::ANALYSIS_VERSION;
use std::sync::Arc;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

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

/// When a follower is told of a delta.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Whatever it then asks of the server takes the delta into account.
    OnceStored,
    /// If the delta then cannot be stored, the next one starts from nothing.
    OnceMade,
}

struct Follower {
    reader: Reader,
    session: SessionId,
    repository: Option<RepositoryId>,
    news: Receiver<News>,
    drafts: Option<Receiver<Draft>>,
    /// The revision that the client has.
    cursor: i64,
    /// The store may have a later one.
    may_be_behind: bool,
}

/// Never ready for a follower that takes none.
async fn next_draft(drafts: &mut Option<Receiver<Draft>>) -> std::result::Result<Draft, RecvError> {
    match drafts {
        Some(drafts) => drafts.recv().await,
        None => std::future::pending().await,
    }
}

impl Follower {
    async fn next(&mut self) -> Result<Update> {
        loop {
            let update = match std::mem::take(&mut self.may_be_behind) {
                true => self.delta().await?.map(Update::Delta),
                false => tokio::select! {
                    biased;
                    draft = next_draft(&mut self.drafts) => self.take_draft(draft),
                    news = self.news.recv() => self.take_news(news),
                },
            };
            if let Some(Update::Delta(delta)) = &update {
                self.cursor = delta.revision;
            }
            if let Some(update) = update {
                return Ok(update);
            }
        }
    }

    fn take_news(&mut self, news: std::result::Result<News, RecvError>) -> Option<Update> {
        match news {
            Ok(News::Corrected(repository)) if Some(&repository) == self.repository.as_ref() => {
                return Some(Update::Corrected);
            }
            Ok(News::Analysed(other)) if other != self.session => {}
            Ok(News::Corrected(_) | News::Reviewed | News::Settings) => {}
            // Having fallen behind is as good a reason to look again as news of this session.
            _ => self.may_be_behind = true,
        }
        None
    }

    fn take_draft(&mut self, draft: std::result::Result<Draft, RecvError>) -> Option<Update> {
        match draft {
            Ok(Draft::Made { from, delta }) => {
                // The reader may not be allowed a repository that the session has moved to.
                let is_ours = delta.summary.id == self.session && Some(&delta.repository) == self.repository.as_ref();
                return (is_ours && from == self.cursor).then_some(Update::Delta(delta));
            }
            Ok(Draft::Withdrawn(other)) if other != self.session => {}
            // Among the drafts that were missed there may have been a withdrawal.
            Ok(Draft::Withdrawn(_)) | Err(_) => {
                self.cursor = 0;
                self.may_be_behind = true;
            }
        }
        None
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
    pub async fn follow(
        &self,
        session: &SessionId,
        cursor: i64,
        pace: Pace,
    ) -> Result<impl Stream<Item = Update> + use<>> {
        let news = self.sessions.analyst.subscribe();
        let drafts = (pace == Pace::OnceMade).then(|| self.sessions.analyst.subscribe_to_drafts());
        let repository = self.sessions.refresh(session).await?.repository;
        let follower = Follower {
            reader: self.clone(),
            session: session.clone(),
            repository,
            news,
            drafts,
            cursor,
            may_be_behind: true,
        };
        Ok(futures_util::stream::unfold(follower, async |mut follower| {
            let update = follower.next().await;
            let update =
                update.inspect_err(|error| tracing::info!(session = %follower.session, %error, "a stream ends"));
            Some((update.ok()?, follower))
        }))
    }
}
