//! What was said in a session, whole.

use crate::spelled::spelled;
use crate::text::shorten;
use crate::{Why, WhySource};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

spelled! {
    #[derive(Default)]
    pub enum MessageKind {
        #[default]
        Prompt = "prompt",
        Reply = "reply",
        Reasoning = "reasoning",
        /// A plan that the agent proposed, or its list of things to do.
        Plan = "plan",
        Question = "question",
        /// To a question or a plan.
        Answer = "answer",
        Interruption = "interruption",
        /// Of a tool call, by the person or by their settings.
        Refusal = "refusal",
        /// What the client told the model in the person's name, such as the summary after a compaction.
        Context = "context",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Message {
    /// From 1.
    pub number: u32,
    pub turn: u32,
    pub kind: MessageKind,
    pub text: String,
    /// How many steps came before it. A question, an answer or a refusal follows the step that it belongs to.
    pub after_step: u32,
    /// The step that started the subagent which is speaking; 0 if the log does not have that step.
    pub subagent: Option<u32>,
    /// Unix milliseconds: its own time, or else the latest before it.
    pub time: Option<i64>,
    /// The person stopped the agent, refused a call, or objected to its work.
    pub steps_in: bool,
}

/// Takes one list of messages to a later one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MessagesChange {
    /// So many stay, counting from the first.
    pub kept: u32,
    pub added: Vec<Arc<Message>>,
}

impl MessagesChange {
    pub fn between(old: &[Arc<Message>], new: &[Arc<Message>]) -> Self {
        let kept = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        Self { kept: kept as u32, added: new[kept..].to_vec() }
    }
}

/// A call's input and output as the log has them.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct WholeCall {
    pub input: String,
    pub output: String,
}

/// A stretch of a long text. Offsets are in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TextPart {
    pub text: String,
    pub offset: usize,
    /// Where the next part begins; null for the last.
    pub next_offset: Option<usize>,
    pub total_bytes: usize,
}

impl TextPart {
    pub const MAX_BYTES: usize = 1 << 20;

    /// It begins and ends between characters, and has at least one if any is left.
    pub fn of(whole: &str, offset: usize, bytes: usize) -> Self {
        let start = whole.floor_char_boundary(offset);
        let end = whole.ceil_char_boundary(start + bytes.clamp(1, Self::MAX_BYTES));
        let next_offset = (end < whole.len()).then_some(end);
        Self { text: whole[start..end].into(), offset: start, next_offset, total_bytes: whole.len() }
    }
}

impl Message {
    /// Clients wrap what the person gave as their reason for a refusal in words of their own.
    pub fn own_words(&self) -> &str {
        let reason = self.text.split_once("the user said:").filter(|_| self.kind == MessageKind::Refusal);
        reason.map_or(&self.text, |(_, words)| words.trim())
    }

    /// Whether the person typed any of it.
    pub fn has_own_words(&self) -> bool {
        self.kind == MessageKind::Prompt || self.own_words().len() < self.text.len()
    }

    /// The start of its own words, with where the rest is.
    pub fn quoted(&self, source: WhySource) -> Why {
        Why { text: shorten(self.own_words(), Why::MAX_CHARACTERS), source, message: Some(self.number) }
    }

    /// Who speaks and how, as a heading.
    pub fn heading(&self) -> &'static str {
        match (self.kind, self.subagent) {
            (MessageKind::Prompt, _) if self.steps_in => "The person steps in",
            (MessageKind::Prompt, _) => "The person",
            (MessageKind::Reply, None) => "The agent",
            (MessageKind::Reply, Some(_)) => "A subagent",
            (MessageKind::Reasoning, None) => "The agent's reasoning",
            (MessageKind::Reasoning, Some(_)) => "A subagent's reasoning",
            (MessageKind::Plan, _) => "Plan",
            (MessageKind::Question, _) => "The agent asks",
            (MessageKind::Answer, _) => "The person answers",
            (MessageKind::Interruption, _) => "The person interrupts",
            (MessageKind::Refusal, _) => "The call was refused",
            (MessageKind::Context, _) => "From the client",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_a_text_make_it_whole() {
        let whole = "цена 价格 price";
        let first = TextPart::of(whole, 0, 1);
        let parts = std::iter::successors(Some(first), |part| Some(TextPart::of(whole, part.next_offset?, 3)));
        assert_eq!(parts.map(|part| part.text).collect::<String>(), whole);
        assert_eq!(TextPart::of(whole, 999, 10).text, "");
    }
}
