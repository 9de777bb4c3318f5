//! Calls that a model writes into its text, as tags with a tag inside for each parameter. Nothing in them is escaped.

use serde_json::{Map, Value};

/// Each that is not closed costs a search to the end of the text.
const MAX_TAGS_TO_TRY: usize = 100;

pub(super) struct Found<'a> {
    pub before: &'a str,
    pub tool: &'a str,
    pub input: Value,
    pub after: &'a str,
}

/// The name in the tag that a text starts with, and what follows the tag.
fn opening_tag(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix('<')?;
    let (name, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_')?);
    Some((name, rest.strip_prefix('>').filter(|_| !name.is_empty())?))
}

/// Every tool's name has an underscore, which tells it from HTML and from `<thinking>`.
pub(super) fn first_call(text: &str) -> Option<Found<'_>> {
    let tags = text.match_indices('<').filter_map(|(at, _)| Some((at, opening_tag(&text[at..])?)));
    tags.filter(|(_, (name, _))| name.contains('_')).take(MAX_TAGS_TO_TRY).find_map(|(at, (tool, rest))| {
        opening_tag(rest.trim_start())?;
        let (body, after) = rest.split_once(&format!("</{tool}>"))?;
        Some(Found { before: &text[..at], tool, input: parameters(body).into(), after })
    })
}

pub(super) fn parameters(mut body: &str) -> Map<String, Value> {
    let mut found = Map::new();
    while let Some((name, rest)) = opening_tag(body.trim_start()) {
        // A file's content may hold the closing tag itself.
        let Some((value, after)) = rest.rsplit_once(&format!("</{name}>")) else { break };
        let is_text = matches!(name, "content" | "diff");
        found
            .insert(name.into(), if is_text { value.strip_prefix('\n').unwrap_or(value) } else { value.trim() }.into());
        body = after;
    }
    found
}
