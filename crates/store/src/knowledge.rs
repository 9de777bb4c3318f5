//! Users' types and their instances, templates, coverage, and the guidance that agents have been given.

use crate::rows::decode;
use crate::{Result, Store};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sightline_model::{CustomType, Instance};
use sqlx::types::Json;

impl Store {
    pub async fn types(&self) -> Result<Vec<CustomType>> {
        decode(sqlx::query_scalar("SELECT body::text FROM types ORDER BY name").fetch_all(&self.pool).await?)
    }

    pub async fn put_type(&self, declared: &CustomType) -> Result<()> {
        let query = sqlx::query("INSERT INTO types VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET body = $2");
        query.bind(&declared.name).bind(Json(declared)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn instances(&self, repository: &str) -> Result<Vec<Instance>> {
        let query = sqlx::query_scalar(
            "SELECT body::text FROM instances WHERE repository_id = $1 ORDER BY type, body->>'name', id",
        );
        decode(query.bind(repository).fetch_all(&self.pool).await?)
    }

    /// Those of a session replace what it gave before, and never one that a mutation has set.
    pub async fn put_instances(&self, repository: &str, session: Option<&str>, instances: &[Instance]) -> Result<()> {
        let query = "INSERT INTO instances SELECT DISTINCT ON (id) $1, body->>'type', id, $2, body
            FROM unnest($3::text[], $4::jsonb[]) WITH ORDINALITY AS given (id, body, place) ORDER BY id, place DESC
            ON CONFLICT (repository_id, id) DO UPDATE SET body = excluded.body, session_id = $2 WHERE $2 IS NULL OR instances.session_id IS NOT NULL";
        let (ids, bodies): (Vec<String>, Vec<_>) =
            instances.iter().map(|it| (it.id(repository).to_string(), Json(it))).unzip();
        sqlx::query(query).bind(repository).bind(session).bind(ids).bind(bodies).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn delete_instance(&self, repository: &str, id: &str) -> Result<bool> {
        let query = sqlx::query("DELETE FROM instances WHERE repository_id = $1 AND id = $2")
            .bind(repository)
            .bind(crate::text(id));
        Ok(query.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Nodes whose type, name or properties have this text, each with its repository.
    pub async fn search_instances(&self, text: &str, limit: i64) -> Result<Vec<(String, Instance)>> {
        let query = "SELECT json_build_array(repository_id, body)::text FROM instances WHERE within(repository_id, $3) AND NOT body ? 'from'
            AND strpos(lower(concat_ws(' ', type, body->>'name', body->>'properties')), lower($1)) > 0 ORDER BY type, body->>'name' LIMIT $2";
        decode(
            sqlx::query_scalar(query)
                .bind(crate::text(text.trim()))
                .bind(limit)
                .bind(self.scope())
                .fetch_all(&self.pool)
                .await?,
        )
    }

    pub async fn templates<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let query =
            sqlx::query_scalar("SELECT body::text FROM templates WHERE within(repository_id, $1) ORDER BY name");
        decode(query.bind(self.scope()).fetch_all(&self.pool).await?)
    }

    /// False if the name is taken by one that is out of scope.
    pub async fn put_template(&self, name: &str, repository: &str, template: &(impl Serialize + Sync)) -> Result<bool> {
        let query = "INSERT INTO templates VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET repository_id = $2, body = $3 WHERE within(templates.repository_id, $4)";
        Ok(sqlx::query(query)
            .bind(name)
            .bind(repository)
            .bind(Json(template))
            .bind(self.scope())
            .execute(&self.pool)
            .await?
            .rows_affected()
            > 0)
    }

    pub async fn delete_template(&self, name: &str) -> Result<bool> {
        let query = sqlx::query("DELETE FROM templates WHERE name = $1 AND within(repository_id, $2)");
        Ok(query.bind(crate::text(name)).bind(self.scope()).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn coverage<T: DeserializeOwned>(&self, repository: &str) -> Result<Option<T>> {
        let query = sqlx::query_scalar("SELECT body::text FROM coverage WHERE repository_id = $1").bind(repository);
        Ok(decode(query.fetch_all(&self.pool).await?)?.pop())
    }

    /// Verdicts rest on it, so the repository's sessions are analysed again.
    pub async fn put_coverage(&self, repository: &str, coverage: &(impl Serialize + Sync)) -> Result<()> {
        let query =
            sqlx::query("INSERT INTO coverage VALUES ($1, $2) ON CONFLICT (repository_id) DO UPDATE SET body = $2");
        let mut transaction = self.pool.begin().await?;
        query.bind(repository).bind(Json(coverage)).execute(&mut *transaction).await?;
        sqlx::query(crate::corrections::ANALYSE_AGAIN).bind(repository).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(())
    }

    /// Notes time spent on guiding a session, and returns whether this is the first time for the subject.
    pub async fn note_use(&self, session: &str, subject: &str, milliseconds: i64) -> Result<bool> {
        let query = "INSERT INTO uses VALUES ($1, $2, 1, $3) ON CONFLICT (session_id, subject)
            DO UPDATE SET times = uses.times + 1, milliseconds = uses.milliseconds + $3 RETURNING times = 1";
        Ok(sqlx::query_scalar(query).bind(session).bind(subject).bind(milliseconds).fetch_one(&self.pool).await?)
    }

    pub async fn graph_uses(&self, version: i32) -> Result<Vec<GraphUse>> {
        let query = "SELECT json_build_object('session', summary::json, 'repository', repository_id, 'told', told, 'hook_milliseconds', spent)::text
            FROM projections p, LATERAL (SELECT count(*) FILTER (WHERE subject <> '') AS told, coalesce(sum(milliseconds), 0) AS spent
                FROM uses WHERE session_id = p.session_id) used WHERE version = $1 AND within(repository_id, $2)";
        decode(sqlx::query_scalar(query).bind(version).bind(self.scope()).fetch_all(&self.pool).await?)
    }
}

/// What hooks did for a session.
#[derive(serde::Deserialize)]
pub struct GraphUse {
    pub session: sightline_model::SessionSummary,
    pub repository: String,
    /// How many things they told the agent.
    pub told: u32,
    pub hook_milliseconds: u64,
}
