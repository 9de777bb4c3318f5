//! Questions across sessions: which are active, and what they touched.

use crate::columns::{column, from_json, node_id, text, variant};
use crate::{Result, Store};
use sightline_model::{LatestActivity, NodeId, RepositoryId, SessionId, SessionSummary, SymbolKind, Target, Touch};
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
    pub repository: RepositoryId,
    pub summary: SessionSummary,
    pub latest: LatestActivity,
    /// The symbols of its net change.
    pub changed: Vec<Touch>,
}

/// What sessions have done with one symbol or file.
pub struct SymbolHeat {
    pub repository: RepositoryId,
    pub symbol: Target,
    pub kind: SymbolKind,
    /// How many sessions edited it.
    pub changers: u32,
    /// That make up their net changes.
    pub edits: u32,
}

struct HeatRow {
    id: Vec<u8>,
    repository_id: String,
    name: String,
    path: String,
    kind: String,
    changers: i64,
    edits: i64,
}

impl HeatRow {
    fn read(self) -> Result<SymbolHeat> {
        Ok(SymbolHeat {
            repository: self.repository_id.into(),
            symbol: Target { id: node_id(&self.id)?, name: self.name, path: self.path },
            kind: variant(&self.kind)?,
            changers: self.changers as u32,
            edits: self.edits as u32,
        })
    }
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
            "SELECT session_id, repository_id, summary, activity FROM projections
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
                repository: head.repository_id.into(),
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

    /// Each symbol and file of a repository that agents have seen.
    pub async fn heat(&self, repository: &RepositoryId) -> Result<Vec<SymbolHeat>> {
        let query = sqlx::query_as!(
            HeatRow,
            r#"SELECT id, repository_id, name, path, kind, count(*) FILTER (WHERE attention = 'edited') AS "changers!", sum(edits) AS "edits!"
            FROM symbols JOIN touches ON symbol = id WHERE repository_id = $1 AND within(repository_id, $2) GROUP BY id"#,
            text(repository),
            self.scope()
        );
        query.fetch_all(&self.pool).await?.into_iter().map(HeatRow::read).collect()
    }

    /// The symbols that these sessions edited most often, and more than once.
    pub async fn most_reworked(&self, sessions: &[&SessionId], limit: i64) -> Result<Vec<SymbolHeat>> {
        let query = sqlx::query_as!(
            HeatRow,
            r#"SELECT id, y.repository_id, name, path, kind, count(*) AS "changers!", sum(edits) AS "edits!"
            FROM projections JOIN touches USING (session_key) JOIN symbols y ON id = symbol
            WHERE session_id = ANY($1) AND edits > 0 AND kind <> 'file' AND within(y.repository_id, $2)
            GROUP BY id HAVING sum(edits) > 1 ORDER BY sum(edits) DESC, id LIMIT $3"#,
            &column(sessions, |session| session.as_str()) as _,
            self.scope(),
            limit
        );
        query.fetch_all(&self.pool).await?.into_iter().map(HeatRow::read).collect()
    }

    /// How many of a repository's sessions have been analysed, and the sum of their revisions.
    pub async fn state_of_analyses(&self, repository: &RepositoryId) -> Result<(i64, i64)> {
        let query = sqlx::query!(
            r#"SELECT count(*) AS "sessions!", coalesce(sum(revision), 0)::bigint AS "revisions!" FROM projections WHERE repository_id = $1"#,
            text(repository)
        );
        let state = query.fetch_one(&self.pool).await?;
        Ok((state.sessions, state.revisions))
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
