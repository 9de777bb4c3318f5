//! What people have said about a repository's graph, and the renames that it follows.

use crate::rows::decode;
use crate::{Result, Store};
use sightline_model::{Correction, Entry, Target};

/// Puts a repository's sessions back in the queue.
pub(crate) const ANALYSE_AGAIN: &str = "UPDATE sessions SET revision = nextval('arrivals')
    WHERE id IN (SELECT id FROM sessions WHERE repository_id = $1 ORDER BY id FOR NO KEY UPDATE)";

impl Store {
    /// With `reanalyse`, every session on the repository is analysed again, since any of them may be affected.
    pub async fn add_correction(
        &self,
        repository: &str,
        session: Option<&str>,
        author: &str,
        time: Option<i64>,
        entry: Entry,
        reanalyse: bool,
    ) -> Result<Correction> {
        let body = serde_json::to_value(&entry)?;
        let named = ["step", "name"].iter().find_map(|field| body[field].as_str()).unwrap_or_default();
        let subject = entry.symbols().first().map_or(named.to_owned(), |anchor| anchor.id.to_string());
        let mut transaction = self.pool.begin().await?;
        let query =
            "INSERT INTO corrections (repository_id, session_id, author, kind, subject, body, undoes, created_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, coalesce(to_timestamp($8::bigint / 1000.0), now()))
                     RETURNING id, (extract(epoch FROM created_at) * 1000)::bigint";
        let query =
            sqlx::query_as(query).bind(repository).bind(session).bind(author).bind(body["kind"].as_str()).bind(subject);
        let (id, time) = query.bind(&body).bind(body["entry"].as_i64()).bind(time).fetch_one(&mut *transaction).await?;
        if reanalyse {
            sqlx::query(ANALYSE_AGAIN).bind(repository).execute(&mut *transaction).await?;
        }
        self.announce_in(&mut *transaction, &crate::News::Corrected(repository.into())).await?;
        transaction.commit().await?;
        Ok(Correction { id, author: author.into(), time, session: session.map(str::to_owned), entry })
    }

    /// The whole history, in order.
    pub async fn corrections(&self, repository: &str) -> Result<Vec<Correction>> {
        let query = "SELECT json_build_object('id', id, 'author', author, 'time', (extract(epoch FROM created_at) * 1000)::bigint,
                                              'session', session_id, 'entry', body)::text
                     FROM corrections WHERE repository_id = $1 ORDER BY id";
        decode(sqlx::query_scalar(query).bind(repository).fetch_all(&self.pool).await?)
    }

    /// What a symbol was and what it became, from every session on a repository but `except`.
    pub async fn renames(&self, repository: &str, except: Option<&str>) -> Result<Vec<(Target, Target)>> {
        let query =
            "SELECT body FROM renames WHERE repository_id = $1 AND session_id IS DISTINCT FROM $2 ORDER BY session_id";
        let bodies = sqlx::query_scalar(query).bind(repository).bind(except).fetch_all(&self.pool).await?;
        Ok(decode::<Vec<_>>(bodies)?.concat())
    }
}
