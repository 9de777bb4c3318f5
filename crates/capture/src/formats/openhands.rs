//! OpenHands' evaluation output: a whole run on each line, in which an observation names its action as its cause.

use super::{Format, add_benchmark_prompt, listed, log_of, split_list};
use crate::json::{Lenient, elapsed};
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Call, Identity, Output, Transcript};
use serde_json::{Value, json};
use std::collections::HashMap;

const USAGE: UsageFields = UsageFields {
    input: "/accumulated_token_usage/prompt_tokens",
    outputs: &["/accumulated_token_usage/completion_tokens"],
    cache_read: "/accumulated_token_usage/cache_read_tokens",
    cost_usd: "/accumulated_cost",
    input_includes_cache: true,
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "openhands",
    recognises: |run| run["instance_id"].is_string() && run["history"].is_array() && run["trajectory"].is_null(),
    identify,
    split: |mut run| {
        // The record that switches to this run has to tell it from other runs on the same instance.
        run["started"] = json!(started(&run));
        split_list(run, "history")
    },
    switches_to: |record| record["instance_id"].is_string().then(|| identify(record)),
    interpret,
    ..Format::LINES
};

fn started(run: &Value) -> String {
    run["started"].owned().or_else(|| Some(run["history"][0]["timestamp"].time()?.to_string())).unwrap_or_default()
}

fn identify(run: &Value) -> Identity {
    log_of(run["instance_id"].owned(), started(run))
}

fn interpret(records: &[Value]) -> Transcript {
    let events: Vec<&Value> = listed(records).into_iter().map(|(_, event)| event).collect();
    let results: HashMap<u32, &Value> =
        events.iter().filter_map(|&event| Some((event["cause"].number()?, event))).collect();
    let run = records.iter().rfind(|record| record["instance_id"].is_string()).unwrap_or(&Value::Null);
    let mut transcript = Transcript { commit: run["instance"]["base_commit"].owned(), ..Transcript::default() };
    transcript.add_usage(&run["metrics"], &USAGE, run["metadata"]["llm_config"]["model"].text());
    let mut cwd = None;
    // A call that could not be understood is not logged, and its error has no cause.
    let is_lone_error = |event: &Value| event["observation"] == "error" && event["cause"].is_null();
    for event in events.iter().filter(|event| event["observation"].is_null() || is_lone_error(event)) {
        let arguments = &event["args"];
        let time = event["timestamp"].time();
        match event["action"].text() {
            _ if is_lone_error(event) => transcript.add_context(event["content"].text()),
            _ if event["tool_call_metadata"].is_object() => {
                let result = event["id"].number().and_then(|id| results.get(&id).copied());
                transcript.think(arguments["thought"].text(), None);
                let duration_ms = elapsed(time, result.and_then(|result| result["timestamp"].time()));
                transcript.push_call(Call { time, duration_ms, cwd: cwd.clone(), ..call(event, result) });
                transcript.say(arguments["final_thought"].text(), None);
                cwd = result.and_then(|result| result["extras"]["metadata"]["working_dir"].owned()).or(cwd);
                transcript.cwd = transcript.cwd.take().or(cwd.clone());
            }
            "message" if event["source"] == "user" => {
                let uploaded = super::between(arguments["content"].text(), "uploaded_files");
                transcript.cwd = transcript.cwd.take().or(uploaded.map(|folder| folder.trim().to_owned()));
                add_benchmark_prompt(&mut transcript, arguments["content"].text(), time);
            }
            "message" | "finish" => transcript.say(arguments.any(&["content", "final_thought"]).text(), None),
            "condensation" => transcript.compact(arguments["summary"].text()),
            "system" | "recall" | "change_agent_state" | "condensation_request" => {}
            unknown => transcript.count_unknown(unknown, event),
        }
    }
    transcript
}

fn call(event: &Value, result: Option<&Value>) -> Call {
    let mut input = event["args"].clone();
    // Arguments that the model did not give are filled in with nulls and empty texts.
    if let Some(fields) = input.as_object_mut() {
        fields.retain(|key, value| !value.is_null() && key != "thought" && (key != "content" || *value != ""));
    }
    let output = result.map(|result| {
        // A command that is still running has -1.
        let exit_code =
            result["extras"]["metadata"]["exit_code"].as_i64().filter(|&code| code >= 0).map(|code| code as i32);
        let text = result["content"].text();
        let is_refused = result["observation"] == "error" || event["action"] != "run" && text.starts_with("ERROR");
        Output {
            printed: None,
            is_unfinished: false,
            text: text.into(),
            failed: is_refused || exit_code.is_some_and(|code| code != 0),
            exit_code,
        }
    });
    let output = output.or((event["action"] == "finish").then(Output::default));
    let call = Call {
        id: format!("event-{}", event["id"]),
        tool: event["action"].text().into(),
        input,
        output,
        ..Call::default()
    };
    tools::understand(call, &Value::Null, Margins::UNMISTAKABLE)
}
