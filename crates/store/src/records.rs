//! The records of sessions, in the batches in which they arrived.

use crate::columns::{column, pack, text, unpack_text};
use crate::{Error, Result, Store};
use sightline_model::{NodeId, Record, SessionId, Source};
use sqlx::{Connection, PgConnection};
use std::collections::HashSet;

/// Plain records are moved into batches of about this size.
const BATCH_BYTES: usize = 4 << 20;

/// Which file or channel of which session.
#[derive(Clone, Copy)]
pub struct SourceKey<'a> {
    pub session: &'a SessionId,
    pub name: &'a str,
    pub format: &'a str,
    pub fingerprint: &'a str,
}

/// Records that came together, and what they suggest of a session that has not been analysed.
#[derive(Clone, Copy, Default)]
pub struct Arrival<'a> {
    pub records: &'a [Record],
    pub title: Option<&'a str>,
    /// Unix milliseconds.
    pub latest: Option<i64>,
}

#[derive(Debug, PartialEq)]
pub enum Appended {
    /// The source is new. Both have how many records were.
    Begun(u64),
    Continued(u64),
    /// Another log has that place, or the session is not the sender's to add to.
    Taken,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct StoredSource {
    #[serde(flatten)]
    pub source: Source,
    pub fingerprint: String,
    pub warnings: Vec<String>,
}

/// Each of a session's sources, with the records that arrived after some point.
pub struct Arrived {
    pub sources: Vec<StoredSource>,
    /// The point to go on from.
    pub until: i64,
}

/// A row of `record_batches`, but for whose it is.
pub(crate) struct PackedRecords {
    pub ids: Vec<String>,
    pub positions: Vec<i64>,
    pub lengths: Vec<i32>,
    pub bodies: Vec<u8>,
}

impl PackedRecords {
    fn of(records: &[&Record]) -> Result<Self> {
        Ok(Self {
            ids: column(records, |record| record.id.clone()),
            positions: column(records, |record| record.position),
            lengths: column(records, |record| record.body.len() as i32),
            bodies: pack(column(records, |record| record.body.as_str()).concat().as_bytes())?,
        })
    }

    pub fn unpack(self) -> Result<Vec<Record>> {
        let bodies = unpack_text(&self.bodies)?;
        let mut rest = bodies.as_str();
        let mut records = Vec::new();
        for ((id, position), length) in self.ids.into_iter().zip(self.positions).zip(self.lengths) {
            let (body, later) =
                rest.split_at_checked(length as usize).ok_or_else(|| Error::damaged("a batch is cut short"))?;
            records.push(Record { id, position, body: body.into() });
            rest = later;
        }
        Ok(records)
    }
}

fn hashed_id(source: &str, record: &Record) -> Vec<u8> {
    NodeId::of(&[source, &record.id]).as_bytes().to_vec()
}

impl Store {
    /// Stores the records that are new, making the session and the source if need be. They are committed when it returns.
    pub async fn append(&self, sender: &str, source: SourceKey<'_>, arrival: Arrival<'_>) -> Result<Appended> {
        if let Some(added) = self.append_to_known(sender, source, arrival).await? {
            return Ok(Appended::Continued(added));
        }
        sqlx::query!(
            "WITH made AS (INSERT INTO sessions (id, sender) VALUES ($1, $5) ON CONFLICT DO NOTHING RETURNING id),
             queued AS (INSERT INTO analyses (session_id) SELECT id FROM made)
             INSERT INTO sources (session_id, name, format, fingerprint) SELECT $1, $2, $3, $4
             WHERE NOT EXISTS (SELECT FROM sessions WHERE id = $1 AND sender <> $5 AND NOT within(repository_id, $6))
             ON CONFLICT DO NOTHING",
            source.session.as_str(),
            source.name,
            source.format,
            source.fingerprint,
            sender,
            self.scope()
        )
        .execute(&self.pool)
        .await?;
        Ok(self.append_to_known(sender, source, arrival).await?.map_or(Appended::Taken, Appended::Begun))
    }

    /// How many records were new; `None` if there is no such source for the sender to add to.
    pub async fn append_to_known(
        &self,
        sender: &str,
        source: SourceKey<'_>,
        arrival: Arrival<'_>,
    ) -> Result<Option<u64>> {
        let mut ids = column(arrival.records, |record| hashed_id(source.name, record));
        // A record that comes alone needs no sorting out: its batch is stored if it is new.
        let mut known: HashSet<Vec<u8>> = HashSet::new();
        if ids.len() > 1 {
            let query = sqlx::query_scalar!(
                "SELECT id FROM record_ids WHERE session_key = (SELECT key FROM analyses WHERE session_id = $1) AND id = ANY($2)",
                source.session.as_str(),
                &ids
            );
            known.extend(query.fetch_all(&self.pool).await?);
        }
        let unknown = arrival.records.iter().zip(&ids).filter(|&(_, id)| known.insert(id.clone()));
        let batch = PackedRecords::of(&unknown.map(|(record, _)| record).collect::<Vec<_>>())?;
        // In one order everywhere, so that two writers cannot wait for each other.
        ids.sort_unstable();
        // One statement, so one commit. The session's row is locked to draw the revision, so batches commit in its order.
        let added = sqlx::query_scalar!(
            r#"WITH source AS (
                SELECT key FROM sources JOIN sessions ON id = session_id JOIN analyses USING (session_id)
                WHERE session_id = $1 AND name = $2 AND format = $3 AND fingerprint = $4 AND (sender = $5 OR within(repository_id, $6))
            ), added AS (
                INSERT INTO record_ids SELECT key, id FROM source, unnest($7::bytea[]) AS id ON CONFLICT DO NOTHING RETURNING 1
            ), moved AS (
                UPDATE sessions SET revision = nextval('arrivals'), changed_at = now(), title = coalesce(title, $12),
                    active_at = greatest(active_at, to_timestamp($13::bigint / 1000.0)),
                    other_senders = other_senders || ARRAY(SELECT $5 WHERE $5 <> ALL(other_senders || sender))
                WHERE id = $1 AND EXISTS (SELECT FROM added) RETURNING revision
            ), kept AS (INSERT INTO record_batches SELECT $1, $2, revision, $8, $9, $10, $11 FROM moved)
            SELECT (SELECT count(*) FROM added) AS "added!" FROM source"#,
            source.session.as_str(),
            source.name,
            source.format,
            source.fingerprint,
            sender,
            self.scope(),
            &ids,
            &batch.ids,
            &batch.positions,
            &batch.lengths,
            batch.bodies,
            arrival.title.map(text),
            arrival.latest.map(|time| time.max(0))
        );
        Ok(added.fetch_optional(&self.pool).await?.map(i64::cast_unsigned))
    }

    /// Keeps what the latest reading of a file had to skip.
    pub async fn set_warnings(&self, session: &SessionId, source: &str, warnings: &[String]) -> Result<()> {
        sqlx::query!(
            "WITH changed AS (UPDATE sources SET warnings = $3 WHERE session_id = $1 AND name = $2 AND warnings <> $3 RETURNING 1)
             UPDATE sessions SET revision = nextval('arrivals') WHERE id = $1 AND EXISTS (SELECT FROM changed)",
            session.as_str(), source, &column(warnings, |warning| text(warning))
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// With all of their records, each once.
    pub async fn sources(&self, session: &SessionId) -> Result<Vec<StoredSource>> {
        let mut sources = self.arrived_after(session, 0).await?.sources;
        for stored in &mut sources {
            let mut ids = HashSet::new();
            stored.source.records.retain(|record| ids.insert(record.id.clone()));
        }
        Ok(sources)
    }

    /// A record that two senders brought at the same moment may come twice.
    pub async fn arrived_after(&self, session: &SessionId, after: i64) -> Result<Arrived> {
        let rows = sqlx::query!(
            r#"SELECT name, format, fingerprint, warnings, arrival AS "arrival?", ids AS "ids?", positions AS "positions?",
                lengths AS "lengths?", bodies AS "bodies?"
            FROM sources s LEFT JOIN record_batches b ON (b.session_id, b.source) = (s.session_id, s.name) AND arrival > $2
            WHERE s.session_id = $1 ORDER BY name, arrival"#,
            session.as_str(),
            after
        );
        let mut arrived = Arrived { sources: Vec::new(), until: after };
        for row in rows.fetch_all(&self.pool).await? {
            let records = match (row.ids, row.positions, row.lengths, row.bodies) {
                (Some(ids), Some(positions), Some(lengths), Some(bodies)) => {
                    PackedRecords { ids, positions, lengths, bodies }.unpack()?
                }
                _ => Vec::new(),
            };
            arrived.until = arrived.until.max(row.arrival.unwrap_or(after));
            match arrived.sources.last_mut().filter(|last| last.source.name == row.name) {
                Some(last) => last.source.records.extend(records),
                None => {
                    let source = Source { name: row.name, format: row.format, records };
                    arrived.sources.push(StoredSource { source, fingerprint: row.fingerprint, warnings: row.warnings });
                }
            }
        }
        Ok(arrived)
    }
}

/// Moves the rows of `records`, which a backup or an earlier release has left, into batches.
/// A source moves whole or not at all, so this may be cut off and begun again.
pub(crate) async fn pack_plain_records(connection: &mut PgConnection) -> Result<()> {
    let sources = sqlx::query!("SELECT DISTINCT session_id, source FROM records").fetch_all(&mut *connection).await?;
    for source in &sources {
        let mut transaction = connection.begin().await?;
        let plain = sqlx::query_as!(
            Record,
            "WITH taken AS (DELETE FROM records WHERE session_id = $1 AND source = $2 RETURNING id, position, body, arrival)
             SELECT id, position, body FROM taken ORDER BY position, arrival",
            source.session_id, source.source
        );
        let records = plain.fetch_all(&mut *transaction).await?;
        let mut bytes = 0;
        let fills_batch = |record: &Record| {
            let before = bytes;
            bytes += record.body.len();
            before / BATCH_BYTES < bytes / BATCH_BYTES
        };
        for records in records.split_inclusive(fills_batch) {
            let batch = PackedRecords::of(&records.iter().collect::<Vec<_>>())?;
            sqlx::query!(
                "WITH added AS (
                    INSERT INTO record_ids SELECT key, id FROM analyses, unnest($3::bytea[]) AS id WHERE session_id = $1
                    ON CONFLICT DO NOTHING
                 )
                 INSERT INTO record_batches VALUES ($1, $2, nextval('arrivals'), $4, $5, $6, $7)",
                source.session_id,
                source.source,
                &column(records, |record| hashed_id(&source.source, record)),
                &batch.ids,
                &batch.positions,
                &batch.lengths,
                batch.bodies
            )
            .execute(&mut *transaction)
            .await?;
        }
        transaction.commit().await?;
    }
    if !sources.is_empty() {
        give_room_back(connection).await?;
    }
    Ok(())
}

/// A server of an earlier release may have added a row meanwhile, which then waits for the next start.
async fn give_room_back(connection: &mut PgConnection) -> Result<()> {
    let mut transaction = connection.begin().await?;
    sqlx::query!("LOCK records").execute(&mut *transaction).await?;
    if sqlx::query!("SELECT id FROM records LIMIT 1").fetch_optional(&mut *transaction).await?.is_none() {
        sqlx::query!("TRUNCATE records").execute(&mut *transaction).await?;
    }
    Ok(transaction.commit().await?)
}
