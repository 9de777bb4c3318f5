//! Deleting, rebuilding and counting.

use crate::columns::column;
use crate::{News, Result, Store, audit};
use sightline_model::{AuditAction, RepositoryId, SessionId};
use std::collections::BTreeSet;

const MAX_IDLE_DAYS: u32 = 100_000;

pub struct Totals {
    pub sessions: i64,
    pub waiting: i64,
    /// How long the session that has waited longest has had records that are not analysed.
    pub lag_seconds: f64,
}

impl Store {
    /// With the contents that no other session or correction uses. Corrections about code stay: they are the repository's.
    pub async fn delete_sessions(&self, by: &str, sessions: &[SessionId]) -> Result<()> {
        let sessions = column(sessions, SessionId::to_string);
        let mut transaction = self.pool.begin().await?;
        // An analysis that is under way finishes first.
        let lock =
            sqlx::query!("SELECT FROM analyses WHERE session_id = ANY($1) ORDER BY session_id FOR UPDATE", &sessions);
        lock.execute(&mut *transaction).await?;
        let delete = sqlx::query!(
            r#"WITH notes AS (DELETE FROM corrections WHERE session_id = ANY($1) AND kind IN ('step_note', 'outcome')
                AND NOT EXISTS (SELECT FROM corrections undo WHERE undo.undoes = corrections.id)),
            traces AS (DELETE FROM traces WHERE session_id = ANY($1)),
            instances AS (DELETE FROM instances WHERE session_id = ANY($1)),
            uses AS (DELETE FROM uses WHERE session_id = ANY($1))
            DELETE FROM sessions WHERE id = ANY($1) RETURNING id, repository_id"#,
            &sessions
        );
        let gone = delete.fetch_all(&mut *transaction).await?;
        audit::record(&mut transaction, by, AuditAction::DeletedSession, &column(&gone, |row| row.id.clone())).await?;
        transaction.commit().await?;
        for repository in BTreeSet::from_iter(gone.into_iter().filter_map(|row| row.repository_id)) {
            self.sweep(&repository.into()).await?;
        }
        self.announce(&News::Deleted).await
    }

    /// Removes the trees, contents, facts and symbols of a repository that nothing refers to.
    async fn sweep(&self, repository: &RepositoryId) -> Result<()> {
        let repository = repository.as_str();
        let statements = [
            sqlx::query!("SELECT FROM pg_advisory_xact_lock(hashtext($1))", repository),
            sqlx::query!(
                "WITH RECURSIVE used AS (
                    SELECT tree_id AS id FROM bases JOIN sessions ON sessions.id = session_id WHERE repository_id = $1
                    UNION SELECT unnest(subtrees) FROM trees JOIN used USING (id) WHERE repository_id = $1
                 )
                 DELETE FROM trees WHERE repository_id = $1 AND NOT EXISTS (SELECT FROM used WHERE used.id = trees.id)",
                repository
            ),
            sqlx::query!(
                "WITH used AS (
                    SELECT unnest(blobs) AS blob FROM trees WHERE repository_id = $1
                    UNION SELECT content FROM projections JOIN nodes USING (session_key) WHERE repository_id = $1
                    UNION SELECT jsonb_path_query(body, 'strict $.**.content') #>> '{}' FROM corrections WHERE repository_id = $1
                 ), facts AS (DELETE FROM facts WHERE repository_id = $1 AND NOT EXISTS (SELECT FROM used WHERE used.blob = facts.blob))
                 DELETE FROM contents WHERE repository_id = $1 AND NOT EXISTS (SELECT FROM used WHERE used.blob = contents.blob)",
                repository
            ),
            sqlx::query!(
                "DELETE FROM symbols WHERE repository_id = $1 AND NOT EXISTS (SELECT FROM touches WHERE symbol = symbols.id)",
                repository
            ),
        ];
        let mut transaction = self.pool.begin().await?;
        for statement in statements {
            statement.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Those that nothing has been sent to for this long.
    pub async fn sessions_idle_for(&self, days: u32) -> Result<Vec<SessionId>> {
        let query = sqlx::query_scalar!(
            "SELECT id FROM sessions WHERE changed_at < now() - make_interval(days => $1)",
            days.min(MAX_IDLE_DAYS).cast_signed()
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(SessionId::from).collect())
    }

    /// Has every session analysed again, with every row written anew. Returns how many there are.
    pub async fn rebuild(&self) -> Result<u64> {
        let mut transaction = self.pool.begin().await?;
        let statements = [
            sqlx::query!("SELECT FROM analyses ORDER BY session_id FOR NO KEY UPDATE"),
            sqlx::query!("SELECT FROM analyses, forget_projection(key)"),
            sqlx::query!("WITH facts AS (DELETE FROM facts) DELETE FROM projections"),
        ];
        for statement in statements {
            statement.execute(&mut *transaction).await?;
        }
        let queue = sqlx::query!(
            "UPDATE sessions SET revision = nextval('arrivals') WHERE id IN (SELECT id FROM sessions ORDER BY id FOR NO KEY UPDATE)"
        );
        let sessions = queue.execute(&mut *transaction).await?.rows_affected();
        self.announce_in(&mut *transaction, &News::Deleted).await?;
        transaction.commit().await?;
        Ok(sessions)
    }

    pub async fn totals(&self, version: i32) -> Result<Totals> {
        let query = sqlx::query_as!(
            Totals,
            r#"SELECT count(*) AS "sessions!", count(*) FILTER (WHERE is_stale) AS "waiting!",
                coalesce(extract(epoch FROM now() - min(changed_at) FILTER (WHERE is_stale)), 0)::float8 AS "lag_seconds!"
            FROM (
                SELECT changed_at, version IS DISTINCT FROM $1 OR projected < revision AS is_stale
                FROM session_states WHERE within(repository_id, $2)
            ) states"#,
            version,
            self.scope()
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// The few sessions that were last sent records which are not analysed yet.
    pub async fn latest_waiting(&self, version: i32) -> Result<Vec<SessionId>> {
        let query = sqlx::query_scalar!(
            r#"SELECT id AS "id!" FROM session_states WHERE (version IS DISTINCT FROM $1 OR projected < revision)
                AND within(repository_id, $2) ORDER BY changed_at DESC LIMIT 8"#,
            version,
            self.scope()
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(SessionId::from).collect())
    }

    pub async fn database_bytes(&self) -> Result<i64> {
        Ok(sqlx::query_scalar!(r#"SELECT pg_database_size(current_database()) AS "bytes!""#)
            .fetch_one(&self.pool)
            .await?)
    }
}
