//! mini-swe-agent: one JSON document, in which each reply holds one shell command.

use super::{Format, add_benchmark_prompt, between, listed, log_of, split_list};
use crate::json::{Lenient, digest};
use crate::usage::UsageFields;
use crate::{Call, Operation, Output, Transcript};
use regex::Regex;
use serde_json::{Value, json};
use std::sync::LazyLock;

pub(super) const FORMAT: Format = Format {
    name: "mini-swe-agent",
    recognises: |document| document["trajectory_format"].is_string() && document["messages"].is_array(),
    // The system message and the task are the same in every run; the first reply is not.
    identify: |document| {
        log_of(document["instance_id"].owned(), document["messages"].items().iter().take(3).map(digest).collect())
    },
    split: |document| split_list(document, "messages"),
    interpret,
    ..Format::LINES
};

const USAGE: UsageFields = UsageFields {
    input: "/prompt_tokens",
    outputs: &["/completion_tokens"],
    cache_read: "/prompt_tokens_details/cached_tokens",
    input_includes_cache: true,
    ..UsageFields::NONE
};

static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)```(?:bash|mswea_bash_command)\s*\n(.*?)\n```").expect("the pattern is a constant")
});

fn interpret(records: &[Value]) -> Transcript {
    let indexed = listed(records);
    let cwd = records.iter().find_map(|record| record["info"]["config"]["environment"]["cwd"].owned());
    let costs = records.iter().filter_map(|record| record["info"]["model_stats"]["instance_cost"].as_f64());
    let cost_usd = costs.filter(|&cost| cost > 0.0).reduce(f64::max);
    let mut transcript = Transcript { cwd: cwd.clone(), cost_usd, ..Transcript::default() };
    for (position, &(index, message)) in indexed.iter().enumerate() {
        let text = message["content"].content();
        if message["role"] == "user" && transcript.items.is_empty() {
            add_benchmark_prompt(&mut transcript, &text, None);
        } else if !["system", "user", "assistant", "tool", "exit"].contains(&message["role"].text()) {
            transcript.count_unknown(message["role"].text(), message);
        } else if message["role"] == "assistant" {
            let prose = COMMAND.replace_all(&text, "");
            let response = &message["extra"]["response"];
            transcript.add_usage(&response["usage"], &USAGE, response["model"].text());
            let as_answered = response["choices"][0]["message"].any(&["reasoning_content", "reasoning"]);
            transcript.think(message["reasoning_content"].as_str().unwrap_or(as_answered.text()), None);
            let asked = commands(message, &text, index);
            // A reply whose commands never ran has them nowhere else.
            transcript.say(if asked.is_empty() { &text } else { &prose }, None);
            let later = indexed[position + 1..].iter().map(|it| it.1).take_while(|it| it["role"] != "assistant");
            for (id, command) in asked {
                let answer = later.clone().find(|it| it["tool_call_id"].as_str().is_none_or(|answered| answered == id));
                transcript.push_call(Call {
                    id,
                    tool: "bash".into(),
                    input: json!({"command": command}),
                    operations: vec![Operation::Shell { command, cwd: None }],
                    output: answer.map(|answer| output(&answer["content"].content())),
                    time: message["extra"]["response"]["created"].time().or(message["extra"]["timestamp"].time()),
                    cwd: cwd.clone(),
                    ..Call::default()
                });
            }
        }
    }
    transcript
}

/// Native tool calls, or else the one fenced block. A reply with several blocks was refused and never ran.
fn commands(message: &Value, text: &str, index: u32) -> Vec<(String, String)> {
    let native = message["tool_calls"].items().iter().filter_map(|call| {
        let arguments: Value = serde_json::from_str(call["function"]["arguments"].text()).ok()?;
        Some((call["id"].owned()?, arguments["command"].owned()?))
    });
    let blocks: Vec<_> = COMMAND.captures_iter(text).collect();
    match &blocks[..] {
        [only] if message["tool_calls"].items().is_empty() => {
            vec![(format!("message-{index}"), only[1].trim().to_owned())]
        }
        _ => native.collect(),
    }
}

fn output(answer: &str) -> Output {
    let exit_code =
        answer.trim_start().strip_prefix("<returncode>").and_then(|rest| rest.split('<').next()?.trim().parse().ok());
    let text = match between(answer, "output_head").zip(between(answer, "output_tail")) {
        Some((head, tail)) => format!("{head}…\n{tail}"),
        None => between(answer, "output").unwrap_or(answer).to_owned(),
    };
    Output {
        printed: None,
        is_unfinished: false,
        text,
        failed: exit_code.map_or(answer.contains("timed out and has been killed"), |code| code != 0),
        exit_code,
    }
}
