//! Questions across sessions: which are active, what they touched, and what matches a search.

use crate::rows::decode;
use crate::{Result, Store};
use sightline_model::{LatestActivity, NodeId, SessionSummary, Touch};

/// A repository with its sessions counted.
pub struct RepositoryRow {
    pub id: String,
    pub name: String,
    pub sessions: i64,
    /// Its latest session that has a base.
    pub latest: String,
}

impl Store {
    /// The sessions that have had a step in the last `minutes`, latest first, each with its repository's id.
    pub async fn active_sessions(
        &self,
        version: i32,
        minutes: i32,
    ) -> Result<Vec<(String, SessionSummary, LatestActivity)>> {
        let query = "SELECT '[' || to_json(repository_id) || ',' || summary || ',' || pulse || ']'
                     FROM projections
                     WHERE version = $1 AND within(repository_id, $3) AND summary::json->>'review' IS NULL
                     AND active_at > now() - make_interval(mins => $2) ORDER BY active_at DESC LIMIT 200";
        decode(sqlx::query_scalar(query).bind(version).bind(minutes).bind(self.scope()).fetch_all(&self.pool).await?)
    }

    /// What sessions have done with any of these symbols, latest session first.
    pub async fn touches(
        &self,
        repository: &str,
        version: i32,
        symbols: &[NodeId],
    ) -> Result<Vec<(SessionSummary, Touch)>> {
        let query = "SELECT '[' || summary || ',' || json_build_object('symbol', json_build_object('id', key, 'name', name, 'path', path),
                                                                      'kind', kind, 'attention', attention, 'step', step) || ']'
                     FROM touches JOIN projections USING (session_id, repository_id)
                     WHERE repository_id = $1 AND version = $2 AND key = ANY($3) ORDER BY active_at DESC, session_id LIMIT 500";
        let keys: Vec<String> = symbols.iter().map(NodeId::to_string).collect();
        decode(sqlx::query_scalar(query).bind(repository).bind(version).bind(keys).fetch_all(&self.pool).await?)
    }

    /// Each file that agents have seen, and how many sessions changed it.
    pub async fn explored_files(&self, repository: &str) -> Result<Vec<(String, i64)>> {
        let query = "SELECT path, count(DISTINCT session_id) FILTER (WHERE attention = 'edited') FROM touches WHERE repository_id = $1 GROUP BY path";
        Ok(sqlx::query_as(query).bind(repository).fetch_all(&self.pool).await?)
    }

    /// Those that were last sent anything, the sender's own before any other.
    pub async fn latest_sessions(&self, repository: &str, sender: &str, limit: i64) -> Result<Vec<String>> {
        let query = "SELECT id FROM sessions WHERE repository_id = $1 AND review IS NULL
            ORDER BY sender = $2 DESC, changed_at DESC LIMIT $3";
        Ok(sqlx::query_scalar(query).bind(repository).bind(sender).bind(limit).fetch_all(&self.pool).await?)
    }

    /// Those whose code is known, the latest worked on first. A sender's own sessions count as its latest.
    pub async fn repositories(&self, sender: Option<&str>) -> Result<Vec<RepositoryRow>> {
        let query = "SELECT r.id, r.name, count(*), (array_agg(s.id ORDER BY s.sender = $2 DESC, active_at DESC))[1]
                     FROM repositories r JOIN sessions s ON s.repository_id = r.id JOIN projections p ON p.session_id = s.id
                     WHERE within(r.id, $1) AND EXISTS (SELECT FROM bases WHERE session_id = s.id) GROUP BY r.id ORDER BY max(active_at) DESC";
        let rows: Vec<(String, String, i64, String)> =
            sqlx::query_as(query).bind(self.scope()).bind(sender).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(id, name, sessions, latest)| RepositoryRow { id, name, sessions, latest }).collect())
    }
}
