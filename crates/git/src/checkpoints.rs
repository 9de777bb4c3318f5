//! Logs that Entire keeps in git. Each checkpoint has a copy of a session's log as it then was.

use crate::Checkout;
use crate::objects::run_for_bytes;
use sightline_model::Repository;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

pub const CHECKPOINT_BRANCH: &str = "entire/checkpoints/v1";
/// A log is read whole.
const MAX_LOG_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub struct KeptLog {
    /// `REF:PATH`, as `git show` takes it.
    pub name: String,
    pub session: Option<String>,
    written: Option<String>,
    repository: PathBuf,
    /// A long log is kept in several blobs, cut between lines.
    blobs: Vec<String>,
    /// `None` if this clone lacks a blob.
    size: Option<u64>,
}

#[derive(Default, serde::Deserialize)]
struct Metadata {
    session_id: Option<String>,
    created_at: Option<String>,
}

impl KeptLog {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let absent = || io::Error::other("this clone does not have its content; fetch that branch whole");
        if self.size.ok_or_else(absent)? > MAX_LOG_BYTES {
            return Err(io::Error::other("it is larger than the limit of 256 MiB"));
        }
        let read = |blob: &String| run_for_bytes(&self.repository, &["cat-file", "blob", blob]).ok_or_else(absent);
        Ok(self.blobs.iter().map(read).collect::<io::Result<Vec<_>>>()?.join(&b'\n'))
    }
}

impl Checkout {
    /// The longest log of each session, newest first, and then those of subagents.
    pub fn kept_logs(&self) -> Vec<KeptLog> {
        let branches = ["refs/heads", "refs/remotes/*"].map(|place| format!("{place}/{CHECKPOINT_BRANCH}"));
        let listing = ["for-each-ref", "--format=%(refname)", &branches[0], &branches[1], "refs/entire/checkpoints"];
        let mut longest: BTreeMap<String, KeptLog> = BTreeMap::new();
        for log in self.git(&listing).unwrap_or_default().lines().flat_map(|reference| self.logs_at(reference)) {
            let file = sightline_model::text::file_name(&log.name);
            let key = log.session.as_deref().unwrap_or(if is_of_subagent(file) { file } else { &log.name });
            if longest.get(key).is_none_or(|known| known.size < log.size) {
                longest.insert(key.to_owned(), log);
            }
        }
        let mut logs: Vec<KeptLog> = longest.into_values().filter(|log| log.size != Some(0)).collect();
        logs.sort_by(|one, other| other.written.cmp(&one.written));
        logs
    }

    fn logs_at(&self, reference: &str) -> Vec<KeptLog> {
        let listing = self.git(&["ls-tree", "-r", "-l", "-z", "--full-tree", reference]).unwrap_or_default();
        let files: BTreeMap<&str, (&str, Option<u64>)> = listing.split('\0').filter_map(blob_entry).collect();
        let log_at = |path: &&str| {
            let file = sightline_model::text::file_name(path);
            let is_main = matches!(file, "full.jsonl" | "full.log");
            if !is_main && !is_of_subagent(file) {
                return None;
            }
            let beside = Path::new(path).with_file_name("metadata.json");
            let metadata = files.get(beside.to_str()?).filter(|_| is_main).and_then(|(blob, _)| self.blob(blob));
            let metadata: Metadata = metadata.and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
            let parts = || files.range(*path..).take_while(|(part, _)| part.starts_with(path)).map(|(_, part)| part);
            Some(KeptLog {
                name: format!("{reference}:{path}"),
                session: metadata.session_id,
                written: metadata.created_at,
                repository: self.root().into(),
                blobs: parts().map(|(blob, _)| (*blob).into()).collect(),
                size: parts().map(|(_, size)| *size).sum(),
            })
        };
        files.keys().filter_map(log_at).collect()
    }
}

fn is_of_subagent(file: &str) -> bool {
    file.starts_with("agent-") && file.ends_with(".jsonl")
}

/// `MODE blob ID SIZE<tab>PATH`
fn blob_entry(entry: &str) -> Option<(&str, (&str, Option<u64>))> {
    let (details, path) = entry.split_once('\t')?;
    let mut words = details.split_whitespace().skip(2);
    Some((path, (words.next()?, words.next()?.parse().ok())))
}
