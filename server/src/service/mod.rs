//! What a running server does besides answering requests.

pub mod agents;
mod discovery;
pub mod log;
pub mod reviews;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
pub use discovery::Discovery;
use sightline_collect::{Checkouts, Client, Spool};
use sightline_model::Person;
use sightline_query::Reader;
use sightline_store::{Cluster, Store};
use tokio::sync::broadcast::error::RecvError;

/// Takes in what hooks have spooled, and watches the checkouts of running sessions.
pub fn collect(reader: &Reader, client: &Client, spool: Spool) -> Result<()> {
    let checkouts = Checkouts::start(client.clone(), spool.clone())?;
    let mut active = reader.sessions.analyst.subscribe_to_checkouts();
    std::thread::spawn(move || {
        loop {
            match active.blocking_recv() {
                Ok((session, root)) => checkouts.keep(&session, &root),
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            }
        }
    });
    let client = client.clone();
    std::thread::spawn(move || {
        spool
            .keep_draining(|delivery| client.post_json("/api/records", &delivery))
            .inspect_err(|error| tracing::error!("hook calls will stay in the spool: {error:#}"))
    });
    Ok(())
}

pub async fn keep_retention(reader: Reader, store: Store, days: u32) {
    let reader = reader.as_seen_by(Person { name: "retention".into(), ..Person::owner() });
    loop {
        let expire = async {
            let idle = store.sessions_idle_for(days).await?;
            for batch in idle.chunks(100) {
                reader.sessions.delete(batch).await?;
            }
            sightline_sessions::Result::Ok(idle.len())
        };
        match expire.await {
            Ok(deleted) => tracing::info!(deleted, days, "retention"),
            Err(error) => tracing::warn!(%error, "retention will be tried again"),
        }
        tokio::time::sleep(Duration::from_secs(3600)).await;
    }
}

/// Lets go of what has been idle, and gives the memory back.
pub async fn keep_tidy(reader: Reader) {
    loop {
        tokio::time::sleep(Duration::from_secs(10)).await;
        let reader = reader.clone();
        let tidy = move || {
            reader.tidy();
            sightline_allocator::give_back();
        };
        if let Err(error) = tokio::task::spawn_blocking(tidy).await {
            tracing::error!(%error, "memory was not freed");
        }
    }
}

/// Starts the private Postgres again whenever it has died.
pub async fn keep_running(cluster: Arc<Cluster>, data_folder: std::path::PathBuf) {
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        if !cluster.is_running() {
            tracing::warn!("Postgres has stopped, and is being started again");
            let folder = data_folder.clone();
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || Cluster::start(&folder)).await {
                tracing::error!(%error, "Postgres did not start");
            }
        }
    }
}
