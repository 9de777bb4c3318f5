//! The projection of a session: its report, steps, nodes and edges.

use crate::{Result, Store};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sightline_model::{Edge, Graph, Node, Report, SessionSummary, Span, Step, StepDetail};
use sqlx::PgConnection;

pub struct Projection<'a> {
    pub repository: &'a str,
    pub revision: i64,
    pub version: i32,
    pub summary: &'a SessionSummary,
    pub report: &'a Report,
    pub steps: &'a [(Step, StepDetail)],
    pub nodes: &'a [Span<Node>],
    pub edges: &'a [Span<Edge>],
}

pub struct Projected {
    pub revision: i64,
    pub summary: SessionSummary,
    pub report: Report,
}

/// Leaves alone the rows that are the same, so that one more step writes little.
macro_rules! replace_spans {
    ($table:literal) => {
        concat!(
            "WITH new AS (SELECT * FROM unnest($3::text[], $4::int[], $5::int[], $6::text[]) AS row (key, from_step, until_step, body)),
            dropped AS (DELETE FROM ", $table, " WHERE session_id = $1 AND (key, from_step) IN
                (SELECT key, from_step FROM ", $table, " WHERE session_id = $1 EXCEPT SELECT key, from_step FROM new))
            INSERT INTO ", $table, " AS old SELECT $1, $2, * FROM new ON CONFLICT (session_id, key, from_step)
            DO UPDATE SET repository_id = $2, until_step = excluded.until_step, body = excluded.body
            WHERE (old.until_step, old.body) IS DISTINCT FROM (excluded.until_step, excluded.body)"
        )
    };
}

macro_rules! spans_at {
    ($table:literal) => {
        concat!(
            "SELECT body FROM ",
            $table,
            " WHERE session_id = $1 AND from_step <= $2 AND (until_step IS NULL OR until_step > $2) ORDER BY key"
        )
    };
}

fn encode<'a, T: Serialize + 'a>(items: impl Iterator<Item = &'a T>) -> Result<Vec<String>> {
    Ok(items.map(serde_json::to_string).collect::<std::result::Result<_, _>>()?)
}

fn decode<T: DeserializeOwned>(bodies: Vec<String>) -> Result<Vec<T>> {
    Ok(bodies.iter().map(|body| serde_json::from_str(body)).collect::<std::result::Result<_, _>>()?)
}

impl Projection<'_> {
    async fn write_spans<T: Serialize>(
        &self,
        connection: &mut PgConnection,
        sql: &'static str,
        spans: &[Span<T>],
        key: fn(&T) -> String,
    ) -> Result<()> {
        let (keys, from, until): (Vec<_>, Vec<_>, Vec<_>) =
            spans.iter().map(|it| (key(&it.item), it.from as i32, it.until.map(|it| it as i32))).collect();
        let query = sqlx::query(sql).bind(&self.summary.id).bind(self.repository).bind(keys).bind(from).bind(until);
        query.bind(encode(spans.iter().map(|span| &span.item))?).execute(connection).await?;
        Ok(())
    }
}

impl Store {
    pub async fn put_projection(&self, projection: &Projection<'_>) -> Result<()> {
        let Projection { repository, revision, version, summary, report, steps, nodes, edges } = *projection;
        let mut transaction = self.pool.begin().await?;
        let query = "INSERT INTO projections VALUES ($1, $2, $3, coalesce(to_timestamp($4::bigint / 1000.0), now()), $5, $6) ON CONFLICT (session_id)
            DO UPDATE SET revision = $2, version = $3, active_at = excluded.active_at, summary = $5, report = $6";
        let query = sqlx::query(query)
            .bind(&summary.id)
            .bind(revision)
            .bind(version)
            .bind(summary.ended.map(|ended| ended.max(0)));
        query
            .bind(serde_json::to_string(summary)?)
            .bind(serde_json::to_string(report)?)
            .execute(&mut *transaction)
            .await?;

        let query = "WITH dropped AS (DELETE FROM steps WHERE session_id = $1 AND number > cardinality($4::text[]))
            INSERT INTO steps AS old (session_id, repository_id, revision, body, detail, number)
            SELECT $1, $2, $3, * FROM unnest($4::text[], $5::text[]) WITH ORDINALITY ON CONFLICT (session_id, number)
            DO UPDATE SET repository_id = $2, revision = $3, body = excluded.body, detail = excluded.detail
            WHERE (old.body, old.detail) <> (excluded.body, excluded.detail)";
        let (rows, details) = (encode(steps.iter().map(|step| &step.0))?, encode(steps.iter().map(|step| &step.1))?);
        sqlx::query(query)
            .bind(&summary.id)
            .bind(repository)
            .bind(revision)
            .bind(rows)
            .bind(details)
            .execute(&mut *transaction)
            .await?;

        projection.write_spans(&mut transaction, replace_spans!("nodes"), nodes, |node| node.id.to_string()).await?;
        projection
            .write_spans(&mut transaction, replace_spans!("edges"), edges, |it| {
                format!("{}{}{:?}", it.from, it.to, it.kind)
            })
            .await?;
        Ok(transaction.commit().await?)
    }

    /// Sessions that wait for analysis, newest first.
    pub async fn stale_sessions(&self, version: i32) -> Result<Vec<String>> {
        let query = "SELECT id FROM sessions s LEFT JOIN projections p ON p.session_id = s.id
            WHERE (p.revision, p.version) IS DISTINCT FROM (s.revision, $1) ORDER BY s.revision DESC";
        Ok(sqlx::query_scalar(query).bind(version).fetch_all(&self.pool).await?)
    }

    /// Newest first. One that this version has not yet analysed has its id alone.
    pub async fn summaries(&self, version: i32) -> Result<Vec<SessionSummary>> {
        let query =
            "SELECT id, summary FROM sessions s LEFT JOIN projections p ON p.session_id = s.id AND p.version = $1
            ORDER BY coalesce(active_at, created_at) DESC, id";
        let rows: Vec<(String, Option<String>)> = sqlx::query_as(query).bind(version).fetch_all(&self.pool).await?;
        let summary = |(id, stored): (String, Option<String>)| match stored {
            Some(stored) => Ok(serde_json::from_str(&stored)?),
            None => Ok(SessionSummary { title: id.clone(), id, ..SessionSummary::default() }),
        };
        rows.into_iter().map(summary).collect()
    }

    pub async fn projected(&self, session: &str) -> Result<Projected> {
        let query =
            sqlx::query_as("SELECT revision, summary, report FROM projections WHERE session_id = $1").bind(session);
        let (revision, summary, report): (i64, String, String) = query.fetch_one(&self.pool).await?;
        Ok(Projected { revision, summary: serde_json::from_str(&summary)?, report: serde_json::from_str(&report)? })
    }

    /// The steps that have changed since a revision; with 0, all of them.
    pub async fn steps(&self, session: &str, since: i64) -> Result<Vec<Step>> {
        let query =
            sqlx::query_scalar("SELECT body FROM steps WHERE session_id = $1 AND revision > $2 ORDER BY number");
        decode(query.bind(session).bind(since).fetch_all(&self.pool).await?)
    }

    pub async fn step_details(&self, session: &str, numbers: &[u32]) -> Result<Vec<(Step, StepDetail)>> {
        let query = sqlx::query_scalar(
            "SELECT '[' || body || ',' || detail || ']' FROM steps WHERE session_id = $1 AND number = ANY($2) ORDER BY number",
        );
        decode(
            query
                .bind(session)
                .bind(numbers.iter().map(|&number| i64::from(number)).collect::<Vec<_>>())
                .fetch_all(&self.pool)
                .await?,
        )
    }

    /// The session layer as it stood after a step.
    pub async fn layer(&self, session: &str, step: u32) -> Result<Graph> {
        let mut snapshot = self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
        let nodes = sqlx::query_scalar(spans_at!("nodes"))
            .bind(session)
            .bind(i64::from(step))
            .fetch_all(&mut *snapshot)
            .await?;
        let edges = sqlx::query_scalar(spans_at!("edges"))
            .bind(session)
            .bind(i64::from(step))
            .fetch_all(&mut *snapshot)
            .await?;
        snapshot.commit().await?;
        Ok(Graph { nodes: decode(nodes)?, edges: decode(edges)?, skipped: Vec::new() })
    }
}
