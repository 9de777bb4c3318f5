//! Sessions in the store: taking records in, keeping projections fresh, and answering for them.
//! Pages, the API and the CLI all come through here.

mod analysis;
mod base_cache;
mod ingest;
mod queries;
mod scene;
mod stored_repository;

pub use analysis::local_repository_id;
pub use ingest::CodeLocation;

use sightline_store::Store;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use tokio::sync::{Notify, Semaphore, broadcast};

#[derive(Debug)]
pub enum Error {
    NotFound(String),
    /// The request is at fault, and the message says how.
    Invalid(String),
    TooLarge(String),
    /// The session is stored, and its analysis failed.
    Unanalysable(String),
    Store(sightline_store::Error),
}

impl From<sightline_store::Error> for Error {
    fn from(error: sightline_store::Error) -> Self {
        Self::Store(error)
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotFound(message)
            | Self::Invalid(message)
            | Self::TooLarge(message)
            | Self::Unanalysable(message) => f.write_str(message),
            Self::Store(error) => error.fmt(f),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

pub struct Sessions {
    store: Store,
    /// Names each session whose projection has been written.
    updates: broadcast::Sender<String>,
    has_work: Notify,
    analyses: Semaphore,
    /// One analysis of a session at a time.
    turns: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
    graphs: Arc<base_cache::Graphs>,
}

impl Sessions {
    pub fn new(store: Store) -> Arc<Self> {
        Arc::new(Self {
            store,
            updates: broadcast::channel(256).0,
            has_work: Notify::new(),
            analyses: Semaphore::new(3),
            turns: Mutex::default(),
            graphs: Arc::default(),
        })
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn subscribe(&self) -> broadcast::Receiver<String> {
        self.updates.subscribe()
    }
}
