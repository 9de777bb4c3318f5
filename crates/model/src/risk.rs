//! Ranks the callers that an agent did not look at.

use crate::{Assessment, Caller, ChangeKind, ChangedSymbol};

/// A production call that a change may have broken, and that the agent did not look at.
#[derive(Clone, Copy, Debug)]
pub struct BlindSpot<'a> {
    pub changed: &'a ChangedSymbol,
    pub caller: &'a Caller,
}

impl BlindSpot<'_> {
    /// Zero where there is nothing to worry about.
    pub fn risk(&self) -> u32 {
        let Self { changed, caller } = self;
        let by_change = match changed.change {
            _ if caller.is_test || changed.is_test && caller.dynamic || !changed.affects_callers() => return 0,
            _ if caller.left_behind => 1000,
            ChangeKind::Delete if !caller.call_site_shown => 900,
            _ if changed.signature_changed && !caller.call_site_shown => 700,
            _ if !caller.shown => 200,
            _ => return 0,
        };
        let total =
            by_change + 100 * u32::from(!caller.tested) + 20 * u32::from(!caller.shown && !caller.shown_to_subagent);
        (total as f32 * caller.confidence.max(0.5)) as u32
    }

    /// Why it is worth reading, with names of code between backticks.
    pub fn explain(&self) -> String {
        let name = &self.changed.qualified_name;
        let what = match self.changed.change {
            ChangeKind::Delete => format!("Calls `{name}`, which was deleted"),
            _ if self.caller.left_behind => format!("Still calls `{name}` by its old name or place"),
            _ if self.changed.signature_changed => format!("Calls `{name}`, whose signature changed"),
            _ => format!("Calls `{name}`, whose body changed"),
        };
        format!("{what}; {} passing test reaches it", if self.caller.tested { "a" } else { "no" })
    }
}

impl Assessment {
    /// Riskiest first, and each caller once.
    pub fn blind_spots(&self) -> Vec<BlindSpot<'_>> {
        let all = self
            .changed
            .iter()
            .flat_map(|changed| changed.callers.iter().map(move |caller| BlindSpot { changed, caller }));
        let (mut spots, mut met): (Vec<_>, _) =
            (all.filter(|spot| spot.risk() > 0).collect(), std::collections::HashSet::new());
        spots.sort_by_key(|spot| std::cmp::Reverse(spot.risk()));
        spots.retain(|spot| met.insert(spot.caller.id));
        spots
    }
}
