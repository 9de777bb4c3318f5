//! OpenTelemetry log events, in which Claude Code and Codex report prompts and tool calls.

use super::wire::{self, Signal};
use super::{Encoding, Refusal, attributes};
use crate::formats::{Format, channel_of, claude, codex};
use crate::json::{Lenient, digest};
use crate::reader::{is_usable_id, record};
use crate::usage::UsageFields;
use crate::{Batch, Call, FileChange, Identity, Item, Operation, Output, Transcript};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::time::Duration;

pub(crate) const FORMAT: Format = Format {
    name: "otlp-events",
    recognises: |export| export["resourceLogs"].is_array(),
    identify: |_| channel_of(None, SOURCE),
    split: |export| flatten(&export),
    switches_to: |event| Some(identity(event)),
    interpret,
    ..Format::LINES
};

const SOURCE: &str = "log events";

/// The events that tell of the work. The many others are not stored.
const KEPT: [&str; 9] = [
    "claude_code.user_prompt",
    "claude_code.assistant_response",
    "claude_code.tool_result",
    "claude_code.compaction",
    "claude_code.api_request",
    "codex.user_prompt",
    "codex.tool_result",
    "codex.agent_communication",
    "codex.sse_event",
];

const CLAUDE_USAGE: UsageFields = UsageFields {
    input: "/input_tokens",
    outputs: &["/output_tokens"],
    cache_read: "/cache_read_tokens",
    cache_write: "/cache_creation_tokens",
    cost_usd: "/cost_usd",
    ..UsageFields::NONE
};
const CODEX_USAGE: UsageFields = UsageFields {
    input: "/input_token_count",
    outputs: &["/output_token_count"],
    cache_read: "/cached_token_count",
    input_includes_cache: true,
    ..UsageFields::NONE
};

/// The events in an exporter's request, by session.
pub fn read(body: &[u8], encoding: Encoding, is_gzip: bool) -> Result<Vec<Batch>, Refusal> {
    let mut batches: Vec<Batch> = Vec::new();
    for event in flatten(&wire::decode(body, Signal::Logs, encoding, is_gzip)?) {
        let identity = identity(&event).in_format(&FORMAT);
        let record = record(digest(&event), 0, event);
        match batches.iter_mut().find(|batch| batch.identity == identity) {
            Some(batch) => batch.records.push(record),
            None => batches.push(Batch { identity, records: vec![record] }),
        }
    }
    Ok(batches)
}

fn session(event: &Value) -> Option<String> {
    let attributes = &event["attributes"];
    let is_spawn = attributes["kind"] == "spawn";
    let named = attributes.any(&["session.id", "conversation.id"]).owned();
    named.or_else(|| attributes["sender_thread_id"].owned().filter(|_| is_spawn)).filter(|id| is_usable_id(id))
}

fn identity(event: &Value) -> Identity {
    channel_of(session(event), SOURCE)
}

/// One record for each event that is kept, with its resource's attributes as its own and without who the user is.
fn flatten(export: &Value) -> Vec<Value> {
    let is_impersonal = |pair: &&Value| !["user.", "organization."].iter().any(|it| pair["key"].text().starts_with(it));
    let mut events = Vec::new();
    for resource in export["resourceLogs"].items() {
        for log in resource["scopeLogs"].items().iter().flat_map(|scope| scope["logRecords"].items()) {
            let pairs = resource["resource"]["attributes"].items().iter().chain(log["attributes"].items());
            let attributes = attributes(pairs.filter(is_impersonal));
            let names = [&log["body"]["stringValue"], &attributes["event.name"], &log["eventName"]];
            let Some(name) = names.into_iter().find(|name| KEPT.contains(&name.text())) else { continue };
            let stamps = [&attributes["event.timestamp"], &log["timeUnixNano"], &log["observedTimeUnixNano"]];
            let time = stamps.into_iter().filter_map(Lenient::time).find(|time| time.as_second() > 0);
            if name != "codex.sse_event" || !attributes["input_token_count"].is_null() {
                events.push(json!({"name": name, "time": time.map(|it| it.to_string()), "attributes": attributes}));
            }
        }
    }
    events.retain(|event| session(event).is_some());
    events
}

/// A result is reported when its call has ended.
fn began(event: &Value) -> Option<jiff::Timestamp> {
    let is_result = event["name"].text().ends_with(".tool_result");
    let duration = event["attributes"]["duration_ms"].number().filter(|_| is_result).unwrap_or(0);
    event["time"].time()?.checked_sub(Duration::from_millis(duration.into())).ok()
}

fn interpret(events: &[Value]) -> Transcript {
    let mut events: Vec<&Value> = events.iter().collect();
    events.sort_by_cached_key(|event| (began(event), event["attributes"]["event.sequence"].number()));
    let mut transcript = Transcript::default();
    let mut called = HashSet::new();
    for &event in &events {
        let attributes = &event["attributes"];
        let time = began(event);
        let (agent, name) = event["name"].text().split_once('.').unwrap_or_default();
        transcript.format = agent.replace('_', "-");
        transcript.cwd = transcript.cwd.take().or(attributes.any(&["process.working_directory", "cwd"]).owned());
        match name {
            "user_prompt" => transcript.prompt(logged(&attributes["prompt"]), time),
            "assistant_response" if attributes["agent_id"].is_null() => {
                transcript.say(logged(&attributes["response"]), None)
            }
            "compaction" => transcript.items.push(Item::Compaction),
            "api_request" => transcript.add_usage(&as_numbers(attributes), &CLAUDE_USAGE, attributes["model"].text()),
            "sse_event" => transcript.add_usage(&as_numbers(attributes), &CODEX_USAGE, attributes["model"].text()),
            "agent_communication" => {
                let delegation =
                    transcript.calls_mut().filter(|it| it.tool == "spawn_agent" && it.child.is_none()).last();
                delegation.into_iter().for_each(|call| call.child = attributes["receiver_thread_id"].owned());
            }
            // The tools that a script calls are reported too.
            "tool_result" if agent == "codex" && matches!(attributes["tool_name"].text(), "exec" | "wait") => {}
            "tool_result" => {
                let id = attributes.any(&["tool_use_id", "call_id"]).owned().unwrap_or_else(|| digest(event));
                if called.insert(id.clone()) {
                    let duration_ms = attributes["duration_ms"].number().map(u64::from);
                    let call = if agent == "codex" { call_of_codex(attributes) } else { call_of_claude(attributes) };
                    let subagent = attributes["agent_id"].owned().map(|_| latest_delegation(&transcript));
                    transcript.push_call(Call { id, time, duration_ms, subagent, ..call });
                }
            }
            _ => {}
        }
    }
    transcript
}

/// Unless the user has asked for it, an agent sends a mark in the place of a text.
fn logged(text: &Value) -> &str {
    Some(text.text())
        .filter(|it| !matches!(*it, "<REDACTED>" | "[REDACTED]") && !claude::is_from_the_client(it))
        .unwrap_or("")
}

/// Exporters write a count as a number or as a text.
fn as_numbers(attributes: &Value) -> Value {
    let fields = attributes.as_object().into_iter().flatten();
    fields.map(|(name, value)| (name, serde_json::from_str(value.text()).unwrap_or_else(|_| value.clone()))).collect()
}

fn latest_delegation(transcript: &Transcript) -> String {
    let delegations = transcript.calls().filter(|call| matches!(call.operations[..], [Operation::Delegate { .. }]));
    delegations.last().map(|call| call.id.clone()).unwrap_or_default()
}

fn has_failed(attributes: &Value) -> bool {
    attributes["success"] == false || attributes["success"] == "false"
}

/// It sends no output, and an input only with `OTEL_LOG_TOOL_DETAILS`, with its long values cut.
fn call_of_claude(attributes: &Value) -> Call {
    let tool = attributes["tool_name"].text();
    let mut input = attributes["tool_input"].unpacked();
    if let Some(command) = attributes["tool_parameters"].unpacked()["full_command"].owned() {
        input = json!({"command": command});
    }
    let size = attributes["tool_input_size_bytes"].number().unwrap_or(0) as usize;
    let is_cut = attributes["tool_input"].text().len() < size;
    let mut operations =
        if input.is_object() { claude::tools::operations(tool, &input, &Value::Null) } else { Vec::new() };
    for operation in &mut operations {
        match operation {
            Operation::Edit(edit) if is_cut => edit.change = FileChange::Unknown,
            Operation::Read { path, .. } => *operation = Operation::Inspect { path: std::mem::take(path), line: None },
            _ => {}
        }
    }
    // The command ran, and the event does not say with which code it exited.
    let exit_code = (attributes["error_type"] == "ShellError").then_some(1);
    let output = Output { failed: has_failed(attributes), ..Output::exited(attributes["error"].text(), exit_code) };
    Call { tool: tool.into(), input, operations, output: Some(output), result_is_unknown: true, ..Call::default() }
}

fn call_of_codex(attributes: &Value) -> Call {
    let tool = match (attributes["tool_namespace"].text(), attributes["tool_name"].text()) {
        (namespace, name) if namespace.starts_with("mcp") => format!("{}__{name}", namespace.trim_end_matches('_')),
        (_, name) => name.into(),
    };
    let call = Call { tool, input: attributes["arguments"].unpacked(), ..Call::default() };
    let mut call = codex::call_from_outside(call, Some(&attributes["output"]));
    if let Some(output) = &mut call.output {
        output.failed |= has_failed(attributes);
    }
    call
}
