//! Gives each thing that the agent said to one step.

use crate::script::Script;
use rustc_hash::FxHashMap;
use sightline_capture::{Item, Origin};

#[derive(Clone, Default, Hash)]
pub(super) struct Speech<'t> {
    /// Said since the speaker's previous step.
    pub before: Vec<&'t str>,
    /// Said with this step's result in hand.
    pub after: Vec<&'t str>,
    /// Those of `after` that no step followed.
    pub closing: Vec<&'t str>,
    /// Said in a later turn that had no steps.
    pub aside: Vec<&'t str>,
}

#[derive(Default)]
struct Speaker<'t> {
    waiting: Vec<&'t str>,
    last_step: Option<usize>,
    has_acted_in_turn: bool,
}

impl<'t> Speaker<'t> {
    fn end_turn(&mut self, speeches: &mut [Speech<'t>]) {
        let Some(last) = self.last_step.map(|step| &mut speeches[step]) else { return };
        if std::mem::take(&mut self.has_acted_in_turn) {
            last.after.extend(&self.waiting);
            last.closing.append(&mut self.waiting);
        }
        last.aside.append(&mut self.waiting);
    }
}

pub(super) fn of<'t>(script: &Script<'t>) -> Vec<Speech<'t>> {
    let mut speeches = vec![Speech::default(); script.steps.len()];
    let mut speakers: FxHashMap<Option<&str>, Speaker<'t>> = FxHashMap::default();
    let mut indices = 0..script.steps.len();
    for item in &script.transcript.items {
        match item {
            Item::Prompt { .. } => speakers.entry(None).or_default().end_turn(&mut speeches),
            Item::Statement { text, subagent, .. } => {
                speakers.entry(subagent.as_deref()).or_default().waiting.push(text)
            }
            Item::Call(call) => {
                let Some(index) = indices.next() else { continue };
                let speaker = speakers.entry(call.subagent.as_deref()).or_default();
                // Words that are a step of their own, or that open a turn, are about no earlier result.
                let concluded =
                    speaker.last_step.filter(|_| speaker.has_acted_in_turn && call.origin != Origin::Reasoning);
                speeches[concluded.unwrap_or(index)].after.extend(&speaker.waiting);
                speeches[index].before = std::mem::take(&mut speaker.waiting);
                (speaker.last_step, speaker.has_acted_in_turn) = (Some(index), true);
            }
            _ => {}
        }
    }
    speakers.values_mut().for_each(|speaker| speaker.end_turn(&mut speeches));
    speeches
}

/// The lines of a text that lie outside its fenced blocks.
pub(crate) fn prose(text: &str) -> impl Iterator<Item = &str> {
    let mut is_fenced = false;
    text.lines().map(str::trim).filter(move |line| {
        let is_fence = line.starts_with("```") && !line[3..].contains("```") || line.starts_with("~~~");
        is_fenced ^= is_fence;
        !is_fenced && !is_fence && !line.is_empty()
    })
}
