//! The one place where errors become HTTP.

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use sightline_model::ApiError;
use sightline_sessions::Error;

pub fn refusal(status: StatusCode, message: impl Into<String>) -> Response {
    let mut response = (status, Json(ApiError { error: message.into() })).into_response();
    if matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}

pub(super) async fn unknown_route(uri: Uri) -> Response {
    refusal(StatusCode::NOT_FOUND, format!("there is nothing at {}", uri.path()))
}

pub(super) async fn wrong_method(method: Method, uri: Uri) -> Response {
    refusal(StatusCode::METHOD_NOT_ALLOWED, format!("{} takes no {method}; see the Allow header", uri.path()))
}

/// What a handler returns when it cannot answer.
pub struct Failure(pub Error);

impl Failure {
    pub fn status(&self) -> StatusCode {
        match &self.0 {
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Invalid(_) => StatusCode::BAD_REQUEST,
            Error::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Error::Forbidden(_) => StatusCode::FORBIDDEN,
            Error::Unanalysable(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Error::Store(error) if error.is_temporary() => StatusCode::SERVICE_UNAVAILABLE,
            Error::Store(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        refusal(self.status(), self.0.for_client())
    }
}

pub(super) fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("{cause:#}"))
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
        Self(invalid(rejection.body_text()))
    }
}

impl From<JsonRejection> for Failure {
    fn from(rejection: JsonRejection) -> Self {
        Self(match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => super::intake::too_large(),
            _ => invalid(rejection.body_text()),
        })
    }
}
