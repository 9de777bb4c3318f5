//! Where queries and subscriptions begin.

use super::context::{Loads, failure};
use super::costs::{CostGroup, CostGrouping};
use super::entity::Entity;
use super::history::{Action, Repository, Session};
use super::words::Provenance;
use crate::Within;
use async_graphql::{Context, Json, Object, Result};
use futures_util::{Stream, StreamExt, stream};
use sightline_model::{CustomType, Search, SessionId};
use sightline_store::SessionStep;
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
        let loads = Loads::of(context);
        let end = first.saturating_add(offset).min(1_000_000);
        let found = match text {
            Some(text) => loads
                .reader
                .store
                .search_sessions(&Search { text, ..Search::default() }, sightline_trail::ANALYSIS_VERSION, end as i64)
                .await
                .map_err(failure)?,
            None => loads.reader.list(0, end as u32).await.map_err(failure)?,
        };
        loads.page(found.into_iter().map(|summary| Session(summary, None)), first, offset)
    }

    /// The latest unless `id` is given, as of its last step unless `step` is.
    async fn session(&self, context: &Context<'_>, id: Option<String>, step: Option<u32>) -> Result<Session> {
        let reader = &Loads::of(context).reader;
        let id = match id {
            Some(id) => id.into(),
            None => {
                let latest = reader.list(0, 100).await.map_err(failure)?.into_iter().find(|it| it.review.is_none());
                latest.ok_or("there is no session yet")?.id
            }
        };
        let summary = reader.summary(&id).await.map_err(failure)?;
        crate::checked_step(&summary, step).map_err(failure)?;
        Ok(Session(summary, step))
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
        let within = Within { session: session.map(SessionId::from), step, repository };
        Entity::named(&Loads::of(context).view(within).await?, &name).await
    }

    /// Who wrote PATH:LINE, a range, a file, a symbol or a commit, and why. The server has to have the checkout.
    async fn why(
        &self,
        context: &Context<'_>,
        subject: String,
        repository: Option<String>,
        rev: Option<String>,
    ) -> Result<Provenance> {
        Loads::of(context).reader.why(repository, subject, rev).await.map(Provenance::from).map_err(failure)
    }

    /// What sessions cost, in groups; with `repository`, those on the repository of that name.
    async fn costs(
        &self,
        context: &Context<'_>,
        by: CostGrouping,
        repository: Option<String>,
    ) -> Result<Vec<CostGroup>> {
        let groups = Loads::of(context).reader.costs(by.into(), repository.as_deref()).await.map_err(failure)?;
        Ok(groups.into_iter().map(CostGroup).collect())
    }

    /// The node and relation types that users have declared.
    async fn types(&self, context: &Context<'_>) -> Result<Json<Vec<CustomType>>> {
        Loads::of(context).reader.store.types().await.map(Json).map_err(failure)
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
        let session = SessionId::from(session);
        let updates = Loads::of(context).reader.follow(&session, 0, crate::Pace::OnceStored).await.map_err(failure)?;
        let steps =
            updates.filter_map(async |update| update.delta()).flat_map(|delta| stream::iter(delta.steps.clone()));
        Ok(steps.filter(move |step| std::future::ready(step.row.number > after)).map(move |step| {
            Action(Arc::new(SessionStep {
                session: session.clone(),
                step: step.row.clone(),
                detail: step.detail.clone(),
            }))
        }))
    }
}
