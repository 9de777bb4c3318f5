//! The versions of files that were parsed lately. A live session is analysed again at each event, with the same versions.

use parking_lot::Mutex;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use sightline_code::{Content, Outline};
use sightline_model::NodeId;

/// Of source. Twice this much is remembered at most.
const GENERATION_BYTES: usize = 16 << 20;

struct Generations<T> {
    young: FxHashMap<NodeId, T>,
    old: FxHashMap<NodeId, T>,
    bytes: usize,
}

type Memo<T> = LazyLock<Mutex<Generations<T>>>;

const fn memo<T>() -> Memo<T> {
    LazyLock::new(|| Mutex::new(Generations { young: FxHashMap::default(), old: FxHashMap::default(), bytes: 0 }))
}

fn remembered<T: Clone>(memo: &Memo<T>, path: &str, text: &str, parse: impl FnOnce(&str, &str) -> T) -> T {
    let (key, lock) = (NodeId::of(&[path, text]), || memo.lock());
    if let Some(known) = lock().young.get(&key) {
        return known.clone();
    }
    let earlier = lock().old.remove(&key);
    let (parsed, mut kept) = (earlier.unwrap_or_else(|| parse(path, text)), lock());
    kept.bytes += text.len() + 256;
    if kept.bytes > GENERATION_BYTES {
        (kept.old, kept.bytes) = (std::mem::take(&mut kept.young), 0);
    }
    kept.young.insert(key, parsed.clone());
    parsed
}

static CONTENTS: Memo<Content> = memo();

pub(crate) fn content(path: &str, text: &str) -> Content {
    remembered(&CONTENTS, path, text, Content::from_text)
}

/// Outlines are made first, and in parallel. The walk over the steps then finds each version's content parsed.
pub(crate) fn outline(path: &str, text: &str) -> Arc<Outline> {
    static OUTLINES: Memo<Arc<Outline>> = memo();
    remembered(&OUTLINES, path, text, |path, text| {
        let (outline, content) = Outline::with_content(path, text);
        if let Some(content) = content {
            remembered(&CONTENTS, path, text, |_, _| content);
        }
        outline.into()
    })
}
