//! What is kept of a session for looking across sessions: where it stands, and what it touched.

use rustc_hash::FxHashMap;
use sightline_model::*;
use sightline_trail::Analysis;

/// Enough to tell whether two sessions are in each other's way.
const MAX_NEIGHBOURS: usize = 200;

pub(crate) fn latest(Analysis { steps, report, edges, .. }: &Analysis) -> LatestActivity {
    let mut callees: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
    for edge in edges.iter().filter(|row| row.until.is_none() && row.item.kind == EdgeKind::Calls).map(|row| &row.item)
    {
        callees.entry(edge.from).or_default().push(edge.to);
    }
    let churn = |it: &ChangedSymbol| Churn {
        symbol: Target { id: it.id, name: it.qualified_name.clone(), path: it.path.clone() },
        edits: it.steps.len() as u32,
        callers: it.callers.iter().take(MAX_NEIGHBOURS).map(|caller| caller.id).collect(),
        callees: callees.get(&it.id).into_iter().flatten().take(MAX_NEIGHBOURS).copied().collect(),
    };
    let last_run = steps
        .iter()
        .rev()
        .find_map(|(step, detail)| Some((step, detail.tests.filter(|run| run.status != TestStatus::Unknown)?)));
    LatestActivity {
        last_step: steps.last().map(|(step, _)| step.clone()),
        focus: steps.iter().rev().find_map(|(_, detail)| detail.targets.first().cloned()),
        failing: last_run.filter(|(_, run)| run.status == TestStatus::Failed).map(|(step, _)| step.clone()),
        changed: report.assessment.changed.iter().map(churn).collect(),
    }
}

pub(crate) fn touches(Analysis { steps, nodes, .. }: &Analysis) -> Vec<Touch> {
    let targeted = |(step, detail): &'_ (Step, StepDetail)| {
        detail.targets.iter().map(|target| (target.id, step.number)).collect::<Vec<_>>()
    };
    let last_steps: FxHashMap<NodeId, u32> = steps.iter().flat_map(targeted).collect();
    let touch = |node: &Node| {
        let facts = node.session.as_ref()?;
        let attention = if facts.deleted { Attention::Edited } else { facts.attention.filter(|it| it.is_shown())? };
        let symbol = Target { id: node.id, name: node.qualified_name.clone(), path: node.path.clone()? };
        Some(Touch {
            symbol,
            kind: node.kind.clone(),
            attention,
            step: last_steps.get(&node.id).copied().unwrap_or(facts.step),
        })
    };
    nodes.iter().filter(|row| row.until.is_none()).filter_map(|row| touch(&row.item)).collect()
}
