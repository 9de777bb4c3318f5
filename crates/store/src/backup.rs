//! All that cannot be derived, as JSON Lines: a header, a line for each row, and a line that ends it.
//! It does not depend on the version of Postgres, and a column that a later migration adds takes its default.

use crate::{Error, MIGRATIONS, Result, Store};
use futures_util::TryStreamExt;
use serde_json::value::RawValue;
use sqlx::AssertSqlSafe;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};

/// Each after those that it refers to.
const TABLES: [&str; 20] = [
    "repositories",
    "repository_aliases",
    "sessions",
    "sources",
    "records",
    "contents",
    "trees",
    "bases",
    "corrections",
    "traces",
    "tokens",
    "types",
    "instances",
    "templates",
    "coverage",
    "uses",
    "reviews",
    "review_answers",
    "review_decisions",
    "review_deliveries",
];
const BATCH_BYTES: usize = 4 << 20;

#[derive(serde::Deserialize)]
struct Line<'a> {
    sightline_backup: Option<i64>,
    table: Option<&'a str>,
    #[serde(borrow)]
    row: Option<&'a RawValue>,
    rows: Option<u64>,
}

fn schema_version() -> i64 {
    MIGRATIONS.iter().map(|migration| migration.version).max().unwrap_or(0)
}

impl Store {
    /// One consistent snapshot, taken while the server goes on.
    pub async fn back_up(&self, mut out: impl AsyncWrite + Unpin) -> Result<()> {
        let mut snapshot = self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
        out.write_all(format!("{{\"sightline_backup\":{}}}\n", schema_version()).as_bytes()).await?;
        let mut count = 0;
        for table in TABLES {
            let order = if table == "corrections" { "ORDER BY id" } else { "" };
            let query = sqlx::query_scalar::<_, String>(AssertSqlSafe(format!(
                "SELECT row_to_json(t)::text FROM {table} t {order}"
            )));
            let mut rows = query.fetch(&mut *snapshot);
            while let Some(row) = rows.try_next().await? {
                out.write_all(format!("{{\"table\":\"{table}\",\"row\":{row}}}\n").as_bytes()).await?;
                count += 1;
            }
        }
        out.write_all(format!("{{\"rows\":{count}}}\n").as_bytes()).await?;
        Ok(out.shutdown().await?)
    }

    /// All or nothing, into a database with no sessions. Returns the number of rows.
    pub async fn restore(&self, input: impl AsyncBufRead + Unpin) -> Result<u64> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM sessions) OR EXISTS (SELECT FROM corrections) OR EXISTS (SELECT FROM reviews)",
        );
        if query.fetch_one(&mut *transaction).await? {
            return Err(Error::Refused(
                "this database is not empty; restore into a new data folder or database".into(),
            ));
        }
        let (mut lines, mut number, mut count) = (input.lines(), 0, 0);
        let (mut table, mut batch, mut bytes) = ("", Vec::new(), 0);
        while let Some(text) = lines.next_line().await? {
            number += 1;
            let text = text.trim_start_matches('\u{feff}').trim();
            if text.is_empty() {
                continue;
            }
            let fault =
                |cause: &dyn std::fmt::Display| Error::Refused(format!("line {number}: {cause}; nothing was restored"));
            let line: Line<'_> =
                serde_json::from_str(text).map_err(|error| fault(&format!("this is no line of a backup ({error})")))?;
            if line.sightline_backup.is_some_and(|version| version > schema_version()) {
                return Err(fault(&"the backup was made by a newer Sightline"));
            }
            if !batch.is_empty() && (line.table != Some(table) || bytes > BATCH_BYTES) {
                insert(&mut transaction, table, &std::mem::take(&mut batch))
                    .await
                    .map_err(|error| fault(&format!("before this line, {error}")))?;
                bytes = 0;
            }
            match (line.row, line.rows) {
                (Some(row), _) => {
                    table = TABLES
                        .into_iter()
                        .find(|known| line.table == Some(known))
                        .ok_or_else(|| fault(&"no such table"))?;
                    (count, bytes) = (count + 1, bytes + text.len());
                    batch.push(row.get().to_owned());
                }
                (_, Some(rows)) if rows == count => {
                    let finish = "INSERT INTO analyses (session_id) SELECT id FROM sessions;
                        SELECT setval('arrivals', greatest(nextval('arrivals'), (SELECT max(revision) FROM sessions), (SELECT max(arrival) FROM records),
                            (SELECT max(id) FROM corrections))), setval('reviews_id_seq', greatest(1, (SELECT max(id) FROM reviews)))";
                    sqlx::raw_sql(finish).execute(&mut *transaction).await?;
                    transaction.commit().await?;
                    return Ok(count);
                }
                _ if line.sightline_backup.is_some() => {}
                _ => return Err(fault(&"this is no line of a whole backup")),
            }
        }
        Err(Error::Refused(format!("the backup is cut short after line {number}; nothing was restored")))
    }
}

async fn insert(connection: &mut sqlx::PgConnection, table: &str, rows: &[String]) -> Result<()> {
    let query = "SELECT string_agg(quote_ident(attname), ',') FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND $2::jsonb ? attname";
    let columns: String = sqlx::query_scalar(query).bind(table).bind(&rows[0]).fetch_one(&mut *connection).await?;
    let sql = format!(
        "INSERT INTO {table} ({columns}) SELECT {columns} FROM json_populate_recordset(NULL::{table}, $1::json) ON CONFLICT DO NOTHING"
    );
    sqlx::query(AssertSqlSafe(sql)).bind(format!("[{}]", rows.join(","))).execute(connection).await?;
    Ok(())
}
