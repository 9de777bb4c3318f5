//! What the session, each turn and the work that was undone cost.

use super::Facts;
use rustc_hash::FxHashSet;
use sightline_capture::Item;
use sightline_model::{Report, TokenUsage};

/// Takes a report that has its turns and what was undone.
pub(super) fn add_to(report: &mut Report, facts: &Facts<'_>) {
    let transcript = facts.script.transcript;
    let undone: FxHashSet<u32> = report.undone.iter().map(|it| it.step).collect();
    let mut priced = facts.context.prices.meter();
    let mut since_last_edit = TokenUsage::default();
    let mut turns: usize = 0;
    let mut steps = 0;
    let mut edits = facts.changes.all().map(|(step, _)| step).peekable();
    for item in &transcript.items {
        match item {
            Item::Prompt { .. } => {
                turns += 1;
                since_last_edit = TokenUsage::default();
            }
            Item::Call(_) => {
                steps += 1;
                turns = turns.max(1);
                if undone.contains(&steps) {
                    report.spending.usage_undone += since_last_edit;
                }
                if edits.next_if_eq(&steps).is_some() {
                    since_last_edit = TokenUsage::default();
                }
            }
            Item::Spent(spent) => {
                let usage = priced(spent);
                report.spending.add(&spent.model, usage);
                since_last_edit += usage;
                if let Some(turn) = report.turns.get_mut(turns.saturating_sub(1)) {
                    turn.usage += usage;
                }
            }
            _ => {}
        }
    }
    let usage = &mut report.spending.usage;
    usage.cost_usd = transcript.cost_usd.or(usage.cost_usd);
    report.tokens = Some(usage.tokens()).filter(|&tokens| tokens > 0).or(transcript.unsplit_tokens);
}
