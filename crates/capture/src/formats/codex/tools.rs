//! What Codex's tools do.

use super::{output, script};
use crate::json::Lenient;
use crate::{Call, FileChange, FileEdit, Item, Operation, Output, Transcript, parse_agent_patch, parse_unified_diff};
use serde_json::Value;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Tools {
    /// For each process or script that was left running, the call that started it.
    started_by: HashMap<String, String>,
}

impl Tools {
    pub fn call(&mut self, mut call: Call, payload: &Value, raw_output: Option<&Value>) -> Call {
        call.tool = payload["name"].owned().unwrap_or_else(|| payload["type"].text().trim_end_matches("_call").into());
        if let Some(namespace) = payload["namespace"].as_str().filter(|it| it.starts_with("mcp")) {
            call.tool = format!("{}__{}", namespace.trim_end_matches('_'), call.tool.trim_start_matches('_'));
        }
        let given = payload.any(&["arguments", "input", "action"]);
        call.input =
            serde_json::from_str::<Value>(given.text()).ok().filter(Value::is_object).unwrap_or_else(|| given.clone());
        call.operations = match call.tool.as_str() {
            "exec" => {
                script::calls(call.input.text()).iter().flat_map(|(tool, input)| self.operations(tool, input)).collect()
            }
            tool => self.operations(tool, &call.input),
        };
        let unwrapped = raw_output.map(output::unwrap);
        for running in unwrapped.iter().flat_map(|it| &it.running) {
            let continued =
                call.operations.iter().find_map(|it| if let Operation::Continue { of } = it { Some(of) } else { None });
            self.started_by.insert(running.clone(), continued.unwrap_or(&call.id).clone());
        }
        let spawned = raw_output
            .filter(|_| call.tool == "spawn_agent")
            .and_then(|it| serde_json::from_str::<Value>(it.text()).ok());
        call.child = spawned.and_then(|it| it["agent_id"].owned());
        // A web search has no output record.
        call.output = unwrapped
            .map(|it| it.output)
            .or((payload["status"] == "completed" && call.tool == "web_search").then(Output::default));
        if let Some(output) = call.output.as_mut().filter(|_| call.tool == "apply_patch") {
            output.failed |= output.exit_code.is_none() && !output.text.contains("Success.");
        }
        call
    }

    /// Later polls of a process are about this call.
    pub fn note_process(&mut self, process: String, call: &str) {
        self.started_by.insert(process, call.into());
    }

    fn operations(&self, tool: &str, input: &Value) -> Vec<Operation> {
        vec![match tool {
            "exec_command" | "shell_command" | "shell" | "local_shell" | "container.exec" => Operation::Shell {
                command: command_line(input.any(&["cmd", "command"])),
                cwd: input["workdir"].owned(),
            },
            "write_stdin" | "wait" => {
                let id = input.any(&["session_id", "cell_id"]);
                let of = self.started_by.get(&id.owned().unwrap_or_else(|| id.to_string()));
                Operation::Continue { of: of.cloned().unwrap_or_default() }
            }
            "apply_patch" => {
                let patch = input.as_str().unwrap_or(input.any(&["input", "patch"]).text());
                return parse_agent_patch(patch).into_iter().map(Operation::Edit).collect();
            }
            "spawn_agent" => crate::doubt::delegation(input["message"].text(), input, &Value::Null),
            "wait_agent" => Operation::Note("Waited for its subagents".into()),
            "update_plan" => Operation::Note("Updated its plan".into()),
            "web_search" => Operation::Note(format!("Searched the web for {}", input["query"].text())),
            _ if tool.starts_with("mcp__") => return crate::tools::of_mcp_tool(tool, input),
            _ => return Vec::new(),
        }]
    }
}

/// A call as hooks and telemetry tell of it. They have the tools that a script calls, and not the script.
pub(crate) fn call_from_outside(call: Call, result: Option<&Value>) -> Call {
    let (name, input) = match call.tool.trim_start_matches("collaboration") {
        "Bash" => ("shell", &call.input),
        "apply_patch" if call.input.is_object() => ("apply_patch", call.input.any(&["command", "input", "patch"])),
        name => (name, &call.input),
    };
    let output = result.map(|result| match result {
        Value::Object(_) => crate::tools::output(result, &Value::Null),
        _ => output::unwrap(result).output,
    });
    Call { operations: Tools::default().operations(name, input), output, ..call }
}

/// It may be a list of words, usually `bash -lc SCRIPT`.
pub(super) fn command_line(command: &Value) -> String {
    match command.items() {
        [] => command.text().into(),
        [_, .., flag, script] if matches!(flag.text(), "-c" | "-lc" | "-Command") && is_shell(command[0].text()) => {
            script.text().into()
        }
        words => {
            words.iter().map(|word| format!("'{}'", word.text().replace('\'', r"'\''"))).collect::<Vec<_>>().join(" ")
        }
    }
}

fn is_shell(program: &str) -> bool {
    let program = program.trim_end_matches(".exe");
    program.ends_with("sh") || program.ends_with("powershell")
}

pub(super) fn plan_item(call: &Call) -> Option<Item> {
    let current = call.input["plan"].as_array()?.iter().find(|item| item["status"] == "in_progress");
    Some(Item::PlanItem(current.and_then(|item| item["step"].owned()).unwrap_or_default()))
}

/// A script's patch is reported under an id that matches no call, while the script is the latest one.
pub(super) fn attach_patch(transcript: &mut Transcript, event: &Value) {
    let latest =
        transcript.items.iter_mut().rev().find_map(|item| if let Item::Call(call) = item { Some(call) } else { None });
    let Some(call) = latest.filter(|call| event["success"] == true && matches!(call.tool.as_str(), "exec" | "wait"))
    else {
        return;
    };
    let call = Arc::make_mut(call);
    call.operations.splice(0..0, edits(&event["changes"]));
    // The patch held, whatever else in the script did not.
    if let Some(output) = &mut call.output {
        output.failed = false;
    }
}

/// From the record of what a patch did to each file.
pub(super) fn edits(changes: &Value) -> Vec<Operation> {
    let edit = |(path, change): (&String, &Value)| {
        let diff = parse_unified_diff(change["unified_diff"].text()).pop().map(|edit| edit.change);
        let change = match (change["type"].text(), diff) {
            ("add", _) => FileChange::Write { content: change["content"].text().into(), creates: true },
            ("delete", _) => FileChange::Delete,
            (_, Some(FileChange::Patch { hunks, .. })) => {
                FileChange::Patch { hunks, moved_to: change["move_path"].owned() }
            }
            _ => FileChange::Unknown,
        };
        Operation::Edit(FileEdit::new(path, change))
    };
    changes.as_object().into_iter().flatten().map(edit).collect()
}
