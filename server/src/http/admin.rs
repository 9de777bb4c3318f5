//! The routes for whoever runs the server.

use axum::body::Body;
use axum::extract::Path;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use sightline_model::{Person, Token};
use sightline_sessions::{Error, News, Sessions};

use super::error::invalid;
use super::{Answer, Asker, Posted, Result};

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub(super) struct Named {
    pub name: String,
}

pub(super) async fn delete(Extension(sessions): Asker, Path(id): Path<String>) -> Answer<Value> {
    sessions.row(&id).await?;
    sessions.delete(&[id]).await?;
    Ok(Json(json!({})))
}

pub(super) async fn tokens(Extension(sessions): Asker) -> Answer<Vec<Token>> {
    Ok(Json(sessions.store().tokens().await?))
}

pub(super) async fn add_token(Extension(sessions): Asker, person: Posted<Person>) -> Answer<String> {
    Ok(Json(issue(&sessions, person?.0).await?))
}

pub(super) async fn issue(sessions: &Sessions, mut person: Person) -> Result<String> {
    person.name = person.name.trim().into();
    let is_plain = |name: &String| (1..=200).contains(&name.len()) && !name.chars().any(char::is_control);
    if !sessions.is_team {
        return Err(invalid("named tokens are for a server started with --team").into());
    } else if !person.repositories.iter().chain([&person.name]).all(is_plain) {
        return Err(invalid("a name has to be one line of 1 to 200 bytes").into());
    }
    let secret = sightline_collect::random_token().map_err(invalid)?;
    match !person.name.eq_ignore_ascii_case(Person::OWNER) && sessions.store().add_token(&person, &secret).await? {
        true => Ok(secret),
        false => Err(invalid(format!("the name `{}` is taken", person.name)).into()),
    }
}

pub(super) async fn revoke(Extension(sessions): Asker, named: Posted<Named>) -> Answer<Value> {
    let name = named?.0.name;
    match sessions.store().revoke_token(&name).await? {
        true => Ok(Json(json!({}))),
        false => Err(Error::NotFound(format!("no token in use is called `{name}`")).into()),
    }
}

/// A backup that fails half-way breaks the connection, so that nobody takes it for whole.
pub(super) async fn backup(Extension(sessions): Asker) -> impl IntoResponse {
    let (writer, reader) = tokio::io::duplex(1 << 16);
    let writing = tokio::spawn(async move { sessions.store().back_up(writer).await });
    let end = writing.map(|outcome| outcome?.map(|()| Default::default()).map_err(std::io::Error::other));
    Body::from_stream(tokio_util::io::ReaderStream::new(reader).chain(end.into_stream()))
}

pub(super) async fn restore(Extension(sessions): Asker, body: Body) -> Answer<u64> {
    let mut input = super::intake::reader(body);
    let restored = sessions.store().restore(&mut input).await;
    // A client that is still sending would see a broken pipe, not the refusal.
    tokio::io::copy_buf(&mut input, &mut tokio::io::sink()).await.ok();
    let rows = restored?;
    sessions.announce(News::Deleted).await?;
    Ok(Json(rows))
}

pub(super) async fn rebuild(Extension(sessions): Asker) -> Answer<u64> {
    let count = sessions.store().rebuild().await?;
    sessions.announce(News::Deleted).await?;
    Ok(Json(count))
}
