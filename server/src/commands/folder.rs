//! A folder as the input of a code graph.

use rayon::prelude::*;
use sightline_code::{Content, Role};
use sightline_git::{Error, Limits, list_files};
use sightline_model::MAX_SCANNED_BYTES;
use std::path::{Path, PathBuf};

/// Parses a folder's files in parallel. `parse` gets each one's path and bytes.
pub(super) fn read_folder(
    root: &Path,
    limits: Limits,
    parse: impl Fn(&str, &[u8]) -> Content + Sync,
) -> Result<Vec<(String, Content)>, Error> {
    let read = |(path, on_disk): (String, PathBuf)| {
        let content = match Role::of(&path) {
            Role::Other => Content::other(),
            _ if on_disk.metadata().is_ok_and(|it| it.len() > MAX_SCANNED_BYTES) => Content::too_large(&path),
            _ => std::fs::read(on_disk)
                .map_or_else(|error| Content::unread_at(&path, error.to_string()), |bytes| parse(&path, &bytes)),
        };
        (path, content)
    };
    Ok(list_files(root, limits, Role::is_read)?.into_par_iter().with_max_len(16).map(read).collect())
}
