//! Hook calls of Claude Code, Codex, Gemini CLI and Cursor. A payload alone is enough to make a step.

use super::{Format, channel_of, claude_tools, codex, gemini_cli};
use crate::json::{Lenient, clean_escapes, digest, elapsed};
use crate::reader::is_usable_id;
use crate::tools::{self, Margins};
use crate::{Call, Item, Output, Transcript};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::HashMap;

pub(super) const FORMAT: Format = Format {
    name: "hook",
    recognises: |line| line["hook_of"].is_string() && line["payload"].is_object(),
    identify: |_| channel_of(None, "hooks"),
    switches_to: |line| Some(channel_of(session_of(&line["payload"]), "hooks")),
    interpret,
    ..Format::LINES
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    ClaudeCode,
    Codex,
    GeminiCli,
    Cursor,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::GeminiCli, Self::Cursor];

    pub fn name(self) -> &'static str {
        ["claude-code", "codex", "gemini-cli", "cursor"][self as usize]
    }
}

impl std::str::FromStr for Agent {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|agent| agent.name().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| format!("the agents with hooks are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// What a hook call is about, whatever its agent calls the event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Prompt,
    BeforeTool,
    AfterTool,
    BeforeCompaction,
    AfterCompaction,
    Stop,
    Other,
}

/// One hook call, as it is spooled and stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hook {
    #[serde(rename = "hook_of")]
    pub agent: Agent,
    /// Unix microseconds.
    pub received: i64,
    pub payload: Value,
}

fn session_of(payload: &Value) -> Option<String> {
    payload.any(&["conversation_id", "session_id"]).owned().filter(|id| is_usable_id(id))
}

impl Hook {
    /// Redacted, and without the user's address.
    pub fn read(agent: Agent, input: &[u8]) -> Result<Self, String> {
        let text = String::from_utf8_lossy(input);
        let mut payload: Value = serde_json::from_str(&clean_escapes(text.trim_start_matches('\u{feff}')))
            .map_err(|error| format!("the input is not JSON: {error}"))?;
        session_of(&payload).ok_or("the input has no `session_id`")?;
        payload.as_object_mut().map(|fields| fields.remove("user_email"));
        crate::redact_value(&mut payload);
        // Cursor also runs the hooks in Claude Code's settings.
        let agent = if payload["cursor_version"].is_string() { Agent::Cursor } else { agent };
        Ok(Self { agent, received: Timestamp::now().as_microsecond(), payload })
    }

    pub fn session(&self) -> String {
        session_of(&self.payload).unwrap_or_default()
    }

    pub fn event(&self) -> &str {
        self.payload["hook_event_name"].text().trim()
    }

    pub fn moment(&self) -> Moment {
        match self.event().to_lowercase().as_str() {
            "userpromptsubmit" | "beforeagent" | "beforesubmitprompt" => Moment::Prompt,
            "pretooluse" | "beforetool" => Moment::BeforeTool,
            "posttooluse" | "posttoolusefailure" | "aftertool" | "afterfileedit" | "aftershellexecution" => {
                Moment::AfterTool
            }
            "precompact" | "precompress" => Moment::BeforeCompaction,
            "sessionstart" if self.payload["source"] == "compact" => Moment::AfterCompaction,
            "stop" | "afteragent" => Moment::Stop,
            _ => Moment::Other,
        }
    }

    fn cwd(&self) -> Option<String> {
        self.payload["cwd"].owned().or(self.payload["workspace_roots"][0].owned())
    }

    /// The tool call that it is about; with an output if that has ended.
    pub fn call(&self) -> Call {
        let payload = &self.payload;
        let (tool, input) = match self.event() {
            "afterFileEdit" => ("Edit", json!({"file_path": payload["file_path"], "edits": payload["edits"]})),
            "afterShellExecution" => ("Shell", json!({"command": payload["command"]})),
            _ => (payload["tool_name"].text(), payload["tool_input"].clone()),
        };
        let (result, error) =
            (payload.any(&["tool_response", "tool_output", "output"]), payload.any(&["error", "error_message"]));
        let has_ended = self.moment() == Moment::AfterTool;
        let call = Call {
            id: payload["tool_use_id"].text().into(),
            tool: tool.into(),
            input,
            cwd: self.cwd(),
            ..Call::default()
        };
        match self.agent {
            Agent::ClaudeCode => Call {
                operations: claude_tools::operations(tool, &call.input, result),
                output: has_ended.then(|| claude_output(result, error)),
                label: call.input["description"].owned(),
                ..call
            },
            Agent::Codex => tools::understand(
                Call { output: has_ended.then(|| codex::output_of(result)), ..call },
                &Value::Null,
                Margins::NONE,
            ),
            Agent::GeminiCli => gemini_cli::understand(Call {
                output: has_ended.then(|| tools::output(&result["llmContent"], &result["error"])),
                ..call
            }),
            Agent::Cursor => {
                let result =
                    serde_json::from_str(result.text()).ok().filter(Value::is_object).unwrap_or_else(|| result.clone());
                tools::understand(
                    Call { output: has_ended.then(|| tools::output(&result, error)), ..call },
                    &result,
                    Margins::UNMISTAKABLE,
                )
            }
        }
    }
}

/// The hook has the structured result, and not the text that the model was shown.
fn claude_output(result: &Value, error: &Value) -> Output {
    let (mut output, file) = (tools::output(result, error), &result["file"]);
    if let Some(content) = file["content"].as_str() {
        let lines = (file["startLine"].as_u64().unwrap_or(1).min(1 << 32)..).zip(content.lines());
        output.text = lines.map(|(number, line)| format!("{number}\t{line}\n")).collect();
    } else if result["filenames"].is_array() && result["content"].is_null() {
        output.text = result["filenames"].content();
    } else if result["filePath"].is_string() || result["stdout"] == "" && result["stderr"].text().is_empty() {
        output.text.clear();
    }
    let stated = output.text.lines().next().and_then(|line| line.rsplit_once(" code ")?.1.trim().parse().ok());
    let exit_code = if output.failed { stated } else { result["backgroundTaskId"].is_null().then_some(0) };
    Output { exit_code: output.exit_code.or(exit_code), ..output }
}

fn interpret(records: Vec<Value>) -> Transcript {
    let mut hooks: Vec<Hook> = records.into_iter().filter_map(|record| serde_json::from_value(record).ok()).collect();
    hooks.sort_by_key(|hook| hook.received);
    let mut transcript =
        Transcript { format: hooks.first().map_or("", |hook| hook.agent.name()).into(), ..Transcript::default() };
    // By call id, or by tool and input until the call ends: its place among the items.
    let (mut places, mut subagents): (HashMap<String, usize>, HashMap<String, String>) = Default::default();
    for hook in &hooks {
        let (time, payload) = (Timestamp::from_microsecond(hook.received).ok(), &hook.payload);
        transcript.cwd = transcript.cwd.take().or_else(|| hook.cwd());
        match hook.moment() {
            Moment::Prompt => transcript.prompt(payload["prompt"].text(), time),
            Moment::BeforeCompaction => transcript.items.push(Item::Compaction),
            Moment::Stop => transcript.say(payload.any(&["last_assistant_message", "prompt_response"]).text(), None),
            Moment::BeforeTool | Moment::AfterTool => {
                let mut call = Call { time, ..hook.call() };
                let key =
                    if call.id.is_empty() { format!("{} {}", call.tool, digest(&call.input)) } else { call.id.clone() };
                let known = if call.id.is_empty() {
                    places.remove(&key).filter(|_| call.output.is_some())
                } else {
                    places.get(&key).copied()
                };
                if let Some(Item::Call(started)) = known.and_then(|at| transcript.items.get_mut(at)) {
                    if started.output.is_none() {
                        (started.output, started.operations) = (call.output, call.operations);
                        started.duration_ms = elapsed(started.time, time);
                    }
                    continue;
                } else if is_told_twice(&mut transcript, hook, &call) {
                    continue;
                }
                call.subagent = payload["agent_id"].owned().map(|agent| {
                    let is_free = |call: &&Call| {
                        matches!(call.operations[..], [crate::Operation::Delegate { .. }])
                            && !subagents.values().any(|id| *id == call.id)
                    };
                    let started_by = transcript.calls().filter(is_free).last().map(|call| call.id.clone());
                    subagents.entry(agent).or_insert(started_by.unwrap_or_default()).clone()
                });
                if !call.id.is_empty() || call.output.is_none() {
                    places.insert(key, transcript.items.len());
                }
                if call.id.is_empty() {
                    call.id = format!("hook-{}", hook.received);
                }
                transcript.push_call(call);
            }
            Moment::AfterCompaction | Moment::Other => {}
        }
    }
    transcript
}

/// Cursor tells of an edit or a command in an event of its own, and again in `postToolUse`.
fn is_told_twice(transcript: &mut Transcript, hook: &Hook, call: &Call) -> bool {
    use crate::Operation::{Edit, Shell};
    let Some(Item::Call(last)) = transcript.items.last_mut().filter(|_| hook.agent == Agent::Cursor) else {
        return false;
    };
    let is_other_event = !last.id.starts_with("both-") && last.id.starts_with("hook-") != call.id.is_empty();
    match (&last.operations[..], &call.operations[..]) {
        ([Edit(known)], [Edit(edit)]) if is_other_event && known.path == edit.path => {
            if call.id.is_empty() {
                last.operations.clone_from(&call.operations);
            }
        }
        ([Shell { command: known, .. }], [Shell { command, .. }]) if is_other_event && known == command => {
            if !call.id.is_empty() || last.output.is_none() {
                last.output.clone_from(&call.output);
            }
        }
        _ => return false,
    }
    last.output = last.output.take().or(call.output.clone());
    // A pair is complete, so the next event like it is another call.
    last.id = format!("both-{}", last.id);
    true
}
