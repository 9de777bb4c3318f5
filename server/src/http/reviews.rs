//! Webhooks, and the routes about reviews.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::{Value, json};
use sightline_git::plain_remote;
use sightline_model::text::one_line;
use sightline_review::forge::{Forge, Kind};
use sightline_review::{Decision, Review, RunState};
use sightline_sessions::{News, blocking};
use sightline_store::DecisionRow;

use super::error::{invalid, refusal};
use super::{Answer, Asker, Posted, Result, Server, Shared};
use crate::service::reviews::{Context, Finished, Wanted, keep_as_session, renew_status, state_of};

const MAX_REASON_CHARACTERS: usize = 1000;

pub(super) async fn github(State(server): Shared, headers: HeaderMap, body: Body) -> Result<Response> {
    queue(&server, Kind::GitHub, headers, body).await
}

pub(super) async fn gitlab(State(server): Shared, headers: HeaderMap, body: Body) -> Result<Response> {
    queue(&server, Kind::GitLab, headers, body).await
}

async fn queue(server: &Server, kind: Kind, headers: HeaderMap, body: Body) -> Result<Response> {
    let header = |name: &str| headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default().into();
    let body = super::intake::whole(body).await?;
    let Some(forge) = Forge::read(kind, sightline_collect::setting).filter(|forge| forge.has_signed(header, &body))
    else {
        let message =
            "the signature is missing or wrong, or SIGHTLINE_GITHUB_SECRET or SIGHTLINE_GITLAB_SECRET is not set";
        return Ok(refusal(StatusCode::UNAUTHORIZED, message));
    };
    let Some((delivery, request)) = forge.request_in(header, &body).map_err(invalid)? else {
        return Ok(Json(json!({"review": null})).into_response());
    };
    let id = server.store.queue_review(&delivery, &request.subject(), &request.head, &json!(request)).await?;
    if let Some(repository) = server.store.repository_of_remote(&plain_remote(&request.clone_url)).await? {
        server.store.file_review_under(id, &repository).await?;
    }
    server.reader.sessions.analyst.tell(News::Reviewed);
    Ok((StatusCode::ACCEPTED, Json(json!({"review": id}))).into_response())
}

pub(super) async fn context(
    State(server): Shared,
    Extension(reader): Asker,
    wanted: Posted<Wanted>,
) -> Answer<Context> {
    Ok(Json(Context::of(&reader, &server.store, wanted?.0).await?))
}

pub(super) async fn keep(State(server): Shared, Extension(reader): Asker, finished: Posted<Finished>) -> Answer<i64> {
    let Finished { repository, subject, review } = finished?.0;
    let repository = reader.sessions.repository_id(repository).await?;
    let head = review.head.as_deref().unwrap_or_default();
    let id =
        server.store.add_review(&repository, &subject, head, state_of(&review), &json!(review).to_string()).await?;
    keep_as_session(&server.reader, &server.store, id, &repository, &review).await?;
    reader.sessions.analyst.announce(News::Reviewed).await?;
    Ok(Json(id))
}

pub(super) async fn one(Extension(reader): Asker, Path(id): Path<String>) -> Answer<Value> {
    let row = reader.review(&id).await?;
    let review: Option<Value> = row.review.and_then(|it| serde_json::from_str(&it).ok());
    Ok(Json(json!({"id": row.id, "subject": row.subject, "state": row.state, "review": review})))
}

#[derive(serde::Deserialize)]
pub(super) struct Decided {
    fingerprint: sightline_model::NodeId,
    decision: Decision,
    #[serde(default)]
    reason: String,
}

pub(super) async fn decide(
    State(server): Shared,
    Extension(reader): Asker,
    Path(id): Path<String>,
    decided: Posted<Decided>,
) -> Answer<Value> {
    let Decided { fingerprint, decision, reason } = decided?.0;
    let row = reader.review(&id).await?;
    let (repository, review) =
        row.repository.clone().zip(row.review.as_deref()).ok_or_else(|| invalid("the review has no findings yet"))?;
    let review: Review = serde_json::from_str(review).map_err(invalid)?;
    let fingerprint = fingerprint.to_string();
    let decided = DecisionRow {
        finding: review.decidable_findings().find(|it| it.fingerprint == fingerprint).map(|it| json!(it).to_string()),
        fingerprint,
        decision: decision.as_str().into(),
        author: reader.access().person.name.clone(),
        reason: sightline_capture::redact(&one_line(&reason, MAX_REASON_CHARACTERS)).into(),
        review: None,
    };
    server.store.decide(&repository, &decided).await?;
    reader.sessions.analyst.tell(News::Reviewed);
    if RunState::from_word(&row.state) == Some(RunState::Done) {
        let renew = move || renew_status(&reader, &row, review, &server.public_address).map_err(invalid);
        if let Err(error) = blocking(renew).await {
            tracing::warn!(%error, "the commit's status does not show a decision");
        }
    }
    Ok(Json(json!({})))
}
