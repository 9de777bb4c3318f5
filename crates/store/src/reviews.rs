//! Reviews: their queue, checkpoints, cached answers and people's decisions.

use crate::{News, Result, Store};
use sqlx::{Postgres, Transaction};

#[derive(Clone, sqlx::FromRow)]
pub struct ReviewRow {
    pub id: i64,
    pub repository_id: Option<String>,
    pub subject: String,
    pub head: String,
    pub state: String,
    pub attempts: i32,
    pub request: String,
    pub checkpoint: Option<String>,
    pub review: Option<String>,
    /// The session that holds its trace, unless that has been deleted.
    pub session: Option<String>,
    /// Unix milliseconds.
    pub created: i64,
}

/// A run that this server has to itself for as long as it holds this.
pub struct ReviewJob {
    pub row: ReviewRow,
    _lock: Transaction<'static, Postgres>,
}

macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT id, repository_id, subject, head, state, attempts, request::text, checkpoint, review,
                (SELECT id FROM sessions s WHERE s.review = reviews.id) AS session,
             (extract(epoch FROM created_at) * 1000)::bigint AS created FROM reviews ",
            $rest
        )
    };
}

impl Store {
    /// Queues a run, which supersedes the unfinished ones on its subject. A delivery that is known gives its run,
    /// and queues that again if it failed.
    pub async fn queue_review(
        &self,
        delivery: &str,
        subject: &str,
        head: &str,
        request: &serde_json::Value,
    ) -> Result<i64> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("SELECT pg_advisory_xact_lock(hashtext($1))").bind(subject).execute(&mut *transaction).await?;
        let again = "UPDATE reviews SET attempts = CASE state WHEN 'failed' THEN 0 ELSE attempts END, state = CASE WHEN state = 'failed'
                AND NOT EXISTS (SELECT FROM reviews later WHERE subject = reviews.subject AND id > reviews.id) THEN 'queued' ELSE state END
            WHERE id = (SELECT review_id FROM review_deliveries WHERE id = $1) RETURNING id";
        let new = "WITH older AS (UPDATE reviews SET state = 'superseded', checkpoint = NULL WHERE subject = $2 AND state IN ('queued', 'running')),
                run AS (INSERT INTO reviews (subject, head, state, request) VALUES ($2, $3, 'queued', $4) RETURNING id)
            INSERT INTO review_deliveries SELECT $1, id FROM run RETURNING review_id";
        let id = match sqlx::query_scalar(again).bind(delivery).fetch_optional(&mut *transaction).await? {
            Some(id) => id,
            None => {
                sqlx::query_scalar(new)
                    .bind(delivery)
                    .bind(subject)
                    .bind(head)
                    .bind(request)
                    .fetch_one(&mut *transaction)
                    .await?
            }
        };
        self.announce_in(&mut *transaction, &News::Reviewed).await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// Keeps a review that was run elsewhere.
    pub async fn add_review(
        &self,
        repository: &str,
        subject: &str,
        head: &str,
        state: &str,
        review: &str,
    ) -> Result<i64> {
        let query = "INSERT INTO reviews (repository_id, subject, head, state, request, review) VALUES ($1, $2, $3, $4, '{}', $5) RETURNING id";
        let query = sqlx::query_scalar(query).bind(repository).bind(crate::text(subject)).bind(crate::text(head));
        Ok(query.bind(state).bind(review).fetch_one(&self.pool).await?)
    }

    /// Finds or makes the session that holds a review's trace. An agent's session may have taken the plain name.
    pub async fn session_of_review(&self, review: i64, repository: &str, sender: &str) -> Result<String> {
        let query = "WITH made AS (
                         INSERT INTO sessions (id, repository_id, sender, review)
                         SELECT name || CASE WHEN EXISTS (SELECT FROM sessions WHERE id = name) THEN '-' || gen_random_uuid() ELSE '' END, $2, $3, $1
                         FROM concat('review-', $1::bigint) name ON CONFLICT (review) DO UPDATE SET review = $1 RETURNING id
                     ), queued AS (INSERT INTO analyses (session_id) SELECT id FROM made ON CONFLICT DO NOTHING)
                     SELECT id FROM made";
        Ok(sqlx::query_scalar(query).bind(review).bind(repository).bind(sender).fetch_one(&self.pool).await?)
    }

    /// The oldest run whose subject nobody is working on. One that is `running` and free was left by a crash.
    pub async fn claim_review(&self) -> Result<Option<ReviewJob>> {
        let waiting =
            sqlx::query_as("SELECT id, subject FROM reviews WHERE state IN ('queued', 'running') ORDER BY id");
        let waiting: Vec<(i64, String)> = waiting.fetch_all(&self.pool).await?;
        for (id, subject) in waiting {
            // The run commits checkpoints as it goes, so what is held is not its row.
            let mut lock = self.pool.begin().await?;
            if sqlx::query_scalar("SELECT pg_try_advisory_xact_lock(7, hashtext($1))")
                .bind(subject)
                .fetch_one(&mut *lock)
                .await?
            {
                let start = "UPDATE reviews SET state = 'running', attempts = attempts + 1 WHERE id = $1 AND state IN ('queued', 'running')";
                if sqlx::query(start).bind(id).execute(&self.pool).await?.rows_affected() > 0 {
                    return Ok(self.review(id).await?.map(|row| ReviewJob { row, _lock: lock }));
                }
            }
        }
        Ok(None)
    }

    /// False if the run has been superseded, and should stop.
    pub async fn update_review(
        &self,
        id: i64,
        state: &str,
        repository: Option<&str>,
        checkpoint: Option<&str>,
        review: Option<&str>,
    ) -> Result<bool> {
        let query = "UPDATE reviews SET state = $2, repository_id = coalesce($3, repository_id), checkpoint = $4, review = coalesce($5, review)
            WHERE id = $1 AND state = 'running'";
        let updated = sqlx::query(query)
            .bind(id)
            .bind(state)
            .bind(repository)
            .bind(checkpoint)
            .bind(review)
            .execute(&self.pool)
            .await?;
        self.announce(&News::Reviewed).await?;
        Ok(updated.rows_affected() > 0)
    }

    pub async fn review(&self, id: i64) -> Result<Option<ReviewRow>> {
        Ok(sqlx::query_as(select!("WHERE id = $1 AND within(repository_id, $2)"))
            .bind(id)
            .bind(self.scope())
            .fetch_optional(&self.pool)
            .await?)
    }

    /// Latest first.
    pub async fn reviews(&self, limit: i64) -> Result<Vec<ReviewRow>> {
        Ok(sqlx::query_as(select!("WHERE within(repository_id, $2) ORDER BY id DESC LIMIT $1"))
            .bind(limit)
            .bind(self.scope())
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn answer(&self, key: &str) -> Result<Option<String>> {
        Ok(sqlx::query_scalar("SELECT body FROM review_answers WHERE key = $1")
            .bind(key)
            .fetch_optional(&self.pool)
            .await?)
    }

    pub async fn put_answer(&self, key: &str, body: &str) -> Result<()> {
        sqlx::query("INSERT INTO review_answers VALUES ($1, $2) ON CONFLICT DO NOTHING")
            .bind(key)
            .bind(body)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// By fingerprint.
    pub async fn decisions(&self, repository: &str) -> Result<std::collections::HashMap<String, String>> {
        let query = sqlx::query_as(
            "SELECT fingerprint, decision FROM review_decisions WHERE repository_id = $1 AND within(repository_id, $2)",
        );
        Ok(query.bind(crate::text(repository)).bind(self.scope()).fetch_all(&self.pool).await?.into_iter().collect())
    }

    pub async fn decide(&self, repository: &str, fingerprint: &str, decision: &str, author: &str) -> Result<()> {
        let query = "INSERT INTO review_decisions VALUES ($1, $2, $3, $4) ON CONFLICT (repository_id, fingerprint) DO UPDATE SET decision = $3, author = $4, created_at = now()";
        sqlx::query(query).bind(repository).bind(fingerprint).bind(decision).bind(author).execute(&self.pool).await?;
        self.announce(&News::Reviewed).await
    }

    /// Sessions on a repository that changed any of these files, latest first.
    pub async fn sessions_that_edited(&self, repository: &str, paths: &[&str]) -> Result<Vec<String>> {
        let keys: Vec<String> =
            paths.iter().map(|path| sightline_model::NodeId::file(repository, path).to_string()).collect();
        let query = "SELECT session_id FROM touches WHERE repository_id = $1 AND key = ANY($2) AND attention = 'edited' AND within(repository_id, $3)
            GROUP BY session_id ORDER BY max(time) DESC LIMIT 50";
        Ok(sqlx::query_scalar(query)
            .bind(crate::text(repository))
            .bind(keys)
            .bind(self.scope())
            .fetch_all(&self.pool)
            .await?)
    }
}
