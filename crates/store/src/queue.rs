//! The queue of analyses, which any number of servers share, and the news that they tell each other.

use crate::{Result, Store};
use sightline_model::{RepositoryId, SessionId};
use sqlx::postgres::PgListener;
use sqlx::{Postgres, Transaction};

/// The right to analyse one session. It lapses with its connection, so a server that dies holds nothing.
pub struct Claim {
    pub(crate) transaction: Transaction<'static, Postgres>,
    pub(crate) session_key: i32,
    pub(crate) patch_allowance: i32,
}

/// What one server tells the others.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum News {
    Analysed(SessionId),
    Corrected(RepositoryId),
    Reviewed,
    Settings,
    Deleted,
    /// There is more work than this server can take up at once.
    Backlog,
    /// What the lists show may have changed, or any session.
    Anything,
}

pub struct Listener {
    listener: PgListener,
    own_name: String,
}

const CHANNEL: &str = "sightline";
/// A projection that a crash takes back is simply made again, so its commit is not waited for.
/// Its rows are found by their keys, and a plan made while a table was small would read the whole session's.
const BEGIN_ANALYSIS: &str = "BEGIN; SET LOCAL synchronous_commit = off;
    SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off";

impl Claim {
    /// Tells a session from an earlier one that had its id.
    pub fn session_key(&self) -> i32 {
        self.session_key
    }

    /// Keeps the repository's contents from being swept away while this analysis relies on them.
    pub async fn share(&mut self, repository: &RepositoryId) -> Result<()> {
        let query = sqlx::query!("SELECT FROM pg_advisory_xact_lock_shared(hashtext($1))", repository.as_str());
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }
}

impl Listener {
    /// `None` after the connection was lost, when news may have been missed.
    pub async fn next(&mut self) -> Result<Option<News>> {
        while let Some(notification) = self.listener.try_recv().await? {
            match serde_json::from_str::<(String, News)>(notification.payload()) {
                Ok((sender, _)) if sender == self.own_name => {}
                Ok((_, news)) => return Ok(Some(news)),
                Err(error) => tracing::warn!(%error, "another server's news was not understood"),
            }
        }
        Ok(None)
    }
}

impl Store {
    /// Sessions whose projection is behind. Those with one come first, since someone may be watching; then the newest.
    pub async fn stale_sessions(&self, version: i32) -> Result<Vec<SessionId>> {
        let query = sqlx::query_scalar!(
            r#"SELECT id AS "id!" FROM session_states WHERE version IS DISTINCT FROM $1 OR projected < revision
            ORDER BY version IS NULL, CASE WHEN version = $1 THEN projected END, active_at DESC"#,
            version
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(SessionId::from).collect())
    }

    /// Waits for any worker that has the session. `None` if the session is gone.
    pub async fn claim(&self, session: &SessionId) -> Result<Option<Claim>> {
        let mut transaction = self.pool.begin_with(BEGIN_ANALYSIS).await?;
        let query = sqlx::query!(
            "SELECT key, patch_allowance FROM analyses WHERE session_id = $1 FOR NO KEY UPDATE",
            session.as_str()
        );
        let row = query.fetch_optional(&mut *transaction).await?;
        Ok(row.map(|row| Claim { transaction, session_key: row.key, patch_allowance: row.patch_allowance }))
    }

    /// `None` also if another worker has the session.
    pub async fn try_claim(&self, session: &SessionId) -> Result<Option<Claim>> {
        let mut transaction = self.pool.begin_with(BEGIN_ANALYSIS).await?;
        let query = sqlx::query!(
            "SELECT key, patch_allowance FROM analyses WHERE session_id = $1 FOR NO KEY UPDATE SKIP LOCKED",
            session.as_str()
        );
        let row = query.fetch_optional(&mut *transaction).await?;
        Ok(row.map(|row| Claim { transaction, session_key: row.key, patch_allowance: row.patch_allowance }))
    }

    /// Counts a try at an analysis that a server left unfinished, and returns how many there have been in a row.
    pub async fn count_attempt(&self, session: &SessionId) -> Result<i32> {
        let query = sqlx::query_scalar!(
            "UPDATE analyses SET attempts = attempts + 1
             WHERE session_id = (SELECT session_id FROM analyses WHERE session_id = $1 FOR NO KEY UPDATE SKIP LOCKED) RETURNING attempts",
            session.as_str()
        );
        Ok(query.fetch_optional(&self.pool).await?.unwrap_or(0))
    }

    pub async fn announce(&self, news: &News) -> Result<()> {
        self.announce_in(&self.pool, news).await
    }

    pub(crate) async fn announce_in(&self, connection: impl sqlx::PgExecutor<'_>, news: &News) -> Result<()> {
        let payload = serde_json::to_string(&(&*self.name, news))?;
        sqlx::query!("SELECT FROM pg_notify($1, $2)", CHANNEL, payload).execute(connection).await?;
        Ok(())
    }

    /// Hears what the other servers announce.
    pub async fn listen(&self) -> Result<Listener> {
        let mut listener = PgListener::connect_with(&self.pool).await?;
        listener.listen(CHANNEL).await?;
        Ok(Listener { listener, own_name: self.name.to_string() })
    }
}
