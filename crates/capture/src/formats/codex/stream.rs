//! What `codex exec --json` prints. It names the files that a patch changed, and has neither the patch, the prompt
//! nor the working directory.

use super::{USAGE, tools};
use crate::formats::{Format, channel_of};
use crate::json::Lenient;
use crate::{Call, FileChange, FileEdit, Operation, Output, Transcript};
use serde_json::Value;
use std::collections::HashMap;

pub(crate) const FORMAT: Format = Format {
    name: "codex-stream",
    form_of: Some(super::FORMAT.name),
    recognises: |line| line["type"] == "thread.started" && line["thread_id"].is_string(),
    identify: |first| channel_of(first["thread_id"].owned(), "stream"),
    lines_repeat: true,
    interpret,
    ..Format::LINES
};

fn interpret(lines: &[Value]) -> Transcript {
    let mut transcript = Transcript::default();
    // Each run of a resumed thread numbers its items anew.
    for (run, lines) in lines.split(|line| line["type"] == "thread.started").enumerate() {
        // The last version of each item, until it has been added.
        let mut waiting: HashMap<&str, &Value> =
            lines.iter().map(|line| (line["item"]["id"].text(), &line["item"])).collect();
        for line in lines {
            match line["type"].text() {
                "item.started" | "item.updated" | "item.completed" => {
                    if let Some(item) = waiting.remove(line["item"]["id"].text()) {
                        add_item(&mut transcript, run, item);
                    }
                }
                "turn.completed" => transcript.add_usage(&line["usage"], &USAGE, ""),
                "turn.started" | "turn.failed" | "error" => {}
                unknown => transcript.count_unknown(unknown, line),
            }
        }
    }
    transcript
}

fn add_item(transcript: &mut Transcript, run: usize, item: &Value) {
    let kind = item["type"].text();
    let mut output = Output::exited(item["aggregated_output"].text(), item["exit_code"].as_i64().map(|it| it as i32));
    output.failed |= matches!(item["status"].text(), "failed" | "declined");
    let mut call = Call { id: format!("{run}-{}", item["id"].text()), tool: kind.into(), ..Call::default() };
    call.operations = match kind {
        "agent_message" => return transcript.say(item["text"].text(), None),
        "reasoning" => return transcript.think(item["text"].text(), None),
        "error" => return,
        "command_execution" => vec![Operation::Shell { command: script_of(item["command"].text()), cwd: None }],
        "file_change" => item["changes"].items().iter().map(edit).collect(),
        "mcp_tool_call" => {
            call.tool = format!("mcp__{}__{}", item["server"].text(), item["tool"].text());
            call.input = item["arguments"].clone();
            output.text = item["result"]["content"].content();
            crate::tools::of_mcp_tool(&call.tool, &call.input)
        }
        "collab_tool_call" if item["tool"] == "spawn_agent" => {
            call.child = item["receiver_thread_ids"][0].owned();
            vec![crate::doubt::delegation(item["prompt"].text(), item, &Value::Null)]
        }
        "collab_tool_call" => vec![Operation::Note("Waited for its subagents".into())],
        "web_search" => vec![Operation::Note(format!("Searched the web for {}", item["query"].text()))],
        "todo_list" => vec![Operation::Note("Updated its plan".into())],
        unknown => return transcript.count_unknown(unknown, item),
    };
    transcript.push_call(Call { output: (item["status"] != "in_progress").then_some(output), ..call });
}

fn edit(change: &Value) -> Operation {
    let content = if change["kind"] == "delete" { FileChange::Delete } else { FileChange::Unknown };
    Operation::Edit(FileEdit::new(change["path"].text(), content))
}

/// The command is one line, `bash -lc 'SCRIPT'`.
fn script_of(line: &str) -> String {
    match shlex::split(line) {
        Some(words) => tools::command_line(&words.into()),
        None => line.into(),
    }
}
