//! The versions of files that were parsed lately. A live session is analysed again at each event, with the same versions.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sightline_code::{Content, Outline};
use sightline_model::NodeId;
use std::sync::{Arc, LazyLock};

/// Of source. Twice this much is remembered at most.
const GENERATION_BYTES: usize = 16 << 20;
const BYTES_FOR_AN_ENTRY: usize = 256;

struct Generations<T> {
    young: FxHashMap<NodeId, T>,
    old: FxHashMap<NodeId, T>,
    bytes: usize,
}

type Memo<T> = LazyLock<Mutex<Generations<T>>>;

static CONTENTS: Memo<Content> = memo();
static OUTLINES: Memo<Arc<Outline>> = memo();

const fn memo<T>() -> Memo<T> {
    LazyLock::new(|| Mutex::new(Generations { young: FxHashMap::default(), old: FxHashMap::default(), bytes: 0 }))
}

impl<T> Generations<T> {
    fn age(&mut self) {
        self.old = std::mem::take(&mut self.young);
        self.bytes = 0;
    }
}

/// Lets go of what has not been used since the call before this one.
pub fn forget_idle_parses() {
    CONTENTS.lock().age();
    OUTLINES.lock().age();
}

fn remembered<T: Clone>(memo: &Memo<T>, path: &str, text: &str, parse: impl FnOnce(&str, &str) -> T) -> T {
    let key = NodeId::of(&[path, text]);
    if let Some(known) = memo.lock().young.get(&key) {
        return known.clone();
    }
    let earlier = memo.lock().old.remove(&key);
    let parsed = earlier.unwrap_or_else(|| parse(path, text));
    let mut kept = memo.lock();
    kept.bytes += text.len() + BYTES_FOR_AN_ENTRY;
    if kept.bytes > GENERATION_BYTES {
        kept.age();
    }
    kept.young.insert(key, parsed.clone());
    parsed
}

pub(crate) fn content(path: &str, text: &str) -> Content {
    remembered(&CONTENTS, path, text, Content::from_text)
}

/// Outlines are made first, and in parallel. The walk over the steps then finds each version's content parsed.
pub(crate) fn outline(path: &str, text: &str) -> Arc<Outline> {
    remembered(&OUTLINES, path, text, |path, text| {
        let (outline, content) = Outline::with_content(path, text);
        if let Some(content) = content {
            remembered(&CONTENTS, path, text, |_, _| content);
        }
        outline.into()
    })
}
