//! Takes a terminal's control sequences out of what the agent read and said.

use crate::{Call, Item, Operation, Transcript};
use regex::Regex;
use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

/// A terminal's control sequences, and its commands such as links and window titles.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-B0-2])")
        .expect("the pattern is a constant")
});

pub(crate) fn take_out_of_text(text: &mut String) {
    if text.contains('\x1b')
        && let Cow::Owned(plain) = ESCAPE.replace_all(text, "")
    {
        *text = plain;
    }
}

fn has_escape(call: &Call) -> bool {
    call.output.iter().flat_map(|it| it.printed.iter().chain([&it.text])).any(|text| text.contains('\x1b'))
}

pub(crate) fn take_out_of_item(item: &mut Item) {
    match item {
        Item::Prompt { text, .. } | Item::Statement { text, .. } | Item::Aside { text, .. } => take_out_of_text(text),
        // What a file holds stays as it is.
        Item::Call(call) if has_escape(call) && !matches!(call.operations[..], [Operation::Read { .. }]) => {
            let outputs = Arc::make_mut(call).output.iter_mut();
            outputs.flat_map(|it| it.printed.iter_mut().chain([&mut it.text])).for_each(take_out_of_text);
        }
        _ => {}
    }
}

pub(crate) fn take_out_of(transcript: &mut Transcript) {
    transcript.title.iter_mut().for_each(take_out_of_text);
    transcript.items.iter_mut().for_each(take_out_of_item);
}
