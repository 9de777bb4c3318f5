//! What one assessment of a running session leaves for the next, which then works out no more than has changed.
//!
//! Whoever keeps it has to say what changed in between. The rest of the facts is compared here.

use crate::changed::{Described, path_print};
use crate::comparison::KeptComparison;
use crate::interim::NamesLeft;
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
    pub(crate) names_left: NamesLeft,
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
        let prints = paths.iter().map(|path| path_print(path)).collect();
        self.symbols.retain(|_, described| !described.rests_on_any(&prints));
        paths.iter().for_each(|path| _ = self.suppressions.remove(path));
        self.names_left.forget_files(paths);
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
