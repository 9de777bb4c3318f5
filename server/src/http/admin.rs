//! The routes for whoever runs the server.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use sightline_model::SessionId;
use sightline_model::{AuditEntry, Person, Token};
use sightline_sessions::{Error, News};

use super::api::Paging;
use super::error::invalid;
use super::{Answer, Asker, Parameters, Posted, Shared};

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub(super) struct Named {
    pub name: String,
}

pub(super) async fn delete(Extension(reader): Asker, Path(id): Path<SessionId>) -> Answer<Value> {
    reader.sessions.row(&id).await?;
    reader.sessions.delete(&[id]).await?;
    Ok(Json(json!({})))
}

pub(super) async fn tokens(Extension(reader): Asker) -> Answer<Vec<Token>> {
    Ok(Json(reader.tokens().await?))
}

pub(super) async fn add_token(
    State(server): Shared,
    Extension(reader): Asker,
    person: Posted<Person>,
) -> Answer<String> {
    let mut person = person?.0;
    person.name = person.name.trim().into();
    let is_plain = |name: &String| (1..=200).contains(&name.len()) && !name.chars().any(char::is_control);
    if !server.reader.access().is_team {
        return Err(invalid("named tokens are for a server started with --team").into());
    } else if !person.repositories.iter().chain([&person.name]).all(is_plain) {
        return Err(invalid("a name has to be one line of 1 to 200 bytes").into());
    }
    let secret = sightline_collect::random_token().map_err(invalid)?;
    let by = &reader.access().person.name;
    match !person.name.eq_ignore_ascii_case(Person::OWNER) && server.store.add_token(by, &person, &secret).await? {
        true => Ok(Json(secret)),
        false => Err(invalid(format!("the name `{}` is taken", person.name)).into()),
    }
}

pub(super) async fn revoke(State(server): Shared, Extension(reader): Asker, named: Posted<Named>) -> Answer<Value> {
    let name = named?.0.name;
    match server.store.revoke(&reader.access().person.name, &name).await? {
        true => Ok(Json(json!({}))),
        false => Err(Error::NotFound(format!("no token in use is called `{name}`")).into()),
    }
}

pub(super) async fn audit_log(Extension(reader): Asker, paging: Parameters<Paging>) -> Answer<Vec<AuditEntry>> {
    let paging = paging?.0;
    Ok(Json(reader.audit_log(paging.offset(), paging.limit()).await?))
}

/// A backup that fails half-way breaks the connection, so that nobody takes it for whole.
pub(super) async fn backup(State(server): Shared) -> impl IntoResponse {
    let (writer, written) = tokio::io::duplex(1 << 16);
    let writing = tokio::spawn(async move { server.store.back_up(writer).await });
    let end = writing.map(|outcome| outcome?.map(|()| Default::default()).map_err(std::io::Error::other));
    Body::from_stream(tokio_util::io::ReaderStream::new(written).chain(end.into_stream()))
}

pub(super) async fn restore(State(server): Shared, Extension(reader): Asker, body: Body) -> Answer<u64> {
    let mut input = super::intake::streamed(body);
    let restored = server.store.restore(&reader.access().person.name, &mut input).await;
    // A client that is still sending would see a broken pipe, not the refusal.
    if let Err(error) = tokio::io::copy_buf(&mut input, &mut tokio::io::sink()).await {
        tracing::debug!(%error, "the rest of a backup did not arrive");
    }
    let rows = restored?;
    server.reader.sessions.analyst.announce(News::Deleted).await?;
    Ok(Json(rows))
}

pub(super) async fn rebuild(State(server): Shared) -> Answer<u64> {
    let count = server.store.rebuild().await?;
    server.reader.sessions.analyst.announce(News::Deleted).await?;
    Ok(Json(count))
}
