//! One step: why, what it changed or saw, and the call itself.

use super::{Chain, Remark};
use crate::{Entity, View};
use serde::{Deserialize, Serialize};
use sightline_model::text::shorten;
use sightline_model::{Entry, ProjectedStep, Step, StepDetail};

const MAX_EXPLAINED_TARGETS: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepPanel {
    pub step: Step,
    /// Unix milliseconds.
    pub time: Option<i64>,
    pub detail: StepDetail,
    /// For an edit.
    pub chain: Option<Chain>,
    pub prompt: String,
    /// The step that took its edit back.
    pub undone_at: Option<u32>,
    pub notes: Vec<Remark>,
}

impl<'a> View<'a> {
    pub(super) fn step_panel(&self, ProjectedStep { row, time, detail, .. }: &ProjectedStep) -> StepPanel {
        let targets = detail.targets.iter().filter_map(|it| self.entity(it.id));
        let targets: Vec<Entity<'a>> = targets.take(MAX_EXPLAINED_TARGETS).collect();
        StepPanel {
            step: row.clone(),
            time: *time,
            detail: detail.clone(),
            chain: if detail.changes.is_empty() { None } else { self.chain(&targets, row.number) },
            prompt: self.projection.turn(row.turn).map(|turn| shorten(&turn.prompt, 1500)).unwrap_or_default(),
            undone_at: self.projection.report().undone.iter().find(|it| it.step == row.number).map(|it| it.undone_at),
            notes: self.remarks(|it| matches!(it.correction.entry, Entry::StepNote { step, .. } if step == row.id)),
        }
    }
}
