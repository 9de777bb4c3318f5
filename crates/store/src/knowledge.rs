//! Users' types and their instances, templates, coverage, and the guidance that agents have been given.

use crate::columns::{all_from_json, column, from_json, text};
use crate::corrections::analyse_again;
use crate::{Result, Store, audit};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sightline_model::{AuditAction, CustomType, Instance, RepositoryId, SessionId, SessionSummary};
use sqlx::types::Json;

/// What hooks did for a session.
pub struct GraphUse {
    pub session: SessionSummary,
    pub repository: RepositoryId,
    /// How many things they told the agent.
    pub told: u32,
    pub hook_milliseconds: u64,
}

impl Store {
    /// Those that were declared or are used within the scope.
    pub async fn types(&self) -> Result<Vec<CustomType>> {
        let query = sqlx::query_scalar!(
            r#"SELECT body::text AS "body!" FROM types WHERE $1::text[] IS NULL OR repositories && $1
                OR name IN (SELECT type FROM instances WHERE repository_id = ANY($1)) ORDER BY name"#,
            self.scope()
        );
        all_from_json(query.fetch_all(&self.pool).await?)
    }

    /// A type's name is the whole server's, so what is written is checked against all of them.
    pub async fn all_types(&self) -> Result<Vec<CustomType>> {
        self.confined_to(&[]).types().await
    }

    pub async fn put_type(&self, declared: &CustomType) -> Result<()> {
        let query = sqlx::query!(
            "INSERT INTO types VALUES ($1, $2, $3) ON CONFLICT (name)
             DO UPDATE SET body = $2, repositories = ARRAY(SELECT DISTINCT unnest(types.repositories || $3))",
            declared.name,
            Json(declared) as _,
            self.scope().unwrap_or_default()
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn instances(&self, repository: &RepositoryId) -> Result<Vec<Instance>> {
        let query = sqlx::query_scalar!(
            r#"SELECT body::text AS "body!" FROM instances WHERE repository_id = $1 ORDER BY type, body->>'name', id"#,
            repository.as_str()
        );
        all_from_json(query.fetch_all(&self.pool).await?)
    }

    /// Those of a session replace what it gave before, and never one that a mutation has set.
    pub async fn put_instances(
        &self,
        repository: &RepositoryId,
        session: Option<&SessionId>,
        instances: &[Instance],
    ) -> Result<()> {
        let query = sqlx::query!(
            "INSERT INTO instances SELECT DISTINCT ON (id) $1, body->>'type', id, $2, body
             FROM unnest($3::text[], $4::jsonb[]) WITH ORDINALITY AS given (id, body, place) ORDER BY id, place DESC
             ON CONFLICT (repository_id, id) DO UPDATE SET body = excluded.body, session_id = $2
             WHERE $2 IS NULL OR instances.session_id IS NOT NULL AND (instances.session_id, instances.body) <> ($2, excluded.body)",
            repository.as_str(),
            session.map(SessionId::as_str),
            &column(instances, |instance| instance.id(repository).to_string()),
            &column(instances, Json) as _
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn delete_instance(&self, by: &str, repository: &RepositoryId, id: &str) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_scalar!(
            r#"DELETE FROM instances WHERE repository_id = $1 AND id = $2
            RETURNING concat_ws(' ', type, body->>'name') AS "subject!""#,
            repository.as_str(),
            text(id)
        );
        let gone = query.fetch_all(&mut *transaction).await?;
        audit::record(&mut transaction, by, AuditAction::DeletedInstance, &gone).await?;
        transaction.commit().await?;
        Ok(!gone.is_empty())
    }

    /// Nodes whose type, name or properties have this text, each with its repository.
    pub async fn search_instances(&self, wanted: &str, limit: i64) -> Result<Vec<(RepositoryId, Instance)>> {
        let query = sqlx::query!(
            r#"SELECT repository_id, body::text AS "body!" FROM instances WHERE within(repository_id, $3) AND NOT body ? 'from'
                AND strpos(lower(concat_ws(' ', type, body->>'name', body->>'properties')), lower($1)) > 0
            ORDER BY type, body->>'name' LIMIT $2"#,
            text(wanted.trim()),
            limit,
            self.scope()
        );
        query
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(|row| Ok((row.repository_id.into(), from_json(&row.body)?)))
            .collect()
    }

    pub async fn templates<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let query = sqlx::query_scalar!(
            r#"SELECT body::text AS "body!" FROM templates WHERE within(repository_id, $1) ORDER BY name"#,
            self.scope()
        );
        all_from_json(query.fetch_all(&self.pool).await?)
    }

    /// False if the name is taken by one that is out of scope.
    pub async fn put_template(
        &self,
        name: &str,
        repository: &RepositoryId,
        template: &(impl Serialize + Sync),
    ) -> Result<bool> {
        let query = sqlx::query!(
            "INSERT INTO templates VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET repository_id = $2, body = $3 WHERE within(templates.repository_id, $4)",
            name,
            repository.as_str(),
            Json(template) as _,
            self.scope()
        );
        Ok(query.execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn delete_template(&self, by: &str, name: &str) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_scalar!(
            "DELETE FROM templates WHERE name = $1 AND within(repository_id, $2) RETURNING name",
            text(name),
            self.scope()
        );
        let gone = query.fetch_all(&mut *transaction).await?;
        audit::record(&mut transaction, by, AuditAction::DeletedTemplate, &gone).await?;
        transaction.commit().await?;
        Ok(!gone.is_empty())
    }

    pub async fn coverage<T: DeserializeOwned>(&self, repository: &RepositoryId) -> Result<Option<T>> {
        let query = sqlx::query_scalar!(
            r#"SELECT body::text AS "body!" FROM coverage WHERE repository_id = $1"#,
            repository.as_str()
        );
        query.fetch_optional(&self.pool).await?.as_deref().map(from_json).transpose()
    }

    /// Verdicts rest on it, so the repository's sessions are analysed again.
    pub async fn put_coverage(&self, repository: &RepositoryId, coverage: &(impl Serialize + Sync)) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query!(
            "INSERT INTO coverage VALUES ($1, $2) ON CONFLICT (repository_id) DO UPDATE SET body = $2",
            repository.as_str(),
            Json(coverage) as _
        );
        query.execute(&mut *transaction).await?;
        analyse_again(&mut transaction, repository).await?;
        Ok(transaction.commit().await?)
    }

    /// Notes time spent on guiding a session, and returns whether this is the first time for the subject.
    pub async fn note_use(&self, session: &SessionId, subject: &str, milliseconds: i64) -> Result<bool> {
        let query = sqlx::query_scalar!(
            "INSERT INTO uses VALUES ($1, $2, 1, $3) ON CONFLICT (session_id, subject)
             DO UPDATE SET times = uses.times + 1, milliseconds = uses.milliseconds + $3 RETURNING times",
            session.as_str(),
            subject,
            milliseconds
        );
        Ok(query.fetch_one(&self.pool).await? == 1)
    }

    /// Those of the subjects that any session has been told of.
    pub async fn subjects_told(&self, subjects: &[String]) -> Result<Vec<String>> {
        let query = sqlx::query_scalar!("SELECT DISTINCT subject FROM uses WHERE subject = ANY($1)", subjects);
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn graph_uses(&self, version: i32) -> Result<Vec<GraphUse>> {
        let query = sqlx::query!(
            r#"SELECT summary, repository_id, told AS "told!", spent AS "spent!" FROM projections p, LATERAL (
                SELECT count(*) FILTER (WHERE subject <> '') AS told, coalesce(sum(milliseconds), 0)::bigint AS spent
                FROM uses WHERE session_id = p.session_id
            ) used WHERE version = $1 AND within(repository_id, $2)"#,
            version,
            self.scope()
        );
        let mut uses = Vec::new();
        for row in query.fetch_all(&self.pool).await? {
            uses.push(GraphUse {
                session: from_json(&row.summary)?,
                repository: row.repository_id.into(),
                told: row.told as u32,
                hook_milliseconds: row.spent.cast_unsigned(),
            });
        }
        Ok(uses)
    }
}
