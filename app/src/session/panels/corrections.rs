//! What people have said, and the queue of doubtful names.

use crate::forms::{Field, refine};
use crate::parts::*;
use crate::session::viewer::{Link, Viewer, button};
use leptos::prelude::*;
use sightline_model::text::file_name;
use sightline_model::{Candidate, Entry};
use sightline_screen::panels::{CorrectionsPanel, Doubt, ENTRIES_AT_ONCE, Remark, RemarkState, RemarkSubject};
use sightline_screen::{CorrectionSearch, Selection, Tab};

pub(super) fn corrections(
    viewer: &Viewer<'_>,
    CorrectionsPanel { doubts, history, older }: &CorrectionsPanel,
) -> AnyView {
    let asked = viewer.selection.corrections.clone().unwrap_or_default();
    let asking = |search: CorrectionSearch| Selection { corrections: Some(search), ..viewer.selection.clone() };
    let field = Field::line("Find names and notes").setting("about", &viewer.selection.address());
    let form = Some(refine(&asking(CorrectionSearch::default()).address(), vec![field], "Find"));
    let longer = asking(CorrectionSearch { entries: Some(history.len() + ENTRIES_AT_ONCE), ..asked });
    let more = if *older > 0 { buttons(vec![button(&format!("{older} older"), &longer, false)]) } else { None };
    slots([
        heading(vec![text("Corrections")]),
        aside("They hold for every session on this repository. Select a symbol, an edge or a step to add one."),
        form,
        section(&format!("Doubtful names · {}", doubts.len()), each(doubts.iter().map(|it| doubt(viewer, it)))),
        section("History", any_of([remarks(viewer, history), more])),
    ])
}

pub(in crate::session) fn remarks(viewer: &Viewer<'_>, remarks: &[Remark]) -> Slot {
    each(remarks.iter().map(|it| remark(viewer, it)))
}

pub(super) fn remark(viewer: &Viewer<'_>, Remark { correction, subject, state }: &Remark) -> AnyView {
    let sentence = correction.entry.sentence();
    let link = Link::new("", &sentence);
    let title = match subject {
        Some(RemarkSubject::Symbol(id)) => viewer.node_link(*id, link),
        Some(RemarkSubject::Step(step)) => viewer.step_link(*step, link),
        Some(RemarkSubject::StepElsewhere(session)) => {
            let corrections = Some(CorrectionSearch::default());
            viewer.link(Some(Selection { corrections, ..Selection::of(session.clone()) }), link)
        }
        Some(RemarkSubject::Line(session)) => {
            viewer.link(Some(Selection::of(session.clone()).on_tab(Tab::Changes)), link)
        }
        None => text(&sentence),
    };
    let flag = match state {
        RemarkState::InForce => None,
        RemarkState::Outdated => line(styled("amber", "Its code has changed since.")),
        RemarkState::Undone { by, .. } => line(styled("amber", &format!("Undone by {by}."))),
    };
    let undo = |verb, entry: i64| viewer.correction_button(verb, &entry.to_string(), Entry::Undo { entry });
    let content = slots([
        line(title),
        correction.entry.text().and_then(typed),
        flag,
        line(dated(&correction.author, Some(correction.time))),
        match *state {
            RemarkState::Undone { undo: entry, .. } => undo("Restore", entry),
            _ => undo("Undo", correction.id),
        },
    ]);
    group("card", content)
}

pub(super) fn doubt(viewer: &Viewer<'_>, Doubt { name: symbol, step, candidates, kept_apart }: &Doubt) -> AnyView {
    const LABEL: &str = "It stands for";
    if let Some(decision) = kept_apart {
        return remark(viewer, decision);
    }
    let name = &symbol.name;
    let merge = |subject: String, field: Field| {
        let name = name.clone();
        let entry = move |values: &[String]| Entry::Merge { name: name.clone(), into: values[0].clone() };
        viewer.correction_form("Merge", &subject, vec![field], entry)
    };
    let option = |Candidate { symbol, confidence }: &Candidate| {
        (symbol.id.to_string(), format!("{} · {} · {:.0}%", symbol.name, file_name(&symbol.path), confidence * 100.0))
    };
    let by_name = merge(format!("{name} by name"), Field::line(LABEL));
    let merging = match candidates.is_empty() {
        true => by_name,
        false => any_of([
            merge(format!("{name} by choice"), Field::choice(LABEL, candidates.iter().map(option).collect())),
            fold("Another symbol", false, by_name),
        ]),
    };
    let decisions = any_of([
        viewer.correction_button("Keep apart", name, Entry::KeepApart { name: name.clone() }),
        viewer.correction_button("Dismiss", name, Entry::Dismiss { name: name.clone() }),
    ]);
    let named_at = viewer.step_link(*step, Link::new("muted", &format!("named at step {step}")));
    let content = slots([
        Some(paragraph("", vec![viewer.symbol(symbol), named_at])),
        merging,
        decisions.map(|it| group("buttons", it)),
    ]);
    group("card", content)
}
