//! The JSON routes.

use super::error::{Answer, Failure};
use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use sightline_model::Selection;
use sightline_sessions::{CodeLocation, Sessions};
use std::sync::Arc;

pub(super) type Result<T> = std::result::Result<T, Failure>;
pub(super) type Shared = State<Arc<Sessions>>;
pub(super) type Parameters<T> = std::result::Result<Query<T>, QueryRejection>;

pub(super) async fn health(State(sessions): Shared) -> Result<&'static str> {
    sessions.check_health().await?;
    Ok("ok\n")
}

pub(super) async fn list(State(sessions): Shared) -> Answer<Vec<sightline_model::SessionSummary>> {
    Ok(Json(sessions.list().await?))
}

pub(super) async fn view(State(sessions): Shared, Path(id): Path<String>) -> Result<impl IntoResponse> {
    Ok(Json(sessions.view(&id).await?))
}

pub(super) async fn report(State(sessions): Shared, Path(id): Path<String>) -> Result<impl IntoResponse> {
    Ok(Json(sessions.report(&id).await?))
}

pub(super) async fn relocate(
    State(sessions): Shared,
    Path(id): Path<String>,
    code: Parameters<CodeLocation>,
) -> Result<impl IntoResponse> {
    Ok(Json(sessions.relocate(&id, code?.0).await?))
}

pub(super) async fn graph(
    State(sessions): Shared,
    Path(id): Path<String>,
    selection: Parameters<Selection>,
) -> Result<impl IntoResponse> {
    Ok(Json(sessions.graph(&id, selection?.step).await?))
}

pub(super) async fn scene(
    State(sessions): Shared,
    Path(id): Path<String>,
    selection: Parameters<Selection>,
) -> Result<impl IntoResponse> {
    Ok(Json(sessions.scene(&id, selection?.0).await?))
}
