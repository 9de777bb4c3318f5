//! Sessions and their source records.

use crate::{Result, Store};
use sightline_model::{Record, Source};

/// Which file or channel of which session.
#[derive(Clone, Copy)]
pub struct SourceKey<'a> {
    pub session: &'a str,
    pub name: &'a str,
    pub format: &'a str,
    pub fingerprint: &'a str,
}

#[derive(Clone, sqlx::FromRow)]
pub struct SessionRow {
    pub repository_id: Option<String>,
    pub checkout: Option<String>,
    pub rev: Option<String>,
    pub ignored: Vec<String>,
    pub reads: Vec<String>,
    pub review: Option<i64>,
    /// Its own, or that of a session which its analysis reads, whichever is later.
    pub revision: i64,
    /// The revision and analysis version of its projection, if it has one.
    pub projected: Option<i64>,
    pub version: Option<i32>,
}

pub enum Appended {
    New(u64),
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

impl Store {
    /// Stores the records that are new, making the session and the source if need be. They are committed when it returns.
    pub async fn append(&self, sender: &str, source: SourceKey<'_>, records: &[Record]) -> Result<Appended> {
        if let Some(added) = self.append_to_known(sender, source, records).await? {
            return Ok(Appended::New(added));
        }
        let query =
            "WITH made AS (INSERT INTO sessions (id, sender) VALUES ($1, $5) ON CONFLICT DO NOTHING RETURNING id),
            queued AS (INSERT INTO analyses (session_id) SELECT id FROM made)
            INSERT INTO sources (session_id, name, format, fingerprint) SELECT $1, $2, $3, $4
            WHERE NOT EXISTS (SELECT FROM sessions WHERE id = $1 AND sender <> $5 AND NOT within(repository_id, $6))
            ON CONFLICT DO NOTHING";
        let query =
            sqlx::query(query).bind(source.session).bind(source.name).bind(source.format).bind(source.fingerprint);
        query.bind(sender).bind(self.scope()).execute(&self.pool).await?;
        Ok(self.append_to_known(sender, source, records).await?.map_or(Appended::Taken, Appended::New))
    }

    /// One statement, so one commit. Rows go in by id, so that two writers cannot wait for each other.
    pub async fn append_to_known(
        &self,
        sender: &str,
        source: SourceKey<'_>,
        records: &[Record],
    ) -> Result<Option<u64>> {
        let query = "WITH source AS (
                SELECT repository_id FROM sources JOIN sessions ON id = session_id
                WHERE session_id = $1 AND name = $2 AND format = $3 AND fingerprint = $4 AND (sender = $5 OR within(repository_id, $6))
            ), added AS (
                INSERT INTO records (session_id, source, repository_id, id, position, body)
                SELECT $1, $2, repository_id, id, position, body FROM source, unnest($7::text[], $8::bigint[], $9::text[]) AS record (id, position, body)
                ON CONFLICT DO NOTHING RETURNING 1
            ), moved AS (UPDATE sessions SET revision = nextval('arrivals'), changed_at = now() WHERE id = $1 AND EXISTS (SELECT FROM added))
            SELECT (SELECT count(*) FROM added) FROM source";
        let mut records: Vec<&Record> = records.iter().collect();
        records.sort_by_key(|record| &record.id);
        let (ids, positions, bodies): (Vec<&str>, Vec<i64>, Vec<&str>) =
            records.iter().map(|it| (it.id.as_str(), it.position, it.body.as_str())).collect();
        let query = sqlx::query_scalar(query)
            .bind(source.session)
            .bind(source.name)
            .bind(source.format)
            .bind(source.fingerprint);
        let added: Option<i64> = query
            .bind(sender)
            .bind(self.scope())
            .bind(ids)
            .bind(positions)
            .bind(bodies)
            .fetch_optional(&self.pool)
            .await?;
        Ok(added.map(|added| added as u64))
    }

    pub async fn may_add_to(&self, sender: &str, session: &str) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT FROM sessions WHERE id = $1 AND (sender = $2 OR within(repository_id, $3)))";
        Ok(sqlx::query_scalar(query)
            .bind(crate::text(session))
            .bind(sender)
            .bind(self.scope())
            .fetch_one(&self.pool)
            .await?)
    }

    /// A log may name any session as its subagent's, and gets to read those of its own sender alone.
    pub async fn have_one_sender(&self, session: &str, other: &str) -> Result<bool> {
        let query =
            "SELECT EXISTS (SELECT FROM sessions a JOIN sessions b USING (sender) WHERE a.id = $1 AND b.id = $2)";
        Ok(sqlx::query_scalar(query).bind(session).bind(other).fetch_one(&self.pool).await?)
    }

    /// Keeps what the latest reading of a file had to skip.
    pub async fn set_warnings(&self, session: &str, source: &str, warnings: &[String]) -> Result<()> {
        let query = "WITH changed AS (UPDATE sources SET warnings = $3 WHERE session_id = $1 AND name = $2 AND warnings <> $3 RETURNING 1)
            UPDATE sessions SET revision = nextval('arrivals') WHERE id = $1 AND EXISTS (SELECT FROM changed)";
        let warnings: Vec<String> = warnings.iter().map(|warning| crate::text(warning)).collect();
        sqlx::query(query).bind(session).bind(source).bind(warnings).execute(&self.pool).await?;
        Ok(())
    }

    /// Says where a session's code is, and has the session analysed again: the checkout may have more by now.
    pub async fn set_checkout(&self, session: &str, checkout: Option<&str>, rev: Option<&str>) -> Result<()> {
        let query = "UPDATE sessions SET checkout = coalesce($2, checkout), rev = $3, revision = nextval('arrivals') WHERE id = $1";
        sqlx::query(query).bind(session).bind(checkout).bind(rev).execute(&self.pool).await?;
        Ok(())
    }

    /// Notes the other sessions that its analysis reads, so that their records make it stale too.
    pub async fn set_reads(&self, session: &str, others: &[String]) -> Result<()> {
        sqlx::query("UPDATE sessions SET reads = $2 WHERE id = $1")
            .bind(session)
            .bind(others)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// The paths that the session touched and its repository ignores, for when the checkout is gone.
    pub async fn set_ignored(&self, session: &str, paths: &[String]) -> Result<()> {
        sqlx::query("UPDATE sessions SET ignored = $2 WHERE id = $1")
            .bind(session)
            .bind(paths)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn session(&self, id: &str) -> Result<Option<SessionRow>> {
        let query = sqlx::query_as("SELECT * FROM session_states WHERE id = $1 AND within(repository_id, $2)");
        Ok(query.bind(crate::text(id)).bind(self.scope()).fetch_optional(&self.pool).await?)
    }

    pub async fn sources(&self, session: &str) -> Result<Vec<StoredSource>> {
        let query = sqlx::query_as(
            "SELECT name, format, fingerprint, warnings FROM sources WHERE session_id = $1 ORDER BY name",
        );
        let heads: Vec<(String, String, String, Vec<String>)> = query.bind(session).fetch_all(&self.pool).await?;
        let mut sources = Vec::new();
        for (name, format, fingerprint, warnings) in heads {
            let query = sqlx::query_as("SELECT id, position, body FROM records WHERE session_id = $1 AND source = $2");
            let rows: Vec<(String, i64, String)> = query.bind(session).bind(&name).fetch_all(&self.pool).await?;
            let records = rows.into_iter().map(|(id, position, body)| Record { id, position, body }).collect();
            sources.push(StoredSource { source: Source { name, format, records }, fingerprint, warnings });
        }
        Ok(sources)
    }

    /// The session of a trace: the first that any of its spans has named, or else the trace itself.
    pub async fn session_of_trace(&self, trace: &str, named: Option<&str>) -> Result<String> {
        if let Some(session) = named {
            let query = sqlx::query("INSERT INTO traces VALUES ($1, $2) ON CONFLICT DO NOTHING");
            query.bind(trace).bind(session).execute(&self.pool).await?;
        }
        let query = sqlx::query_scalar("SELECT coalesce((SELECT session_id FROM traces WHERE id = $1), $1)");
        Ok(query.bind(trace).fetch_one(&self.pool).await?)
    }

    /// Drops a session that stood for a trace, unless spans have reached it beyond the `moved` that were copied on.
    pub async fn drop_stand_in(&self, trace: &str, moved: usize) -> Result<()> {
        let query = "DELETE FROM sessions WHERE id = $1 AND (SELECT count(*) FROM records WHERE session_id = $1) = $2";
        sqlx::query(query).bind(trace).bind(moved as i64).execute(&self.pool).await?;
        Ok(())
    }
}
