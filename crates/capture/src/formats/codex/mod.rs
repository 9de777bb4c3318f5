//! Codex: `{timestamp, type, payload}` lines. `response_item`s are what the model saw; `event_msg`s repeat much of it.

mod items;
mod output;
mod script;
pub(super) mod stream;
mod tools;
mod usage;

use super::{Format, INTERRUPTED, by_time, log_of, source_of_subagent};
use crate::json::{Lenient, digest, elapsed};
use crate::prompts::Files;
use crate::usage::UsageFields;
use crate::{Call, Identity, Item, Transcript};
use serde_json::Value;
use std::collections::{HashMap, HashSet};

pub(super) use tools::call_from_outside;

const USAGE: UsageFields = UsageFields {
    input: "/input_tokens",
    outputs: &["/output_tokens"],
    cache_read: "/cached_input_tokens",
    input_includes_cache: true,
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "codex",
    recognises: |line| line["payload"].is_object() && matches!(line["type"].text(), "session_meta" | "response_item"),
    identify,
    has_subagents_apart: true,
    interpret,
    ..Format::LINES
};

const OTHER_ITEMS: [&str; 4] = ["ghost_snapshot", "compaction", "additional_tools", "agent_message"];
const OTHER_LINES: [&str; 6] = [
    "session_meta",
    "event_msg",
    "response_item",
    "world_state",
    "token_usage_record",
    "inter_agent_communication_metadata",
];

fn identify(first: &Value) -> Identity {
    let meta = &first["payload"];
    let started = meta["timestamp"].time().map_or_else(|| digest(first), |time| time.to_string());
    let own_id = meta["id"].owned().filter(|_| first["type"] == "session_meta");
    // A subagent's `session_id` is that of the thread at the top.
    let top = meta["session_id"].owned().filter(|id| Some(id) != own_id.as_ref()).or(meta["parent_thread_id"].owned());
    match top.filter(|_| meta["parent_thread_id"].is_string()).zip(own_id.as_ref()) {
        Some((top, own_id)) => Identity { source: source_of_subagent(own_id), ..log_of(Some(top), started) },
        None => log_of(own_id, started),
    }
}

fn interpret(lines: &[Value]) -> Transcript {
    let lines = by_time(lines);
    let of_type =
        |suffix: &'static str| lines.iter().filter(move |(_, line)| line["payload"]["type"].text().ends_with(suffix));
    let outputs: HashMap<&str, _> = of_type("_output")
        .map(|&(time, it)| (it["payload"]["call_id"].text(), (time, &it["payload"]["output"])))
        .collect();
    // Without these, prompts have to be told from the context that Codex sends in the user's name.
    let has_prompt_events = lines.iter().any(|(_, line)| prompt_in_event(&line["payload"]).is_some());
    let completed = items::Completed::of(&lines, &outputs);

    let mut transcript = Transcript::default();
    let mut tools = tools::Tools::default();
    let mut called = HashSet::new();
    let mut cwd = None;
    let mut fork = None;
    let mut inherited = false;
    let mut turn_starts = Vec::new();
    let mut meter = usage::Meter::default();
    for &(time, line) in &lines {
        let payload = &line["payload"];
        let items_before = transcript.items.len();
        // Turn ids are ordered by time, so a fork's own turns come after its id.
        if let Some((fork, turn)) = fork.zip(payload["turn_id"].as_str()) {
            inherited = turn < fork;
        }
        match (line["type"].text(), payload["type"].text()) {
            ("session_meta", _) if transcript.cwd.is_none() => {
                (transcript.cwd, cwd) = (payload["cwd"].owned(), payload["cwd"].owned());
                (transcript.commit, transcript.branch) =
                    (payload["git"]["commit_hash"].owned(), payload["git"]["branch"].owned());
                fork = payload["id"].as_str().filter(|_| payload["forked_from_id"].is_string());
                inherited = fork.is_some();
                transcript.version = payload["cli_version"].owned();
            }
            ("turn_context", _) => {
                cwd = payload["cwd"].owned().or(cwd);
                meter.take_context(payload);
            }
            ("event_msg", "token_count") => meter.count(&mut transcript, &payload["info"], inherited),
            ("event_msg", "turn_aborted") if payload["reason"] == "interrupted" => transcript.interrupt(INTERRUPTED),
            ("compacted", _) => transcript.compact(payload["message"].text()),
            ("event_msg", _) if let Some(text) = prompt_in_event(payload) => transcript.prompt(&text, time),
            ("event_msg", "item_completed") if !items::is_known(&payload["item"]) => {
                transcript.count_unknown(payload["item"]["type"].text(), payload)
            }
            ("event_msg", "thread_rolled_back") => {
                roll_back(&mut transcript, &mut turn_starts, payload["num_turns"].number().unwrap_or(0))
            }
            ("event_msg", "patch_apply_end") if !called.contains(payload["call_id"].text()) => {
                tools::attach_patch(&mut transcript, payload)
            }
            ("response_item", "message") => match (payload["role"].text(), payload["content"].content()) {
                ("assistant", text) => transcript.say(&text, None),
                ("user", text) if text.starts_with('<') || text.starts_with("# AGENTS.md") => {
                    transcript.add_context(&text)
                }
                ("user", text) if !has_prompt_events => transcript.prompt(&text, time),
                ("user" | "developer" | "system", _) => {}
                (unknown, _) => transcript.count_unknown(unknown, payload),
            },
            ("response_item", "agent_message") => transcript.add_context(&payload["content"].content()),
            ("response_item", "reasoning") => {
                transcript.think(&payload["summary"].content(), None);
                transcript.think(&payload["content"].content(), None);
            }
            ("response_item", kind) if kind.ends_with("_call") => {
                let id = payload.any(&["call_id", "id"]).owned().unwrap_or_else(|| digest(line));
                if called.insert(id.clone()) {
                    let (finished, output) =
                        outputs.get(id.as_str()).map_or((None, None), |&(time, output)| (time, Some(output)));
                    let duration_ms = elapsed(time, finished);
                    let call = tools.call(
                        Call { id, time, duration_ms, cwd: cwd.clone(), inherited, ..Call::default() },
                        payload,
                        output,
                    );
                    transcript.items.extend(tools::plan_item(&call));
                    let call = Call { child: completed.child_of(&call.id).or(call.child), ..call };
                    completed.steps_of(call, &mut tools).into_iter().for_each(|step| transcript.push_call(step));
                }
            }
            ("response_item", kind) if !kind.ends_with("_output") && !OTHER_ITEMS.contains(&kind) => {
                transcript.count_unknown(kind, payload)
            }
            (known, _) if OTHER_LINES.contains(&known) => {}
            (unknown, _) => transcript.count_unknown(unknown, payload),
        }
        if let Some(Item::Prompt { .. }) = transcript.items.get(items_before) {
            turn_starts.push(items_before);
        }
    }
    transcript.cwd = transcript.cwd.or(cwd);
    transcript.lost_calls = outputs.keys().filter(|id| !id.is_empty() && !called.contains(**id)).count();
    transcript
}

fn prompt_in_event(event: &Value) -> Option<String> {
    match event["type"].text() {
        "user_message" => Some(event["message"].text().into()),
        "item_completed" if event["item"]["type"] == "UserMessage" => Some(event["item"]["content"].content()),
        _ => None,
    }
}

/// Codex drops the last turns from its context, and leaves the files as they are.
fn roll_back(transcript: &mut Transcript, turn_starts: &mut Vec<usize>, turns: u32) {
    let dropped = turn_starts.split_off(turn_starts.len().saturating_sub(turns as usize));
    if let Some(&first) = dropped.first() {
        transcript.rewind(first, Files::Kept, "", None);
    }
}
