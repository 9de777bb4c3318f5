//! Code, output and short diffs.

use super::{Slot, any_of, aside, named};
use crate::erasing::Erase;
use leptos::prelude::*;
use sightline_model::text::count;
use sightline_screen::panels::{Excerpt, LineMark, SourceLine, SourceSpan};

fn code_block(class: &'static str, lines: AnyView) -> AnyView {
    view! { <div class=class tabindex="0"><div>{lines}</div></div> }.erased()
}

fn code_line(class: &'static str, text: &str) -> impl IntoView + use<> {
    view! { <div class=named(class)>{text.to_owned()}</div> }
}

pub(crate) fn plain(text: &str) -> Slot {
    (!text.is_empty()).then(|| code_block("code plain", code_line("", text).erased()))
}

pub(crate) fn diff(hunks: Option<&str>) -> Slot {
    let Some(hunks) = hunks else { return aside("Changed, content unknown: the log does not show what was written.") };
    let class = |line: &str| match line.chars().next() {
        Some('+') => "added",
        Some('-') => "removed",
        Some('@') => "hunk",
        _ => "",
    };
    Some(code_block("code diff", hunks.lines().map(|line| code_line(class(line), line)).collect_view().erased()))
}

pub(crate) fn spans(spans: &[SourceSpan]) -> Vec<AnyView> {
    let span = |SourceSpan { token, text, is_changed }: &SourceSpan| match (token, is_changed) {
        (None, false) => text.clone().erased(),
        (_, false) => view! { <span class=token.clone()>{text.clone()}</span> }.erased(),
        (_, true) => view! { <mark class=token.clone()>{text.clone()}</mark> }.erased(),
    };
    spans.iter().map(span).collect()
}

pub(crate) fn source_lines(lines: &[SourceLine]) -> AnyView {
    let source_line = |line: &SourceLine| {
        let class = line.mark.map(|mark| match mark {
            LineMark::Seen => "seen",
            LineMark::Subject => "lit",
        });
        view! { <div class=class data-line=line.number>{spans(&line.spans)}</div> }
    };
    lines.iter().map(source_line).collect_view().erased()
}

pub(crate) fn excerpt(Excerpt { lines, lines_left_out }: &Excerpt) -> Slot {
    let rest = (*lines_left_out > 0).then(|| format!("{} not shown", count(*lines_left_out, "more line")));
    any_of([
        (!lines.is_empty()).then(|| code_block("code source", source_lines(lines))),
        rest.and_then(|rest| aside(&rest)),
    ])
}
