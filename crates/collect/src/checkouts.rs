//! Watches the checkouts of active sessions, and tells each session what happened in its own.

use crate::{Client, Delivery, Refusal, Spool, milliseconds};
use sightline_capture::{Happening, Observation};
use sightline_code::{MAX_SOURCE_BYTES, decode};
use sightline_git::{Checkout, Watch};
use sightline_model::{Repository, SessionId, blob_id};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

/// A burst of writes is looked at once it has paused for this long, or has gone on for `PATIENCE`.
const QUIET: Duration = Duration::from_millis(40);
const PATIENCE: Duration = Duration::from_secs(2);
const IDLE: Duration = Duration::from_secs(15 * 60);
/// More files than this in one burst are a build or an install, and not an edit.
const MAX_FILES: usize = 500;

enum Message {
    Keep(SessionId, PathBuf),
    Changed(Vec<PathBuf>),
}

#[derive(Clone)]
pub struct Checkouts(mpsc::Sender<Message>);

struct Watched {
    checkout: Checkout,
    git_folder: PathBuf,
    /// Each with its last sign of life.
    sessions: BTreeMap<SessionId, Instant>,
    head: Option<String>,
    /// The blob id of each file as it was last reported; `None` if it was gone.
    reported: HashMap<String, Option<String>>,
    pending: BTreeSet<PathBuf>,
    /// When the burst began, and when it last went on.
    burst: Option<(Instant, Instant)>,
    watch: Watch,
}

impl Checkouts {
    /// What cannot be delivered at once goes to the spool.
    pub fn start(client: Client, spool: Spool) -> anyhow::Result<Self> {
        let (sender, messages) = mpsc::channel();
        let own = Self(sender);
        let handle = own.clone();
        std::thread::Builder::new().name("checkouts".into()).spawn(move || own.run(&messages, &client, &spool))?;
        Ok(handle)
    }

    /// Says that a session is active in a checkout.
    pub fn keep(&self, session: &SessionId, root: &Path) {
        // The thread that receives never ends.
        self.0.send(Message::Keep(session.clone(), root.into())).ok();
    }

    fn run(&self, messages: &mpsc::Receiver<Message>, client: &Client, spool: &Spool) {
        let mut all: BTreeMap<PathBuf, Watched> = BTreeMap::new();
        loop {
            match messages.recv_timeout(if all.values().any(|it| it.burst.is_some()) {
                QUIET / 4
            } else {
                Duration::from_secs(30)
            }) {
                Ok(Message::Keep(session, root)) => {
                    if !all.contains_key(&root) {
                        let started = Watched::start(&root, self.0.clone())
                            .inspect_err(|error| tracing::warn!(root = %root.display(), "not watched: {error:#}"));
                        all.extend(started.ok().map(|watched| (root.clone(), watched)));
                    }
                    all.get_mut(&root).into_iter().for_each(|watched| watched.welcome(&session));
                }
                Ok(Message::Changed(paths)) => {
                    for (root, watched) in &mut all {
                        watched.note(
                            paths
                                .iter()
                                .filter(|path| path.starts_with(root) || path.starts_with(&watched.git_folder))
                                .cloned()
                                .collect(),
                        );
                    }
                }
                Err(_) => {}
            }
            all.retain(|_, watched| {
                watched.sessions.retain(|_, seen| seen.elapsed() < IDLE);
                !watched.sessions.is_empty()
            });
            for delivery in all.values_mut().filter(|it| it.is_due()).filter_map(Watched::look) {
                let sent = client.post_json::<Vec<SessionId>>("/api/records", &delivery).map(drop);
                let kept =
                    sent.or_else(|error| if Refusal::is_final(&error) { Err(error) } else { spool.keep(&delivery) });
                kept.inspect_err(|error| tracing::warn!("changes to files were not delivered: {error:#}")).ok();
            }
        }
    }
}

impl Watched {
    fn start(root: &Path, messages: mpsc::Sender<Message>) -> anyhow::Result<Self> {
        let checkout = Checkout::open(root)?;
        let mut watch = Watch::start(root, move |paths| _ = messages.send(Message::Changed(paths)))?;
        let git_folder = checkout.git_folder().unwrap_or(root.join(".git"));
        let head = checkout.resolve("HEAD");
        for folder in [git_folder.clone(), git_folder.join("logs")] {
            if !watch.add(&folder) && folder.exists() {
                tracing::warn!(folder = %folder.display(), "not watched, so commits and checkouts may be noticed late");
            }
        }
        if !watch.is_whole {
            tracing::warn!(root = %root.display(), "watched in part; raise fs.inotify.max_user_watches");
        }
        Ok(Self {
            checkout,
            git_folder,
            sessions: BTreeMap::new(),
            head,
            reported: HashMap::new(),
            pending: BTreeSet::new(),
            burst: None,
            watch,
        })
    }

    /// A session that is new here is told of the files that differ from HEAD, with the times at which they were written.
    fn welcome(&mut self, session: &SessionId) {
        if self.sessions.insert(session.clone(), Instant::now()).is_none() {
            self.reported.clear();
            self.note(self.checkout.dirty_paths().iter().map(|path| self.checkout.root().join(path)).collect());
        }
    }

    fn note(&mut self, paths: Vec<PathBuf>) {
        if !paths.is_empty() {
            self.burst = Some((self.burst.map_or(Instant::now(), |burst| burst.0), Instant::now()));
            self.pending.extend(paths);
        }
    }

    fn is_due(&self) -> bool {
        // While git holds its lock, a checkout may have written the files and not yet moved HEAD.
        self.burst.is_some_and(|(began, latest)| match self.git_folder.join("index.lock").exists() {
            true => latest.elapsed() > PATIENCE,
            false => latest.elapsed() > QUIET || began.elapsed() > PATIENCE,
        })
    }

    fn look(&mut self) -> Option<Delivery> {
        let noticed = milliseconds(SystemTime::now() - self.burst.take()?.0.elapsed());
        let paths = self.watch.own_paths(&self.checkout, &std::mem::take(&mut self.pending));
        let head = self.checkout.resolve("HEAD");
        let mut happenings = Vec::new();
        let mut before = std::mem::replace(&mut self.head, head.clone());
        if let Some(commit) = head.filter(|head| Some(head) != before.as_ref()) {
            if self.checkout.has_just_committed() {
                let paths =
                    before.as_ref().map(|before| self.checkout.paths_between(before, &commit)).unwrap_or_default();
                happenings.push((milliseconds(SystemTime::now()), Happening::Commit { commit, paths }));
            } else {
                // Files that are now as the new HEAD has them came with it, and nobody edited them.
                self.reported.clear();
                before = Some(commit.clone());
                happenings.push((noticed, Happening::Switch { commit }));
            }
        }
        let names: Vec<&str> = paths.iter().map(String::as_str).collect();
        let committed = before.map_or(vec![None; names.len()], |commit| self.checkout.blob_ids(&commit, &names));
        let mut files: Vec<_> = paths
            .into_iter()
            .zip(committed)
            .filter_map(|(path, committed)| self.snapshot(path, committed, noticed))
            .take(MAX_FILES + 1)
            .collect();
        if files.len() > MAX_FILES {
            tracing::warn!(root = %self.checkout.root().display(), "more than {MAX_FILES} files changed at once; the rest are left out");
        }
        happenings.append(&mut files);
        let root = self.checkout.location()?;
        let batch = |session: &SessionId| {
            let others: Vec<String> =
                self.sessions.keys().filter(|other| *other != session).map(SessionId::to_string).collect();
            let observe = |(time, happening): &(i64, Happening)| Observation {
                time: *time,
                root: root.clone(),
                happening: happening.clone(),
                others: others.clone(),
                is_contested: false,
            };
            Observation::batch(session, &happenings.iter().map(observe).collect::<Vec<_>>())
        };
        (!happenings.is_empty()).then(|| Delivery::of(self.sessions.keys().map(batch).collect()))
    }

    /// `None` if the file is as it was, or is a link, binary or too large.
    fn snapshot(&mut self, path: String, committed: Option<String>, noticed: i64) -> Option<(i64, Happening)> {
        let file = self.checkout.root().join(&path);
        let bytes = match file.symlink_metadata() {
            Ok(facts) if facts.is_file() && facts.len() <= MAX_SOURCE_BYTES => Some(std::fs::read(&file).ok()?),
            Ok(_) => return None,
            Err(_) => None,
        };
        let blob = bytes.as_deref().map(blob_id);
        if *self.reported.get(&path).unwrap_or(&committed) == blob {
            return None;
        }
        self.reported.insert(path.clone(), blob);
        // Asked after the reading, so that the time is never that of an older content.
        let written = file.metadata().and_then(|it| it.modified()).map_or(noticed, milliseconds);
        let text =
            bytes.as_deref().map(|bytes| decode(bytes).map(|text| text.as_ref().into()).ok_or(())).transpose().ok()?;
        Some((written, Happening::File { path, text }))
    }
}
