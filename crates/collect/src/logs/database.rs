//! An agent's SQLite database, opened read-only. Each of its sessions is given as one JSON document.

use super::{Stamp, cursor_database, opencode_database};
use anyhow::{Context, Result, bail, ensure};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params, Row};
use serde_json::Value;
use sightline_capture::{MAX_DOCUMENT_BYTES, ReadError, clean_escapes};
use std::cell::Cell;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

const MAGIC: &[u8; 16] = b"SQLite format 3\0";
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum Owner {
    OpenCode,
    Cursor,
}

pub(crate) struct Database {
    pub(super) file: PathBuf,
    connection: Connection,
    owner: Owner,
    /// Of the JSON that has been read for a document.
    bytes_read: Cell<u64>,
}

pub(crate) struct Listed {
    pub id: String,
    /// The session at the top, if this is a subagent's.
    pub parent: Option<String>,
    pub cwd: Option<String>,
    pub stamp: Stamp,
}

pub(super) fn journal_of(file: &Path) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

pub(super) fn is_named_as_opencodes(file: &Path) -> bool {
    file.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.starts_with("opencode") && name.ends_with(".db"))
}

impl Database {
    pub fn is_named_as_one(file: &Path) -> bool {
        file.extension().is_some_and(|it| it == "db" || it == "vscdb")
    }

    /// By its name too, since one that has just been made has no content yet.
    pub fn is_one(file: &Path) -> bool {
        let mut start = [0; MAGIC.len()];
        let mut has_magic =
            || std::fs::File::open(file).and_then(|mut it| it.read_exact(&mut start)).is_ok() && start == *MAGIC;
        file.is_file() && (Self::is_named_as_one(file) || has_magic())
    }

    pub fn open(file: &Path) -> Result<Self> {
        let connection = connect(file)?;
        // One transaction, so that what is read belongs together.
        connection.execute_batch("BEGIN")?;
        let has = |table: &str| {
            connection.table_exists(None, table).map_err(said_once).context("the database cannot be read")
        };
        let owner = if has("cursorDiskKV")? {
            Owner::Cursor
        } else if has("session")? || is_named_as_opencodes(file) {
            Owner::OpenCode
        } else {
            bail!(ReadError::UnknownFormat)
        };
        Ok(Self { file: file.into(), connection, owner, bytes_read: Cell::default() })
    }

    /// Those with anything in them, newest first.
    pub fn sessions(&self) -> Result<Vec<Listed>> {
        let mut sessions = match self.owner {
            Owner::OpenCode => opencode_database::sessions(self),
            Owner::Cursor => cursor_database::sessions(self),
        }?;
        let parents: std::collections::HashMap<String, String> =
            sessions.iter().filter_map(|it| Some((it.id.clone(), it.parent.clone()?))).collect();
        for session in &mut sessions {
            let ancestors = std::iter::successors(parents.get(&session.id), |id| parents.get(*id));
            session.parent = ancestors.take(parents.len()).last().cloned();
        }
        sessions.sort_by_key(|session| (session.parent.is_some(), std::cmp::Reverse(session.stamp.1)));
        Ok(sessions)
    }

    pub fn document(&self, session: &str) -> Result<Value> {
        self.bytes_read.set(0);
        match self.owner {
            Owner::OpenCode => opencode_database::document(self, session),
            Owner::Cursor => cursor_database::document(self, session),
        }
    }

    pub(super) fn has_table(&self, name: &str) -> Result<bool> {
        Ok(self.connection.table_exists(None, name)?)
    }

    pub(super) fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self
            .connection
            .prepare(query)
            .map_err(said_once)
            .context("its tables are not as in the versions that Sightline knows")?;
        statement.query_and_then(values, read)?.collect::<Result<_>>().context("the database cannot be read")
    }

    /// A column that holds text, or the same as a blob.
    pub(super) fn text(&self, row: &Row<'_>, column: usize) -> Result<Option<String>> {
        let (ValueRef::Text(bytes) | ValueRef::Blob(bytes)) = row.get_ref(column)? else { return Ok(None) };
        self.bytes_read.set(self.bytes_read.get() + bytes.len() as u64);
        ensure!(self.bytes_read.get() <= MAX_DOCUMENT_BYTES, ReadError::DocumentTooLarge);
        Ok(Some(String::from_utf8_lossy(bytes).into()))
    }

    /// A row that is no JSON object becomes a mark, so that the session is known to have lost something.
    pub(super) fn object(&self, row: &Row<'_>, column: usize) -> Result<Value> {
        let parsed = self.text(row, column)?.and_then(|text| serde_json::from_str(&clean_escapes(&text)).ok());
        Ok(parsed
            .filter(Value::is_object)
            .unwrap_or_else(|| serde_json::json!({"type": sightline_capture::DAMAGED_ROW})))
    }
}

/// SQLite's errors repeat their message as their cause, and may quote the whole query.
fn said_once(error: rusqlite::Error) -> anyhow::Error {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => anyhow::anyhow!(msg),
        other => anyhow::anyhow!("{other}"),
    }
}

pub(super) fn connect(file: &Path) -> Result<Connection> {
    let connection =
        Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(LOCK_PATIENCE)?;
    Ok(connection)
}
