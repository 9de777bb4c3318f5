//! The table of nodes.

use super::ROWS_IN_A_STATEMENT;
use super::differences::Differences;
use crate::columns::{column, from_json, node_id, signed, text, unsigned, variant};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use sightline_model::{ComponentRule, Node, NodeKind, SessionFacts, Span};
use sqlx::PgConnection;

/// What has no column of its own, since no statement asks about it.
#[derive(Serialize, Deserialize)]
struct Detail {
    /// Absent if it is the qualified name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    confidence: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_test: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rule: Option<ComponentRule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    facts: Option<SessionFacts>,
}

fn detail_of(node: &Node) -> Result<String> {
    Ok(serde_json::to_string(&Detail {
        name: (node.name != node.qualified_name).then(|| node.name.clone()),
        confidence: node.confidence,
        signature: node.signature.clone(),
        is_test: node.is_test,
        rule: node.rule,
        facts: node.session.as_deref().map(|facts| SessionFacts { content: None, deleted: false, ..facts.clone() }),
    })?)
}

/// `ANY` is there for a plan that was made while the table was small, which would read all of the session's rows.
pub(super) async fn write(connection: &mut PgConnection, session_key: i32, nodes: &Differences<Node>) -> Result<()> {
    let first_steps = |spans: &[Span<Node>]| column(spans, |span| span.from.cast_signed());
    let last_steps = |spans: &[Span<Node>]| column(spans, |span| signed(span.until));
    let ids = |spans: &[Span<Node>]| column(spans, |span| *span.item.id.as_bytes());
    if !nodes.removed.is_empty() {
        sqlx::query!(
            "DELETE FROM nodes WHERE session_key = $1 AND from_step = ANY($2)
             AND (from_step, id) IN (SELECT * FROM unnest($2::int[], $3::bytea[]))",
            session_key,
            &first_steps(&nodes.removed),
            &ids(&nodes.removed) as _
        )
        .execute(&mut *connection)
        .await?;
    }
    if !nodes.ended.is_empty() {
        sqlx::query!(
            "UPDATE nodes SET until_step = ended.until_step
             FROM unnest($2::int[], $3::bytea[], $4::int[]) AS ended (from_step, id, until_step)
             WHERE (session_key, nodes.from_step, nodes.id) = ($1, ended.from_step, ended.id) AND nodes.from_step = ANY($2)",
            session_key,
            &first_steps(&nodes.ended),
            &ids(&nodes.ended) as _,
            &last_steps(&nodes.ended) as _
        )
        .execute(&mut *connection)
        .await?;
    }
    for spans in nodes.added.chunks(ROWS_IN_A_STATEMENT) {
        let nodes = column(spans, |span| &*span.item);
        let details: Vec<String> = nodes.iter().map(|node| detail_of(node)).collect::<Result<_>>()?;
        sqlx::query!(
            "INSERT INTO nodes (session_key, from_step, until_step, id, type, kind, name, path, start_line, end_line, is_deleted, content, detail)
             SELECT $1, * FROM unnest($2::int[], $3::int[], $4::bytea[], $5::text[], $6::text[], $7::text[], $8::text[],
                $9::int[], $10::int[], $11::bool[], $12::text[], $13::text[])",
            session_key,
            &first_steps(spans),
            &last_steps(spans) as _,
            &ids(spans) as _,
            &column(&nodes, |node| node.kind.node_type().as_str()) as _,
            &column(&nodes, |node| node.kind.as_str()) as _,
            &column(&nodes, |node| text(&node.qualified_name)),
            &column(&nodes, |node| node.path.as_deref().map(text)) as _,
            &column(&nodes, |node| signed(node.start_line)) as _,
            &column(&nodes, |node| signed(node.end_line)) as _,
            &column(&nodes, |node| node.session.as_ref().is_some_and(|facts| facts.deleted)),
            &column(&nodes, |node| node.session.as_ref()?.content.as_deref()) as _,
            &details
        )
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

/// In the order of their first steps, and then of their ids.
pub(super) async fn read(connection: &mut PgConnection, session_key: i32) -> Result<Vec<Span<Node>>> {
    let query = sqlx::query!(
        "SELECT from_step, until_step, id, type AS node_type, kind, name, path, start_line, end_line, is_deleted, content, detail
         FROM nodes WHERE session_key = $1 ORDER BY from_step, id",
        session_key
    );
    let mut spans = Vec::new();
    for row in query.fetch_all(connection).await? {
        let detail: Detail = from_json(&row.detail)?;
        let node = Node {
            id: node_id(&row.id)?,
            kind: NodeKind::parse(variant(&row.node_type)?, &row.kind).map_err(Error::damaged)?,
            name: detail.name.unwrap_or_else(|| row.name.clone()),
            qualified_name: row.name,
            path: row.path,
            start_line: unsigned(row.start_line),
            end_line: unsigned(row.end_line),
            confidence: detail.confidence,
            signature: detail.signature,
            is_test: detail.is_test,
            rule: detail.rule,
            session: detail
                .facts
                .map(|facts| SessionFacts { content: row.content, deleted: row.is_deleted, ..facts }.into()),
        };
        spans.push(Span { from: row.from_step.cast_unsigned(), until: unsigned(row.until_step), item: node.into() });
    }
    Ok(spans)
}
