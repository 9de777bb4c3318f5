//! A checkout that remembers git's answers, since a live session asks the same questions at every step.

use super::stored_repository::StoredRepository;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sightline_git::{Checkout, Shared};
use sightline_model::{CommitInfo, Repository, RepositoryKey, Tree};
use std::cell::LazyCell;
use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A fetch, a new link or a new ignore rule leaves HEAD alone, and is noticed after this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Answers<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Answers<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Answers<K, V> {
    fn get(&self, question: K, ask: impl FnOnce() -> V) -> V {
        let known = self.0.lock().get(&question).cloned();
        known.unwrap_or_else(|| {
            let answer = ask();
            self.0.lock().insert(question, answer.clone());
            answer
        })
    }
}

/// What holds while HEAD stays where it is.
#[derive(Default)]
pub(crate) struct Memory {
    valid: Option<(String, Instant)>,
    shared: Arc<Shared>,
    identity: Answers<(), RepositoryKey>,
    real_paths: Answers<String, Option<String>>,
    revisions: Answers<String, Option<String>>,
    before: Answers<i64, Option<String>>,
    trees: Answers<String, Option<Arc<Tree>>>,
    blob_ids: Answers<(String, String), Option<String>>,
    latest_candidates: Answers<(i64, Option<String>), Vec<CommitInfo>>,
    candidates: Answers<String, Vec<CommitInfo>>,
    ignored: Answers<String, bool>,
}

pub(crate) struct Remembered {
    checkout: Checkout,
    /// The session's stored bases, whose commits the checkout may have lost.
    pub stored: Option<StoredRepository>,
    pub memory: Arc<Memory>,
}

impl Remembered {
    pub fn new(checkout: Checkout, earlier: Option<Arc<Memory>>) -> Self {
        let head = checkout.resolve("HEAD");
        let holds = |memory: &Arc<Memory>| {
            memory
                .valid
                .as_ref()
                .is_some_and(|(known, since)| Some(known) == head.as_ref() && since.elapsed() < PATIENCE)
        };
        let memory = earlier.filter(holds).unwrap_or_else(|| {
            Arc::new(Memory { valid: head.map(|head| (head, Instant::now())), ..Memory::default() })
        });
        Self { checkout: checkout.sharing(memory.shared.clone()), stored: None, memory }
    }

    pub fn identity(&self) -> RepositoryKey {
        self.memory.identity.get((), || self.checkout.identity())
    }
}

impl Repository for Remembered {
    fn location(&self) -> Option<String> {
        self.checkout.location()
    }

    fn path_through_links(&self, path: &str) -> Option<String> {
        self.memory.real_paths.get(path.into(), || self.checkout.path_through_links(path))
    }

    fn resolve(&self, rev: &str) -> Option<String> {
        self.memory
            .revisions
            .get(rev.into(), || self.checkout.resolve(rev))
            .or_else(|| self.stored.as_ref()?.resolve(rev))
    }

    fn commit_before(&self, time: i64) -> Option<String> {
        self.memory.before.get(time, || self.checkout.commit_before(time))
    }

    fn tree(&self, commit: &str) -> Option<Arc<Tree>> {
        self.memory
            .trees
            .get(commit.into(), || self.checkout.tree(commit))
            .or_else(|| self.stored.as_ref()?.tree(commit))
    }

    fn working_tree(&self) -> Option<Tree> {
        self.checkout.working_tree()
    }

    fn blob_ids(&self, commit: &str, paths: &[&str]) -> Vec<Option<String>> {
        if let Some(stored) = self.stored.as_ref().filter(|it| it.tree(commit).is_some()) {
            return stored.blob_ids(commit, paths);
        }
        let ask = |path: &str| self.checkout.blob_ids(commit, &[path]).pop().flatten();
        paths.iter().map(|&path| self.memory.blob_ids.get((commit.into(), path.into()), || ask(path))).collect()
    }

    fn blob(&self, id: &str) -> Option<Vec<u8>> {
        self.checkout.blob(id).or_else(|| self.stored.as_ref()?.blob(id))
    }

    fn latest_candidates(&self, time: i64, branch: Option<&str>) -> Vec<CommitInfo> {
        let question = (time, branch.map(str::to_owned));
        self.memory.latest_candidates.get(question, || self.checkout.latest_candidates(time, branch))
    }

    fn candidates(&self, time: Option<i64>, branch: Option<&str>, paths: &[&str]) -> Vec<CommitInfo> {
        let mut sorted = paths.to_vec();
        sorted.sort_unstable();
        self.memory
            .candidates
            .get(format!("{time:?} {branch:?} {sorted:?}"), || self.checkout.candidates(time, branch, paths))
    }

    fn ignored(&self, paths: &[&str]) -> Vec<String> {
        let mut known = self.memory.ignored.0.lock();
        let new: Vec<&str> = paths.iter().copied().filter(|&path| !known.contains_key(path)).collect();
        // git ignores no file that it tracks, and starting it takes longer than the rest of a live event.
        let tracked = LazyCell::new(|| self.tree(&self.resolve("HEAD")?));
        let is_untracked = |path: &&str| tracked.as_ref().is_none_or(|tree| !tree.contains_key(*path));
        let untracked: Vec<&str> = new.iter().copied().filter(is_untracked).collect();
        let ignored = if untracked.is_empty() { Vec::new() } else { self.checkout.ignored(&untracked) };
        known.extend(new.into_iter().map(|path| (path.to_owned(), ignored.iter().any(|it| it == path))));
        paths.iter().filter(|&&path| known[path]).map(|&path| path.to_owned()).collect()
    }
}
