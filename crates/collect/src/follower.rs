//! Follows folders of logs: what is there is read newest first, while what changes is read at once.

use crate::tail::Tail;
use crate::{DataFolder, Delivery, Refusal, Sender, logs, milliseconds};
use notify::{RecursiveMode, Watcher};
use parking_lot::Mutex;
use sightline_capture::ReadError;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// For folders that did not exist yet, deliveries that failed, and file systems that send no events.
const RESCAN: Duration = Duration::from_secs(3);

/// A file's size, and when it was written.
type Stamp = (u64, i64);

#[derive(Clone, Default)]
pub struct Progress {
    pub done: usize,
    /// The logs that were there at the start and are still to be read, newest first, with their times.
    pub waiting: VecDeque<(PathBuf, i64)>,
    pub faults: BTreeMap<PathBuf, String>,
}

pub struct Follower {
    roots: Vec<PathBuf>,
    sender: Arc<Sender>,
    folder: DataFolder,
    /// The file that keeps `stamps` through a restart; each database has its own.
    memory: String,
    /// As each file was when it had last been delivered.
    stamps: Mutex<HashMap<PathBuf, Stamp>>,
    tails: Mutex<HashMap<PathBuf, Arc<Mutex<Tail>>>>,
    progress: Mutex<Progress>,
}

fn stamp(path: &Path) -> Option<Stamp> {
    let facts = path.metadata().ok().filter(|it| it.is_file())?;
    Some((facts.len(), milliseconds(facts.modified().ok()?)))
}

impl Follower {
    /// Returns once the past logs are listed. The work goes on in threads of its own.
    pub fn start(roots: Vec<PathBuf>, sender: Arc<Sender>, folder: DataFolder) -> anyhow::Result<Arc<Self>> {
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
            progress: Mutex::default(),
        });
        let mut past: Vec<(PathBuf, Stamp)> = follower.changed().collect();
        past.sort_by_key(|(_, (_, time))| std::cmp::Reverse(*time));
        follower.progress.lock().waiting = past.iter().map(|(path, stamp)| (path.clone(), stamp.1)).collect();
        let (changes, changed) = mpsc::channel();
        let watcher = sightline_git::on_change(move |paths| _ = changes.send(paths))?;
        let (for_backlog, for_changes) = (follower.clone(), follower.clone());
        std::thread::spawn(move || for_backlog.read_backlog());
        std::thread::spawn(move || for_changes.read_changes(watcher, &changed, &past.into_iter().collect()));
        Ok(follower)
    }

    pub fn progress(&self) -> Progress {
        self.progress.lock().clone()
    }

    fn is_followed(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| root == path || path.starts_with(root) && logs::may_be_a_log(path))
    }

    fn changed(&self) -> impl Iterator<Item = (PathBuf, Stamp)> {
        let files = self.roots.iter().flat_map(|root| logs::files_under(root)).filter(|path| self.is_followed(path));
        files
            .filter_map(|path| Some((stamp(&path).filter(|now| self.stamps.lock().get(&path) != Some(now))?, path)))
            .map(|(stamp, path)| (path, stamp))
    }

    fn read_backlog(&self) {
        let next = || self.progress.lock().waiting.front().cloned();
        while let Some((path, _)) = next() {
            let Ok(sessions) = self.follow(&path) else {
                std::thread::sleep(RESCAN);
                continue;
            };
            // Waiting for each analysis keeps them in this order, and leaves the server room for live work.
            sessions.iter().for_each(|session| self.sender.wait_for_analysis(session));
            let mut progress = self.progress.lock();
            (_, progress.done) = (progress.waiting.pop_front(), progress.done + 1);
        }
    }

    fn read_changes(
        &self,
        mut watcher: impl Watcher,
        changed: &mpsc::Receiver<Vec<PathBuf>>,
        past: &HashMap<PathBuf, Stamp>,
    ) {
        let (mut watched, mut due, mut saved) = (BTreeSet::new(), Instant::now(), String::new());
        loop {
            let first = changed.recv_timeout(due.saturating_duration_since(Instant::now())).into_iter();
            let mut paths: BTreeSet<PathBuf> =
                first.chain(changed.try_iter()).flatten().filter(|path| self.is_followed(path)).collect();
            if Instant::now() >= due {
                for root in &self.roots {
                    // A file's folder is watched, since a file that is replaced is another file.
                    let (folder, mode) = if root.is_file() {
                        (root.parent().unwrap_or(root), RecursiveMode::NonRecursive)
                    } else {
                        (&**root, RecursiveMode::Recursive)
                    };
                    watched.extend((!watched.contains(root) && watcher.watch(folder, mode).is_ok()).then_some(root));
                }
                paths
                    .extend(self.changed().filter(|(path, stamp)| past.get(path) != Some(stamp)).map(|(path, _)| path));
                let stamps = serde_json::to_string(&*self.stamps.lock()).unwrap_or_default();
                if stamps != saved && self.folder.replace(&self.memory, &stamps).is_ok() {
                    saved = stamps;
                }
                due = Instant::now() + RESCAN;
            }
            paths.iter().for_each(|path| _ = self.follow(path));
        }
    }

    /// Returns the sessions that got records. An error means that the server is away, and the log still has them.
    fn follow(&self, path: &Path) -> anyhow::Result<BTreeSet<String>> {
        let (tail, mut sessions) = (self.tails.lock().entry(path.into()).or_default().clone(), BTreeSet::new());
        let mut tail = tail.lock();
        let Some(now) = stamp(path).filter(|now| self.stamps.lock().get(path) != Some(now)) else {
            return Ok(sessions);
        };
        let outcome = tail.catch_up(path, |batch, warnings| {
            sessions.extend(self.sender.send(Delivery { batches: vec![batch], warnings: Some(warnings) }, Some(path))?);
            Ok(())
        });
        self.progress.lock().faults.remove(path);
        match outcome {
            Ok(()) => {}
            // Agents keep other files among their logs, and a log that has just begun may not show its format yet.
            Err(error) if matches!(error.downcast_ref(), Some(ReadError::UnknownFormat | ReadError::Damaged(_))) => {}
            Err(error) if error.is::<ReadError>() || Refusal::is_final(&error) => {
                tracing::warn!(log = %path.display(), "{error:#}");
                self.progress.lock().faults.insert(path.into(), format!("{error:#}"));
            }
            Err(error) => return Err(error),
        }
        self.stamps.lock().insert(path.into(), now);
        Ok(sessions)
    }
}
