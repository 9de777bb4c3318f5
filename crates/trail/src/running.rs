//! The analysis of a session that goes on. Each stage keeps what it worked out, and does again what has changed.

use crate::project::{self, Analysis, Walk};
use crate::script::{Script, ScriptStep};
use crate::{Context, Error, base, replay, watched};
use sightline_capture::Transcript;

const BYTES_FOR_A_STEP: usize = 16 << 10;

#[derive(Default)]
pub struct Running {
    steps: Vec<ScriptStep>,
    planning: base::Planning,
    marks: replay::Marks,
    walk: Walk,
}

impl Running {
    /// Gives what [`crate::analyse`] does, but `contents` has those alone that no earlier call gave.
    /// The steps that are the same as last time are the same allocations.
    pub fn analyse(&mut self, transcript: &Transcript, context: &Context<'_>) -> Result<Analysis, Error> {
        // After an error, the next call starts from nothing.
        let Self { steps, mut planning, mut marks, mut walk } = std::mem::take(self);
        let script = Script::after(&steps, transcript);
        let plan = base::plan(&script, context, Some(&mut planning))?;
        let replayed = marks.run(&script, &plan, context.repository, &script.steps, watched::sighted(&script));
        let earlier = project::Earlier { steps: &steps, steps_played_alike: marks.steps_alike };
        let analysis = project::project(&script, &plan, replayed, context, &mut walk, Some(earlier));
        *self = Self { steps: script.steps, planning, marks, walk };
        Ok(analysis)
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let outputs: usize = self.steps.iter().map(|step| step.text().len()).sum();
        self.steps.len() * BYTES_FOR_A_STEP + 2 * outputs + self.walk.bytes()
    }
}
