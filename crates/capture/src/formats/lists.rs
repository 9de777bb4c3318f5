//! Documents whose list of messages is written again as it grows. Each version of an element is a record.

use crate::json::Lenient;
use jiff::Timestamp;
use serde_json::Value;
use std::collections::BTreeMap;

/// The rest of a document, and then each element of its list `key` as `{index, item}`.
pub(super) fn split_list(mut document: Value, key: &str) -> Vec<Value> {
    let Some(Value::Array(items)) = document.as_object_mut().and_then(|it| it.remove(key)) else {
        return vec![document];
    };
    let items = items.into_iter().enumerate().map(|(index, item)| serde_json::json!({"index": index, "item": item}));
    [document].into_iter().chain(items).collect()
}

/// What `split_list` cut up, in order, for a list that never shrinks.
pub(super) fn listed(records: &[Value]) -> Vec<(u32, &Value)> {
    latest_list(records, |_| None, |_| 0)
}

/// The same for a list that is cut back when the user undoes a turn. `began` tells an element from the one that took
/// its place. Of one element's versions, that with the most `progress` counts, and then the longest.
pub(super) fn latest_list(
    records: &[Value],
    began: fn(&Value) -> Option<Timestamp>,
    progress: fn(&Value) -> usize,
) -> Vec<(u32, &Value)> {
    let mut places: BTreeMap<u32, Vec<&Value>> = BTreeMap::new();
    for (index, item) in records.iter().filter_map(|record| Some((record["index"].number()?, &record["item"]))) {
        places.entry(index).or_default().push(item);
    }
    let mut undone_at = None;
    let mut list = Vec::new();
    for (index, versions) in places {
        let Some(latest) = furthest(&versions, |it| (began(it), progress(it))) else { continue };
        let time = began(latest);
        if versions.iter().any(|it| began(it).is_some() && began(it) < time) {
            undone_at = undone_at.max(time);
        }
        list.extend((time.is_none() || time >= undone_at).then_some((index, latest)));
    }
    list
}

/// Of the versions of one thing, that which has got furthest: by `progress`, and then by length.
pub(super) fn furthest<'a, K: Ord>(versions: &[&'a Value], progress: impl Fn(&Value) -> K) -> Option<&'a Value> {
    match versions {
        [only] => Some(only),
        _ => versions.iter().copied().max_by_key(|it| (progress(it), it.to_string().len())),
    }
}
