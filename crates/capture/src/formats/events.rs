//! Sightline's own event, for agents that have no log of their own.

use super::{Format, claude_tools};
use crate::json::{Lenient, digest};
use crate::lines::JsonStream;
use crate::reader::{is_usable_id, record};
use crate::{
    Call, Definition, FileChange, FileEdit, Identity, Item, Operation, Output, ReadError, Replacement, Transcript,
};
use crate::{parse_agent_patch, parse_unified_diff};
use serde::Serialize;
use serde_json::Value;
use sightline_model::{ActionKind, Record};

pub const EVENTS_FORMAT: &str = "sightline";
pub const EVENTS_SOURCE: &str = "events";

pub(super) const FORMAT: Format = Format {
    name: EVENTS_FORMAT,
    recognises: |event| !event["session_id"].is_null() && event.any(&["tool_name", "reasoning", "prompt"]).is_string(),
    identify: |_| Identity { source: EVENTS_SOURCE.into(), is_events: true, ..Identity::default() },
    split: |event| vec![event],
    record_id: |_| None,
    interpret,
};

#[derive(Debug, Default)]
pub struct EventBatch {
    /// Each with the session that it names.
    pub accepted: Vec<(String, Record)>,
    pub rejected: Vec<Rejection>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Rejection {
    pub index: usize,
    pub field: &'static str,
    pub message: String,
}

/// Reads one event, an array of them, or JSON Lines.
pub fn parse_events(body: &[u8]) -> Result<EventBatch, ReadError> {
    let (mut stream, mut batch) = (JsonStream::new(body), EventBatch::default());
    while let Some(entry) = stream.next()? {
        let index = batch.accepted.len() + batch.rejected.len();
        let event = entry.value.map_err(|cause| ("", format!("line {}: {cause}", entry.line)));
        match event
            .and_then(|event| accept(event, 0).map_err(|(field, message)| (field, format!("`{field}` {message}"))))
        {
            Ok(accepted) => batch.accepted.push(accepted),
            Err((field, message)) => batch.rejected.push(Rejection { index, field, message }),
        }
    }
    Ok(batch)
}

fn id_text(id: &Value) -> Option<String> {
    id.owned().or(id.as_number().map(ToString::to_string)).filter(|id| is_usable_id(id))
}

fn action_kind(written: &Value) -> Option<ActionKind> {
    ActionKind::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(written.text().trim()))
}

/// Checks an event, and gives its session and its record; or the field at fault and what is wrong with it.
pub(crate) fn accept(event: Value, position: i64) -> Result<(String, Record), (&'static str, &'static str)> {
    const ID: &str = "must be text of 1 to 200 bytes, with no control characters";
    type Check = (&'static str, fn(&Value) -> bool, &'static str);
    let checks: [Check; 12] = [
        ("event_id", |it| id_text(it).is_some(), ID),
        ("parent_id", |it| id_text(it).is_some(), ID),
        ("tool_name", Value::is_string, "must be text"),
        ("reasoning", Value::is_string, "must be text"),
        ("prompt", Value::is_string, "must be text"),
        ("intent", Value::is_string, "must be text"),
        ("cwd", Value::is_string, "must be text"),
        ("timestamp", |it| it.time().is_some(), "must be a time such as 2026-03-02T09:15:00Z, or a Unix time"),
        ("seq", |it| sequence(it).is_some(), "must be a whole number, 0 or more"),
        ("duration_ms", |it| it.number().is_some(), "must be a number, 0 or more"),
        ("confidence", |it| it.as_f64().is_some_and(|it| (0.0..=1.0).contains(&it)), "must be a number from 0 to 1"),
        ("action_type", |it| action_kind(it).is_some(), "must be ANALYZE, SEARCH, REFACTOR, FIX, EDIT, TEST or RUN"),
    ];
    let session = id_text(&event["session_id"])
        .ok_or(("session_id", if event["session_id"].is_null() { "is required" } else { ID }))?;
    if let Some((field, _, message)) =
        checks.into_iter().find(|(field, is_valid, _)| !event[field].is_null() && !is_valid(&event[field]))
    {
        return Err((field, message));
    }
    if ["tool_name", "reasoning", "prompt"].iter().all(|field| event[field].text().trim().is_empty()) {
        return Err(("tool_name", "is required, unless the event has `reasoning` or `prompt`"));
    }
    Ok((session, record(event_id(&event), position, event)))
}

fn sequence(seq: &Value) -> Option<u64> {
    seq.as_u64()
        .or_else(|| seq.text().trim().parse().ok())
        .or(seq.as_f64().filter(|it| it.fract() == 0.0 && *it >= 0.0).map(|it| it as u64))
}

fn event_id(event: &Value) -> String {
    id_text(&event["event_id"]).unwrap_or_else(|| digest(event))
}

fn interpret(mut events: Vec<Value>) -> Transcript {
    // `e-9` comes before `e-10`.
    let natural = |event: &Value| id_text(&event["event_id"]).map(|id| (id.len(), id));
    let all_numbered = events.iter().all(|event| sequence(&event["seq"]).is_some());
    events.sort_by_cached_key(|event| {
        let (seq, time) = (sequence(&event["seq"]), event["timestamp"].time());
        let id = natural(event).filter(|(_, id)| time.is_some() || id.len() < 20);
        (
            seq.filter(|_| all_numbered),
            time.is_none(),
            time,
            seq,
            id,
            (time.is_some() || seq.is_some()).then(|| event_id(event)),
        )
    });
    let mut transcript = Transcript::default();
    for event in &events {
        let (time, subagent) = (event["timestamp"].time(), id_text(&event["parent_id"]));
        transcript.cwd = transcript.cwd.or_else(|| event["cwd"].owned());
        transcript.title = event["title"].owned().or(transcript.title);
        transcript.items.extend(event["prompt"].owned().map(|text| Item::Prompt { text, time }));
        for field in ["reasoning", "intent"] {
            transcript.items.extend(Item::statement(event[field].text(), subagent.clone()));
        }
        if !event.any(&["tool_name", "reasoning"]).is_null() {
            transcript.push_call(Call {
                time,
                subagent,
                cwd: event["cwd"].owned().or(transcript.cwd.clone()),
                ..call(event)
            });
        }
    }
    transcript
}

fn call(event: &Value) -> Call {
    let (raw, error) = (&event["output"], &event["error"]);
    let parts = ["content", "text", "output", "result", "stdout", "stderr"].map(|key| raw[key].content());
    let text =
        raw.owned().unwrap_or_else(|| parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n"));
    let exit_code = raw.any(&["exit_code", "returncode"]).as_i64().map(|code| code as i32);
    let has_error = !error.is_null() && *error != false && *error != "";
    let text = match text.is_empty() {
        true if has_error => error.owned().unwrap_or_else(|| error.to_string()),
        true if !raw.is_null() && !raw.is_string() => format!("{raw:#}"),
        _ => text,
    };
    let declared_kind = action_kind(&event["action_type"]);
    Call {
        id: event_id(event),
        tool: event["tool_name"].owned().unwrap_or_else(|| "reasoning".into()),
        is_reasoning: event["tool_name"].owned().is_none(),
        operations: operations(event["tool_name"].text(), &event["input"], raw, declared_kind),
        input: event["input"].clone(),
        output: Some(Output { text, failed: has_error || exit_code.is_some_and(|code| code != 0), exit_code }),
        duration_ms: event["duration_ms"].number().map(u64::from),
        confidence: event["confidence"].as_f64().map(|it| it as f32),
        declared_kind,
        ..Call::default()
    }
}

/// Tools can have any name, so what one did is read from the shape of its input and output.
fn operations(tool: &str, input: &Value, output: &Value, declared: Option<ActionKind>) -> Vec<Operation> {
    let path = input.any(&["file_path", "path", "file", "filename"]).owned();
    let line = input.any(&["target_line", "line", "start_line", "offset"]).number();
    let named = |words: &[&str]| words.iter().any(|word| tool.to_lowercase().contains(word));
    let old = input.any(&["old_string", "old_str", "old_text", "old"]);
    let content = input.any(&["content", "file_text", "text"]).as_str();
    if let Some(name) = output["entity_name"].owned() {
        return vec![Operation::Definition(definition(name, path, line, output))];
    } else if let Some(patch) = input.any(&["patch", "diff"]).as_str() {
        let edits =
            if patch.contains("*** Begin Patch") { parse_agent_patch(patch) } else { parse_unified_diff(patch) };
        let with_path = |edit: FileEdit| FileEdit {
            path: Some(edit.path).filter(|it| !it.is_empty()).or(path.clone()).unwrap_or_default(),
            ..edit
        };
        return edits.into_iter().map(with_path).map(Operation::Edit).collect();
    }
    let edit = |path: String, change| Operation::Edit(FileEdit::new(path, change));
    vec![match (path, input.any(&["command", "cmd"]).owned(), input.any(&["pattern", "query"]).owned()) {
        _ if tool == "MultiEdit" => return claude_tools::operations(tool, input, output),
        (None, Some(command), _) => Operation::Shell { command, cwd: input.any(&["cwd", "workdir"]).owned() },
        (path, _, Some(pattern)) => Operation::Search { pattern, path },
        (Some(path), ..) if old.is_string() => {
            let new = input.any(&["new_string", "new_str", "new_text", "new"]).text().into();
            let replacements = vec![Replacement { old: old.text().into(), new, all: input["replace_all"] == true }];
            edit(path, FileChange::Replace { replacements, hunks: Vec::new() })
        }
        (Some(path), ..) if content.is_some() => {
            edit(path, FileChange::Write { content: content.unwrap_or_default().into(), creates: false })
        }
        (Some(path), ..) if named(&["delete", "remove"]) => edit(path, FileChange::Delete),
        (Some(path), ..) if declared.map_or(named(&["edit", "write"]), ActionKind::is_edit) => {
            edit(path, FileChange::Unknown)
        }
        (Some(path), ..)
            if output["content"].is_string() || output.is_string() && named(&["read", "view", "open", "cat"]) =>
        {
            let is_whole = line.is_none() && input.any(&["limit", "end_line"]).is_null();
            let lines = output["content"].as_str().unwrap_or(output.text()).lines().count() as u32;
            Operation::Read {
                path,
                first_line: line.unwrap_or(1),
                total_lines: is_whole.then_some(lines),
                numbered: false,
            }
        }
        (Some(path), ..) => Operation::Inspect { path, line },
        _ => return Vec::new(),
    }]
}

fn definition(name: String, path: Option<String>, line: Option<u32>, output: &Value) -> Definition {
    let names =
        |list: &Value| list.items().iter().filter_map(|it| it.owned().or(it["name"].owned())).collect::<Vec<_>>();
    let entity_type = output["entity_type"].text().to_lowercase();
    let is_class = ["class", "struct", "interface", "trait", "enum"].iter().any(|word| entity_type.contains(word));
    let kind = if entity_type.contains("method") {
        "method"
    } else if is_class {
        "class"
    } else {
        "function"
    };
    let parameters = output["parameters"].is_array().then(|| names(&output["parameters"]));
    Definition { path, line, kind, name, parameters, dependencies: names(&output["dependencies"]) }
}
