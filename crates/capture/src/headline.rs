//! What a list of sessions shows of one that has not been analysed yet.

use crate::{Item, formats};
use sightline_model::Source;
use sightline_model::text::one_line;

/// Logs open with bookkeeping, so the first prompt is some way in.
const FIRST_RECORDS: usize = 24;
const LAST_RECORDS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headline {
    pub title: Option<String>,
    /// Unix milliseconds.
    pub latest: Option<i64>,
    pub cwd: Option<String>,
}

/// A guess from the records at each end of a batch.
pub fn headline(source: &Source) -> Headline {
    let (first, rest) = source.records.split_at(FIRST_RECORDS.min(source.records.len()));
    let last = &rest[rest.len().saturating_sub(LAST_RECORDS)..];
    let ends = Source { name: source.name.clone(), format: source.format.clone(), records: [first, last].concat() };
    let transcript = crate::transcript(&[ends]);
    let prompts = transcript.items.iter().filter_map(Item::prompt);
    let is_of_subagent = formats::subagent_of_source(&source.name).is_some();
    Headline {
        title: title_among(transcript.title.as_deref(), prompts).filter(|_| !is_of_subagent),
        latest: transcript.items.iter().filter_map(Item::time).max().map(|time| time.as_millisecond()),
        cwd: transcript.cwd.clone(),
    }
}

/// The log's own title, or else the first line of the prompts that says something.
pub fn title_among<'t>(own: Option<&'t str>, prompts: impl Iterator<Item = &'t str> + Clone) -> Option<String> {
    let openings = prompts.flat_map(|prompt| prompt.lines().take(8));
    let mut lines = openings.map(|line| line.trim_start_matches(['#', '-', ' ']).trim()).filter(|it| !it.is_empty());
    // "Implement the following plan:" introduces the line that says what.
    let line = lines.clone().take(3).find(|line| !line.ends_with(':') || line.len() > 50).or_else(|| lines.next());
    own.or(line).map(|title| one_line(title, 140))
}
