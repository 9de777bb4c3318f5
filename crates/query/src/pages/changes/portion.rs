//! A long change is first shown by a few of its files, so that its reader can begin while the rest is worked out.

use rustc_hash::FxHashSet;
use sightline_screen::Address;
use sightline_screen::pages::changes::START_KEY;

/// With no more files than this, the whole comes about as soon as its start would.
const FILES_OF_A_SHORT_CHANGE: usize = 20;
const FILES_AT_THE_START: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Portion {
    Whole,
    /// The files that are likely to come first in the usual order, if there are many.
    Start,
}

impl Portion {
    pub fn asked_for(address: &Address) -> Self {
        let is_usual_order = ["order", "only"].iter().all(|key| address.get(key).is_empty());
        if is_usual_order && address.given(START_KEY).is_some() { Self::Start } else { Self::Whole }
    }

    pub fn leaves_out_any_of(self, files: usize) -> bool {
        self == Self::Start && files > FILES_OF_A_SHORT_CHANGE
    }

    /// Keeps the files that belong to it, and gives the paths of the others. Work of a lower `rank` was asked for earlier.
    pub fn select<F, R: Ord>(
        self,
        files: &mut Vec<F>,
        path: impl Fn(&F) -> &str,
        rank: impl Fn(&F) -> R,
    ) -> FxHashSet<String> {
        if !self.leaves_out_any_of(files.len()) {
            return FxHashSet::default();
        }
        let place = |file: &F| {
            let path = path(file);
            (sightline_code::is_generated(path, ""), rank(file), sightline_code::is_test_path(path), path.to_owned())
        };
        let mut places: Vec<_> = files.iter().map(place).collect();
        places.sort();
        let mut left_out: FxHashSet<String> = files.iter().map(|file| path(file).into()).collect();
        for (.., path) in places.iter().take(FILES_AT_THE_START) {
            left_out.remove(path);
        }
        files.retain(|file| !left_out.contains(path(file)));
        left_out
    }
}
