//! Gemini CLI: one document, or a change log in which a message reappears as it grows.

use super::{Format, fullest, log_of};
use crate::json::{Lenient, elapsed, number_after};
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Call, Item, Operation, Output, Transcript};
use serde_json::Value;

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

fn interpret(records: Vec<Value>) -> Transcript {
    let mut transcript = Transcript::default();
    let mut messages = fullest(records.iter().filter_map(|record| Some((record["id"].as_str()?, record))));
    messages.sort_by_key(|(_, message)| message["timestamp"].time());
    // What was rewound still happened to the files, but the agent no longer knows of it.
    let rewinds = records.iter().enumerate().filter(|(_, record)| record["$rewindTo"].is_string());
    let resumed: Vec<&str> =
        rewinds.filter_map(|(at, _)| records[at..].iter().find_map(|it| it["id"].as_str())).collect();
    let mut called = std::collections::HashSet::new();
    for (id, message) in messages {
        let (text, time) = (message["content"].content(), message["timestamp"].time());
        transcript.items.extend(resumed.contains(&id).then_some(Item::Compaction));
        match message["type"].text() {
            "user" if text.contains("<state_snapshot>") => transcript.items.push(Item::Compaction),
            "user" if text.starts_with("<session_context>") => {}
            "user" => transcript.prompt(&text, time),
            "gemini" => {
                message["thoughts"]
                    .items()
                    .iter()
                    .for_each(|thought| transcript.say(thought["description"].text(), None));
                transcript.say(&text, None);
                transcript.add_usage(&message["tokens"], &USAGE);
                transcript.count_tokens(&message["tokens"], &["total"]);
                for record in message["toolCalls"].items().iter().filter(|it| called.insert(it["id"].text())) {
                    transcript.cwd = transcript.cwd.take().or_else(|| root(record));
                    transcript.push_call(Call {
                        time,
                        duration_ms: elapsed(time, record["timestamp"].time()),
                        ..call(record)
                    });
                }
            }
            "info" | "error" | "warning" => {}
            unknown => transcript.count_unknown(unknown, message),
        }
    }
    transcript.title = records.iter().rev().find_map(|it| it["summary"].owned().or(it["$set"]["summary"].owned()));
    transcript
}

/// The log has no working directory, but an edit's result spells out a path that its input gave in short.
fn root(record: &Value) -> Option<String> {
    let (full, short) =
        (record["resultDisplay"]["filePath"].as_str()?.replace('\\', "/"), record["args"]["file_path"].as_str()?);
    Some(full.strip_suffix(short.replace('\\', "/").trim_start_matches("./"))?.strip_suffix('/')?.to_owned())
}

fn call(record: &Value) -> Call {
    let response = &record["result"][0]["functionResponse"]["response"];
    let status = record["status"].text();
    let has_ended = matches!(status, "success" | "error" | "cancelled");
    let output = has_ended
        .then(|| Output { failed: status != "success", ..tools::output(&response["output"], &response["error"]) });
    let call = Call {
        id: record["id"].text().into(),
        tool: record["name"].text().into(),
        input: record["args"].clone(),
        child: record["agentId"].owned(),
        output,
        ..Call::default()
    };
    let mut call = understand(call);
    if let [Operation::Edit(edit)] = &mut call.operations[..] {
        let display = &record["resultDisplay"];
        edit.original = display["originalContent"].owned();
        if let Some(content) = display["newContent"].as_str().filter(|_| edit.original.is_none()) {
            edit.change = crate::FileChange::Write {
                content: content.into(),
                creates: display["originalContent"].text().is_empty(),
            };
        }
    }
    call
}

/// Shared with its hooks, which report the same tools.
pub(super) fn understand(call: Call) -> Call {
    let offset = call.input["offset"].number();
    let mut call = tools::understand(call, &Value::Null, Margins::NONE);
    match (&mut call.operations[..], &mut call.output) {
        // Older versions count from 0.
        ([Operation::Read { first_line, .. }], _) => {
            *first_line = offset.map_or(*first_line, |it| it.saturating_add(1))
        }
        ([Operation::Shell { .. }], Some(output)) if !output.failed => {
            let exit_code = number_after(&output.text, "\nExit Code: ").unwrap_or(0);
            let printed = output.text.split_once("Output: ").map_or(&*output.text, |(_, rest)| rest);
            let footer =
                ["\nError: (none)", "\nExit Code: ", "\nSignal: ", "\nBackground PIDs: ", "\nProcess Group PGID: "];
            let printed =
                &printed[..footer.iter().filter_map(|label| printed.rfind(label)).min().unwrap_or(printed.len())];
            let text = if printed == "(empty)" { "" } else { printed }.into();
            *output = Output { is_unfinished: false, text, failed: exit_code != 0, exit_code: Some(exit_code) };
        }
        _ => {}
    }
    call
}
