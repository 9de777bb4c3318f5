//! What is known of a session beside its records: whose it is, and where its code is.

use crate::columns::{column, text};
use crate::{Result, Store};
use sightline_model::{RepositoryId, SessionId};

#[derive(Clone)]
pub struct SessionRow {
    pub id: SessionId,
    pub repository: Option<RepositoryId>,
    pub checkout: Option<String>,
    pub rev: Option<String>,
    pub ignored: Vec<String>,
    /// The subagents' and rivals' sessions that its analysis reads.
    pub reads: Vec<SessionId>,
    pub review: Option<i64>,
    /// Its own, or that of a session which its analysis reads, whichever is later.
    pub revision: i64,
    /// The revision and analysis version of its projection, if it has one.
    pub projected: Option<i64>,
    pub version: Option<i32>,
}

impl Store {
    pub async fn session(&self, id: &SessionId) -> Result<Option<SessionRow>> {
        let query = sqlx::query!(
            r#"SELECT repository_id, checkout, rev, ignored AS "ignored!", reads AS "reads!", review, revision AS "revision!",
                projected, version
            FROM session_states WHERE id = $1 AND within(repository_id, $2)"#,
            text(id),
            self.scope()
        );
        Ok(query.fetch_optional(&self.pool).await?.map(|row| SessionRow {
            id: id.clone(),
            repository: row.repository_id.map(RepositoryId::from),
            checkout: row.checkout,
            rev: row.rev,
            ignored: row.ignored,
            reads: row.reads.into_iter().map(SessionId::from).collect(),
            review: row.review,
            revision: row.revision,
            projected: row.projected,
            version: row.version,
        }))
    }

    /// The names of the tokens that sent its records. The one that began it comes first.
    pub async fn senders(&self, session: &SessionId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar!(
            r#"SELECT sender || other_senders AS "senders!" FROM sessions WHERE id = $1"#,
            session.as_str()
        );
        Ok(query.fetch_optional(&self.pool).await?.unwrap_or_default())
    }

    pub async fn may_add_to(&self, sender: &str, session: &SessionId) -> Result<bool> {
        let query = sqlx::query_scalar!(
            r#"SELECT EXISTS (SELECT FROM sessions WHERE id = $1 AND (sender = $2 OR within(repository_id, $3))) AS "may!""#,
            text(session),
            sender,
            self.scope()
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// A log may name any session as its subagent's, and gets to read those of its own sender alone.
    pub async fn have_one_sender(&self, session: &SessionId, other: &SessionId) -> Result<bool> {
        let query = sqlx::query_scalar!(
            r#"SELECT EXISTS (SELECT FROM sessions a JOIN sessions b USING (sender) WHERE a.id = $1 AND b.id = $2) AS "have!""#,
            session.as_str(),
            other.as_str()
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// Says where a session's code is, and has the session analysed again: the checkout may have more by now.
    pub async fn set_checkout(&self, session: &SessionId, checkout: Option<&str>, rev: Option<&str>) -> Result<()> {
        let query = sqlx::query!(
            "UPDATE sessions SET checkout = coalesce($2, checkout), rev = $3, revision = nextval('arrivals') WHERE id = $1",
            session.as_str(),
            checkout,
            rev
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Notes the other sessions that its analysis reads, so that their records make it stale too.
    pub async fn set_reads(&self, session: &SessionId, others: &[SessionId]) -> Result<()> {
        let others = column(others, SessionId::to_string);
        sqlx::query!("UPDATE sessions SET reads = $2 WHERE id = $1", session.as_str(), &others)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// The paths that the session touched and its repository ignores, for when the checkout is gone.
    pub async fn set_ignored(&self, session: &SessionId, paths: &[String]) -> Result<()> {
        sqlx::query!("UPDATE sessions SET ignored = $2 WHERE id = $1", session.as_str(), paths)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// The session of a trace: the first that any of its spans has named, or else the trace itself.
    pub async fn session_of_trace(&self, trace: &str, named: Option<&str>) -> Result<SessionId> {
        if let Some(session) = named {
            let query = sqlx::query!("INSERT INTO traces VALUES ($1, $2) ON CONFLICT DO NOTHING", trace, session);
            query.execute(&self.pool).await?;
        }
        let query = sqlx::query_scalar!("SELECT session_id FROM traces WHERE id = $1", trace);
        Ok(query.fetch_optional(&self.pool).await?.as_deref().unwrap_or(trace).into())
    }

    /// Drops a session that stood for a trace, unless spans have reached it beyond the `moved` that were copied on.
    pub async fn drop_stand_in(&self, trace: &SessionId, moved: usize) -> Result<()> {
        let query = sqlx::query!(
            "DELETE FROM sessions WHERE id = $1
             AND (SELECT count(*) FROM record_ids JOIN analyses ON key = session_key WHERE session_id = $1) = $2",
            trace.as_str(),
            moved as i64
        );
        query.execute(&self.pool).await?;
        Ok(())
    }
}
