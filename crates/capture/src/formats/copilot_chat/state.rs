//! A session's latest state, from VS Code's log of changes to it.

use crate::json::Lenient;
use serde_json::{Value, json};

const WHOLE_STATE: u32 = 0;
const SET: u32 = 1;
const APPEND: u32 = 2;
const UNSET: u32 = 3;

/// The session in a file's first value.
pub(super) fn opening(first: &Value) -> &Value {
    if first["kind"].number() == Some(WHOLE_STATE) { &first["v"] } else { first }
}

pub(super) fn latest(changes: Vec<Value>) -> Value {
    let mut state = Value::Null;
    // Changes to the requests that could not be made.
    let mut lost = 0;
    for mut change in changes {
        let value = change.get_mut("v").map(Value::take).unwrap_or_default();
        match (change["kind"].number(), place(&mut state, change["k"].items())) {
            (None, _) => state = change,
            (Some(WHOLE_STATE | SET | UNSET), Some(place)) => *place = value,
            (Some(APPEND), Some(place)) => {
                let mut list = if let Value::Array(list) = place.take() { list } else { Vec::new() };
                list.truncate(change["i"].number().map_or(usize::MAX, |length| length as usize));
                list.extend_from_slice(value.items());
                *place = list.into();
            }
            _ => lost += usize::from(change["k"][0] == "requests"),
        }
    }
    let requests: Vec<Value> = state["requests"].items().iter().map(slimmed).collect();
    json!({"customTitle": state["customTitle"], "lost": lost, "requests": requests})
}

fn place<'a>(state: &'a mut Value, path: &[Value]) -> Option<&'a mut Value> {
    path.iter().try_fold(state, |holder, key| match holder {
        Value::Array(items) => items.get_mut(key.number()? as usize),
        Value::Object(fields) => Some(fields.entry(key.as_str()?).or_insert(Value::Null)),
        _ => None,
    })
}

/// Without the extension's description of itself, and the context that it wraps each prompt in.
fn slimmed(request: &Value) -> Value {
    let mut kept = request.clone();
    if let Some(fields) = kept.as_object_mut() {
        fields.remove("agent");
        fields.insert("version".into(), request["agent"]["extensionVersion"].clone());
    }
    if let Some(Value::Object(metadata)) = kept.pointer_mut("/result/metadata") {
        metadata.retain(|key, _| !key.starts_with("rendered"));
    }
    kept
}
