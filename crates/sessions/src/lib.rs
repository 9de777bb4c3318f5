//! The write side: takes records and people's knowledge in, and keeps each session's projection fresh.
//! `sightline_query` answers questions about them.

mod access;
mod analyst;
mod bundle;
pub mod cache;
mod error;
mod ingest;
mod knowledge;
mod location;
mod measures;

pub use access::Access;
pub use analyst::{ACTIVE_MINUTES, Analyst, Draft, Latest, StoredBases, graph_bytes, stored_content};
pub use bundle::{Bundle, Bundles};
pub use error::{Error, Result, blocking};
pub use ingest::{EventsReceipt, Ingest};
pub use knowledge::Knowledge;
pub use location::{CodeLocation, Locations};
pub use sightline_store::News;

use sightline_capture::{BadPrice, Prices};
use sightline_model::{Person, Report, RepositoryId, RepositoryKey, SessionId, SessionSummary};
use sightline_store::{SessionRow, Store};
use std::sync::{Arc, LazyLock};

/// The sessions as one person may see them: what lies outside that person's repositories does not exist.
#[derive(Clone)]
pub struct Sessions {
    pub access: Access,
    pub analyst: Arc<Analyst>,
    store: Store,
}

/// The list prices, with those that the settings give in their place.
pub fn prices() -> Result<&'static Prices> {
    static PRICES: LazyLock<std::result::Result<Prices, BadPrice>> =
        LazyLock::new(|| Prices::overridden(&std::env::var("SIGHTLINE_PRICES").unwrap_or_default()));
    PRICES.as_ref().map_err(|error| Error::Invalid(format!("the setting `prices`: {error}")))
}

impl Sessions {
    /// As the owner sees them.
    pub fn new(store: Store, is_team: bool) -> Self {
        let access = Access { person: Person::owner().into(), is_team };
        Self { access, analyst: Arc::new(Analyst::new(store.clone(), is_team)), store }
    }

    pub fn as_seen_by(&self, person: Person) -> Self {
        let store = self.store.confined_to(&person.repositories);
        Self { access: Access { person: person.into(), ..self.access }, analyst: self.analyst.clone(), store }
    }

    pub fn as_owner(&self) -> Self {
        self.as_seen_by(Person::owner())
    }

    pub fn ingest(&self) -> Ingest<'_> {
        Ingest(self)
    }

    pub fn locations(&self) -> Locations<'_> {
        Locations(self)
    }

    pub fn knowledge(&self) -> Knowledge<'_> {
        Knowledge(self)
    }

    pub fn bundles(&self) -> Bundles<'_> {
        Bundles(self)
    }

    pub async fn row(&self, session: &SessionId) -> Result<SessionRow> {
        analyst::row_of(&self.store, session).await
    }

    /// Returns once the stored projection holds every record that was stored before the call.
    pub async fn refresh(&self, session: &SessionId) -> Result<SessionRow> {
        let row = self.row(session).await?;
        if analyst::is_fresh(&row, row.revision) {
            return Ok(row);
        }
        self.analyst.catch_up(row).await?;
        self.row(session).await
    }

    pub async fn summary(&self, session: &SessionId) -> Result<SessionSummary> {
        self.refresh(session).await?;
        Ok(self.store.head(session).await?.summary)
    }

    pub async fn report(&self, session: &SessionId) -> Result<Report> {
        if let Some(message) = self.summary(session).await?.error {
            return Err(Error::Unanalysable(message));
        }
        self.store.reports(&[session]).await?.pop().ok_or_else(|| Error::no_session(session))
    }

    pub async fn repository_id(&self, key: RepositoryKey) -> Result<RepositoryId> {
        self.analyst.repository_id(&self.store, key).await
    }

    pub async fn delete(&self, sessions: &[SessionId]) -> Result<()> {
        self.store.delete_sessions(&self.access.person.name, sessions).await?;
        self.analyst.tell(News::Deleted);
        Ok(())
    }
}
