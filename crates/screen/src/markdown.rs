//! An agent's Markdown as styled phrases. Lists, links and HTML stay as they were written, so nothing is lost or loaded.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use std::ops::Range;

pub struct Phrase {
    pub style: Style,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Plain,
    Strong,
    Emphasis,
    Code,
}

/// Whether what Markdown takes for emphasis is meant so. `2*3*4` and `__init__` are code that was not marked as such.
pub(crate) fn is_emphasis(source: &str, start: usize) -> bool {
    source[start..].starts_with('*') && !source[..start].ends_with(char::is_alphanumeric)
}

/// The stretch of the source that an element takes, and the text that stands for it.
fn styled<'a>(source: &'a str, event: Event<'_>, place: &Range<usize>) -> Option<(Style, &'a str)> {
    let written = source[place.clone()].trim_end_matches(['\r', '\n']);
    let is_marked = is_emphasis(source, place.start);
    match event {
        Event::Start(Tag::Strong) if is_marked => Some((Style::Strong, written.get(2..written.len() - 2)?)),
        Event::Start(Tag::Emphasis) if is_marked => Some((Style::Emphasis, written.get(1..written.len() - 1)?)),
        Event::Start(Tag::Heading { .. }) if written.starts_with('#') => {
            Some((Style::Strong, written.trim_start_matches(['#', ' '])))
        }
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
            Some((Style::Code, written.split_once('\n')?.1.trim_end_matches(['`', '~']).trim_end()))
        }
        Event::Code(_) => Some((Style::Code, written.trim_matches('`'))),
        _ => None,
    }
}

fn add_phrases(source: &str, outer: Style, phrases: &mut Vec<Phrase>) {
    let mut done = 0;
    for (event, place) in Parser::new(source).into_offset_iter() {
        let Some((style, inner)) = styled(source, event, &place).filter(|_| place.start >= done) else { continue };
        phrases.push(Phrase { style: outer, text: source[done..place.start].into() });
        match style {
            Style::Code => phrases.push(Phrase { style, text: inner.into() }),
            // Deeper nesting than this is shown as it was written.
            _ if outer != Style::Plain => phrases.push(Phrase { style, text: inner.into() }),
            _ => add_phrases(inner, style, phrases),
        }
        done = place.start + source[place].trim_end_matches(['\r', '\n']).len();
    }
    phrases.push(Phrase { style: outer, text: source[done..].into() });
}

pub fn phrases(source: &str) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    add_phrases(source, Style::Plain, &mut phrases);
    phrases.retain(|phrase| !phrase.text.is_empty());
    phrases
}

/// For a label, in which backticks are all the markup that there is.
pub fn as_label(source: &str) -> String {
    let written = |Phrase { style, text }| if style == Style::Code { format!("`{text}`") } else { text };
    phrases(source).into_iter().map(written).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_becomes_style() {
        let found = phrases("## Cause\nThe **total of `cart`** is *wrong*:\n```py\nx = 1\n```\n");
        let found: Vec<_> =
            found.iter().map(|it| (it.style, it.text.as_str())).filter(|it| it.0 != Style::Plain).collect();
        let wanted = [
            (Style::Strong, "Cause"),
            (Style::Strong, "total of "),
            (Style::Code, "cart"),
            (Style::Emphasis, "wrong"),
            (Style::Code, "x = 1"),
        ];
        assert_eq!(found, wanted);
    }

    #[test]
    fn code_that_looks_like_markup_keeps_every_sign() {
        for text in ["2**8 and **kwargs", "f(*args, **kwargs)", "__init__ of 2*3*4", "- a <b>\n- [c](http://d)", "é`"]
        {
            assert_eq!(as_label(text), text);
        }
    }
}
