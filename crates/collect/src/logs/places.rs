//! Where agents keep their logs. Naming the places reads no log.

use crate::setting;
use std::path::{Path, PathBuf};

const EDITORS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
const CLINE_AND_FORKS: [&str; 4] =
    ["saoudrizwan.claude-dev", "rooveterinaryinc.roo-cline", "kilocode.kilo-code", "zoocodeorganization.zoo-code"];

pub struct Place {
    /// As its format is named.
    pub agent: &'static str,
    /// Files, and folders of them, that are there now.
    pub paths: Vec<PathBuf>,
}

pub(crate) fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

/// An agent's own folder, such as `~/.claude`, wherever its variable has moved it.
pub(crate) fn agent_folder(agent: &str) -> PathBuf {
    let moved = |variable: &str, usual: &str| setting(variable).map_or_else(|| home().join(usual), PathBuf::from);
    match agent {
        "claude-code" => moved("CLAUDE_CONFIG_DIR", ".claude"),
        "codex" => moved("CODEX_HOME", ".codex"),
        "gemini-cli" => moved("GEMINI_CLI_HOME", "").join(".gemini"),
        "copilot-cli" => moved("COPILOT_HOME", ".copilot"),
        "pi" => moved("PI_CODING_AGENT_DIR", ".pi/agent"),
        "opencode" => moved("XDG_CONFIG_HOME", ".config").join("opencode"),
        "qwen-code" => moved("QWEN_HOME", ".qwen"),
        other => home().join(format!(".{other}")),
    }
}

fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
    glob::glob(&pattern).expect("the folder is escaped, and the rest is a constant").flatten().collect()
}

pub fn places() -> Vec<Place> {
    let own = |agent: &'static str, patterns: &[&str]| Place {
        agent,
        paths: patterns.iter().flat_map(|pattern| matching(&agent_folder(agent), pattern)).collect(),
    };
    let settings = dirs::config_dir().unwrap_or_default();
    let users = EDITORS.map(|editor| settings.join(editor).join("User"));
    let users = [&users[..], &[home().join(".vscode-server/data/User")]].concat();
    let in_editors = |pattern: &str| users.iter().flat_map(|user| matching(user, pattern)).collect::<Vec<_>>();
    let data = setting("XDG_DATA_HOME").map_or_else(|| home().join(".local/share"), PathBuf::from);

    let mut cursor = own("cursor", &["projects"]);
    cursor.paths.extend(matching(&settings, "Cursor/User/globalStorage/state.vscdb"));
    let mut cline = own("cline", &["data/tasks/*/api_conversation_history.json", "data/sessions/*/*.messages.json"]);
    for extension in CLINE_AND_FORKS {
        cline.paths.extend(in_editors(&format!("globalStorage/{extension}/tasks/*/api_conversation_history.json")));
    }
    vec![
        own("claude-code", &["projects"]),
        own("codex", &["sessions", "archived_sessions"]),
        own("gemini-cli", &["tmp"]),
        Place { agent: "opencode", paths: matching(&data, "opencode/opencode*.db") },
        own("qwen-code", &["projects"]),
        own("copilot-cli", &["session-state"]),
        Place { agent: "copilot-chat", paths: in_editors("workspaceStorage/*/chatSessions") },
        own("pi", &["sessions"]),
        cursor,
        cline,
    ]
}

/// Those of all agents.
pub fn agents_paths() -> Vec<PathBuf> {
    places().into_iter().flat_map(|place| place.paths).collect()
}
