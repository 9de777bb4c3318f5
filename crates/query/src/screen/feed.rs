//! The messages that give a browser its copy of a session, and keep that current.

use super::{add_templates, annotations};
use crate::{Pace, Reader, Result, Update, blocking};
use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use sightline_model::{Delta, RepositoryId, SessionId};
use sightline_screen::Feed;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// The page draws a delta before the annotations are worked out anew, and a burst of edits renews them once.
const RENEWAL_PAUSE: Duration = Duration::from_millis(100);

struct Feeder {
    reader: Reader,
    session: SessionId,
    repository: RepositoryId,
    updates: BoxStream<'static, Update>,
    /// Absent while the browser's annotations are current.
    renewal: Option<Instant>,
}

impl Feeder {
    async fn next(&mut self) -> Option<Vec<Feed>> {
        let update = match self.renewal {
            Some(due) => match timeout_at(due, self.updates.next()).await {
                Ok(update) => update,
                Err(_elapsed) => return self.renew().await,
            },
            None => self.updates.next().await,
        };
        let Update::Delta(delta) = update? else { return self.renew().await };
        if outdates_annotations(&delta, &mut self.repository) {
            self.renewal.get_or_insert(Instant::now() + RENEWAL_PAUSE);
        }
        Some(Feed::carrying(delta))
    }

    async fn renew(&mut self) -> Option<Vec<Feed>> {
        self.renewal = None;
        let renewed = current_annotations(self.reader.clone(), self.session.clone()).await;
        let (_, message) = renewed.inspect_err(|error| tracing::info!(%error, "a page's stream ends")).ok()?;
        Some(vec![message])
    }
}

/// From the revision `cursor`; 0 stands for nothing. It ends when the session cannot be read, and the browser asks again.
pub async fn feed(reader: Reader, session: SessionId, cursor: i64) -> Result<impl Stream<Item = Feed>> {
    // It listens first, so that a correction made meanwhile is not lost.
    let updates = reader.follow(&session, cursor, Pace::OnceMade).await?.boxed();
    let (repository, first) = current_annotations(reader.clone(), session.clone()).await?;
    let feeder = Feeder { reader, session, repository, updates, renewal: None };
    let later = stream::unfold(feeder, |mut feeder| async { Some((feeder.next().await?, feeder)) });
    Ok(stream::iter([first]).chain(later.flat_map(stream::iter)))
}

/// An edit may rename a symbol or make a template fit, and a session may turn out to be of another repository.
fn outdates_annotations(delta: &Delta, repository: &mut RepositoryId) -> bool {
    let has_moved = std::mem::replace(repository, delta.repository.clone()) != delta.repository;
    has_moved || delta.steps.iter().any(|step| !step.detail.changes.is_empty())
}

/// With the repository that they are of.
async fn current_annotations(reader: Reader, session: SessionId) -> Result<(RepositoryId, Feed)> {
    let projection = reader.open(&session).await?;
    let remarks = reader.remarks(&projection.repository).await?;
    blocking(move || {
        let mut annotations = annotations(&reader, &projection, &remarks)?;
        add_templates(&reader, &projection, &mut annotations)?;
        Ok((projection.repository.clone(), Feed::Annotations(Box::new(annotations))))
    })
    .await
}
