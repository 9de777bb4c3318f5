//! What waits on disk for a server. Each file is whole when it gets its name, and goes once it has been acknowledged.

use crate::{Delivery, Refusal};
use anyhow::{Context, Result};
use notify::Watcher;
use sightline_capture::{Batch, LogReader};
use std::fs;
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The ending of a file that holds a delivery; any other holds a log.
const DELIVERY: &str = "delivery";
const RETRY: Duration = Duration::from_secs(1);
const FILES_AT_ONCE: usize = 200;
const BYTES_AT_ONCE: usize = 8 << 20;

fn make(folder: &Path) -> std::io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// `content` has to be redacted already.
pub fn write(folder: &Path, ending: &str, content: &[u8]) -> std::io::Result<()> {
    let name = format!("{}-{}.{ending}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
    let draft = folder.join(format!(".{name}"));
    make(folder)?;
    fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(&draft)?.write_all(content)?;
    fs::rename(draft, folder.join(name))
}

pub(crate) fn keep(folder: &Path, delivery: &Delivery) -> Result<()> {
    Ok(write(folder, DELIVERY, &serde_json::to_vec(delivery)?)?)
}

/// Oldest first.
pub fn waiting(folder: &Path) -> Vec<PathBuf> {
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

/// What can never be delivered is kept where a person can find it.
fn set_aside(file: &Path, error: &anyhow::Error) -> Result<()> {
    let folder = file.with_file_name("refused");
    // Another program may have delivered it meanwhile.
    if file.exists() {
        tracing::warn!(file = %file.display(), "moved to {}: {error:#}", folder.display());
        make(&folder).and_then(|()| fs::rename(file, folder.join(file.file_name().unwrap_or_default())))?;
    }
    Ok(())
}

fn deliver(files: &[PathBuf], send: &impl Fn(Delivery) -> Result<Vec<String>>) -> Result<()> {
    let mut batches: Vec<Batch> = Vec::new();
    for file in files {
        for batch in read(file).or_else(|error| set_aside(file, &error).map(|()| Vec::new()))? {
            match batches.iter_mut().find(|known| known.identity == batch.identity) {
                Some(known) => known.records.extend(batch.records),
                None => batches.push(batch),
            }
        }
    }
    match (send(Delivery::of(batches)), files) {
        (Ok(_), _) => files.iter().for_each(|file| _ = fs::remove_file(file)),
        (Err(error), [file]) if Refusal::is_final(&error) => set_aside(file, &error)?,
        (Err(error), _) if Refusal::is_final(&error) => files.chunks(1).try_for_each(|file| deliver(file, send))?,
        (Err(error), _) => return Err(error),
    }
    Ok(())
}

/// Delivers all that waits. An error means that the server is away, and the rest still waits.
pub fn drain(folder: &Path, send: impl Fn(Delivery) -> Result<Vec<String>>) -> Result<()> {
    let files = waiting(folder);
    let mut start = 0;
    while start < files.len() {
        let sizes =
            files[start..].iter().take(FILES_AT_ONCE).map(|file| file.metadata().map_or(0, |it| it.len() as usize));
        let count = sizes
            .scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size)))
            .take_while(|&before| before < BYTES_AT_ONCE)
            .count();
        deliver(&files[start..start + count], &send)?;
        start += count;
    }
    Ok(())
}

/// Delivers each file as it appears, and never returns unless it cannot begin.
pub fn keep_draining(folder: &Path, send: impl Fn(Delivery) -> Result<Vec<String>>) -> Result<()> {
    make(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let (changes, changed) = std::sync::mpsc::sync_channel(1);
    let mut watcher = sightline_git::on_change(move |_| _ = changes.try_send(()))?;
    watcher
        .watch(folder, notify::RecursiveMode::NonRecursive)
        .inspect_err(|error| tracing::warn!(%error, "the spool will be polled"))
        .ok();
    loop {
        match drain(folder, &send) {
            Ok(()) => _ = changed.recv_timeout(RETRY),
            Err(_) => std::thread::sleep(RETRY),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    fn spool(folder: &Path, session: &str) {
        write(folder, "jsonl", format!(r#"{{"session_id":"{session}","prompt":"Go on"}}"#).as_bytes()).unwrap();
    }

    #[test]
    fn files_wait_while_the_server_is_away() {
        let folder = tempfile::tempdir().unwrap();
        spool(folder.path(), "s");
        assert!(drain(folder.path(), |_| anyhow::bail!("the server is away")).is_err());
        assert_eq!(waiting(folder.path()).len(), 1);
    }

    #[test]
    fn a_damaged_file_is_set_aside_and_stops_no_other() {
        let folder = tempfile::tempdir().unwrap();
        spool(folder.path(), "before");
        write(folder.path(), DELIVERY, b"{").unwrap();
        spool(folder.path(), "after");
        let sessions = RefCell::new(Vec::new());
        let send = |delivery: Delivery| {
            sessions.borrow_mut().extend(delivery.batches.into_iter().filter_map(|batch| batch.identity.own_id));
            Ok(Vec::new())
        };
        drain(folder.path(), send).unwrap();
        assert_eq!(sessions.into_inner(), ["before", "after"]);
        assert_eq!(waiting(folder.path()).len(), 0);
        assert_eq!(waiting(&folder.path().join("refused")).len(), 1);
    }
}
