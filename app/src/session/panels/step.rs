//! One step: why, what it changed or saw, and the call itself.

use super::corrections::remarks;
use crate::forms::Field;
use crate::parts::*;
use crate::session::state::api_url;
use crate::session::viewer::{Link, Viewer, button};
use leptos::prelude::*;
use sightline_model::text::file_name;
use sightline_model::*;
use sightline_screen::panels::{Chain, ChainLink, NamedSymbol, StepPanel};
use sightline_screen::words::dotted;
use sightline_screen::{Mode, markdown};
use std::collections::BTreeSet;

const MAX_DIFFS: usize = 20;

pub(super) fn step(viewer: &Viewer<'_>, panel: &StepPanel) -> AnyView {
    let StepPanel { step, detail, .. } = panel;
    let is_edit = !detail.changes.is_empty();
    let shown = if is_edit { &[][..] } else { &detail.targets };
    let weighed = if is_edit { &[][..] } else { &detail.alternatives };
    let mut listed = BTreeSet::new();
    let mentions: Vec<&Mention> = detail.mentions.iter().filter(|it| listed.insert(it.target.id)).collect();
    let mention_rows = viewer.rows(30, mentions.iter().map(|it| mention(viewer, it)));
    let id = step.id;
    let note = move |values: &[String]| Entry::StepNote { step: id, text: values[0].clone() };
    let form = viewer.correction_form("Add the note", &id.to_string(), vec![Field::area("Note on this step")], note);
    slots([
        heading(vec![text(&step.sentence)]),
        line(dated(&facts(step, detail), panel.time)),
        panel
            .undone_at
            .and_then(|it| line(viewer.step_link(it, Link::new("amber alarm", &format!("Undone at step {it}"))))),
        if is_edit {
            request_and_reason(detail.request.as_ref(), detail.reason.as_ref())
        } else {
            section("Why", reasoning(detail.why.as_ref()))
        },
        section("Change", changes(viewer, &detail.changes)),
        fold("What led here", true, panel.chain.as_ref().map(|it| chain(viewer, it))),
        section(&format!("Shown · {}", shown.len()), viewer.rows(12, shown.iter().map(|it| target(viewer, it)))),
        section("It also weighed", each(weighed.iter().map(|it| said(it)))),
        section("Said next", detail.conclusion.as_deref().map(said)),
        fold(&format!("Named in its words · {}", mentions.len()), false, mention_rows),
        fold("Input", !is_edit, plain(&detail.input)),
        fold(
            "Output",
            !is_edit,
            any_of([plain(&detail.output), whole_output(viewer, step.number, detail.whole_output_bytes)]),
        ),
        fold("Prompt", false, plain(&panel.prompt)),
        section("Notes", remarks(viewer, &panel.notes)),
        fold("Add a note", false, form),
    ])
}

/// `bytes` is its size, if only a part of it is at hand.
pub(in crate::session) fn whole_output(viewer: &Viewer<'_>, step: u32, bytes: Option<usize>) -> Slot {
    let name = format!("Open the whole output, {} kB", bytes?.div_ceil(1000));
    line(download("", &name, api_url(&viewer.selection.session, &format!("steps/{step}/output.txt"))))
}

fn facts(step: &Step, detail: &StepDetail) -> String {
    let evidence = detail.evidence.as_ref().map(|it| format!(", as {it}")).unwrap_or_default();
    let is_classed = matches!(step.kind, ActionKind::Fix | ActionKind::Refactor);
    dotted([
        Some(format!("Step {} · {}", step.number, detail.tool)),
        is_classed.then(|| format!("a {}{evidence}", step.kind.as_str().to_lowercase())),
        match step.outcome {
            Outcome::Ok => None,
            Outcome::Failed => Some("failed".into()),
            Outcome::Unanswered => Some("no result".into()),
        },
        step.parent.map(|parent| format!("by the subagent of step {parent}")),
    ])
}

fn target(viewer: &Viewer<'_>, target: &Target) -> Vec<AnyView> {
    vec![viewer.symbol(&target.into()), muted(file_name(&target.path))]
}

fn mention(viewer: &Viewer<'_>, mention: &Mention) -> Vec<AnyView> {
    if mention.confidence >= CONFIDENT {
        return target(viewer, &mention.target);
    }
    let name = NamedSymbol { name: mention.spelling.clone(), is_guess: true, ..(&mention.target).into() };
    vec![viewer.symbol(&name), muted("doubtful")]
}

pub(in crate::session) fn changes(viewer: &Viewer<'_>, changes: &[StepChange]) -> Slot {
    let (first, rest) = changes.split_at(changes.len().min(MAX_DIFFS));
    let with_diff = |StepChange { target, change, extent, diff: hunks }: &StepChange| {
        let mut parts = vec![text(change.past_tense()), viewer.symbol(&target.into())];
        parts.extend((*extent == Extent::Signature && *change == ChangeKind::Modify).then(|| muted("· signature")));
        slots([Some(paragraph("changed", parts)), diff(hunks.as_deref())])
    };
    let listed = |it: &StepChange| vec![viewer.symbol(&(&it.target).into()), muted(it.change.past_tense())];
    any_of([each(first.iter().map(with_diff)), viewer.rows(100, rest.iter().map(listed))])
}

pub(super) fn chain(viewer: &Viewer<'_>, Chain { edit, turn, prompt, links }: &Chain) -> AnyView {
    let asked = (!prompt.is_empty()).then(|| vec![text("You asked"), muted(&format!("turn {turn}")), muted(prompt)]);
    let link = |ChainLink { step, weighed, intended, concluded }: &ChainLink| {
        let mut parts = viewer.step_parts(step);
        for (verb, thoughts) in [("Weighed", weighed), ("Meant to", intended), ("Concluded", concluded)] {
            parts.extend(thoughts.iter().map(|thought| muted(&format!("{verb}: {}", markdown::as_label(thought)))));
        }
        parts
    };
    slots([
        list("rows chain", asked.into_iter().chain(links.iter().map(link)).map(row).collect()),
        buttons(vec![button("Path taken", &viewer.selection.at_step(*edit).in_mode(Some(Mode::Path)), false)]),
    ])
}
