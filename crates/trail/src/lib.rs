//! A transcript, replayed on the code it worked on: steps, attention, changes and check runs, which
//! `sightline_assess` turns into the verdict.
//!
//! The log is replayed twice. Without a repository, to learn what the files held; then on the commit that
//! agrees with that. A third pass parses the versions and projects the graph. No logged command is ever run.

mod anchors;
mod base;
mod checks;
mod conversation;
mod journal;
mod paths;
mod project;
mod reasoning;
mod replay;
mod running;
mod script;
mod shell;
mod watched;

pub use anchors::{Locator, find_in_file};
pub use base::TextCache;
pub use base::layer::{BaseCache, FactsKey, NoCache, ParsedFile, build_graph};
pub use project::{Analysis, Cause, LookBack, unified};
pub use running::Running;
pub use sightline_assess::Coverage;
pub use watched::could_have_caused;

use sightline_capture::{Call, Prices, Transcript};
use sightline_model::RepositoryId;
use sightline_model::{Repository, SessionId, Snapshot, Workplace};

/// Raise this when the same records would give another projection: stored ones are then rebuilt.
pub const ANALYSIS_VERSION: i32 = 11;

pub struct Context<'a> {
    pub session_id: &'a SessionId,
    /// The identity under which symbols are named.
    pub repository_id: &'a RepositoryId,
    pub repository: Option<&'a dyn Repository>,
    pub rev: Option<&'a str>,
    pub cache: &'a dyn BaseCache,
    /// The repository's whole history of them, in order.
    pub corrections: &'a [sightline_model::Correction],
    pub coverage: &'a Coverage,
    /// The bases that an earlier analysis found, the report's first. They win over any that fit no better.
    pub kept_bases: &'a [Snapshot],
    pub prices: &'a Prices,
}

impl Default for Context<'_> {
    fn default() -> Self {
        static NO_COVERAGE: Coverage = Coverage::new();
        static NO_SESSION: SessionId = SessionId::NONE;
        static NO_REPOSITORY: RepositoryId = RepositoryId::NONE;
        Self {
            session_id: &NO_SESSION,
            repository_id: &NO_REPOSITORY,
            repository: None,
            rev: None,
            cache: &NoCache,
            corrections: &[],
            coverage: &NO_COVERAGE,
            kept_bases: &[],
            prices: Prices::listed(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the repository has no commit `{0}`; fetch it, or leave out --rev to have the commit found")]
    UnknownRev(String),
}

/// From the first step to the last. For a session that goes on, [`Running`] gives the same at less cost.
pub fn analyse(transcript: &Transcript, context: &Context<'_>) -> Result<Analysis, Error> {
    let script = script::Script::of(transcript);
    let plan = base::plan(&script, context, None)?;
    let replayed = replay::run(&script, &plan, context.repository, &script.steps, &watched::sighted(&script));
    Ok(project::project(&script, &plan, replayed, context, &mut project::Walk::default(), None))
}

pub fn workplace(transcript: &Transcript) -> Workplace<'_> {
    Workplace {
        cwd: transcript.cwd.as_deref(),
        first_edit: transcript.calls().flat_map(Call::edits).next().map(|edit| edit.path.as_str()),
        touched_paths: Box::new(|| base::touched_paths(&script::Script::of(transcript)).map(str::to_owned).collect()),
    }
}

/// What an analysis takes from a repository, for making it somewhere else.
#[derive(Default)]
pub struct Needs {
    /// The report's base comes first.
    pub snapshots: Vec<Snapshot>,
    /// Contents that exist in no repository, by blob id.
    pub undone: rustc_hash::FxHashMap<String, std::sync::Arc<str>>,
    pub touched: std::collections::BTreeSet<String>,
    pub ignored: Vec<String>,
}

pub fn needs(transcript: &Transcript, repository: &dyn Repository, rev: Option<&str>) -> Result<Needs, Error> {
    let script = script::Script::of(transcript);
    let repository = Some(repository);
    let plan = base::plan(&script, &Context { repository, rev, ..Context::default() }, None)?;
    let touched =
        replay::run(&script, &plan, repository, &script.steps, &[]).files.keys().map(|it| it.to_string()).collect();
    Ok(Needs { snapshots: plan.snapshots(), touched, undone: plan.undone, ignored: plan.ignored.into_iter().collect() })
}

/// A file's text as an edit would leave it; `None` if that cannot be told.
pub fn preview(text: &str, change: &sightline_capture::FileChange) -> Option<String> {
    use sightline_capture::FileChange::*;
    match change {
        Write { content, .. } => Some(content.clone()),
        Replace { replacements, .. } => Some(replay::apply::replace(text, replacements)?.text),
        Patch { hunks, .. } => Some(replay::apply::patch(text, hunks)?.text),
        Lines { after, replaced, text: new } => {
            Some(replay::apply::splice(text.lines().collect(), *after, *replaced, new).text)
        }
        Delete => Some(String::new()),
        Undo | Unknown => None,
    }
}
