//! Stores records. Analysis comes afterwards, so nothing here waits for a parser.

use crate::{Error, Result, Sessions, blocking};
use serde::{Deserialize, Serialize};
use sightline_capture::{Batch, Identity, LogReader, ReadError, Rejection, Span, Whereabouts, otlp};
use sightline_model::{CodeUpload, Imported, Record, Report};
use sightline_store::{Appended, SourceKey};
use std::collections::BTreeMap;
use std::io::Read;
use tokio::sync::mpsc;

#[derive(Default, Deserialize, schemars::JsonSchema)]
pub struct CodeLocation {
    /// A clone on the server's machine.
    pub repo: Option<String>,
    /// The commit that the session started from.
    pub rev: Option<String>,
    /// The session's id, for a log that has none.
    pub id: Option<String>,
    /// The session whose subagent wrote the log, if the log does not say.
    pub parent: Option<String>,
    /// The folder that the session ran in, if the log does not say.
    pub cwd: Option<String>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct EventsReceipt {
    accepted: u64,
    duplicates: u64,
    #[schemars(with = "Vec<BTreeMap<String, serde_json::Value>>")]
    rejected: Vec<Rejection>,
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::LineTooLong(_) | ReadError::DocumentTooLarge => Self::TooLarge(error.to_string()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

impl Sessions {
    /// Stores a batch under the log's own id if that is free or the batch continues that session; else under one
    /// with a suffix. Returns the id, and how many records were new.
    pub(crate) async fn append(&self, Batch { identity, records }: &Batch) -> Result<(String, u64)> {
        let Identity { format, source: name, fingerprint, own_id } = identity;
        for session in own_id.clone().into_iter().chain([identity.fallback_id()]) {
            let source = SourceKey { session: &session, name, format, fingerprint };
            if let Appended::New(added) = self.store.append(&self.person.name, source, records).await? {
                self.measures.stored(added);
                self.has_work.notify_one();
                return Ok((session, added));
            }
        }
        Err(Error::Invalid(format!("the id {} is taken by another session", identity.fallback_id())))
    }

    /// Fails if what came before a batch is no longer stored.
    async fn check_continues(&self, identity: &Identity) -> Result<()> {
        let Identity { format, source: name, fingerprint, own_id } = identity;
        for session in own_id.iter().chain([&identity.fallback_id()]) {
            let source = SourceKey { session, name, format, fingerprint };
            if self.store.append_to_known(&self.person.name, source, &[]).await?.is_some() {
                return Ok(());
            }
        }
        Err(Error::NotFound("the start of this log is no longer stored; send it whole".into()))
    }

    pub async fn post_events(&self, body: impl AsRef<[u8]> + Send + 'static) -> Result<EventsReceipt> {
        let has_instances = memchr::memmem::find(body.as_ref(), b"\"instances\"").is_some();
        let types = if has_instances { self.store.types().await? } else { Vec::new() };
        let events = blocking(move || Ok(sightline_capture::parse_events(body.as_ref(), &types)?)).await?;
        let (mut accepted, mut total) = (0, 0);
        for batch in &events.accepted {
            (accepted, total) = (accepted + self.append(batch).await?.1, total + batch.records.len() as u64);
        }
        Ok(EventsReceipt { accepted, duplicates: total - accepted, rejected: events.rejected })
    }

    /// Takes what a collector has read. Returns each batch's session. With `continues`, no session is begun.
    pub async fn deliver(
        &self,
        batches: Vec<Batch>,
        warnings: Option<Vec<String>>,
        continues: bool,
    ) -> Result<Vec<String>> {
        let check = move || {
            batches.into_iter().map(Batch::checked).collect::<std::result::Result<Vec<_>, _>>().map_err(Error::Invalid)
        };
        let mut sessions = Vec::new();
        for batch in blocking(check).await? {
            if continues {
                self.check_continues(&batch.identity).await?;
            }
            let session = self.append(&batch).await?.0;
            if let Some(warnings) = &warnings {
                self.store.set_warnings(&session, &batch.identity.source, warnings).await?;
            }
            sessions.push(session);
        }
        Ok(sessions)
    }

    /// Spans that came before any span named their session wait under their trace's id, and are moved when one does.
    pub async fn post_spans(&self, spans: Vec<Span>) -> Result<()> {
        let mut traces: BTreeMap<String, BTreeMap<Option<String>, Vec<Record>>> = BTreeMap::new();
        spans
            .into_iter()
            .for_each(|span| traces.entry(span.trace).or_default().entry(span.session).or_default().push(span.record));
        for (trace, by_session) in traces {
            let named = by_session.keys().flatten().next().cloned();
            let session = self.store.session_of_trace(&trace, named.as_deref()).await?;
            for (own, records) in by_session {
                self.append(&Span::batch(own.unwrap_or(session.clone()), records)).await?;
            }
            // Asked again, since the span that names it may have come in meanwhile.
            let session = self.store.session_of_trace(&trace, None).await?;
            if session != trace && self.store.may_add_to(&self.person.name, &trace).await? {
                for waiting in self.store.sources(&trace).await?.into_iter().filter(|it| it.source.name == otlp::SOURCE)
                {
                    let count = waiting.source.records.len();
                    self.append(&Span::batch(session.clone(), waiting.source.records)).await?;
                    self.store.drop_stand_in(&trace, count).await?;
                }
            }
        }
        Ok(())
    }

    /// Reads a log as it arrives. What was stored before a fault stays stored.
    pub async fn import(&self, input: impl Read + Send + 'static, code: CodeLocation) -> Result<Vec<Imported>> {
        let (code, (sender, mut batches)) = (self.checked(code).await?, mpsc::channel(2));
        let whereabouts = Whereabouts { id: code.id.clone(), parent: code.parent.clone(), cwd: code.cwd.clone() };
        let reading = tokio::spawn(blocking(move || {
            let mut reader = LogReader::open(input)?.placed(whereabouts);
            while reader.next_batch()?.is_some_and(|batch| sender.blocking_send(batch).is_ok()) {}
            Ok(reader.warnings())
        }));
        let mut added = BTreeMap::<(String, String), u64>::new();
        while let Some(batch) = batches.recv().await {
            let (session, new) = self.append(&batch).await?;
            *added.entry((session, batch.identity.source)).or_default() += new;
        }
        let warnings = reading.await.map_err(|error| Error::Unanalysable(error.to_string()))??;
        if added.is_empty() {
            return Err(Error::Invalid(format!("no usable record: {}", warnings.join("; "))));
        }
        let mut imported = Vec::new();
        for ((session_id, source), new_records) in added {
            self.store.set_warnings(&session_id, &source, &warnings).await?;
            let report = self.as_owner().relocate_checked(&session_id, &code).await?;
            let (format, tool_calls, verdict) = (report.format, report.tool_calls, report.assessment.verdict);
            imported.push(Imported { session_id, format, tool_calls, new_records, verdict, warnings: report.warnings });
        }
        Ok(imported)
    }

    /// Checks the folder and pins the revision, which may be a name that moves.
    async fn checked(&self, code: CodeLocation) -> Result<CodeLocation> {
        let Some(folder) = code.repo.clone() else { return Ok(code) };
        if self.is_team {
            return Err(Error::Invalid(
                "a team's server opens no folder; `sightline import` and `sightline watch` send the code".into(),
            ));
        }
        blocking(move || {
            use sightline_trail::{Error::UnknownRev, Repository};
            let checkout =
                sightline_git::Checkout::named(folder.as_ref()).map_err(|error| Error::Invalid(error.to_string()))?;
            let pin = |rev: String| checkout.resolve(&rev).ok_or_else(|| Error::Invalid(UnknownRev(rev).to_string()));
            Ok(CodeLocation { repo: checkout.location(), rev: code.rev.map(pin).transpose()?, ..code })
        })
        .await
    }

    /// Says where a stored session's code is, and gives the report that follows from that.
    pub async fn relocate(&self, session: &str, code: CodeLocation) -> Result<Report> {
        self.relocate_checked(session, &self.checked(code).await?).await
    }

    async fn relocate_checked(&self, session: &str, code: &CodeLocation) -> Result<Report> {
        let before = self.row(session).await?;
        if code.repo.is_none() && code.rev.is_none() {
            return self.report(session).await;
        }
        if let Some(folder) = code.repo.clone().filter(|folder| Some(folder) != before.checkout.as_ref()) {
            self.leave_other_repository(session, before.repository_id.as_ref(), folder).await?;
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

    /// A stored base holds until the user names a folder of another repository.
    async fn leave_other_repository(&self, session: &str, current: Option<&String>, folder: String) -> Result<()> {
        let sessions = self.clone();
        let key =
            blocking(move || Ok(sessions.checkout(Some(&folder), || None).map(|checkout| checkout.identity()))).await?;
        if let Some((key, current)) = key.zip(current)
            && self.repository_id(key).await? != *current
        {
            self.store.forget_bases(session).await?;
        }
        Ok(())
    }

    /// Takes a session's code from a collector. Returns those of the offered blobs that are still missing.
    pub async fn take_code(&self, session: &str, upload: CodeUpload) -> Result<Vec<String>> {
        if !self.store.may_add_to(&self.person.name, session).await? {
            return Err(Error::NotFound(format!("no session has the id `{session}`")));
        }
        let CodeUpload { repository, offered, contents, bases, ignored, rev } = upload;
        let names = repository
            .aliases
            .iter()
            .chain([&repository.name])
            .chain(&repository.root_commit)
            .chain(&offered)
            .chain(contents.keys());
        let paths =
            bases.iter().flat_map(|base| base.files.iter().flat_map(|(path, blob)| [path, blob]).chain(&base.commit));
        if names.chain(paths).chain(&ignored).chain(&rev).any(|name| name.len() > 2000 || name.contains('\0')) {
            return Err(Error::Invalid("a name, path or id is longer than 2,000 bytes, or holds a NUL".into()));
        }
        let id = self.store.repository_for(&repository).await?;
        let contents: Vec<(String, String)> = blocking(move || {
            Ok(contents.into_iter().map(|(blob, text)| (blob, sightline_capture::redact(&text).into())).collect())
        })
        .await?;
        self.store
            .put_contents(&id, contents.iter().map(|(blob, text)| (blob.as_str(), text.as_str())).collect())
            .await?;
        if !bases.is_empty() {
            // An analysis that began with no code would file the session elsewhere again.
            let _claim = self.store.claim(session, true).await?;
            self.store.file_under(session, &id).await?;
            self.store
                .put_bases(
                    session,
                    &id,
                    &bases.iter().map(|base| (base.commit.as_deref(), &base.files)).collect::<Vec<_>>(),
                )
                .await?;
            self.store.set_ignored(session, &ignored).await?;
            self.store.set_checkout(session, None, rev.as_deref()).await?;
        }
        self.has_work.notify_one();
        Ok(self
            .store
            .missing_contents(&id, &offered.iter().map(String::as_str).collect::<Vec<_>>())
            .await?
            .into_iter()
            .collect())
    }
}
