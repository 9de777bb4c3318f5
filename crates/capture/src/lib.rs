//! Bytes from an agent to redacted records, and records to a transcript that is the same for every format.

mod assembler;
mod channel;
mod colours;
mod dialogue;
mod doubt;
mod formats;
mod headline;
mod json;
mod lines;
mod merge;
mod patch;
mod prices;
mod prompts;
mod reader;
mod redact;
mod secret_cues;
mod subagents;
mod tools;
mod transcript;
mod usage;

pub use assembler::{Assembler, transcript};
pub use dialogue::is_refusal_by_person;
pub use formats::events::{EventBatch, Rejection, parse_events};
pub use formats::hooks::{Agent, Hook, Moment};
pub use formats::otlp::{self, Span};
pub use formats::watched::{Happening, Observation};
pub use formats::{format_names, side_files};
pub use headline::{Headline, headline, title_among};
pub use json::{clean_escapes, path_of_uri};
pub use lines::{LongLines, UNFINISHED, decompressed};
pub use patch::{Hunk, parse_agent_patch, parse_unified_diff};
pub use prices::{BadPrice, Prices};
pub use reader::{
    Batch, Bookmark, Identity, LogReader, MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, ReadError, Whereabouts, lost_lines,
};
pub use redact::{redact, redact_value};
pub use transcript::*;
pub use usage::Spent;
