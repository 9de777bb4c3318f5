//! SWE-agent: one document, whose steps are command lines. Its older tools act on "the open file".

use super::{Format, add_benchmark_prompt, benchmark_task, listed, log_of, split_list};
use crate::json::{Lenient, digest};
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Call, FileChange, FileEdit, Operation, Output, Replacement, Transcript};
use serde_json::{Value, json};

const USAGE: UsageFields = UsageFields {
    input: "/tokens_sent",
    outputs: &["/tokens_received"],
    cost_usd: "/instance_cost",
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "swe-agent",
    recognises: |document| document["trajectory"].is_array() && document["history"].is_array(),
    identify: |document| {
        log_of(
            None,
            digest(&json!([task(document), document["trajectory"][0]["thought"], document["trajectory"][0]["action"]])),
        )
    },
    split,
    interpret,
    ..Format::LINES
};

/// A refused edit shows in the wording alone.
const REFUSALS: [&str; 12] = [
    "Your proposed edit has introduced",
    "Your edit was not applied",
    "No replacement was performed",
    "No file open",
    "Error:",
    "ERROR:",
    "Usage:",
    "usage:",
    "Invalid `",
    "Parameter `",
    "File already exists",
    "The path ",
];

fn first_prompt(document: &Value) -> String {
    let first = document["history"].items().iter().find(|it| it["role"] == "user" && it["is_demo"] != true);
    first.map(|message| message["content"].content()).unwrap_or_default()
}

fn task(document: &Value) -> String {
    benchmark_task(&first_prompt(document))
}

/// The history, and each step's `messages` or `query`, say everything again.
fn split(mut document: Value) -> Vec<Value> {
    let prompt = first_prompt(&document);
    let Some(fields) = document.as_object_mut() else { return Vec::new() };
    fields.insert("history".into(), json!([{"role": "user", "content": prompt}]));
    for step in fields
        .get_mut("trajectory")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
    {
        step.retain(|key, _| !matches!(key.as_str(), "messages" | "query"));
    }
    split_list(document, "trajectory")
}

fn interpret(records: &[Value]) -> Transcript {
    let mut transcript = Transcript::default();
    let mut window = Window::default();
    let head = records.iter().rfind(|record| record["history"].is_array()).unwrap_or(&Value::Null);
    add_benchmark_prompt(&mut transcript, &first_prompt(head), None);
    transcript.add_usage(&head["info"]["model_stats"], &USAGE, "");
    let mut cwd = None;
    for (index, step) in listed(records) {
        let state = serde_json::from_str(step["state"].text()).unwrap_or_else(|_| step["state"].clone());
        transcript.cwd = transcript.cwd.take().or(state["working_dir"].owned());
        transcript.say(step["thought"].text(), None);
        let action = step["action"].text().trim().replace("\r\n", "\n");
        let text = step["observation"].text().replace("\r\n", "\n");
        let call = Call {
            id: format!("step-{index}"),
            cwd: std::mem::replace(&mut cwd, state["working_dir"].owned()),
            duration_ms: step["execution_time"].as_f64().map(|seconds| (seconds * 1000.0) as u64),
            output: Some(Output { text, ..Output::default() }),
            ..Call::default()
        };
        transcript.push_call(window.understand(call, &action));
    }
    transcript
}

#[derive(Default)]
struct Window {
    path: String,
    length: u32,
}

impl Window {
    fn understand(&mut self, mut call: Call, action: &str) -> Call {
        let text = call.output.take().unwrap_or_default().text;
        let tool = action.split_whitespace().next().unwrap_or_default();
        let words = shlex::split(action).unwrap_or_default();
        let word = |index: usize| words.get(index).cloned().unwrap_or_default();
        let is_refused = REFUSALS.iter().any(|start| text.trim_start().starts_with(start));
        let header = text.lines().find_map(|line| line.strip_prefix("[File: ")?.rsplit_once(" ("));
        let length_before = self.length;
        if let Some((path, rest)) = header.filter(|_| !is_refused) {
            (self.path, self.length) =
                (path.into(), rest.split(' ').next().and_then(|it| it.parse().ok()).unwrap_or(0));
        }
        let edit = |change| vec![Operation::Edit(FileEdit::new(&self.path, change))];
        (call.tool, call.input) = (tool.into(), json!({"command": action}));
        call.operations = match tool {
            "str_replace_editor" | "open" | "goto" | "scroll_up" | "scroll_down" | "find_file" | "submit" => {
                call.input = match tool {
                    "str_replace_editor" => editor_input(&words),
                    "find_file" => json!({"pattern": word(1)}),
                    "submit" => Value::Null,
                    _ => json!({"command": "view", "path": self.path, "limit": 100}),
                };
                let failed = is_refused || call.input["limit"].is_number() && header.is_none();
                let margins = Margins(if tool == "str_replace_editor" { &["\t"] } else { &[":"] });
                return tools::understand(
                    Call { output: Some(Output { failed, ..Output::of(text) }), ..call },
                    &Value::Null,
                    margins,
                );
            }
            "create" => edit(FileChange::Write { content: "\n".into(), creates: true }),
            "edit" => edit(line_edit(action).unwrap_or_else(|| {
                let all = word(3).eq_ignore_ascii_case("true");
                FileChange::Replace {
                    replacements: vec![Replacement { old: word(1), new: word(2), all }],
                    hunks: Vec::new(),
                }
            })),
            "insert" => {
                edit(FileChange::Lines { after: word(2).parse().unwrap_or(length_before), replaced: 0, text: word(1) })
            }
            "search_file" => {
                vec![Operation::Search { pattern: word(1), path: Some(words.get(2).unwrap_or(&self.path).clone()) }]
            }
            "search_dir" => vec![Operation::Search { pattern: word(1), path: None }],
            _ => {
                call.tool = "bash".into();
                vec![Operation::Shell { command: action.into(), cwd: None }]
            }
        };
        let failed = matches!(tool, "create" | "edit" | "insert") && (is_refused || header.is_none());
        let text = if tool == "search_file" { text.replace("\nLine ", "\n") } else { text };
        Call { output: Some(Output { failed, ..Output::of(text) }), ..call }
    }
}

/// `edit FIRST:LAST`, the new lines, and `end_of_edit`.
fn line_edit(action: &str) -> Option<FileChange> {
    let (line, body) = action.split_once('\n')?;
    let (first, last) = line.split_whitespace().nth(1)?.split_once(':')?;
    let after = first.parse::<u32>().ok()?.saturating_sub(1);
    let last = last.parse::<u32>().ok()?;
    Some(FileChange::Lines {
        after,
        replaced: last.saturating_sub(after),
        text: body.rsplit_once("end_of_edit").map_or(body, |it| it.0).into(),
    })
}

/// `str_replace_editor VERB PATH --NAME VALUE…`, as the object that other agents give the same tool.
fn editor_input(words: &[String]) -> Value {
    let mut input = json!({"command": words.get(1), "path": words.get(2)});
    let mut rest = words.iter().skip(3);
    while let Some(flag) = rest.next() {
        match flag.strip_prefix("--") {
            Some("view_range") => input["view_range"] = json!([rest.next(), rest.next()]),
            Some(name) => input[name] = json!(rest.next()),
            None => {}
        }
    }
    input
}
