//! A whole message of Markdown as a tree. HTML and images stay text, so nothing in a log is run or loaded.

use crate::markdown::is_emphasis;
use pulldown_cmark::{Event, Options, Parser, Tag};
use std::ops::Range;

/// What is nested deeper than this loses its markup, and keeps its text.
const MAX_DEPTH: usize = 16;

#[derive(Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Code(String),
    LineBreak,
    Rule,
    Element(Element, Vec<Piece>),
}

#[derive(Debug, PartialEq)]
pub enum Element {
    Paragraph,
    Heading,
    Quote,
    CodeBlock,
    /// With the number of its first item, if it is numbered.
    List(Option<u64>),
    Item,
    Table,
    HeadRow,
    Row,
    Cell,
    Strong,
    Emphasis,
    /// To a page on the web.
    Link(String),
}

/// An element whose end has not come. One that is not drawn has text to stand before and after its content.
struct Open {
    element: Result<Element, [String; 2]>,
    pieces: Vec<Piece>,
}

fn element_of(tag: Tag<'_>, source: &str, place: &Range<usize>) -> Result<Element, [String; 2]> {
    let signs = |length: usize| Err([(); 2].map(|()| source[place.start..place.start + length].into()));
    Ok(match tag {
        Tag::Paragraph => Element::Paragraph,
        Tag::Heading { .. } => Element::Heading,
        Tag::BlockQuote(_) => Element::Quote,
        Tag::CodeBlock(_) | Tag::HtmlBlock => Element::CodeBlock,
        Tag::List(first) => Element::List(first),
        Tag::Item => Element::Item,
        Tag::Table(_) => Element::Table,
        Tag::TableHead => Element::HeadRow,
        Tag::TableRow => Element::Row,
        Tag::TableCell => Element::Cell,
        Tag::Strong if is_emphasis(source, place.start) => Element::Strong,
        Tag::Emphasis if is_emphasis(source, place.start) => Element::Emphasis,
        Tag::Strong => return signs(2),
        Tag::Emphasis => return signs(1),
        Tag::Link { dest_url, .. } if ["https://", "http://"].iter().any(|it| dest_url.starts_with(it)) => {
            Element::Link(dest_url.into_string())
        }
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
            return Err([String::new(), format!(" ({dest_url})")]);
        }
        _ => return signs(0),
    })
}

impl Open {
    fn close(self) -> Vec<Piece> {
        match self.element {
            Ok(element) => vec![Piece::Element(element, self.pieces)],
            Err([before, after]) => {
                [Piece::Text(before)].into_iter().chain(self.pieces).chain([Piece::Text(after)]).collect()
            }
        }
    }
}

fn add(pieces: &mut Vec<Piece>, piece: Piece) {
    match (pieces.last_mut(), piece) {
        (Some(Piece::Text(text)), Piece::Text(more)) => text.push_str(&more),
        (_, Piece::Text(text)) if text.is_empty() => {}
        (_, piece) => pieces.push(piece),
    }
}

pub fn parse(source: &str) -> Vec<Piece> {
    let mut whole = Vec::new();
    let mut open: Vec<Open> = Vec::new();
    let mut too_deep = 0;
    for (event, place) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
        let pieces = match event {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                too_deep += 1;
                continue;
            }
            Event::End(_) if too_deep > 0 => {
                too_deep -= 1;
                continue;
            }
            Event::Start(tag) => {
                open.push(Open { element: element_of(tag, source, &place), pieces: Vec::new() });
                continue;
            }
            Event::End(_) => open.pop().map(Open::close).unwrap_or_default(),
            Event::Code(code) => vec![Piece::Code(code.into_string())],
            Event::SoftBreak | Event::HardBreak => vec![Piece::LineBreak],
            Event::Rule => vec![Piece::Rule],
            Event::Text(text) | Event::Html(text) => vec![Piece::Text(text.into_string())],
            _ => vec![Piece::Text(source[place].into())],
        };
        let parent = open.last_mut().map_or(&mut whole, |parent| &mut parent.pieces);
        pieces.into_iter().for_each(|piece| add(parent, piece));
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paragraph(text: &str) -> Vec<Piece> {
        vec![Piece::Element(Element::Paragraph, vec![Piece::Text(text.into())])]
    }

    #[test]
    fn code_that_looks_like_markup_keeps_every_sign() {
        for text in ["2**8 and **kwargs", "__init__ of 2*3*4", "a <img src=x> of Vec<T>"] {
            assert_eq!(parse(text), paragraph(text));
        }
    }

    #[test]
    fn what_could_load_or_run_becomes_text() {
        assert_eq!(parse("![a](https://a.test/a.png)"), paragraph("a (https://a.test/a.png)"));
        assert_eq!(parse("[a](javascript:b())"), paragraph("a (javascript:b())"));
    }

    #[test]
    fn lists_nest_to_a_limit() {
        let item = Piece::Element(Element::Item, vec![Piece::Code("a".into())]);
        assert_eq!(parse("3. `a`"), [Piece::Element(Element::List(Some(3)), vec![item])]);
        let deep = format!("{:?}", parse(&format!("{}end", "> ".repeat(10_000))));
        assert_eq!((deep.matches("Quote").count(), deep.contains("end")), (MAX_DEPTH, true));
    }
}
