//! The one place where errors become HTTP.

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use sightline_model::ApiError;
use sightline_sessions::Error;

pub fn refusal(status: StatusCode, message: impl Into<String>) -> Response {
    (status, Json(ApiError { error: message.into() })).into_response()
}

pub(super) async fn unknown_route(uri: Uri) -> Response {
    refusal(StatusCode::NOT_FOUND, format!("there is nothing at {}", uri.path()))
}

/// The status, and a message that is fit for the client. SQL stays in the log.
fn for_client(error: Error) -> (StatusCode, String) {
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

/// What a handler returns when it cannot answer.
pub struct Failure(Error);

pub type Answer<T> = Result<Json<T>, Failure>;

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let (status, message) = for_client(self.0);
        refusal(status, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<sightline_store::Error> for Failure {
    fn from(error: sightline_store::Error) -> Self {
        Self(error.into())
    }
}

impl From<QueryRejection> for Failure {
    fn from(rejection: QueryRejection) -> Self {
        Self(Error::Invalid(rejection.body_text()))
    }
}

impl From<JsonRejection> for Failure {
    fn from(rejection: JsonRejection) -> Self {
        Self(Error::Invalid(rejection.body_text()))
    }
}
