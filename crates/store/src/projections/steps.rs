//! The table of steps.

use super::ROWS_IN_A_STATEMENT;
use crate::columns::{column, from_json, node_id, pack_json, text, unpack_json};
use crate::words::index_of;
use crate::{Result, Store};
use sightline_model::{Bulk, NodeId, ProjectedStep, SessionId, Step, StepDetail, WholeCall};
use sqlx::PgConnection;

/// A step that was read without the rest of its session.
pub struct SessionStep {
    pub session: SessionId,
    pub step: Step,
    pub detail: StepDetail,
}

impl SessionStep {
    fn read(session: String, body: &str, detail: &[u8]) -> Result<Self> {
        Ok(Self { session: session.into(), step: from_json(body)?, detail: unpack_json(detail)? })
    }
}

pub(super) struct StepRow {
    number: i32,
    time: Option<i64>,
    kind: &'static str,
    targets: Vec<u8>,
    paths: String,
    words: String,
    body: String,
    detail: Vec<u8>,
    whole_call: Option<Vec<u8>>,
    bulk_hash: i64,
}

impl StepRow {
    pub fn of(ProjectedStep { row, time, detail, bulk, .. }: &ProjectedStep) -> Result<Self> {
        let written = bulk.writings().iter().flat_map(|it| it.added.iter().chain(&it.removed)).map(String::as_str);
        let texts: Vec<&str> = written.chain(detail.searched_texts(row, bulk.whole_call())).collect();
        Ok(Self {
            number: row.number.cast_signed(),
            time: *time,
            kind: row.kind.as_str(),
            targets: detail.targets.iter().flat_map(|target| *target.id.as_bytes()).collect(),
            paths: text(&column(&detail.targets, |target| target.path.as_str()).join("\n").to_lowercase()),
            words: index_of(&texts),
            body: serde_json::to_string(row)?,
            detail: pack_json(detail)?,
            whole_call: bulk.whole_call().map(pack_json).transpose()?,
            bulk_hash: bulk.hash,
        })
    }
}

pub(super) async fn write(
    connection: &mut PgConnection,
    session_key: i32,
    revision: i64,
    steps: &[StepRow],
) -> Result<()> {
    for rows in steps.chunks(ROWS_IN_A_STATEMENT) {
        sqlx::query!(
            "INSERT INTO steps (session_key, revision, number, time, kind, targets, paths, words, body, detail, whole_call, bulk_hash)
             SELECT $1, $2, * FROM unnest($3::int[], $4::bigint[], $5::text[], $6::bytea[], $7::text[], $8::text[]::tsvector[],
                $9::text[], $10::bytea[], $11::bytea[], $12::bigint[])
             ON CONFLICT (session_key, number) DO UPDATE SET revision = $2, time = excluded.time, kind = excluded.kind,
                targets = excluded.targets, paths = excluded.paths, words = excluded.words, body = excluded.body, detail = excluded.detail,
                whole_call = excluded.whole_call, bulk_hash = excluded.bulk_hash",
            session_key,
            revision,
            &column(rows, |row| row.number),
            &column(rows, |row| row.time) as _,
            &column(rows, |row| row.kind) as _,
            &column(rows, |row| &row.targets) as _,
            &column(rows, |row| &row.paths) as _,
            &column(rows, |row| &row.words) as _,
            &column(rows, |row| &row.body) as _,
            &column(rows, |row| &row.detail) as _,
            &column(rows, |row| row.whole_call.as_ref()) as _,
            &column(rows, |row| row.bulk_hash)
        )
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

/// In order, and without what they did to the graph.
pub(super) async fn read(connection: &mut PgConnection, session_key: i32) -> Result<Vec<ProjectedStep>> {
    let query = sqlx::query!(
        "SELECT time, body, detail, bulk_hash FROM steps WHERE session_key = $1 ORDER BY number",
        session_key
    );
    let mut steps = Vec::new();
    for row in query.fetch_all(connection).await? {
        let detail = unpack_json(&row.detail)?;
        let bulk = Bulk { hash: row.bulk_hash, content: None };
        steps.push(ProjectedStep {
            row: from_json(&row.body)?,
            time: row.time,
            detail,
            bulk,
            ..ProjectedStep::default()
        });
    }
    Ok(steps)
}

impl Store {
    /// Takes each one's session and number, and keeps their order.
    pub async fn steps(&self, wanted: &[(&SessionId, u32)]) -> Result<Vec<SessionStep>> {
        let query = sqlx::query!(
            "SELECT p.session_id, body, detail
             FROM unnest($1::text[], $2::int[]) WITH ORDINALITY AS wanted (session_id, number, place)
             JOIN projections p USING (session_id) JOIN steps USING (session_key, number) ORDER BY place",
            &column(wanted, |(session, _)| session.as_str()) as _,
            &column(wanted, |(_, number)| number.cast_signed())
        );
        let rows = query.fetch_all(&self.pool).await?;
        rows.into_iter().map(|row| SessionStep::read(row.session_id, &row.body, &row.detail)).collect()
    }

    /// The same, each with its whole call where its detail has parts of that.
    pub async fn whole_steps(&self, wanted: &[(&SessionId, u32)]) -> Result<Vec<(SessionStep, Option<WholeCall>)>> {
        let query = sqlx::query!(
            "SELECT p.session_id, body, detail, whole_call
             FROM unnest($1::text[], $2::int[]) WITH ORDINALITY AS wanted (session_id, number, place)
             JOIN projections p USING (session_id) JOIN steps USING (session_key, number) ORDER BY place",
            &column(wanted, |(session, _)| session.as_str()) as _,
            &column(wanted, |(_, number)| number.cast_signed())
        );
        let mut steps = Vec::new();
        for row in query.fetch_all(&self.pool).await? {
            let whole_call = row.whole_call.as_deref().map(unpack_json).transpose()?;
            steps.push((SessionStep::read(row.session_id, &row.body, &row.detail)?, whole_call));
        }
        Ok(steps)
    }

    /// For each symbol, the steps that were about it in the latest hundred sessions that touched it.
    pub async fn steps_targeting(&self, symbols: &[NodeId]) -> Result<Vec<(NodeId, SessionStep)>> {
        let query = sqlx::query!(
            r#"SELECT wanted AS "symbol!", session_id, body, detail FROM unnest($1::bytea[]) AS wanted,
            LATERAL (SELECT session_key FROM touches WHERE symbol = wanted ORDER BY time DESC LIMIT 100) latest
            JOIN projections USING (session_key) JOIN steps USING (session_key) WHERE position(wanted IN targets) > 0"#,
            &column(symbols, NodeId::as_bytes) as _
        );
        let rows = query.fetch_all(&self.pool).await?.into_iter();
        rows.map(|row| Ok((node_id(&row.symbol)?, SessionStep::read(row.session_id, &row.body, &row.detail)?)))
            .collect()
    }

    /// The numbers of the steps that have changed since a revision, in order.
    pub async fn steps_changed_since(&self, session: &SessionId, revision: i64) -> Result<Vec<u32>> {
        let query = sqlx::query_scalar!(
            "SELECT number FROM projections JOIN steps USING (session_key) WHERE session_id = $1 AND steps.revision > $2 ORDER BY number",
            session.as_str(),
            revision
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(i32::cast_unsigned).collect())
    }
}
