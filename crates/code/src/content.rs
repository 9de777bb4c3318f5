//! Decides what a file is to the graph, and reads it accordingly.

use crate::components::rules_file;
use crate::excerpt::Code;
use crate::facts::FileFacts;
use crate::languages::{self, Language};
use crate::name::Name;
use crate::project::Manifest;
use crate::{extract, syntax};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

pub const MAX_SOURCE_BYTES: u64 = 2 << 20;

/// What a path is to the graph, known before its bytes are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Named by its grammar: the same bytes under the same grammar give the same `Content`.
    Source(&'static str),
    Manifest,
    /// Code in a language that is not parsed, which is searched for names.
    Unparsed,
    /// A file with no extension, which is source if its first line says so.
    MaybeScript,
    Other,
}

impl Role {
    /// Whether the path shows that the graph needs the file's bytes.
    pub fn is_read(path: &str) -> bool {
        !matches!(Self::of(path), Self::Other | Self::MaybeScript)
    }

    /// Whether the graph can do without this text, which its path left open.
    pub fn is_no_script(path: &str, text: &str) -> bool {
        Self::of(path) == Self::MaybeScript && Language::of_file(path, text).is_none()
    }

    pub fn of(path: &str) -> Self {
        match Language::of(path) {
            Some(language) => Self::Source(language.name),
            None if path == rules_file::NAME || languages::is_manifest(path) => Self::Manifest,
            None if languages::family_called_by(path).is_some() => Self::Unparsed,
            None if languages::may_be_script(path) => Self::MaybeScript,
            None => Self::Other,
        }
    }
}

/// A file, read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Content(pub(crate) Body);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Body {
    Source(Arc<FileFacts>),
    Manifest(Arc<Manifest>),
    Other,
    /// The hashes of its identifiers, sorted.
    Unparsed(Arc<[Name]>),
    /// `words` holds the hashes of its identifiers, sorted; `None` if it could not be searched.
    Skipped {
        reason: String,
        words: Option<Arc<[Name]>>,
    },
}

impl Content {
    pub fn parse(path: &str, bytes: &[u8]) -> Self {
        match decode(bytes) {
            Some(text) => Self::from_text(path, &text),
            None if matches!(Role::of(path), Role::Other | Role::Unparsed | Role::MaybeScript) => Self::other(),
            None => Self(Body::Skipped { reason: "binary".into(), words: Some(Arc::new([])) }),
        }
    }

    /// Reads text that `decode` has produced.
    pub fn from_text(path: &str, text: &str) -> Self {
        if path == rules_file::NAME {
            return rules_file::read(text).map_or_else(Self::unread, |rules| Self(Body::Manifest(rules.into())));
        }
        if Role::of(path) == Role::Unparsed {
            return Self(Body::Unparsed(words(text)));
        }
        let Some(language) = Language::of_file(path, text) else {
            return languages::manifest(path, text)
                .map_or_else(Self::other, |found| Self(Body::Manifest(found.into())));
        };
        let parsed = code_to_parse(language, text).and_then(|code| {
            extract::facts(language, &code).map_err(|_| format!("nested deeper than {}", syntax::MAX_DEPTH))
        });
        match parsed {
            Ok(facts) => Self(Body::Source(facts.into())),
            Err(reason) => Self(Body::Skipped { reason, words: Some(words(text)) }),
        }
    }

    /// A file in no supported language: a node, with nothing inside.
    pub fn other() -> Self {
        Self(Body::Other)
    }

    /// A file whose bytes could not be had.
    pub fn unread(reason: impl Into<String>) -> Self {
        Self(Body::Skipped { reason: reason.into(), words: None })
    }

    /// The same, unless nothing says that the file at the path is code.
    pub fn unread_at(path: &str, reason: impl Into<String>) -> Self {
        if Role::of(path) == Role::MaybeScript { Self::other() } else { Self::unread(reason) }
    }

    pub fn too_large(path: &str) -> Self {
        Self::unread_at(path, format!("larger than {} MiB", sightline_model::MAX_SCANNED_BYTES >> 20))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("facts hold nothing that postcard cannot write")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

/// Text with LF line ends and no byte-order mark, or `None` for a binary file.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode_with_bom_removal(bytes).0,
        None if bytes[..bytes.len().min(8000)].contains(&0) => return None,
        None => match std::str::from_utf8(bytes) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => {
                declared_encoding(bytes).unwrap_or(encoding_rs::WINDOWS_1252).decode_without_bom_handling(bytes).0
            }
        },
    };
    Some(match memchr::memchr2(b'\r', 0, text.as_bytes()).is_some() {
        true => text.replace("\r\n", "\n").replace('\0', "\u{fffd}").into(),
        false => text,
    })
}

/// The `coding: gbk` comment of Python and Ruby.
fn declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let (_, rest) = head.split_once("coding")?;
    let label = rest.trim_start_matches([':', '=', ' ']).split_whitespace().next()?;
    encoding_rs::Encoding::for_label(label.as_bytes())
}

/// The error says why the file is skipped.
pub(crate) fn code_to_parse<'a>(language: &Language, text: &'a str) -> Result<Code<'a>, String> {
    let code = language.code_in(text)?;
    reason_to_skip(language, &code.text).map_or(Ok(code), |reason| Err(reason.into()))
}

fn reason_to_skip(language: &Language, text: &str) -> Option<&'static str> {
    let says_generated = |comment: &str| {
        let comment = comment.to_ascii_lowercase();
        comment.contains("@generated")
            || comment.contains("<auto-generated")
            || comment.contains("generated") && comment.contains("do not edit")
    };
    let is_marked_generated = |line: &str| line.trim_start().starts_with(['/', '#', '*']) && says_generated(line);
    if text.len() as u64 > MAX_SOURCE_BYTES {
        Some("larger than 2 MiB")
    } else if text.lines().take(20).filter(|line| line.len() < 400).any(is_marked_generated) {
        Some("generated")
    } else if language.family == "typescript" && text.len() > 4096 && text.len() / text.lines().count() > 400 {
        Some("minified")
    } else {
        None
    }
}

fn words(text: &str) -> Arc<[Name]> {
    let distinct: rustc_hash::FxHashSet<Name> =
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '$').map(Name::of).collect();
    let mut words: Vec<Name> = distinct.into_iter().collect();
    words.sort_unstable();
    words.into()
}

/// Parses a file and throws the tree away: the baseline of the benchmark.
pub fn parse_only(path: &str, text: &str) -> bool {
    Language::of_file(path, text).is_some_and(|language| language.grammar().parse_only(text))
}

/// A lock file, a bundle, or a file that says a program wrote it.
pub fn is_generated(path: &str, text: &str) -> bool {
    let endings =
        [".lock", "-lock.json", "-lock.yaml", "go.sum", ".min.js", ".min.css", ".js.map", ".pb.go", "_pb2.py"];
    let says_so =
        |line: &str| line.contains("@generated") || line.contains("generated") && line.contains("do not edit");
    endings.iter().any(|ending| path.ends_with(ending))
        || text.lines().take(5).any(|line| says_so(&line.to_lowercase()))
}
