//! Short ways to make the blocks of a page.

use crate::Address;
use serde_json::Value;
use sightline_model::page::{Block, CodeLine, Field, Form, Input, Label};
use sightline_model::{Counts, Verdict};

const MAX_FOLDED_ROWS: usize = 1000;

pub fn label(text: impl Into<String>) -> Label {
    Label::from(text)
}

pub fn muted(text: impl Into<String>) -> Label {
    label(text).class("muted")
}

pub fn code(name: &str) -> Label {
    label(format!("`{}`", name.replace('`', "'")))
}

pub fn heading(level: u8, text: impl Into<String>) -> Block {
    Block::Heading(level, vec![label(text)])
}

pub fn line(part: Label) -> Block {
    Block::Line(String::new(), vec![part])
}

pub fn aside(text: impl Into<String>) -> Block {
    line(muted(text))
}

pub fn banner(part: Label, level: Verdict) -> Block {
    line(part.class(format!("reason {}", level.as_str())))
}

pub fn button(text: impl Into<String>, href: Address, is_on: bool) -> Label {
    label(text).class(if is_on { "button on" } else { "button" }).href(href)
}

pub fn buttons(buttons: impl IntoIterator<Item = Label>) -> Block {
    Block::Line("buttons".into(), buttons.into_iter().collect())
}

/// The first `limit` rows, and the rest in a fold. None at all gives no block.
pub fn rows(rows: impl IntoIterator<Item = Vec<Label>>, limit: usize) -> Option<Block> {
    let mut rest = rows.into_iter();
    let first: Vec<_> = rest.by_ref().take(limit).collect();
    let mut folded: Vec<_> = rest.by_ref().take(MAX_FOLDED_ROWS).collect();
    if folded.is_empty() {
        return (!first.is_empty()).then(|| Block::Rows(String::new(), first));
    }
    let left_out = rest.count();
    let title = format!("{} more", folded.len() + left_out);
    folded.extend((left_out > 0).then(|| vec![muted(format!("and {left_out} more"))]));
    let more = Block::Fold(title, false, vec![Block::Rows(String::new(), folded)]);
    Some(Block::Group(String::new(), String::new(), vec![Block::Rows(String::new(), first), more]))
}

/// With no content there is no section.
pub fn section(title: impl Into<String>, content: impl IntoIterator<Item = Block>) -> Option<Block> {
    let content: Vec<_> = content.into_iter().collect();
    (!content.is_empty()).then(|| Block::Group(String::new(), title.into(), content))
}

pub fn fold(title: impl Into<String>, is_open: bool, content: impl IntoIterator<Item = Block>) -> Option<Block> {
    let content: Vec<_> = content.into_iter().collect();
    (!content.is_empty()).then(|| Block::Fold(title.into(), is_open, content))
}

pub fn table(head: &[&str], rows: impl IntoIterator<Item = Vec<Vec<Label>>>) -> Block {
    Block::Table(head.iter().map(|&it| it.into()).collect(), rows.into_iter().collect())
}

fn plain_line(class: &str, text: &str) -> CodeLine {
    CodeLine { number: None, class: class.into(), spans: vec![(String::new(), text.into())] }
}

pub fn plain(text: &str) -> Option<Block> {
    (!text.is_empty()).then(|| Block::Code("plain".into(), vec![plain_line("", text)]))
}

pub fn field(name: &str, label: &str, value: &str, input: Input) -> Field {
    Field { name: name.into(), label: label.into(), value: value.into(), input }
}

pub fn choice<'a>(
    name: &str,
    label: &str,
    value: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Field {
    field(
        name,
        label,
        value,
        Input::Choice(options.into_iter().map(|(value, name)| (value.into(), name.into())).collect()),
    )
}

pub fn post(url: &str, preset: Value, fields: Vec<Field>, submit: impl Into<Label>) -> Block {
    Block::Form(Form { url: url.into(), preset: Some(preset), fields, submit: submit.into() })
}

/// A form that sets these fields in an address, and keeps the rest of it.
pub fn refine(address: &Address, mut fields: Vec<Field>, submit: &str) -> Block {
    let kept = address.pairs().filter(|(key, _)| fields.iter().all(|it| it.name != **key));
    fields.extend(kept.map(|(key, value)| field(key, "", value, Input::Hidden)).collect::<Vec<_>>());
    Block::Form(Form { url: address.path().into(), preset: None, fields, submit: submit.into() })
}

/// Says the verdict in a word and a shape as well as a colour.
pub fn verdict(verdict: Verdict) -> Label {
    label(verdict.badge()).class(format!("verdict {}", verdict.as_str()))
}

pub fn session_verdict(counts: Counts) -> Label {
    if counts.changed_nothing() { label(counts.badge()).class("verdict muted") } else { verdict(counts.verdict) }
}
