//! The calls of agents' hooks. A payload alone is enough to make a step.

mod steps;

use super::{Format, channel_of, claude, codex, gemini, opencode};
use crate::json::{Lenient, clean_escapes};
use crate::reader::is_usable_id;
use crate::tools::{self, Margins};
use crate::{Call, Output};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) const FORMAT: Format = Format {
    name: "hook",
    recognises: |line| line["hook_of"].is_string() && line["payload"].is_object(),
    identify: |_| channel_of(None, "hooks"),
    switches_to: |line| Some(channel_of(session_of(&line["payload"]), "hooks")),
    interpret: steps::interpret,
    ..Format::LINES
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    ClaudeCode,
    Codex,
    GeminiCli,
    Cursor,
    #[serde(rename = "opencode")]
    OpenCode,
}

impl Agent {
    pub const ALL: [Self; 5] = [Self::ClaudeCode, Self::Codex, Self::GeminiCli, Self::Cursor, Self::OpenCode];

    pub fn name(self) -> &'static str {
        ["claude-code", "codex", "gemini-cli", "cursor", "opencode"][self as usize]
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
            // Gemini CLI calls this before each request to the model, whether or not it then compresses.
            "precompress" if self.payload["trigger"] == "auto" => Moment::Other,
            "precompact" | "precompress" => Moment::BeforeCompaction,
            "sessionstart" if self.payload["source"] == "compact" => Moment::AfterCompaction,
            "stop" | "afteragent" => Moment::Stop,
            _ => Moment::Other,
        }
    }

    /// The user stopped the agent, and does not want it sent back to work.
    pub fn was_aborted(&self) -> bool {
        matches!(self.payload["status"].text(), "aborted" | "error")
    }

    /// Cursor's hook says how long the text of a read was, and not what it was. `file` gives a path's text, which is
    /// taken for the result if it is that long.
    pub fn complete_read(&mut self, file: impl FnOnce(&str) -> Option<String>) {
        let result = self.payload["tool_output"].unpacked();
        let Some(length) = result["content_length"].number().filter(|_| result["content"].is_null()) else { return };
        let input = &self.payload["tool_input"];
        let Some(whole) = file(input.any(&["file_path", "path"]).as_str().unwrap_or(result["file_path"].text())) else {
            return;
        };
        let skipped = input["offset"].number().unwrap_or(1).saturating_sub(1) as usize;
        let asked_for: String = whole
            .split_inclusive('\n')
            .skip(skipped)
            .take(input["limit"].number().map_or(usize::MAX, |it| it as usize))
            .collect();
        let is_as_long = |text: &String| {
            [text.len(), text.encode_utf16().count(), text.trim_end().encode_utf16().count()]
                .contains(&(length as usize))
        };
        if is_as_long(&whole) || is_as_long(&asked_for) {
            self.payload["tool_output"] = json!({"content": crate::redact(&asked_for)});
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
        let result = payload.any(&["tool_response", "tool_output", "output"]);
        let error = payload.any(&["error", "error_message"]);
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
                operations: claude::tools::operations(tool, &call.input, result),
                output: has_ended.then(|| claude_output(result, error)),
                label: call.input["description"].owned(),
                ..call
            },
            Agent::Codex => codex::call_from_outside(call, has_ended.then_some(result)),
            Agent::GeminiCli => gemini::understand(Call {
                output: has_ended.then(|| tools::output(&result["llmContent"], &result["error"])),
                ..call
            }),
            Agent::OpenCode => {
                let part = json!({"callID": call.id, "tool": tool, "state": payload["state"]});
                Call { cwd: call.cwd, ..opencode::call(&part) }
            }
            Agent::Cursor => {
                let result = result.unpacked();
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
    let mut output = tools::output(result, error);
    let file = &result["file"];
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
    if let Some(task) = result["backgroundTaskId"].as_str() {
        output.text = format!("{}{task}.", claude::background::STARTED);
        output.is_unfinished = true;
    }
    Output { exit_code: output.exit_code.or(exit_code), ..output }
}
