//! Postgres: the private cluster, the records, and the projection of each session.

mod activity;
mod audit;
mod backup;
mod cluster;
mod columns;
mod contents;
mod corrections;
mod graph;
mod knowledge;
mod listings;
mod marks;
mod programs;
mod projections;
mod queue;
mod records;
mod repositories;
mod reviews;
mod search;
mod sessions;
mod tokens;
mod trees;
mod upkeep;
mod words;

pub use activity::{ActiveSession, RepositoryRow, SymbolHeat};
pub use cluster::{Cluster, ClusterError};
pub use contents::FileFacts;
pub use corrections::NewCorrection;
pub use graph::{FileVersion, KnownCall};
pub use knowledge::GraphUse;
pub use listings::{Listing, ListingQuery, Tally};
pub use programs::{postgres_folders, postgres_install_command};
pub use projections::{Head, Loaded, SegmentStart, SessionStep, Writes};
pub use queue::{Claim, Listener, News};
pub use records::{Appended, Arrival, Arrived, SourceKey, StoredSource};
pub use reviews::{DecisionRow, ReviewJob, ReviewRow};
pub use search::Hit;
pub use sessions::SessionRow;
pub use trees::BaseId;
pub use upkeep::Totals;
pub use words::TextQuery;

use sightline_model::RepositoryId;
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
    #[error("a stored row could not be read: {0}")]
    Damaged(String),
}

impl Error {
    fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub fn is_disk_full(&self) -> bool {
        matches!(self, Self::Query(sqlx::Error::Database(error)) if error.code().as_deref() == Some("53100"))
    }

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

const PATIENCE: Duration = Duration::from_secs(8);

/// Postgres's own method is slow. Not every build has this one.
async fn compress_quickly(connection: &mut sqlx::PgConnection) -> sqlx::Result<()> {
    let query = sqlx::query!(
        "SELECT set_config(name, 'lz4', false) FROM pg_settings
         WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
    );
    query.fetch_optional(connection).await.map(drop)
}

/// PgBouncer refuses a connection that sets `extra_float_digits`, and numbers are read in binary anyway.
fn options_of(url: &str) -> Result<PgConnectOptions> {
    Ok(url.parse::<PgConnectOptions>().map_err(Error::BadUrl)?.extra_float_digits(None))
}

impl Store {
    pub async fn connect(url: &str) -> Result<Self> {
        Self::open(options_of(url)?).await
    }

    pub async fn in_cluster(cluster: &Cluster) -> Result<Self> {
        let options = PgConnectOptions::new_without_pgpass().socket(cluster.socket_folder()).port(5432);
        Self::open(options.username(cluster::USER).database("postgres").ssl_mode(sqlx::postgres::PgSslMode::Disable))
            .await
    }

    /// Whether the database answers. It is left as it is.
    pub async fn check(url: &str) -> Result<()> {
        Ok(Self::reach(&options_of(url)?).await?.close().await?)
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
    async fn open(options: PgConnectOptions) -> Result<Self> {
        let options = options.log_slow_statements(log::LevelFilter::Off, Duration::MAX);
        let mut connection = Self::reach(&options).await?;
        MIGRATIONS.run(&mut connection).await.map_err(|error| match error {
            sqlx::migrate::MigrateError::VersionMissing(version) => Error::Newer(version),
            other => other.into(),
        })?;
        let name =
            sqlx::query_scalar!(r#"SELECT gen_random_uuid()::text AS "name!""#).fetch_one(&mut connection).await?;
        records::pack_plain_records(&mut connection).await?;
        connection.close().await?;
        // A connection that has just been used is taken to be sound, which saves a round trip on each query.
        let pool =
            PgPoolOptions::new().max_connections(20).acquire_timeout(Duration::from_secs(3)).test_before_acquire(false);
        let pool = pool.before_acquire(|connection, facts| {
            Box::pin(async move { Ok(facts.idle_for < Duration::from_secs(1) || connection.ping().await.is_ok()) })
        });
        // Or each connection would keep a buffer as large as the most that it ever sent.
        let pool = pool.after_release(|connection, _| {
            connection.shrink_buffers();
            Box::pin(std::future::ready(Ok(true)))
        });
        let pool = pool.after_connect(|connection, _| Box::pin(compress_quickly(connection)));
        Ok(Self { pool: pool.connect_lazy_with(options), name: name.into(), scope: None })
    }

    /// The same store, in which other repositories do not exist. With none named, all do.
    pub fn confined_to(&self, repositories: &[String]) -> Self {
        Self { scope: (!repositories.is_empty()).then(|| repositories.into()), ..self.clone() }
    }

    fn scope(&self) -> Option<&[String]> {
        self.scope.as_deref()
    }

    pub fn allows(&self, repository: &RepositoryId) -> bool {
        self.allows_name(repository)
    }

    /// A scope may name a repository by its id, its name or a remote.
    fn allows_name(&self, name: &str) -> bool {
        self.scope().is_none_or(|scope| scope.iter().any(|it| it == name))
    }

    pub async fn ping(&self) -> Result<()> {
        Ok(self.pool.acquire().await?.ping().await?)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
