//! JSON values from a stream: one or more to a line, or one spread over many.

use crate::formats::aider;
use crate::json::{clean_escapes, normalise_keywords, without_nan};
use crate::reader::{MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, ReadError};
use serde_json::Value;
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};

pub const UNFINISHED: &str = "it is unfinished, and may still be being written";

/// A value, or why a line holds none.
pub(crate) struct Entry {
    pub line: usize,
    pub value: Result<Value, String>,
}

/// What becomes of a line that is over the limit.
#[derive(Clone, Copy, PartialEq)]
pub enum LongLines {
    Refuse,
    /// For a log that is being followed, where nobody would see a refusal and more is to come.
    Skip,
}

/// The input, decompressed if it begins as zstd or gzip does; and whether it does.
pub fn decompressed<'a>(mut input: impl Read + Send + 'a) -> std::io::Result<(Box<dyn Read + Send + 'a>, bool)> {
    let mut start = Vec::new();
    input.by_ref().take(4).read_to_end(&mut start)?;
    let whole = std::io::Cursor::new(start.clone()).chain(input);
    Ok(match start[..] {
        [0x28, 0xb5, 0x2f, 0xfd] => (Box::new(zstd::Decoder::new(whole)?), true),
        [0x1f, 0x8b, ..] => (Box::new(flate2::read::MultiGzDecoder::new(whole)), true),
        _ => (Box::new(whole), false),
    })
}

pub(crate) fn opened<'a>(input: impl Read + Send + 'a) -> std::io::Result<JsonStream<'a>> {
    let (plain, is_compressed) = decompressed(input)?;
    Ok(JsonStream { is_compressed, ..JsonStream::new(plain) })
}

pub(crate) struct JsonStream<'a> {
    input: Box<dyn BufRead + Send + 'a>,
    line: usize,
    bytes_read: u64,
    is_first: bool,
    is_document: bool,
    is_compressed: bool,
    pub began_as_json: bool,
    pub long_lines: LongLines,
    ready: VecDeque<Entry>,
}

impl<'a> JsonStream<'a> {
    pub fn new(input: impl Read + Send + 'a) -> Self {
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self {
            input: Box::new(BufReader::with_capacity(1 << 16, decoded)),
            line: 0,
            bytes_read: 0,
            is_first: true,
            is_document: false,
            is_compressed: false,
            began_as_json: false,
            long_lines: LongLines::Refuse,
            ready: VecDeque::new(),
        }
    }

    /// The rest of a file of lines.
    pub fn after(line: usize, input: impl Read + Send + 'a) -> Self {
        Self { line, is_first: false, ..Self::new(input) }
    }

    pub fn lines_read(&self) -> Option<usize> {
        (!self.is_document && !self.is_compressed).then_some(self.line)
    }

    pub fn is_blank(&self) -> bool {
        self.is_first
    }

    pub fn next(&mut self) -> Result<Option<Entry>, ReadError> {
        // Blank lines count towards the line after them, since gigabytes of them compress to nothing.
        let mut length = 0;
        while self.ready.is_empty() {
            let mut bytes = Vec::new();
            if (&mut self.input).take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
            self.line += 1;
            length += bytes.len() as u64;
            self.bytes_read += bytes.len() as u64;
            if self.is_document && self.bytes_read > MAX_DOCUMENT_BYTES {
                return Err(ReadError::DocumentTooLarge);
            } else if length > MAX_LINE_BYTES {
                return self.pass_long_line(&bytes).map(Some);
            }
            let text = String::from_utf8_lossy(&bytes);
            let content = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}' | '\0'));
            if content.is_empty() {
                continue;
            }
            let opens_document = matches!(content, "{" | "[" | "[{")
                || content.ends_with([',', '{', '[']) && content.starts_with(['{', '[']);
            self.began_as_json |= self.is_first && content.starts_with("{\"");
            let is_first = std::mem::take(&mut self.is_first);
            if is_first && content.starts_with(aider::HEADING) {
                let history = self.whole(bytes)?;
                aider::records(history.trim_start()).into_iter().for_each(|record| self.push(record));
            } else if is_first && opens_document {
                self.read_document(bytes)?;
            } else {
                self.parse(content, bytes.ends_with(b"\n"));
            }
        }
        Ok(self.ready.pop_front())
    }

    fn pass_long_line(&mut self, start: &[u8]) -> Result<Entry, ReadError> {
        if self.long_lines == LongLines::Refuse {
            return Err(ReadError::LineTooLong(self.line));
        } else if !start.ends_with(b"\n") {
            self.input.skip_until(b'\n')?;
        }
        Ok(Entry { line: self.line, value: Err("it is longer than the limit of 64 MiB".into()) })
    }

    /// From here on the file counts as one document, and has that limit.
    pub fn become_document(&mut self) {
        self.is_document = true;
    }

    /// The text from the line that has just been read to the end.
    fn whole(&mut self, mut bytes: Vec<u8>) -> Result<String, ReadError> {
        self.become_document();
        (&mut self.input).take(MAX_DOCUMENT_BYTES).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
            return Err(ReadError::DocumentTooLarge);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn read_document(&mut self, first_bytes: Vec<u8>) -> Result<(), ReadError> {
        let first_line = self.line;
        let text = self.whole(first_bytes)?;
        let text = clean_escapes(text.trim_end_matches(['\u{1a}', '\0']));
        let text = without_nan(&text);
        match serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<Vec<Value>, _>>() {
            Ok(values) => values.into_iter().for_each(|value| self.push(value)),
            // It was a damaged first line, and not the start of a document.
            Err(_)
                if text.lines().skip(1).take(5).any(|line| line.starts_with('{') && line.trim_end().ends_with('}')) =>
            {
                for (offset, line) in text.lines().enumerate() {
                    self.line = first_line + offset;
                    self.parse(line, true);
                }
            }
            Err(error) => {
                return Err(ReadError::BadDocument { line: first_line + error.line() - 1, cause: cause(&error) });
            }
        }
        Ok(())
    }

    fn parse(&mut self, text: &str, is_complete: bool) {
        for value in serde_json::Deserializer::from_str(&without_nan(&clean_escapes(text))).into_iter() {
            match value {
                Ok(value) => self.push(value),
                Err(error) => {
                    let half_written = error.is_eof() && !is_complete;
                    let cause = if half_written { UNFINISHED.into() } else { cause(&error) };
                    return self.ready.push_back(Entry { line: self.line, value: Err(cause) });
                }
            }
        }
    }

    /// An array at the top stands for its elements.
    fn push(&mut self, mut value: Value) {
        normalise_keywords(&mut value);
        let values = if let Value::Array(items) = value { items } else { vec![value] };
        self.ready.extend(values.into_iter().map(|value| Entry {
            line: self.line,
            value: if value.is_object() { Ok(value) } else { Err("it is not a JSON object".into()) },
        }));
    }
}

fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!("{} at column {}", message.split(" at line ").next().unwrap_or_default(), error.column())
}
