//! What a log's place, and the files beside it, add to it.

use super::{AIDER_HISTORY, files_under, may_be_a_log};
use serde_json::Value;
use sightline_capture::{Identity, Whereabouts, path_of_uri, side_files};
use sightline_model::Record;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// Enough for a test runner's summary and its list of failures.
const SIDE_FILE_ENDING_BYTES: u64 = 16 << 10;
/// Codex files a subagent's log among all others, by the time at which it began.
const LATER_LOGS_TO_TRY: usize = 500;

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn json(file: &Path) -> Option<Value> {
    serde_json::from_str(&sightline_code::decode(&std::fs::read(file).ok()?)?).ok()
}

/// The folder that an editor's `workspaceStorage/HASH` belongs to.
pub(super) fn folder_of_workspace(storage: &Path) -> Option<String> {
    json(&storage.join("workspace.json"))?["folder"].as_str().map(path_of_uri)
}

pub(super) fn whereabouts(file: &Path) -> Whereabouts {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let above = |levels: usize| file.ancestors().nth(levels).unwrap_or(Path::new("/"));
    let gemini_root = |project: &Path| Some(std::fs::read_to_string(project.join(".project_root")).ok()?.trim().into());
    let mut found = Whereabouts::default();
    match (name(above(2)), name(above(1)), name(&file)) {
        (.., AIDER_HISTORY) => found.cwd = above(1).to_str().map(str::to_owned),
        (_, task, "api_conversation_history.json") => found.id = Some(task.into()),
        (_, session, messages) if messages.ends_with(".messages.json") => {
            found.cwd = json(&above(1).join(format!("{session}.json"))).and_then(|it| Some(it["cwd"].as_str()?.into()))
        }
        (_, "chatSessions", _) => found.cwd = folder_of_workspace(above(2)),
        (_, "chats", _) => found.cwd = gemini_root(above(2)),
        ("chats", parent, _) => {
            found.parent = Some(parent.into());
            found.cwd = gemini_root(above(3));
        }
        // Cursor's transcript has its id in its name alone, and its hooks use that id.
        _ if file.iter().any(|part| part == "agent-transcripts") => {
            found.id = file.file_stem().and_then(|stem| stem.to_str()).map(str::to_owned)
        }
        _ => {}
    }
    found
}

/// A subagent shares the folder of its session.
pub(super) fn side_folder(log: &Path) -> Option<PathBuf> {
    let of_subagent = log.ancestors().find(|folder| name(folder) == "subagents").and_then(Path::parent);
    let session = of_subagent.map_or_else(|| log.with_extension(""), Path::to_owned);
    Some(session.join(side_files::FOLDER)).filter(|folder| folder.is_dir())
}

/// A record for each side file that these records point to. One that the agent has cleared away is left out.
pub(super) fn side_files(log: &Path, records: &[Record]) -> Vec<Record> {
    let Some(folder) = side_folder(log) else { return Vec::new() };
    let ending = |name: &str| {
        let mut file = File::open(Some(folder.join(name)).filter(|it| it.is_file())?).ok()?;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(SIDE_FILE_ENDING_BYTES))).ok()?;
        file.take(SIDE_FILE_ENDING_BYTES).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    let of_record = |record: &Record| {
        let name = side_files::named_in(&record.body)?;
        Some(side_files::record(name, &ending(name)?, record.position))
    };
    records.iter().filter_map(of_record).collect()
}

/// The files that may hold the steps of a log's subagents.
pub(super) fn possible_subagents(log: &Path, identity: &Identity) -> Vec<PathBuf> {
    let Ok(log) = std::path::absolute(log) else { return Vec::new() };
    let folder = log.parent().unwrap_or(&log);
    let id = identity.own_id.as_deref().filter(|id| !id.contains('/')).unwrap_or_default();
    let place = match identity.format.as_str() {
        "codex" if name(&log).starts_with("rollout-") => {
            folder.ancestors().take(4).find(|it| name(it) == "sessions").unwrap_or(folder).into()
        }
        "gemini-cli" => folder.join(id),
        "qwen-code" => folder.with_file_name("subagents").join(id),
        _ => log.with_extension("").join("subagents"),
    };
    let mut files = if id.is_empty() { Vec::new() } else { files_under(&place) };
    let began = name(&log).get(.."rollout-2026-01-01T00-00-00".len()).filter(|it| it.starts_with("rollout-"));
    let is_later = |file: &Path| began.is_none_or(|began| name(file).starts_with("rollout-") && name(file) >= began);
    files.retain(|file| may_be_a_log(file) && is_later(file) && *file != log);
    files.sort_by(|one, other| name(one).cmp(name(other)));
    files.truncate(LATER_LOGS_TO_TRY);
    files
}
