//! Reads projections back, whole or in part.

use super::{Head, Loaded, edges, messages, nodes, steps};
use crate::columns::{all_from_json, column, from_json, unpack_json};
use crate::{Error, Result, Store};
use sightline_model::{Delta, MessagesChange, Projection, Report, ReportChange, SessionId, SessionSummary};
use sqlx::PgExecutor;
use std::sync::Arc;

async fn head(connection: impl PgExecutor<'_>, session: &SessionId) -> Result<(i32, Head)> {
    let query = sqlx::query!(
        "SELECT session_key, revision, repository_id, summary, segments FROM projections WHERE session_id = $1",
        session.as_str()
    );
    let row = query.fetch_one(connection).await?;
    let head = Head {
        revision: row.revision,
        repository: row.repository_id.into(),
        summary: from_json(&row.summary)?,
        segments: from_json(&row.segments)?,
    };
    Ok((row.session_key, head))
}

async fn reports(connection: impl PgExecutor<'_>, sessions: &[&SessionId]) -> Result<Vec<Report>> {
    let query = sqlx::query!(
        "SELECT session_key, body FROM projections JOIN report_parts part USING (session_key) WHERE session_id = ANY($1)
         ORDER BY session_key, part.revision",
        &column(sessions, |session| session.as_str()) as _
    );
    let rows = query.fetch_all(connection).await?;
    let mut reports = Vec::new();
    for parts in rows.chunk_by(|a, b| a.session_key == b.session_key) {
        let mut report: Report = unpack_json(&parts[0].body)?;
        for part in &parts[1..] {
            if let ReportChange::Patch(patch) = unpack_json(&part.body)? {
                patch.apply(&mut report);
            }
        }
        reports.push(report);
    }
    Ok(reports)
}

impl Store {
    /// Newest first. One that this version has not yet analysed has what its records suggest, and no counts.
    pub async fn summaries(&self, version: i32, skip: u32, limit: u32) -> Result<Vec<SessionSummary>> {
        let query = sqlx::query!(
            r#"SELECT id, review, summary AS "summary?", s.title, (extract(epoch FROM s.active_at) * 1000)::bigint AS latest
            FROM sessions s LEFT JOIN projections p ON p.session_id = s.id AND p.version = $1
            WHERE within(s.repository_id, $2) ORDER BY coalesce(p.active_at, s.active_at, created_at) DESC, id OFFSET $3 LIMIT $4"#,
            version,
            self.scope(),
            i64::from(skip),
            i64::from(limit)
        );
        let mut summaries = Vec::new();
        for row in query.fetch_all(&self.pool).await? {
            summaries.push(match row.summary {
                Some(summary) => from_json(&summary)?,
                None => SessionSummary {
                    review: row.review,
                    ..SessionSummary::awaiting_analysis(row.id.into(), row.title, row.latest)
                },
            });
        }
        Ok(summaries)
    }

    /// Of those that have been analysed, in no order.
    pub async fn summaries_of(&self, sessions: &[&SessionId]) -> Result<Vec<SessionSummary>> {
        let query = sqlx::query_scalar!(
            "SELECT summary FROM projections WHERE session_id = ANY($1) AND within(repository_id, $2)",
            &column(sessions, |session| crate::columns::text(session)),
            self.scope()
        );
        all_from_json(query.fetch_all(&self.pool).await?)
    }

    pub async fn head(&self, session: &SessionId) -> Result<Head> {
        Ok(head(&self.pool, session).await?.1)
    }

    /// Of those that have one, in no order.
    pub async fn reports(&self, sessions: &[&SessionId]) -> Result<Vec<Report>> {
        reports(&self.pool, sessions).await
    }

    /// As one transaction saw it.
    pub async fn projection(&self, session: &SessionId, loaded: Loaded) -> Result<Projection> {
        let mut snapshot = self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
        let (key, Head { revision, repository, summary, .. }) = head(&mut *snapshot, session).await?;
        let report =
            reports(&mut *snapshot, &[session]).await?.pop().ok_or_else(|| Error::damaged("a report is missing"))?;
        let mut steps = steps::read(&mut snapshot, key).await?;
        let messages = MessagesChange { kept: 0, added: messages::read(&mut snapshot, key).await? };
        let (nodes, edges) = match loaded {
            Loaded::Whole => (nodes::read(&mut snapshot, key).await?, edges::read(&mut snapshot, key).await?),
            Loaded::WithoutGraph => Default::default(),
        };
        snapshot.commit().await?;

        let last_step = steps.len();
        let index = |step: u32| {
            let index = (step as usize).checked_sub(1).filter(|&index| index < last_step);
            index.ok_or_else(|| Error::damaged(format!("the graph names step {step}, which is missing")))
        };
        for span in nodes {
            steps[index(span.from)?].graph.nodes.push(span.item);
        }
        for span in &edges {
            steps[index(span.from)?].graph.edges.push(span.item.clone());
        }
        for (until, key) in edges.iter().filter_map(|span| Some((span.until?, span.item.key()))) {
            let change = &mut steps[index(until)?].graph;
            let is_replaced = change.edges.binary_search_by_key(&key, |edge| edge.key()).is_ok();
            change.removed_edges.extend((!is_replaced).then_some(key));
        }
        let steps = steps.into_iter().map(Arc::new).collect();
        Ok(Delta { revision, repository, summary, steps, messages, report: ReportChange::Whole(report.into()) }.into())
    }
}
