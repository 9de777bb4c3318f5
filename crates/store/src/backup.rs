//! All that cannot be derived, as JSON Lines: a header, a line for each row, and a line that ends it.
//! It does not depend on the version of Postgres, and a column that a later migration adds takes its default.

use crate::contents::text_of;
use crate::records::{PackedRecords, pack_plain_records};
use crate::{Error, MIGRATIONS, Result, Store, audit};
use futures_util::TryStreamExt;
use serde_json::json;
use serde_json::value::RawValue;
use sightline_model::{AuditAction, Record};
use sqlx::{AssertSqlSafe, PgConnection};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};

/// Each after those that it refers to.
const TABLES: [&str; 23] = [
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
    "reviewed_sessions",
    "viewed_hunks",
    "audit_log",
];
/// A database that is restored into has no rows of these, so a clash of keys shows that the backup is damaged.
/// In the other tables a row that is there stays: it may have tokens and types, and a backup may have a record twice.
const KNOWN_TO_BE_EMPTY: [&str; 5] = ["sessions", "sources", "bases", "corrections", "reviews"];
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

/// What is compressed in the database is plain in a backup.
struct Lines<Out> {
    out: Out,
    count: u64,
}

impl<Out: AsyncWrite + Unpin> Lines<Out> {
    async fn write(&mut self, table: &str, row: &str) -> Result<()> {
        self.count += 1;
        Ok(self.out.write_all(format!("{{\"table\":\"{table}\",\"row\":{row}}}\n").as_bytes()).await?)
    }

    async fn write_table(&mut self, connection: &mut PgConnection, table: &'static str) -> Result<()> {
        let order = if table == "corrections" { "ORDER BY id" } else { "" };
        let sql = format!("SELECT row_to_json(t)::text FROM {table} t {order}");
        let mut rows = sqlx::query_scalar::<_, String>(AssertSqlSafe(sql)).fetch(connection);
        while let Some(row) = rows.try_next().await? {
            self.write(table, &row).await?;
        }
        Ok(())
    }

    async fn write_records(&mut self, connection: &mut PgConnection) -> Result<()> {
        let mut batches = sqlx::query!(
            "SELECT session_id, source, ids, positions, lengths, bodies FROM record_batches ORDER BY session_id, arrival"
        )
        .fetch(connection);
        while let Some(batch) = batches.try_next().await? {
            let packed = PackedRecords {
                ids: batch.ids,
                positions: batch.positions,
                lengths: batch.lengths,
                bodies: batch.bodies,
            };
            for Record { id, position, body } in packed.unpack()? {
                let row = json!({"session_id": batch.session_id, "source": batch.source, "id": id, "position": position, "body": body});
                self.write("records", &row.to_string()).await?;
            }
        }
        Ok(())
    }

    async fn write_contents(&mut self, connection: &mut PgConnection) -> Result<()> {
        let mut contents = sqlx::query!("SELECT repository_id, blob, text, packed FROM contents").fetch(connection);
        while let Some(content) = contents.try_next().await? {
            let text = text_of(content.text, content.packed)?;
            let row = json!({"repository_id": content.repository_id, "blob": content.blob, "text": text});
            self.write("contents", &row.to_string()).await?;
        }
        Ok(())
    }
}

impl Store {
    /// One consistent snapshot, taken while the server goes on.
    pub async fn back_up(&self, mut out: impl AsyncWrite + Unpin) -> Result<()> {
        let mut snapshot = self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
        out.write_all(format!("{{\"sightline_backup\":{}}}\n", schema_version()).as_bytes()).await?;
        let mut lines = Lines { out, count: 0 };
        for table in TABLES {
            match table {
                "records" => lines.write_records(&mut snapshot).await?,
                "contents" => lines.write_contents(&mut snapshot).await?,
                _ => lines.write_table(&mut snapshot, table).await?,
            }
        }
        let Lines { mut out, count } = lines;
        out.write_all(format!("{{\"rows\":{count}}}\n").as_bytes()).await?;
        Ok(out.shutdown().await?)
    }

    /// All or nothing, into a database with no sessions. Returns the number of rows.
    pub async fn restore(&self, by: &str, input: impl AsyncBufRead + Unpin) -> Result<u64> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_scalar!(
            r#"SELECT EXISTS (SELECT FROM sessions) OR EXISTS (SELECT FROM corrections) OR EXISTS (SELECT FROM reviews) AS "is_used!""#
        );
        if query.fetch_one(&mut *transaction).await? {
            return Err(Error::Refused(
                "this database is not empty; restore into a new data folder or database".into(),
            ));
        }
        let mut lines = input.lines();
        let mut number = 0;
        let mut count = 0;
        let mut table = "";
        let mut batch = Vec::new();
        let mut bytes = 0;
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
                    count += 1;
                    bytes += text.len();
                    batch.push(row.get().to_owned());
                }
                (_, Some(rows)) if rows == count => {
                    finish_restoring(&mut transaction).await?;
                    audit::record(&mut transaction, by, AuditAction::RestoredBackup, &[format!("{count} rows")])
                        .await?;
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

async fn finish_restoring(connection: &mut PgConnection) -> Result<()> {
    let statements = [
        sqlx::query!("INSERT INTO analyses (session_id) SELECT id FROM sessions"),
        sqlx::query!(
            "SELECT FROM setval('arrivals', greatest(nextval('arrivals'), (SELECT max(revision) FROM sessions), (SELECT max(id) FROM corrections)))"
        ),
        sqlx::query!("SELECT FROM setval('reviews_id_seq', greatest(1, (SELECT max(id) FROM reviews)))"),
    ];
    for statement in statements {
        statement.execute(&mut *connection).await?;
    }
    pack_plain_records(connection).await
}

async fn insert(connection: &mut PgConnection, table: &str, rows: &[String]) -> Result<()> {
    let query = sqlx::query_scalar!(
        r#"SELECT string_agg(quote_ident(attname), ',') AS "columns!" FROM pg_attribute
        WHERE attrelid = $1::text::regclass AND attnum > 0 AND $2::text::jsonb ? attname"#,
        table,
        rows[0]
    );
    let columns = query.fetch_one(&mut *connection).await?;
    let on_clash = if KNOWN_TO_BE_EMPTY.contains(&table) { "" } else { "ON CONFLICT DO NOTHING" };
    let sql = format!(
        "INSERT INTO {table} ({columns}) SELECT {columns} FROM json_populate_recordset(NULL::{table}, $1::json) {on_clash}"
    );
    sqlx::query(AssertSqlSafe(sql)).bind(format!("[{}]", rows.join(","))).execute(connection).await?;
    Ok(())
}
