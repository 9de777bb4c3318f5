//! Newer versions record each command and patch that a script ran as a completed item. Each becomes a step, so that
//! they keep their order and their own outcomes, and so that hooks, which know them by the same ids, match them.

use super::tools::{self, Tools};
use crate::json::{Lenient, elapsed, path_of_uri};
use crate::{Call, Operation, Origin, Output};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::HashMap;

const ACTIONS: [&str; 3] = ["CommandExecution", "FileChange", "McpToolCall"];
const OTHERS: [&str; 11] = [
    "AgentMessage",
    "CollabAgentToolCall",
    "ContextCompaction",
    "HookPrompt",
    "ImageGeneration",
    "ImageView",
    "Plan",
    "Reasoning",
    "SubAgentActivity",
    "UserMessage",
    "WebSearch",
];

pub(super) fn is_known(item: &Value) -> bool {
    ACTIONS.iter().chain(&OTHERS).any(|known| item["type"] == *known)
}

type Timed<'a> = (Option<Timestamp>, &'a Value);

pub(super) struct Completed<'a> {
    /// By the id of a call, the events of what it ran.
    events: HashMap<&'a str, Vec<Timed<'a>>>,
    /// By the id of a call, the thread that it started.
    children: HashMap<&'a str, &'a str>,
}

impl<'a> Completed<'a> {
    /// `outputs` has the time and the value of each call's output.
    pub fn of(lines: &[Timed<'a>], outputs: &HashMap<&str, Timed<'_>>) -> Self {
        let mut completed = Self { events: HashMap::new(), children: HashMap::new() };
        let mut calls: Vec<Timed<'a>> = Vec::new();
        for &(time, line) in lines {
            let payload = &line["payload"];
            let item = &payload["item"];
            if line["type"] == "response_item" && payload["type"].text().ends_with("_call") {
                calls.push((time, payload));
            } else if payload["type"] != "item_completed" {
                continue;
            } else if item["type"] == "SubAgentActivity" {
                completed.children.insert(item["id"].text(), item["agent_thread_id"].text());
            } else if ACTIONS.contains(&item["type"].text()) {
                let started = payload["started_at_ms"].time().or(time);
                if let Some(caller) = caller(&calls, outputs, started, item) {
                    completed.events.entry(caller).or_default().push((started, payload));
                }
            }
        }
        completed.events.values_mut().for_each(|events| events.sort_by_key(|&(started, _)| started));
        completed
    }

    pub fn child_of(&self, call: &str) -> Option<String> {
        self.children.get(call).map(|&child| child.into())
    }

    /// A script as the steps that it ran; any other call as it is.
    pub fn steps_of(&self, call: Call, tools: &mut Tools) -> Vec<Call> {
        let Some(events) = self.events.get(call.id.as_str()).filter(|_| call.is_script()) else { return vec![call] };
        let mut steps: Vec<Call> = events.iter().map(|&(started, event)| step(&call, started, event)).collect();
        for (step, (_, event)) in steps.iter().zip(events) {
            event["item"]["process_id"].owned().into_iter().for_each(|id| tools.note_process(id, &step.id));
        }
        let has_patched = steps.iter().any(|step| step.edits().next().is_some());
        if call.may_hide_edit() && !has_patched {
            steps.push(Call { operations: Vec::new(), ..call });
        }
        steps.iter_mut().skip(1).for_each(|step| step.origin = Origin::Script);
        steps
    }
}

/// The call whose id an item has, or else the script that ran it. Several scripts may run at once.
fn caller<'a>(
    calls: &[Timed<'a>],
    outputs: &HashMap<&str, Timed<'_>>,
    started: Option<Timestamp>,
    item: &Value,
) -> Option<&'a str> {
    if let Some((_, own)) = calls.iter().rfind(|(_, call)| call["call_id"] == item["id"]) {
        return own["call_id"].as_str();
    }
    let scripts =
        || calls.iter().rev().filter(|(time, call)| call["name"] == "exec" && *time <= started).map(|it| it.1);
    let was_running =
        |script: &&Value| outputs.get(script["call_id"].text()).is_none_or(|&(ended, _)| started <= ended);
    let subject = match item["changes"].as_object().and_then(|changes| changes.keys().next()) {
        Some(path) => sightline_model::text::file_name(path).to_owned(),
        None => item["tool"].owned().unwrap_or_else(|| tools::command_line(&item["command"])),
    };
    let quoted = Value::from(subject.as_str()).to_string();
    let names_it = |script: &&Value| [&subject, &quoted].iter().any(|it| script["input"].text().contains(*it));
    let running = || scripts().filter(was_running);
    running().find(names_it).or_else(|| running().next()).or_else(|| scripts().next())?["call_id"].as_str()
}

fn step(script: &Call, started: Option<Timestamp>, event: &Value) -> Call {
    let item = &event["item"];
    let failed = matches!(item["status"].text(), "failed" | "declined");
    let call = Call {
        id: item["id"].text().into(),
        time: started,
        duration_ms: elapsed(started, event["completed_at_ms"].time()),
        cwd: script.cwd.clone(),
        inherited: script.inherited,
        ..Call::default()
    };
    match item["type"].text() {
        "FileChange" => Call {
            tool: "apply_patch".into(),
            input: item["changes"].clone(),
            operations: tools::edits(&item["changes"]),
            output: Some(Output { failed, ..Output::of([item["stdout"].text(), item["stderr"].text()].concat()) }),
            ..call
        },
        "McpToolCall" => {
            let tool = format!("mcp__{}__{}", item["server"].text(), item["tool"].text());
            Call {
                operations: crate::tools::of_mcp_tool(&tool, &item["arguments"]),
                input: item["arguments"].clone(),
                output: Some(Output { failed, ..Output::of(shown(script)) }),
                tool,
                ..call
            }
        }
        _ => command(script, item, failed, call),
    }
}

fn shown(script: &Call) -> &str {
    script.output.as_ref().map_or("", |output| &output.text)
}

/// The model gets what the script prints, which may be all of a command's output, some, or none.
fn command(script: &Call, item: &Value, failed: bool, call: Call) -> Call {
    let command = tools::command_line(&item["command"]);
    let printed = item["aggregated_output"].text();
    let exit_code = item["exit_code"].as_i64().map(|code| code as i32);
    let (tool, output) = match shown(script).contains(printed.trim_end()) {
        true => ("exec_command", Output::exited(printed, exit_code)),
        false => ("exec", Output { printed: Some(printed.into()), ..Output::exited(shown(script), exit_code) }),
    };
    Call {
        tool: tool.into(),
        input: serde_json::json!({"cmd": command}),
        operations: vec![Operation::Shell { command, cwd: item["cwd"].as_str().map(path_of_uri) }],
        output: Some(Output { failed: failed || output.failed, ..output }),
        ..call
    }
}
