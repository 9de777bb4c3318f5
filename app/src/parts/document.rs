//! A whole message, as Markdown or as it was typed.

use crate::erasing::Erase;
use leptos::prelude::*;
use sightline_screen::conversation::{as_name, occurrences};
use sightline_screen::document::{Element, Piece, parse};
use std::ops::Range;

/// `places` are in bytes, and in order.
pub(crate) fn marked(text: &str, places: &mut dyn Iterator<Item = Range<usize>>) -> AnyView {
    let mut parts = Vec::new();
    let mut done = 0;
    for place in places {
        parts.extend((place.start > done).then(|| text[done..place.start].to_owned().erased()));
        done = place.end;
        parts.push(view! { <mark>{text[place].to_owned()}</mark> }.erased());
    }
    parts.extend((text.len() > done).then(|| text[done..].to_owned().erased()));
    parts.erased()
}

pub(crate) fn marking(text: &str, wanted: &str) -> AnyView {
    if wanted.is_empty() { text.to_owned().erased() } else { marked(text, &mut occurrences(text, wanted)) }
}

pub(crate) struct Document<'a> {
    /// The words that are looked for.
    pub wanted: &'a str,
    /// Makes a link of code that names a symbol.
    pub link: &'a dyn Fn(&str, AnyView) -> AnyView,
}

impl Document<'_> {
    pub fn draw(&self, source: &str) -> AnyView {
        self.pieces(&parse(source)).erased()
    }

    fn pieces(&self, pieces: &[Piece]) -> Vec<AnyView> {
        pieces.iter().map(|piece| self.piece(piece)).collect()
    }

    fn piece(&self, piece: &Piece) -> AnyView {
        match piece {
            Piece::Text(text) => marking(text, self.wanted),
            Piece::Code(code) => {
                (self.link)(as_name(code), view! { <code>{marking(code, self.wanted)}</code> }.erased())
            }
            Piece::LineBreak => view! { <br /> }.erased(),
            Piece::Rule => view! { <hr /> }.erased(),
            Piece::Element(element, pieces) => drawn(element, self.pieces(pieces)),
        }
    }
}

fn drawn(element: &Element, content: Vec<AnyView>) -> AnyView {
    // Each of these keeps its children where HTML's parser would, or hydration would not find them.
    match element {
        Element::Paragraph => view! { <p>{content}</p> }.erased(),
        Element::Heading => view! { <p class="subhead">{content}</p> }.erased(),
        Element::Quote => view! { <blockquote>{content}</blockquote> }.erased(),
        Element::CodeBlock => view! { <div class="listing">{content}</div> }.erased(),
        Element::List(None) => view! { <ul>{content}</ul> }.erased(),
        Element::List(Some(first)) => view! { <ol start=first.to_string()>{content}</ol> }.erased(),
        Element::Item => view! { <li>{content}</li> }.erased(),
        Element::Table => {
            view! { <div class="table" tabindex="0"><table><tbody>{content}</tbody></table></div> }.erased()
        }
        Element::HeadRow => view! { <tr class="subhead">{content}</tr> }.erased(),
        Element::Row => view! { <tr>{content}</tr> }.erased(),
        Element::Cell => view! { <td>{content}</td> }.erased(),
        Element::Strong => view! { <strong>{content}</strong> }.erased(),
        Element::Emphasis => view! { <em>{content}</em> }.erased(),
        Element::Link(href) => {
            view! { <a href=href.clone() rel="external noreferrer" target="_blank">{content}</a> }.erased()
        }
    }
}
