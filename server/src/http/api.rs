//! The JSON routes.

use crate::sessions::{CodeLocation, Error, Result, Sessions};
use axum::Json;
use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use futures_util::TryStreamExt;
use sightline_model::Selection;
use std::sync::Arc;
use tokio_util::io::{StreamReader, SyncIoBridge};

const MAX_EVENTS_BYTES: usize = 64 << 20;

type Shared = State<Arc<Sessions>>;
type Parameters<T> = std::result::Result<Query<T>, QueryRejection>;

pub(super) async fn health(State(sessions): Shared) -> Result<&'static str> {
    sessions.check_health().await.map(|()| "ok\n")
}

pub(super) async fn events(State(sessions): Shared, headers: HeaderMap, body: Body) -> Result<impl IntoResponse> {
    let too_large =
        || Error::TooLarge("the body is larger than the limit of 64 MiB; send the events in smaller batches".into());
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if declared.is_some_and(|length| length > MAX_EVENTS_BYTES) {
        return Err(too_large());
    }
    let body = axum::body::to_bytes(body, MAX_EVENTS_BYTES).await.map_err(|_| too_large())?;
    sessions.post_events(body).await.map(Json)
}

pub(super) async fn import(
    State(sessions): Shared,
    code: Parameters<CodeLocation>,
    body: Body,
) -> Result<impl IntoResponse> {
    let input = SyncIoBridge::new(StreamReader::new(body.into_data_stream().map_err(std::io::Error::other)));
    sessions.import(Drained(Some(input)), code?.0).await.map(Json)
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

pub(super) async fn list(State(sessions): Shared) -> Result<impl IntoResponse> {
    sessions.list().await.map(Json)
}

pub(super) async fn view(State(sessions): Shared, Path(id): Path<String>) -> Result<impl IntoResponse> {
    sessions.view(&id).await.map(Json)
}

pub(super) async fn report(State(sessions): Shared, Path(id): Path<String>) -> Result<impl IntoResponse> {
    sessions.report(&id).await.map(Json)
}

pub(super) async fn relocate(
    State(sessions): Shared,
    Path(id): Path<String>,
    code: Parameters<CodeLocation>,
) -> Result<impl IntoResponse> {
    sessions.relocate(&id, code?.0).await.map(Json)
}

pub(super) async fn graph(
    State(sessions): Shared,
    Path(id): Path<String>,
    selection: Parameters<Selection>,
) -> Result<impl IntoResponse> {
    sessions.graph(&id, selection?.step).await.map(Json)
}

pub(super) async fn scene(
    State(sessions): Shared,
    Path(id): Path<String>,
    selection: Parameters<Selection>,
) -> Result<impl IntoResponse> {
    sessions.scene(&id, selection?.0).await.map(Json)
}
