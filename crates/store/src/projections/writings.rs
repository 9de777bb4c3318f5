//! The table of the lines that steps added and removed.

use super::ROWS_IN_A_STATEMENT;
use crate::columns::{column, pack_json, text, unpack_json};
use crate::{Result, Store};
use sightline_model::{Delta, Patch, ProjectedStep, Projection, RepositoryId, SessionId, SessionWriting, Writing};
use sightline_provenance::{keys_of_patch, keys_of_writing};
use sqlx::PgConnection;
use std::collections::BTreeSet;

/// Of those that may bear on some patches, the latest so many are read.
const MAX_STEPS: i64 = 20_000;

struct WritingRow {
    step: i32,
    time: Option<i64>,
    /// As Postgres spells an array, since it has no arrays of arrays that differ in length.
    keys: String,
    body: Vec<u8>,
}

pub(super) struct Altered {
    removed: Vec<i32>,
    added: Vec<WritingRow>,
}

impl WritingRow {
    fn of(step: &ProjectedStep) -> Result<Self> {
        let keys: BTreeSet<i32> = step.bulk.writings().iter().flat_map(keys_of_writing).collect();
        let keys = format!("{{{}}}", keys.iter().map(i32::to_string).collect::<Vec<_>>().join(","));
        Ok(Self { step: step.row.number.cast_signed(), time: step.time, keys, body: pack_json(&step.bulk.writings())? })
    }
}

impl Altered {
    /// Takes the projection as it is before the delta.
    pub fn by(delta: &Delta, projection: &Projection) -> Result<Self> {
        let replaced = delta.steps.iter().map(|step| step.row.number);
        let gone =
            replaced.chain(delta.summary.steps + 1..=projection.last_step()).filter_map(|it| projection.step(it));
        let writers = delta.steps.iter().filter(|step| !step.bulk.writings().is_empty());
        Ok(Self {
            removed: gone.filter(|step| step.bulk.hash != 0).map(|step| step.row.number.cast_signed()).collect(),
            added: writers.map(|step| WritingRow::of(step)).collect::<Result<_>>()?,
        })
    }
}

pub(super) async fn write(connection: &mut PgConnection, session_key: i32, writings: &Altered) -> Result<()> {
    if !writings.removed.is_empty() {
        let query = sqlx::query!(
            "DELETE FROM writings WHERE session_key = $1 AND step = ANY($2)",
            session_key,
            &writings.removed
        );
        query.execute(&mut *connection).await?;
    }
    for rows in writings.added.chunks(ROWS_IN_A_STATEMENT) {
        sqlx::query!(
            "INSERT INTO writings (session_key, step, time, keys, body)
             SELECT $1, step, time, keys::int[], body FROM unnest($2::int[], $3::bigint[], $4::text[], $5::bytea[]) AS given (step, time, keys, body)",
            session_key,
            &column(rows, |row| row.step),
            &column(rows, |row| row.time) as _,
            &column(rows, |row| &row.keys) as _,
            &column(rows, |row| &row.body) as _
        )
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

struct StoredWritings {
    session_id: String,
    step: i32,
    time: Option<i64>,
    body: Vec<u8>,
}

fn read(rows: Vec<StoredWritings>) -> Result<Vec<SessionWriting>> {
    let mut all = Vec::new();
    for StoredWritings { session_id, step, time, body } in rows {
        let session = SessionId::from(session_id);
        let whose = |writing| SessionWriting { session: session.clone(), step: step.cast_unsigned(), time, writing };
        all.extend(unpack_json::<Vec<Writing>>(&body)?.into_iter().map(whose));
    }
    Ok(all)
}

impl Store {
    /// Those that may bear on the patches: from sessions on the repository, and from sessions whose code is unknown.
    pub async fn writings_for(&self, repository: &RepositoryId, patches: &[Patch]) -> Result<Vec<SessionWriting>> {
        let keys: BTreeSet<i32> = patches.iter().flat_map(keys_of_patch).collect();
        let committed = patches.iter().map(|patch| patch.commit.as_ref().map_or(i64::MAX, |it| it.committed)).max();
        let query = sqlx::query_as!(
            StoredWritings,
            "SELECT session_id, step, time, body FROM (SELECT * FROM writings WHERE keys && $2 OFFSET 0) found
             JOIN projections p USING (session_key)
             WHERE within(repository_id, $4) AND (time IS NULL OR time / 60000 - 1 <= $3::bigint / 60000)
                AND (repository_id = $1 OR NOT EXISTS (SELECT FROM bases WHERE session_id = p.session_id))
             ORDER BY time DESC LIMIT $5",
            text(repository),
            &Vec::from_iter(keys),
            committed,
            self.scope(),
            MAX_STEPS
        );
        read(query.fetch_all(&self.pool).await?)
    }

    /// In the order of each session's steps.
    pub async fn writings_of(&self, sessions: &[&SessionId]) -> Result<Vec<SessionWriting>> {
        let query = sqlx::query_as!(
            StoredWritings,
            "SELECT session_id, step, time, body FROM projections JOIN writings USING (session_key)
             WHERE session_id = ANY($1) AND within(repository_id, $2) ORDER BY session_key, step",
            &column(sessions, |session| session.as_str()) as _,
            self.scope()
        );
        read(query.fetch_all(&self.pool).await?)
    }
}
