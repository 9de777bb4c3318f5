//! Keeps projections fresh. A server has one analyst, and nothing in it outlives a restart or needs to.

mod analysis;
mod base_cache;
mod code_source;
mod flood;
mod projecting;
mod queue;
mod remembered;
mod stored_repository;
mod transcripts;

pub use base_cache::{StoredBases, graph_bytes, stored_content};
pub use projecting::{Draft, Latest};
pub(crate) use queue::is_fresh;
pub(crate) use transcripts::Transcripts;

use crate::cache::{Cache, IDLE};
use crate::measures::Measures;
use crate::{Error, Result};
use parking_lot::Mutex;
use sightline_git::Checkout;
use sightline_model::{RepositoryId, RepositoryKey, SessionId, Tree};
use sightline_store::{News, SessionRow, Store};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use tokio::sync::{Notify, Semaphore, broadcast};

/// A session that has done nothing for this long is no longer active.
pub const ACTIVE_MINUTES: i32 = 15;
const SMALL_ENTRY_BYTES: usize = 1 << 10;

pub struct Analyst {
    pub measures: Measures,
    /// Of all repositories.
    store: Store,
    is_team: bool,
    runtime: tokio::runtime::Handle,
    news: broadcast::Sender<News>,
    drafts: broadcast::Sender<Draft>,
    /// A session that is running now, and the folder of its checkout.
    active_checkouts: broadcast::Sender<(SessionId, PathBuf)>,
    has_work: Notify,
    /// Watched sessions that have new records, which need not wait until the store has been asked for its queue.
    grown: Mutex<HashSet<SessionId>>,
    has_grown: Notify,
    analyses: Semaphore,
    /// A session is analysed or loaded by one task at a time.
    turns: Mutex<HashMap<SessionId, Weak<tokio::sync::Mutex<()>>>>,
    /// The analyses that may go on, by the session's key in the store.
    ongoing: Cache<i32, analysis::Ongoing>,
    projections: Cache<SessionId, Latest>,
    recent_code: Arc<base_cache::RecentCode>,
    /// By repository and tree id.
    trees: Cache<(RepositoryId, String), Arc<Tree>>,
    repository_ids: Cache<RepositoryKey, RepositoryId>,
    /// By the checkout's folder.
    git_answers: Cache<PathBuf, Arc<remembered::Memory>>,
}

pub(crate) async fn row_of(store: &Store, session: &SessionId) -> Result<SessionRow> {
    store.session(session).await?.ok_or_else(|| Error::no_session(session))
}

impl Analyst {
    pub(crate) fn new(store: Store, is_team: bool) -> Self {
        Self {
            measures: Measures::default(),
            store,
            is_team,
            runtime: tokio::runtime::Handle::current(),
            news: broadcast::channel(1024).0,
            drafts: broadcast::channel(256).0,
            active_checkouts: broadcast::channel(256).0,
            has_work: Notify::new(),
            grown: Mutex::default(),
            has_grown: Notify::new(),
            // One more than the queue takes, for whoever is waiting for a session.
            analyses: Semaphore::new(queue::workers() + 1),
            turns: Mutex::default(),
            ongoing: Cache::new(384, IDLE),
            projections: Cache::new(128, IDLE),
            recent_code: Arc::new(base_cache::RecentCode::new()),
            trees: Cache::new(16, IDLE),
            repository_ids: Cache::new(1, IDLE),
            git_answers: Cache::new(32, IDLE),
        }
    }

    /// For a thread that may block.
    pub fn wait<F: Future>(&self, future: F) -> F::Output {
        self.runtime.block_on(future)
    }

    pub fn subscribe(&self) -> broadcast::Receiver<News> {
        self.news.subscribe()
    }

    pub fn subscribe_to_drafts(&self) -> broadcast::Receiver<Draft> {
        self.drafts.subscribe()
    }

    pub fn subscribe_to_checkouts(&self) -> broadcast::Receiver<(SessionId, PathBuf)> {
        self.active_checkouts.subscribe()
    }

    /// To this server and to the others.
    pub async fn announce(&self, news: News) -> Result<()> {
        self.store.announce(&news).await?;
        self.tell(news);
        Ok(())
    }

    /// Passes news on within this server.
    pub fn tell(&self, news: News) {
        match news {
            News::Backlog => return self.wake(),
            News::Deleted => self.forget_everything(),
            _ => {}
        }
        // It fails only when nobody is listening.
        self.news.send(news).ok();
    }

    /// There may be a session to analyse.
    pub(crate) fn wake(&self) {
        self.has_work.notify_one();
    }

    pub(crate) fn wake_for(&self, session: &SessionId) {
        if self.projections.has(session) {
            self.grown.lock().insert(session.clone());
            self.has_grown.notify_one();
        } else {
            self.wake();
        }
    }

    /// `store` is the asker's.
    pub(crate) async fn repository_id(&self, store: &Store, key: RepositoryKey) -> Result<RepositoryId> {
        if let Some(id) = self.repository_ids.get(&key).filter(|id| store.allows(id)) {
            return Ok(id);
        }
        let id = store.repository_for(&key).await?;
        self.repository_ids.put(key, id.clone(), SMALL_ENTRY_BYTES);
        Ok(id)
    }

    /// The one place where a folder that a client named is opened; a team's server opens none. It blocks.
    pub fn checkout(&self, named: Option<&str>, own: impl FnOnce() -> Option<Checkout>) -> Option<Checkout> {
        let open = |folder: &str| {
            Checkout::open(folder.as_ref())
                .inspect_err(|error| tracing::debug!(%error, "a named checkout is gone"))
                .ok()
        };
        if self.is_team { None } else { named.and_then(open).or_else(own) }
    }

    /// Lets go of what has been idle.
    pub fn tidy(&self) {
        self.ongoing.tidy();
        self.projections.tidy();
        self.recent_code.tidy();
        self.trees.tidy();
        self.git_answers.tidy();
    }

    /// What is cached stands for contents that are stored, and those may be gone.
    fn forget_everything(&self) {
        self.ongoing.clear();
        self.projections.clear();
        self.recent_code.clear();
        self.trees.clear();
        self.wake();
    }
}
