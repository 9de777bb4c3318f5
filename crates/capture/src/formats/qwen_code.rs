//! Qwen Code: lines that form a tree as Claude Code's do, with Gemini's messages in them.

use super::{Format, claude, gemini};
use crate::json::{Lenient, elapsed};
use crate::prompts::Branches;
use crate::usage::UsageFields;
use crate::{Call, Item, Transcript, tools};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

const USAGE: UsageFields = UsageFields {
    input: "/promptTokenCount",
    outputs: &["/candidatesTokenCount"],
    cache_read: "/cachedContentTokenCount",
    input_includes_cache: true,
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "qwen-code",
    recognises: |line| {
        (claude::FORMAT.recognises)(line)
            && (line["message"]["parts"].is_array() || line.get("systemPayload").is_some())
    },
    identify: claude::identify,
    record_id: |line| line["uuid"].owned(),
    has_subagents_apart: true,
    interpret,
    ..Format::LINES
};

fn parts(line: &Value) -> &[Value] {
    line["message"]["parts"].items()
}

fn interpret(lines: &[Value]) -> Transcript {
    let responses = lines.iter().flat_map(|line| parts(line).iter().map(move |part| (&part["functionResponse"], line)));
    let results: HashMap<&str, (&Value, &Value)> =
        responses.filter_map(|(response, line)| Some((response["id"].as_str()?, (response, line)))).collect();
    let mut transcript = Transcript::default();
    let mut called = HashSet::new();
    let mut branches = Branches::default();
    for line in lines {
        let time = line["timestamp"].time();
        transcript.cwd = transcript.cwd.or_else(|| line["cwd"].owned());
        transcript.branch = transcript.branch.or_else(|| line["gitBranch"].owned());
        transcript.version = line["version"].owned().or(transcript.version);
        match (line["type"].text(), line["subtype"].text()) {
            ("user", "" | "mid_turn_user_message") => {
                branches.begin_turn(&mut transcript, line, time);
                gemini::prompt(&mut transcript, &gemini::joined(&line["message"]["parts"]), line["uuid"].text(), time);
            }
            ("assistant", _) => {
                transcript.add_usage(&line["usageMetadata"], &USAGE, line["model"].text());
                for part in parts(line) {
                    match part["thought"] == true {
                        true => transcript.think(part["text"].text(), None),
                        false => transcript.say(part["text"].text(), None),
                    }
                    if let Some(id) = part["functionCall"]["id"].as_str().filter(|id| called.insert(*id)) {
                        transcript.push_call(call(&part["functionCall"], time, results.get(id).copied()));
                    }
                }
            }
            // It follows the line that the next prompt would have, so it starts the new branch.
            ("system", "rewind") => branches.begin_turn(&mut transcript, line, time),
            ("system", "chat_compression") => transcript.items.push(Item::Compaction),
            ("system", "custom_title") => transcript.title = line["systemPayload"]["customTitle"].owned(),
            ("user" | "system" | "tool_result", _) => {}
            (unknown, _) => transcript.count_unknown(unknown, line),
        }
    }
    transcript.lost_calls = results.keys().filter(|id| !called.contains(*id)).count();
    transcript
}

fn call(request: &Value, time: Option<Timestamp>, result: Option<(&Value, &Value)>) -> Call {
    let output = |(response, _): (&Value, &Value)| {
        tools::output(&response["response"]["output"], &response["response"]["error"])
    };
    let line = result.map_or(&Value::Null, |(_, line)| line);
    let call = Call {
        id: request["id"].text().into(),
        tool: request["name"].text().into(),
        input: request["args"].clone(),
        output: result.map(output),
        duration_ms: elapsed(time, line["timestamp"].time()),
        time,
        ..Call::default()
    };
    gemini::with_displayed_edit(gemini::understand(call), &line["toolCallResult"]["resultDisplay"])
}
