//! The routes that take records in.

use super::api::{Parameters, Result, Shared};
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use futures_util::TryStreamExt;
use sightline_sessions::{CodeLocation, Error};
use tokio_util::io::{StreamReader, SyncIoBridge};

const MAX_EVENTS_BYTES: usize = 64 << 20;

pub(super) async fn events(State(sessions): Shared, headers: HeaderMap, body: Body) -> Result<impl IntoResponse> {
    let too_large =
        || Error::TooLarge("the body is larger than the limit of 64 MiB; send the events in smaller batches".into());
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if declared.is_some_and(|length| length > MAX_EVENTS_BYTES) {
        return Err(too_large().into());
    }
    let body = axum::body::to_bytes(body, MAX_EVENTS_BYTES).await.map_err(|_| too_large())?;
    Ok(Json(sessions.post_events(body).await?))
}

pub(super) async fn import(
    State(sessions): Shared,
    code: Parameters<CodeLocation>,
    body: Body,
) -> Result<impl IntoResponse> {
    let input = SyncIoBridge::new(StreamReader::new(body.into_data_stream().map_err(std::io::Error::other)));
    Ok(Json(sessions.import(Drained(Some(input)), code?.0).await?))
}

/// Reads what is left when dropped: a client that is still sending would see a broken pipe, not our answer.
struct Drained<R: std::io::Read + Send + 'static>(Option<R>);

impl<R: std::io::Read + Send> std::io::Read for Drained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.as_mut().map_or(Ok(0), |input| input.read(buffer))
    }
}

impl<R: std::io::Read + Send> Drop for Drained<R> {
    fn drop(&mut self) {
        if let Some(input) = self.0.take() {
            tokio::task::spawn_blocking(move || std::io::copy(&mut input.take(1 << 30), &mut std::io::sink()));
        }
    }
}
