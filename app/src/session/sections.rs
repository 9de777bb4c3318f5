//! The building blocks of the details pane.

use super::Place;
use crate::parts::Prose;
use leptos::prelude::*;
use sightline_model::{CONFIDENT, Caller, Why};

#[component]
pub(super) fn Section(#[prop(into)] title: String, children: Children) -> impl IntoView {
    view! { <section><h3>{title}</h3>{children()}</section> }
}

#[component]
pub(super) fn Reasoning(why: Why) -> impl IntoView {
    view! {
        <blockquote tabindex="0"><Prose text=why.text /></blockquote>
        <p class="muted source-of-why">"From "{why.source.explain()}</p>
    }
}

#[component]
pub(super) fn Diff(diff: Option<String>) -> impl IntoView {
    let Some(diff) = diff else {
        return view! { <p class="muted">"Changed, content unknown: the log does not show what was written."</p> }
            .into_any();
    };
    let line = |line: &str| {
        let class = match line.chars().next() {
            Some('+') => "added",
            Some('-') => "removed",
            Some('@') => "hunk",
            _ => "",
        };
        view! { <div class=class>{line.to_owned()}</div> }
    };
    view! { <div class="code diff" tabindex="0"><div>{diff.lines().map(line).collect_view()}</div></div> }.into_any()
}

/// `must_update` is set where the change breaks callers, so that a call which was not seen is alarming too.
#[component]
pub(super) fn Callers(
    callers: Vec<Caller>,
    must_update: bool,
    is_affected: bool,
    at: Option<u32>,
    place: Place,
) -> impl IntoView {
    let row = move |caller: Caller| {
        let is_alarming = is_affected && !caller.is_test && (!caller.shown || must_update && !caller.call_site_shown);
        let standing = if is_affected || caller.shown { caller.standing() } else { "not seen".into() };
        view! {
            <li class:guess=move || { caller.confidence < CONFIDENT }>
                <a href=place.symbol_link(caller.id, at) title=format!("{}:{} · {}", caller.path, caller.line, caller.reason)>
                    <code>{caller.qualified_name.clone()}</code>
                </a>
                <span class=if is_alarming { "red alarm" } else { "muted" }>{standing}</span>
            </li>
        }
    };
    view! { <ul class="rows">{callers.into_iter().map(row).collect_view()}</ul> }
}
