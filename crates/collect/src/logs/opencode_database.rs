//! OpenCode's tables `session`, `message` and `part`, put in the shape of `opencode export`.

use super::database::{Database, Listed};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub(super) fn sessions(database: &Database) -> Result<Vec<Listed>> {
    let query = "SELECT session.id, parent_id, count(*), max(session.time_updated, max(part.time_updated))
        FROM session JOIN part ON session_id = session.id GROUP BY session.id";
    let sessions = database.rows(query, [], |row| {
        let stamp = (row.get::<_, u32>(2)?.into(), row.get(3)?);
        Ok(Listed { id: row.get(0)?, parent: row.get(1)?, cwd: None, stamp })
    })?;
    if sessions.is_empty() && database.has_table("session_message")? {
        let newer = database.rows("SELECT 1 FROM session_message WHERE type = 'assistant' LIMIT 1", [], |_| Ok(()))?;
        ensure!(newer.is_empty(), "a newer OpenCode keeps its messages in a way that this Sightline cannot read");
    }
    Ok(sessions)
}

pub(super) fn document(database: &Database, session: &str) -> Result<Value> {
    let query = "SELECT directory, title, version, revert, time_created, time_updated FROM session WHERE id = ?";
    let info = database.rows(query, [session], |row| {
        let text = |column| database.text(row, column);
        let time = json!({"created": row.get::<_, i64>(4)?, "updated": row.get::<_, i64>(5)?});
        let revert = text(3)?.map(|it| serde_json::from_str::<Value>(&it)).transpose()?;
        Ok(json!({"id": session, "directory": text(0)?, "title": text(1)?, "version": text(2)?, "revert": revert, "time": time}))
    })?;
    let query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id";
    let messages = database.rows(query, [session], |row| {
        let id: String = row.get(0)?;
        let mut info = database.object(row, 1)?;
        let query = "SELECT data FROM part WHERE message_id = ? ORDER BY id";
        let parts = database.rows(query, [&id], |part| database.object(part, 0))?;
        info["id"] = id.into();
        Ok(json!({"info": info, "parts": parts}))
    })?;
    Ok(json!({"info": info.first().context("the session is gone")?, "messages": messages}))
}
