//! A session's records, from all its sources, as one transcript.

use crate::formats::{self, Format};
use crate::{Item, Operation, Transcript, merge};
use regex::Regex;
use serde_json::Value;
use sightline_model::Source;
use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

/// The one field of a record that gives the working directory of a log which does not.
pub(crate) const STATED_CWD: &str = "sightline_cwd";

/// Reads a session's records, whatever order they arrived in.
pub fn transcript(sources: &[Source]) -> Transcript {
    let mut sources: Vec<&Source> = sources.iter().collect();
    sources.sort_by_key(|source| &source.name);
    let mut names_read = HashSet::new();
    let transcripts = formats::ALL.iter().filter_map(|format| {
        let own: Vec<&Source> = sources.iter().copied().filter(|source| source.format == format.name).collect();
        (!own.is_empty() && names_read.insert(format.reported_name())).then(|| in_format(format, own))
    });
    let mut transcript = transcripts.reduce(merge::weave).unwrap_or_default();
    take_out_colours(&mut transcript);
    transcript
}

fn in_format(format: &Format, sources: Vec<&Source>) -> Transcript {
    let (mut subagents, mut main): (Vec<_>, Vec<_>) = sources
        .into_iter()
        .partition(|source| format.has_subagents_apart && formats::subagent_of_source(&source.name).is_some());
    // A subagent's log read by itself is a session of its own.
    if main.is_empty() {
        main.push(subagents.remove(0));
    }
    let mut transcript = interpret(format, &main);
    let of_subagent = |source: &Source| {
        (formats::subagent_of_source(&source.name).unwrap_or_default().to_owned(), interpret(format, &[source]))
    };
    transcript.adopt(subagents.into_iter().map(of_subagent).collect());
    if transcript.format.is_empty() {
        transcript.format = format.reported_name().into();
    }
    transcript
}

fn interpret(format: &Format, sources: &[&Source]) -> Transcript {
    let records = sources.iter().flat_map(|source| {
        let mut records: Vec<_> = source.records.iter().collect();
        records.sort_by_key(|record| (record.position, &record.id));
        let mut ids = HashSet::new();
        records.into_iter().filter(move |record| ids.insert(&record.id))
    });
    let values = records.filter_map(|record| serde_json::from_str::<Value>(&record.body).ok());
    let (stated, own): (Vec<_>, Vec<_>) = values.partition(|value| value[STATED_CWD].is_string());
    let transcript = (format.interpret)(own);
    let stated_cwd = stated.first().and_then(|value| value[STATED_CWD].as_str()).map(str::to_owned);
    Transcript { cwd: stated_cwd.or(transcript.cwd), ..transcript }
}

fn take_out_colours(transcript: &mut Transcript) {
    /// A terminal's control sequences, and its commands such as links and window titles.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-B0-2])")
            .expect("the pattern is a constant")
    });
    let clean = |text: &mut String| {
        if text.contains('\x1b')
            && let Cow::Owned(plain) = ESCAPE.replace_all(text, "")
        {
            *text = plain;
        }
    };
    transcript.title.iter_mut().for_each(clean);
    for item in &mut transcript.items {
        match item {
            Item::Prompt { text, .. } | Item::Statement { text, .. } => clean(text),
            // What a file holds stays as it is.
            Item::Call(call) if !matches!(call.operations[..], [Operation::Read { .. }]) => {
                let outputs = call.output.iter_mut();
                outputs.flat_map(|output| output.printed.iter_mut().chain([&mut output.text])).for_each(clean);
            }
            _ => {}
        }
    }
}
