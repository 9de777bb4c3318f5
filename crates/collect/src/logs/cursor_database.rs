//! Cursor's `state.vscdb`, where a chat is one `composerData:` row and a `bubbleId:` row for each message.

use super::beside::folder_of_workspace;
use super::database::{Database, Listed, connect};
use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use std::collections::HashMap;

/// A message has some seventy fields, and these tell of the work.
const KEPT: [&str; 7] = ["type", "text", "thinking", "createdAt", "capabilityType", "toolFormerData", "tokenCount"];

pub(super) fn sessions(database: &Database) -> Result<Vec<Listed>> {
    // A row that is written again gets a new rowid.
    let query = "WITH chat AS (
            SELECT substr(key, 14) AS id, rowid AS version, iif(json_valid(CAST(value AS TEXT)), CAST(value AS TEXT), '{}') AS data
            FROM cursorDiskKV
            WHERE key > 'composerData:' AND key < 'composerData;'
        ) SELECT id, data ->> '$.subagentInfo.parentComposerId', data ->> '$.workspaceIdentifier.uri.path',
            version + (SELECT total(rowid) FROM cursorDiskKV WHERE key > 'bubbleId:' || id || ':' AND key < 'bubbleId:' || id || ';'),
            CAST(coalesce(data ->> '$.lastUpdatedAt', data ->> '$.createdAt', 0) AS INTEGER)
        FROM chat WHERE coalesce(
            nullif(json_array_length(data, '$.conversation'), 0), json_array_length(data, '$.fullConversationHeadersOnly'),
            EXISTS (SELECT 1 FROM cursorDiskKV WHERE key > 'bubbleId:' || id || ':' AND key < 'bubbleId:' || id || ';')
        )";
    let mut sessions = database.rows(query, [], |row| {
        let cwd = row.get::<_, Option<String>>(2)?.map(|path| sightline_capture::path_of_uri(&path));
        Ok(Listed { id: row.get(0)?, parent: row.get(1)?, cwd, stamp: (row.get::<_, f64>(3)? as u64, row.get(4)?) })
    })?;
    if sessions.iter().any(|session| session.cwd.is_none()) {
        let mut folders = folders_by_chat(database);
        sessions.iter_mut().filter(|it| it.cwd.is_none()).for_each(|it| it.cwd = folders.remove(&it.id));
    }
    Ok(sessions)
}

/// Before Cursor 3, each workspace's own database lists its chats. Without it, a chat's paths say where it ran.
fn folders_by_chat(database: &Database) -> HashMap<String, String> {
    let of_workspace = |storage: std::fs::DirEntry| {
        let folder = folder_of_workspace(&storage.path())?;
        let query = "SELECT CAST(value AS TEXT) FROM ItemTable WHERE key = 'composer.composerData'";
        let listing: String =
            connect(&storage.path().join("state.vscdb")).ok()?.query_row(query, [], |row| row.get(0)).ok()?;
        let listing: Value = serde_json::from_str(&listing).ok()?;
        let ids = listing["allComposers"].as_array()?.iter().filter_map(|chat| chat["composerId"].as_str());
        Some(ids.map(|id| (id.to_owned(), folder.clone())).collect::<Vec<_>>())
    };
    let workspaces =
        database.file.parent().and_then(|global| global.with_file_name("workspaceStorage").read_dir().ok());
    workspaces.into_iter().flatten().flatten().filter_map(of_workspace).flatten().collect()
}

pub(super) fn document(database: &Database, session: &str) -> Result<Value> {
    let chat = object(database, &format!("composerData:{session}"))?.context("the session is gone")?;
    let list = |key: &str| chat[key].as_array().map_or(&[][..], Vec::as_slice);
    ensure!(
        chat["fullConversationHeadersOnly"].is_array() || chat["conversation"].is_array(),
        "its list of messages is damaged, or not as in the versions that Sightline knows"
    );
    let mut bubbles = Vec::new();
    for header in list("fullConversationHeadersOnly") {
        let key = format!("bubbleId:{session}:{}", header["bubbleId"].as_str().unwrap_or_default());
        let absent = || json!({"type": sightline_capture::DAMAGED_ROW});
        bubbles.push(object(database, &key)?.unwrap_or_else(absent));
    }
    // An older version keeps the messages in the chat's own row.
    let bubbles = if bubbles.is_empty() { list("conversation") } else { &bubbles };
    let bubbles: Vec<Value> = bubbles.iter().map(|bubble| slimmed(database, bubble)).collect::<Result<_>>()?;
    let about = ["name", "createdAt", "lastUpdatedAt"].map(|key| (key.to_owned(), chat[key].clone()));
    Ok(json!({"composerId": session, "about": Map::from_iter(about), "bubbles": bubbles}))
}

const BY_KEY: &str = "SELECT value FROM cursorDiskKV WHERE key = ?";

fn object(database: &Database, key: &str) -> Result<Option<Value>> {
    Ok(database.rows(BY_KEY, [key], |row| database.object(row, 0))?.pop())
}

/// With the whole file before and after an edit, which are in rows of their own.
fn slimmed(database: &Database, bubble: &Value) -> Result<Value> {
    let mut kept: Map<String, Value> =
        KEPT.iter().filter_map(|&key| Some((key.into(), bubble.get(key)?.clone()))).collect();
    let result = bubble["toolFormerData"]["result"].as_str().filter(|result| result.contains("ContentId"));
    let result: Value = result.and_then(|result| serde_json::from_str(result).ok()).unwrap_or_default();
    for side in ["before", "after"] {
        if let Some(key) = result[format!("{side}ContentId")].as_str() {
            kept.insert(side.into(), database.rows(BY_KEY, [key], |row| database.text(row, 0))?.pop().flatten().into());
        }
    }
    Ok(kept.into())
}
