//! Source records: what agents sent, after redaction. Everything else is derived from them.

use serde::{Deserialize, Serialize};

/// One log line, message or event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Unique within its source, and the same each time the record is read.
    pub id: String,
    /// Its place in the file; events have none and carry their own order.
    pub position: i64,
    /// The redacted JSON.
    pub body: String,
}

/// The records that one file or channel contributed to a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub format: String,
    pub records: Vec<Record>,
}
