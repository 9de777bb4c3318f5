//! The identity of repositories.

use crate::{Result, Store};

pub struct RepositoryKey {
    pub root_commit: Option<String>,
    /// Remotes, then the folder: what a clone with no root commit is known by.
    pub aliases: Vec<String>,
    pub name: String,
}

impl Store {
    /// Finds or makes the repository, and files the session under it. Returns its id.
    pub async fn assign_repository(&self, session: &str, key: &RepositoryKey) -> Result<String> {
        let mut transaction = self.pool.begin().await?;
        // Two sessions on one new repository must not each draw a UUID.
        sqlx::query("SELECT pg_advisory_xact_lock(hashtext('sightline repositories'))")
            .execute(&mut *transaction)
            .await?;
        let query = "WITH repository AS (
                INSERT INTO repositories (id, name)
                SELECT coalesce($1, (SELECT repository_id FROM repository_aliases WHERE alias = ANY($2)
                                     ORDER BY array_position($2, alias) LIMIT 1), gen_random_uuid()::text), $3
                ON CONFLICT (id) DO UPDATE SET id = excluded.id RETURNING id
            ), aliases AS (
                INSERT INTO repository_aliases SELECT DISTINCT unnest($2), id FROM repository
                ON CONFLICT (alias) DO UPDATE SET repository_id = excluded.repository_id
            ), session AS (
                UPDATE sessions SET repository_id = repository.id FROM repository
                WHERE sessions.id = $4 AND repository_id IS DISTINCT FROM repository.id RETURNING repository_id
            ), filed AS (
                UPDATE records SET repository_id = session.repository_id FROM session WHERE session_id = $4
            )
            SELECT id FROM repository";
        let query = sqlx::query_scalar(query).bind(&key.root_commit).bind(&key.aliases).bind(&key.name).bind(session);
        let id = query.fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(id)
    }

    pub async fn repository_name(&self, id: &str) -> Result<String> {
        Ok(sqlx::query_scalar("SELECT name FROM repositories WHERE id = $1").bind(id).fetch_one(&self.pool).await?)
    }
}
