//! Draws the blocks that the server sends.

use crate::form::form;
use leptos::prelude::*;
use sightline_model::page::{Block, CodeLine, Label};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Text in which backticks mark code. Nothing else in it is markup.
pub(crate) fn prose(text: &str) -> AnyView {
    let text = text.replace("```", "`");
    if !text.matches('`').count().is_multiple_of(2) {
        return text.into_any();
    }
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        1 => view! { <code>{piece.to_owned()}</code> }.into_any(),
        _ => piece.to_owned().into_any(),
    };
    text.split('`').enumerate().filter(|(_, piece)| !piece.is_empty()).map(piece).collect_view().into_any()
}

/// In the reader's own time zone, which only the browser knows.
pub(crate) fn time(milliseconds: i64, has_text: bool) -> AnyView {
    let text = RwSignal::new(String::new());
    Effect::new(move || {
        let date = js_sys::Date::new(&(milliseconds as f64).into());
        let (year, month, day) = (date.get_full_year(), date.get_month() + 1, date.get_date());
        let separator = if has_text { " · " } else { "" };
        text.set(format!("{separator}{year}-{month:02}-{day:02} {:02}:{:02}", date.get_hours(), date.get_minutes()));
    });
    view! { <time>{text}</time> }.into_any()
}

fn marked(text: &str, marks: &[(usize, usize)]) -> AnyView {
    let mut letters = text.chars();
    let mut parts = Vec::new();
    let mut done = 0;
    for &(start, end) in marks {
        parts.push(letters.by_ref().take(start - done).collect::<String>().into_any());
        let matched: String = letters.by_ref().take(end - start).collect();
        parts.push(view! { <mark>{matched}</mark> }.into_any());
        done = end;
    }
    parts.push(letters.collect::<String>().into_any());
    parts.into_any()
}

pub(crate) fn label(Label { text, class, href, title, time: when, marks }: Label) -> AnyView {
    let content = (
        if marks.is_empty() { prose(&text) } else { marked(&text, &marks) },
        when.map(|when| time(when, !text.is_empty())),
    );
    let (title, is_on) = (Some(title).filter(|title| !title.is_empty()), class.ends_with(" on"));
    // The router must leave downloads, and other sites, to the browser.
    let rel = (href.starts_with("/api/") || !href.starts_with('/')).then_some("external");
    match href.is_empty() {
        true => view! { <span class=class title=title>{content}</span> }.into_any(),
        false => {
            view! { <a class=class title=title href=href rel=rel aria-current=is_on.then_some("true")>{content}</a> }
                .into_any()
        }
    }
}

pub(crate) fn labels(parts: Vec<Label>) -> AnyView {
    parts.into_iter().map(label).collect_view().into_any()
}

fn all(blocks: Vec<Block>) -> AnyView {
    blocks.into_iter().map(block).collect_view().into_any()
}

fn code_line(CodeLine { number, class, spans }: CodeLine) -> AnyView {
    let span = |(class, text): (String, String)| view! { <span class=class>{text}</span> };
    view! { <div class=class data-line=number>{spans.into_iter().map(span).collect_view()}</div> }.into_any()
}

pub(crate) fn block(block: Block) -> AnyView {
    match block {
        Block::Heading(1, parts) => view! { <h1>{labels(parts)}</h1> }.into_any(),
        Block::Heading(_, parts) => view! { <h2>{labels(parts)}</h2> }.into_any(),
        Block::Line(class, parts) => view! { <p class=class>{labels(parts)}</p> }.into_any(),
        Block::Code(class, lines) => {
            view! { <div class=format!("code {class}") tabindex="0"><div>{lines.into_iter().map(code_line).collect_view()}</div></div> }.into_any()
        }
        Block::Rows(class, rows) => {
            view! { <ul class=format!("rows {class}")>{rows.into_iter().map(|row| view! { <li>{labels(row)}</li> }).collect_view()}</ul> }.into_any()
        }
        Block::Table(head, rows) => {
            let row = |cells: Vec<Vec<Label>>| view! { <tr>{cells.into_iter().map(|cell| view! { <td>{labels(cell)}</td> }).collect_view()}</tr> };
            let head = head.into_iter().map(|name| view! { <th>{name}</th> }).collect_view();
            view! { <table><thead><tr>{head}</tr></thead><tbody>{rows.into_iter().map(row).collect_view()}</tbody></table> }.into_any()
        }
        Block::Group(class, title, blocks) => {
            view! { <section class=class>{(!title.is_empty()).then(|| view! { <h2 class="caption">{prose(&title)}</h2> })}{all(blocks)}</section> }.into_any()
        }
        Block::Fold(summary, is_open, blocks) => view! { <details open=is_open><summary>{prose(&summary)}</summary>{all(blocks)}</details> }.into_any(),
        Block::Form(described) => form(described),
        Block::Picture(description, svg) => view! { <div class="picture" role="img" tabindex="0" aria-label=description inner_html=svg></div> }.into_any(),
    }
}

/// Each with a key that changes when it does, and only then.
fn keyed<T: Hash>(items: Vec<T>) -> Vec<(u64, T)> {
    let mut keyed: Vec<(u64, T)> = Vec::new();
    for item in items {
        let mut hasher = DefaultHasher::new();
        item.hash(&mut hasher);
        let key = (hasher.finish()..).find(|key| keyed.iter().all(|known| known.0 != *key));
        keyed.push((key.unwrap_or_default(), item));
    }
    keyed
}

/// A block that has not changed is left alone, so a draft or an open fold in it outlives a live update.
#[component]
pub(crate) fn Blocks(#[prop(into)] blocks: Signal<Vec<Block>>) -> impl IntoView {
    view! { <For each=move || keyed(blocks.get()) key=|(key, _)| *key children=|(_, it)| block(it) /> }.into_any()
}

#[component]
pub(crate) fn Failure(message: String) -> impl IntoView {
    view! {
        <div class="failure" role="alert">
            <p>{prose(&message)}</p>
            <a href="/">"Back to the sessions"</a>
        </div>
    }
}
