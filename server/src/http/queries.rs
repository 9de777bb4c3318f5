//! GraphQL, MCP, guidance, coverage and templates.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Request};
use axum::http::{HeaderMap, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use sightline_capture::Hook;
use sightline_model::Verdict;
use sightline_query::templates::{self, Draft, Template};
use sightline_query::{View, Within, compare, coverage, graphql, guidance, mcp, tools};
use sightline_sessions::blocking;
use tower::ServiceExt;

use super::admin::Named;
use super::error::invalid;
use super::{Answer, Asker, Parameters, Posted, Result};

#[derive(Deserialize, schemars::JsonSchema)]
pub(super) struct InRepository {
    /// A repository's name or id, or the folder of a checkout on the server's machine.
    pub repo: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Level {
    level: Verdict,
}

pub(super) async fn graphql(
    Extension(reader): Asker,
    headers: HeaderMap,
    query: Posted<graphql::Query>,
) -> Result<Response> {
    let accepted = headers.get(header::ACCEPT).and_then(|it| it.to_str().ok()).unwrap_or_default();
    if !accepted.contains("text/event-stream") {
        return Ok(Json(graphql::execute(&reader, query?.0).await).into_response());
    }
    let answers = graphql::subscribe(&reader, query?.0).map(|answer| Event::default().event("next").json_data(answer));
    let end = futures_util::stream::once(async { Ok(Event::default().event("complete").data("{}")) });
    Ok(Sse::new(answers.chain(end)).keep_alive(KeepAlive::default()).into_response())
}

pub(super) async fn schema() -> String {
    graphql::sdl()
}

pub(super) async fn mcp(
    Extension(reader): Asker,
    within: Parameters<InRepository>,
    request: Request,
) -> Result<Response> {
    let (repository, (head, body)) = (within?.0.repo, request.into_parts());
    let request = Request::from_parts(head, Body::from(super::intake::whole(body).await?));
    let handler = mcp::Handler(Arc::new(move |tool, arguments| {
        let reader = reader.clone();
        let repository = repository.clone();
        Box::pin(async move { tools::call(&reader, repository, &tool, arguments).await.map_err(|it| it.for_client()) })
    }));
    Ok(handler.over_http().oneshot(request).await.into_response())
}

pub(super) async fn tool(
    Extension(reader): Asker,
    Path(name): Path<String>,
    within: Parameters<InRepository>,
    arguments: Posted<Value>,
) -> Answer<String> {
    Ok(Json(tools::call(&reader, within?.0.repo, &name, arguments?.0).await?))
}

pub(super) async fn guidance(
    Extension(reader): Asker,
    at: Parameters<Level>,
    hook: Posted<Hook>,
) -> Answer<Option<String>> {
    Ok(Json(guidance::advise(&reader, hook?.0, at?.level).await?))
}

pub(super) async fn coverage(Extension(reader): Asker, within: Parameters<InRepository>, body: Body) -> Answer<usize> {
    let view = View::of(&reader, &Within { repository: within?.0.repo, session: None, step: None }).await?;
    let bytes = super::intake::whole(body).await?;
    let import = move || {
        coverage::import(&view, &sightline_code::decode(&bytes).ok_or_else(|| invalid("the report is not text"))?)
    };
    Ok(Json(blocking(import).await?))
}

pub(super) async fn compare(Extension(reader): Asker) -> Answer<compare::Comparison> {
    Ok(Json(compare::comparison(&reader).await?))
}

pub(super) async fn templates(Extension(reader): Asker) -> Answer<Vec<Template>> {
    Ok(Json(blocking(move || templates::all(&reader)).await?))
}

pub(super) async fn save_template(Extension(reader): Asker, draft: Posted<Draft>) -> Answer<Value> {
    let draft = draft?.0;
    blocking(move || templates::save(&reader, draft)).await?;
    Ok(Json(json!({})))
}

pub(super) async fn delete_template(Extension(reader): Asker, named: Posted<Named>) -> Answer<Value> {
    reader.sessions.knowledge().delete_template(&named?.0.name).await?;
    Ok(Json(json!({})))
}
