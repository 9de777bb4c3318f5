//! Webhooks, and the routes about reviews.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::{Value, json};
use sightline_review::Decision;
use sightline_review::forge::{Forge, Kind};
use sightline_sessions::{Error, News, Sessions};
use sightline_store::ReviewRow;

use super::error::{invalid, refusal};
use super::{Answer, Asker, Posted, Result, Shared};
use crate::service::reviews::{Context, Finished, Wanted, keep_as_session, state_of};

pub(super) async fn github(State(server): Shared, headers: HeaderMap, body: Body) -> Result<Response> {
    queue(&server.sessions, Kind::GitHub, headers, body).await
}

pub(super) async fn gitlab(State(server): Shared, headers: HeaderMap, body: Body) -> Result<Response> {
    queue(&server.sessions, Kind::GitLab, headers, body).await
}

async fn queue(sessions: &Sessions, kind: Kind, headers: HeaderMap, body: Body) -> Result<Response> {
    let (header, body) = (
        |name: &str| headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default().into(),
        super::intake::whole(body).await?,
    );
    let Some(forge) = Forge::read(kind, sightline_collect::setting).filter(|forge| forge.has_signed(header, &body))
    else {
        let message =
            "the signature is missing or wrong, or SIGHTLINE_GITHUB_SECRET or SIGHTLINE_GITLAB_SECRET is not set";
        return Ok(refusal(StatusCode::UNAUTHORIZED, message));
    };
    let Some((delivery, request)) = forge.request_in(header, &body).map_err(invalid)? else {
        return Ok(Json(json!({"review": null})).into_response());
    };
    let id = sessions.store().queue_review(&delivery, &request.subject(), &request.head, &json!(request)).await?;
    sessions.tell(News::Reviewed);
    Ok((StatusCode::ACCEPTED, Json(json!({"review": id}))).into_response())
}

pub(super) async fn context(Extension(sessions): Asker, wanted: Posted<Wanted>) -> Answer<Context> {
    Ok(Json(Context::of(&sessions, wanted?.0).await?))
}

pub(super) async fn keep(Extension(sessions): Asker, finished: Posted<Finished>) -> Answer<i64> {
    let Finished { repository, subject, review } = finished?.0;
    let (repository, head) = (sessions.repository_id(repository).await?, review.head.as_deref().unwrap_or_default());
    let id =
        sessions.store().add_review(&repository, &subject, head, state_of(&review), &json!(review).to_string()).await?;
    keep_as_session(&sessions.as_owner(), id, &repository, &review).await?;
    sessions.announce(News::Reviewed).await?;
    Ok(Json(id))
}

async fn row(sessions: &Sessions, id: &str) -> Result<ReviewRow> {
    let row = sessions.store().review(id.parse().unwrap_or(0)).await?;
    Ok(row.ok_or_else(|| Error::NotFound(format!("no review has the number {id}")))?)
}

pub(super) async fn one(Extension(sessions): Asker, Path(id): Path<String>) -> Answer<Value> {
    let row = row(&sessions, &id).await?;
    let review: Option<Value> = row.review.and_then(|it| serde_json::from_str(&it).ok());
    Ok(Json(json!({"id": row.id, "subject": row.subject, "state": row.state, "review": review})))
}

#[derive(serde::Deserialize)]
pub(super) struct Decided {
    fingerprint: sightline_model::NodeId,
    decision: Decision,
}

pub(super) async fn decide(
    Extension(sessions): Asker,
    Path(id): Path<String>,
    decided: Posted<Decided>,
) -> Answer<Value> {
    let (Decided { fingerprint, decision }, repository) = (decided?.0, row(&sessions, &id).await?.repository_id);
    let repository = repository.ok_or_else(|| invalid("the review has no findings yet"))?;
    sessions.store().decide(&repository, &fingerprint.to_string(), decision.as_str(), &sessions.person.name).await?;
    sessions.tell(News::Reviewed);
    Ok(Json(json!({})))
}
