//! Where queries and subscriptions begin.

use super::context::{Loads, failure};
use super::entity::Entity;
use super::history::{Action, Repository, Session};
use crate::Within;
use async_graphql::{Context, Error, Json, Object, Result};
use futures_util::{Stream, StreamExt, stream};
use sightline_model::{CustomType, Search};
use std::sync::Arc;

pub(super) struct Query;

#[Object]
impl Query {
    /// Latest first; with `text`, those whose title, repository or format has its words.
    async fn sessions(
        &self,
        context: &Context<'_>,
        text: Option<String>,
        #[graphql(default = 50)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Session>> {
        let (loads, end) = (Loads::of(context), first.saturating_add(offset).min(1_000_000));
        let found = match text {
            Some(text) => loads
                .sessions
                .store()
                .search_sessions(&Search { text, ..Search::default() }, sightline_trail::ANALYSIS_VERSION, end as i64)
                .await
                .map_err(failure)?,
            None => loads.sessions.list(0, end as u32).await.map_err(failure)?,
        };
        loads.page(found.into_iter().map(|summary| Session(summary, None)), first, offset)
    }

    /// The latest unless `id` is given, as of its last step unless `step` is.
    async fn session(&self, context: &Context<'_>, id: Option<String>, step: Option<u32>) -> Result<Session> {
        let sessions = &Loads::of(context).sessions;
        let id = match id {
            Some(id) => id,
            None => {
                let latest = sessions.list(0, 100).await.map_err(failure)?.into_iter().find(|it| it.review.is_none());
                latest.ok_or("there is no session yet")?.id
            }
        };
        let summary = sessions.summary(&id).await.map_err(failure)?;
        match step.filter(|&step| step > summary.steps) {
            Some(step) => Err(Error::new(format!("there is no step {step}: the session has {}", summary.steps))),
            None => Ok(Session(summary, step)),
        }
    }

    /// By its name or id, or by the full path of a folder; the one that was worked on last unless `name` is given.
    async fn repository(&self, context: &Context<'_>, name: Option<String>) -> Result<Repository> {
        Loads::of(context).view(Within { repository: name, ..Within::default() }).await.map(Repository)
    }

    /// As NAME, Class.NAME, PATH::NAME, a path or an id; in a session at a step, or else in a repository.
    async fn symbol(
        &self,
        context: &Context<'_>,
        name: String,
        session: Option<String>,
        step: Option<u32>,
        repository: Option<String>,
    ) -> Result<Entity> {
        Entity::named(&Loads::of(context).view(Within { session, step, repository }).await?, &name)
    }

    /// The node and relation types that users have declared.
    async fn types(&self, context: &Context<'_>) -> Result<Json<Vec<CustomType>>> {
        Loads::of(context).sessions.store().types().await.map(Json).map_err(failure)
    }
}

pub(super) struct Subscription;

#[async_graphql::Subscription]
impl Subscription {
    /// Each step of a session after the step `after`, as it arrives; and again if it changes, as when its result comes.
    async fn steps(
        &self,
        context: &Context<'_>,
        session: String,
        #[graphql(default)] after: u32,
    ) -> Result<impl Stream<Item = Action> + use<>> {
        let sessions = Loads::of(context).sessions.clone();
        let progress = sessions.follow(&session, 0).await.map_err(failure)?;
        let steps = progress.filter_map(async |it| it.progress()).then(move |progress| {
            let (sessions, session) = (sessions.clone(), session.clone());
            async move {
                let numbers: Vec<u32> =
                    progress.steps.iter().map(|step| step.number).filter(|&number| number > after).collect();
                let details = sessions.store().step_details(&session, &numbers).await.unwrap_or_default();
                stream::iter(
                    details.into_iter().map(move |(step, detail)| Action(Arc::new((session.clone(), step, detail)))),
                )
            }
        });
        Ok(steps.flatten())
    }
}
