//! Reads a log as a stream of redacted records, after telling its format from its content.

use crate::formats::{self, Format};
use crate::json::digest;
use crate::lines::JsonStream;
use crate::redact::redact_value;
use serde_json::Value;
use sightline_model::{NodeId, Record};
use std::collections::VecDeque;
use std::io::Read;

pub const MAX_LINE_BYTES: u64 = 64 << 20;
pub const MAX_DOCUMENT_BYTES: u64 = 256 << 20;
/// Logs open with bookkeeping; one that has not shown its format after this many lines has none.
const MAX_LINES_TO_DETECT: usize = 1000;
const MAX_WARNINGS: usize = 20;
pub(crate) const MAX_ID_BYTES: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("not a session log in a known format; the formats are {}", formats::format_names().join(", "))]
    UnknownFormat,
    #[error("line {0} is longer than the limit of 64 MiB")]
    LineTooLong(usize),
    #[error("the JSON document is larger than the limit of 256 MiB")]
    DocumentTooLarge,
    #[error("line {line}: the JSON document is damaged: {cause}")]
    BadDocument { line: usize, cause: String },
    #[error("{0}")]
    Io(#[from] std::io::Error),
}

/// What a log says about which session it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    pub format: &'static str,
    pub own_id: Option<String>,
    /// Tells a session's own log from those of its subagents.
    pub source: String,
    /// A hash of the first records, which a longer version of the file shares.
    pub fingerprint: String,
    /// Each record names its own session.
    pub is_events: bool,
}

impl Identity {
    /// The id to use when the log's own is missing, or taken by another session.
    pub fn fallback_id(&self) -> String {
        format!("{}-{}", self.own_id.as_deref().unwrap_or(self.format), &self.fingerprint[..8])
    }
}

pub struct LogReader<'a> {
    stream: JsonStream<'a>,
    format: &'static Format,
    identity: Identity,
    /// Values with their line numbers, read but not yet handed out.
    pending: VecDeque<(usize, Value)>,
    position: i64,
    warnings: Warnings,
}

#[derive(Default)]
struct Warnings {
    kept: Vec<String>,
    dropped: usize,
}

impl Warnings {
    fn skipped(&mut self, line: usize, cause: &str) {
        match self.kept.len() < MAX_WARNINGS {
            true => self.kept.push(format!("line {line} was skipped: {cause}")),
            false => self.dropped += 1,
        }
    }
}

impl<'a> LogReader<'a> {
    pub fn open(input: impl Read + Send + 'a) -> Result<Self, ReadError> {
        let (mut stream, mut head, mut warnings) = (JsonStream::new(input), Vec::new(), Warnings::default());
        let (format, first) = loop {
            let entry = stream.next()?.filter(|_| head.len() + warnings.dropped < MAX_LINES_TO_DETECT);
            let entry = entry.ok_or(ReadError::UnknownFormat)?;
            match entry.value {
                Ok(value) => match formats::ALL.iter().find(|format| (format.recognises)(&value)) {
                    Some(format) => break (format, (entry.line, value)),
                    None => head.push((entry.line, value)),
                },
                Err(cause) => warnings.skipped(entry.line, &cause),
            }
        };
        let mut identity = (format.identify)(&first.1);
        identity.format = format.name;
        identity.own_id = identity.own_id.filter(|id| is_usable_id(id));
        identity.fingerprint = NodeId::of(&[format.name, &identity.fingerprint]).to_string();
        let mut reader = Self { stream, format, identity, pending: VecDeque::new(), position: 0, warnings };
        head.into_iter().chain([first]).for_each(|(line, value)| reader.queue(line, value));
        Ok(reader)
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    fn queue(&mut self, line: usize, value: Value) {
        self.pending.extend((self.format.split)(value).into_iter().map(|part| (line, part)));
    }

    /// The next record, and for an event the session that it names.
    pub fn next_record(&mut self) -> Result<Option<(Option<String>, Record)>, ReadError> {
        loop {
            let Some((line, value)) = self.pending.pop_front() else {
                let Some(entry) = self.stream.next()? else { return Ok(None) };
                match entry.value {
                    Ok(value) => self.queue(entry.line, value),
                    Err(cause) => self.warnings.skipped(entry.line, &cause),
                }
                continue;
            };
            self.position += 1;
            if !self.identity.is_events {
                let id =
                    (self.format.record_id)(&value).filter(|id| is_usable_id(id)).unwrap_or_else(|| digest(&value));
                return Ok(Some((None, record(id, self.position, value))));
            }
            match formats::events::accept(value, self.position) {
                Ok((session, record)) => return Ok(Some((Some(session), record))),
                Err((field, message)) => self.warnings.skipped(line, &format!("`{field}` {message}")),
            }
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let Warnings { kept, dropped } = &self.warnings;
        kept.iter().cloned().chain((*dropped > 0).then(|| format!("{dropped} more lines were skipped"))).collect()
    }
}

pub(crate) fn is_usable_id(id: &str) -> bool {
    !id.trim().is_empty() && id.len() <= MAX_ID_BYTES && !id.contains(char::is_control) && !matches!(id, "." | "..")
}

pub(crate) fn record(id: String, position: i64, mut value: Value) -> Record {
    redact_value(&mut value);
    Record { id, position, body: value.to_string() }
}
