//! The verdict. Code before and after, attention and check runs go in; findings come out. It does no I/O.
//!
//! Every rule is written here and nowhere else. The report, the pages, guidance and a review read what it gives.

mod calls;
mod changed;
mod comparison;
mod diff;
mod evidence;
mod failures;
mod filter;
mod gaps;
mod interim;
mod material;
mod memory;
mod notes;
mod reach;
mod runs;
mod unchecked;
mod weakened;
mod words;

pub use diff::{FileDiff, assess_diff};
pub use evidence::*;
pub use filter::Filter;
pub use material::{ecosystem_of, needs_a_run};
pub use memory::{GraphNews, Memory};
pub use reach::{Coverage, is_tested};

use calls::Calls;
use reach::Reach;
use runs::Runs;
use sightline_model::{Assessment, JudgedUse, Verdict};

pub struct Assessed {
    pub assessment: Assessment,
    pub uses: Vec<JudgedUse>,
}

pub fn assess(facts: &Facts<'_>) -> Assessed {
    assess_with(facts, None)
}

/// Gives what `assess` does. With the memory of the same change's last assessment, it is quicker.
pub fn assess_with(facts: &Facts<'_>, mut memory: Option<&mut Memory>) -> Assessed {
    let reach = if memory.is_some() { Reach::noting_keys() } else { Reach::default() };
    let runs = Runs::new(facts, &reach);
    let calls = Calls::judge(facts, &runs, memory.as_deref_mut());
    let (changed, about_callers) = changed::describe(facts, &runs, &calls, memory.as_deref_mut());

    let mut reasons = calls.findings(&changed);
    reasons.extend(failures::findings(facts, &runs));
    reasons.extend(weakened::findings(facts));
    reasons.extend(unchecked::untested_code(facts, &runs));
    reasons.extend(about_callers);
    reasons.extend(gaps::findings(facts, &runs));
    reasons.sort_by_key(|finding| finding.rule);

    let assessment = Assessment {
        changed,
        changed_files: facts.files.iter().map(|file| file.summary.clone()).collect(),
        test_after_last_edit: runs.test_after_last_edit(),
        verdict: reasons.iter().map(|finding| finding.level).max().unwrap_or(Verdict::Green),
        reasons,
        notes: notes::of(facts, memory),
        checks: facts.own_runs().map(|run| run.check.clone()).collect(),
    };
    Assessed { assessment, uses: calls.judged_uses() }
}
