//! Where the agent's attention has lately been. It decides between namesakes.

use crate::journal::Journal;
use rustc_hash::FxHashMap;
use sightline_code::Symbol;
use sightline_model::text::folder_of;
use std::collections::VecDeque;
use std::sync::Arc;

/// After this many steps, what was seen has lost half of its freshness.
const HALF_LIFE: f32 = 10.0;
const RECENT_FILES: usize = 12;

/// The least heat of something in a folder that the agent has been in.
pub(super) const SAME_FOLDER: f32 = 1.0;
/// Of something that is defined or used in a file that it has been in.
pub(super) const NEAR: f32 = 2.0;
/// Of something that it has seen, changed or named.
pub(super) const TOUCHED: f32 = 4.0;

#[derive(Default)]
pub(crate) struct Focus {
    now: u32,
    /// The last step in each file.
    files: Journal<String, u32>,
    folders: Journal<String, ()>,
    /// By path and qualified name.
    symbols: Journal<String, FxHashMap<Arc<str>, Touch>>,
    /// The latest first.
    recent: Journal<(), VecDeque<Arc<str>>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Touch {
    step: u32,
    edited_at: Option<u32>,
}

impl Focus {
    pub fn advance(&mut self, step: u32) {
        self.now = step;
    }

    pub fn enter(&mut self, path: &str) {
        self.files.set(self.now, path.into(), self.now);
        self.folders.set(self.now, folder_of(path).into(), ());
        let recent = self.recent.edit(self.now, ());
        recent.retain(|other| **other != *path);
        recent.push_front(path.into());
        recent.truncate(RECENT_FILES);
    }

    pub fn rewind(&mut self, kept: u32) {
        self.files.rewind(kept);
        self.folders.rewind(kept);
        self.symbols.rewind(kept);
        self.recent.rewind(kept);
    }

    pub fn touch(&mut self, path: &str, qualified_name: &str, is_edit: bool) {
        let touch = self.symbols.edit(self.now, path.into()).entry(qualified_name.into()).or_default();
        *touch = Touch { step: self.now, edited_at: is_edit.then_some(self.now).or(touch.edited_at) };
    }

    pub(super) fn recent_files(&self) -> impl Iterator<Item = &str> {
        self.recent.get(&()).into_iter().flatten().map(|path| &**path)
    }

    fn freshness(&self, step: u32) -> f32 {
        HALF_LIFE / (HALF_LIFE + self.now.saturating_sub(step) as f32)
    }

    /// Given the symbol, its users count too, at the cost of a look at its edges.
    pub(super) fn heat(&self, path: &str, qualified_name: &str, symbol: Option<Symbol<'_>>) -> f32 {
        let touch = self.symbols.get(path).and_then(|symbols| symbols.get(qualified_name));
        match (touch, self.files.get(path)) {
            (Some(touch), _) => {
                TOUCHED + 4.0 * self.freshness(touch.step) + touch.edited_at.map_or(0.0, |it| 1.5 + self.freshness(it))
            }
            (None, Some(&step)) if qualified_name == path => TOUCHED + 4.0 * self.freshness(step),
            (None, Some(&step)) => NEAR + self.freshness(step),
            _ if symbol.is_some_and(|it| it.is_used_in(|path| self.files.has(path))) => NEAR + 0.5,
            _ if self.folders.has(folder_of(path)) => SAME_FOLDER,
            _ => 0.0,
        }
    }
}
