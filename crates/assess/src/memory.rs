//! What one assessment of a running session leaves for the next, which then works out no more than has changed.
//!
//! Whoever keeps it has to say what changed in between. The rest of the facts is compared here.

use crate::changed::Described;
use crate::comparison::KeptComparison;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_code::Stirred;
use sightline_model::{NodeId, Note};
use std::sync::Arc;

#[derive(Default)]
pub struct Memory {
    pub(crate) symbols: FxHashMap<NodeId, Described>,
    pub(crate) comparison: Option<KeptComparison>,
    /// With the code as each of these steps found it.
    pub(crate) interim: FxHashMap<u32, KeptComparison>,
    /// By path.
    pub(crate) suppressions: FxHashMap<String, Option<Note>>,
}

/// What has happened to the graph since the last assessment.
#[derive(Clone, Default)]
pub struct GraphNews {
    /// The files that were replaced.
    pub files: FxHashSet<String>,
    /// Those, and the files whose calls were resolved anew because of them.
    pub resolved: FxHashSet<Arc<str>>,
    pub links: Stirred,
    /// These two are as in [`sightline_code::Update`].
    pub new_interfaces: FxHashSet<Arc<str>>,
    pub changes_layout: bool,
}

impl GraphNews {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.links.everything
    }
}

impl Memory {
    /// Takes the files of which the witness, or a `FileChange`, may now say something else.
    pub fn forget_files(&mut self, paths: &FxHashSet<String>) {
        self.symbols.retain(|_, described| !described.rests_on_any(paths));
        self.suppressions.retain(|path, _| !paths.contains(path));
        self.comparisons().for_each(|kept| kept.doubt(paths));
    }

    pub fn take_in(&mut self, news: &GraphNews) {
        if news.links.everything {
            *self = Self::default();
        } else if !news.is_empty() {
            self.forget_files(&news.files);
            self.symbols.retain(|_, described| !described.is_stirred_by(&news.links));
            if news.changes_layout {
                self.comparison = None;
                self.interim.clear();
            }
            self.comparisons().for_each(|kept| kept.take_in(news));
        }
    }

    fn comparisons(&mut self) -> impl Iterator<Item = &mut KeptComparison> {
        self.comparison.iter_mut().chain(self.interim.values_mut())
    }
}
