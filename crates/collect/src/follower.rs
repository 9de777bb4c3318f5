//! Follows folders of logs: what is there is read newest first, while what changes is read at once.

use crate::logs::{self, Database, Log, Stamp, stamp};
use crate::tail::Tail;
use crate::{DataFolder, Delivery, Refusal, Sender};
use anyhow::Context;
use notify::{RecursiveMode, Watcher};
use parking_lot::Mutex;
use sightline_capture::ReadError;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// For folders that did not exist yet, deliveries that failed, and file systems that send no events.
const RESCAN: Duration = Duration::from_secs(3);

/// An agent writes to its database many times a second. After a reading, one rests for at least this long, and for
/// nine times as long as listing its sessions took.
const DATABASE_REST: Duration = Duration::from_millis(500);

/// The files and folders to follow. It is asked again and again, since an agent may make new ones.
pub type Roots = Box<dyn Fn() -> Vec<PathBuf> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Progress {
    pub done: usize,
    /// The logs that were there at the start and are still to be read, newest first, with their times.
    pub waiting: VecDeque<(PathBuf, i64)>,
    pub faults: BTreeMap<PathBuf, String>,
}

pub struct Follower {
    roots: Roots,
    sender: Arc<Sender>,
    folder: DataFolder,
    /// The file that keeps `stamps` through a restart; each database has its own.
    memory: String,
    /// As each file, and each session of a database, was when it had last been delivered.
    stamps: Mutex<HashMap<PathBuf, Stamp>>,
    tails: Mutex<HashMap<PathBuf, Arc<Mutex<Tail>>>>,
    /// Until when each database rests.
    rests: Mutex<HashMap<PathBuf, Instant>>,
    progress: Mutex<Progress>,
}

fn is_followed(roots: &BTreeSet<PathBuf>, path: &Path) -> bool {
    roots.contains(path) || logs::may_be_a_log(path) && path.ancestors().any(|folder| roots.contains(folder))
}

/// A change to a database shows first in the journal beside it.
fn log_behind(changed: PathBuf) -> PathBuf {
    changed.to_str().and_then(|path| path.strip_suffix("-wal")).map_or_else(|| changed.clone(), PathBuf::from)
}

impl Follower {
    /// Returns once the past logs are listed. The work goes on in threads of its own.
    pub fn start(roots: Roots, sender: Arc<Sender>, folder: DataFolder) -> anyhow::Result<Arc<Self>> {
        let memory = format!("followed-{}.json", sender.about.installation);
        let stamps =
            std::fs::read(folder.path().join(&memory)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let stamps = Mutex::new(stamps.unwrap_or_default());
        let follower = Arc::new(Self {
            roots,
            sender,
            folder,
            memory,
            stamps,
            tails: Mutex::default(),
            rests: Mutex::default(),
            progress: Mutex::default(),
        });
        let mut past: Vec<(PathBuf, Stamp)> = follower.changed(&(follower.roots)().into_iter().collect());
        past.sort_by_key(|(_, (_, time))| std::cmp::Reverse(*time));
        follower.progress.lock().waiting = past.iter().map(|(path, stamp)| (path.clone(), stamp.1)).collect();
        let (changes, changed) = mpsc::channel();
        let watcher = sightline_git::on_change(move |paths| _ = changes.send(paths))?;
        let for_backlog = follower.clone();
        let for_changes = follower.clone();
        std::thread::spawn(move || for_backlog.read_backlog());
        std::thread::spawn(move || for_changes.read_changes(watcher, &changed, &past.into_iter().collect()));
        Ok(follower)
    }

    pub fn progress(&self) -> Progress {
        self.progress.lock().clone()
    }

    fn changed(&self, roots: &BTreeSet<PathBuf>) -> Vec<(PathBuf, Stamp)> {
        let files = roots.iter().flat_map(|root| logs::files_under(root)).filter(|path| is_followed(roots, path));
        files.filter_map(|path| self.new_stamp(&path).map(|stamp| (path, stamp))).collect()
    }

    fn new_stamp(&self, path: &Path) -> Option<Stamp> {
        stamp(path).filter(|now| self.stamps.lock().get(path) != Some(now))
    }

    fn read_backlog(&self) {
        let next = || self.progress.lock().waiting.front().cloned();
        while let Some((path, _)) = next() {
            if self.follow(&path).is_err() {
                std::thread::sleep(RESCAN);
                continue;
            }
            let mut progress = self.progress.lock();
            progress.waiting.pop_front();
            progress.done += 1;
        }
    }

    fn read_changes(
        &self,
        mut watcher: impl Watcher,
        changed: &mpsc::Receiver<Vec<PathBuf>>,
        past: &HashMap<PathBuf, Stamp>,
    ) {
        let mut roots = BTreeSet::new();
        let mut watched = BTreeSet::new();
        let mut saved = String::new();
        let mut due = Instant::now();
        loop {
            let first = changed.recv_timeout(due.saturating_duration_since(Instant::now())).into_iter();
            let written = first.chain(changed.try_iter()).flatten().map(log_behind);
            let mut paths: BTreeSet<PathBuf> = written.filter(|path| is_followed(&roots, path)).collect();
            if Instant::now() >= due {
                roots = (self.roots)().into_iter().collect();
                for root in &roots {
                    // A file's folder is watched, since a file that is replaced is another file.
                    let (folder, mode) = if root.is_file() {
                        (root.parent().unwrap_or(root), RecursiveMode::NonRecursive)
                    } else {
                        (&**root, RecursiveMode::Recursive)
                    };
                    watched
                        .extend((!watched.contains(root) && watcher.watch(folder, mode).is_ok()).then(|| root.clone()));
                }
                // The backlog tries each file once, which for a database may not be enough.
                let is_live = |(path, stamp): &(PathBuf, Stamp)| {
                    past.get(path) != Some(stamp) || self.rests.lock().contains_key(path)
                };
                paths.extend(self.changed(&roots).into_iter().filter(is_live).map(|(path, _)| path));
                let stamps = serde_json::to_string(&*self.stamps.lock()).unwrap_or_default();
                if stamps != saved {
                    match self.folder.replace(&self.memory, &stamps) {
                        Ok(()) => saved = stamps,
                        Err(error) => tracing::warn!("logs will be read again after a restart: {error:#}"),
                    }
                }
                due = Instant::now() + RESCAN;
            }
            for path in &paths {
                if let Err(error) = self.follow(path) {
                    tracing::debug!(log = %path.display(), "it will be tried again: {error:#}");
                }
            }
        }
    }

    /// An error means that the server is away, and the log still has the records.
    fn follow(&self, path: &Path) -> anyhow::Result<()> {
        let tail = self.tails.lock().entry(path.into()).or_default().clone();
        // A database with a long past must not hold up the other logs.
        let Some(mut tail) = tail.try_lock_for(RESCAN / 10) else { return Ok(()) };
        let is_resting = self.rests.lock().get(path).is_some_and(|until| Instant::now() < *until);
        let Some(now) = self.new_stamp(path).filter(|_| !is_resting) else { return Ok(()) };
        let mut deliver = |delivery, log: &Log| self.sender.send(delivery, Some(log)).map(drop);
        let is_database = Database::is_one(path);
        let outcome = if is_database { self.read_database(path, &mut deliver) } else { tail.catch_up(path, deliver) };
        match outcome {
            Ok(()) => self.set_fault(path, None),
            // Agents keep other files among their logs, and a log that has just begun may not show its format yet.
            Err(error)
                if error
                    .downcast_ref()
                    .is_some_and(|it: &ReadError| it.is_no_log() || matches!(it, ReadError::Damaged(_))) =>
            {
                self.set_fault(path, None)
            }
            // With no stamp kept, it is tried again at each scan.
            Err(error) if error.is::<Unreadable>() => {
                self.set_fault(path, Some(error));
                return Ok(());
            }
            Err(error) if error.is::<ReadError>() || Refusal::is_final(&error) => self.set_fault(path, Some(error)),
            Err(error) => return Err(error),
        }
        self.stamps.lock().insert(path.into(), now);
        Ok(())
    }

    /// Delivers the sessions that have changed. One that cannot be read does not keep the others back.
    fn read_database(
        &self,
        file: &Path,
        deliver: &mut dyn FnMut(Delivery, &Log) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let started = Instant::now();
        let listing = Database::open(file).and_then(|database| database.sessions());
        self.rests.lock().insert(file.into(), Instant::now() + DATABASE_REST.max(started.elapsed() * 9));
        let mut outcome = Ok(());
        for listed in listing.context(Unreadable)? {
            let key = file.join(&listed.id);
            if self.stamps.lock().get(&key) == Some(&listed.stamp) {
                continue;
            }
            let log = Log::in_database(file, &listed);
            let mut send = || {
                let mut reader = log.reader().with_context(|| format!("session {}", listed.id)).context(Unreadable)?;
                while let Some(batch) = reader.next_batch()? {
                    deliver(Delivery::of(vec![batch]), &log)?;
                }
                anyhow::Ok(())
            };
            match send() {
                Ok(()) => _ = self.stamps.lock().insert(key, listed.stamp),
                Err(error) if error.is::<Unreadable>() || Refusal::is_final(&error) => outcome = Err(error),
                Err(error) => return Err(error),
            }
        }
        outcome
    }

    fn set_fault(&self, path: &Path, error: Option<anyhow::Error>) {
        let faults = &mut self.progress.lock().faults;
        let Some(fault) = error.map(|error| format!("{error:#}")) else { return drop(faults.remove(path)) };
        if faults.insert(path.into(), fault.clone()).as_ref() != Some(&fault) {
            tracing::warn!(log = %path.display(), "{fault}");
        }
    }
}

/// A database that is locked, half-written, or of a newer version.
#[derive(Debug, thiserror::Error)]
#[error("not read for now")]
struct Unreadable;
