//! One symbol: its source, its callers, what a change to it would reach, notes, and why it was changed.

use super::Shown;
use super::source::source;
use crate::impact::{Direction, Impact};
use crate::{Code, Result, View};
use sightline_code::Symbol;
use sightline_model::text::count;
use sightline_model::*;
use sightline_screen::pages::changes::Origin;
use sightline_screen::pages::code::{PastEdit, SymbolPage};
use sightline_screen::pages::{CallerGraph, CallerStanding};
use sightline_store::SessionStep;

const IMPACT_DEPTH: u32 = 2;
const MAX_LISTED: usize = 300;
const MAX_EDITS: usize = 50;

fn impact(code: &Code, symbol: Symbol<'_>) -> Vec<String> {
    let impact = Impact::of(&[symbol], Direction::Upstream, IMPACT_DEPTH);
    let reach = [count(impact.production().count(), "production symbol"), count(impact.tests().count(), "test")];
    let listed =
        |title: &str, names: Vec<String>| (!names.is_empty()).then(|| format!("{title}: `{}`.", names.join("`, `")));
    let sentences = [
        Some(format!("A change would reach {} within {}.", reach.join(" and "), count(IMPACT_DEPTH, "hop"))),
        listed("Folders", impact.modules(IMPACT_DEPTH).iter().take(8).map(|(folder, _)| (*folder).into()).collect()),
        listed(
            "Endpoints",
            impact.endpoints(&[symbol], code).iter().take(20).map(|(route, ..)| (*route).into()).collect(),
        ),
        (!impact.possible.is_empty())
            .then(|| format!("{} may call it too.", count(impact.possible.len(), "more place"))),
        listed("Callers are unknown in", impact.unknown.iter().take(8).map(|it| it.path.clone()).collect()),
    ];
    sentences.into_iter().flatten().collect()
}

/// Under every name that it has had.
fn history(view: &View, target: Target) -> Result<Vec<PastEdit>> {
    let reader = &view.reader;
    let ids: Vec<NodeId> = lineage(target, &view.remarks.renames).iter().map(|it| it.id).collect();
    let sessions = reader.wait(reader.touches(&ids))?;
    let edit = |(id, SessionStep { session, step, detail }): (NodeId, SessionStep)| {
        let (summary, _) = sessions.iter().find(|(it, _)| it.id == session)?;
        let change = detail.changes.into_iter().find(|it| it.target.id == id)?;
        let origin =
            Origin { session: summary.into(), step: step.number, request: detail.request, reason: detail.reason };
        Some(PastEdit { origin, change: change.change, time: summary.ended, diff: change.diff })
    };
    let mut edits: Vec<PastEdit> =
        reader.wait(reader.store.steps_targeting(&ids))?.into_iter().filter_map(edit).collect();
    edits.sort_by_key(|edit| std::cmp::Reverse((edit.time, edit.origin.step)));
    edits.truncate(MAX_EDITS);
    Ok(edits)
}

pub(super) fn page(shown: &Shown, symbol: Symbol<'_>) -> Result<SymbolPage> {
    let view = &shown.view;
    let code = view.code()?;
    let target = code.target(symbol);
    let mut callers = symbol.callers();
    callers.found.sort_by_key(|link| link.caller.is_test());
    let drawn =
        callers.found.iter().map(|link| (code.target(link.caller), CallerStanding::Plain, link.caller.is_test()));
    let is_incomplete = !callers.possible.is_empty() || !callers.unsearched.is_empty();
    let mut callees = symbol.outgoing();
    let mut met = rustc_hash::FxHashSet::default();
    callees.retain(|link| link.kind == EdgeKind::Calls && met.insert(link.other));
    let (first, last) = symbol.lines();
    Ok(SymbolPage {
        kind: symbol.kind(),
        line: first,
        source: source(shown, symbol.path(), first..=last, None)?,
        graph: CallerGraph::new(target.clone(), drawn.collect(), is_incomplete),
        callers: callers.found.iter().take(MAX_LISTED).map(|link| (code.target(link.caller), link.lines[0])).collect(),
        callees: callees.iter().take(MAX_LISTED).map(|link| (code.target(link.other), link.line)).collect(),
        impact: impact(code, symbol),
        notes: view.said_about(target.id).into_iter().cloned().collect(),
        history: history(view, target)?,
    })
}
