//! Questions that Postgres answers from nodes and edges, with no session loaded.

use crate::columns::{column, node_id, unsigned};
use crate::{Result, Store};
use sightline_model::{NodeId, SessionId, Target};

const MAX_CALLS: i64 = 5000;

/// A file as a session left it.
#[derive(Clone, Debug, PartialEq)]
pub struct FileVersion {
    pub path: String,
    /// Absent if the session deleted it.
    pub blob: Option<String>,
}

/// A call that a session's graph has after its last step.
#[derive(Clone, Debug, PartialEq)]
pub struct KnownCall {
    pub session: SessionId,
    pub caller: Target,
    pub callee: NodeId,
    pub line: Option<u32>,
    pub confidence: f32,
}

impl Store {
    /// The files of a session's graph after a step, whose content is known; in the order of their paths.
    pub async fn file_versions(&self, session: &SessionId, step: u32) -> Result<Vec<FileVersion>> {
        let query = sqlx::query_as!(
            FileVersion,
            r#"SELECT path AS "path!", CASE WHEN NOT is_deleted THEN content END AS blob
            FROM projections JOIN nodes USING (session_key)
            WHERE session_id = $1 AND kind = 'file' AND from_step <= $2 AND (until_step IS NULL OR until_step > $2)
                AND path IS NOT NULL AND (is_deleted OR content IS NOT NULL) ORDER BY path COLLATE "C""#,
            session.as_str(),
            step.cast_signed()
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// The blobs that a session's nodes point into.
    pub async fn blobs_of(&self, session: &SessionId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar!(
            r#"SELECT DISTINCT content AS "blob!" FROM projections JOIN nodes USING (session_key)
            WHERE session_id = $1 AND content IS NOT NULL"#,
            session.as_str()
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Who calls any of these symbols, in the graph of any session; the latest session first.
    pub async fn calls_to(&self, version: i32, callees: &[NodeId]) -> Result<Vec<KnownCall>> {
        let query = sqlx::query!(
            r#"SELECT session_id, source, target, line, confidence, name, path AS "path!"
            FROM (
                SELECT session_id, session_key, active_at, source, target, line, confidence FROM edges JOIN projections USING (session_key)
                WHERE kind = 'CALLS' AND target = ANY($1) AND until_step IS NULL AND version = $2 AND within(repository_id, $3)
                ORDER BY active_at DESC LIMIT $4
            ) calls JOIN nodes USING (session_key)
            WHERE id = source AND until_step IS NULL AND path IS NOT NULL ORDER BY active_at DESC, session_id, path, line"#,
            &column(callees, NodeId::as_bytes) as _,
            version,
            self.scope(),
            MAX_CALLS
        );
        let mut calls = Vec::new();
        for row in query.fetch_all(&self.pool).await? {
            calls.push(KnownCall {
                session: row.session_id.into(),
                caller: Target { id: node_id(&row.source)?, name: row.name, path: row.path },
                callee: node_id(&row.target)?,
                line: unsigned(row.line),
                confidence: row.confidence,
            });
        }
        Ok(calls)
    }
}
