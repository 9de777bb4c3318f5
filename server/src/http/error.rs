//! The one place where errors become HTTP.

use crate::sessions::Error;
use axum::Json;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use sightline_model::ApiError;

pub(super) fn refusal(status: StatusCode, message: impl Into<String>) -> Response {
    (status, Json(ApiError { error: message.into() })).into_response()
}

pub(super) async fn unknown_route(uri: Uri) -> Response {
    refusal(StatusCode::NOT_FOUND, format!("there is nothing at {}", uri.path()))
}

/// The status, and a message that is fit for the client. SQL stays in the log.
pub(super) fn for_client(error: Error) -> (StatusCode, String) {
    match error {
        Error::NotFound(message) => (StatusCode::NOT_FOUND, message),
        Error::Invalid(message) => (StatusCode::BAD_REQUEST, message),
        Error::TooLarge(message) => (StatusCode::PAYLOAD_TOO_LARGE, message),
        Error::Unanalysable(message) => (StatusCode::UNPROCESSABLE_ENTITY, message),
        Error::Store(error) => {
            tracing::error!("{error}");
            match error.is_temporary() {
                true => (
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the database is not answering; try again, or restart the server".into(),
                ),
                false => (
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "the database refused the request; the server's log says why".into(),
                ),
            }
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, message) = for_client(self);
        refusal(status, message)
    }
}

impl From<axum::extract::rejection::QueryRejection> for Error {
    fn from(rejection: axum::extract::rejection::QueryRejection) -> Self {
        Self::Invalid(rejection.body_text())
    }
}
