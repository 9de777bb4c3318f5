//! Answers about sessions. Each sees every record that was acknowledged before it was asked.

use super::{Error, Result, Sessions};
use crate::News;

use serde::Serialize;
use sightline_model::*;

use sightline_trail::ANALYSIS_VERSION;

/// One message of a session's live stream.
#[derive(Serialize)]
pub struct Progress {
    pub cursor: i64,
    summary: SessionSummary,
    /// Those that are new or changed since the cursor that was given.
    pub steps: Vec<Step>,
}

pub enum Update {
    Progress(Box<Progress>),
    /// Someone has said something about the session's repository.
    Corrected,
}

impl Update {
    pub fn progress(self) -> Option<Box<Progress>> {
        if let Self::Progress(progress) = self { Some(progress) } else { None }
    }
}

impl Sessions {
    pub async fn check_health(&self) -> Result<()> {
        Ok(self.store.ping().await?)
    }

    pub async fn list(&self, skip: u32, limit: u32) -> Result<Vec<SessionSummary>> {
        Ok(self.store.summaries(ANALYSIS_VERSION, skip, limit).await?)
    }

    pub async fn summary(&self, session: &str) -> Result<SessionSummary> {
        self.refresh(session).await?;
        Ok(self.store.summary(session).await?.1)
    }

    pub async fn delete(&self, sessions: &[String]) -> Result<()> {
        self.store.delete_sessions(sessions).await?;
        self.tell(News::Deleted);
        Ok(())
    }

    pub async fn report(&self, session: &str) -> Result<Report> {
        match self.summary(session).await?.error {
            Some(message) => Err(Error::Unanalysable(message)),
            None => Ok(self.store.report(session).await?),
        }
    }

    pub async fn graph(&self, session: &str, step: Option<u32>) -> Result<Graph> {
        let opened = self.open(session).await?;
        Ok(Graph { skipped: opened.report.skipped.clone(), ..opened.layer.graph(opened.checked_step(step)?) })
    }

    /// Each message has the steps that changed since the one before, so resuming leaves no gap and repeats nothing.
    /// It ends when the session cannot be read, as when the database is away.
    pub async fn follow(&self, session: &str, cursor: i64) -> Result<impl futures_util::Stream<Item = Update> + use<>> {
        let (news, (sessions, id)) = (self.subscribe(), (self.clone(), session.to_owned()));
        // Like any read, it begins with all that was acknowledged before it.
        self.refresh(session).await?;
        Ok(futures_util::stream::unfold((sessions, id, news, cursor), |(sessions, id, mut news, cursor)| async move {
            loop {
                if let Some(progress) = sessions.progress(&id, cursor).await.ok()? {
                    let cursor = progress.cursor;
                    return Some((Update::Progress(progress.into()), (sessions, id, news, cursor)));
                }
                loop {
                    match news.recv().await {
                        Ok(News::Corrected(repository))
                            if sessions.row(&id).await.ok()?.repository_id.as_ref() == Some(&repository) =>
                        {
                            return Some((Update::Corrected, (sessions, id, news, cursor)));
                        }
                        Ok(News::Analysed(other)) if other != id && !other.is_empty() => {}
                        Ok(News::Corrected(_) | News::Reviewed | News::Settings) => {}
                        // Having fallen behind is as good a reason to look again as news of this session.
                        _ => break,
                    }
                }
            }
        }))
    }

    /// `None` if nothing has happened since the cursor.
    async fn progress(&self, session: &str, cursor: i64) -> Result<Option<Progress>> {
        // What is there is sent at once; more news follows if an analysis is under way.
        if self.row(session).await?.version != Some(ANALYSIS_VERSION) {
            self.refresh(session).await?;
        }
        let (revision, summary) = self.store.summary(session).await?;
        Ok(if revision > cursor {
            Some(Progress { cursor: revision, summary, steps: self.store.steps(session, cursor).await? })
        } else {
            None
        })
    }
}
