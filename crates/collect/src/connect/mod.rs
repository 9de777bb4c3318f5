//! The settings that make an agent call Sightline's hooks and MCP server, and how they are merged in and taken out.

mod files;
mod handlers;
mod json;
mod login;

pub use login::start_at_login;

use crate::logs::{agent_folder, home};
use crate::setting;
use anyhow::Result;
use handlers::Handlers;
use serde_json::{Value, json};
use sightline_capture::Agent;
use std::path::PathBuf;

/// Seconds; the hook's own deadline is well inside it.
const TIMEOUT: u32 = 5;
const NAME: &str = "sightline";
const OPENCODE_PLUGIN: &str = include_str!("opencode-plugin.js");

/// One thing that Sightline puts in one file.
pub struct Setting {
    pub file: PathBuf,
    content: Content,
}

enum Content {
    Hooks(Handlers),
    /// An MCP server, and the key under which a JSON file lists them.
    Server(&'static str, Value),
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

/// The agents whose own folder is on this machine.
pub fn installed_agents() -> Vec<Agent> {
    Agent::ALL.into_iter().filter(|agent| agent_folder(agent.name()).is_dir()).collect()
}

/// Settings name this program by its path, which `uvx` and `pipx run` may clear away.
pub fn caveat() -> Option<&'static str> {
    let is_cached = std::env::current_exe().is_ok_and(|program| {
        [dirs::cache_dir(), Some(home().join(".cache"))].into_iter().flatten().any(|cache| program.starts_with(cache))
    });
    is_cached.then_some(
        "This copy of Sightline is in a cache, and hooks stop working when that is cleared. \
         Install it with `uv tool install` or `pipx install`, and connect again.",
    )
}

/// Writes all of them or none: an agent with hooks and no tools would be hard to explain. Gives which files changed.
pub fn write_all(settings: &[Setting], is_wanted: bool) -> Result<Vec<bool>> {
    settings.iter().try_for_each(Setting::check)?;
    settings.iter().map(|setting| setting.write(is_wanted)).collect()
}

/// What its user still has to do once an agent is connected.
pub fn next_step(agent: Agent) -> Option<&'static str> {
    (agent == Agent::Codex).then_some("Codex skips a new hook until you trust it: run /hooks there.")
}

/// Whether the agent has Sightline's hooks. It has none in a file that cannot be read.
pub fn is_connected(agent: Agent) -> bool {
    let has_hooks = |setting: Setting| files::edited(&setting.file, |text| setting.applied(text, false));
    hooks(agent, None).and_then(has_hooks).is_ok_and(|without| without.is_some())
}

/// With `guide`, the verdict at which the agent is told.
pub fn settings(agent: Agent, guide: Option<&str>) -> Result<[Setting; 2]> {
    Ok([hooks(agent, guide)?, server(agent)?])
}

fn hooks(agent: Agent, guide: Option<&str>) -> Result<Setting> {
    let (program, variables) = invocation()?;
    let mut words: Vec<String> = variables
        .iter()
        .map(|(name, value)| Ok(format!("{name}={}", shlex::try_quote(value)?)))
        .collect::<Result<_>>()?;
    words.extend([shlex::try_quote(&program)?.into(), "hook".into(), agent.name().into()]);
    words.extend(guide.map(|level| format!("--guide {level}")));
    let command = words.join(" ");
    let group = |timeout: u32| json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
    let (file, entry, events): (_, _, &[&str]) = match agent {
        Agent::ClaudeCode => (
            "settings.json",
            group(TIMEOUT),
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
            "hooks.json",
            group(TIMEOUT),
            &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop"],
        ),
        Agent::GeminiCli => (
            "settings.json",
            group(TIMEOUT * 1000),
            &["BeforeAgent", "BeforeTool", "AfterTool", "PreCompress", "AfterAgent"],
        ),
        // Its events before a tool are permission gates, at which an observer could block the agent.
        Agent::Cursor => (
            "hooks.json",
            json!({"command": command}),
            &[
                "beforeSubmitPrompt",
                "postToolUse",
                "postToolUseFailure",
                "afterFileEdit",
                "afterShellExecution",
                "preCompact",
                "stop",
            ],
        ),
        Agent::OpenCode => {
            let plugin = OPENCODE_PLUGIN.replace("\"HOOK_COMMAND\"", &json!(command).to_string());
            let file = agent_folder(agent.name()).join("plugins/sightline.js");
            return Ok(Setting { file, content: Content::Whole(plugin) });
        }
    };
    Ok(Setting {
        file: agent_folder(agent.name()).join(file),
        content: Content::Hooks(Handlers { agent, events, entry }),
    })
}

fn server(agent: Agent) -> Result<Setting> {
    let (program, mut variables) = invocation()?;
    let folder = agent_folder(agent.name());
    let file = match agent {
        Agent::ClaudeCode => setting("CLAUDE_CONFIG_DIR").map_or_else(home, PathBuf::from).join(".claude.json"),
        Agent::Codex => folder.join("config.toml"),
        Agent::GeminiCli => folder.join("settings.json"),
        Agent::Cursor => folder.join("mcp.json"),
        Agent::OpenCode => {
            Some(folder.join("opencode.jsonc")).filter(|it| it.exists()).unwrap_or(folder.join("opencode.json"))
        }
    };
    // Cursor may start a server in the home folder.
    variables.extend((agent == Agent::Cursor).then(|| ("SIGHTLINE_WORKSPACE", "${workspaceFolder}".into())));
    let (list, mut server, variables_key) = match agent {
        Agent::OpenCode => ("mcp", json!({"type": "local", "command": [program, "mcp"]}), "environment"),
        _ => ("mcpServers", json!({"command": program, "args": ["mcp"]}), "env"),
    };
    if !variables.is_empty() {
        server[variables_key] = variables.into_iter().collect();
    }
    Ok(Setting { file, content: Content::Server(list, server) })
}

impl Setting {
    /// A file's text with this in it, or without.
    fn applied(&self, text: &str, is_wanted: bool) -> Result<String> {
        match &self.content {
            Content::Whole(whole) => Ok(if is_wanted { whole.clone() } else { String::new() }),
            Content::Server(_, server) if self.file.extension().is_some_and(|it| it == "toml") => {
                files::with_toml_server(text, NAME, is_wanted.then_some(server))
            }
            Content::Server(list, server) => json::with_member(text, list, |servers| {
                match is_wanted {
                    true => json::lay_over(servers.entry(NAME).or_insert(Value::Null), server),
                    false => _ = servers.remove(NAME),
                }
                Ok(())
            }),
            Content::Hooks(handlers) => handlers.applied(text, is_wanted),
        }
    }

    /// As it would stand in a file of its own.
    pub fn text(&self) -> Result<String> {
        self.applied("", true)
    }

    /// Says why it could not be written, without writing.
    fn check(&self) -> Result<()> {
        files::edited(&self.file, |text| self.applied(text, true)).map(drop)
    }

    /// Returns whether the file changed.
    fn write(&self, is_wanted: bool) -> Result<bool> {
        let Some(text) = files::edited(&self.file, |text| self.applied(text, is_wanted))? else { return Ok(false) };
        let keeps_copy = is_wanted && !matches!(self.content, Content::Whole(_));
        files::replace(&self.file, &text, keeps_copy).map(|()| true)
    }
}
