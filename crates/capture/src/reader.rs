//! Reads a log as a stream of redacted records, after telling its format from its content.

use crate::formats::{self, Format};
use crate::json::digest;
use crate::lines::{JsonStream, LongLines, opened};
use crate::redact::redact_value;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sightline_model::{NodeId, Record, Source};
use std::collections::VecDeque;
use std::io::Read;

pub const MAX_LINE_BYTES: u64 = 64 << 20;
pub const MAX_DOCUMENT_BYTES: u64 = 256 << 20;
/// Logs open with bookkeeping; one that has not shown its format after this many lines has none.
const MAX_LINES_TO_DETECT: usize = 1000;
const MAX_WARNINGS: usize = 20;
const BATCH_BYTES: usize = 2 << 20;
pub(crate) const MAX_ID_BYTES: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("not a session log in a known format; the formats are {}", formats::format_names().join(", "))]
    UnknownFormat,
    #[error("the log is empty")]
    Empty,
    #[error("{0}; no format could be told, of {formats}", formats = formats::format_names().join(", "))]
    Damaged(String),
    #[error("line {0} is longer than the limit of 64 MiB")]
    LineTooLong(usize),
    #[error("the document is larger than the limit of 256 MiB")]
    DocumentTooLarge,
    #[error("line {line}: the JSON document is damaged: {cause}")]
    BadDocument { line: usize, cause: String },
    #[error("{0}")]
    Io(#[from] std::io::Error),
}

impl ReadError {
    /// Whether the file may be no log at all, as opposed to a log with a fault.
    pub fn is_no_log(&self) -> bool {
        matches!(self, Self::UnknownFormat | Self::Empty)
    }
}

/// What a log's place, or a file beside it, says about a session and the log itself does not.
#[derive(Clone, Debug, Default)]
pub struct Whereabouts {
    /// For a log that has no id of its own.
    pub id: Option<String>,
    /// The session whose subagent wrote the log.
    pub parent: Option<String>,
    pub cwd: Option<String>,
}

/// What a log says about which session it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub format: String,
    pub own_id: Option<String>,
    /// Tells a session's own log from those of its subagents, and from its hooks and events.
    pub source: String,
    /// A hash of the first records, which a longer version of the file shares.
    pub fingerprint: String,
}

impl Identity {
    /// The id to use when the log's own is missing, or taken by another session.
    pub fn fallback_id(&self) -> String {
        format!("{}-{:.8}", self.own_id.as_deref().unwrap_or(&self.format), self.fingerprint)
    }

    pub fn is_of_subagent(&self) -> bool {
        formats::subagent_of_source(&self.source).is_some()
    }

    pub(crate) fn in_format(self, format: &Format) -> Self {
        Self {
            format: format.name.into(),
            own_id: self.own_id.filter(|id| is_usable_id(id)),
            fingerprint: NodeId::of(&[format.name, &self.fingerprint]).to_string(),
            ..self
        }
    }
}

/// Records of one source of one session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub identity: Identity,
    pub records: Vec<Record>,
}

impl Batch {
    fn add(&mut self, value: Value) {
        let position = self.records.last().map_or(0, |last| last.position);
        self.records.push(record(digest(&value), position, value));
    }

    /// For a batch that another program made: checks it, and redacts it again.
    pub fn checked(self) -> Result<Self, String> {
        let Identity { format, own_id, source, fingerprint } = &self.identity;
        if Format::named(format).is_none() {
            return Err(format!("`{format}` is not a format that this version knows"));
        }
        let ids = own_id.iter().chain([source, fingerprint]).chain(self.records.iter().map(|record| &record.id));
        if let Some(id) = ids.into_iter().find(|id| !is_usable_id(id)) {
            return Err(format!("the id {id:.40?} is not text of 1 to 200 bytes, with no control characters"));
        }
        let again = |it: Record| match serde_json::from_str(&crate::json::clean_escapes(&it.body)) {
            Ok(value) => Ok(record(it.id, it.position, value)),
            Err(error) => Err(format!("the record {} is not JSON: {error}", it.id)),
        };
        Ok(Self { records: self.records.into_iter().map(again).collect::<Result<_, _>>()?, ..self })
    }
}

/// Where a reader stopped, for reading on when the file has grown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    identity: Identity,
    position: i64,
    line: usize,
}

pub struct LogReader<'a> {
    stream: JsonStream<'a>,
    format: &'static Format,
    identity: Identity,
    /// Values with their line numbers, read but not yet handed out.
    pending: VecDeque<(usize, Value)>,
    position: i64,
    /// Goes out with the next batch.
    stated_cwd: Option<String>,
    warnings: Warnings,
    /// Held back until the records before it have been handed out.
    failure: Option<ReadError>,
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
        let mut stream = opened(input)?;
        let mut head = Vec::new();
        let mut warnings = Warnings::default();
        let (format, first) = loop {
            let entry = stream.next()?.filter(|_| head.len() + warnings.dropped < MAX_LINES_TO_DETECT);
            let Some(entry) = entry else {
                if stream.is_blank() {
                    return Err(ReadError::Empty);
                }
                // One document on one line, cut short.
                let cut_short =
                    warnings.kept.pop().filter(|_| head.is_empty() && warnings.kept.is_empty() && stream.began_as_json);
                return Err(cut_short.map_or(ReadError::UnknownFormat, ReadError::Damaged));
            };
            match entry.value {
                Ok(value) => match formats::ALL.iter().find(|format| (format.recognises)(&value)) {
                    Some(format) => break (format, (entry.line, value)),
                    None => head.push((entry.line, value)),
                },
                Err(cause) => warnings.skipped(entry.line, &cause),
            }
        };
        let identity = (format.identify)(&first.1).in_format(format);
        let mut reader = Self {
            stream,
            format,
            identity,
            pending: VecDeque::new(),
            position: 0,
            stated_cwd: None,
            warnings,
            failure: None,
        };
        head.push(first);
        if let Some(gather) = format.gather {
            head = vec![(1, gather(reader.all_values(head)?))];
        }
        head.into_iter().for_each(|(line, value)| reader.queue(line, value));
        Ok(reader)
    }

    fn all_values(&mut self, head: Vec<(usize, Value)>) -> Result<Vec<Value>, ReadError> {
        let mut values: Vec<Value> = head.into_iter().map(|(_, value)| value).collect();
        self.stream.become_document();
        while let Some(entry) = self.stream.next()? {
            match entry.value {
                Ok(value) => values.push(value),
                Err(cause) => self.warnings.skipped(entry.line, &cause),
            }
        }
        Ok(values)
    }

    /// Reads what has been added to a file of lines since the bookmark.
    pub fn resume(
        Bookmark { identity, position, line }: Bookmark,
        rest: impl Read + Send + 'a,
    ) -> Result<Self, ReadError> {
        let format = Format::named(&identity.format).ok_or(ReadError::UnknownFormat)?;
        let stream = JsonStream::after(line, rest);
        Ok(Self {
            stream,
            format,
            identity,
            pending: VecDeque::new(),
            position,
            stated_cwd: None,
            warnings: Warnings::default(),
            failure: None,
        })
    }

    /// `None` if the file is one document or is compressed, and so has to be read again from its start.
    pub fn bookmark(&self) -> Option<Bookmark> {
        let line = self.stream.lines_read()?;
        Some(Bookmark { identity: self.identity.clone(), position: self.position, line })
    }

    pub fn placed(mut self, Whereabouts { id, parent, cwd }: Whereabouts) -> Self {
        let identity = &mut self.identity;
        identity.own_id = identity.own_id.take().or(id.filter(|id| is_usable_id(id)));
        if let Some((parent, own)) = parent.filter(|id| is_usable_id(id)).zip(identity.own_id.as_deref()) {
            identity.source = formats::source_of_subagent(own);
            identity.own_id = Some(parent);
        }
        Self { stated_cwd: cwd, ..self }
    }

    pub fn with_long_lines(mut self, treatment: LongLines) -> Self {
        self.stream.long_lines = treatment;
        self
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    fn queue(&mut self, line: usize, value: Value) {
        self.pending.extend((self.format.split)(value).into_iter().map(|part| (line, part)));
    }

    /// The next records of one session, up to about 2 MiB.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, ReadError> {
        let mut records = Vec::new();
        let mut bytes = 0;
        while bytes < BATCH_BYTES && self.failure.is_none() {
            let Some((line, value)) = self.pending.pop_front() else {
                match self.stream.next() {
                    Ok(Some(entry)) => match entry.value {
                        Ok(value) => self.queue(entry.line, value),
                        Err(cause) => self.warnings.skipped(entry.line, &cause),
                    },
                    Ok(None) => break,
                    Err(error) => self.failure = Some(error),
                }
                continue;
            };
            let is_event = self.format.name == formats::events::FORMAT.name;
            if let Some((_, fault)) = is_event.then(|| formats::events::check(&value).err()).flatten() {
                self.warnings.skipped(line, &fault);
                continue;
            }
            let other = (self.format.switches_to)(&value).map(|identity| identity.in_format(self.format));
            if let Some(other) = other.filter(|other| *other != self.identity) {
                if !records.is_empty() {
                    self.pending.push_front((line, value));
                    break;
                }
                self.identity = other;
            }
            self.position += 1;
            let id = (self.format.record_id)(&value).filter(|id| is_usable_id(id)).unwrap_or_else(|| digest(&value));
            let id = if self.format.lines_repeat { format!("{id}-{}", self.position) } else { id };
            let record = record(id, self.position, value);
            bytes += record.body.len();
            records.push(record);
        }
        if records.is_empty() {
            return self.failure.take().map_or(Ok(None), Err);
        }
        let mut batch = Batch { identity: self.identity.clone(), records };
        if let Some(cwd) = self.stated_cwd.take() {
            batch.add(serde_json::json!({crate::channel::STATED_CWD: cwd}));
        }
        Ok(Some(batch))
    }

    /// All the rest, by session, in the order in which they begin.
    pub fn read_sessions(&mut self) -> Result<Vec<(String, Source)>, ReadError> {
        let mut sessions: Vec<(String, Source)> = Vec::new();
        while let Some(Batch { identity, records }) = self.next_batch()? {
            let id = identity.own_id.clone().unwrap_or_else(|| identity.fallback_id());
            match sessions.iter_mut().find(|(known, _)| *known == id) {
                Some((_, source)) => source.records.extend(records),
                None => sessions.push((id, Source { name: identity.source, format: identity.format, records })),
            }
        }
        Ok(sessions)
    }

    pub fn warnings(&self) -> Vec<String> {
        let Warnings { kept, dropped } = &self.warnings;
        kept.iter().cloned().chain((*dropped > 0).then(|| format!("{dropped} more lines were skipped"))).collect()
    }
}

/// How many lines a log's warnings, which are stored as text, say were skipped.
pub fn lost_lines(warnings: &[String]) -> usize {
    let skipped = |warning: &String| match warning.strip_suffix(" more lines were skipped") {
        Some(count) => count.parse().unwrap_or(0),
        None => usize::from(warning.starts_with("line ") && warning.contains(" was skipped: ")),
    };
    warnings.iter().map(skipped).sum()
}

pub(crate) fn is_usable_id(id: &str) -> bool {
    !id.trim().is_empty() && id.len() <= MAX_ID_BYTES && !id.contains(char::is_control) && !matches!(id, "." | "..")
}

pub(crate) fn record(id: String, position: i64, mut value: Value) -> Record {
    redact_value(&mut value);
    Record { id, position, body: value.to_string() }
}
