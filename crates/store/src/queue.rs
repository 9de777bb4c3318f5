//! The queue of analyses, which any number of servers share, and the news that they tell each other.

use crate::{Result, Store};
use sqlx::postgres::PgListener;
use sqlx::{Postgres, Transaction};

/// The right to analyse one session. It lapses with its connection, so a server that dies holds nothing.
pub struct Claim(pub(crate) Transaction<'static, Postgres>);

/// What one server tells the others. An empty text stands for "any".
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum News {
    Analysed(String),
    Corrected(String),
    Reviewed,
    Settings,
    Deleted,
    /// There is more work than this server can take up at once.
    Backlog,
}

pub struct Listener {
    listener: PgListener,
    own_name: String,
}

const CHANNEL: &str = "sightline";

impl Claim {
    /// Keeps the repository's contents from being swept away while this analysis relies on them.
    pub async fn share(&mut self, repository: &str) -> Result<()> {
        sqlx::query("SELECT pg_advisory_xact_lock_shared(hashtext($1))").bind(repository).execute(&mut *self.0).await?;
        Ok(())
    }
}

impl Listener {
    /// `None` after the connection was lost, when news may have been missed.
    pub async fn next(&mut self) -> Result<Option<News>> {
        while let Some(notification) = self.listener.try_recv().await? {
            match serde_json::from_str::<(String, News)>(notification.payload()) {
                Ok((sender, news)) if sender != self.own_name => return Ok(Some(news)),
                _ => {}
            }
        }
        Ok(None)
    }
}

impl Store {
    /// Sessions whose projection is behind. Those with one come first, since someone may be watching; then the newest.
    pub async fn stale_sessions(&self, version: i32) -> Result<Vec<String>> {
        let query = "SELECT id FROM session_states WHERE version IS DISTINCT FROM $1 OR projected < revision
            ORDER BY version IS NULL, CASE WHEN version IS NOT NULL THEN projected END, revision DESC";
        Ok(sqlx::query_scalar(query).bind(version).fetch_all(&self.pool).await?)
    }

    /// `None` if the session is gone, or if another worker has it and `waits` is false.
    pub async fn claim(&self, session: &str, waits: bool) -> Result<Option<Claim>> {
        // A projection that a crash takes back is simply made again.
        let mut transaction = self.pool.begin_with("BEGIN; SET LOCAL synchronous_commit = off").await?;
        let query = match waits {
            true => "SELECT FROM analyses WHERE session_id = $1 FOR NO KEY UPDATE",
            false => "SELECT FROM analyses WHERE session_id = $1 FOR NO KEY UPDATE SKIP LOCKED",
        };
        Ok(sqlx::query(query).bind(session).fetch_optional(&mut *transaction).await?.map(|_| Claim(transaction)))
    }

    /// Counts a try at an analysis that a server left unfinished, and returns how many there have been in a row.
    pub async fn count_attempt(&self, session: &str) -> Result<i32> {
        let query = "UPDATE analyses SET attempts = attempts + 1
            WHERE session_id = (SELECT session_id FROM analyses WHERE session_id = $1 FOR NO KEY UPDATE SKIP LOCKED) RETURNING attempts";
        Ok(sqlx::query_scalar(query).bind(session).fetch_optional(&self.pool).await?.unwrap_or(0))
    }

    pub async fn announce(&self, news: &News) -> Result<()> {
        self.announce_in(&self.pool, news).await
    }

    pub(crate) async fn announce_in(&self, connection: impl sqlx::PgExecutor<'_>, news: &News) -> Result<()> {
        let payload = serde_json::to_string(&(&*self.name, news))?;
        sqlx::query("SELECT pg_notify($1, $2)").bind(CHANNEL).bind(payload).execute(connection).await?;
        Ok(())
    }

    /// Hears what the other servers announce.
    pub async fn listen(&self) -> Result<Listener> {
        let mut listener = PgListener::connect_with(&self.pool).await?;
        listener.listen(CHANNEL).await?;
        Ok(Listener { listener, own_name: self.name.to_string() })
    }
}
