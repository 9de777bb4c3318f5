//! The projection of a session: its report, steps, nodes and edges.

use crate::rows::{Rows, decode};
use crate::search::index_of;
use crate::{Claim, News};
use crate::{Result, Store};
use serde_json::json;
use sightline_model::NodeId;
use sightline_model::text::shorten;
use sightline_model::{Edge, LatestActivity, Node, Report, SessionSummary, Span, Step, StepDetail, Target, Touch};

pub struct Projection<'a> {
    pub repository: &'a str,
    pub revision: i64,
    pub version: i32,
    pub summary: &'a SessionSummary,
    pub report: &'a Report,
    pub latest: &'a LatestActivity,
    pub steps: &'a [(Step, StepDetail)],
    /// Of each step, in Unix milliseconds.
    pub times: &'a [Option<i64>],
    pub nodes: &'a [Span<Node>],
    pub edges: &'a [Span<Edge>],
    pub touches: &'a [Touch],
    pub renames: &'a [(Target, Target)],
    pub blobs: Vec<&'a str>,
}

/// A whole projection as one transaction saw it, but for the details of its steps.
pub struct Projected {
    pub revision: i64,
    pub summary: SessionSummary,
    pub report: Report,
    pub steps: Vec<Step>,
    pub times: Vec<Option<i64>>,
    pub nodes: Vec<Span<Node>>,
    pub edges: Vec<Span<Edge>>,
}

/// The text by which a step is found.
fn words(step: &Step, detail: &StepDetail) -> String {
    let own_words = detail.why.as_ref().map_or("", |why| &why.text);
    let conclusion = detail.conclusion.as_deref().unwrap_or_default();
    index_of(&[&step.sentence, &detail.tool, own_words, conclusion, &shorten(&detail.input, 1000), &detail.output])
}

impl Projection<'_> {
    async fn write_rows(&self, connection: &mut sqlx::PgConnection) -> Result<()> {
        let mut rows = Rows { connection, session: &self.summary.id, repository: self.repository };
        let steps = self.steps.iter().zip(self.times).map(|(step, time)| (step.0.number.to_string(), (step, time)));
        rows.replace("steps", steps.collect(), |((step, detail), time)| {
            let paths: Vec<&str> = detail.targets.iter().map(|target| target.path.as_str()).collect();
            Ok(json!({
                "revision": self.revision, "number": step.number, "kind": step.kind, "time": time,
                "targets": detail.targets.iter().map(|target| target.id).collect::<Vec<_>>(),
                "paths": paths.join("\n").to_lowercase(), "words": words(step, detail),
                "body": serde_json::to_string(step)?, "detail": serde_json::to_string(detail)?,
            }))
        })
        .await?;
        rows.replace_spans("nodes", self.nodes, |node| node.id.to_string()).await?;
        rows.replace_spans("edges", self.edges, |it| format!("{}{}{:?}", it.from, it.to, it.kind)).await?;
        let time = |touch: &Touch| self.times.get(touch.step as usize - 1).copied().flatten().unwrap_or(0);
        let touches = self.touches.iter().map(|touch| (touch.symbol.id.to_string(), (touch, time(touch))));
        let written = rows.replace("touches", touches.collect(), |(Touch { symbol, kind, attention, step }, time)| {
            Ok(json!({"name": symbol.name, "kind": kind, "path": symbol.path, "attention": attention, "step": step, "time": time}))
        });
        if written.await? > 0 {
            let query = "INSERT INTO symbols SELECT repository_id, key, name, kind, path FROM touches WHERE session_id = $1 ORDER BY key ON CONFLICT DO NOTHING";
            sqlx::query(query).bind(&self.summary.id).execute(rows.connection).await?;
        }
        Ok(())
    }
}

impl Store {
    pub async fn put_projection(&self, Claim(mut transaction): Claim, projection: &Projection<'_>) -> Result<()> {
        let Projection { repository, revision, version, summary, report, latest, renames, .. } = *projection;
        let query = "WITH done AS (UPDATE analyses SET attempts = 0, blobs = $11 WHERE session_id = $1 AND (attempts > 0 OR blobs <> $11)),
                forgotten AS (DELETE FROM renames WHERE session_id = $1 AND ($12::text IS NULL OR repository_id <> $8)),
                renamed AS (INSERT INTO renames SELECT $1, $8, $12 WHERE $12 IS NOT NULL ON CONFLICT (session_id, repository_id) DO UPDATE SET body = $12)
            INSERT INTO projections VALUES ($1, $2, $3, coalesce(to_timestamp($4::bigint / 1000.0), (SELECT changed_at FROM sessions WHERE id = $1)),
                $5, $6, $7, $8, $9, $10::text::tsvector)
            ON CONFLICT (session_id) DO UPDATE SET revision = $2, version = $3, active_at = excluded.active_at, summary = $5, report = $6, pulse = $7,
                repository_id = $8, title = $9, words = excluded.words";
        let words = index_of(&[
            &summary.title,
            &summary.id,
            &summary.format,
            summary.repository.as_deref().unwrap_or_default(),
        ]);
        let query = sqlx::query(query)
            .bind(&summary.id)
            .bind(revision)
            .bind(version)
            .bind(summary.ended.map(|ended| ended.max(0)));
        let query = query
            .bind(serde_json::to_string(summary)?)
            .bind(serde_json::to_string(report)?)
            .bind(serde_json::to_string(latest)?);
        let query = query.bind(repository).bind(&summary.title).bind(words).bind(&projection.blobs);
        query
            .bind((!renames.is_empty()).then(|| serde_json::to_string(renames)).transpose()?)
            .execute(&mut *transaction)
            .await?;
        projection.write_rows(&mut transaction).await?;
        self.announce_in(&mut *transaction, &News::Analysed(summary.id.clone())).await?;
        Ok(transaction.commit().await?)
    }

    /// Newest first. One that this version has not yet analysed has its id alone.
    pub async fn summaries(&self, version: i32, skip: u32, limit: u32) -> Result<Vec<SessionSummary>> {
        let query =
            "SELECT id, review, summary FROM sessions s LEFT JOIN projections p ON p.session_id = s.id AND p.version = $1
            WHERE within(s.repository_id, $2) ORDER BY coalesce(active_at, created_at) DESC, id OFFSET $3 LIMIT $4";
        let rows: Vec<(String, Option<i64>, Option<String>)> = sqlx::query_as(query)
            .bind(version)
            .bind(self.scope())
            .bind(i64::from(skip))
            .bind(i64::from(limit))
            .fetch_all(&self.pool)
            .await?;
        let summary = |(id, review, stored): (String, Option<i64>, Option<String>)| match stored {
            Some(stored) => Ok(serde_json::from_str(&stored)?),
            None => Ok(SessionSummary { title: id.clone(), id, review, ..SessionSummary::default() }),
        };
        rows.into_iter().map(summary).collect()
    }

    pub async fn projected(&self, session: &str) -> Result<Projected> {
        let mut snapshot = self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
        let query =
            sqlx::query_as("SELECT revision, summary, report FROM projections WHERE session_id = $1").bind(session);
        let (revision, summary, report): (i64, String, String) = query.fetch_one(&mut *snapshot).await?;
        let query = sqlx::query_as("SELECT body, time FROM steps WHERE session_id = $1 ORDER BY number").bind(session);
        let steps: Vec<(String, Option<i64>)> = query.fetch_all(&mut *snapshot).await?;
        let (steps, times): (Vec<String>, Vec<Option<i64>>) = steps.into_iter().unzip();
        let mut rows = Rows { connection: &mut snapshot, session, repository: "" };
        let (nodes, edges) = (rows.spans("nodes").await?, rows.spans("edges").await?);
        snapshot.commit().await?;
        let (summary, report) = (serde_json::from_str(&summary)?, serde_json::from_str(&report)?);
        Ok(Projected { revision, summary, report, steps: decode(steps)?, times, nodes, edges })
    }

    /// A summary, with the revision that it is of.
    pub async fn summary(&self, session: &str) -> Result<(i64, SessionSummary)> {
        let query = sqlx::query_as("SELECT revision, summary FROM projections WHERE session_id = $1").bind(session);
        let (revision, summary): (i64, String) = query.fetch_one(&self.pool).await?;
        Ok((revision, serde_json::from_str(&summary)?))
    }

    pub async fn report(&self, session: &str) -> Result<Report> {
        let query = sqlx::query_scalar("SELECT report FROM projections WHERE session_id = $1").bind(session);
        let report: String = query.fetch_one(&self.pool).await?;
        Ok(serde_json::from_str(&report)?)
    }

    pub async fn reports(&self, sessions: Vec<&str>) -> Result<Vec<Report>> {
        decode(
            sqlx::query_scalar("SELECT report FROM projections WHERE session_id = ANY($1)")
                .bind(sessions)
                .fetch_all(&self.pool)
                .await?,
        )
    }

    /// Takes each one's session and number, and gives each with its session.
    pub async fn steps_by_key(
        &self,
        (sessions, numbers): (Vec<&str>, Vec<i32>),
    ) -> Result<Vec<(String, Step, StepDetail)>> {
        let query = "SELECT '[' || to_json(session_id) || ',' || body || ',' || detail || ']'
            FROM steps JOIN unnest($1::text[], $2::int[]) AS wanted (session_id, number) USING (session_id, number)";
        decode(sqlx::query_scalar(query).bind(sessions).bind(numbers).fetch_all(&self.pool).await?)
    }

    /// For each repository and symbol, the steps that were about it in the latest hundred sessions that touched it.
    pub async fn steps_targeting(
        &self,
        (repositories, symbols): (Vec<&str>, Vec<String>),
    ) -> Result<Vec<(String, NodeId, (String, Step, StepDetail))>> {
        let query = "SELECT '[' || to_json(repository) || ',' || to_json(symbol) || ',[' || to_json(session_id) || ',' || body || ',' || detail || ']]'
            FROM unnest($1::text[], $2::text[]) AS wanted (repository, symbol),
            LATERAL (SELECT session_id FROM touches WHERE (repository_id, key) = (repository, symbol) ORDER BY time DESC LIMIT 100) latest
            JOIN steps USING (session_id) WHERE symbol = ANY(targets)";
        decode(sqlx::query_scalar(query).bind(repositories).bind(symbols).fetch_all(&self.pool).await?)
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
}
