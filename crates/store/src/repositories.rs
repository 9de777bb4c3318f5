//! The identity of repositories.

use crate::columns::{column, text};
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

    /// The name of a repository outside the scope that a folder stands for.
    pub async fn foreign_repository(&self, folder: &RepositoryKey) -> Result<Option<String>> {
        let query = sqlx::query_scalar!(
            "SELECT name FROM repositories r
            WHERE NOT within(id, $3) AND NOT within(name, $3) AND EXISTS (SELECT FROM sessions WHERE repository_id = r.id)
                AND (name = $1 AND EXISTS (SELECT FROM trees WHERE repository_id = r.id)
                     OR id IN (SELECT repository_id FROM repository_aliases WHERE alias = ANY($2)))",
            text(&folder.name),
            &column(&folder.aliases, |alias| text(alias)),
            self.scope()
        );
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// Where a session with no code belongs, if the token that began it is confined: in one of that token's repositories.
    pub async fn repository_of_sender(
        &self,
        session: &SessionId,
        folder: &RepositoryKey,
    ) -> Result<Option<RepositoryId>> {
        let query = sqlx::query!(
            r#"SELECT t.repositories[1] AS "first!", (
                SELECT id FROM repositories r
                WHERE id = ANY(t.repositories) OR name = ANY(t.repositories)
                    OR id IN (SELECT repository_id FROM repository_aliases WHERE alias = ANY(t.repositories))
                ORDER BY name = $2 DESC, EXISTS (SELECT FROM trees WHERE repository_id = r.id) DESC, id LIMIT 1) AS known
            FROM (SELECT repositories FROM credentials JOIN sessions ON sender = name WHERE id = $1
                  ORDER BY credentials.created_at DESC LIMIT 1) t
            WHERE t.repositories <> '{}'"#,
            session.as_str(),
            text(&folder.name)
        );
        let Some(scope) = query.fetch_optional(&self.pool).await? else { return Ok(None) };
        if let Some(id) = scope.known {
            return Ok(Some(id.into()));
        }
        let key =
            RepositoryKey { root_commit: None, aliases: vec![format!("scope:{}", scope.first)], name: scope.first };
        self.repository_for(&key).await.map(Some)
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

    /// Takes its id or its name. Of two with one name, the one with more sessions is meant.
    pub async fn find_repository(&self, named: &str) -> Result<Option<(RepositoryId, String)>> {
        let query = sqlx::query!(
            "SELECT id, name FROM repositories r WHERE $1 IN (id, name) AND within(id, $2)
             ORDER BY id = $1 DESC, (SELECT count(*) FROM sessions WHERE repository_id = r.id) DESC LIMIT 1",
            text(named),
            self.scope()
        );
        Ok(query.fetch_optional(&self.pool).await?.map(|row| (row.id.into(), row.name)))
    }

    pub async fn repository_of_remote(&self, remote: &str) -> Result<Option<RepositoryId>> {
        let query = sqlx::query_scalar!("SELECT repository_id FROM repository_aliases WHERE alias = $1", text(remote));
        Ok(query.fetch_optional(&self.pool).await?.map(RepositoryId::from))
    }

    pub async fn repository_name(&self, id: &RepositoryId) -> Result<String> {
        Ok(sqlx::query_scalar!("SELECT name FROM repositories WHERE id = $1", id.as_str())
            .fetch_one(&self.pool)
            .await?)
    }
}
