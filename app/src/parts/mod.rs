//! The plain pieces that pages are made of. Each is erased, which keeps the WASM small and its build quick.

mod callers;
mod code;
mod controls;
mod document;
mod frames;
mod picture;
mod quotes;
mod time;

pub(crate) use {callers::*, code::*, controls::*, document::*, frames::*, picture::*, quotes::*, time::*};

use crate::erasing::Erase;
use leptos::prelude::*;
use sightline_model::{Tone, Verdict};
use sightline_screen::pages::inbox::RowState;

/// A place in a panel, which may be empty. An empty one keeps its position, so a live update is patched into the
/// elements that are there, and open folds and the caret stay as they are.
pub(crate) type Slot = Option<AnyView>;

pub(crate) fn slots<const N: usize>(slots: [Slot; N]) -> AnyView {
    Vec::from(slots).erased()
}

/// Empty if all of them are.
pub(crate) fn any_of<const N: usize>(slots: [Slot; N]) -> Slot {
    slots.iter().any(Option::is_some).then(|| Vec::from(slots).erased())
}

pub(crate) fn each(views: impl IntoIterator<Item = AnyView>) -> Slot {
    let views: Vec<AnyView> = views.into_iter().collect();
    (!views.is_empty()).then(|| views.erased())
}

/// Text in which backticks mark code. Nothing else in it is markup.
pub(crate) fn prose(text: &str) -> AnyView {
    let text = text.replace("```", "`");
    if !text.matches('`').count().is_multiple_of(2) {
        return text.erased();
    }
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        1 => view! { <code>{piece.to_owned()}</code> }.erased(),
        _ => piece.to_owned().erased(),
    };
    text.split('`').enumerate().filter(|(_, piece)| !piece.is_empty()).map(piece).collect_view().erased()
}

/// A name as prose spells code.
pub(crate) fn ticked(name: &str) -> String {
    format!("`{}`", name.replace('`', "'"))
}

/// Most pieces have no class, and setting an empty one costs as much as any.
pub(crate) fn named(class: &'static str) -> Option<&'static str> {
    Some(class).filter(|class| !class.is_empty())
}

pub(crate) fn hinted(class: &'static str, text: &str, hint: Option<String>) -> AnyView {
    view! { <span class=named(class) title=hint>{prose(text)}</span> }.erased()
}

pub(crate) fn styled(class: &'static str, text: &str) -> AnyView {
    hinted(class, text, None)
}

pub(crate) fn text(text: &str) -> AnyView {
    styled("", text)
}

pub(crate) fn muted(text: &str) -> AnyView {
    styled("muted", text)
}

/// With a time after it, given in Unix milliseconds.
pub(crate) fn dated(text: &str, when: Option<i64>) -> AnyView {
    view! { <span class="muted">{prose(text)}{when.map(|when| time(when, !text.is_empty()))}</span> }.erased()
}

pub(crate) fn title(text: &str) -> Slot {
    Some(view! { <h1 title=text.to_owned()>{text.to_owned()}</h1> }.erased())
}

pub(crate) fn caption(text: &str) -> AnyView {
    view! { <h2 class="caption">{prose(text)}</h2> }.erased()
}

pub(crate) fn heading(parts: Vec<AnyView>) -> Slot {
    Some(view! { <h2>{parts}</h2> }.erased())
}

pub(crate) fn paragraph(class: &'static str, parts: Vec<AnyView>) -> AnyView {
    view! { <p class=named(class)>{parts}</p> }.erased()
}

pub(crate) fn line(part: AnyView) -> Slot {
    Some(paragraph("", vec![part]))
}

pub(crate) fn aside(text: &str) -> Slot {
    line(muted(text))
}

pub(crate) fn buttons(buttons: Vec<AnyView>) -> Slot {
    Some(paragraph("buttons", buttons))
}

pub(crate) fn banner_class(level: Verdict) -> &'static str {
    match level {
        Verdict::Green => "reason green",
        Verdict::Amber => "reason amber",
        Verdict::Red => "reason red",
    }
}

pub(crate) fn banner(level: Verdict, text: &str) -> Slot {
    line(styled(banner_class(level), text))
}

/// Says the verdict in a word and a shape as well as a colour.
pub(crate) fn verdict(verdict: Verdict) -> AnyView {
    view! { <span class=format!("verdict {}", verdict.as_str())>{verdict.badge()}</span> }.erased()
}

pub(crate) fn chip(level: Option<Verdict>, text: &str) -> AnyView {
    styled(level.map_or("chip", |level| ["chip green", "chip amber", "chip red"][level as usize]), text)
}

pub(crate) fn state_chip(state: RowState) -> AnyView {
    match state {
        RowState::Analysing => chip(None, "Analysing…"),
        RowState::SetAside => chip(Some(Verdict::Red), "Set aside"),
        RowState::ChangedNothing => chip(None, "No changes"),
        RowState::Judged(verdict) => chip(Some(verdict), verdict.badge()),
    }
}

/// A session in a few bars.
pub(crate) fn small_strip(tones: &[Tone]) -> AnyView {
    let bars = tones.iter().map(|tone| view! { <i class=tone.as_str()></i> }).collect_view();
    view! { <div class="strip small" aria-hidden="true">{bars}</div> }.erased()
}

/// With no content there is no section.
pub(crate) fn section(title: &str, content: Slot) -> Slot {
    Some(group("", slots([Some(caption(title)), Some(content?)])))
}

pub(crate) fn group(class: &'static str, content: AnyView) -> AnyView {
    view! { <section class=named(class)>{content}</section> }.erased()
}

pub(crate) fn fold(summary: &str, starts_open: bool, content: Slot) -> Slot {
    let content = content?;
    Some(view! { <details open=starts_open><summary>{prose(summary)}</summary>{content}</details> }.erased())
}

/// The first part is the row's subject, the second an aside, and the rest go below.
pub(crate) fn row(parts: Vec<AnyView>) -> AnyView {
    view! { <li>{parts}</li> }.erased()
}

pub(crate) fn list(class: &'static str, rows: Vec<AnyView>) -> Slot {
    (!rows.is_empty()).then(|| view! { <ul class=class>{rows}</ul> }.erased())
}

pub(crate) fn boxed(class: &'static str, content: Vec<Slot>) -> AnyView {
    view! { <div class=named(class)>{content}</div> }.erased()
}

pub(crate) fn table(head: &[&'static str], rows: Vec<Vec<AnyView>>) -> Slot {
    let row = |cells: Vec<AnyView>| view! { <tr>{cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> };
    let head = head.iter().map(|&name| view! { <th>{name}</th> }).collect_view();
    (!rows.is_empty()).then(|| {
        let rows = rows.into_iter().map(row).collect_view();
        view! { <div class="table" tabindex="0"><table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div> }.erased()
    })
}
