//! Stores records. Analysis comes afterwards, so nothing here waits for a parser.

use super::{Error, Result, Sessions};
use serde::{Deserialize, Serialize};
use sightline_capture::{EVENTS_FORMAT, EVENTS_SOURCE, Identity, LogReader, ReadError, Rejection};
use sightline_git::Checkout;
use sightline_model::{Imported, Record};
use sightline_store::SourceKey;
use sightline_trail::Repository;
use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;
use tokio::sync::mpsc;

const BATCH_BYTES: usize = 2 << 20;

#[derive(Default, Deserialize)]
pub struct CodeLocation {
    pub repo: Option<String>,
    pub rev: Option<String>,
}

#[derive(Serialize)]
pub struct EventsReceipt {
    accepted: u64,
    duplicates: u64,
    rejected: Vec<Rejection>,
}

type Batch = (Identity, Vec<(Option<String>, Record)>);

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::LineTooLong(_) | ReadError::DocumentTooLarge => Self::TooLarge(error.to_string()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or_else(|panic| Err(Error::Unanalysable(format!("a fault in Sightline stopped the work: {panic}"))))
}

impl CodeLocation {
    /// Checks the folder and pins the revision, which may be a name that moves.
    async fn checked(self) -> Result<Self> {
        let Some(folder) = self.repo.clone() else { return Ok(self) };
        blocking(move || {
            let checkout = Checkout::named(folder.as_ref()).map_err(|error| Error::Invalid(error.to_string()))?;
            let pin = |rev: String| {
                checkout
                    .resolve(&rev)
                    .ok_or_else(|| Error::Invalid(sightline_trail::Error::UnknownRev(rev).to_string()))
            };
            Ok(Self { repo: checkout.location(), rev: self.rev.map(pin).transpose()? })
        })
        .await
    }
}

impl Sessions {
    pub async fn post_events(&self, body: impl AsRef<[u8]> + Send + 'static) -> Result<EventsReceipt> {
        let batch = blocking(move || Ok(sightline_capture::parse_events(body.as_ref())?)).await?;
        let total = batch.accepted.len() as u64;
        let accepted = self.append_events(batch.accepted).await?.values().sum();
        Ok(EventsReceipt { accepted, duplicates: total - accepted, rejected: batch.rejected })
    }

    /// Returns how many records were new in each session.
    async fn append_events(&self, events: Vec<(String, Record)>) -> Result<BTreeMap<String, u64>> {
        let (mut by_session, mut added) = (BTreeMap::<String, Vec<Record>>::new(), BTreeMap::new());
        events.into_iter().for_each(|(session, record)| by_session.entry(session).or_default().push(record));
        for (session, records) in by_session {
            self.store
                .claim_source(SourceKey {
                    session: &session,
                    name: EVENTS_SOURCE,
                    format: EVENTS_FORMAT,
                    fingerprint: "",
                })
                .await?;
            let new = self.store.append(&session, EVENTS_SOURCE, &records).await?;
            added.insert(session, new);
            self.has_work.notify_one();
        }
        Ok(added)
    }

    /// Reads a log as it arrives. What was stored before a fault stays stored.
    pub async fn import(
        self: &Arc<Self>,
        input: impl Read + Send + 'static,
        code: CodeLocation,
    ) -> Result<Vec<Imported>> {
        let code = code.checked().await?;
        let (sender, mut batches) = mpsc::channel(2);
        let reading = tokio::spawn(blocking(move || Ok(read_batches(input, &sender)?)));
        let (mut added, mut source) = (BTreeMap::<String, u64>::new(), String::new());
        while let Some((identity, records)) = batches.recv().await {
            let counts = match identity.is_events {
                true => {
                    self.append_events(
                        records.into_iter().filter_map(|(session, record)| Some((session?, record))).collect(),
                    )
                    .await?
                }
                false => {
                    let session = match added.keys().next() {
                        Some(session) => session.clone(),
                        None => self.session_for(&identity).await?,
                    };
                    let records: Vec<Record> = records.into_iter().map(|(_, record)| record).collect();
                    let new = self.store.append(&session, &identity.source, &records).await?;
                    BTreeMap::from([(session, new)])
                }
            };
            counts.into_iter().for_each(|(session, new)| *added.entry(session).or_default() += new);
            source = identity.source;
        }
        let warnings = reading.await.map_err(|error| Error::Unanalysable(error.to_string()))??;
        if added.is_empty() {
            return Err(Error::Invalid(format!("no usable record: {}", warnings.join("; "))));
        }
        let mut imported = Vec::new();
        for (session_id, new_records) in added {
            self.store.set_warnings(&session_id, &source, &warnings).await?;
            let report = self.relocate_checked(&session_id, &code).await?;
            let (format, tool_calls, verdict) = (report.format, report.tool_calls, report.assessment.verdict);
            imported.push(Imported { session_id, format, tool_calls, new_records, verdict, warnings: report.warnings });
        }
        Ok(imported)
    }

    /// The log's own id if that is free or the file continues that session; else one with a suffix.
    async fn session_for(&self, identity: &Identity) -> Result<String> {
        for session in identity.own_id.clone().into_iter().chain([identity.fallback_id()]) {
            let source = SourceKey {
                session: &session,
                name: &identity.source,
                format: identity.format,
                fingerprint: &identity.fingerprint,
            };
            if self.store.claim_source(source).await? {
                return Ok(session);
            }
        }
        Err(Error::Invalid(format!("the id {} is taken by another session", identity.fallback_id())))
    }

    /// Says where a stored session's code is, and gives the report that follows from that.
    pub async fn relocate(self: &Arc<Self>, session: &str, code: CodeLocation) -> Result<sightline_model::Report> {
        self.relocate_checked(session, &code.checked().await?).await
    }

    async fn relocate_checked(self: &Arc<Self>, session: &str, code: &CodeLocation) -> Result<sightline_model::Report> {
        let before = self.row(session).await?;
        if code.repo.is_none() && code.rev.is_none() {
            return self.report(session).await;
        }
        self.store.set_checkout(session, code.repo.as_deref(), code.rev.as_deref()).await?;
        let report = self.report(session).await;
        // A revision that turns out not to exist must not leave the session unreadable.
        if matches!(report, Err(Error::Unanalysable(_))) {
            self.store.set_checkout(session, before.checkout.as_deref(), before.rev.as_deref()).await?;
            self.has_work.notify_one();
        }
        report
    }
}

/// Returns the reader's warnings.
fn read_batches(input: impl Read + Send, batches: &mpsc::Sender<Batch>) -> std::result::Result<Vec<String>, ReadError> {
    let mut reader = LogReader::open(input)?;
    let (mut batch, mut bytes) = (Vec::new(), 0);
    loop {
        let next = reader.next_record();
        let has_ended = !matches!(next, Ok(Some(_)));
        if let Ok(Some(record)) = &next {
            bytes += record.1.body.len();
            batch.push(record.clone());
        }
        let is_due = !batch.is_empty() && (has_ended || bytes >= BATCH_BYTES);
        let is_unwanted =
            is_due && batches.blocking_send((reader.identity().clone(), std::mem::take(&mut batch))).is_err();
        bytes *= usize::from(!is_due);
        if has_ended || is_unwanted {
            return next.map(|_| reader.warnings());
        }
    }
}
