//! One symbol: its edits and their reasons, its callers, its source and its history.

use super::corrections::{doubt, remarks};
use super::step::chain;
use crate::forms::Field;
use crate::parts::*;
use crate::session::viewer::{Link, Viewer, button, place_among};
use leptos::prelude::*;
use sightline_model::text::{count, file_name};
use sightline_model::*;
use sightline_screen::panels::*;
use sightline_screen::words::dotted;
use sightline_screen::{Mode, Selection};

const MAX_ROWS: usize = 30;
const HISTORY_ROWS: usize = 12;
/// With more edits than this, the net change stands for them until they are unfolded.
const FEW_EDITS: usize = 3;
const LOOK_HERE: &str = "look_here";

pub(super) fn doubtful_name(viewer: &Viewer<'_>, panel: &DoubtPanel) -> AnyView {
    slots([Some(title(&panel.heading)), Some(doubt(viewer, &panel.doubt))])
}

pub(super) fn symbol(viewer: &Viewer<'_>, panel: &SymbolPanel) -> AnyView {
    let id = panel.heading.symbol.id;
    let callee = |CallSite { symbol, line }: &CallSite| {
        let site = line.map_or("the edge".into(), |line| format!("line {line}"));
        vec![
            viewer.symbol(symbol),
            viewer.link(Some(viewer.selection.on_edge(id, symbol.id)), Link::new("muted", &site)),
        ]
    };
    let callees = viewer.rows(MAX_ROWS, panel.callees.iter().map(callee));
    let verb = if panel.heading.kind == SymbolKind::File { "Depends on" } else { "Calls" };
    let related = panel.related.iter().map(|it| vec![text(&ticked(&it.other)), muted(&it.relation)]);
    slots([
        Some(title(&panel.heading)),
        ways_on(viewer, &panel.heading),
        section("Notes", remarks(viewer, &panel.notes)),
        edits(viewer, panel),
        fold("What led here", false, panel.chain.as_ref().map(|it| chain(viewer, it))),
        callers(viewer, id, &panel.callers),
        fold(&format!("{verb} · {}", panel.callees.len()), false, callees),
        section("Related", viewer.rows(MAX_ROWS, related)),
        source(&panel.source),
        section("History", history(viewer, &panel.history)),
        section("Annotate or correct", forms(viewer, id)),
    ])
}

fn title(about: &SymbolHeading) -> AnyView {
    let SymbolHeading { symbol, attention, .. } = about;
    let by_subagent = if attention.is_shown() { "also seen by a subagent" } else { "only a subagent saw it" };
    let standing = dotted([
        (!symbol.path.is_empty()).then(|| ticked(&symbol.place())),
        Some(if about.is_deleted { "deleted" } else { attention.as_str() }.into()),
        about.is_stale.then(|| "stale: compacted or changed since".into()),
        about.shown_to_subagent.then(|| by_subagent.into()),
        about.renamed_from.as_ref().map(|old| format!("was {}", ticked(old))),
    ]);
    slots([heading(vec![text(&ticked(&symbol.name)), muted(about.kind.as_str())]), aside(&standing)])
}

fn ways_on(viewer: &Viewer<'_>, SymbolHeading { symbol, kind, .. }: &SymbolHeading) -> Slot {
    let selection = viewer.selection;
    let mode = |name: &str, mode: Mode| button(name, &selection.on_symbol(symbol.id).in_mode(Some(mode)), false);
    let mut ways = vec![mode("Impact", Mode::Impact)];
    ways.extend(kind.is_callable().then(|| mode("Zoom in", Mode::Inside)));
    ways.push(button("Pin", &selection.toggling_pin(symbol.id), selection.settings.pinned.contains(&symbol.id)));
    buttons(ways)
}

/// Its one change, with the reason; or the net change, and each edit with its own.
fn edits(viewer: &Viewer<'_>, SymbolPanel { edits, net_diff, .. }: &SymbolPanel) -> Slot {
    let edit = |(position, SymbolEdit { step, request, reason, change }): (usize, &SymbolEdit)| {
        let is_new_request = edits[..position].last().is_none_or(|before| before.request != *request);
        let title = match (change.change, change.extent) {
            (ChangeKind::Modify, Extent::Signature) => "Change · signature changed",
            (_, Extent::Cosmetic) => "Change · comments or layout",
            (ChangeKind::Modify, _) => "Change",
            (other, _) => other.past_tense(),
        };
        let link = line(viewer.step_link(*step, Link::new("muted", &format!("Go to step {step}"))));
        slots([
            request_and_reason(request.as_ref().filter(|_| is_new_request), reason.as_ref()),
            section(title, any_of([diff(change.diff.as_deref()), link])),
        ])
    };
    let each_edit = each(edits.iter().enumerate().map(edit));
    if edits.len() <= 1 {
        return each_edit;
    }
    let net =
        net_diff.as_deref().and_then(|net| if net.is_empty() { aside("It is as it was.") } else { diff(Some(net)) });
    let summary = format!("Its {}, each with its reason", count(edits.len(), "edit"));
    any_of([section("Net change", net), fold(&summary, net_diff.is_none() || edits.len() <= FEW_EDITS, each_edit)])
}

fn callers(viewer: &Viewer<'_>, callee: NodeId, Callers { production, tests, possible, gap }: &Callers) -> Slot {
    let total = production.total + tests.total;
    let title = match possible.len() {
        _ if gap.is_some() && total == 0 => "Callers · unknown".into(),
        0 => format!("Callers · {total}"),
        possible => format!("Callers · {total}, and {possible} more possible"),
    };
    let cause = gap.as_ref().map(|gap| match gap {
        CallerGap::NoRepository => "there is no repository to look in".into(),
        CallerGap::Skipped(Skipped { path, reason }) => format!("`{path}` was skipped ({reason}) and may call it"),
    });
    let none_was_found = total == 0 && *gap != Some(CallerGap::NoRepository);
    let possible_rows = possible.iter().map(|CallSite { symbol, line }| {
        vec![viewer.symbol(symbol), muted(&format!("{}:{}", file_name(&symbol.path), line.unwrap_or_default()))]
    });
    let about_tests = format!("{} in tests, {} never seen", tests.total, tests.never_seen);
    let content = any_of([
        cause.and_then(|cause: String| line(styled("amber", &format!("Callers are unknown: {cause}.")))),
        if none_was_found { aside("No caller was found in the repository.") } else { None },
        caller_list(viewer, callee, production),
        fold(&about_tests, viewer.selection.lists_all_callers, caller_list(viewer, callee, tests)),
        fold(&format!("{} possible", possible.len()), false, viewer.rows(MAX_ROWS, possible_rows)),
    ]);
    section(&title, content)
}

fn caller_list(viewer: &Viewer<'_>, callee: NodeId, CallerList { listed, total, .. }: &CallerList) -> Slot {
    let caller = |ListedCaller { symbol, standing, finding }: &ListedCaller| {
        let class = match finding.map(FindingRule::level) {
            Some(Verdict::Red) => "red alarm",
            Some(_) => "amber alarm",
            None => "muted",
        };
        let call = Link { hint: Some("Show the call".into()), ..Link::new(class, standing) };
        let call = viewer.link(Some(viewer.selection.on_edge(symbol.id, callee)), call);
        let place = place_among(symbol, listed.iter().map(|it| &it.symbol));
        [viewer.symbol(symbol), call].into_iter().chain(place).collect()
    };
    let more = (listed.len() < *total).then(|| {
        let all = Selection { lists_all_callers: true, ..viewer.selection.clone() };
        vec![viewer.link(Some(all), Link::new("muted", &format!("and {} more", total - listed.len())))]
    });
    list("rows", listed.iter().map(caller).chain(more).map(row).collect())
}

fn source(source: &SymbolSource) -> Slot {
    match source {
        SymbolSource::Text { excerpt: shown, lines, seen_lines } => {
            section(&format!("Source · {seen_lines} of {} seen", count(*lines, "line")), excerpt(shown))
        }
        SymbolSource::Signature(signature) => section("Signature", plain(signature)),
        SymbolSource::Unknown => None,
    }
}

fn history(viewer: &Viewer<'_>, History { steps, elsewhere, commits }: &History) -> Slot {
    let touch = |TouchElsewhere { session, title, ended, touch }: &TouchElsewhere| {
        let there = Selection::of(session.clone()).at_step(touch.step).on_symbol(touch.symbol.id);
        vec![viewer.link(Some(there), Link::new("", title)), dated(touch.attention.as_str(), *ended)]
    };
    let commit = |commit: &SymbolCommit| match commit {
        SymbolCommit::OfSession { id, message, step } => vec![
            viewer.step_link(*step, Link::new("", message)),
            muted(&format!("`{:.7}` this session", id.as_deref().unwrap_or("?"))),
        ],
        SymbolCommit::Earlier { id, subject, author, time } => {
            vec![hinted("", subject, Some(author.clone())), dated(&format!("`{id:.7}`"), Some(*time))]
        }
    };
    let commits = match commits {
        Commits::Unavailable => None,
        Commits::NotAsked => buttons(vec![button(
            "Show its commits",
            &Selection { lists_commits: true, ..viewer.selection.clone() },
            false,
        )]),
        Commits::Listed(commits) => {
            let rows = viewer.rows(HISTORY_ROWS, commits.iter().map(commit));
            section("Commits", rows.or_else(|| aside("None: it is new, or the checkout is gone.")))
        }
    };
    any_of([
        viewer.rows(HISTORY_ROWS, steps.iter().map(|step| viewer.step_parts(step))),
        section("In other sessions", viewer.rows(HISTORY_ROWS, elsewhere.iter().map(touch))),
        commits,
    ])
}

fn forms(viewer: &Viewer<'_>, id: NodeId) -> Slot {
    let subject = id.to_string();
    let kinds = vec![("note".into(), "A note".into()), (LOOK_HERE.into(), "Tell the agent: look here too".into())];
    let note = move |values: &[String]| match values[0].as_str() {
        LOOK_HERE => Entry::LookHere { symbol: id.to_string(), text: values[1].clone() },
        _ => Entry::Note { symbol: id.to_string(), text: values[1].clone() },
    };
    let call = |from: String, to: String| Entry::AddRelation { edge: Relation { relation: EdgeKind::Calls, from, to } };
    let caller = move |values: &[String]| call(values[0].clone(), id.to_string());
    let callee = move |values: &[String]| call(id.to_string(), values[0].clone());
    any_of([
        viewer.correction_form("Add", &subject, vec![Field::choice("Kind", kinds), Field::area("Note")], note),
        viewer.correction_form("Add the caller", &subject, vec![Field::line("A caller that is missing")], caller),
        viewer.correction_form("Add the callee", &subject, vec![Field::line("A callee that is missing")], callee),
    ])
}
