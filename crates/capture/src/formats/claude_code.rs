//! Claude Code: JSON lines that form a tree through `parentUuid`.

use super::{Format, MAIN_SOURCE, claude_tools};
use crate::json::Lenient;
use crate::json::elapsed;
use crate::usage::UsageFields;
use crate::{Call, Identity, Item, Output, Transcript};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

const USAGE: UsageFields = UsageFields {
    input: "/input_tokens",
    outputs: &["/output_tokens"],
    cache_read: "/cache_read_input_tokens",
    cache_write: "/cache_creation_input_tokens",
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

const BOOKKEEPING: [&str; 15] = [
    "progress",
    "system",
    "attachment",
    "file-history-snapshot",
    "file-history-delta",
    "queue-operation",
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

fn identify(first: &Value) -> Identity {
    let agent = first["agentId"].owned().filter(|_| first["isSidechain"] == true);
    let source = agent.map_or(MAIN_SOURCE.to_owned(), |agent| {
        format!("{MAIN_SOURCE}:{}", sightline_model::text::one_line(&agent, 60))
    });
    Identity {
        own_id: first["sessionId"].owned(),
        source,
        fingerprint: first["uuid"].text().into(),
        ..Identity::default()
    }
}

/// By time, but never before its parent: clocks jump, and lines of one reply share a timestamp.
fn in_order(lines: &[Value]) -> Vec<&Value> {
    let by_id: HashMap<&str, usize> =
        lines.iter().enumerate().filter_map(|(at, line)| Some((line["uuid"].as_str()?, at))).collect();
    let mut keys: Vec<Option<(Option<Timestamp>, usize)>> = vec![None; lines.len()];
    for start in 0..lines.len() {
        let (mut chain, mut next) = (Vec::new(), Some(start));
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
        _ => {
            let parent = || started_by.get(outer["agentId"].text()).copied().unwrap_or_default().to_owned();
            Message { line: outer, outer, subagent: (has_main && outer["isSidechain"] == true).then(parent) }
        }
    };
    lines.iter().map(message).collect()
}

fn interpret(lines: Vec<Value>) -> Transcript {
    let messages = messages(&in_order(&lines));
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
    let (mut transcript, mut called, mut plan) = (Transcript::default(), HashSet::new(), claude_tools::Plan::default());
    for Message { line, outer, subagent } in messages {
        transcript.cwd = transcript.cwd.or_else(|| outer["cwd"].owned());
        transcript.branch = transcript.branch.or_else(|| outer["gitBranch"].owned());
        let time = outer["timestamp"].time();
        match line["type"].text() {
            "assistant" => {
                transcript.items.extend(Item::statement(line["message"]["content"].text(), subagent.clone()));
                for block in line["message"]["content"].items() {
                    if block["type"] != "tool_use" {
                        transcript
                            .items
                            .extend(Item::statement(block.any(&["text", "thinking"]).text(), subagent.clone()));
                    } else if called.insert(block["id"].text()) {
                        let result = results.get(block["id"].text()).copied();
                        transcript
                            .items
                            .extend(plan.observe(block, result.map(|it| it.1)).filter(|_| subagent.is_none()));
                        transcript.push_call(Call {
                            cwd: outer["cwd"].owned(),
                            subagent: subagent.clone(),
                            ..call(block, time, result)
                        });
                    }
                }
            }
            _ if subagent.is_some() => {}
            "user" => transcript.items.extend(prompt(line).map(|text| Item::Prompt { text, time })),
            "attachment" if line["attachment"]["commandMode"] == "prompt" => {
                transcript.items.push(Item::Prompt { text: line["attachment"]["prompt"].content(), time });
            }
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
    super::claude_background::link(&mut transcript, &lines);
    // Each line of one reply repeats its usage.
    let usages: HashMap<&str, &Value> =
        lines.iter().map(|it| (it["message"]["id"].text(), &it["message"]["usage"])).collect();
    for usage in usages.values() {
        transcript.add_usage(usage, &USAGE);
        transcript.count_tokens(
            usage,
            &["input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
        );
    }
    // A session that starts from an approved plan opens with the refusal of its parent's last call.
    let was_refused = |line: &Value| line["toolUseResult"] == "User rejected tool use";
    transcript.lost_calls =
        results.iter().filter(|(id, (_, line))| !called.contains(*id) && !was_refused(line)).count();
    transcript
}

fn call(block: &Value, time: Option<Timestamp>, result: Option<(&Value, &Value)>) -> Call {
    let output = result.map(|(block, _)| {
        let (text, failed) = (block["content"].content(), block["is_error"] == true);
        let stated = text.strip_prefix("Exit code ").and_then(|rest| rest.lines().next()?.trim().parse().ok());
        Output { exit_code: if failed { stated } else { Some(0) }, text, failed, is_unfinished: false }
    });
    let finished = result.and_then(|(_, line)| line["timestamp"].time());
    let details = result.map_or(&Value::Null, |(_, line)| &line["toolUseResult"]);
    Call {
        id: block["id"].text().into(),
        tool: block["name"].text().into(),
        operations: claude_tools::operations(block["name"].text(), &block["input"], details),
        input: block["input"].clone(),
        label: block["input"]["description"].owned(),
        // A command sent to the background has not finished.
        output: output.map(|it| match details["backgroundTaskId"].is_null() {
            true => it,
            false => Output { exit_code: None, is_unfinished: true, ..it },
        }),
        duration_ms: elapsed(time, finished),
        time,
        ..Call::default()
    }
}

/// What the user typed, as opposed to what the client put in a user's line.
fn prompt(line: &Value) -> Option<String> {
    if line["isMeta"] == true || line["isCompactSummary"] == true || blocks(line, "tool_result").next().is_some() {
        return None;
    }
    let content = &line["message"]["content"];
    let parts = content.as_str().into_iter().chain(blocks(line, "text").map(|block| block["text"].text()));
    let injected =
        ["<system-reminder", "<ide_", "<local-command", "<task-notification", "<bash-", "[Request interrupted"];
    let text = parts
        .filter(|part| !injected.iter().any(|it| part.trim_start().starts_with(it)))
        .collect::<Vec<_>>()
        .join("\n");
    let tag = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0);
    let command = tag("command-name").map(|name| format!("{name} {}", tag("command-args").unwrap_or_default()));
    Some(command.as_deref().unwrap_or(&text).trim().to_owned()).filter(|text| !text.is_empty())
}
