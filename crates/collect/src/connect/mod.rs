//! The settings that make an agent call Sightline's hooks and MCP server, and how they are merged in and taken out.

mod files;
mod json;
mod login;

pub use login::start_at_login;

use crate::logs::agent_folder;
use crate::setting;
use anyhow::Result;
use serde_json::{Value, json};
use sightline_capture::Agent;
use std::path::PathBuf;

/// Seconds; the hook's own deadline is well inside it.
const TIMEOUT: u32 = 5;
const NAME: &str = "sightline";

/// One thing that Sightline puts in one file.
pub struct Setting {
    pub file: PathBuf,
    content: Content,
}

enum Content {
    /// For each event, the entry to add to its list.
    Hooks(Vec<(&'static str, Value)>),
    Server(Value),
    /// A whole file of ours.
    Whole(String),
}

/// The program, and the variables without which it would find another server than this command does.
fn invocation() -> Result<(String, Vec<(&'static str, String)>)> {
    let variables = ["SIGHTLINE_DATA_DIR", "SIGHTLINE_CONFIG", "SIGHTLINE_URL"].into_iter().filter_map(|name| {
        let value = setting(name)?;
        Some((
            name,
            if name == "SIGHTLINE_URL" { value } else { std::path::absolute(value).ok()?.to_string_lossy().into() },
        ))
    });
    Ok((std::env::current_exe()?.to_string_lossy().into(), variables.collect()))
}

/// With `guide`, the verdict at which the agent is told.
pub fn settings(agent: Agent, guide: Option<&str>) -> Result<[Setting; 2]> {
    let (program, variables) = invocation()?;
    let mut words: Vec<String> = variables
        .iter()
        .map(|(name, value)| Ok(format!("{name}={}", shlex::try_quote(value)?)))
        .collect::<Result<_>>()?;
    words.extend([shlex::try_quote(&program)?.into(), "hook".into(), agent.name().into()]);
    words.extend(guide.map(|level| format!("--guide {level}")));
    let command = words.join(" ");
    let (hooks, server, events): (_, _, &[&str]) = match agent {
        Agent::ClaudeCode => (
            agent_folder(".claude").join("settings.json"),
            setting("CLAUDE_CONFIG_DIR")
                .map(PathBuf::from)
                .or_else(std::env::home_dir)
                .unwrap_or_default()
                .join(".claude.json"),
            &[
                "SessionStart",
                "UserPromptSubmit",
                "PreToolUse",
                "PostToolUse",
                "PostToolUseFailure",
                "PreCompact",
                "Stop",
            ],
        ),
        Agent::Codex => (
            agent_folder(".codex").join("hooks.json"),
            agent_folder(".codex").join("config.toml"),
            &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop"],
        ),
        Agent::GeminiCli => (
            agent_folder(".gemini").join("settings.json"),
            agent_folder(".gemini").join("settings.json"),
            &["BeforeAgent", "BeforeTool", "AfterTool", "PreCompress", "AfterAgent"],
        ),
        // Its events before a tool are permission gates, at which an observer could block the agent.
        Agent::Cursor => (
            agent_folder(".cursor").join("hooks.json"),
            agent_folder(".cursor").join("mcp.json"),
            &["postToolUse", "postToolUseFailure", "afterFileEdit", "afterShellExecution", "preCompact", "stop"],
        ),
    };
    let entry = match agent {
        Agent::Cursor => json!({"command": command}),
        _ => {
            json!({"hooks": [{"type": "command", "command": command, "timeout": if agent == Agent::GeminiCli { TIMEOUT * 1000 } else { TIMEOUT }}]})
        }
    };
    let mut mcp = json!({"command": program, "args": ["mcp"]});
    if !variables.is_empty() {
        mcp["env"] = variables.into_iter().collect();
    }
    let hooks =
        Setting { file: hooks, content: Content::Hooks(events.iter().map(|&event| (event, entry.clone())).collect()) };
    Ok([hooks, Setting { file: server, content: Content::Server(mcp) }])
}

fn is_ours(handler: &Value) -> bool {
    let command = handler["command"].as_str().unwrap_or_default();
    command.to_lowercase().contains(NAME)
        && Agent::ALL.iter().any(|agent| command.contains(&format!(" hook {}", agent.name())))
}

/// Takes our handlers out, with the groups and events that held nothing else.
fn remove_ours(hooks: &mut serde_json::Map<String, Value>) {
    let holds_ours =
        |entry: &Value| is_ours(entry) || entry["hooks"].as_array().is_some_and(|all| all.iter().any(is_ours));
    hooks.retain(|_, entries| {
        let Some(entries) = entries.as_array_mut().filter(|entries| entries.iter().any(holds_ours)) else {
            return true;
        };
        entries.retain_mut(|entry| match (holds_ours(entry), entry.get_mut("hooks").and_then(Value::as_array_mut)) {
            (true, Some(handlers)) => (handlers.retain(|it| !is_ours(it)), !handlers.is_empty()).1,
            (is_ours, _) => !is_ours,
        });
        !entries.is_empty()
    });
}

impl Setting {
    /// A file's text with this in it, or without.
    fn applied(&self, text: &str, is_wanted: bool) -> Result<String> {
        match &self.content {
            Content::Whole(whole) => Ok(if is_wanted { whole.clone() } else { String::new() }),
            Content::Server(server) if self.file.extension().is_some_and(|it| it == "toml") => {
                files::with_toml_server(text, NAME, is_wanted.then_some(server))
            }
            Content::Server(server) => json::with_member(text, "mcpServers", |servers| {
                _ = if is_wanted { servers.insert(NAME.into(), server.clone()) } else { servers.remove(NAME) };
                Ok(())
            }),
            Content::Hooks(entries) => {
                let is_new_to_cursor =
                    is_wanted && text.trim().is_empty() && entries.iter().all(|(_, entry)| entry["hooks"].is_null());
                json::with_member(if is_new_to_cursor { "{\n  \"version\": 1\n}\n" } else { text }, "hooks", |hooks| {
                    remove_ours(hooks);
                    for (event, entry) in entries.iter().filter(|_| is_wanted) {
                        let list = hooks.entry(*event).or_insert(json!([])).as_array_mut();
                        list.ok_or_else(|| anyhow::anyhow!("`hooks.{event}` is not a list"))?.push(entry.clone());
                    }
                    Ok(())
                })
            }
        }
    }

    /// As it would stand in a file of its own.
    pub fn text(&self) -> Result<String> {
        self.applied("", true)
    }

    /// Says why it could not be written, without writing.
    pub fn check(&self) -> Result<()> {
        files::edited(&self.file, |text| self.applied(text, true)).map(drop)
    }

    /// Returns whether the file changed.
    pub fn write(&self, is_wanted: bool) -> Result<bool> {
        let Some(text) = files::edited(&self.file, |text| self.applied(text, is_wanted))? else { return Ok(false) };
        files::replace(&self.file, &text, !matches!(self.content, Content::Whole(_))).map(|()| true)
    }
}
