//! The JSON routes about sessions.

use std::collections::BTreeMap;

use axum::extract::{Path, State};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Deserialize;
use sightline_model::{About, Correction, Entry, Found, Graph, Report, SessionSummary};
use sightline_sessions::CodeLocation;
use sightline_views::Address;

use super::{Answer, Asker, Parameters, Posted, Result, Shared};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Paging {
    offset: Option<u32>,
    /// 1,000 by default, and at most 10,000.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct AtStep {
    /// By default the last.
    pub step: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct Signed {
    /// On a team's server, the token's name is used instead.
    #[serde(default)]
    author: String,
    #[serde(flatten)]
    entry: Entry<String>,
}

pub(super) async fn health(State(server): Shared) -> Result<&'static str> {
    server.sessions.check_health().await?;
    Ok("ok\n")
}

pub(super) async fn about(Extension(sessions): Asker) -> Answer<About> {
    let (version, installation) = (env!("CARGO_PKG_VERSION").into(), sessions.store().installation().await?);
    Ok(Json(About { version, installation, team: sessions.is_team, you: (*sessions.person).clone() }))
}

pub(super) async fn list(Extension(sessions): Asker, paging: Parameters<Paging>) -> Answer<Vec<SessionSummary>> {
    let Paging { offset, limit } = paging?.0;
    Ok(Json(sessions.list(offset.unwrap_or(0), limit.unwrap_or(1000).min(10_000)).await?))
}

pub(super) async fn summary(Extension(sessions): Asker, Path(id): Path<String>) -> Answer<SessionSummary> {
    Ok(Json(sessions.summary(&id).await?))
}

pub(super) async fn report(Extension(sessions): Asker, Path(id): Path<String>) -> Answer<Report> {
    Ok(Json(sessions.report(&id).await?))
}

pub(super) async fn relocate(
    Extension(sessions): Asker,
    Path(id): Path<String>,
    code: Parameters<CodeLocation>,
) -> Answer<Report> {
    Ok(Json(sessions.relocate(&id, code?.0).await?))
}

pub(super) async fn graph(Extension(sessions): Asker, Path(id): Path<String>, at: Parameters<AtStep>) -> Answer<Graph> {
    Ok(Json(sessions.graph(&id, at?.step).await?))
}

pub(super) async fn corrections(Extension(sessions): Asker, Path(id): Path<String>) -> Answer<Vec<Correction>> {
    let opened = sessions.open(&id).await?;
    Ok(Json(sessions.store().corrections(&opened.repository).await?))
}

pub(super) async fn correct(
    Extension(sessions): Asker,
    Path(id): Path<String>,
    at: Parameters<AtStep>,
    signed: Posted<Signed>,
) -> Answer<Correction> {
    let Signed { author, entry } = signed?.0;
    Ok(Json(sessions.correct_session(&id, at?.step, &author, entry).await?))
}

pub(super) async fn search(Extension(sessions): Asker, query: Parameters<BTreeMap<String, String>>) -> Answer<Found> {
    let search = sightline_views::search_from(&Address::new("/search", query?.0))?;
    Ok(Json(sessions.search(&search, 50).await?))
}
