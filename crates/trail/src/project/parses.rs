//! The versions of a session's files, each parsed once.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sightline_code::{Content, LastParse, Outline};
use sightline_model::NodeId;
use std::sync::Arc;

/// Of source. A running session keeps this much from one event to the next, for the steps that are walked again.
const KEPT_BYTES: usize = 4 << 20;
/// The facts of a text take about so many times its size.
const BYTES_FOR_A_BYTE: usize = 3;

/// By path and text, each with the length of that text.
#[derive(Default)]
pub(super) struct Parses(Mutex<FxHashMap<NodeId, (Content, usize)>>);

impl Parses {
    pub fn content(&self, path: &str, text: &str) -> Content {
        let key = NodeId::of(&[path, text]);
        let known = self.0.lock().get(&key).map(|(content, _)| content.clone());
        known.unwrap_or_else(|| {
            let content = Content::from_text(path, text);
            self.0.lock().insert(key, (content.clone(), text.len()));
            content
        })
    }

    /// Outlines are made first, and in parallel. The walk over the steps then finds each version's content parsed.
    pub fn outline(&self, path: &str, text: &str, last: &mut LastParse) -> Arc<Outline> {
        let (outline, content) = Outline::with_content(path, text, last);
        if let Some(content) = content {
            let key = NodeId::of(&[path, text]);
            self.0.lock().insert(key, (content, text.len()));
        }
        outline.into()
    }

    /// For the end of a walk.
    pub fn trim(&mut self) {
        if self.source_bytes() > KEPT_BYTES {
            *self = Self::default();
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.source_bytes() * BYTES_FOR_A_BYTE
    }

    fn source_bytes(&self) -> usize {
        self.0.lock().values().map(|(_, length)| length).sum()
    }
}
