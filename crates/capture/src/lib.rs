//! Bytes from an agent to redacted records, and records to a transcript that is the same for every format.

mod formats;
mod json;
mod lines;
mod patch;
mod reader;
mod redact;
mod transcript;

pub use formats::events::{EVENTS_FORMAT, EVENTS_SOURCE, EventBatch, Rejection, parse_events};
pub use formats::{format_names, transcript};
pub use patch::{Hunk, parse_agent_patch, parse_unified_diff};
pub use reader::{Identity, LogReader, MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, ReadError};
pub use redact::redact;
pub use transcript::*;
