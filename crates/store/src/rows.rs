//! A session's rows in a derived table. Writing them all again touches just those that differ.

use crate::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sightline_model::Span;
use sqlx::{AssertSqlSafe, PgConnection};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

pub(crate) struct Rows<'a> {
    pub connection: &'a mut PgConnection,
    pub session: &'a str,
    pub repository: &'a str,
}

pub(crate) fn decode<T: DeserializeOwned>(bodies: Vec<String>) -> Result<Vec<T>> {
    Ok(bodies.iter().map(|body| serde_json::from_str(body)).collect::<std::result::Result<_, _>>()?)
}

/// Another build of Rust may hash otherwise, and then rows are merely written once more.
fn digests<'a, T: Serialize + 'a>(repository: &str, items: impl Iterator<Item = &'a T>) -> Result<Vec<i64>> {
    let mut json = Vec::new();
    let digest = |item| {
        json.clear();
        serde_json::to_writer(&mut json, item)?;
        let mut hasher = DefaultHasher::new();
        (repository, &json).hash(&mut hasher);
        Ok(hasher.finish() as i64)
    };
    items.map(digest).collect()
}

impl Rows<'_> {
    /// Takes items by key. `columns` gives the table's own columns, and is asked about new and changed items alone.
    /// Returns how many of those there were.
    pub async fn replace<T: Serialize + Sync>(
        &mut self,
        table: &'static str,
        items: Vec<(String, T)>,
        columns: impl Fn(&T) -> Result<Value>,
    ) -> Result<usize> {
        let query = sqlx::query_as(AssertSqlSafe(format!("SELECT key, digest FROM {table} WHERE session_id = $1")));
        // The digests are made while Postgres looks up the stored ones.
        let (stored, digests) = tokio::join!(biased; query.bind(self.session).fetch_all(&mut *self.connection), async {
            digests(self.repository, items.iter().map(|(_, item)| item))
        });
        let stored: Vec<(String, i64)> = stored?;
        let (mut outdated, mut due): (HashMap<String, i64>, _) = (stored.into_iter().collect(), Vec::new());
        for ((key, item), digest) in items.iter().zip(digests?) {
            match outdated.get(key) == Some(&digest) {
                true => _ = outdated.remove(key),
                false => due.push((key, digest, item)),
            }
        }
        if !outdated.is_empty() {
            let query =
                sqlx::query(AssertSqlSafe(format!("DELETE FROM {table} WHERE session_id = $1 AND key = ANY($2)")));
            query
                .bind(self.session)
                .bind(outdated.into_keys().collect::<Vec<_>>())
                .execute(&mut *self.connection)
                .await?;
        }
        for batch in due.chunks(2000) {
            let mut rows = Vec::new();
            for &(key, digest, item) in batch {
                let mut row = columns(item)?;
                (row["session_id"], row["repository_id"]) = (json!(self.session), json!(self.repository));
                (row["key"], row["digest"]) = (json!(key), json!(digest));
                rows.push(row);
            }
            let sql = format!(
                "INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, $1::json) ON CONFLICT DO NOTHING"
            );
            sqlx::query(AssertSqlSafe(sql)).bind(serde_json::to_string(&rows)?).execute(&mut *self.connection).await?;
        }
        Ok(due.len())
    }

    pub async fn replace_spans<T: Serialize + Sync>(
        &mut self,
        table: &'static str,
        spans: &[Span<T>],
        key: fn(&T) -> String,
    ) -> Result<usize> {
        let items = spans.iter().map(|it| (format!("{}@{}", key(&it.item), it.from), (it.from, it.until, &it.item)));
        self.replace(table, items.collect(), |(from, until, item)| {
            Ok(json!({"from_step": from, "until_step": until, "body": serde_json::to_string(item)?}))
        })
        .await
    }

    pub async fn spans<T: DeserializeOwned>(&mut self, table: &'static str) -> Result<Vec<Span<T>>> {
        let sql = format!("SELECT from_step, until_step, body FROM {table} WHERE session_id = $1");
        let rows: Vec<(i32, Option<i32>, String)> =
            sqlx::query_as(AssertSqlSafe(sql)).bind(self.session).fetch_all(&mut *self.connection).await?;
        let span = |(from, until, body): (i32, Option<i32>, String)| {
            Ok(Span { from: from as u32, until: until.map(|it| it as u32), item: serde_json::from_str(&body)? })
        };
        rows.into_iter().map(span).collect()
    }
}
