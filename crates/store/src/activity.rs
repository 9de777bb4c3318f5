//! Questions across sessions: which are active, and what they touched.

use crate::columns::{column, from_json, node_id, text, variant};
use crate::{Result, Store};
use sightline_model::{LatestActivity, NodeId, RepositoryId, SessionId, SessionSummary, Target, Touch};
use std::collections::HashMap;

/// A repository with its sessions counted.
pub struct RepositoryRow {
    pub id: RepositoryId,
    pub name: String,
    pub sessions: i64,
    /// Its latest session that has a base.
    pub latest: SessionId,
}

pub struct ActiveSession {
    pub summary: SessionSummary,
    pub latest: LatestActivity,
    /// The symbols of its net change.
    pub changed: Vec<Touch>,
}

/// A row of `touches` with its symbol.
struct TouchRow {
    session_id: String,
    id: Vec<u8>,
    name: String,
    path: String,
    kind: String,
    attention: String,
    step: i32,
    edits: i32,
}

impl TouchRow {
    fn read(self) -> Result<(SessionId, Touch)> {
        let touch = Touch {
            symbol: Target { id: node_id(&self.id)?, name: self.name, path: self.path },
            kind: variant(&self.kind)?,
            attention: variant(&self.attention)?,
            step: self.step.cast_unsigned(),
            edits: self.edits.cast_unsigned(),
        };
        Ok((self.session_id.into(), touch))
    }
}

impl Store {
    /// The sessions that have had a step in the last `minutes`, latest first.
    pub async fn active_sessions(&self, version: i32, minutes: i32) -> Result<Vec<ActiveSession>> {
        let heads = sqlx::query!(
            "SELECT session_id, summary, activity FROM projections
             WHERE version = $1 AND within(repository_id, $3) AND active_at > now() - make_interval(mins => $2)
                AND (SELECT review FROM sessions WHERE id = session_id) IS NULL
             ORDER BY active_at DESC LIMIT 200",
            version,
            minutes,
            self.scope()
        );
        let heads = heads.fetch_all(&self.pool).await?;
        let changes = sqlx::query_as!(
            TouchRow,
            "SELECT session_id, id, name, path, kind, attention, step, edits
             FROM projections JOIN touches USING (session_key) JOIN symbols ON id = symbol
             WHERE session_id = ANY($1) AND edits > 0 ORDER BY path, name",
            &column(&heads, |head| &head.session_id) as _
        );
        let mut changed: HashMap<SessionId, Vec<Touch>> = HashMap::new();
        for row in changes.fetch_all(&self.pool).await? {
            let (session, touch) = row.read()?;
            changed.entry(session).or_default().push(touch);
        }
        let mut active = Vec::new();
        for head in heads {
            let changed = changed.remove(&head.session_id.into()).unwrap_or_default();
            active.push(ActiveSession {
                summary: from_json(&head.summary)?,
                latest: from_json(&head.activity)?,
                changed,
            });
        }
        Ok(active)
    }

    /// What sessions have done with any of these symbols, latest session first.
    pub async fn touches(&self, version: i32, symbols: &[NodeId]) -> Result<Vec<(SessionSummary, Touch)>> {
        let query = sqlx::query!(
            "SELECT session_id, summary, id, name, path, kind, attention, step, edits
             FROM touches JOIN projections p USING (session_key) JOIN symbols ON id = symbol
             WHERE symbol = ANY($2) AND version = $1 AND within(p.repository_id, $3) ORDER BY active_at DESC, session_id LIMIT 500",
            version, &column(symbols, NodeId::as_bytes) as _, self.scope()
        );
        let mut touches = Vec::new();
        for row in query.fetch_all(&self.pool).await? {
            let touch = TouchRow {
                session_id: row.session_id,
                id: row.id,
                name: row.name,
                path: row.path,
                kind: row.kind,
                attention: row.attention,
                step: row.step,
                edits: row.edits,
            };
            touches.push((from_json(&row.summary)?, touch.read()?.1));
        }
        Ok(touches)
    }

    /// Sessions on a repository that changed any of these files, latest first.
    pub async fn sessions_that_edited(&self, repository: &RepositoryId, paths: &[&str]) -> Result<Vec<SessionId>> {
        let query = sqlx::query_scalar!(
            "SELECT session_id FROM touches JOIN projections USING (session_key)
             WHERE symbol = ANY($1) AND attention = 'edited' AND within(repository_id, $2)
             GROUP BY session_id ORDER BY max(time) DESC LIMIT 50",
            &column(paths, |path| *NodeId::file(repository, path).as_bytes()) as _,
            self.scope()
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(SessionId::from).collect())
    }

    /// Each file that agents have seen, and how many sessions changed it.
    pub async fn explored_files(&self, repository: &RepositoryId) -> Result<HashMap<String, i64>> {
        let query = sqlx::query!(
            r#"SELECT path, count(DISTINCT session_key) FILTER (WHERE attention = 'edited') AS "changers!"
            FROM symbols JOIN touches ON symbol = id WHERE repository_id = $1 GROUP BY path"#,
            text(repository)
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(|file| (file.path, file.changers)).collect())
    }

    /// Those of a sender that were last sent anything.
    pub async fn latest_sessions(&self, repository: &RepositoryId, sender: &str, limit: i64) -> Result<Vec<SessionId>> {
        let query = sqlx::query_scalar!(
            "SELECT id FROM sessions WHERE repository_id = $1 AND review IS NULL AND sender = $2 ORDER BY changed_at DESC LIMIT $3",
            repository.as_str(),
            sender,
            limit
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(SessionId::from).collect())
    }

    /// Those whose code is known, the latest worked on first. A sender's own sessions count as its latest.
    pub async fn repositories(&self, sender: Option<&str>) -> Result<Vec<RepositoryRow>> {
        let query = sqlx::query_as!(
            RepositoryRow,
            r#"SELECT r.id, r.name, count(*) AS "sessions!", (array_agg(s.id ORDER BY s.sender = $2 DESC, p.active_at DESC))[1] AS "latest!"
            FROM repositories r JOIN sessions s ON s.repository_id = r.id JOIN projections p ON p.session_id = s.id
            WHERE within(r.id, $1) AND EXISTS (SELECT FROM bases WHERE session_id = s.id) GROUP BY r.id ORDER BY max(p.active_at) DESC"#,
            self.scope(),
            sender
        );
        Ok(query.fetch_all(&self.pool).await?)
    }
}
