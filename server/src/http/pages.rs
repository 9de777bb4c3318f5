//! What the pages fetch and post. These shapes belong to the pages of this version, and are no interface.

use std::collections::BTreeMap;

use axum::extract::{Path, State};
use axum::{Extension, Json};
use serde::Deserialize;
use sightline_model::SessionId;
use sightline_model::page::{Label, Outcome, Page};
use sightline_model::{Person, Role};
use sightline_query::graphql;
use sightline_screen::{Screen, Selection};
use sightline_sessions::{Error, News, blocking};
use sightline_views::blocks::{aside, plain};
use sightline_views::{self as views, Address};

use super::error::invalid;
use super::{Answer, Asker, Parameters, Posted, Shared};

type Settings = Parameters<BTreeMap<String, String>>;

pub(super) async fn page(
    State(server): Shared,
    Extension(reader): Asker,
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
            ("sessions", "") => views::list(&reader, &address, following()),
            ("settings", "") => views::settings(&reader, following()),
            ("reviews", "") => views::reviews(&reader),
            ("reviews", number) => views::review(&reader, number),
            ("live", "") => views::live(&reader),
            ("map", "") => views::map(&reader, &address),
            ("search", "") => views::search(&reader, &address),
            ("query", "") => Ok(views::console(&address)),
            ("templates", "") => views::templates(&reader),
            ("compare", "") => views::compare(&reader),
            _ => Err(Error::NotFound(format!("there is no page at /{page}"))),
        }
    };
    Ok(Json(blocking(build).await?))
}

pub(super) async fn screen(Extension(reader): Asker, Path(id): Path<SessionId>, query: Settings) -> Answer<Screen> {
    let projection = reader.open(&id).await?;
    let selection = Selection::parse(id, &query?.0);
    Ok(Json(blocking(move || sightline_query::screen::screen(&reader, &projection, &selection)).await?))
}

pub(super) async fn suggestions(Extension(reader): Asker, query: Settings) -> Answer<Vec<Vec<Label>>> {
    let address = Address::new("/search", query?.0);
    Ok(Json(blocking(move || views::suggestions(&reader, &address)).await?))
}

pub(super) async fn query(Extension(reader): Asker, query: Posted<graphql::Query>) -> Answer<Outcome> {
    Ok(Json(views::console_answer(&graphql::execute(&reader, query?.0).await)))
}

#[derive(Deserialize)]
pub(super) struct TokenForm {
    name: String,
    role: Role,
    repositories: String,
}

pub(super) async fn add_token(State(server): Shared, form: Posted<TokenForm>) -> Answer<Outcome> {
    let TokenForm { name, role, repositories } = form?.0;
    let repositories = repositories.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect();
    let secret = super::admin::issue(&server, Person { name, role, repositories }).await?;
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
    if server.reader.access().is_team {
        return Err(
            invalid("a team's server does not look for logs; run `sightline watch` where the agents are").into()
        );
    }
    let apply = move || {
        server.discovery.remember(is_wanted).map_err(invalid)?;
        is_wanted.then(|| server.discovery.start()).transpose().map_err(invalid)?;
        server.reader.sessions.analyst.tell(News::Settings);
        Ok(Outcome::default())
    };
    Ok(Json(blocking(apply).await?))
}
