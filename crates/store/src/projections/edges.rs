//! The table of edges.

use super::ROWS_IN_A_STATEMENT;
use super::differences::Differences;
use crate::Result;
use crate::columns::{column, node_id, signed, text, unsigned, variant};
use sightline_model::{Edge, Span};
use sqlx::PgConnection;

/// `ANY` is there for the same reason as with nodes.
pub(super) async fn write(connection: &mut PgConnection, session_key: i32, edges: &Differences<Edge>) -> Result<()> {
    let first_steps = |spans: &[Span<Edge>]| column(spans, |span| span.from.cast_signed());
    let last_steps = |spans: &[Span<Edge>]| column(spans, |span| signed(span.until));
    let sources = |spans: &[Span<Edge>]| column(spans, |span| *span.item.from.as_bytes());
    let targets = |spans: &[Span<Edge>]| column(spans, |span| *span.item.to.as_bytes());
    let kinds = |spans: &[Span<Edge>]| column(spans, |span| span.item.kind.as_str());
    let Differences { removed, ended, added } = edges;
    if !removed.is_empty() {
        sqlx::query!(
            "DELETE FROM edges WHERE session_key = $1 AND from_step = ANY($2)
             AND (from_step, source, target, kind) IN (SELECT * FROM unnest($2::int[], $3::bytea[], $4::bytea[], $5::text[]))",
            session_key, &first_steps(removed), &sources(removed) as _, &targets(removed) as _, &kinds(removed) as _
        )
        .execute(&mut *connection)
        .await?;
    }
    if !ended.is_empty() {
        sqlx::query!(
            "UPDATE edges e SET until_step = ended.until_step
             FROM unnest($2::int[], $3::bytea[], $4::bytea[], $5::text[], $6::int[]) AS ended (from_step, source, target, kind, until_step)
             WHERE (session_key, e.from_step, e.source, e.target, e.kind) = ($1, ended.from_step, ended.source, ended.target, ended.kind)
                AND e.from_step = ANY($2)",
            session_key, &first_steps(ended), &sources(ended) as _, &targets(ended) as _, &kinds(ended) as _, &last_steps(ended) as _
        )
        .execute(&mut *connection)
        .await?;
    }
    for spans in added.chunks(ROWS_IN_A_STATEMENT) {
        sqlx::query!(
            "INSERT INTO edges (session_key, from_step, until_step, source, target, kind, step, line, confidence, reason, guard)
             SELECT $1, * FROM unnest($2::int[], $3::int[], $4::bytea[], $5::bytea[], $6::text[], $7::int[], $8::int[],
                $9::real[], $10::text[], $11::text[])",
            session_key,
            &first_steps(spans),
            &last_steps(spans) as _,
            &sources(spans) as _,
            &targets(spans) as _,
            &kinds(spans) as _,
            &column(spans, |span| signed(span.item.step)) as _,
            &column(spans, |span| signed(span.item.line)) as _,
            &column(spans, |span| span.item.confidence),
            &column(spans, |span| text(&span.item.reason)),
            &column(spans, |span| span.item.guard.as_deref().map(text)) as _
        )
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

/// In the order of their keys.
pub(super) async fn read(connection: &mut PgConnection, session_key: i32) -> Result<Vec<Span<Edge>>> {
    let query = sqlx::query!(
        "SELECT from_step, until_step, source, target, kind, step, line, confidence, reason, guard FROM edges WHERE session_key = $1",
        session_key
    );
    let mut spans = Vec::new();
    for row in query.fetch_all(connection).await? {
        let edge = Edge {
            kind: variant(&row.kind)?,
            from: node_id(&row.source)?,
            to: node_id(&row.target)?,
            line: unsigned(row.line),
            confidence: row.confidence,
            reason: row.reason.into(),
            guard: row.guard,
            step: unsigned(row.step),
        };
        spans.push(Span { from: row.from_step.cast_unsigned(), until: unsigned(row.until_step), item: edge.into() });
    }
    spans.sort_by_key(|span| span.item.key());
    Ok(spans)
}
