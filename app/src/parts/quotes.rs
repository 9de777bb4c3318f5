//! What a person or an agent said.

use super::{Slot, any_of, aside, section, slots};
use crate::erasing::Erase;
use leptos::prelude::*;
use sightline_model::{Why, WhySource};
use sightline_screen::markdown::{self, Phrase, Style};

fn quote(content: AnyView) -> AnyView {
    view! { <blockquote tabindex="0">{content}</blockquote> }.erased()
}

/// What a person typed, sign for sign.
pub(crate) fn typed(text: &str) -> Slot {
    (!text.is_empty()).then(|| quote(text.to_owned().erased()))
}

fn phrase(Phrase { style, text }: Phrase) -> AnyView {
    match style {
        Style::Plain => text.erased(),
        Style::Strong => view! { <strong>{text}</strong> }.erased(),
        Style::Emphasis => view! { <em>{text}</em> }.erased(),
        Style::Code => view! { <code>{text}</code> }.erased(),
    }
}

/// What an agent said, which is Markdown.
pub(crate) fn said(source: &str) -> AnyView {
    quote(markdown::phrases(source).into_iter().map(phrase).collect_view().erased())
}

pub(crate) fn words_of(why: &Why) -> AnyView {
    match why.source {
        // Its lines are broken for a terminal.
        WhySource::CommitMessage => said(&Vec::from_iter(why.text.split("\n\n").map(unwrapped)).join("\n\n")),
        _ => said(&why.text),
    }
}

/// The items of a list keep their own lines.
fn unwrapped(paragraph: &str) -> String {
    let lines = paragraph.lines().map(str::trim);
    let joined: String = lines.flat_map(|line| [if line.starts_with(['-', '*']) { "\n" } else { " " }, line]).collect();
    joined.trim_start().into()
}

pub(crate) fn reasoning(why: Option<&Why>) -> Slot {
    why.map(|why| slots([Some(words_of(why)), aside(&format!("From {}", why.source.explain()))]))
}

/// For an edit.
pub(crate) fn request_and_reason(request: Option<&Why>, reason: Option<&Why>) -> Slot {
    let reason = reasoning(reason).or_else(|| aside("The log gives no reason for this edit."));
    any_of([section("Request", reasoning(request)), section("Why", reason)])
}
