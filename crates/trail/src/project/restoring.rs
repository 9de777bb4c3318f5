//! Code that git showed the agent from its history. Typing that in again restores it, and does not write it.

use crate::script::Script;
use rustc_hash::FxHashSet;

/// A shorter text may well be written anew after it was shown.
const LEAST_LETTERS: usize = 60;

/// The steps that showed another version, each with the length of its output, which may come late.
#[derive(Default, PartialEq)]
pub(super) struct ShownVersions(Vec<(u32, usize)>);

impl ShownVersions {
    pub fn of(script: &Script<'_>) -> Self {
        Self(script.steps.iter().filter(|it| it.shows_a_version).map(|it| (it.number, it.text().len())).collect())
    }

    pub fn first_step_unlike(&self, other: &Self) -> Option<u32> {
        let same = self.0.iter().zip(&other.0).take_while(|(own, other)| own == other).count();
        [self, other].into_iter().filter_map(|it| Some(it.0.get(same)?.0)).min()
    }

    /// Whether one of them, before a step, had every line of a text.
    pub fn has_shown(&self, script: &Script<'_>, step: u32, text: &str) -> bool {
        let wanted = || text.lines().map(str::trim).filter(|line| !line.is_empty());
        let Some(first) = wanted().next().filter(|_| wanted().map(str::len).sum::<usize>() >= LEAST_LETTERS) else {
            return false;
        };
        let outputs = self.0.iter().take_while(|it| it.0 < step).map(|it| script.step(it.0).text());
        outputs.filter(|output| output.contains(first)).any(|output| {
            // A commit is shown as a patch, with a sign before each line.
            let forms = output.lines().flat_map(|line| [line, line.strip_prefix(['+', '-']).unwrap_or(line)]);
            let shown: FxHashSet<&str> = forms.map(str::trim).collect();
            wanted().all(|line| shown.contains(line))
        })
    }
}
