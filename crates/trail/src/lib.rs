//! A transcript, replayed on the code it worked on: steps, attention, changes and the verdict.
//!
//! The log is replayed twice. Without a repository, to learn what the files held; then on the commit that
//! agrees with that. A third pass parses the versions and projects the graph. No logged command is ever run.

mod anchors;
mod base;
mod paths;
mod project;
mod replay;
mod repository;
mod script;
mod shell;

pub use anchors::{Locator, Rename, find_in_file, lineage};
pub use base::layer::{BaseCache, NoCache, ParsedFile, blob_id, build_graph};
pub use project::Analysis;
pub use repository::{CommitInfo, Repository, Snapshot, Tree};

use sightline_capture::Transcript;

/// Raise this when the same records would give another projection: stored ones are then rebuilt.
pub const ANALYSIS_VERSION: i32 = 1;

pub struct Context<'a> {
    pub session_id: &'a str,
    /// The identity under which symbols are named.
    pub repository_id: &'a str,
    pub repository: Option<&'a dyn Repository>,
    pub rev: Option<&'a str>,
    pub cache: &'a dyn BaseCache,
    /// The repository's whole history of them, in order.
    pub corrections: &'a [sightline_model::Correction],
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the repository has no commit `{0}`; fetch it, or leave out --rev to have the commit found")]
    UnknownRev(String),
}

pub fn analyse(transcript: &Transcript, context: &Context<'_>) -> Result<Analysis, Error> {
    let script = script::Script::of(transcript);
    let plan = base::plan(&script, context)?;
    let replayed = replay::run(&script, &plan, context.repository);
    Ok(project::project(&script, &plan, &replayed, context))
}
