//! The identity of repositories.

use crate::{Result, Store};
use sightline_model::RepositoryKey;

impl Store {
    /// Finds or makes the repository, and returns its id.
    pub async fn repository_for(&self, key: &RepositoryKey) -> Result<String> {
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
            )
            SELECT id FROM repository";
        let query = sqlx::query_scalar(query).bind(&key.root_commit).bind(&key.aliases).bind(&key.name);
        let id: String = query.fetch_one(&mut *transaction).await?;
        let is_known_as = |name: &String| self.allows(name);
        let query = sqlx::query_scalar("SELECT EXISTS (SELECT FROM sessions WHERE repository_id = $1)").bind(&id);
        // A name in a token's scope vouches for a new repository, and not for one that is known by another.
        if !self.allows(&id)
            && (!key.aliases.iter().chain([&key.name]).any(is_known_as) || query.fetch_one(&mut *transaction).await?)
        {
            return Err(crate::Error::Refused(format!("this token is not for the repository {}", key.name)));
        }
        transaction.commit().await?;
        Ok(id)
    }

    pub async fn file_under(&self, session: &str, repository: &str) -> Result<()> {
        let query = "WITH session AS (UPDATE sessions SET repository_id = $2 WHERE id = $1 AND repository_id IS DISTINCT FROM $2 RETURNING id)
            UPDATE records SET repository_id = $2 FROM session WHERE session_id = session.id";
        sqlx::query(query).bind(session).bind(repository).execute(&self.pool).await?;
        Ok(())
    }

    /// One that another database can make again with the same id.
    pub async fn repository_key(&self, id: &str) -> Result<RepositoryKey> {
        let query = "SELECT name, ARRAY(SELECT alias FROM repository_aliases WHERE repository_id = id ORDER BY alias) FROM repositories WHERE id = $1";
        let (name, aliases) = sqlx::query_as(query).bind(id).fetch_one(&self.pool).await?;
        Ok(RepositoryKey { root_commit: Some(id.into()), aliases, name })
    }

    pub async fn repository_name(&self, id: &str) -> Result<String> {
        Ok(sqlx::query_scalar("SELECT name FROM repositories WHERE id = $1").bind(id).fetch_one(&self.pool).await?)
    }
}
