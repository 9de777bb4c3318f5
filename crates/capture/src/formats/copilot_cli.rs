//! Copilot CLI: `{type, data}` events, in which a tool's start and completion pair by id.

use super::{Format, INTERRUPTED, by_time, log_of};
use crate::json::{Lenient, elapsed, number_after};
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Call, Item, Output, Transcript};
use serde_json::Value;
use std::collections::{HashMap, HashSet};

const USAGE: UsageFields = UsageFields {
    input: "/input/tokenCount",
    outputs: &["/output/tokenCount"],
    cache_read: "/cache_read/tokenCount",
    cache_write: "/cache_write/tokenCount",
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "copilot-cli",
    recognises: |line| {
        line["data"].is_object() && matches!(line["type"].text(), "session.start" | "tool.execution_start")
    },
    identify: |first| log_of(first["data"]["sessionId"].owned(), first["id"].text().into()),
    record_id: |line| line["id"].owned(),
    interpret,
    ..Format::LINES
};

const FAMILIES: [&str; 9] =
    ["session", "system", "assistant", "tool", "subagent", "hook", "permission", "skill", "user"];

fn interpret(lines: &[Value]) -> Transcript {
    let completions = lines.iter().filter(|line| line["type"] == "tool.execution_complete");
    let results: HashMap<&str, &Value> = completions.map(|line| (line["data"]["toolCallId"].text(), line)).collect();
    let mut transcript = Transcript::default();
    let mut called = HashSet::new();
    for (time, line) in by_time(lines) {
        let data = &line["data"];
        let subagent = data["parentToolCallId"].owned();
        match line["type"].text() {
            "session.start" => {
                let context = &data["context"];
                (transcript.cwd, transcript.branch) = (context["cwd"].owned(), context["branch"].owned());
                transcript.commit = context["headCommit"].owned();
            }
            "session.compaction_complete" | "session.truncation" => transcript.items.push(Item::Compaction),
            "session.shutdown" => match data["modelMetrics"].as_object() {
                Some(models) if models.values().any(|it| it["tokenDetails"].is_object()) => {
                    models.iter().for_each(|(model, it)| transcript.add_usage(&it["tokenDetails"], &USAGE, model))
                }
                _ => transcript.add_usage(&data["tokenDetails"], &USAGE, data["currentModel"].text()),
            },
            "abort" => transcript.interrupt(INTERRUPTED),
            "user.message" if subagent.is_none() => transcript.prompt(data["content"].text(), time),
            "assistant.reasoning" => transcript.think(data.any(&["content", "reasoningText"]).text(), subagent),
            "assistant.message" => {
                transcript.think(data["reasoningText"].text(), subagent.clone());
                transcript.say(data["content"].text(), subagent);
            }
            "tool.execution_start" if called.insert(data["toolCallId"].text()) => {
                let result = results.get(data["toolCallId"].text());
                let call = Call {
                    id: data["toolCallId"].text().into(),
                    tool: data["toolName"].text().into(),
                    input: data["arguments"].clone(),
                    output: result.map(|result| output(&result["data"])),
                    duration_ms: elapsed(time, result.and_then(|result| result["timestamp"].time())),
                    time,
                    subagent,
                    ..Call::default()
                };
                transcript.push_call(tools::understand(call, &Value::Null, Margins(&[". "])));
            }
            kind if FAMILIES.contains(&kind.split('.').next().unwrap_or_default()) => {}
            unknown => transcript.count_unknown(unknown, data),
        }
    }
    transcript.lost_calls = results.keys().filter(|id| !called.contains(*id)).count();
    transcript
}

fn output(data: &Value) -> Output {
    let mut output = tools::output(&data["result"]["content"], &data["error"]);
    let footer = output.text.rfind('<').filter(|_| output.text.ends_with('>'));
    if let Some((start, code)) =
        footer.and_then(|start| Some((start, number_after(&output.text[start..], "exit code")?)))
    {
        output.text.truncate(start);
        output.exit_code = Some(code);
    }
    Output { failed: data["success"] == false || output.exit_code.is_some_and(|code| code != 0), ..output }
}
