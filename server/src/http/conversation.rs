//! A session's words and outputs, whole; and who wrote a patch.

use super::queries::InRepository;
use super::{Answer, Asker, Parameters, Posted, Result};
use axum::extract::Path;
use axum::{Extension, Json};
use serde::Deserialize;
use sightline_model::{Authorship, Landing, Message, Patch, RepositoryId, SessionId, TextPart};
use std::sync::Arc;

#[derive(Deserialize, schemars::JsonSchema)]
pub(super) struct MessagePage {
    offset: Option<usize>,
    /// All, by default.
    limit: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
pub(super) struct Part {
    /// In bytes.
    offset: Option<usize>,
    /// A megabyte by default, and at most.
    bytes: Option<usize>,
}

impl Part {
    fn of(&self, whole: &str) -> Json<TextPart> {
        Json(TextPart::of(whole, self.offset.unwrap_or(0), self.bytes.unwrap_or(TextPart::MAX_BYTES)))
    }
}

type AtStep = Path<(SessionId, u32)>;

pub(super) async fn messages(
    Extension(reader): Asker,
    Path(id): Path<SessionId>,
    page: Parameters<MessagePage>,
) -> Answer<Vec<Arc<Message>>> {
    let MessagePage { offset, limit } = page?.0;
    let projection = reader.open(&id).await?;
    Ok(Json(
        projection.messages().iter().skip(offset.unwrap_or(0)).take(limit.unwrap_or(usize::MAX)).cloned().collect(),
    ))
}

pub(super) async fn input(
    Extension(reader): Asker,
    Path((id, step)): AtStep,
    part: Parameters<Part>,
) -> Answer<TextPart> {
    Ok(part?.of(&reader.whole_call(&id, step).await?.input))
}

pub(super) async fn output(
    Extension(reader): Asker,
    Path((id, step)): AtStep,
    part: Parameters<Part>,
) -> Answer<TextPart> {
    Ok(part?.of(&reader.whole_call(&id, step).await?.output))
}

pub(super) async fn plain_output(Extension(reader): Asker, Path((id, step)): AtStep) -> Result<String> {
    Ok(reader.whole_call(&id, step).await?.output)
}

pub(super) async fn landing(Extension(reader): Asker, Path(id): Path<SessionId>) -> Answer<Landing> {
    Ok(Json(reader.landing(&reader.summary(&id).await?).await?))
}

pub(super) async fn authors(
    Extension(reader): Asker,
    within: Parameters<InRepository>,
    patches: Posted<Vec<Patch>>,
) -> Answer<Vec<Authorship>> {
    let named = within?.0.repo.ok_or_else(|| super::error::invalid("`repo` is required"))?;
    let repository = match reader.repository_named(&named).await {
        // Sessions whose code is unknown may still have written it.
        Err(sightline_query::Error::NotFound(_)) => RepositoryId::NONE,
        found => found?,
    };
    Ok(Json(reader.authors(&repository, patches?.0).await?))
}
