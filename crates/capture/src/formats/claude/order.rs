//! The order in which a log's lines happened.

use crate::json::Lenient;
use jiff::Timestamp;
use serde_json::Value;
use std::collections::HashMap;

/// By time, but never before its parent: clocks jump, and lines of one reply share a timestamp.
pub(super) fn in_order(lines: &[Value]) -> Vec<&Value> {
    let by_id: HashMap<&str, usize> =
        lines.iter().enumerate().filter_map(|(at, line)| Some((line["uuid"].as_str()?, at))).collect();
    let mut keys: Vec<Option<(Option<Timestamp>, usize)>> = vec![None; lines.len()];
    for start in 0..lines.len() {
        let mut chain = Vec::new();
        let mut next = Some(start);
        while let Some(at) = next.filter(|&at| keys[at].is_none()) {
            keys[at] = Some((None, 0));
            chain.push(at);
            next = by_id.get(lines[at].any(&["parentUuid", "logicalParentUuid"]).text()).copied();
        }
        let before =
            start.checked_sub(1).and_then(|at| keys[at]).filter(|_| lines[start]["timestamp"].time().is_none());
        let (mut time, mut depth) = next.and_then(|at| keys[at]).or(before).unwrap_or_default();
        for at in chain.into_iter().rev() {
            (time, depth) = (time.max(lines[at]["timestamp"].time()), depth + 1);
            keys[at] = Some((time, depth));
        }
    }
    let mut ordered: Vec<_> = keys.into_iter().zip(lines).collect();
    ordered.sort_by_key(|&(key, _)| key);
    ordered.into_iter().map(|(_, line)| line).collect()
}
