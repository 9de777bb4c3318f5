//! A transcript, replayed on the code it worked on: steps, attention, changes and check runs, which
//! `sightline_assess` turns into the verdict.
//!
//! The log is replayed twice. Without a repository, to learn what the files held; then on the commit that
//! agrees with that. A third pass parses the versions and projects the graph. No logged command is ever run.

mod anchors;
mod base;
mod checks;
mod parsed;
mod paths;
mod project;
mod reasoning;
mod replay;
mod repository;
mod script;
mod shell;
mod watched;

pub use anchors::{Locator, Rename, find_in_file, lineage};
pub use base::layer::{BaseCache, NoCache, ParsedFile, blob_id, build_graph};
pub use project::{Analysis, Bookmarks, unified};
pub use repository::{CommitInfo, Repository, Snapshot, Tree};
pub use sightline_assess::Coverage;
pub use watched::could_have_caused;

use sightline_capture::Transcript;

/// Raise this when the same records would give another projection: stored ones are then rebuilt.
pub const ANALYSIS_VERSION: i32 = 3;

pub struct Context<'a> {
    pub session_id: &'a str,
    /// The identity under which symbols are named.
    pub repository_id: &'a str,
    pub repository: Option<&'a dyn Repository>,
    pub rev: Option<&'a str>,
    pub cache: &'a dyn BaseCache,
    /// The repository's whole history of them, in order.
    pub corrections: &'a [sightline_model::Correction],
    pub coverage: &'a Coverage,
    /// The bases that an earlier analysis found, the report's first. They win over any that fit no better.
    pub kept_bases: &'a [Snapshot],
}

impl Default for Context<'_> {
    fn default() -> Self {
        static NO_COVERAGE: Coverage = Coverage::new();
        Self {
            session_id: "",
            repository_id: "",
            repository: None,
            rev: None,
            cache: &NoCache,
            corrections: &[],
            coverage: &NO_COVERAGE,
            kept_bases: &[],
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the repository has no commit `{0}`; fetch it, or leave out --rev to have the commit found")]
    UnknownRev(String),
}

pub fn analyse(transcript: &Transcript, context: &Context<'_>) -> Result<Analysis, Error> {
    analyse_with(None, transcript, context)
}

/// Gives what `analyse` does. With the bookmarks of the session's last analysis, it skips the steps that are the same.
pub fn analyse_with(
    mut bookmarks: Option<&mut Bookmarks>,
    transcript: &Transcript,
    context: &Context<'_>,
) -> Result<Analysis, Error> {
    let script = script::Script::of(transcript);
    let texts = bookmarks.as_mut().map(|it| std::mem::take(&mut it.texts)).unwrap_or_default();
    let plan = base::plan(&script, context, texts)?;
    let replayed = replay::run(&script, &plan, context.repository, &script.steps, &watched::sighted(&script));
    let analysis = project::project(&script, &plan, &replayed, context, bookmarks.as_deref_mut());
    if let Some(bookmarks) = bookmarks {
        bookmarks.texts = plan.texts.handed_on();
    }
    Ok(analysis)
}

/// The absolute paths of the files that a session edited, in order, and then of those that it read.
pub fn touched_paths(transcript: &Transcript) -> Vec<String> {
    base::touched_paths(&script::Script::of(transcript))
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
    let (script, repository) = (script::Script::of(transcript), Some(repository));
    let plan = base::plan(&script, &Context { repository, rev, ..Context::default() }, base::Texts::default())?;
    let touched = replay::run(&script, &plan, repository, &script.steps, &[]).files.into_keys().collect();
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
