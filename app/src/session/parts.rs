//! The plain pieces that panels are made of. Each is erased, which keeps the WASM small and its build quick.

use crate::blocks::{prose, time};
use leptos::prelude::*;
use sightline_model::text::count;
use sightline_model::{Verdict, Why};
use sightline_screen::markdown::{self, Phrase, Style};
use sightline_screen::panels::{Excerpt, LineMark, SourceLine};

/// A place in a panel, which may be empty. An empty one keeps its position, so a live update is patched into the
/// elements that are there, and open folds and the caret stay as they are.
pub(super) type Slot = Option<AnyView>;

pub(super) fn slots<const N: usize>(slots: [Slot; N]) -> AnyView {
    Vec::from(slots).into_any()
}

/// Empty if all of them are.
pub(super) fn any_of<const N: usize>(slots: [Slot; N]) -> Slot {
    slots.iter().any(Option::is_some).then(|| Vec::from(slots).into_any())
}

pub(super) fn each(views: impl IntoIterator<Item = AnyView>) -> Slot {
    let views: Vec<AnyView> = views.into_iter().collect();
    (!views.is_empty()).then(|| views.into_any())
}

/// A name as prose spells code.
pub(super) fn ticked(name: &str) -> String {
    format!("`{}`", name.replace('`', "'"))
}

/// Most pieces have no class, and setting an empty one costs as much as any.
pub(super) fn named(class: &'static str) -> Option<&'static str> {
    Some(class).filter(|class| !class.is_empty())
}

pub(super) fn hinted(class: &'static str, text: &str, hint: Option<String>) -> AnyView {
    view! { <span class=named(class) title=hint>{prose(text)}</span> }.into_any()
}

pub(super) fn styled(class: &'static str, text: &str) -> AnyView {
    hinted(class, text, None)
}

pub(super) fn text(text: &str) -> AnyView {
    styled("", text)
}

pub(super) fn muted(text: &str) -> AnyView {
    styled("muted", text)
}

/// With a time after it, given in Unix milliseconds.
pub(super) fn dated(text: &str, when: Option<i64>) -> AnyView {
    view! { <span class="muted">{prose(text)}{when.map(|when| time(when, !text.is_empty()))}</span> }.into_any()
}

pub(super) fn heading(parts: Vec<AnyView>) -> Slot {
    Some(view! { <h2>{parts}</h2> }.into_any())
}

pub(super) fn paragraph(class: &'static str, parts: Vec<AnyView>) -> AnyView {
    view! { <p class=named(class)>{parts}</p> }.into_any()
}

pub(super) fn line(part: AnyView) -> Slot {
    Some(paragraph("", vec![part]))
}

pub(super) fn aside(text: &str) -> Slot {
    line(muted(text))
}

pub(super) fn buttons(buttons: Vec<AnyView>) -> Slot {
    Some(paragraph("buttons", buttons))
}

pub(super) fn banner_class(level: Verdict) -> &'static str {
    match level {
        Verdict::Green => "reason green",
        Verdict::Amber => "reason amber",
        Verdict::Red => "reason red",
    }
}

pub(super) fn banner(level: Verdict, text: &str) -> Slot {
    line(styled(banner_class(level), text))
}

/// Says the verdict in a word and a shape as well as a colour.
pub(super) fn verdict(verdict: Verdict) -> AnyView {
    view! { <span class=format!("verdict {}", verdict.as_str())>{verdict.badge()}</span> }.into_any()
}

/// With no content there is no section.
pub(super) fn section(title: &str, content: Slot) -> Slot {
    let content = content?;
    Some(view! { <section><h2 class="caption">{prose(title)}</h2>{content}</section> }.into_any())
}

pub(super) fn group(class: &'static str, content: AnyView) -> AnyView {
    view! { <section class=class>{content}</section> }.into_any()
}

pub(super) fn fold(summary: &str, starts_open: bool, content: Slot) -> Slot {
    let content = content?;
    Some(view! { <details open=starts_open><summary>{prose(summary)}</summary>{content}</details> }.into_any())
}

/// The first part is the row's subject, the second an aside, and the rest go below.
pub(super) fn row(parts: Vec<AnyView>) -> AnyView {
    view! { <li>{parts}</li> }.into_any()
}

pub(super) fn list(class: &'static str, rows: Vec<AnyView>) -> Slot {
    (!rows.is_empty()).then(|| view! { <ul class=class>{rows}</ul> }.into_any())
}

fn quote(content: AnyView) -> AnyView {
    view! { <blockquote tabindex="0">{content}</blockquote> }.into_any()
}

/// What a person typed, sign for sign.
pub(super) fn typed(text: &str) -> Slot {
    (!text.is_empty()).then(|| quote(text.to_owned().into_any()))
}

fn phrase(Phrase { style, text }: Phrase) -> AnyView {
    match style {
        Style::Plain => text.into_any(),
        Style::Strong => view! { <strong>{text}</strong> }.into_any(),
        Style::Emphasis => view! { <em>{text}</em> }.into_any(),
        Style::Code => view! { <code>{text}</code> }.into_any(),
    }
}

/// What an agent said, which is Markdown.
pub(super) fn said(source: &str) -> AnyView {
    quote(markdown::phrases(source).into_iter().map(phrase).collect_view().into_any())
}

pub(super) fn reasoning(why: Option<&Why>) -> Slot {
    why.map(|why| slots([Some(said(&why.text)), aside(&format!("From {}", why.source.explain()))]))
}

/// For an edit.
pub(super) fn request_and_reason(request: Option<&Why>, reason: Option<&Why>) -> Slot {
    let reason = reasoning(reason).or_else(|| aside("The log gives no reason for this edit."));
    any_of([section("Request", reasoning(request)), section("Why", reason)])
}

fn code_block(class: &'static str, lines: AnyView) -> AnyView {
    view! { <div class=class tabindex="0"><div>{lines}</div></div> }.into_any()
}

fn code_line(class: &'static str, text: &str) -> impl IntoView + use<> {
    view! { <div class=named(class)>{text.to_owned()}</div> }
}

pub(super) fn plain(text: &str) -> Slot {
    (!text.is_empty()).then(|| code_block("code plain", code_line("", text).into_any()))
}

pub(super) fn diff(hunks: Option<&str>) -> Slot {
    let Some(hunks) = hunks else { return aside("Changed, content unknown: the log does not show what was written.") };
    let class = |line: &str| match line.chars().next() {
        Some('+') => "added",
        Some('-') => "removed",
        Some('@') => "hunk",
        _ => "",
    };
    Some(code_block("code diff", hunks.lines().map(|line| code_line(class(line), line)).collect_view().into_any()))
}

pub(super) fn excerpt(Excerpt { lines, lines_left_out }: &Excerpt) -> Slot {
    let source_line = |SourceLine { number, mark, spans }: &SourceLine| {
        let class = mark.map(|mark| match mark {
            LineMark::Seen => "seen",
            LineMark::Subject => "lit",
        });
        let spans = spans.iter().map(|span| view! { <span class=span.token.clone()>{span.text.clone()}</span> });
        view! { <div class=class data-line=*number>{spans.collect_view()}</div> }
    };
    let rest = (*lines_left_out > 0).then(|| format!("{} not shown", count(*lines_left_out, "more line")));
    any_of([
        (!lines.is_empty()).then(|| code_block("code source", lines.iter().map(source_line).collect_view().into_any())),
        rest.and_then(|rest| aside(&rest)),
    ])
}
