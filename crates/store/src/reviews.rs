//! Reviews: their queue, checkpoints, cached answers and people's decisions.

use crate::columns::text;
use crate::{News, Result, Store};
use sightline_model::{RepositoryId, SessionId};
use sqlx::{Postgres, Transaction};

#[derive(Clone)]
pub struct ReviewRow {
    pub id: i64,
    pub repository: Option<RepositoryId>,
    pub subject: String,
    pub head: String,
    pub state: String,
    pub attempts: i32,
    pub request: String,
    pub checkpoint: Option<String>,
    pub review: Option<String>,
    /// The session that holds its trace, unless that has been deleted.
    pub session: Option<SessionId>,
    /// Unix milliseconds.
    pub created: i64,
}

pub struct DecisionRow {
    pub fingerprint: String,
    pub decision: String,
    pub author: String,
    pub reason: String,
    /// JSON.
    pub finding: Option<String>,
    /// Where there is no `finding`: the JSON of a review that has it.
    pub review: Option<String>,
}

/// A run that this server has to itself for as long as it holds this.
pub struct ReviewJob {
    pub row: ReviewRow,
    _lock: Transaction<'static, Postgres>,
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
        sqlx::query!("SELECT FROM pg_advisory_xact_lock(hashtext($1))", subject).execute(&mut *transaction).await?;
        let again = sqlx::query_scalar!(
            "UPDATE reviews SET attempts = CASE state WHEN 'failed' THEN 0 ELSE attempts END, state = CASE WHEN state = 'failed'
                AND NOT EXISTS (SELECT FROM reviews later WHERE subject = reviews.subject AND id > reviews.id) THEN 'queued' ELSE state END
             WHERE id = (SELECT review_id FROM review_deliveries WHERE id = $1) RETURNING id",
            delivery
        );
        let new = sqlx::query_scalar!(
            "WITH older AS (UPDATE reviews SET state = 'superseded', checkpoint = NULL WHERE subject = $2 AND state IN ('queued', 'running')),
             run AS (INSERT INTO reviews (subject, head, state, request) VALUES ($2, $3, 'queued', $4) RETURNING id)
             INSERT INTO review_deliveries SELECT $1, id FROM run RETURNING review_id",
            delivery, subject, head, request
        );
        let id = match again.fetch_optional(&mut *transaction).await? {
            Some(id) => id,
            None => new.fetch_one(&mut *transaction).await?,
        };
        self.announce_in(&mut *transaction, &News::Reviewed).await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// So that a confined token sees a run while it waits.
    pub async fn file_review_under(&self, id: i64, repository: &RepositoryId) -> Result<()> {
        sqlx::query!("UPDATE reviews SET repository_id = $2 WHERE id = $1", id, repository.as_str())
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Keeps a review that was run elsewhere.
    pub async fn add_review(
        &self,
        repository: &RepositoryId,
        subject: &str,
        head: &str,
        state: &str,
        review: &str,
    ) -> Result<i64> {
        let query = sqlx::query_scalar!(
            "INSERT INTO reviews (repository_id, subject, head, state, request, review) VALUES ($1, $2, $3, $4, '{}', $5) RETURNING id",
            repository.as_str(),
            text(subject),
            text(head),
            state,
            review
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// Finds or makes the session that holds a review's trace. An agent's session may have taken the plain name.
    pub async fn session_of_review(&self, review: i64, repository: &RepositoryId, sender: &str) -> Result<SessionId> {
        let query = sqlx::query_scalar!(
            "WITH made AS (
                INSERT INTO sessions (id, repository_id, sender, review)
                SELECT name || CASE WHEN EXISTS (SELECT FROM sessions WHERE id = name) THEN '-' || gen_random_uuid() ELSE '' END, $2, $3, $1
                FROM concat('review-', $1::bigint) name ON CONFLICT (review) DO UPDATE SET review = $1 RETURNING id
             ), queued AS (INSERT INTO analyses (session_id) SELECT id FROM made ON CONFLICT DO NOTHING)
             SELECT id FROM made",
            review, repository.as_str(), sender
        );
        Ok(query.fetch_one(&self.pool).await?.into())
    }

    /// The oldest run whose subject nobody is working on. One that is `running` and free was left by a crash.
    pub async fn claim_review(&self) -> Result<Option<ReviewJob>> {
        let waiting = sqlx::query!("SELECT id, subject FROM reviews WHERE state IN ('queued', 'running') ORDER BY id");
        for run in waiting.fetch_all(&self.pool).await? {
            // The run commits checkpoints as it goes, so what is held is not its row.
            let mut lock = self.pool.begin().await?;
            let take =
                sqlx::query_scalar!(r#"SELECT pg_try_advisory_xact_lock(7, hashtext($1)) AS "is_ours!""#, run.subject);
            let start = sqlx::query!(
                "UPDATE reviews SET state = 'running', attempts = attempts + 1 WHERE id = $1 AND state IN ('queued', 'running')",
                run.id
            );
            if take.fetch_one(&mut *lock).await? && start.execute(&self.pool).await?.rows_affected() > 0 {
                return Ok(self.review(run.id).await?.map(|row| ReviewJob { row, _lock: lock }));
            }
        }
        Ok(None)
    }

    /// False if the run has been superseded, and should stop.
    pub async fn update_review(
        &self,
        id: i64,
        state: &str,
        repository: Option<&RepositoryId>,
        checkpoint: Option<&str>,
        review: Option<&str>,
    ) -> Result<bool> {
        let query = sqlx::query!(
            "UPDATE reviews SET state = $2, repository_id = coalesce($3, repository_id), checkpoint = $4, review = coalesce($5, review)
             WHERE id = $1 AND state = 'running'",
            id, state, repository.map(RepositoryId::as_str), checkpoint, review
        );
        let updated = query.execute(&self.pool).await?;
        self.announce(&News::Reviewed).await?;
        Ok(updated.rows_affected() > 0)
    }

    pub async fn review(&self, id: i64) -> Result<Option<ReviewRow>> {
        Ok(self.reviews_among(id..=id, 1).await?.pop())
    }

    /// Latest first.
    pub async fn reviews(&self, limit: i64) -> Result<Vec<ReviewRow>> {
        self.reviews_among(0..=i64::MAX, limit).await
    }

    async fn reviews_among(&self, ids: std::ops::RangeInclusive<i64>, limit: i64) -> Result<Vec<ReviewRow>> {
        let query = sqlx::query!(
            r#"SELECT id, repository_id, subject, head, state, attempts, request::text AS "request!", checkpoint, review,
                (SELECT id FROM sessions s WHERE s.review = reviews.id) AS session, (extract(epoch FROM created_at) * 1000)::bigint AS "created!"
            FROM reviews WHERE id BETWEEN $1 AND $2 AND within(repository_id, $3) ORDER BY id DESC LIMIT $4"#,
            ids.start(),
            ids.end(),
            self.scope(),
            limit
        );
        let reviews = query.fetch_all(&self.pool).await?.into_iter().map(|row| ReviewRow {
            id: row.id,
            repository: row.repository_id.map(RepositoryId::from),
            subject: row.subject,
            head: row.head,
            state: row.state,
            attempts: row.attempts,
            request: row.request,
            checkpoint: row.checkpoint,
            review: row.review,
            session: row.session.map(SessionId::from),
            created: row.created,
        });
        Ok(reviews.collect())
    }

    pub async fn answer(&self, key: &str) -> Result<Option<String>> {
        Ok(sqlx::query_scalar!("SELECT body FROM review_answers WHERE key = $1", key)
            .fetch_optional(&self.pool)
            .await?)
    }

    /// The first answer to a question stays.
    pub async fn put_answer(&self, key: &str, body: &str) -> Result<()> {
        sqlx::query!("INSERT INTO review_answers VALUES ($1, $2) ON CONFLICT DO NOTHING", key, body)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Latest first.
    pub async fn decisions(&self, repository: &RepositoryId) -> Result<Vec<DecisionRow>> {
        let query = sqlx::query_as!(
            DecisionRow,
            r#"SELECT fingerprint, decision, author, coalesce(reason, '') AS "reason!", finding, CASE WHEN finding IS NULL THEN
                (SELECT review FROM reviews WHERE repository_id = $1 AND strpos(review, fingerprint) > 0 ORDER BY id LIMIT 1) END AS review
            FROM review_decisions WHERE repository_id = $1 AND within(repository_id, $2) ORDER BY created_at DESC"#,
            text(repository),
            self.scope()
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn decide(&self, repository: &RepositoryId, decided: &DecisionRow) -> Result<()> {
        let query = sqlx::query!(
            "INSERT INTO review_decisions (repository_id, fingerprint, decision, author, reason, finding) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (repository_id, fingerprint) DO UPDATE SET decision = $3, author = $4, reason = $5,
                finding = coalesce(review_decisions.finding, $6), created_at = now()",
            repository.as_str(),
            decided.fingerprint,
            decided.decision,
            decided.author,
            text(&decided.reason),
            decided.finding
        );
        query.execute(&self.pool).await?;
        self.announce(&News::Reviewed).await
    }
}
