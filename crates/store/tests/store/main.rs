//! The store by itself, on a real Postgres.

mod projections;
mod records;

use sightline_model::{Record, SessionId};
use sightline_store::{Appended, Arrival, Cluster, SourceKey, Store};
use std::process::Command;
use tempfile::TempDir;

struct Database {
    store: Store,
    cluster: Cluster,
    _folder: TempDir,
}

impl Database {
    async fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let cluster = Cluster::start(folder.path()).unwrap();
        Self { store: Store::in_cluster(&cluster).await.unwrap(), cluster, _folder: folder }
    }

    async fn append(&self, session: &str, records: &[Record]) -> Appended {
        let session = SessionId::from(session);
        let source = SourceKey { session: &session, name: "log", format: "test", fingerprint: "" };
        self.store.append("owner", source, Arrival { records, ..Arrival::default() }).await.unwrap()
    }

    fn psql(&self, sql: &str) -> String {
        let mut psql = Command::new(sightline_store::postgres_folders()[0].join("psql"));
        psql.args(["-AtX", "--port=5432", "--username=sightline", "--dbname=postgres", "--command", sql, "--host"]);
        let output = psql.arg(self.cluster.socket_folder()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.cluster.stop();
    }
}

fn record(number: i64) -> Record {
    Record { id: format!("r{number}"), position: number, body: format!("{{\"text\":\"größe {number}\"}}") }
}
