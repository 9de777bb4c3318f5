//! Delivers records. For a server that cannot read this machine's checkouts, it also watches them and sends their code.

use crate::logs::Log;
use crate::{Checkouts, Client, Spool, check_scope};
use anyhow::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sightline_capture::Batch;
use sightline_git::Checkout;
use sightline_model::{About, RepositoryKey, SessionId, Source};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// A session's code is offered again after this long, in case it has touched more or moved to other code.
const SHARE_AGAIN: Duration = Duration::from_secs(30);
const ACTIVE: Duration = Duration::from_secs(15 * 60);

/// The body of `POST /api/records`.
#[derive(Serialize, Deserialize)]
pub struct Delivery {
    pub batches: Vec<Batch>,
    /// What reading the file had to skip.
    #[serde(default)]
    pub warnings: Option<Vec<String>>,
    /// The records follow others that were delivered. If the server no longer has those, it answers 404.
    #[serde(default)]
    pub continues: bool,
}

impl Delivery {
    pub fn of(batches: Vec<Batch>) -> Self {
        Self { batches, warnings: None, continues: false }
    }
}

pub struct Sender {
    client: Client,
    pub about: About,
    /// Present where the server is elsewhere.
    checkouts: Option<Checkouts>,
    /// The clone to use in place of the folders that the sessions name.
    repo: Option<PathBuf>,
    /// Each session's checkout, and when its code was last sent.
    known: Mutex<HashMap<SessionId, (PathBuf, Option<Instant>)>>,
    /// By checkout.
    identities: Mutex<HashMap<PathBuf, RepositoryKey>>,
}

impl Sender {
    pub fn new(client: Client, repo: Option<PathBuf>, spool: Spool) -> Result<Self> {
        let about: About = client.get("/api/about")?;
        let checkouts = (client.is_elsewhere(&about) || repo.is_some())
            .then(|| Checkouts::start(client.clone(), spool))
            .transpose()?;
        Ok(Self { client, about, checkouts, repo, known: Mutex::default(), identities: Mutex::default() })
    }

    /// Returns each batch's session. `log` is what they were read from.
    pub fn send(&self, delivery: Delivery, log: Option<&Log>) -> Result<Vec<SessionId>> {
        let confined = delivery.batches.iter().filter(|_| self.about.you.is_confined());
        for checkout in confined.filter_map(|batch| self.checkout_of(batch.clone())) {
            let mut identities = self.identities.lock();
            check_scope(
                &self.about.you,
                identities.entry(checkout.root().into()).or_insert_with(|| checkout.identity()),
            )?;
        }
        let sessions: Vec<SessionId> = self.client.post_json("/api/records", &delivery)?;
        for (session, batch) in sessions.iter().zip(delivery.batches).filter(|_| self.checkouts.is_some()) {
            self.look_after(session, batch, log)
                .inspect_err(|error| tracing::warn!(%session, "its code was not sent: {error:#}"))
                .ok();
        }
        Ok(sessions)
    }

    fn checkout_of(&self, Batch { identity, records }: Batch) -> Option<Checkout> {
        let source = Source { name: identity.source, format: identity.format, records };
        match &self.repo {
            Some(folder) => Checkout::named(folder, sightline_code::Role::is_read).ok(),
            None => Checkout::of_session(sightline_trail::workplace(&sightline_capture::transcript(&[source]))),
        }
    }

    fn look_after(&self, session: &SessionId, batch: Batch, log: Option<&Log>) -> Result<()> {
        let known = self.known.lock().get(session).cloned();
        let find = || Some((self.checkout_of(batch)?.root().to_owned(), None));
        let Some((root, mut shared)) = known.or_else(find) else { return Ok(()) };
        let idle = log.and_then(Log::idle).unwrap_or_default();
        self.checkouts.iter().filter(|_| idle < ACTIVE).for_each(|checkouts| checkouts.keep(session, &root));
        if shared.is_none_or(|shared| shared.elapsed() > SHARE_AGAIN && log.is_some()) {
            crate::share(&self.client, session, &Checkout::open(&root)?, log, None)?;
            shared = Some(Instant::now());
        }
        self.known.lock().insert(session.clone(), (root, shared));
        Ok(())
    }
}
