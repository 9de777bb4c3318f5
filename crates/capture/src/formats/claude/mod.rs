//! Claude Code: JSON lines that form a tree through `parentUuid`.

pub(super) mod background;
mod order;
mod prompts;
pub mod side_files;
pub(super) mod stream;
pub(super) mod tools;

use super::{Format, MAIN_SOURCE, source_of_subagent};
use crate::json::{Lenient, elapsed};
use crate::prompts::Branches;
use crate::usage::UsageFields;
use crate::{Call, Identity, Item, Output, Transcript};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

pub(super) use prompts::is_from_the_client;

const USAGE: UsageFields = UsageFields {
    input: "/input_tokens",
    outputs: &["/output_tokens"],
    cache_read: "/cache_read_input_tokens",
    cache_write: "/cache_creation_input_tokens",
    long_cache_write: "/cache_creation/ephemeral_1h_input_tokens",
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "claude-code",
    recognises: |line| line["sessionId"].is_string() && line["uuid"].is_string() && line.get("parentUuid").is_some(),
    identify,
    record_id: |line| line["uuid"].owned(),
    interpret,
    ..Format::LINES
};

const BOOKKEEPING: [&str; 22] = [
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "call-started",
    "cost-state",
    "tools-used",
    side_files::RECORD_TYPE,
    "progress",
    "system",
    "file-history-snapshot",
    "file-history-delta",
    "last-prompt",
    "mode",
    "permission-mode",
    "bridge-session",
    "pr-link",
    "tag",
    "agent-name",
    "agent-color",
    "worktree-state",
];

/// Qwen Code's lines are known by the same fields.
pub(super) fn identify(first: &Value) -> Identity {
    let agent = first["agentId"].owned().filter(|_| first["isSidechain"] == true);
    let source = agent.map_or(MAIN_SOURCE.to_owned(), |agent| source_of_subagent(&agent));
    Identity {
        own_id: first["sessionId"].owned(),
        source,
        fingerprint: first["uuid"].text().into(),
        ..Identity::default()
    }
}

/// A message, and the call that started its speaker if that is a subagent.
struct Message<'a> {
    line: &'a Value,
    outer: &'a Value,
    subagent: Option<String>,
}

fn blocks<'a>(line: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    line["message"]["content"].items().iter().filter(move |block| block["type"] == kind)
}

fn messages<'a>(lines: &[&'a Value]) -> Vec<Message<'a>> {
    // A subagent's file read by itself is a session of its own.
    let has_main = lines.iter().any(|line| line["message"].is_object() && line["isSidechain"] != true);
    let mut started_by: HashMap<&str, &str> = HashMap::new();
    let mut tasks: HashMap<&str, &str> = HashMap::new();
    for line in lines {
        tasks
            .extend(blocks(line, "tool_use").filter_map(|it| Some((it["input"]["prompt"].as_str()?, it["id"].text()))));
        let result = line["toolUseResult"]["agentId"].as_str().zip(blocks(line, "tool_result").next());
        started_by.extend(result.map(|(agent, block)| (agent, block["tool_use_id"].text())));
        if let Some(call) =
            tasks.get(line["message"]["content"].content().as_str()).filter(|_| line["isSidechain"] == true)
        {
            started_by.entry(line["agentId"].text()).or_insert(call);
        }
    }
    let message = |&outer: &&'a Value| match outer["data"]["type"].text() {
        "agent_progress" => {
            Message { line: &outer["data"]["message"], outer, subagent: Some(outer["parentToolUseID"].text().into()) }
        }
        // As `stream-json` has it.
        _ if outer["parent_tool_use_id"].is_string() => {
            Message { line: outer, outer, subagent: outer["parent_tool_use_id"].owned() }
        }
        _ => {
            let parent = || started_by.get(outer["agentId"].text()).copied().unwrap_or_default().to_owned();
            Message { line: outer, outer, subagent: (has_main && outer["isSidechain"] == true).then(parent) }
        }
    };
    lines.iter().map(message).collect()
}

fn is_inherited(line: &Value) -> bool {
    !line["forkedFrom"].is_null()
}

fn reply_id(line: &Value) -> &str {
    line["message"]["id"].as_str().unwrap_or(line["uuid"].text())
}

/// Each line of a reply has its usage so far. A fork copies lines that its parent has paid for.
fn usage_of_each_reply<'a>(messages: &[Message<'a>]) -> HashMap<&'a str, &'a Value> {
    let mut usages: HashMap<&str, &Value> = HashMap::new();
    for Message { line, .. } in messages.iter().filter(|it| !is_inherited(it.outer)) {
        let usage = &line["message"]["usage"];
        let known = usages.entry(reply_id(line)).or_insert(usage);
        if usage["output_tokens"].as_u64() >= known["output_tokens"].as_u64() {
            *known = usage;
        }
    }
    usages
}

fn interpret(lines: &[Value]) -> Transcript {
    read(&order::in_order(lines))
}

fn read(lines: &[&Value]) -> Transcript {
    let messages = messages(lines);
    let mut results: HashMap<&str, (&Value, &Value)> = HashMap::new();
    for Message { line, .. } in &messages {
        for block in blocks(line, "tool_result") {
            // A subagent's own file has more than the parent's copy of the same result.
            let known = results.entry(block["tool_use_id"].text()).or_insert((block, line));
            if known.1["toolUseResult"].is_null() {
                *known = (block, line);
            }
        }
    }
    let mut transcript = Transcript::default();
    let mut called = HashSet::new();
    let mut plan = tools::Plan::default();
    let mut branches = Branches::default();
    let mut uncounted = usage_of_each_reply(&messages);
    for Message { line, outer, subagent } in messages {
        transcript.cwd = transcript.cwd.or_else(|| outer["cwd"].owned());
        transcript.branch = transcript.branch.or_else(|| outer["gitBranch"].owned());
        transcript.version = outer.any(&["version", "claude_code_version"]).owned().or(transcript.version);
        let time = outer["timestamp"].time();
        match line["type"].text() {
            "assistant" => {
                if let Some(usage) = uncounted.remove(reply_id(line)) {
                    transcript.add_usage(usage, &USAGE, line["message"]["model"].text());
                }
                transcript.say(line["message"]["content"].text(), subagent.clone());
                for block in line["message"]["content"].items() {
                    if block["type"] != "tool_use" {
                        if !matches!(
                            block["type"].text(),
                            "text" | "thinking" | "redacted_thinking" | "server_tool_use"
                        ) {
                            transcript.count_unknown(block["type"].text(), block);
                        }
                        transcript.think(block["thinking"].text(), subagent.clone());
                        transcript.say(block["text"].text(), subagent.clone());
                    } else if called.insert(block["id"].text()) {
                        let result = results.get(block["id"].text()).copied();
                        transcript
                            .items
                            .extend(plan.observe(block, result.map(|it| it.1)).filter(|_| subagent.is_none()));
                        let call = call(block, time, result);
                        if call.edits().next().is_some() {
                            transcript.edited_branch = outer["gitBranch"].owned();
                        }
                        transcript.push_call(Call {
                            cwd: outer["cwd"].owned(),
                            subagent: subagent.clone(),
                            inherited: is_inherited(outer),
                            ..call
                        });
                    }
                }
            }
            _ if subagent.is_some() => {}
            "user" => {
                if let Some(text) = prompts::typed(line) {
                    branches.begin_turn(&mut transcript, line, time);
                    transcript.prompt(&text, time);
                }
                prompts::add_what_was_not_typed(&mut transcript, line);
            }
            "attachment" if line["attachment"]["type"] == "file" => {
                transcript.push_call(prompts::given_file(line, time))
            }
            "attachment" | "queue-operation" => transcript.prompt(&prompts::typed_mid_turn(line, lines), time),
            "system" if line["subtype"] == "compact_boundary" => transcript.items.push(Item::Compaction),
            "custom-title" | "ai-title" => transcript.title = line.any(&["customTitle", "aiTitle"]).owned(),
            // Older versions copy in the summaries of other sessions.
            "summary" if lines.iter().any(|it| it["uuid"] == line["leafUuid"]) => {
                transcript.title = line["summary"].owned()
            }
            known if known == "summary" || BOOKKEEPING.contains(&known) => {}
            unknown => transcript.count_unknown(unknown, line),
        }
    }
    background::link(&mut transcript, lines.iter().filter_map(|line| background::notice_in(line)));
    side_files::attach(&mut transcript, lines);
    // A session that starts from an approved plan opens with the refusal of its parent's last call.
    let was_refused = |line: &Value| line["toolUseResult"] == "User rejected tool use";
    transcript.lost_calls =
        results.iter().filter(|(id, (_, line))| !called.contains(*id) && !was_refused(line)).count();
    transcript
}

fn call(block: &Value, time: Option<Timestamp>, result: Option<(&Value, &Value)>) -> Call {
    let output = result.map(|(block, _)| {
        let text = block["content"].content();
        let failed = block["is_error"] == true;
        let stated = text.strip_prefix("Exit code ").and_then(|rest| rest.lines().next()?.trim().parse().ok());
        Output { exit_code: if failed { stated } else { Some(0) }, failed, ..Output::of(text) }
    });
    let finished = result.and_then(|(_, line)| line["timestamp"].time());
    let details = result.map_or(&Value::Null, |(_, line)| &line["toolUseResult"]);
    Call {
        id: block["id"].text().into(),
        tool: block["name"].text().into(),
        operations: tools::operations(block["name"].text(), &block["input"], details),
        input: block["input"].clone(),
        label: block["input"]["description"].owned(),
        // A command sent to the background has not finished. A subagent's log says so in words alone.
        output: output.map(|it| {
            match details["backgroundTaskId"].is_null() && !it.text.starts_with(background::STARTED) {
                true => it,
                false => Output { exit_code: None, is_unfinished: true, ..it },
            }
        }),
        duration_ms: elapsed(time, finished),
        time,
        ..Call::default()
    }
}
