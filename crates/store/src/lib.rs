//! Postgres: the private cluster, the records, and the projection of each session.

mod activity;
mod backup;
mod cluster;
mod contents;
mod corrections;
mod knowledge;
mod programs;
mod projection;
mod queue;
mod records;
mod repositories;
mod reviews;
mod rows;
mod search;
mod tokens;
mod upkeep;

pub use activity::RepositoryRow;
pub use cluster::{Cluster, ClusterError};
pub use knowledge::GraphUse;
pub use programs::postgres_folders;
pub use projection::{Projected, Projection};
pub use queue::{Claim, Listener, News};
pub use records::{Appended, SessionRow, SourceKey, StoredSource};
pub use reviews::{ReviewJob, ReviewRow};
pub use upkeep::Totals;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgPool};
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database URL is not valid ({0}); it looks like postgres://user:password@host:5432/name")]
    BadUrl(sqlx::Error),
    #[error("cannot reach Postgres at {place}: {cause}")]
    Unreachable { place: String, cause: String },
    #[error("the database could not be brought up to date: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error(
        "the database was made by a newer Sightline (it has migration {0}), and has been left untouched; upgrade Sightline"
    )]
    Newer(i64),
    /// The request is at fault.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Query(#[from] sqlx::Error),
    #[error("a stored row could not be read: {0}")]
    Json(#[from] serde_json::Error),
}

impl Error {
    /// The database is away, and the same request may work later.
    pub fn is_temporary(&self) -> bool {
        match self {
            Self::Query(sqlx::Error::Database(error)) => {
                error.code().is_some_and(|code| ["57P", "08", "40", "53"].iter().any(|class| code.starts_with(class)))
            }
            Self::Query(error) => {
                matches!(
                    error,
                    sqlx::Error::Io(_) | sqlx::Error::Protocol(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed
                )
            }
            _ => false,
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    /// Tells this server's news from the others'.
    name: Arc<str>,
    /// The repositories that questions are confined to.
    scope: Option<Arc<[String]>>,
}

static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!("../../migrations");

/// Postgres takes no NUL, and nothing that is stored has one.
fn text(given: &str) -> String {
    given.replace('\0', "\u{fffd}")
}

const PATIENCE: Duration = Duration::from_secs(8);
/// A live session's report is written at each event, and Postgres's own method is slow. Not every build has this one.
const COMPRESS_QUICKLY: &str = "SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)";

impl Store {
    pub async fn connect(url: &str) -> Result<Self> {
        Self::open(url.parse().map_err(Error::BadUrl)?).await
    }

    /// Whether the database answers. It is left as it is.
    pub async fn check(url: &str) -> Result<()> {
        Ok(Self::reach(&url.parse().map_err(Error::BadUrl)?).await?.close().await?)
    }

    /// A pool would retry until it timed out, and then not say why.
    async fn reach(options: &PgConnectOptions) -> Result<sqlx::PgConnection> {
        let attempt = tokio::time::timeout(PATIENCE, options.connect()).await;
        attempt.map_err(|_| "no answer".to_owned()).and_then(|it| it.map_err(|it| it.to_string())).map_err(|cause| {
            let host = options.get_socket().map_or(options.get_host().into(), |socket| socket.to_string_lossy());
            let place = format!("{host}:{}/{}", options.get_port(), options.get_database().unwrap_or_default());
            Error::Unreachable { place, cause }
        })
    }

    /// Connects, and applies the migrations that the database lacks.
    pub(crate) async fn open(options: PgConnectOptions) -> Result<Self> {
        let options = options.log_slow_statements(log::LevelFilter::Off, Duration::MAX);
        let mut connection = Self::reach(&options).await?;
        MIGRATIONS.run(&mut connection).await.map_err(|error| match error {
            sqlx::migrate::MigrateError::VersionMissing(version) => Error::Newer(version),
            other => other.into(),
        })?;
        let name: String = sqlx::query_scalar("SELECT gen_random_uuid()::text").fetch_one(&mut connection).await?;
        connection.close().await?;
        // A connection that has just been used is taken to be sound, which saves a round trip on each query.
        let pool =
            PgPoolOptions::new().max_connections(20).acquire_timeout(Duration::from_secs(3)).test_before_acquire(false);
        let pool = pool.before_acquire(|connection, facts| {
            Box::pin(async move { Ok(facts.idle_for < Duration::from_secs(1) || connection.ping().await.is_ok()) })
        });
        let pool = pool.after_connect(|connection, _| {
            Box::pin(async move { sqlx::query(COMPRESS_QUICKLY).execute(connection).await.map(drop) })
        });
        Ok(Self { pool: pool.connect_lazy_with(options), name: name.into(), scope: None })
    }

    /// The same store, in which other repositories do not exist. With none named, all do.
    pub fn confined_to(&self, repositories: &[String]) -> Self {
        Self { scope: (!repositories.is_empty()).then(|| repositories.into()), ..self.clone() }
    }

    fn scope(&self) -> Option<&[String]> {
        self.scope.as_deref()
    }

    pub fn allows(&self, repository: &str) -> bool {
        self.scope().is_none_or(|scope| scope.iter().any(|it| it == repository))
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT 1").execute(&self.pool).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
