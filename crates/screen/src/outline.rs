//! The session as a whole: its summary, the strip, the timeline, and where the keys lead.

use crate::{Annotations, Filter, Selection, StepGroup, Timeline};
use serde::{Deserialize, Serialize};
use sightline_model::*;

/// More bars than this would be thinner than a pixel or two.
const MAX_BARS: usize = 240;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub summary: SessionSummary,
    /// The strip: equal stretches of steps, each in the tone of the step that matters most.
    pub bars: Vec<Tone>,
    pub timeline: Timeline,
    /// The selected step, from which `moves` lead.
    pub step: Option<u32>,
    pub moves: Moves,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moves {
    /// Among the steps that the filter keeps.
    pub next: Option<u32>,
    pub previous: Option<u32>,
    pub next_edit: Option<u32>,
    pub previous_edit: Option<u32>,
}

impl StepGroup {
    pub(crate) fn holds(self, step: &Step) -> bool {
        match self {
            Self::Edits => step.kind.is_edit(),
            Self::Tests => step.runs_tests(),
            Self::Failures => step.outcome == Outcome::Failed,
        }
    }
}

impl Filter {
    /// The numbers of the steps that it keeps, in order; `None` if it asks for nothing.
    pub fn apply(&self, projection: &Projection) -> Option<Vec<u32>> {
        if *self == Self::default() {
            return None;
        }
        let text = self.text.to_lowercase();
        let words: Vec<&str> = text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let in_group = projection.steps().iter().filter(|step| self.only.is_none_or(|group| group.holds(&step.row)));
        Some(in_group.filter(|step| words.is_empty() || has_words(step, &words)).map(|step| step.row.number).collect())
    }
}

fn has_words(ProjectedStep { row, detail, .. }: &ProjectedStep, words: &[&str]) -> bool {
    let text = detail.searched_texts(row, None).join(" ").to_lowercase();
    words.iter().all(|word| text.contains(word))
}

impl Outline {
    /// `kept` is what the selection's filter gives, and `around` the unit of the timeline that the reader is near.
    pub fn new(
        projection: &Projection,
        annotations: &Annotations,
        selection: &Selection,
        kept: Option<&[u32]>,
        around: Option<u32>,
    ) -> Self {
        let steps = projection.steps();
        let bars = steps.chunks(steps.len().div_ceil(MAX_BARS).max(1)).map(Tone::of_stretch);
        Self {
            summary: projection.summary.clone(),
            bars: bars.collect(),
            timeline: Timeline::new(projection, annotations, selection, kept, around),
            step: selection.step,
            moves: Moves::new(projection, selection.step, kept),
        }
    }
}

impl Moves {
    fn new(projection: &Projection, selected: Option<u32>, kept: Option<&[u32]>) -> Self {
        let last = projection.last_step();
        let after = selected.map_or(1, |step| step.saturating_add(1))..=last;
        let before = (1..=selected.map_or(last, |step| last.min(step.saturating_sub(1)))).rev();
        let is_kept = |number: &u32| kept.is_none_or(|kept| kept.binary_search(number).is_ok());
        let is_edit = |number: &u32| projection.step(*number).is_some_and(|step| step.row.kind.is_edit());
        Self {
            next: after.clone().find(is_kept),
            previous: before.clone().find(is_kept),
            next_edit: after.clone().find(is_edit),
            previous_edit: before.clone().find(is_edit),
        }
    }
}
