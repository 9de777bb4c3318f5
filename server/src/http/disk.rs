//! A full disk is named as that, and no more records are taken until there is room.

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;

use super::error::refusal;
use super::{Server, Shared};

/// Senders keep what they have on a 503, and send it later.
fn complaint(server: &Server) -> Option<Response> {
    let error = server.private_data.as_ref()?.check_room().err()?;
    Some(refusal(StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}")))
}

/// For the routes that take records in, and for the one that says whether they would.
pub(super) async fn require_room(State(server): Shared, request: Request, next: Next) -> Response {
    let Some(refusal) = complaint(&server) else { return next.run(request).await };
    // A client that is still sending would see a broken pipe, not the answer.
    super::intake::discard(request.into_body());
    refusal
}

/// A database that has stopped for lack of room looks like one that is away.
pub(super) async fn name_the_cause(State(server): Shared, request: Request, next: Next) -> Response {
    let response = next.run(request).await;
    match response.status() {
        StatusCode::SERVICE_UNAVAILABLE => complaint(&server).unwrap_or(response),
        _ => response,
    }
}
