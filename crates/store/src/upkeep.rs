//! Deleting, rebuilding and counting.

use crate::{News, Result, Store};

const SWEEP_TREES: &str = "WITH RECURSIVE used AS (
        SELECT tree_id AS id FROM bases JOIN sessions ON sessions.id = session_id WHERE repository_id = $1
        UNION SELECT unnest(subtrees) FROM trees JOIN used USING (id) WHERE repository_id = $1
    ) DELETE FROM trees WHERE repository_id = $1 AND NOT EXISTS (SELECT FROM used WHERE used.id = trees.id)";
const SWEEP_CONTENTS: &str = "WITH used AS (
        SELECT unnest(blobs) AS blob FROM trees WHERE repository_id = $1
        UNION SELECT unnest(blobs) FROM analyses JOIN sessions ON id = session_id WHERE repository_id = $1
        UNION SELECT jsonb_path_query(body, 'strict $.**.content') #>> '{}' FROM corrections WHERE repository_id = $1
    ), facts AS (DELETE FROM facts WHERE repository_id = $1 AND NOT EXISTS (SELECT FROM used WHERE used.blob = facts.blob))
    DELETE FROM contents WHERE repository_id = $1 AND NOT EXISTS (SELECT FROM used WHERE used.blob = contents.blob)";
const SWEEP_SYMBOLS: &str = "DELETE FROM symbols WHERE repository_id = $1
    AND NOT EXISTS (SELECT FROM touches WHERE repository_id = $1 AND key = symbols.key)";

#[derive(sqlx::FromRow)]
pub struct Totals {
    pub sessions: i64,
    pub waiting: i64,
    /// How long the session that has waited longest has had records that are not analysed.
    pub lag_seconds: f64,
    pub database_bytes: i64,
}

impl Store {
    /// With the contents that no other session or correction uses. Corrections about code stay: they are the repository's.
    pub async fn delete_sessions(&self, sessions: &[String]) -> Result<()> {
        let query =
            "WITH notes AS (DELETE FROM corrections WHERE session_id = ANY($1) AND kind IN ('step_note', 'outcome')
                AND NOT EXISTS (SELECT FROM corrections undo WHERE undo.undoes = corrections.id)),
            traces AS (DELETE FROM traces WHERE session_id = ANY($1)),
            instances AS (DELETE FROM instances WHERE session_id = ANY($1)),
            uses AS (DELETE FROM uses WHERE session_id = ANY($1)),
            gone AS (DELETE FROM sessions WHERE id = ANY($1) RETURNING repository_id)
            SELECT DISTINCT repository_id FROM gone WHERE repository_id IS NOT NULL";
        // An analysis that is under way finishes first.
        let mut transaction = self.pool.begin().await?;
        sqlx::query("SELECT FROM analyses WHERE session_id = ANY($1) ORDER BY session_id FOR UPDATE")
            .bind(sessions)
            .execute(&mut *transaction)
            .await?;
        let repositories: Vec<String> = sqlx::query_scalar(query).bind(sessions).fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        for repository in repositories {
            let mut transaction = self.pool.begin().await?;
            for query in ["SELECT pg_advisory_xact_lock(hashtext($1))", SWEEP_TREES, SWEEP_CONTENTS, SWEEP_SYMBOLS] {
                sqlx::query(query).bind(&repository).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
        }
        self.announce(&News::Deleted).await
    }

    /// Those that nothing has been sent to for this long.
    pub async fn sessions_idle_for(&self, days: u32) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT id FROM sessions WHERE changed_at < now() - make_interval(days => $1)");
        Ok(query.bind(days.min(100_000) as i32).fetch_all(&self.pool).await?)
    }

    /// Has every session analysed again, with every row written anew. Returns how many there are.
    pub async fn rebuild(&self) -> Result<u64> {
        let query = "UPDATE sessions SET revision = nextval('arrivals') WHERE id IN (SELECT id FROM sessions ORDER BY id FOR NO KEY UPDATE)";
        let mut transaction = self.pool.begin().await?;
        sqlx::query("SELECT FROM analyses ORDER BY session_id FOR NO KEY UPDATE").execute(&mut *transaction).await?;
        sqlx::raw_sql("DELETE FROM projections; DELETE FROM steps; DELETE FROM nodes; DELETE FROM edges; DELETE FROM touches; DELETE FROM facts")
            .execute(&mut *transaction).await?;
        let sessions = sqlx::query(query).execute(&mut *transaction).await?.rows_affected();
        self.announce_in(&mut *transaction, &News::Deleted).await?;
        transaction.commit().await?;
        Ok(sessions)
    }

    pub async fn totals(&self, version: i32) -> Result<Totals> {
        let query = "SELECT count(*) AS sessions, count(*) FILTER (WHERE is_stale) AS waiting, pg_database_size(current_database()) AS database_bytes,
                coalesce(extract(epoch FROM now() - min(changed_at) FILTER (WHERE is_stale)), 0)::float8 AS lag_seconds
            FROM (SELECT changed_at, version IS DISTINCT FROM $1 OR projected < revision AS is_stale FROM session_states) states";
        Ok(sqlx::query_as(query).bind(version).fetch_one(&self.pool).await?)
    }
}
