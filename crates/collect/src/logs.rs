//! Where agents keep their logs.

use crate::setting;
use std::path::{Path, PathBuf};

/// Each agent's variable, its folder in the home folder, and the logs' place in that.
const FOLDERS: [(&str, &str, &str); 6] = [
    ("CLAUDE_CONFIG_DIR", ".claude", "projects"),
    ("CODEX_HOME", ".codex", "sessions"),
    ("", ".gemini", "tmp"),
    ("COPILOT_HOME", ".copilot", "session-state"),
    ("PI_CODING_AGENT_DIR", ".pi/agent", "sessions"),
    ("", ".cursor", "projects"),
];

/// An agent's own folder, such as `~/.claude`, wherever its variable has moved it.
pub(crate) fn agent_folder(name: &str) -> PathBuf {
    let moved = FOLDERS.iter().find(|it| it.1 == name && !it.0.is_empty()).and_then(|it| setting(it.0));
    moved.map_or_else(|| std::env::home_dir().unwrap_or_default().join(name), PathBuf::from)
}

/// Whether they exist yet or not. Naming them reads nothing.
pub fn agents_folders() -> Vec<PathBuf> {
    FOLDERS.iter().map(|(_, name, logs)| agent_folder(name).join(logs)).collect()
}

/// Cursor's transcript has its id in its name alone, and its hooks use that id.
pub fn id_in_name(log: &Path) -> Option<&str> {
    log.file_stem()?.to_str().filter(|_| log.iter().any(|part| part == "agent-transcripts"))
}

pub(crate) fn may_be_a_log(path: &Path) -> bool {
    path.extension().is_some_and(|it| ["jsonl", "json", "traj"].iter().any(|known| it.eq_ignore_ascii_case(known)))
}

/// The files at or under a path. Links to folders are not followed, and folders that cannot be read are passed over.
pub fn files_under(root: &Path) -> Vec<PathBuf> {
    let mut walker = ignore::WalkBuilder::new(root);
    walker
        .standard_filters(false)
        .filter_entry(|entry| ![".git", "node_modules"].iter().any(|name| entry.file_name() == *name));
    walker.build().flatten().map(ignore::DirEntry::into_path).filter(|path| path.is_file()).collect()
}
