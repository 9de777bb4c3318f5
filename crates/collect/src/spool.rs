//! What waits on disk for a server. Each file is whole when it gets its name, and goes once it has been acknowledged.
//!
//! The servers that a machine sends to share one folder. A file's name says which it is for: `to-TAG-…`, or the SDK's
//! `python-TAG-…`, where the tag is a hash of `SIGHTLINE_URL`. Any other file is for the data folder's own server.

use crate::data_folder::remove_or_warn;
use crate::{Delivery, Refusal};
use anyhow::{Context, Result};
use notify::Watcher;
use sha2::{Digest, Sha256};
use sightline_capture::{Batch, LogReader};
use sightline_model::SessionId;
use std::fs;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The ending of a file that holds a delivery; any other holds a log.
const DELIVERY: &str = "delivery";
const RETRY: Duration = Duration::from_secs(1);
const FILES_AT_ONCE: usize = 200;
const BYTES_AT_ONCE: usize = 8 << 20;

/// The part of the spool that is for one server.
#[derive(Clone)]
pub struct Spool {
    folder: PathBuf,
    /// Of each address that the server has. Files are written with the first.
    tags: Vec<String>,
}

/// No address stands for the data folder's own server.
fn tag_of(url: &str) -> String {
    hex::encode(&Sha256::digest(url.trim_end_matches('/'))[..4])
}

fn addressee(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    match name.splitn(3, '-').collect::<Vec<_>>()[..] {
        ["to" | "python", tag, _] => tag.into(),
        _ => tag_of(""),
    }
}

fn make(folder: &Path) -> std::io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Oldest first, for each writer.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries
        .filter(|it| !it.file_name().to_string_lossy().starts_with('.'))
        .map(|it| it.path())
        .filter(|it| it.is_file())
        .collect();
    files.sort();
    files
}

fn read(file: &Path) -> Result<Vec<Batch>> {
    let bytes = fs::read(file)?;
    if file.extension().is_some_and(|it| it == DELIVERY) {
        return Ok(serde_json::from_slice::<Delivery>(&bytes)?.batches);
    }
    let mut reader = LogReader::open(&bytes[..])?;
    Ok(std::iter::from_fn(|| reader.next_batch().transpose()).collect::<Result<_, _>>()?)
}

impl Spool {
    pub(crate) fn new(folder: PathBuf, urls: &[&str]) -> Self {
        Self { folder, tags: urls.iter().map(|url| tag_of(url)).collect() }
    }

    /// Tells this server's files from another's.
    pub fn tag(&self) -> &str {
        &self.tags[0]
    }

    /// `content` has to be redacted already.
    pub fn write(&self, ending: &str, content: &[u8]) -> Result<()> {
        let name =
            format!("to-{}-{}-{}.{ending}", self.tag(), jiff::Timestamp::now().as_nanosecond(), std::process::id());
        let write = || {
            make(&self.folder)?;
            // A draft's name begins with a dot, and one that fails is removed.
            let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
            draft.write_all(content)?;
            anyhow::Ok(draft.persist(self.folder.join(name)).map(drop)?)
        };
        write().with_context(|| format!("cannot write in {}", self.folder.display()))
    }

    pub(crate) fn keep(&self, delivery: &Delivery) -> Result<()> {
        self.write(DELIVERY, &serde_json::to_vec(delivery)?)
    }

    pub fn waiting(&self) -> Vec<PathBuf> {
        files_in(&self.folder).into_iter().filter(|file| self.tags.contains(&addressee(file))).collect()
    }

    /// Where the files are kept that can never be delivered, so that a person can find them.
    pub fn refused_folder(&self) -> PathBuf {
        self.folder.join("refused")
    }

    pub fn refused(&self) -> Vec<PathBuf> {
        files_in(&self.refused_folder())
    }

    /// Takes over what release 0.1.0 has left, whose names begin with the time and name no server.
    pub fn adopt_unaddressed(&self) -> Result<()> {
        for file in files_in(&self.folder) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(|letter: char| letter.is_ascii_digit()) {
                let addressed = self.folder.join(format!("to-{}-{name}", self.tag()));
                fs::rename(&file, addressed).with_context(|| format!("cannot rename {}", file.display()))?;
            }
        }
        Ok(())
    }

    fn set_aside(&self, file: &Path, error: &anyhow::Error) -> Result<()> {
        let folder = self.refused_folder();
        // Another program may have delivered it meanwhile.
        if file.exists() {
            tracing::warn!(file = %file.display(), "moved to {}: {error:#}", folder.display());
            make(&folder).and_then(|()| fs::rename(file, folder.join(file.file_name().unwrap_or_default())))?;
        }
        Ok(())
    }

    fn deliver(&self, files: &[PathBuf], send: &impl Fn(Delivery) -> Result<Vec<SessionId>>) -> Result<()> {
        let mut batches: Vec<Batch> = Vec::new();
        for file in files {
            for batch in read(file).or_else(|error| self.set_aside(file, &error).map(|()| Vec::new()))? {
                match batches.iter_mut().find(|known| known.identity == batch.identity) {
                    Some(known) => known.records.extend(batch.records),
                    None => batches.push(batch),
                }
            }
        }
        match (send(Delivery::of(batches)), files) {
            (Ok(_), _) => files.iter().for_each(|file| remove_or_warn(file)),
            (Err(error), [file]) if Refusal::is_final(&error) => self.set_aside(file, &error)?,
            (Err(error), _) if Refusal::is_final(&error) => {
                files.chunks(1).try_for_each(|file| self.deliver(file, send))?
            }
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    /// Delivers all that waits. An error means that the server is away, and the rest still waits.
    pub fn drain(&self, send: impl Fn(Delivery) -> Result<Vec<SessionId>>) -> Result<()> {
        let files = self.waiting();
        let mut start = 0;
        while start < files.len() {
            let sizes =
                files[start..].iter().take(FILES_AT_ONCE).map(|file| file.metadata().map_or(0, |it| it.len() as usize));
            let count = sizes
                .scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size)))
                .take_while(|&before| before < BYTES_AT_ONCE)
                .count();
            self.deliver(&files[start..start + count], &send)?;
            start += count;
        }
        Ok(())
    }

    /// Delivers each file as it appears, and never returns unless it cannot begin.
    pub fn keep_draining(&self, send: impl Fn(Delivery) -> Result<Vec<SessionId>>) -> Result<()> {
        make(&self.folder).with_context(|| format!("cannot make {}", self.folder.display()))?;
        let (changes, changed) = std::sync::mpsc::sync_channel(1);
        let mut watcher = sightline_git::on_change(move |_| _ = changes.try_send(()))?;
        if let Err(error) = watcher.watch(&self.folder, notify::RecursiveMode::NonRecursive) {
            tracing::warn!(%error, "the spool will be polled");
        }
        loop {
            match self.drain(&send) {
                Ok(()) => _ = changed.recv_timeout(RETRY),
                Err(error) => {
                    tracing::debug!("the spool waits: {error:#}");
                    std::thread::sleep(RETRY);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    fn event(session: &str) -> String {
        format!(r#"{{"session_id":"{session}","prompt":"Go on"}}"#)
    }

    fn drained(spool: &Spool) -> Vec<String> {
        let sessions = RefCell::new(Vec::new());
        let send = |delivery: Delivery| {
            sessions.borrow_mut().extend(delivery.batches.into_iter().filter_map(|batch| batch.identity.own_id));
            Ok(Vec::new())
        };
        spool.drain(send).unwrap();
        sessions.into_inner()
    }

    #[test]
    fn files_wait_while_the_server_is_away() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Spool::new(folder.path().into(), &[""]);
        spool.write("jsonl", event("s").as_bytes()).unwrap();
        assert!(spool.drain(|_| anyhow::bail!("the server is away")).is_err());
        assert_eq!(spool.waiting().len(), 1);
    }

    #[test]
    fn a_damaged_file_is_set_aside_and_stops_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Spool::new(folder.path().into(), &[""]);
        spool.write("jsonl", event("before").as_bytes()).unwrap();
        spool.write(DELIVERY, b"{").unwrap();
        spool.write("jsonl", event("after").as_bytes()).unwrap();
        assert_eq!(drained(&spool), ["before", "after"]);
        assert_eq!((spool.waiting().len(), spool.refused().len()), (0, 1));
    }

    #[test]
    fn each_server_gets_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let spool = |urls: &[&str]| Spool::new(folder.path().into(), urls);
        for (url, session) in [("", "local"), ("https://team.example/", "remote"), ("http://localhost:1", "named")] {
            spool(&[url]).write("jsonl", event(session).as_bytes()).unwrap();
        }
        let from_sdk = format!("python-{}-1-ab.events.jsonl", tag_of("https://team.example"));
        fs::write(folder.path().join(from_sdk), event("sdk")).unwrap();
        fs::write(folder.path().join("17-1.jsonl"), event("earlier")).unwrap();
        let sorted = |mut sessions: Vec<String>| {
            sessions.sort();
            sessions
        };
        assert_eq!(sorted(drained(&spool(&["", "http://localhost:1"]))), ["earlier", "local", "named"]);
        assert_eq!(sorted(drained(&spool(&["https://team.example"]))), ["remote", "sdk"]);
    }
}
