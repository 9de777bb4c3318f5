//! Agents' logs, wherever they are kept: in files, in a database, or in git.

mod beside;
mod cursor_database;
mod database;
mod opencode_database;
mod places;

pub(crate) use database::{Database, Listed};
pub use places::{Place, agents_paths, places};
pub(crate) use places::{agent_folder, home};

use anyhow::Result;
use sightline_capture::{Batch, LogReader, Whereabouts};
use sightline_git::KeptLog;
use sightline_model::Source;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

const AIDER_HISTORY: &str = ".aider.chat.history.md";

#[derive(Clone)]
pub struct Log {
    keeping: Keeping,
    pub whereabouts: Whereabouts,
}

#[derive(Default)]
pub struct Contents {
    /// By id, in the order in which they begin, with their side files.
    pub sessions: Vec<(String, Source)>,
    /// What had to be skipped.
    pub warnings: Vec<String>,
}

#[derive(Clone)]
enum Keeping {
    File(PathBuf),
    Database { file: PathBuf, session: String },
    Git(KeptLog),
}

impl std::fmt::Display for Log {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.keeping {
            Keeping::File(file) => write!(formatter, "{}", file.display()),
            Keeping::Database { file, session } => write!(formatter, "{}, session {session}", file.display()),
            Keeping::Git(kept) => write!(formatter, "{}", kept.name),
        }
    }
}

impl From<KeptLog> for Log {
    fn from(kept: KeptLog) -> Self {
        Self {
            whereabouts: Whereabouts { id: kept.session.clone(), ..Whereabouts::default() },
            keeping: Keeping::Git(kept),
        }
    }
}

impl Log {
    pub fn of_file(file: &Path) -> Self {
        Self { keeping: Keeping::File(file.into()), whereabouts: beside::whereabouts(file) }
    }

    pub(crate) fn in_database(file: &Path, listed: &Listed) -> Self {
        let whereabouts = Whereabouts { id: None, parent: listed.parent.clone(), cwd: listed.cwd.clone() };
        Self { keeping: Keeping::Database { file: file.into(), session: listed.id.clone() }, whereabouts }
    }

    /// A file as one log; or if it is a database, each of its sessions, newest first.
    pub fn all_in(file: &Path) -> Result<Vec<Self>> {
        if !Database::is_one(file) {
            return Ok(vec![Self::of_file(file)]);
        }
        Ok(Database::open(file)?.sessions()?.iter().map(|listed| Self::in_database(file, listed)).collect())
    }

    /// The file that is this log and nothing else.
    pub fn file(&self) -> Option<&Path> {
        if let Keeping::File(file) = &self.keeping { Some(file) } else { None }
    }

    /// The session that it is part of, where that is known without reading it.
    pub fn listed_session(&self) -> Option<&str> {
        let Keeping::Database { session, .. } = &self.keeping else { return None };
        Some(self.whereabouts.parent.as_ref().unwrap_or(session))
    }

    /// A pipe can be read just once.
    pub fn can_be_read_again(&self) -> bool {
        self.file().is_none_or(Path::is_file)
    }

    pub fn content(&self) -> Result<Box<dyn Read + Send>> {
        Ok(match &self.keeping {
            Keeping::File(file) => Box::new(File::open(file)?),
            Keeping::Database { file, session } => {
                Box::new(Cursor::new(Database::open(file)?.document(session)?.to_string()))
            }
            Keeping::Git(kept) => Box::new(Cursor::new(kept.read()?)),
        })
    }

    pub fn reader(&self) -> Result<LogReader<'static>> {
        Ok(LogReader::open(self.content()?)?.placed(self.whereabouts.clone()))
    }

    pub fn read(&self) -> Result<Contents> {
        let mut reader = self.reader()?;
        let mut sessions = reader.read_sessions()?;
        for (_, source) in &mut sessions {
            let side_files = self.file().map(|file| beside::side_files(file, &source.records)).unwrap_or_default();
            source.records.extend(side_files);
        }
        Ok(Contents { sessions, warnings: reader.warnings() })
    }

    /// The side files alone, for a log that is sent as it is.
    pub fn side_files(&self) -> Result<Vec<Batch>> {
        let Some(file) = self.file().filter(|file| beside::side_folder(file).is_some()) else { return Ok(Vec::new()) };
        let mut reader = self.reader()?;
        let mut batches = Vec::new();
        while let Some(Batch { identity, records }) = reader.next_batch()? {
            batches.push(Batch { identity, records: beside::side_files(file, &records) });
        }
        batches.retain(|batch| !batch.records.is_empty());
        Ok(batches)
    }

    pub(crate) fn add_side_files(&self, batch: &mut Batch) {
        let side_files = self.file().map(|file| beside::side_files(file, &batch.records)).unwrap_or_default();
        batch.records.extend(side_files);
    }

    /// The files in which its subagents' steps are kept.
    pub fn subagents(&self) -> Result<Vec<Self>> {
        let Some(file) = self.file().filter(|file| file.is_file()) else { return Ok(Vec::new()) };
        let own = self.reader()?.identity().clone();
        let is_its_subagent = |log: &Self| {
            log.reader().is_ok_and(|it| it.identity().is_of_subagent() && it.identity().own_id == own.own_id)
        };
        let candidates = beside::possible_subagents(file, &own).into_iter().filter(|_| !own.is_of_subagent());
        Ok(candidates.map(|file| Self::of_file(&file)).filter(is_its_subagent).collect())
    }

    /// When the file that holds it was written, in Unix milliseconds.
    pub fn written(&self) -> Option<i64> {
        let (Keeping::File(file) | Keeping::Database { file, .. }) = &self.keeping else { return None };
        Some(stamp(file)?.1)
    }

    pub(crate) fn idle(&self) -> Option<std::time::Duration> {
        let written = jiff::Timestamp::from_millisecond(self.written()?).ok()?;
        jiff::Timestamp::now().duration_since(written).try_into().ok()
    }
}

/// How much there is of a log, and when it was written.
pub(crate) type Stamp = (u64, i64);

/// SQLite writes to a file beside the database first.
pub(crate) fn stamp(file: &Path) -> Option<Stamp> {
    let of = |file: &Path| {
        let facts = file.metadata().ok().filter(|it| it.is_file())?;
        Some((facts.len(), crate::milliseconds(facts.modified().ok()?)))
    };
    let (size, time) = of(file)?;
    let journal = Database::is_named_as_one(file).then(|| of(&database::journal_of(file))).flatten();
    Some(journal.filter(|(size, _)| *size > 0).map_or((size, time), |(more, later)| (size + more, time.max(later))))
}

pub fn may_be_a_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let uncompressed = name.trim_end_matches(".zst").trim_end_matches(".gz");
    let is_json = [".jsonl", ".json", ".traj"].iter().any(|ending| uncompressed.ends_with(ending));
    is_json || name == AIDER_HISTORY || name == "state.vscdb" || database::is_named_as_opencodes(path)
}

/// The files under these paths that may be logs.
pub fn newest_first(roots: &[PathBuf]) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        roots.iter().flat_map(|root| files_under(root)).filter(|it| may_be_a_log(it)).collect();
    files.sort_by_cached_key(|file| std::cmp::Reverse(stamp(file).map(|(_, written)| written)));
    files
}

/// The files at or under a path. Links to folders are not followed, and folders that cannot be read are passed over.
pub fn files_under(root: &Path) -> Vec<PathBuf> {
    let mut walker = ignore::WalkBuilder::new(root);
    walker
        .standard_filters(false)
        .filter_entry(|entry| ![".git", "node_modules"].iter().any(|name| entry.file_name() == *name));
    walker.build().flatten().map(ignore::DirEntry::into_path).filter(|path| path.is_file()).collect()
}
