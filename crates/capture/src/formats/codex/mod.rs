//! Codex: `{timestamp, type, payload}` lines. `response_item`s are what the model saw; `event_msg`s repeat much of it.

mod output;
mod script;
mod tools;

use super::{Format, by_time, log_of};
use crate::json::{Lenient, digest, elapsed};
use crate::usage::UsageFields;
use crate::{Call, Item, Transcript};
use serde_json::Value;
use std::collections::{HashMap, HashSet};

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
    identify: |first| {
        let started = first["payload"]["timestamp"].time().map_or_else(|| digest(first), |time| time.to_string());
        log_of(first["payload"]["id"].owned().filter(|_| first["type"] == "session_meta"), started)
    },
    interpret,
    ..Format::LINES
};

fn interpret(lines: Vec<Value>) -> Transcript {
    let lines = by_time(&lines);
    let of_type =
        |suffix: &'static str| lines.iter().filter(move |(_, line)| line["payload"]["type"].text().ends_with(suffix));
    let outputs: HashMap<&str, _> = of_type("_output")
        .map(|&(time, it)| (it["payload"]["call_id"].text(), (time, &it["payload"]["output"])))
        .collect();
    // Without these, prompts have to be told from the context that Codex sends in the user's name.
    let has_prompt_events = of_type("user_message").next().is_some();

    let (mut transcript, mut tools, mut called) = (Transcript::default(), tools::Tools::default(), HashSet::new());
    let (mut cwd, mut fork, mut inherited) = (None, None, false);
    for &(time, line) in &lines {
        let payload = &line["payload"];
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
            }
            ("turn_context", _) => cwd = payload["cwd"].owned().or(cwd),
            ("event_msg", "token_count") => {
                transcript.tokens = payload["info"]["total_token_usage"]["total_tokens"].as_u64().or(transcript.tokens);
            }
            ("compacted", _) => transcript.items.push(Item::Compaction),
            ("event_msg", "user_message") => {
                transcript.items.push(Item::Prompt { text: payload["message"].text().trim().into(), time })
            }
            ("event_msg", "patch_apply_end") if !called.contains(payload["call_id"].text()) => {
                tools::attach_patch(&mut transcript, payload)
            }
            ("response_item", "message") => match (payload["role"].text(), payload["content"].content()) {
                ("assistant", text) => transcript.items.extend(Item::statement(&text, None)),
                ("user", text) if !has_prompt_events && !text.starts_with('<') && !text.starts_with("# AGENTS.md") => {
                    transcript.items.push(Item::Prompt { text, time });
                }
                ("user" | "developer" | "system", _) => {}
                (unknown, _) => transcript.count_unknown(unknown, payload),
            },
            ("response_item", "reasoning") => {
                transcript.items.extend(Item::statement(&payload["summary"].content(), None))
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
                    transcript.push_call(call);
                }
            }
            ("response_item", kind)
                if !kind.ends_with("_output") && !matches!(kind, "ghost_snapshot" | "compaction") =>
            {
                transcript.count_unknown(kind, payload)
            }
            ("session_meta" | "event_msg" | "response_item" | "world_state", _) => {}
            (unknown, _) => transcript.count_unknown(unknown, payload),
        }
    }
    let totals =
        of_type("token_count").map(|(_, it)| &it["payload"]["info"]["total_token_usage"]).rfind(|it| it.is_object());
    transcript.add_usage(totals.unwrap_or(&Value::Null), &USAGE);
    transcript.cwd = transcript.cwd.or(cwd);
    transcript.lost_calls = outputs.keys().filter(|id| !id.is_empty() && !called.contains(**id)).count();
    transcript
}

/// A result as its hooks give it.
pub(super) fn output_of(result: &Value) -> crate::Output {
    if result.is_object() { crate::tools::output(result, &Value::Null) } else { output::unwrap(result).output }
}
