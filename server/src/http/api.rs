//! The JSON routes about sessions.

use std::collections::BTreeMap;

use axum::extract::{Path, State};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Deserialize;
use sightline_model::SessionId;
use sightline_model::{About, Correction, Entry, Found, Graph, Report, SessionSummary};
use sightline_query::pages::search::search_of;
use sightline_screen::Address;
use sightline_sessions::CodeLocation;

use super::{Answer, Asker, Parameters, Posted, Result, Shared};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Paging {
    offset: Option<u32>,
    /// 1,000 by default, and at most 10,000.
    limit: Option<u32>,
}

impl Paging {
    pub fn offset(&self) -> u32 {
        self.offset.unwrap_or(0)
    }

    pub fn limit(&self) -> u32 {
        self.limit.unwrap_or(1000).min(10_000)
    }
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
    server.store.ping().await?;
    Ok("ok\n")
}

pub(super) async fn about(State(server): Shared, Extension(reader): Asker) -> Answer<About> {
    let version = env!("CARGO_PKG_VERSION").into();
    let installation = server.store.installation().await?;
    Ok(Json(About { version, installation, team: reader.access().is_team, you: (*reader.access().person).clone() }))
}

pub(super) async fn list(Extension(reader): Asker, paging: Parameters<Paging>) -> Answer<Vec<SessionSummary>> {
    let paging = paging?.0;
    Ok(Json(reader.list(paging.offset(), paging.limit()).await?))
}

pub(super) async fn summary(Extension(reader): Asker, Path(id): Path<SessionId>) -> Answer<SessionSummary> {
    Ok(Json(reader.summary(&id).await?))
}

pub(super) async fn report(Extension(reader): Asker, Path(id): Path<SessionId>) -> Answer<Report> {
    Ok(Json(reader.report(&id).await?))
}

pub(super) async fn relocate(
    Extension(reader): Asker,
    Path(id): Path<SessionId>,
    code: Parameters<CodeLocation>,
) -> Answer<Report> {
    Ok(Json(reader.sessions.locations().relocate(&id, code?.0).await?))
}

pub(super) async fn graph(
    Extension(reader): Asker,
    Path(id): Path<SessionId>,
    at: Parameters<AtStep>,
) -> Answer<Graph> {
    Ok(Json(reader.graph(&id, at?.step).await?))
}

pub(super) async fn corrections(Extension(reader): Asker, Path(id): Path<SessionId>) -> Answer<Vec<Correction>> {
    let repository = reader.sessions.refresh(&id).await?.repository.unwrap_or_default();
    Ok(Json(reader.corrections(&repository).await?))
}

pub(super) async fn correct(
    Extension(reader): Asker,
    Path(id): Path<SessionId>,
    at: Parameters<AtStep>,
    signed: Posted<Signed>,
) -> Answer<Correction> {
    let Signed { author, entry } = signed?.0;
    Ok(Json(reader.correct_session(&id, at?.step, &author, entry).await?))
}

pub(super) async fn search(Extension(reader): Asker, query: Parameters<BTreeMap<String, String>>) -> Answer<Found> {
    let search = search_of(&Address::new("/search", query?.0))?;
    Ok(Json(reader.search(&search, 50).await?))
}
