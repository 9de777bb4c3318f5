//! Short ways to make the blocks of a page.

use crate::Address;
use serde_json::Value;
use sightline_model::page::{Block, CodeLine, Field, Form, Input, Label, Phrase, Style};
use sightline_model::text::{count, shorten};
use sightline_model::{Counts, Verdict};

const MAX_FOLDED_ROWS: usize = 1000;
const MAX_SOURCE_LINES: u32 = 400;
const MAX_LINE_LETTERS: usize = 300;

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

/// What a person typed, sign for sign.
pub fn typed(text: impl Into<String>) -> Block {
    Block::Quote(vec![Phrase { style: Style::Plain, text: text.into() }])
}

/// What an agent said, which is Markdown.
pub fn said(markdown: &str) -> Block {
    Block::Quote(crate::markdown::phrases(markdown))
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

/// Buttons that set one key of the address; the empty value is its default.
pub fn choices(address: &Address, key: &str, choices: &[(&str, &str)]) -> Vec<Label> {
    choices
        .iter()
        .map(|(value, name)| button(*name, address.with(key, value), address.get(key).eq_ignore_ascii_case(value)))
        .collect()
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

pub fn diff(diff: Option<&str>) -> Block {
    let class = |line: &str| match line.chars().next() {
        Some('+') => "added",
        Some('-') => "removed",
        Some('@') => "hunk",
        _ => "",
    };
    match diff {
        Some(diff) => Block::Code("diff".into(), diff.lines().map(|line| plain_line(class(line), line)).collect()),
        None => aside("Changed, content unknown: the log does not show what was written."),
    }
}

/// These lines of a file, highlighted, each with the class that `class` gives its number.
pub fn source(path: &str, text: &str, (first, last): (u32, u32), class: impl Fn(u32) -> &'static str) -> Vec<Block> {
    let starts =
        text.split_inclusive('\n').scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line.trim_end())));
    let mut wanted = (1..).zip(starts).filter(|(number, _)| (first..=last).contains(number));
    let shown: Vec<(u32, (usize, &str))> = wanted.by_ref().take(MAX_SOURCE_LINES as usize).collect();
    let (Some((_, (start, _))), Some((_, (end, tail)))) = (shown.first(), shown.last()) else { return Vec::new() };
    // A symbol is highlighted on its own, since parsing all of a long file takes longer than the rest of the page.
    let tokens = sightline_code::highlight(path, &text[*start..end + tail.len()], 0..usize::MAX);
    let line = |&(number, (at, line)): &(u32, (usize, &str))| {
        let (at, mut spans, mut done) = (at - start, Vec::new(), 0);
        let touching = tokens[tokens.partition_point(|it| it.bytes.end <= at)..]
            .iter()
            .take_while(|it| it.bytes.start < at + line.len());
        for token in touching.filter(|_| line.len() <= MAX_LINE_LETTERS) {
            let (from, to) = (token.bytes.start.saturating_sub(at).max(done), (token.bytes.end - at).min(line.len()));
            spans.extend(
                [("", &line[done..from]), (token.kind, &line[from..to])]
                    .map(|(kind, text)| (kind.to_owned(), text.to_owned())),
            );
            done = to;
        }
        spans.push((String::new(), shorten(&line[done..], MAX_LINE_LETTERS)));
        spans.retain(|(_, text)| !text.is_empty());
        CodeLine { number: Some(number), class: class(number).into(), spans }
    };
    let more = Some(wanted.count())
        .filter(|&more| more > 0)
        .map(|more| aside(format!("{} not shown", count(more, "more line"))));
    [Block::Code("source".into(), shown.iter().map(line).collect())].into_iter().chain(more).collect()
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

pub fn headlines(counts: Counts) -> Vec<Label> {
    let chip = |(strong, rest, level): (String, String, Option<Verdict>)| {
        label(format!("{strong} {rest}").trim_end()).class(format!("chip {}", level.map_or("", Verdict::as_str)))
    };
    [session_verdict(counts)].into_iter().chain(counts.headlines().map(chip)).collect()
}

pub fn duration(milliseconds: i64) -> String {
    match milliseconds / 1000 {
        ..10 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        seconds @ ..90 => format!("{seconds} s"),
        seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
        seconds @ ..172_800 => format!("{} h", (seconds + 1800) / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}
