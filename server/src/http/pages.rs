//! What the pages fetch. These shapes belong to the pages of this version, and are no interface.

use std::collections::BTreeMap;

use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use sightline_model::SessionId;
use sightline_query::pages::{self, changes, code, console, inbox, insights, live, reviews, search};
use sightline_screen::pages::inbox::{BranchName, Following, InboxPage, Offer};
use sightline_screen::{Address, Screen, Selection, Tab};
use sightline_sessions::{Error, blocking};

use super::{Answer, Asker, Parameters, Result, Server, Shared};
use crate::service::agents;

const WAITING_LOGS_LISTED: usize = 200;

type Settings = Parameters<BTreeMap<String, String>>;

fn following(server: &Server) -> Option<Following> {
    let progress = server.discovery.progress()?;
    let next = progress.waiting.iter().take(WAITING_LOGS_LISTED);
    Some(Following {
        done: progress.done,
        waiting: progress.waiting.len(),
        next: next.map(|(path, written)| (path.display().to_string(), *written)).collect(),
        faults: progress.faults.into_iter().map(|(path, cause)| (path.display().to_string(), cause)).collect(),
        is_remembered: server.discovery.is_remembered(),
    })
}

fn offer(page: &InboxPage) -> Option<Offer> {
    match page.following {
        _ if page.rights.is_team => None,
        None => (page.stored == 0).then(|| Offer::Follow(agents::with_logs())),
        Some(_) => Some(agents::to_connect()).filter(|names| !names.is_empty()).map(Offer::Connect),
    }
}

fn json(data: impl Serialize) -> Response {
    Json(data).into_response()
}

pub(super) async fn page(
    State(server): Shared,
    Extension(reader): Asker,
    Path(name): Path<String>,
    query: Settings,
) -> Result<Response> {
    let address = Address::new(&format!("/{name}"), query?.0);
    let build = move || match name.as_str() {
        "agents" if !reader.access().is_team => agents::page().map(json).map_err(super::error::invalid),
        "inbox" => {
            let page = inbox::page(&reader, &address, following(&server))?;
            Ok(json(InboxPage { offer: offer(&page), ..page }))
        }
        "inbox/branch" => {
            let branch =
                BranchName { repository: address.get("repository").into(), name: address.get("branch").into() };
            inbox::standing(&reader, &branch).map(json)
        }
        "changes" => changes::page(&reader, &address).map(json),
        "changes/outline" => changes::outline(&reader, &address).map(json),
        "changes/hunks" => changes::hunks(&reader, &address).map(json),
        "changes/lines" => changes::lines(&reader, &address).map(json),
        "code" => code::page(&reader, &address).map(json),
        "insights" => insights::page(&reader, &address).map(json),
        "insights/landings" => insights::landings(&reader, &address).map(json),
        "live" => live::page(&reader).map(json),
        "query" => console::page(&reader).map(json),
        "reviews" => reviews::page(&reader).map(json),
        "search" => search::page(&reader, &address).map(json),
        "search/suggestions" => search::suggestions(&reader, &address).map(json),
        "settings" => pages::settings(&reader, following(&server)).map(json),
        "templates" => pages::templates(&reader).map(json),
        _ => Err(Error::NotFound(format!("there is no page at /{name}"))),
    };
    Ok(blocking(build).await?)
}

pub(super) async fn screen(Extension(reader): Asker, Path(id): Path<SessionId>, query: Settings) -> Answer<Screen> {
    let selection = Selection::parse(id, &query?.0);
    let projection = match selection.tab {
        Tab::Changes | Tab::Cost => reader.open_without_graph(&selection.session).await?,
        Tab::Graph | Tab::Conversation => reader.open(&selection.session).await?,
    };
    Ok(Json(blocking(move || sightline_query::screen::screen(&reader, &projection, &selection)).await?))
}
