//! The files of a folder that its `.gitignore`s keep.

use crate::Error;
use sightline_model::MAX_SCANNED_BYTES;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub files: usize,
    pub source_mib: u64,
}

impl Limits {
    pub fn from_environment() -> Result<Self, Error> {
        let read = |name: &'static str, default: u64| match std::env::var(name) {
            Ok(value) => value.trim().parse().map_err(|_| Error::BadLimit { name, value }),
            Err(_) => Ok(default),
        };
        Ok(Self {
            files: read("SIGHTLINE_MAX_FILES", 100_000)? as usize,
            source_mib: read("SIGHTLINE_MAX_SOURCE_MIB", 1024)?,
        })
    }
}

/// Never part of a project, whether or not it says so.
pub(crate) const NEVER_ENTERED: [&str; 5] = [".git", ".hg", ".svn", "node_modules", "__pycache__"];

/// Each file's path within `root` and on disk, sorted. Links are not followed, and a worktree or virtual
/// environment inside the folder is not part of it. `is_source` tells the files that count towards `source_mib`.
pub fn list_files(root: &Path, limits: Limits, is_source: fn(&str) -> bool) -> Result<Vec<(String, PathBuf)>, Error> {
    if !root.is_dir() {
        return Err(Error::NotAFolder(root.into()));
    }
    let is_foreign = |folder: &Path| {
        let is_worktree = std::fs::read_to_string(folder.join(".git")).is_ok_and(|link| link.contains("/worktrees/"));
        is_worktree || folder.join("pyvenv.cfg").exists()
    };
    let mut walker = ignore::WalkBuilder::new(root);
    // The rules of a repository further up apply, but not those that merely lie above a plain folder.
    let is_in_repository =
        root.canonicalize().is_ok_and(|root| root.ancestors().any(|folder| folder.join(".git").exists()));
    walker
        .hidden(false)
        .ignore(false)
        .git_global(false)
        .require_git(is_in_repository)
        .parents(is_in_repository)
        .filter_entry(move |entry| {
            !(NEVER_ENTERED.iter().any(|name| entry.file_name() == *name)
                || entry.file_type().is_some_and(|it| it.is_dir()) && is_foreign(entry.path()))
        });
    let mut files = Vec::new();
    let mut source_bytes = 0;
    for entry in walker.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_file())) {
        let parts = entry.path().strip_prefix(root).unwrap_or(entry.path()).iter().map(|part| part.to_string_lossy());
        let path = parts.collect::<Vec<_>>().join("/");
        if is_source(&path) {
            source_bytes += entry.metadata().map_or(0, |it| it.len().min(MAX_SCANNED_BYTES));
        }
        if files.len() >= limits.files {
            return Err(Error::TooManyFiles { root: root.into(), limit: limits.files });
        } else if source_bytes >> 20 > limits.source_mib {
            return Err(Error::TooMuchSource { root: root.into(), limit: limits.source_mib });
        }
        files.push((path, entry.into_path()));
    }
    files.sort_unstable();
    Ok(files)
}
