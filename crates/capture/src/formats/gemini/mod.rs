//! Gemini CLI: one document, or a change log in which a message reappears as it grows.

mod tools;

use super::lists::furthest;
use super::{Format, log_of};
use crate::json::{Lenient, elapsed};
use crate::prompts::Files;
use crate::usage::UsageFields;
use crate::{Call, Item, Output, Transcript};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

pub(super) use tools::{understand, with_displayed_edit};

const USAGE: UsageFields = UsageFields {
    input: "/input",
    outputs: &["/output", "/thoughts"],
    cache_read: "/cached",
    input_includes_cache: true,
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "gemini-cli",
    recognises: |header| header["sessionId"].is_string() && header["projectHash"].is_string(),
    identify: |header| log_of(header["sessionId"].owned(), header["projectHash"].text().into()),
    split,
    has_subagents_apart: true,
    interpret,
    ..Format::LINES
};

fn split(mut line: Value) -> Vec<Value> {
    let holder = if line["$set"].is_object() { &mut line["$set"] } else { &mut line };
    match holder.as_object_mut().and_then(|it| it.remove("messages")) {
        Some(Value::Array(messages)) => [line].into_iter().chain(messages).collect(),
        _ => vec![line],
    }
}

fn has_ended(call: &Value) -> bool {
    matches!(call["status"].text(), "success" | "error" | "cancelled")
}

/// A call that is scheduled carries its tool's description, which may be longer than the result that replaces it.
fn progress(message: &Value) -> usize {
    message["toolCalls"].items().iter().map(|call| 1 + usize::from(has_ended(call))).sum()
}

/// Each message once, in the order of time, with the changes to the history that came before it.
fn history(records: &[Value]) -> Vec<(Vec<&Value>, Option<&Value>)> {
    let mut versions: HashMap<&str, Vec<&Value>> = HashMap::new();
    let mut firsts = Vec::new();
    let mut changes = Vec::new();
    for record in records {
        let Some(id) = record["id"].as_str() else {
            changes.push(record);
            continue;
        };
        if !versions.contains_key(id) {
            firsts.push((std::mem::take(&mut changes), id));
        }
        versions.entry(id).or_default().push(record);
    }
    let mut history: Vec<_> =
        firsts.into_iter().map(|(changes, id)| (changes, furthest(&versions[id], progress))).collect();
    history.sort_by_key(|(_, message)| message.and_then(|it| it["timestamp"].time()));
    history.push((changes, None));
    history
}

fn interpret(records: &[Value]) -> Transcript {
    let mut transcript = Transcript::default();
    let mut called = HashSet::new();
    let mut answered = HashSet::new();
    // By a message's id, where its items begin.
    let mut places: HashMap<&str, usize> = HashMap::new();
    for (changes, message) in history(records) {
        changes.into_iter().for_each(|change| change_history(&mut transcript, change, &places));
        let Some(message) = message else { continue };
        let text = message["content"].content();
        let time = message["timestamp"].time();
        places.insert(message["id"].text(), transcript.items.len());
        answered.extend(message["content"].items().iter().filter_map(|part| part["functionResponse"]["id"].as_str()));
        match message["type"].text() {
            "user" if text.contains("<state_snapshot>") => transcript.compact(&text),
            "user" if text.starts_with("<session_context>") => transcript.add_context(&text),
            "user" => prompt(&mut transcript, &joined(&message["content"]), message["id"].text(), time),
            "gemini" => {
                transcript.add_usage(&message["tokens"], &USAGE, message["model"].text());
                message["thoughts"].items().iter().for_each(|it| transcript.think(&thought(it), None));
                transcript.say(&text, None);
                for record in message["toolCalls"].items().iter().filter(|it| called.insert(it["id"].text())) {
                    transcript.cwd = transcript.cwd.take().or_else(|| root(record));
                    let duration_ms = elapsed(time, record["timestamp"].time());
                    transcript.push_call(Call { time, duration_ms, ..call(record) });
                }
            }
            "info" if text.starts_with("Request cancelled") => transcript.interrupt(&text),
            "info" | "error" | "warning" => transcript.add_context(&text),
            unknown => transcript.count_unknown(unknown, message),
        }
    }
    transcript.lost_calls = answered.difference(&called).count();
    transcript.title = records.iter().rev().find_map(|it| it["summary"].owned().or(it["$set"]["summary"].owned()));
    transcript
}

fn thought(thought: &Value) -> String {
    let subject = thought["subject"].owned().map(|subject| format!("**{subject}**\n\n"));
    subject.unwrap_or_default() + thought["description"].text()
}

/// A record that is no message. A `$patch` that updates messages repeats or shortens what the model has had already.
fn change_history(transcript: &mut Transcript, change: &Value, places: &HashMap<&str, usize>) {
    let is_call_among = |id: &Value| {
        let items = places.get(id.text()).map_or(&[][..], |&first| &transcript.items[first..]);
        items.iter().take_while(|it| !matches!(it, Item::Prompt { .. })).any(|it| it.call().is_some())
    };
    if let Some((id, &first)) = change["$rewindTo"].as_str().and_then(|id| places.get_key_value(id)) {
        transcript.rewind(first, Files::PerhapsRestored, id, None);
    } else if change["$patch"]["removeIds"].items().iter().any(is_call_among) {
        let mut since_last_call = transcript.items.iter().rev().take_while(|it| it.call().is_none());
        if !since_last_call.any(|it| matches!(it, Item::Compaction)) {
            transcript.items.push(Item::Compaction);
        }
    } else if change.any(&["sessionId", "$set", "$patch", "$rewindTo"]).is_null() {
        let first_field = change.as_object().and_then(|fields| fields.keys().next());
        transcript.count_unknown(first_field.map_or("", String::as_str), change);
    }
}

/// A prompt's parts bring their own line breaks.
pub(super) fn joined(content: &Value) -> String {
    let texts: Vec<&str> = content.items().iter().filter_map(|part| part["text"].as_str()).collect();
    if texts.iter().any(|text| text.contains(GIVEN_FILES)) { texts.concat() } else { content.content() }
}

const GIVEN_FILES: &str = "--- Content from referenced files ---";

/// A prompt, and then the files that it names with `@`. Hooks and Qwen Code have the same form.
pub(super) fn prompt(transcript: &mut Transcript, text: &str, id: &str, time: Option<Timestamp>) {
    let (typed, given) = text.split_once(GIVEN_FILES).unwrap_or((text, ""));
    transcript.prompt(typed, time);
    let files = given.split("\nContent from ").skip(1).filter_map(|file| file.split_once(":\n"));
    for (index, (path, content)) in files.enumerate() {
        let content = content.trim_end_matches("\n--- End of content ---");
        transcript.push_call(Call::attachment(format!("{id}-{index}"), path.trim_start_matches('@'), content, time));
    }
}

/// The log has no working directory, but an edit's result spells out a path that its input gave in short.
fn root(record: &Value) -> Option<String> {
    let full = record["resultDisplay"]["filePath"].as_str()?.replace('\\', "/");
    let short = record["args"]["file_path"].as_str()?;
    Some(full.strip_suffix(short.replace('\\', "/").trim_start_matches("./"))?.strip_suffix('/')?.to_owned())
}

fn call(record: &Value) -> Call {
    let response = &record["result"][0]["functionResponse"]["response"];
    let output = has_ended(record).then(|| Output {
        failed: record["status"] != "success",
        ..crate::tools::output(&response["output"], &response["error"])
    });
    let call = Call {
        id: record["id"].text().into(),
        tool: record["name"].text().into(),
        input: record["args"].clone(),
        child: record["agentId"].owned(),
        output,
        ..Call::default()
    };
    with_displayed_edit(understand(call), &record["resultDisplay"])
}
