//! The identity of repositories.

use crate::{Error, Result, Store};
use sightline_model::{RepositoryId, RepositoryKey, SessionId};

impl Store {
    /// Finds or makes the repository, and returns its id.
    pub async fn repository_for(&self, key: &RepositoryKey) -> Result<RepositoryId> {
        let mut transaction = self.pool.begin().await?;
        // Two sessions on one new repository must not each draw a UUID.
        sqlx::query!("SELECT FROM pg_advisory_xact_lock(hashtext('sightline repositories'))")
            .execute(&mut *transaction)
            .await?;
        let query = sqlx::query!(
            r#"WITH repository AS (
                INSERT INTO repositories (id, name)
                SELECT coalesce($1, (SELECT repository_id FROM repository_aliases WHERE alias = ANY($2)
                                     ORDER BY array_position($2, alias) LIMIT 1), gen_random_uuid()::text), $3
                ON CONFLICT (id) DO UPDATE SET id = excluded.id RETURNING id
            ), aliases AS (
                INSERT INTO repository_aliases SELECT DISTINCT unnest($2), id FROM repository
                ON CONFLICT (alias) DO UPDATE SET repository_id = excluded.repository_id
            )
            SELECT id, EXISTS (SELECT FROM sessions WHERE repository_id = repository.id) AS "has_sessions!" FROM repository"#,
            key.root_commit,
            &key.aliases,
            key.name
        );
        let repository = query.fetch_one(&mut *transaction).await?;
        // A name in a token's scope vouches for a new repository, and not for one that is known by another.
        let is_vouched_for =
            !repository.has_sessions && key.aliases.iter().chain([&key.name]).any(|name| self.allows_name(name));
        if !self.allows_name(&repository.id) && !is_vouched_for {
            return Err(Error::Refused(format!("this token is not for the repository {}", key.name)));
        }
        transaction.commit().await?;
        Ok(repository.id.into())
    }

    pub async fn file_under(&self, session: &SessionId, repository: &RepositoryId) -> Result<()> {
        let query = sqlx::query!(
            "UPDATE sessions SET repository_id = $2 WHERE id = $1 AND repository_id IS DISTINCT FROM $2",
            session.as_str(),
            repository.as_str()
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// One that another database can make again with the same id.
    pub async fn repository_key(&self, id: &RepositoryId) -> Result<RepositoryKey> {
        let query = sqlx::query!(
            r#"SELECT name, ARRAY(SELECT alias FROM repository_aliases WHERE repository_id = id ORDER BY alias) AS "aliases!"
            FROM repositories WHERE id = $1"#,
            id.as_str()
        );
        let row = query.fetch_one(&self.pool).await?;
        Ok(RepositoryKey { root_commit: Some(id.to_string()), aliases: row.aliases, name: row.name })
    }

    pub async fn repository_name(&self, id: &RepositoryId) -> Result<String> {
        Ok(sqlx::query_scalar!("SELECT name FROM repositories WHERE id = $1", id.as_str())
            .fetch_one(&self.pool)
            .await?)
    }
}
