//! OpenTelemetry traces. Tool spans follow the GenAI or OpenInference conventions, or are Claude Code's own.

pub mod events;
mod wire;

pub use wire::{Encoding, MAX_BODY_BYTES, Refusal};

use super::{Format, channel_of};
use crate::json::{Lenient, elapsed};
use crate::reader::{is_usable_id, record};
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Batch, Call, Transcript};
use serde_json::{Map, Value, json};
use sightline_model::Record;
use std::collections::{HashMap, HashSet};
use wire::Signal;

const USAGE: UsageFields =
    UsageFields { input: "/gen_ai.usage.input_tokens", outputs: &["/gen_ai.usage.output_tokens"], ..UsageFields::NONE };

const OPEN_INFERENCE_USAGE: UsageFields = UsageFields {
    input: "/llm.token_count.prompt",
    outputs: &["/llm.token_count.completion"],
    cache_read: "/llm.token_count.prompt_details.cache_read",
    cache_write: "/llm.token_count.prompt_details.cache_write",
    input_includes_cache: true,
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "otlp",
    recognises: |export| export["resourceSpans"].is_array() || export["batches"][0]["resource"].is_object(),
    identify: |_| channel_of(None, SOURCE),
    split: |export| flatten(&export),
    switches_to: |span| Some(channel_of(span.any(&["session", "trace"]).owned(), SOURCE)),
    record_id: |span| Some(format!("{}-{}", span["trace"].text(), span["span"].text())),
    interpret,
    ..Format::LINES
};

pub const SOURCE: &str = "spans";
const SESSION: [&str; 3] = ["gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id"];

/// A span from an exporter. Its session may be known only from another span of its trace, sent before or after.
pub struct Span {
    pub trace: String,
    pub session: Option<String>,
    pub record: Record,
}

impl Span {
    /// The spans that are about an agent, and how many were refused for having no ids.
    pub fn read(body: &[u8], encoding: Encoding, is_gzip: bool) -> Result<(Vec<Self>, usize), Refusal> {
        let is_about_agent = |span: &Value| {
            let mut keys = span["attributes"].as_object().into_iter().flat_map(Map::keys);
            is_tool(span)
                || keys.any(|key| {
                    key.starts_with("gen_ai.") || key.starts_with("openinference.") || SESSION.contains(&key.as_str())
                })
        };
        let spans = flatten(&wire::decode(body, Signal::Traces, encoding, is_gzip)?).into_iter();
        let (spans, refused): (Vec<_>, Vec<_>) = spans
            .partition(|it| ["trace", "span"].iter().all(|id| is_usable_id(it[id].text()) && it[id].text().len() < 65));
        let span = |span: Value| Self {
            trace: span["trace"].text().into(),
            session: span["session"].owned(),
            record: record((FORMAT.record_id)(&span).unwrap_or_default(), 0, span),
        };
        Ok((spans.into_iter().filter(is_about_agent).map(span).collect(), refused.len()))
    }

    pub fn batch(session: String, records: Vec<Record>) -> Batch {
        Batch { identity: channel_of(Some(session), SOURCE).in_format(&FORMAT), records }
    }
}

fn plain(value: &Value) -> Value {
    match (value["arrayValue"]["values"].as_array(), value["kvlistValue"]["values"].as_array()) {
        (Some(items), _) => items.iter().map(plain).collect(),
        (_, Some(pairs)) => attributes(pairs.iter()),
        _ => value.any(&["stringValue", "boolValue", "intValue", "doubleValue"]).clone(),
    }
}

fn attributes<'a>(pairs: impl Iterator<Item = &'a Value>) -> Value {
    Value::Object(pairs.map(|pair| (pair["key"].text().to_owned(), plain(&pair["value"]))).collect())
}

/// One record for each span, with the attributes of its resource and its events as its own.
fn flatten(export: &Value) -> Vec<Value> {
    let mut spans = Vec::new();
    for resource in export.any(&["resourceSpans", "batches"]).items() {
        let scopes = resource.any(&["scopeSpans", "instrumentationLibrarySpans"]).items();
        for span in scopes.iter().flat_map(|scope| scope["spans"].items()) {
            let of_events = span["events"].items().iter().flat_map(|event| event["attributes"].items());
            let pairs =
                resource["resource"]["attributes"].items().iter().chain(of_events).chain(span["attributes"].items());
            let id = |key: &str| span[key].text().trim().to_lowercase();
            let code = &span["status"]["code"];
            let time = |key: &str| span[key].time().map(|time| time.to_string());
            spans.push(json!({
                "trace": id("traceId"), "span": id("spanId"), "parent": id("parentSpanId"), "name": span["name"],
                "start": time("startTimeUnixNano"), "end": time("endTimeUnixNano"), "attributes": attributes(pairs),
                "error": (*code == 2 || code.text().to_uppercase().ends_with("ERROR")).then(|| span["status"]["message"].owned().unwrap_or("failed".into())),
            }));
        }
    }
    let named = |span: &Value| span["attributes"].any(&SESSION).owned().filter(|id| is_usable_id(id));
    let sessions: HashMap<String, String> =
        spans.iter().filter_map(|it| Some((it["trace"].owned()?, named(it)?))).collect();
    for span in &mut spans {
        span["session"] = json!(named(span).or_else(|| sessions.get(span["trace"].text()).cloned()));
    }
    spans
}

fn has_kind(span: &Value, kinds: &[&str]) -> bool {
    let stated = ["gen_ai.operation.name", "openinference.span.kind"].map(|key| span["attributes"][key].text().trim());
    stated.iter().any(|stated| kinds.iter().any(|kind| kind.eq_ignore_ascii_case(stated)))
}

fn is_tool(span: &Value) -> bool {
    has_kind(span, &["execute_tool", "tool", "tool_call"]) || span["name"] == "claude_code.tool"
}

/// The text of the last message by `role`, in GenAI's list or in OpenInference's numbered attributes.
fn last_message(attributes: &Value, side: &str, role: &str) -> String {
    let messages = attributes[format!("gen_ai.{side}.messages")].unpacked();
    let listed = messages.items().iter().rfind(|message| message["role"] == role).map(|message| {
        let said = message["parts"].items().iter().filter(|part| matches!(part["type"].text(), "text" | "reasoning"));
        said.map(|part| part["content"].text()).collect::<Vec<_>>().join("\n")
    });
    let field = |index: usize, name: &str| &attributes[format!("llm.{side}_messages.{index}.message.{name}")];
    let numbered =
        || (0..).take_while(|&it| field(it, "role").is_string()).filter(|&it| field(it, "role") == role).last();
    listed.or_else(|| field(numbered()?, "content").owned()).unwrap_or_default()
}

fn interpret(spans: &[Value]) -> Transcript {
    let mut spans: Vec<&Value> = spans.iter().collect();
    spans
        .sort_by_cached_key(|span| (span["start"].time(), std::cmp::Reverse(span["end"].time()), span["span"].owned()));
    let by_id: HashMap<&str, &Value> = spans.iter().map(|&span| (span["span"].text(), span)).collect();
    let call_id = |span: &Value| {
        span["attributes"]
            .any(&["gen_ai.tool.call.id", "gen_ai.tool.call_id", "tool.id", "tool_use_id"])
            .owned()
            .unwrap_or_else(|| span["span"].text().into())
    };
    let mut transcript = Transcript::default();
    let mut called = HashSet::new();
    let mut last_prompt = String::new();
    for &span in &spans {
        let attributes = &span["attributes"];
        let time = span["start"].time();
        let above = std::iter::successors(Some(span), |it| by_id.get(it["parent"].text()).copied()).skip(1).take(100);
        let subagent = above.into_iter().find(|it| is_tool(it)).map(call_id);
        transcript.cwd = transcript.cwd.take().or(attributes.any(&["process.working_directory", "cwd"]).owned());
        if !is_tool(span) {
            let task =
                attributes["input.value"].owned().filter(|it| span["parent"] == "" && !it.starts_with(['{', '[']));
            let prompt =
                task.or(attributes["user_prompt"].owned()).unwrap_or_else(|| last_message(attributes, "input", "user"));
            if subagent.is_none() && !prompt.is_empty() && prompt != last_prompt {
                transcript.prompt(&prompt, time);
                last_prompt = prompt;
            }
            // An agent's span repeats what the model's spans inside it say.
            if has_kind(span, &["chat", "generate_content", "text_completion", "llm"]) {
                add_usage(&mut transcript, attributes);
                transcript.say(&last_message(attributes, "output", "assistant"), subagent);
            }
        } else if called.insert(call_id(span)) {
            transcript.push_call(Call {
                id: call_id(span),
                subagent,
                time,
                duration_ms: elapsed(time, span["end"].time()),
                ..call(span)
            });
        }
    }
    transcript
}

fn add_usage(transcript: &mut Transcript, attributes: &Value) {
    let model = attributes.any(&["gen_ai.response.model", "gen_ai.request.model", "llm.model_name"]).text();
    match USAGE.read(attributes, model).or_else(|| OPEN_INFERENCE_USAGE.read(attributes, model)) {
        Some(spent) => transcript.items.push(spent),
        None => transcript.add_unsplit_tokens(attributes["llm.token_count.total"].as_u64()),
    }
}

fn call(span: &Value) -> Call {
    let attributes = &span["attributes"];
    if has_kind(span, &["tool_call"]) {
        return call_of_gemini(span);
    }
    let mut input = attributes
        .any(&["gen_ai.tool.call.arguments", "input.value", "gcp.vertex.agent.tool_call_args", "tool_input"])
        .unpacked();
    if input.is_null() && !attributes.any(&["file_path", "full_command"]).is_null() {
        input = json!({"file_path": attributes["file_path"], "command": attributes["full_command"]});
    }
    let raw = attributes.any(&[
        "gen_ai.tool.call.result",
        "output.value",
        "gcp.vertex.agent.tool_response",
        "output",
        "content",
    ]);
    // A file that holds JSON is still the text that was read.
    let is_wrapped = |it: &Value| !it.any(&["content", "output", "stdout", "entity_name"]).is_null();
    let result = Some(raw.unpacked()).filter(is_wrapped).unwrap_or_else(|| raw.clone());
    let tool = attributes.any(&["gen_ai.tool.name", "tool.name", "tool_name"]).owned();
    let call = Call {
        tool: tool.unwrap_or_else(|| span["name"].text().trim_start_matches("execute_tool ").into()),
        output: Some(tools::output(&result, &span["error"])),
        result_is_unknown: result.is_null(),
        input,
        ..Call::default()
    };
    tools::understand(call, &result, Margins::UNMISTAKABLE)
}

/// Gemini CLI's span has its own records of the request and of the finished call, where prompts may be logged.
fn call_of_gemini(span: &Value) -> Call {
    let attributes = &span["attributes"];
    let finished = attributes["gen_ai.output.messages"].unpacked();
    let response = &finished["response"]["responseParts"][0]["functionResponse"]["response"];
    let error = if response["error"].is_null() { &span["error"] } else { &response["error"] };
    super::gemini::understand(Call {
        tool: attributes["gen_ai.tool.name"].text().into(),
        input: attributes["gen_ai.input.messages"].unpacked()["args"].clone(),
        output: Some(tools::output(&response["output"], error)),
        result_is_unknown: response.is_null(),
        ..Call::default()
    })
}
