//! What people have said about a repository's graph, and the renames that it follows.

use crate::columns::all_from_json;
use crate::{News, Result, Store};
use sightline_model::{Correction, Entry, Rename, RepositoryId, SessionId};
use sqlx::PgConnection;
use sqlx::types::Json;

/// A correction that has no id yet.
pub struct NewCorrection<'a> {
    pub session: Option<&'a SessionId>,
    pub author: &'a str,
    /// Unix milliseconds; now, if absent.
    pub time: Option<i64>,
    pub entry: Entry,
    /// Every session on the repository is to be analysed again, since any of them may be affected.
    pub changes_analysis: bool,
}

/// Puts a repository's sessions back in the queue.
pub(crate) async fn analyse_again(connection: &mut PgConnection, repository: &RepositoryId) -> Result<()> {
    let query = sqlx::query!(
        "UPDATE sessions SET revision = nextval('arrivals')
         WHERE id IN (SELECT id FROM sessions WHERE repository_id = $1 ORDER BY id FOR NO KEY UPDATE)",
        repository.as_str()
    );
    query.execute(connection).await?;
    Ok(())
}

impl Store {
    pub async fn add_correction(&self, repository: &RepositoryId, new: NewCorrection<'_>) -> Result<Correction> {
        let NewCorrection { session, author, time, entry, changes_analysis } = new;
        let body = serde_json::to_value(&entry)?;
        let named = ["step", "name"].iter().find_map(|field| body[field].as_str()).unwrap_or_default();
        let subject = entry.symbols().first().map_or(named.to_owned(), |anchor| anchor.id.to_string());
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query!(
            r#"INSERT INTO corrections (repository_id, session_id, author, kind, subject, body, undoes, created_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, coalesce(to_timestamp($8::bigint / 1000.0), now()))
            RETURNING id, (extract(epoch FROM created_at) * 1000)::bigint AS "time!""#,
            repository.as_str(),
            session.map(SessionId::as_str),
            author,
            body["kind"].as_str(),
            subject,
            body,
            body["entry"].as_i64(),
            time
        );
        let row = query.fetch_one(&mut *transaction).await?;
        if changes_analysis {
            analyse_again(&mut transaction, repository).await?;
        }
        self.announce_in(&mut *transaction, &News::Corrected(repository.clone())).await?;
        transaction.commit().await?;
        Ok(Correction { id: row.id, author: author.into(), time: row.time, session: session.cloned(), entry })
    }

    /// The whole history, in order.
    pub async fn corrections(&self, repository: &RepositoryId) -> Result<Vec<Correction>> {
        let query = sqlx::query!(
            r#"SELECT id, author, (extract(epoch FROM created_at) * 1000)::bigint AS "time!", session_id, body AS "entry: Json<Entry>"
            FROM corrections WHERE repository_id = $1 ORDER BY id"#,
            repository.as_str()
        );
        let rows = query.fetch_all(&self.pool).await?.into_iter();
        let corrections = rows.map(|row| Correction {
            id: row.id,
            author: row.author,
            time: row.time,
            session: row.session_id.map(SessionId::from),
            entry: row.entry.0,
        });
        Ok(corrections.collect())
    }

    /// From every session on a repository but `except`.
    pub async fn renames(&self, repository: &RepositoryId, except: Option<&SessionId>) -> Result<Vec<Rename>> {
        let query = sqlx::query_scalar!(
            "SELECT body FROM renames WHERE repository_id = $1 AND session_id IS DISTINCT FROM $2 ORDER BY session_id",
            repository.as_str(),
            except.map(SessionId::as_str)
        );
        Ok(all_from_json::<Vec<Rename>>(query.fetch_all(&self.pool).await?)?.concat())
    }
}
