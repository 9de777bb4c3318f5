//! The table of touches: where each session has ended up with each symbol.

use super::ROWS_IN_A_STATEMENT;
use crate::Result;
use crate::columns::{column, text};
use sightline_model::{Delta, Edge, EdgeKind, NodeId, Projection, ReportChange, RepositoryId, Touch};
use sqlx::PgConnection;
use std::collections::{BTreeMap, BTreeSet};

/// With the time of its step, or 0.
type TimedTouch = (Touch, i64);

/// The touches that a delta may alter, as they are before it.
pub(super) struct Before(BTreeMap<NodeId, Option<TimedTouch>>);

#[derive(Default)]
pub(super) struct Altered {
    removed: Vec<NodeId>,
    /// In the order of their ids, so that two writers cannot wait for each other.
    current: Vec<TimedTouch>,
}

fn timed_touch(projection: &Projection, id: NodeId) -> Option<TimedTouch> {
    let touch = projection.touch(id)?;
    let time = projection.step(touch.step).and_then(|step| step.time);
    Some((touch, time.unwrap_or(0)))
}

impl Before {
    pub fn of(projection: &Projection, delta: &Delta) -> Self {
        let kept = projection.steps_kept_by(delta);
        let target = |edge: &Edge| (edge.kind == EdgeKind::Targets).then_some(edge.to);
        let mut ids = BTreeSet::new();
        for step in projection.steps()[kept as usize..].iter().chain(&delta.steps) {
            ids.extend(step.graph.nodes.iter().map(|node| node.id));
            ids.extend(step.graph.edges.iter().filter_map(|edge| target(edge)));
        }
        match &delta.report {
            ReportChange::None => {}
            ReportChange::Patch(patch) => ids.extend(patch.symbols(projection.report())),
            ReportChange::Whole(report) => {
                ids.extend(
                    report.assessment.changed.iter().chain(&projection.report().assessment.changed).map(|it| it.id),
                );
            }
        }
        Self(ids.into_iter().map(|id| (id, timed_touch(projection, id))).collect())
    }

    pub fn compared_with(self, projection: &Projection) -> Altered {
        let mut altered = Altered::default();
        for (id, before) in self.0 {
            match timed_touch(projection, id) {
                now if now == before => {}
                Some(now) => altered.current.push(now),
                None => altered.removed.push(id),
            }
        }
        altered
    }
}

pub(super) async fn write(
    connection: &mut PgConnection,
    session_key: i32,
    repository: &RepositoryId,
    touches: &Altered,
) -> Result<()> {
    if !touches.removed.is_empty() {
        let ids = column(&touches.removed, NodeId::as_bytes);
        let query =
            sqlx::query!("DELETE FROM touches WHERE session_key = $1 AND symbol = ANY($2)", session_key, &ids as _);
        query.execute(&mut *connection).await?;
    }
    for rows in touches.current.chunks(ROWS_IN_A_STATEMENT) {
        // A symbol's id is made of its path, kind and name, so a row that is there already says the same.
        sqlx::query!(
            "WITH named AS (
                INSERT INTO symbols (repository_id, id, name, kind, path)
                SELECT $2, * FROM unnest($3::bytea[], $4::text[], $5::text[], $6::text[]) ON CONFLICT DO NOTHING
             )
             INSERT INTO touches (session_key, symbol, attention, step, edits, time)
             SELECT $1, * FROM unnest($3::bytea[], $7::text[], $8::int[], $9::int[], $10::bigint[])
             ON CONFLICT (session_key, symbol)
             DO UPDATE SET attention = excluded.attention, step = excluded.step, edits = excluded.edits, time = excluded.time",
            session_key,
            repository.as_str(),
            &column(rows, |(touch, _)| touch.symbol.id.as_bytes()) as _,
            &column(rows, |(touch, _)| text(&touch.symbol.name)),
            &column(rows, |(touch, _)| touch.kind.as_str()) as _,
            &column(rows, |(touch, _)| text(&touch.symbol.path)),
            &column(rows, |(touch, _)| touch.attention.as_str()) as _,
            &column(rows, |(touch, _)| touch.step.cast_signed()),
            &column(rows, |(touch, _)| touch.edits.cast_signed()),
            &column(rows, |&(_, time)| time)
        )
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}
