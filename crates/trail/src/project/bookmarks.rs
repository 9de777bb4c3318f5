//! Places from which the walk can be taken up again, so that a live session's next step costs little more than itself.

use super::{code, layer, scopes, words};
use crate::base::Texts;
use sightline_model::{Step, StepDetail};
use std::sync::Arc;

/// The latest steps are still to get their results, and the agent's words about them.
const UNSETTLED_STEPS: u32 = 3;
/// A late record can change any step, but mostly a recent one. So bookmarks lie this many times further apart each.
const SPREAD: u32 = 4;
const BYTES_FOR_A_STEP: usize = 16 << 10;
const BYTES_FOR_A_FILE: usize = 3 << 10;

/// All that the walk carries from one step to the next.
#[derive(Clone, Default)]
pub(super) struct Bookmark {
    /// The last one that it covers.
    pub step: u32,
    pub steps: Vec<Arc<(Step, StepDetail)>>,
    /// Empty in all but the latest bookmark: it is large, and can be made again.
    pub code: code::CodeState,
    pub layer: layer::LayerState,
    pub scopes: scopes::EndedScopes,
    pub words: words::WordsState,
}

/// What one analysis of a session leaves for the next.
#[derive(Default)]
pub struct Bookmarks {
    /// Of each step, as the latest analysis had it.
    fingerprints: Vec<u64>,
    /// In order.
    kept: Vec<Bookmark>,
    pub(crate) texts: Texts,
}

impl Bookmarks {
    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        let files = self.kept.last().map_or(0, |it| it.code.graph.files().count());
        self.fingerprints.len() * BYTES_FOR_A_STEP + files * BYTES_FOR_A_FILE + self.texts.bytes()
    }

    /// Takes each step's fingerprint as it is now.
    pub(super) fn latest_that_holds(&mut self, fingerprints: Vec<u64>) -> Bookmark {
        let same = self.fingerprints.iter().zip(&fingerprints).take_while(|(then, now)| then == now).count();
        self.kept.retain(|bookmark| bookmark.step as usize <= same);
        self.fingerprints = fingerprints;
        self.kept.last().cloned().unwrap_or_default()
    }

    fn steps_after(&self, step: u32) -> u32 {
        self.fingerprints.len() as u32 - step
    }

    pub(super) fn wants(&self, step: u32) -> bool {
        let distance = self.steps_after(step);
        distance >= UNSETTLED_STEPS && distance == UNSETTLED_STEPS * SPREAD.pow(band(distance))
    }

    /// Of the earlier ones, the oldest in each band of distance stays.
    pub(super) fn add(&mut self, bookmark: Bookmark) {
        let mut kept = std::mem::take(&mut self.kept);
        kept.dedup_by_key(|it| band(self.steps_after(it.step)));
        kept.iter_mut().for_each(|it| it.code = code::CodeState::default());
        kept.push(bookmark);
        self.kept = kept;
    }
}

fn band(distance: u32) -> u32 {
    (distance / UNSETTLED_STEPS).max(1).ilog(SPREAD)
}
