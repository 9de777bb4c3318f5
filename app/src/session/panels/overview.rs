//! With nothing selected: the verdict, what changed and why, and where the agent had trouble.

use super::corrections::remark;
use crate::erasing::Erase;
use crate::parts::*;
use crate::session::forms::clone_form;
use crate::session::viewer::{Link, Viewer, place_among};
use leptos::prelude::*;
use sightline_model::text::{count, file_name, one_line};
use sightline_model::*;
use sightline_screen::panels::{Gist, ListedChange, Overview, Trouble};
use sightline_screen::{Address, Pointed, StepGroup, TemplateOffer, markdown};

const MAX_EVIDENCE: usize = 4;
/// For a list that is in plain view, and for one in a fold.
const FEW_ROWS: usize = 8;
const MANY_ROWS: usize = 30;

pub(super) fn overview(viewer: &Viewer<'_>, panel: &Overview) -> AnyView {
    slots([
        Some(findings_and_changes(viewer, panel)),
        section(
            "Its code was not found",
            (panel.lacks_code && viewer.may_name_clone).then(|| clone_form(&viewer.selection.session)).flatten(),
        ),
        fold("Mark or keep", false, Some(keeping(viewer, panel))),
        section("A template fits this code", each(panel.offers.iter().map(offer))),
    ])
}

pub(in crate::session) fn findings_and_changes(viewer: &Viewer<'_>, panel: &Overview) -> AnyView {
    let Overview { leading_findings, other_findings, checks, production, tests, files, .. } = panel;
    let all_clear = match (leading_findings.is_empty(), files.is_empty()) {
        (true, true) => aside(&panel.all_clear),
        (true, false) => banner(Verdict::Green, &panel.all_clear),
        (false, _) => None,
    };
    let findings = |findings: &[Finding]| each(findings.iter().map(|it| finding(viewer, it)));
    let note = |note: &Note| {
        vec![viewer.link(note.step.map(|step| viewer.selection.at_step(step)), Link::new("note", &note.message))]
    };
    let changes = |limit: usize, changes: &[ListedChange]| {
        viewer.rows(limit, changes.iter().map(|it| change(viewer, it, changes)))
    };
    let check_rows = &mut || viewer.rows(MANY_ROWS, checks.iter().rev().map(|it| check(viewer, it)));
    let file_rows = &mut || viewer.rows(MANY_ROWS, files.iter().map(|it| file(viewer, it)));
    let counted = |name: &str, entries: usize, rows: &mut dyn FnMut() -> Slot| {
        viewer.closed_fold("", &format!("{name} · {entries}"), entries, rows)
    };
    let more_findings = count(other_findings.len(), "more finding");
    slots([
        heading(vec![text("Verdict")]),
        all_clear,
        findings(leading_findings),
        viewer.closed_fold("", &more_findings, other_findings.len(), &mut || findings(other_findings)),
        section("Worth knowing", viewer.rows(MANY_ROWS, panel.notes.iter().map(note))),
        counted("Checks run, latest first", checks.len(), check_rows),
        section(&format!("Changed, and why · {}", production.len()), changes(FEW_ROWS, production)),
        section("Where it had trouble", viewer.rows(FEW_ROWS, panel.troubles.iter().map(|it| trouble(viewer, it)))),
        counted("Test code changed", tests.len(), &mut || changes(MANY_ROWS, tests)),
        match production.is_empty() {
            true => fold(&format!("Files · {}", files.len()), true, file_rows()),
            false => counted("Files", files.len(), file_rows),
        },
        section("About this analysis", each(panel.caveats.iter().filter_map(|it| aside(it)))),
    ])
}

fn finding(viewer: &Viewer<'_>, finding: &Finding) -> AnyView {
    let selection = viewer.selection;
    let subject = finding.symbol.map(|id| selection.on_symbol(id)).or(finding.step.map(|it| selection.at_step(it)));
    slots([
        line(viewer.link(subject, Link::new(banner_class(finding.level), &format!("{}.", finding.message)))),
        viewer.rows(MAX_EVIDENCE, finding.evidence.iter().map(|it| evidence(viewer, finding, it))),
        aside(&finding.advice),
    ])
}

fn evidence(viewer: &Viewer<'_>, finding: &Finding, evidence: &Evidence) -> Vec<AnyView> {
    let selection = viewer.selection;
    let to = match (evidence.symbol.zip(finding.symbol), &evidence.path) {
        (Some((caller, callee)), _) => Some(selection.on_symbol(callee).on_edge(caller, callee)),
        (None, Some(path)) => Some(selection.on_symbol(NodeId::file(viewer.repository, path))),
        (None, None) => evidence.step.map(|step| selection.at_step(step)),
    };
    let place = match (&evidence.path, evidence.line) {
        (Some(path), Some(line)) => format!("{}:{line}", file_name(path)),
        (Some(path), None) => file_name(path).into(),
        (None, _) => format!("step {}", evidence.step.unwrap_or_default()),
    };
    let about = evidence.symbol.map(Pointed::Node).or(evidence.step.map(Pointed::Step));
    let link = Link { hint: evidence.path.clone(), about, ..Link::new("", &place) };
    vec![viewer.link(to, link), styled("evidence", &ticked(&evidence.text))]
}

fn check(viewer: &Viewer<'_>, Check { command, status, step, .. }: &Check) -> Vec<AnyView> {
    let class = match status {
        TestStatus::Passed => "green",
        TestStatus::Failed => "red",
        _ => "muted",
    };
    vec![
        viewer.step_link(*step, Link { hint: Some(command.clone()), ..Link::new("", &ticked(&one_line(command, 60))) }),
        styled(class, &format!("{}, step {step}", status.as_str())),
    ]
}

fn change(
    viewer: &Viewer<'_>,
    ListedChange { symbol, gist, why }: &ListedChange,
    list: &[ListedChange],
) -> Vec<AnyView> {
    let gist = match *gist {
        Gist::BrokenCallers(callers) => styled("red alarm", &format!("{} broken", count(callers, "caller"))),
        Gist::CallersToCheck(callers) => styled("amber alarm", &format!("{} to check", count(callers, "caller"))),
        Gist::Moved => muted("renamed or moved"),
        Gist::Signature => muted("signature"),
        Gist::Cosmetic => muted("comments or layout"),
        Gist::Plain(change) => muted(&change.past_tense().to_lowercase()),
    };
    let why = why.as_ref().map(|why| {
        hinted("muted", &one_line(&markdown::as_label(&why.text), 140), Some(format!("From {}", why.source.explain())))
    });
    let place = place_among(symbol, list.iter().map(|it| &it.symbol));
    [viewer.symbol(symbol), gist].into_iter().chain(place).chain(why).collect()
}

fn file(viewer: &Viewer<'_>, ChangedFile { path, content_known, added, removed, .. }: &ChangedFile) -> Vec<AnyView> {
    let name = ticked(file_name(path));
    vec![
        viewer.node_link(
            NodeId::file(viewer.repository, path),
            Link { hint: Some(path.clone()), ..Link::new("", &name) },
        ),
        if *content_known { muted(&format!("+{added} −{removed}")) } else { muted("content unknown") },
    ]
}

fn trouble(viewer: &Viewer<'_>, trouble: &Trouble) -> Vec<AnyView> {
    let failures = |text: String, first_step: u32| {
        let to = viewer.selection.at_step(first_step).with(|it| it.settings.filter.only = Some(StepGroup::Failures));
        let link = Link { about: Some(Pointed::Step(first_step)), ..Link::new("", &text) };
        vec![viewer.link(Some(to), link), muted(&format!("first at step {first_step}"))]
    };
    match *trouble {
        Trouble::FailedTests { runs, first_step } => failures(count(runs, "test run") + " failed", first_step),
        Trouble::FailedEdits { edits, first_step } => failures(count(edits, "edit") + " did not apply", first_step),
        Trouble::Reworked { ref symbol, edits } => vec![viewer.symbol(symbol), muted(&format!("edited {edits} times"))],
        Trouble::Reverted(ref symbol) => vec![viewer.symbol(symbol), muted("edited, then reverted")],
        Trouble::SteppedIn { after_step, ref words } => {
            vec![
                viewer.step_link(after_step.max(1), Link::new("", "The person stepped in")),
                muted(&format!("after step {after_step}")),
                muted(words),
            ]
        }
        Trouble::Undone(Undone { step, ref path, undone_at, .. }) => {
            let edit = format!("An edit to {} was undone", ticked(file_name(path)));
            vec![viewer.step_link(step, Link::new("", &edit)), muted(&format!("step {step}, by step {undone_at}"))]
        }
    }
}

/// What can be done with the session as a whole.
fn keeping(viewer: &Viewer<'_>, panel: &Overview) -> AnyView {
    let mark = |name, succeeded| viewer.correction_button(name, "session", Entry::Outcome { succeeded });
    let outcome = match &panel.outcome {
        Some(outcome) => remark(viewer, outcome),
        None => group("buttons", slots([mark("It succeeded", true), mark("It failed", false)])),
    };
    let saved = |name: &String| line(link("", &format!("Saved as the template “{name}”."), &Address::at("/templates")));
    slots([
        Some(outcome),
        each(panel.own_templates.iter().filter_map(saved)),
        viewer.template_form(panel.own_templates.clone()),
    ])
}

fn offer(TemplateOffer { name, goal, reasons, steps }: &TemplateOffer) -> AnyView {
    let name = view! { <a class="alarm" href="/templates">{name.clone()}</a> }.erased();
    let content = slots([
        Some(paragraph("", vec![name, muted(goal)])),
        each(reasons.iter().filter_map(|reason| aside(reason))),
        fold("Its steps", false, each(steps.iter().filter_map(|step| line(text(step))))),
    ]);
    group("card", content)
}
