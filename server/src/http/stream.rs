//! Server-sent events.

use std::convert::Infallible;
use std::time::Duration;

use axum::Extension;
use axum::extract::Path;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::stream::{StreamExt, once, unfold};
use sightline_model::SessionId;
use sightline_model::{SessionSummary, Step};
use sightline_query::{Pace, Update};
use sightline_screen::Feed;

use super::{Asker, Parameters, Result};

/// Lists are fetched whole, so they are not told of changes more often than this.
const LIST_PAUSE: Duration = Duration::from_millis(400);

#[derive(serde::Deserialize)]
pub(super) struct Start {
    /// For a client that has a cursor and cannot set headers, as a browser's first request cannot.
    after: Option<i64>,
}

impl Start {
    fn cursor(&self, headers: &HeaderMap) -> i64 {
        let resumed = headers.get("last-event-id").and_then(|cursor| cursor.to_str().ok()?.trim().parse().ok());
        resumed.or(self.after).unwrap_or(0)
    }
}

/// One message of a session's stream.
#[derive(serde::Serialize)]
struct Progress<'a> {
    cursor: i64,
    summary: &'a SessionSummary,
    /// Those that are new or changed since the cursor before.
    steps: Vec<&'a Step>,
}

pub(super) async fn one_session(
    Extension(reader): Asker,
    Path(id): Path<SessionId>,
    start: Parameters<Start>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let messages = reader.follow(&id, start?.cursor(&headers), Pace::OnceStored).await?.map(|update| match update {
        Update::Delta(delta) => {
            let steps = delta.steps.iter().map(|step| &step.row).collect();
            Event::default().id(delta.revision.to_string()).json_data(Progress {
                cursor: delta.revision,
                summary: &delta.summary,
                steps,
            })
        }
        Update::Corrected => Ok(Event::default().event("correction").data("{}")),
    });
    Ok(Sse::new(once(async { Ok(greeting()) }).chain(messages)).keep_alive(KeepAlive::default()))
}

/// The session page's own stream.
pub(super) async fn deltas(
    Extension(reader): Asker,
    Path(id): Path<SessionId>,
    start: Parameters<Start>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let messages = sightline_query::screen::feed(reader, id, start?.cursor(&headers)).await?;
    let events = messages.map(|message| match &message {
        Feed::Delta(delta) => Event::default().id(delta.revision.to_string()).json_data(&message),
        Feed::Annotations(_) | Feed::Steps(_) => Event::default().json_data(&message),
    });
    Ok(Sse::new(once(async { Ok(greeting()) }).chain(events)).keep_alive(KeepAlive::default()))
}

/// It names nothing, so it tells nobody of a session that they may not see.
pub(super) async fn anything(Extension(reader): Asker) -> impl IntoResponse {
    let messages = unfold((reader.sessions.analyst.subscribe(), Duration::ZERO), |(mut news, pause)| async move {
        tokio::time::sleep(pause).await;
        news.recv().await.ok();
        Some((Ok::<_, Infallible>(Event::default().data("{}")), (news.resubscribe(), LIST_PAUSE)))
    });
    // The first message covers what happened between the page's rendering and now.
    Sse::new(once(async { Ok(greeting().data("{}")) }).chain(messages)).keep_alive(KeepAlive::default())
}

fn greeting() -> Event {
    Event::default().retry(Duration::from_secs(1))
}
