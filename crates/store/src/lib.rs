//! Postgres: the private cluster, the records, and the projection of each session.

mod cluster;
mod contents;
pub mod live;
mod programs;
mod projection;
pub mod query;
mod records;
mod repositories;
pub mod review;

pub use cluster::{Cluster, ClusterError};
pub use projection::{Projected, Projection};
pub use records::{SessionRow, SourceKey};
pub use repositories::RepositoryKey;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgPool};
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database URL is not valid ({0}); it looks like postgres://user:password@host:5432/name")]
    BadUrl(sqlx::Error),
    #[error("cannot reach Postgres at {place}: {cause}")]
    Unreachable { place: String, cause: String },
    #[error("the database could not be brought up to date: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error(transparent)]
    Query(#[from] sqlx::Error),
    #[error("a stored row could not be read: {0}")]
    Json(#[from] serde_json::Error),
}

impl Error {
    /// The database is away, and the same request may work later.
    pub fn is_temporary(&self) -> bool {
        match self {
            Self::Query(sqlx::Error::Database(error)) => error.code().is_some_and(|code| code.starts_with("57P")),
            Self::Query(error) => {
                matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed)
            }
            _ => false,
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

const PATIENCE: Duration = Duration::from_secs(8);

impl Store {
    pub async fn connect(url: &str) -> Result<Self> {
        Self::open(url.parse().map_err(Error::BadUrl)?).await
    }

    /// Connects, and applies the migrations that the database lacks.
    pub(crate) async fn open(options: PgConnectOptions) -> Result<Self> {
        let options = options.disable_statement_logging();
        // A pool would retry until it timed out, and then not say why.
        let attempt = tokio::time::timeout(PATIENCE, options.connect()).await;
        let mut connection = attempt
            .map_err(|_| "no answer".to_owned())
            .and_then(|it| it.map_err(|it| it.to_string()))
            .map_err(|cause| {
                let host = options.get_socket().map_or(options.get_host().into(), |socket| socket.to_string_lossy());
                Error::Unreachable {
                    place: format!("{host}:{}/{}", options.get_port(), options.get_database().unwrap_or_default()),
                    cause,
                }
            })?;
        sqlx::migrate!("../../migrations").run(&mut connection).await?;
        connection.close().await?;
        Ok(Self { pool: PgPoolOptions::new().max_connections(12).acquire_timeout(PATIENCE).connect_lazy_with(options) })
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT 1").execute(&self.pool).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
