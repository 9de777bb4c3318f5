//! Places from which a replay can be taken up again.

use super::{Progress, Replayed, play};
use crate::base::{Plan, Setting};
use crate::script::{Script, ScriptStep};
use crate::watched::Sighted;
use sightline_model::Repository;

/// The latest steps are still to get their results, so each of so many has a mark.
const UNSETTLED_STEPS: u32 = 2;

/// What one replay of a running session leaves for the next. It has to be used at each analysis.
#[derive(Default)]
pub(crate) struct Marks {
    setting: Setting,
    sighted: Vec<Sighted>,
    /// Each with its last step, in order.
    kept: Vec<(u32, Progress)>,
    /// How many steps of the latest replay, from the session's first, were played on the same terms as before.
    pub steps_alike: u32,
}

/// A late record can change any step, but mostly a recent one. So marks lie twice as far apart each.
fn band(steps_after: u32) -> u32 {
    if steps_after <= UNSETTLED_STEPS { steps_after } else { UNSETTLED_STEPS + steps_after.ilog2() }
}

impl Marks {
    /// Gives what `replay::run` does.
    pub fn run(
        &mut self,
        script: &Script<'_>,
        plan: &Plan,
        repository: Option<&dyn Repository>,
        steps: &[ScriptStep],
        sighted: Vec<Sighted>,
    ) -> Replayed {
        let setting = plan.setting();
        let last = steps.last().map_or(0, |step| step.number);
        let alike =
            [script.steps_alike, setting.steps_alike(&self.setting), steps_alike(&sighted, &self.sighted), last];
        self.steps_alike = alike.into_iter().min().unwrap_or(0);
        self.kept.retain(|(step, _)| *step <= self.steps_alike);
        let start = self.kept.last().map(|(_, progress)| progress.clone());
        let replayed = play(script, plan, repository, steps, &sighted, start, |step, progress| {
            let steps_after = last - step;
            if steps_after <= UNSETTLED_STEPS || steps_after.is_power_of_two() {
                self.kept.push((step, progress.clone()));
            }
        });
        self.kept.dedup_by_key(|(step, _)| band(last - *step));
        self.setting = setting;
        self.sighted = sighted;
        replayed
    }
}

/// The number of the last step up to which the watcher saw the same.
fn steps_alike(now: &[Sighted], before: &[Sighted]) -> u32 {
    let same = now.iter().zip(before).take_while(|(now, before)| now == before).count();
    let differing = [now.get(same), before.get(same)].into_iter().flatten();
    differing.map(|sighted| sighted.step - 1).min().unwrap_or(u32::MAX)
}
