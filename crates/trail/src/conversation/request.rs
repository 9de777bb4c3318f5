//! What the person asked for, at a step.

use super::cues;
use sightline_model::{Message, MessageKind, Why, WhySource};
use std::sync::Arc;

/// A reply that is shorter than this proposes nothing.
const LEAST_PROPOSAL_BYTES: usize = 20;

/// A plan in prose. A list of things to do is kept as a plan too, and nobody approves that.
pub(super) fn is_proposed_plan(message: &Message) -> bool {
    message.kind == MessageKind::Plan && !message.text.starts_with("- [")
}

/// Takes the messages before the step, and gives the position of the one that has the request.
pub(super) fn find(earlier: &[Arc<Message>]) -> Option<usize> {
    let asks = |it: &Arc<Message>| it.subagent.is_none() && it.has_own_words() && !cues::goes_on(&it.text);
    let asked = earlier.iter().rposition(asks)?;
    if !cues::assents(earlier[asked].own_words()) {
        return Some(asked);
    }
    let turn_before = earlier[..asked].iter().rposition(asks).unwrap_or(0);
    let latest = |is_wanted: fn(&Message) -> bool| {
        (turn_before..asked).rfind(|&position| earlier[position].subagent.is_none() && is_wanted(&earlier[position]))
    };
    let is_proposal = |it: &Message| {
        matches!(it.kind, MessageKind::Reply | MessageKind::Question) && it.text.len() >= LEAST_PROPOSAL_BYTES
    };
    latest(is_proposed_plan).or_else(|| latest(is_proposal)).or(Some(asked))
}

pub(super) fn quote(request: &Message) -> Why {
    request.quoted(if request.has_own_words() { WhySource::Prompt } else { WhySource::ApprovedPlan })
}
