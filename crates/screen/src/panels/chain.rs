//! What led to an edit: the prompt, the steps that touched its code or the code around it, and failed tests.

use super::NamedStep;
use crate::{Entity, View};
use serde::{Deserialize, Serialize};
use sightline_model::text::one_line;
use sightline_model::*;
use std::collections::BTreeSet;

/// Of the steps that bear on a change, the latest so many are listed.
const MAX_LINKS: usize = 8;
const MAX_FAILURES: usize = 2;
const MAX_OWN_STEPS: usize = 4;
const MAX_NEIGHBOURS: usize = 200;
const MAX_THOUGHTS: usize = 2;
/// What the agent weighed may have been said this many steps before the edit.
const LOOK_BACK: u32 = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    pub edit: u32,
    pub turn: u32,
    pub prompt: String,
    pub links: Vec<ChainLink>,
}

/// A step, and what the agent made of it, in Markdown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChainLink {
    pub step: NamedStep,
    pub weighed: Vec<String>,
    pub intended: Vec<String>,
    pub concluded: Vec<String>,
}

impl<'a> View<'a> {
    pub fn chain(&self, entities: &[Entity<'a>], edit: u32) -> Option<Chain> {
        let turn = self.projection.turn(self.projection.step(edit)?.row.turn)?;
        let bearing = self.steps_bearing_on(entities, edit, turn);
        let mut numbers = bearing.clone();
        numbers.extend(edit.saturating_sub(LOOK_BACK).max(turn.first_step)..=edit);
        let first_few = |thoughts: &[String]| thoughts.iter().take(MAX_THOUGHTS).cloned().collect();
        let links = numbers.into_iter().filter_map(|number| {
            let ProjectedStep { row, detail, .. } = self.projection.step(number)?;
            (bearing.contains(&number) || number == edit || !detail.alternatives.is_empty()).then(|| ChainLink {
                step: row.into(),
                weighed: first_few(&detail.alternatives),
                intended: if number == edit { first_few(&detail.intentions) } else { Vec::new() },
                concluded: first_few(&detail.findings),
            })
        });
        Some(Chain { edit, turn: turn.number, prompt: one_line(&turn.prompt, 240), links: links.collect() })
    }

    fn steps_bearing_on(&self, entities: &[Entity<'a>], edit: u32, turn: &TurnReport) -> BTreeSet<u32> {
        let layer = self.layer();
        let row = |number: u32| self.projection.step(number).map(|step| &step.row);
        let touching = |id: NodeId| layer.steps_touching(id, edit).into_iter().filter(|&step| step < edit);
        let own: BTreeSet<u32> = entities.iter().flat_map(|it| touching(it.id)).collect();
        let spans = entities
            .iter()
            .flat_map(|it| layer.edge_spans(it.id, Side::Callers).chain(layer.edge_spans(it.id, Side::Callees)));
        let calls = spans.filter(|span| span.item.kind == EdgeKind::Calls).take(MAX_NEIGHBOURS);
        let neighbours: BTreeSet<NodeId> = calls.flat_map(|span| [span.item.from, span.item.to]).collect();
        let is_look = |&step: &u32| step >= turn.first_step && row(step).is_some_and(|it| !it.kind.is_edit());
        let near: BTreeSet<u32> = neighbours.into_iter().flat_map(touching).filter(is_look).collect();
        let is_failed_test = |&step: &u32| row(step).is_some_and(|it| it.outcome == Outcome::Failed && it.runs_tests());
        let failures = (turn.first_step..edit).rev().filter(is_failed_test).take(MAX_FAILURES);
        let own = own.into_iter().rev().take(MAX_OWN_STEPS);
        failures.chain(own).chain(near.into_iter().rev()).take(MAX_LINKS).collect()
    }
}
