//! The messages that give a browser its copy of a session, and keep that current.

use super::{add_templates, annotations};
use crate::{Pace, Reader, Result, blocking};
use futures_util::stream::{self, Stream, StreamExt};
use sightline_model::{Delta, RepositoryId, SessionId};
use sightline_screen::Feed;
use std::future::ready;

/// From the revision `cursor`; 0 stands for nothing. It ends when the session cannot be read, and the browser asks again.
pub async fn feed(reader: Reader, session: SessionId, cursor: i64) -> Result<impl Stream<Item = Feed>> {
    // It listens first, so that a correction made meanwhile is not lost.
    let updates = reader.follow(&session, cursor, Pace::OnceMade).await?;
    let (mut repository, first) = current_annotations(reader.clone(), session.clone()).await?;
    let later = updates.flat_map(move |update| {
        let delta = update.delta();
        let is_outdated = delta.as_ref().is_none_or(|delta| outdates_annotations(delta, &mut repository));
        // A delta does not wait for the annotations that follow it.
        let renewal = is_outdated.then(|| current_annotations(reader.clone(), session.clone()));
        let renewal = stream::iter(renewal).then(async |renewal| renewal.await.map(|(_, message)| message));
        stream::iter(delta.into_iter().flat_map(Feed::carrying).map(Ok)).chain(renewal)
    });
    let later = later.scan((), |(), message: Result<Feed>| {
        ready(message.inspect_err(|error| tracing::info!(%error, "a page's stream ends")).ok())
    });
    Ok(stream::iter([first]).chain(later))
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
