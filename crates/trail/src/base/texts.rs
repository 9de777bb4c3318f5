//! The repository's files as text. A live session asks for the same ones at each step, and other sessions for many of them.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sightline_model::Repository;
use std::sync::Arc;

/// Keeps texts from one analysis to another, by blob id. It may forget any of them.
pub trait TextCache: Send + Sync {
    fn get(&self, blob: &str) -> Option<Arc<str>>;

    fn put(&self, blob: &str, text: Arc<str>);
}

#[derive(Default)]
pub(crate) struct Texts {
    cache: Option<Arc<dyn TextCache>>,
    /// By blob id.
    used: Mutex<FxHashMap<String, Arc<str>>>,
}

impl Texts {
    pub fn new(cache: Option<Arc<dyn TextCache>>) -> Self {
        Self { cache, used: Mutex::default() }
    }

    /// Decoded and redacted, as everything that is compared with a log must be.
    pub fn get(&self, blob: &str, repository: &dyn Repository) -> Option<Arc<str>> {
        if let Some(text) = self.used.lock().get(blob) {
            return Some(text.clone());
        }
        let text = self.cache.as_ref().and_then(|cache| cache.get(blob)).or_else(|| self.read(blob, repository))?;
        self.used.lock().insert(blob.into(), text.clone());
        Some(text)
    }

    fn read(&self, blob: &str, repository: &dyn Repository) -> Option<Arc<str>> {
        let text: Arc<str> = super::layer::readable(&repository.blob(blob)?)?.into();
        if let Some(cache) = &self.cache {
            cache.put(blob, text.clone());
        }
        Some(text)
    }
}
