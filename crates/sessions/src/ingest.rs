//! Stores records. Analysis comes afterwards, so nothing here waits for a parser.

use crate::{CodeLocation, Error, Result, Sessions, blocking};
use serde::Serialize;
use sightline_capture::{Batch, Identity, LogReader, ReadError, Rejection, Span, Whereabouts, otlp};
use sightline_model::{Imported, Record, RepositoryKey, SessionId, Source};
use sightline_store::{Appended, Arrival, News, SourceKey};
use std::collections::BTreeMap;
use std::io::Read;
use tokio::sync::mpsc;

#[derive(Serialize, schemars::JsonSchema)]
pub struct EventsReceipt {
    accepted: u64,
    duplicates: u64,
    #[schemars(with = "Vec<BTreeMap<String, serde_json::Value>>")]
    rejected: Vec<Rejection>,
    /// How many there were in all, if `rejected` has just the first 1,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected_count: Option<u64>,
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::LineTooLong(_) | ReadError::DocumentTooLarge => Self::TooLarge(error.to_string()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Ingest<'s>(pub(crate) &'s Sessions);

/// Where a batch went, and how many of its records were new.
pub(crate) struct Stored {
    pub session: SessionId,
    pub added: u64,
}

/// The log's own id, and then one with a suffix.
fn ids_to_try(identity: &Identity) -> impl Iterator<Item = SessionId> {
    identity.own_id.clone().into_iter().chain([identity.fallback_id()]).map(SessionId::from)
}

fn source_key<'a>(session: &'a SessionId, identity: &'a Identity) -> SourceKey<'a> {
    SourceKey { session, name: &identity.source, format: &identity.format, fingerprint: &identity.fingerprint }
}

impl<'s> Ingest<'s> {
    fn sender(self) -> &'s str {
        &self.0.access.person.name
    }

    /// Stores a batch under the first id that is free, or whose session the batch continues.
    pub(crate) async fn append(self, batch: Batch) -> Result<Stored> {
        self.append_quietly(batch).await.inspect(|stored| self.0.analyst.wake_for(&stored.session))
    }

    /// The caller sees to the analysis.
    async fn append_quietly(self, Batch { identity, records }: Batch) -> Result<Stored> {
        let Sessions { store, analyst, .. } = self.0;
        let source = Source { name: identity.source.clone(), format: identity.format.clone(), records };
        let headline = sightline_capture::headline(&source);
        let arrival = Arrival { records: &source.records, title: headline.title.as_deref(), latest: headline.latest };
        let cwd = headline.cwd.as_deref();
        self.check_folder(cwd).await?;
        for session in ids_to_try(&identity) {
            let added = match store.append(self.sender(), source_key(&session, &identity), arrival).await? {
                Appended::Taken => continue,
                Appended::Continued(added) => added,
                Appended::Begun(added) => {
                    self.keep_in_scope(&session, cwd).await?;
                    // The list shows it before it has been analysed.
                    analyst.tell(News::Anything);
                    added
                }
            };
            analyst.measures.stored(added);
            return Ok(Stored { session, added });
        }
        Err(Error::Invalid(format!("the id {} is taken by another session", identity.fallback_id())))
    }

    /// Fails if the sender is confined, and the folder is that of another repository.
    async fn check_folder(self, cwd: Option<&str>) -> Result<()> {
        let Some(cwd) = cwd.filter(|_| self.0.access.person.is_confined()) else { return Ok(()) };
        match self.0.store.foreign_repository(&RepositoryKey::of_folder(cwd)).await? {
            Some(name) => Err(Error::Forbidden(format!("this token is not for the repository {name}"))),
            None => Ok(()),
        }
    }

    /// A confined sender can read a session once it has a repository, and should not have to wait for the analysis.
    async fn keep_in_scope(self, session: &SessionId, cwd: Option<&str>) -> Result<()> {
        if self.0.access.person.is_confined() {
            let row = self.0.as_owner().row(session).await?;
            if row.repository.is_none() {
                self.0.analyst.file_without_code(&row, cwd).await?;
            }
        }
        Ok(())
    }

    /// Fails if what came before a batch is no longer stored.
    async fn check_continues(self, identity: &Identity) -> Result<()> {
        for session in ids_to_try(identity) {
            if self
                .0
                .store
                .append_to_known(self.sender(), source_key(&session, identity), Arrival::default())
                .await?
                .is_some()
            {
                return Ok(());
            }
        }
        Err(Error::NotFound("the start of this log is no longer stored; send it whole".into()))
    }

    pub async fn post_events(self, body: impl AsRef<[u8]> + Send + 'static) -> Result<EventsReceipt> {
        let has_instances = memchr::memmem::find(body.as_ref(), b"\"instances\"").is_some();
        let types = if has_instances { self.0.store.all_types().await? } else { Vec::new() };
        let events = blocking(move || Ok(sightline_capture::parse_events(body.as_ref(), &types)?)).await?;
        let total: u64 = events.accepted.iter().map(|batch| batch.records.len() as u64).sum();
        let mut accepted = 0;
        for batch in events.accepted {
            accepted += self.append(batch).await?.added;
        }
        let rejected_count = Some(events.rejected_count).filter(|&all| all > events.rejected.len() as u64);
        Ok(EventsReceipt { accepted, duplicates: total - accepted, rejected: events.rejected, rejected_count })
    }

    /// Takes what a collector has read. Returns each batch's session. With `continues`, no session is begun.
    pub async fn deliver(
        self,
        batches: Vec<Batch>,
        warnings: Option<Vec<String>>,
        continues: bool,
    ) -> Result<Vec<SessionId>> {
        let check = move || batches.into_iter().map(|batch| batch.checked().map_err(Error::Invalid)).collect();
        let batches: Vec<Batch> = blocking(check).await?;
        let mut sessions = Vec::new();
        for batch in batches {
            if continues {
                self.check_continues(&batch.identity).await?;
            }
            let source = batch.identity.source.clone();
            let session = self.append(batch).await?.session;
            if let Some(warnings) = &warnings {
                self.0.store.set_warnings(&session, &source, warnings).await?;
            }
            sessions.push(session);
        }
        Ok(sessions)
    }

    /// Spans that came before any span named their session wait under their trace's id, and are moved when one does.
    pub async fn post_spans(self, spans: Vec<Span>) -> Result<()> {
        let mut traces: BTreeMap<String, BTreeMap<Option<String>, Vec<Record>>> = BTreeMap::new();
        for span in spans {
            traces.entry(span.trace).or_default().entry(span.session).or_default().push(span.record);
        }
        for (trace, by_session) in traces {
            let named = by_session.keys().flatten().next().cloned();
            let session = self.0.store.session_of_trace(&trace, named.as_deref()).await?;
            for (own, records) in by_session {
                self.append(Span::batch(own.unwrap_or(session.to_string()), records)).await?;
            }
            self.move_waiting_spans(&trace.into()).await?;
        }
        Ok(())
    }

    async fn move_waiting_spans(self, trace: &SessionId) -> Result<()> {
        let store = &self.0.store;
        // Asked again, since the span that names it may have come in meanwhile.
        let session = store.session_of_trace(trace, None).await?;
        if session != *trace && store.may_add_to(self.sender(), trace).await? {
            for waiting in store.sources(trace).await?.into_iter().filter(|it| it.source.name == otlp::SOURCE) {
                let count = waiting.source.records.len();
                self.append(Span::batch(session.to_string(), waiting.source.records)).await?;
                store.drop_stand_in(trace, count).await?;
            }
        }
        Ok(())
    }

    /// Reads a log as it arrives. What was stored before a fault stays stored.
    pub async fn import(self, input: impl Read + Send + 'static, code: CodeLocation) -> Result<Vec<Imported>> {
        let code = self.0.locations().checked(code).await?;
        let (sender, mut batches) = mpsc::channel(2);
        let whereabouts = Whereabouts { id: code.id.clone(), parent: code.parent.clone(), cwd: code.cwd.clone() };
        let reading = tokio::spawn(blocking(move || {
            let mut reader = LogReader::open(input)?.placed(whereabouts);
            while reader.next_batch()?.is_some_and(|batch| sender.blocking_send(batch).is_ok()) {}
            Ok(reader.warnings())
        }));
        let mut added = BTreeMap::<(SessionId, String), u64>::new();
        while let Some(batch) = batches.recv().await {
            let source = batch.identity.source.clone();
            let stored = self.append_quietly(batch).await?;
            *added.entry((stored.session, source)).or_default() += stored.added;
        }
        let warnings = reading.await.map_err(|error| Error::Unanalysable(error.to_string()))??;
        if added.is_empty() {
            return Err(Error::Invalid(format!("no usable record: {}", warnings.join("; "))));
        }
        let mut imported = Vec::new();
        for ((session_id, source), new_records) in added {
            self.0.store.set_warnings(&session_id, &source, &warnings).await?;
            let report = self.0.as_owner().locations().relocate_checked(&session_id, &code).await?;
            imported.push(Imported::of(session_id, report, new_records));
        }
        Ok(imported)
    }
}
