//! The repository's files as text. A live session asks for the same ones at each step.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sightline_model::Repository;
use std::sync::Arc;

const MAX_UNUSED: usize = 512;

/// By blob id.
#[derive(Default)]
pub(crate) struct Texts {
    earlier: FxHashMap<String, Arc<str>>,
    used: Mutex<FxHashMap<String, Arc<str>>>,
}

impl Texts {
    /// Decoded and redacted, as everything that is compared with a log must be.
    pub fn get(&self, blob: &str, repository: &dyn Repository) -> Option<Arc<str>> {
        let known = self.used.lock().get(blob).or(self.earlier.get(blob)).cloned();
        let text = known.or_else(|| super::layer::readable(&repository.blob(blob)?).map(Arc::from))?;
        self.used.lock().insert(blob.into(), text.clone());
        Some(text)
    }

    /// Keeps those that this analysis used, for the next. One that resumed a replay has used few, so a small
    /// number of older ones stay too.
    pub fn handed_on(mut self) -> Self {
        if self.earlier.len() > MAX_UNUSED {
            self.earlier.clear();
        }
        self.earlier.extend(self.used.into_inner());
        Self { earlier: self.earlier, used: Mutex::default() }
    }

    pub fn bytes(&self) -> usize {
        self.earlier.values().map(|text| text.len()).sum()
    }
}
