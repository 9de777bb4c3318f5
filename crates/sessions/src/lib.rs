//! Sessions in the store: taking records in, keeping projections fresh, and answering for them.
//! Pages, the API and the CLI all come through here.

mod activity;
mod analysis;
mod base_cache;
mod bundle;
mod code;
mod corrections;
mod flood;
pub mod impact;
mod ingest;
mod layer;
mod measures;
mod names;
mod opened;
mod queries;
mod queue;
pub mod recent;
mod remembered;
mod search;
mod stored_repository;
mod transcripts;
mod working;

pub use analysis::ACTIVE_MINUTES;
pub use base_cache::StoredBases;
pub use bundle::Bundle;
pub use code::{Code, Remarks};
pub use ingest::{CodeLocation, EventsReceipt};
pub use layer::Layer;
pub use opened::Opened;
pub use queries::Update;
pub use sightline_store::News;

use parking_lot::Mutex;
use recent::Recent;
use sightline_model::{NodeId, Person, RepositoryKey, Right};
use sightline_store::{SessionRow, Store};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use tokio::sync::{Notify, Semaphore, broadcast};

#[derive(Debug)]
pub enum Error {
    NotFound(String),
    /// The request is at fault, and the message says how.
    Invalid(String),
    TooLarge(String),
    /// The token is good, and its role does not allow this.
    Forbidden(String),
    /// The session is stored, and its analysis failed.
    Unanalysable(String),
    Store(sightline_store::Error),
}

impl From<sightline_store::Error> for Error {
    fn from(error: sightline_store::Error) -> Self {
        match error {
            sightline_store::Error::Refused(message) => Self::Invalid(message),
            error => Self::Store(error),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotFound(message)
            | Self::Invalid(message)
            | Self::TooLarge(message)
            | Self::Forbidden(message)
            | Self::Unanalysable(message) => f.write_str(message),
            Self::Store(error) => error.fmt(f),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

impl std::error::Error for Error {}

impl Error {
    /// A message that is fit for a client. SQL stays in the log.
    pub fn for_client(&self) -> String {
        let Self::Store(error) = self else { return self.to_string() };
        tracing::error!(%error, "a request failed");
        match error.is_temporary() {
            true => "the database is not answering; try again shortly".into(),
            false => "the database refused the request; the server's log says why".into(),
        }
    }
}

/// Runs work that may block, and turns a panic in it into an error.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or_else(|panic| Err(Error::Unanalysable(format!("a fault in Sightline stopped the work: {panic}"))))
}

/// The sessions as one person may see them: what lies outside that person's repositories does not exist.
#[derive(Clone)]
pub struct Sessions {
    shared: Arc<Shared>,
    store: Store,
    pub person: Arc<Person>,
}

/// What all of a server's handles have in common. Nothing here outlives a restart or needs to.
pub struct Shared {
    pub is_team: bool,
    pub measures: measures::Measures,
    news: broadcast::Sender<News>,
    /// A session that is running now, and the folder of its checkout.
    active_checkouts: broadcast::Sender<(String, PathBuf)>,
    has_work: Notify,
    analyses: Semaphore,
    /// One analysis of a session at a time.
    turns: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
    runtime: tokio::runtime::Handle,
    graphs: Arc<base_cache::Graphs>,
    opened: Recent<String, Arc<Opened>>,
    /// By session, and weighed in bytes.
    bookmarks: Recent<String, sightline_trail::Bookmarks>,
    base_codes: Recent<NodeId, Arc<Code>>,
    edited_codes: Recent<NodeId, Arc<Code>>,
    trees: Recent<stored_repository::BasesKey, stored_repository::Bases>,
    repository_ids: Recent<RepositoryKey, String>,
    /// The checkout and the repository of each folder that a client has named.
    folders: Recent<String, (PathBuf, String)>,
    working: Recent<PathBuf, working::Slot>,
    /// By the checkout's folder.
    memories: Recent<String, Arc<remembered::Memory>>,
}

impl std::ops::Deref for Sessions {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

impl Sessions {
    /// As the owner sees them.
    pub fn new(store: Store, is_team: bool) -> Self {
        let shared = Shared {
            is_team,
            measures: Default::default(),
            news: broadcast::channel(1024).0,
            active_checkouts: broadcast::channel(256).0,
            has_work: Notify::new(),
            analyses: Semaphore::new(4),
            turns: Mutex::default(),
            runtime: tokio::runtime::Handle::current(),
            graphs: Arc::new(Recent::new(4)),
            opened: Recent::new(32),
            bookmarks: Recent::new(512 << 20),
            base_codes: Recent::new(4),
            edited_codes: Recent::new(6),
            trees: Recent::new(8),
            repository_ids: Recent::new(256),
            folders: Recent::new(64),
            working: Recent::new(6),
            memories: Recent::new(16),
        };
        Self { shared: shared.into(), store, person: Person::owner().into() }
    }

    pub fn as_seen_by(&self, person: Person) -> Self {
        Self { shared: self.shared.clone(), store: self.store.confined_to(&person.repositories), person: person.into() }
    }

    pub fn as_owner(&self) -> Self {
        self.as_seen_by(Person::owner())
    }

    /// The one rule for what a role may do. Routes, GraphQL fields and MCP tools all come here.
    pub fn require(&self, right: Right) -> Result<()> {
        let Person { name, role, repositories } = &*self.person;
        let refusal = if !role.has(right) {
            format!("has the role {}, which does not allow this", role.as_str())
        } else if right == Right::Administer && !repositories.is_empty() {
            "is confined to some repositories, and this is about all of them".into()
        } else {
            return Ok(());
        };
        Err(Error::Forbidden(format!("the token `{name}` {refusal}")))
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub async fn row(&self, session: &str) -> Result<SessionRow> {
        self.store.session(session).await?.ok_or_else(|| Error::NotFound(format!("no session has the id `{session}`")))
    }

    pub async fn repository_id(&self, key: RepositoryKey) -> Result<String> {
        match self.repository_ids.get(&key).filter(|id| self.store.allows(id)) {
            Some(id) => Ok(id),
            None => Ok(self.repository_ids.put(key.clone(), self.store.repository_for(&key).await?)),
        }
    }

    /// For a thread that may block.
    pub fn wait<F: Future>(&self, future: F) -> F::Output {
        self.runtime.block_on(future)
    }

    pub fn subscribe(&self) -> broadcast::Receiver<News> {
        self.news.subscribe()
    }

    pub fn subscribe_to_checkouts(&self) -> broadcast::Receiver<(String, PathBuf)> {
        self.active_checkouts.subscribe()
    }

    /// To this server and to the others.
    pub async fn announce(&self, news: News) -> Result<()> {
        self.store.announce(&news).await?;
        self.tell(news);
        Ok(())
    }

    /// A cached graph stands for contents that are stored, and those may be gone.
    fn forget_everything(&self) {
        self.graphs.clear();
        self.opened.clear();
        self.bookmarks.clear();
        self.base_codes.clear();
        self.edited_codes.clear();
        self.trees.clear();
        self.has_work.notify_one();
    }
}
