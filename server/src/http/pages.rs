//! What the pages fetch and post. These shapes belong to the pages of this version, and are no interface.

use std::collections::BTreeMap;

use axum::extract::{Path, State};
use axum::{Extension, Json};
use serde::Deserialize;
use sightline_model::page::{Label, Outcome, Page, Screen, Timeline};
use sightline_model::{Person, Role};
use sightline_query::{compare, graphql, templates};
use sightline_sessions::{Error, News, blocking};
use sightline_views::blocks::{aside, plain};
use sightline_views::{self as views, Address};

use super::error::invalid;
use super::{Answer, Asker, Parameters, Posted, Shared};

type Settings = Parameters<BTreeMap<String, String>>;

pub(super) async fn page(
    State(server): Shared,
    Extension(sessions): Asker,
    Path(page): Path<String>,
    query: Settings,
) -> Answer<Page> {
    let address = Address::new(if page == "sessions" { "/".into() } else { format!("/{page}") }, query?.0);
    let build = move || {
        let following = || {
            server.discovery.progress().map(|progress| views::Following {
                done: progress.done,
                waiting: progress.waiting.into(),
                faults: progress.faults.into_iter().collect(),
                is_remembered: server.discovery.is_remembered(),
            })
        };
        match page.split_once('/').unwrap_or((&page, "")) {
            ("sessions", "") => views::list(&sessions, &address, following()),
            ("settings", "") => views::settings(&sessions, following()),
            ("reviews", "") => views::reviews(&sessions),
            ("reviews", number) => views::review(&sessions, number),
            ("live", "") => views::live(&sessions),
            ("map", "") => views::map(&sessions, &address),
            ("search", "") => views::search(&sessions, &address),
            ("query", "") => Ok(graphql::page(&address)),
            ("templates", "") => templates::page(&sessions),
            ("compare", "") => compare::page(&sessions),
            _ => Err(Error::NotFound(format!("there is no page at /{page}"))),
        }
    };
    Ok(Json(blocking(build).await?))
}

fn in_session(id: &str, query: BTreeMap<String, String>) -> Address {
    Address::new(Address::of_session(id).path(), query)
}

pub(super) async fn screen(Extension(sessions): Asker, Path(id): Path<String>, query: Settings) -> Answer<Screen> {
    let (address, opened) = (in_session(&id, query?.0), sessions.open(&id).await?);
    let build = move || {
        let mut screen = views::screen(&sessions, &opened, &address)?;
        if address.pairs().next().is_none() {
            screen.details.extend(templates::offers(&sessions, &opened)?);
        }
        Ok(screen)
    };
    Ok(Json(blocking(build).await?))
}

pub(super) async fn timeline(Extension(sessions): Asker, Path(id): Path<String>, query: Settings) -> Answer<Timeline> {
    let (address, opened) = (in_session(&id, query?.0), sessions.open(&id).await?);
    Ok(Json(blocking(move || views::timeline(&sessions, &opened, &address)).await?))
}

pub(super) async fn suggestions(Extension(sessions): Asker, query: Settings) -> Answer<Vec<Vec<Label>>> {
    let address = Address::new("/search", query?.0);
    Ok(Json(blocking(move || views::suggestions(&sessions, &address)).await?))
}

pub(super) async fn query(Extension(sessions): Asker, query: Posted<graphql::Query>) -> Answer<Outcome> {
    Ok(Json(graphql::shown(&graphql::execute(&sessions, query?.0).await)))
}

#[derive(Deserialize)]
pub(super) struct TokenForm {
    name: String,
    role: Role,
    repositories: String,
}

pub(super) async fn add_token(Extension(sessions): Asker, form: Posted<TokenForm>) -> Answer<Outcome> {
    let TokenForm { name, role, repositories } = form?.0;
    let repositories = repositories.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect();
    let secret = super::admin::issue(&sessions, Person { name, role, repositories }).await?;
    Ok(Json(Outcome {
        blocks: [aside("Copy it now; it is not shown again.")].into_iter().chain(plain(&secret)).collect(),
    }))
}

#[derive(Deserialize)]
pub(super) struct Consent {
    wanted: bool,
}

pub(super) async fn discover(State(server): Shared, consent: Posted<Consent>) -> Answer<Outcome> {
    let is_wanted = consent?.wanted;
    if server.sessions.is_team {
        return Err(
            invalid("a team's server does not look for logs; run `sightline watch` where the agents are").into()
        );
    }
    let apply = move || {
        server.discovery.remember(is_wanted).map_err(invalid)?;
        is_wanted.then(|| server.discovery.start()).transpose().map_err(invalid)?;
        server.sessions.tell(News::Settings);
        Ok(Outcome::default())
    };
    Ok(Json(blocking(apply).await?))
}
