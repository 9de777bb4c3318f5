//! Claude Code shows its model the start of a long output, and keeps the rest in `SESSION/tool-results/`. The end of
//! such a file says how a test run ended, so a collector adds it to the log as a record.

use crate::json::Lenient;
use crate::{Operation, Transcript};
use serde_json::{Value, json};
use std::collections::HashMap;

pub const FOLDER: &str = "tool-results";
pub(super) const RECORD_TYPE: &str = "sightline-side-file";

pub fn record(name: &str, ending: &str, position: i64) -> sightline_model::Record {
    let value = json!({"type": RECORD_TYPE, "name": name, "ending": ending});
    crate::reader::record(crate::json::digest(&value), position, value)
}

/// The name of the side file that an output, or a record with that output, points to.
pub fn named_in(text: &str) -> Option<&str> {
    let after_folder =
        text.split_once("Full output saved to: ")?.1.split_once(FOLDER)?.1.trim_start_matches(['/', '\\']);
    after_folder.split(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter)).next()
}

pub(super) fn attach(transcript: &mut Transcript, lines: &[&Value]) {
    let files = lines.iter().filter(|line| line["type"] == RECORD_TYPE);
    let endings: HashMap<&str, &str> = files.map(|line| (line["name"].text(), line["ending"].text())).collect();
    for call in transcript.calls_mut().filter(|call| matches!(call.operations[..], [Operation::Shell { .. }])) {
        if let Some(output) = &mut call.output {
            output.printed = named_in(&output.text).and_then(|name| endings.get(name)).map(|&it| it.to_owned());
        }
    }
}
