//! Server-sent events.

use super::api::Result;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::stream::{StreamExt, once, unfold};
use sightline_sessions::Sessions;
use std::convert::Infallible;
use std::sync::Arc;
use tokio::sync::broadcast::error::RecvError;

#[derive(serde::Deserialize)]
pub(super) struct Start {
    /// For a client that has a cursor and cannot set headers, as a browser's first request cannot.
    after: Option<i64>,
}

/// Each message has the steps that changed since the one before, so resuming leaves no gap and repeats nothing.
pub(super) async fn one_session(
    State(sessions): State<Arc<Sessions>>,
    Path(id): Path<String>,
    start: Query<Start>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let resumed = headers.get("last-event-id").and_then(|cursor| cursor.to_str().ok()?.trim().parse().ok());
    let (updates, cursor) = (sessions.subscribe(), resumed.or(start.after).unwrap_or(0));
    sessions.progress(&id, i64::MAX).await?;
    let messages = unfold((sessions, id, updates, cursor), |(sessions, id, mut updates, cursor)| async move {
        loop {
            if let Some(progress) = sessions.progress(&id, cursor).await.ok()? {
                let event = Event::default().id(progress.cursor.to_string()).json_data(&progress);
                return Some((event, (sessions, id, updates, progress.cursor)));
            }
            // Having fallen behind is as good a reason to look again as an update to this session.
            while updates.recv().await.is_ok_and(|updated| updated != id) {}
        }
    });
    Ok(Sse::new(once(async { Ok(greeting()) }).chain(messages)).keep_alive(KeepAlive::default()))
}

/// Names each session as it changes.
pub(super) async fn all_sessions(State(sessions): State<Arc<Sessions>>) -> impl IntoResponse {
    let messages = unfold(sessions.subscribe(), |mut updates| async move {
        let session = match updates.recv().await {
            Err(RecvError::Closed) => return None,
            received => received.unwrap_or_default(),
        };
        Some((
            Ok::<_, Infallible>(Event::default().data(serde_json::json!({"session_id": session}).to_string())),
            updates,
        ))
    });
    Sse::new(once(async { Ok(greeting()) }).chain(messages)).keep_alive(KeepAlive::default())
}

fn greeting() -> Event {
    Event::default().retry(std::time::Duration::from_secs(1))
}
