//! One relation: why it is in the graph, its line, and the ways to correct it.

use super::corrections::remarks;
use crate::forms::Field;
use crate::parts::*;
use crate::session::viewer::{Link, Viewer};
use leptos::prelude::*;
use sightline_model::text::file_name;
use sightline_model::{Entry, Relation};
use sightline_screen::panels::{EdgePanel, FoundRelation};

pub(super) fn edge(viewer: &Viewer<'_>, panel: &EdgePanel) -> AnyView {
    let EdgePanel { from, to, relation, .. } = panel;
    let edge =
        relation.as_ref().map(|it| Relation { relation: it.kind, from: from.id.to_string(), to: to.id.to_string() });
    slots([
        heading(vec![viewer.symbol(from), muted("→"), viewer.symbol(to)]),
        relation.as_ref().map(|it| found(viewer, it)).or_else(|| aside("The graph has no such relation at this step.")),
        section("What people say", remarks(viewer, &panel.remarks)),
        section("Annotate or correct", edge.and_then(|edge| forms(viewer, edge))),
    ])
}

fn found(viewer: &Viewer<'_>, relation: &FoundRelation) -> AnyView {
    let FoundRelation { reason, confidence, since_step, findings, site, .. } = relation;
    let mut origin = vec![muted(&format!("Found by: {reason} · confidence {confidence}"))];
    origin.extend(
        since_step.map(|step| viewer.step_link(step, Link::new("muted", &format!("· in the graph since step {step}")))),
    );
    slots([
        Some(paragraph("", origin)),
        each(findings.iter().filter_map(|it| banner(it.level, &format!("{}.", it.message)))),
        site.as_ref().and_then(|it| section(&format!("{}:{}", file_name(&it.path), it.line), excerpt(&it.excerpt))),
    ])
}

fn forms(viewer: &Viewer<'_>, edge: Relation<String>) -> Slot {
    let subject = format!("{} {}", edge.from, edge.to);
    let at_once = any_of([
        viewer.correction_button("Mark as important", &subject, Entry::Mark { edge: edge.clone() }),
        viewer.correction_button("Remove: it is wrong", &subject, Entry::RemoveRelation { edge: edge.clone() }),
    ]);
    let redirected = edge.clone();
    let redirect = move |values: &[String]| Entry::Redirect { edge: redirected.clone(), to: values[0].clone() };
    let note = move |values: &[String]| Entry::EdgeNote { edge: edge.clone(), text: values[0].clone() };
    any_of([
        at_once.map(|it| group("buttons", it)),
        viewer.correction_form("Redirect", &subject, vec![Field::line("It really leads to")], redirect),
        viewer.correction_form("Add the note", &subject, vec![Field::area("Note on this relation")], note),
    ])
}
