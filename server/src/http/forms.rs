//! What the pages post. Each may be sent twice without harm. Like the pages' data, they are no interface.

use axum::extract::State;
use axum::{Extension, Json};
use sightline_model::Correction;
use sightline_query::graphql;
use sightline_query::pages::{changes, console};
use sightline_screen::pages::inbox::BranchName;
use sightline_screen::pages::requests::{Connection, Consent, MarkReviewed, MarkViewed, NewRemark};
use sightline_screen::pages::tools::ConsoleAnswer;
use sightline_sessions::{News, blocking};

use super::error::invalid;
use super::{Answer, Asker, Posted, Shared};
use crate::service::agents;
use crate::service::reviews::queue_branch;

pub(super) async fn reviewed(Extension(reader): Asker, mark: Posted<MarkReviewed>) -> Answer<()> {
    let MarkReviewed { sessions, is_reviewed, author } = mark?.0;
    Ok(Json(reader.sessions.knowledge().mark_reviewed(&sessions, &author, is_reviewed).await?))
}

pub(super) async fn viewed(Extension(reader): Asker, mark: Posted<MarkViewed>) -> Answer<()> {
    let MarkViewed { repository, hunk, is_viewed } = mark?.0;
    Ok(Json(reader.sessions.knowledge().mark_viewed(&repository, hunk, is_viewed).await?))
}

pub(super) async fn remark(Extension(reader): Asker, remark: Posted<NewRemark>) -> Answer<Correction> {
    let remark = remark?.0;
    Ok(Json(blocking(move || changes::add_remark(&reader, remark)).await?))
}

pub(super) async fn review(State(server): Shared, Extension(reader): Asker, branch: Posted<BranchName>) -> Answer<i64> {
    let branch = branch?.0;
    Ok(Json(blocking(move || queue_branch(&reader, &server.store, &branch)).await?))
}

pub(super) async fn query(Extension(reader): Asker, query: Posted<graphql::Query>) -> Answer<ConsoleAnswer> {
    let query = query?.0;
    let text = query.query.clone();
    Ok(Json(console::answer(&text, &graphql::execute(&reader, query).await)))
}

pub(super) async fn discover(State(server): Shared, consent: Posted<Consent>) -> Answer<()> {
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
        Ok(())
    };
    Ok(Json(blocking(apply).await?))
}

pub(super) async fn connect(State(server): Shared, connection: Posted<Connection>) -> Answer<()> {
    let connection = connection?.0;
    if server.reader.access().is_team {
        return Err(invalid("a team's server writes no agent's settings; run `sightline connect` where it is").into());
    }
    Ok(Json(blocking(move || agents::apply(&connection).map_err(invalid)).await?))
}
