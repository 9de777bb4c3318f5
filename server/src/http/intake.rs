//! The routes that take records in.

use std::io::Read;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::{StreamExt, TryStreamExt};
use sightline_capture::otlp::{self, Encoding, Refusal};
use sightline_capture::{MAX_DOCUMENT_BYTES, Span, decompressed};
use sightline_collect::Delivery;
use sightline_model::SessionId;
use sightline_model::{CodeUpload, Imported};
use sightline_sessions::{Bundle, CodeLocation, Error, EventsReceipt, blocking};
use tokio::io::AsyncBufRead;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::error::invalid;
use super::{Answer, Asker, MAX_BODY_BYTES, Parameters, Posted, Result};

const BODY_PATIENCE: Duration = Duration::from_secs(120);

pub(super) fn too_large() -> Error {
    Error::TooLarge("the body is larger than the limit of 64 MiB; send it in smaller batches".into())
}

pub(super) async fn whole(body: Body) -> Result<Bytes> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        discard(body);
        return Err(too_large().into());
    }
    // A body that trickles in holds room that others need.
    let read = tokio::time::timeout(BODY_PATIENCE, axum::body::to_bytes(body, MAX_BODY_BYTES)).await;
    Ok(read.map_err(|_| invalid("the body did not arrive within two minutes"))?.map_err(|_| too_large())?)
}

pub(super) fn discard(body: Body) {
    let drain = body.into_data_stream().take_while(|chunk| std::future::ready(chunk.is_ok())).count();
    tokio::spawn(tokio::time::timeout(Duration::from_secs(5), drain));
}

pub(super) fn streamed(body: Body) -> impl AsyncBufRead + Unpin + Send {
    StreamReader::new(body.into_data_stream().map_err(std::io::Error::other))
}

pub(super) async fn events(Extension(reader): Asker, body: Body) -> Answer<EventsReceipt> {
    let body = whole(body).await?;
    let body = blocking(move || plain(body)).await?;
    Ok(Json(reader.sessions.ingest().post_events(body).await?))
}

fn plain(body: Bytes) -> sightline_sessions::Result<Bytes> {
    let (input, true) = decompressed(std::io::Cursor::new(body.clone())).map_err(invalid)? else { return Ok(body) };
    let mut bytes = Vec::new();
    let reading = input.take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut bytes);
    reading.map_err(|error| invalid(format!("the compressed body is damaged: {error}")))?;
    if bytes.len() > MAX_BODY_BYTES { Err(too_large()) } else { Ok(bytes.into()) }
}

pub(super) async fn records(Extension(reader): Asker, delivery: Posted<Delivery>) -> Answer<Vec<SessionId>> {
    let Delivery { batches, warnings, continues } = delivery?.0;
    Ok(Json(reader.sessions.ingest().deliver(batches, warnings, continues).await?))
}

pub(super) async fn code(
    Extension(reader): Asker,
    Path(id): Path<SessionId>,
    upload: Posted<CodeUpload>,
) -> Answer<Vec<String>> {
    Ok(Json(reader.sessions.locations().take_code(&id, upload?.0).await?))
}

pub(super) async fn import(
    Extension(reader): Asker,
    code: Parameters<CodeLocation>,
    body: Body,
) -> Answer<Vec<Imported>> {
    let input = Drained(Some(SyncIoBridge::new(streamed(body))));
    let probe = move || {
        let (mut input, _) = decompressed(input).map_err(invalid)?;
        let mut start = Vec::new();
        input.by_ref().take(Bundle::PROBE_BYTES).read_to_end(&mut start).map_err(invalid)?;
        Ok((Bundle::is_one(&start), std::io::Cursor::new(start).chain(input)))
    };
    let (is_bundle, input) = blocking(probe).await?;
    if !is_bundle {
        return Ok(Json(reader.sessions.ingest().import(input, code?.0).await?));
    }
    let bundle = blocking(move || {
        let mut bytes = Vec::new();
        if input.take(MAX_DOCUMENT_BYTES).read_to_end(&mut bytes).map_err(invalid)? as u64 == MAX_DOCUMENT_BYTES {
            return Err(Error::TooLarge("the bundle is larger than the limit of 256 MiB".into()));
        }
        let text = sightline_code::decode(&bytes).unwrap_or_default();
        serde_json::from_str(&text).map_err(|error| invalid(format!("the bundle is damaged: {error}")))
    });
    Ok(Json(vec![reader.sessions.bundles().import(bundle.await?).await?]))
}

pub(super) async fn traces(Extension(reader): Asker, headers: HeaderMap, body: Body) -> Response {
    let take = async {
        let (spans, refused) = decoded(&headers, body, Span::read).await?;
        reader.sessions.ingest().post_spans(spans).await?;
        Ok(refused)
    };
    otlp_answer(&headers, take.await)
}

pub(super) async fn log_events(Extension(reader): Asker, headers: HeaderMap, body: Body) -> Response {
    let take = async {
        reader.sessions.ingest().deliver(decoded(&headers, body, otlp::events::read).await?, None, false).await?;
        Ok(0)
    };
    otlp_answer(&headers, take.await)
}

fn header_has(headers: &HeaderMap, name: header::HeaderName, word: &str) -> bool {
    headers.get(name).and_then(|it| it.to_str().ok()).is_some_and(|it| it.to_lowercase().contains(word))
}

fn encoding_of(headers: &HeaderMap) -> Encoding {
    if header_has(headers, header::CONTENT_TYPE, "json") { Encoding::Json } else { Encoding::Protobuf }
}

async fn decoded<T: Send + 'static>(
    headers: &HeaderMap,
    body: Body,
    read: fn(&[u8], Encoding, bool) -> std::result::Result<T, Refusal>,
) -> Result<T> {
    let encoding = encoding_of(headers);
    let is_gzip = header_has(headers, header::CONTENT_ENCODING, "gzip");
    let body = whole(body).await?;
    let reading = blocking(move || {
        read(&body, encoding, is_gzip).map_err(|refusal| match refusal {
            Refusal::TooLarge => Error::TooLarge(refusal.to_string()),
            Refusal::Undecodable(_) => invalid(refusal),
        })
    });
    Ok(reading.await?)
}

/// OTLP has its own shape for errors, in the request's encoding. `outcome` is how many items were refused.
fn otlp_answer(headers: &HeaderMap, outcome: Result<usize>) -> Response {
    let encoding = encoding_of(headers);
    let (status, answer) = match outcome {
        Ok(refused) => (StatusCode::OK, encoding.success(refused)),
        Err(failure) => (failure.status(), encoding.failure(failure.0.for_client())),
    };
    (status, [(header::CONTENT_TYPE, encoding.content_type())], answer).into_response()
}

/// Reads what is left when dropped: a client that is still sending would see a broken pipe, not our answer.
struct Drained<R: Read + Send + 'static>(Option<R>);

impl<R: Read + Send> Read for Drained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.as_mut().map_or(Ok(0), |input| input.read(buffer))
    }
}

impl<R: Read + Send> Drop for Drained<R> {
    fn drop(&mut self) {
        if let Some(input) = self.0.take() {
            tokio::task::spawn_blocking(move || std::io::copy(&mut input.take(1 << 30), &mut std::io::sink()));
        }
    }
}
