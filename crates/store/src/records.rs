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

pub struct SessionRow {
    pub repository_id: Option<String>,
    pub checkout: Option<String>,
    pub rev: Option<String>,
    pub revision: i64,
    /// The revision and analysis version of its projection, if it has one.
    pub projected: Option<(i64, i32)>,
}

impl Store {
    /// Makes the source if its place is free. Returns false if the place is another log's.
    pub async fn claim_source(&self, source: SourceKey<'_>) -> Result<bool> {
        let query = "WITH session AS (INSERT INTO sessions (id) VALUES ($1) ON CONFLICT DO NOTHING)
            INSERT INTO sources (session_id, name, format, fingerprint) VALUES ($1, $2, $3, $4)
            ON CONFLICT (session_id, name) DO UPDATE SET name = excluded.name
            RETURNING format = $3 AND fingerprint = $4";
        let query = sqlx::query_scalar(query)
            .bind(source.session)
            .bind(source.name)
            .bind(source.format)
            .bind(source.fingerprint);
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// Stores the records that are new, and returns how many were. They are committed when it returns.
    pub async fn append(&self, session: &str, source: &str, records: &[Record]) -> Result<u64> {
        let mut transaction = self.pool.begin().await?;
        // The lock makes a session's revisions commit in the order in which they were drawn.
        let lock =
            sqlx::query_scalar("SELECT repository_id FROM sessions WHERE id = $1 FOR NO KEY UPDATE").bind(session);
        let repository: Option<String> = lock.fetch_one(&mut *transaction).await?;
        let insert = "INSERT INTO records (session_id, source, repository_id, id, position, body)
            SELECT $1, $2, $3, * FROM unnest($4::text[], $5::bigint[], $6::text[]) ON CONFLICT DO NOTHING";
        let ids: Vec<&str> = records.iter().map(|record| record.id.as_str()).collect();
        let positions: Vec<i64> = records.iter().map(|record| record.position).collect();
        let bodies: Vec<&str> = records.iter().map(|record| record.body.as_str()).collect();
        let insert =
            sqlx::query(insert).bind(session).bind(source).bind(repository).bind(ids).bind(positions).bind(bodies);
        let added = insert.execute(&mut *transaction).await?.rows_affected();
        if added > 0 {
            sqlx::query("UPDATE sessions SET revision = nextval('arrivals') WHERE id = $1")
                .bind(session)
                .execute(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(added)
    }

    /// Keeps what the latest reading of a file had to skip.
    pub async fn set_warnings(&self, session: &str, source: &str, warnings: &[String]) -> Result<()> {
        let query = "WITH changed AS (UPDATE sources SET warnings = $3 WHERE session_id = $1 AND name = $2 AND warnings <> $3 RETURNING 1)
            UPDATE sessions SET revision = nextval('arrivals') WHERE id = $1 AND EXISTS (SELECT FROM changed)";
        sqlx::query(query).bind(session).bind(source).bind(warnings).execute(&self.pool).await?;
        Ok(())
    }

    /// Says where a session's code is, and has the session analysed again: the checkout may have more by now.
    pub async fn set_checkout(&self, session: &str, checkout: Option<&str>, rev: Option<&str>) -> Result<()> {
        let query = "UPDATE sessions SET checkout = coalesce($2, checkout), rev = $3, revision = nextval('arrivals') WHERE id = $1";
        sqlx::query(query).bind(session).bind(checkout).bind(rev).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn session(&self, id: &str) -> Result<Option<SessionRow>> {
        type Row = (Option<String>, Option<String>, Option<String>, i64, Option<i64>, Option<i32>);
        let query = "SELECT s.repository_id, s.checkout, s.rev, s.revision, p.revision, p.version
            FROM sessions s LEFT JOIN projections p ON p.session_id = s.id WHERE s.id = $1";
        let row: Option<Row> = sqlx::query_as(query).bind(id.replace('\0', "\n")).fetch_optional(&self.pool).await?;
        Ok(row.map(|row| SessionRow {
            repository_id: row.0,
            checkout: row.1,
            rev: row.2,
            revision: row.3,
            projected: row.4.zip(row.5),
        }))
    }

    /// A session's records, and the warnings from reading them.
    pub async fn sources(&self, session: &str) -> Result<(Vec<Source>, Vec<String>)> {
        let query = sqlx::query_as("SELECT name, format, warnings FROM sources WHERE session_id = $1 ORDER BY name")
            .bind(session);
        let heads: Vec<(String, String, Vec<String>)> = query.fetch_all(&self.pool).await?;
        let (mut sources, mut all_warnings) = (Vec::new(), Vec::new());
        for (name, format, warnings) in heads {
            let query = sqlx::query_as("SELECT id, position, body FROM records WHERE session_id = $1 AND source = $2");
            let rows: Vec<(String, i64, String)> = query.bind(session).bind(&name).fetch_all(&self.pool).await?;
            sources.push(Source {
                name,
                format,
                records: rows.into_iter().map(|(id, position, body)| Record { id, position, body }).collect(),
            });
            all_warnings.extend(warnings);
        }
        Ok((sources, all_warnings))
    }
}
