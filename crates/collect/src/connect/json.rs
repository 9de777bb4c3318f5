//! Edits JSON where it stands, so that its layout stays, and the comments that Gemini CLI allows.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};

fn parse(text: &str) -> Result<(CstRootNode, CstObject)> {
    // What no agent would read is not added to.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let document = CstRootNode::parse(if text.trim().is_empty() { "{}\n" } else { text }, &options)?;
    let root = document.object_value_or_create().context("it is not a JSON object")?;
    Ok((document, root))
}

/// Gives a JSON object a key that it lacks.
pub(super) fn with_default(text: &str, key: &str, value: &Value) -> Result<String> {
    let (document, root) = parse(text)?;
    if root.get(key).is_none() {
        root.append(key, input(value));
    }
    Ok(document.to_string())
}

/// Edits the object under one key of a JSON object. If that leaves nothing in it, not even a comment, the key goes.
pub(super) fn with_member(
    text: &str,
    key: &str,
    edit: impl FnOnce(&mut Map<String, Value>) -> Result<()>,
) -> Result<String> {
    let (document, root) = parse(text)?;
    let member = root.object_value_or_create(key).with_context(|| format!("`{key}` is not an object"))?;
    let before: Map<String, Value> = serde_json::from_value(member.to_serde_value().unwrap_or_default())?;
    let mut after = before.clone();
    edit(&mut after)?;
    if after == before {
        return Ok(text.into());
    }
    conform_object(&member, &after);
    let is_bare = member.to_string().split_whitespace().collect::<String>() == "{}";
    root.get(key).filter(|_| is_bare).into_iter().for_each(|emptied| emptied.remove());
    Ok(document.to_string())
}

/// Sets what `ours` has, and keeps whatever else the user has put there.
pub(super) fn lay_over(theirs: &mut Value, ours: &Value) {
    match (theirs, ours) {
        (Value::Object(theirs), Value::Object(ours)) => {
            ours.iter().for_each(|(key, value)| lay_over(theirs.entry(key).or_insert(Value::Null), value))
        }
        (theirs, ours) => theirs.clone_from(ours),
    }
}

fn conform_object(object: &CstObject, wanted: &Map<String, Value>) {
    let properties = object.properties().into_iter();
    properties
        .filter(|it| it.decoded_name().is_some_and(|name| !wanted.contains_key(&name)))
        .for_each(|it| it.remove());
    for (name, value) in wanted {
        let Some(property) = object.get(name) else {
            object.append(name, input(value));
            continue;
        };
        match (value, property.object_value(), property.array_value()) {
            _ if property.value().and_then(|it| it.to_serde_value()).as_ref() == Some(value) => {}
            (Value::Object(wanted), Some(inner), _) => conform_object(&inner, wanted),
            (Value::Array(wanted), _, Some(inner)) => conform_array(&inner, wanted),
            _ => property.set_value(input(value)),
        }
    }
}

fn conform_array(array: &CstArray, wanted: &[Value]) {
    if array.elements().len() == wanted.len() {
        for (index, (element, value)) in array.elements().into_iter().zip(wanted).enumerate() {
            if element.to_serde_value().as_ref() != Some(value) {
                array.insert(index, input(value));
                element.remove();
            }
        }
        return;
    }
    let mut wanted = wanted.iter().peekable();
    for element in array.elements() {
        if wanted.next_if(|&next| element.to_serde_value().as_ref() == Some(next)).is_none() {
            element.remove();
        }
    }
    wanted.for_each(|value| _ = array.append(input(value)));
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
