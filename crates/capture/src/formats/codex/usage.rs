//! Codex counts a reply's tokens after the reply, and repeats the count whenever its rate limits change.

use super::USAGE;
use crate::{Item, Transcript};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Meter<'a> {
    model: &'a str,
    totals: Option<&'a Value>,
    /// The place among the items at which the reply that is still to be counted began.
    reply_start: usize,
}

impl<'a> Meter<'a> {
    pub fn take_context(&mut self, context: &'a Value) {
        self.model = context["model"].as_str().unwrap_or(self.model);
    }

    /// What a fork has inherited was paid for by its parent.
    pub fn count(&mut self, transcript: &mut Transcript, info: &'a Value, is_inherited: bool) {
        let totals = &info["total_token_usage"];
        if !totals.is_object() || self.totals == Some(totals) {
            return;
        }
        let earlier = self.totals.replace(totals).unwrap_or(&Value::Null);
        let growth = |(kind, total): (&String, &Value)| {
            (kind.clone(), total.as_u64().unwrap_or(0).saturating_sub(earlier[kind].as_u64().unwrap_or(0)))
        };
        let own = match &info["last_token_usage"] {
            Value::Null => totals.as_object().into_iter().flatten().map(growth).collect(),
            stated => stated.clone(),
        };
        let since = &transcript.items[self.reply_start..];
        let after_prompt = since.iter().rposition(|item| matches!(item, Item::Prompt { .. })).map_or(0, |at| at + 1);
        if let Some(spent) = USAGE.read(&own, self.model).filter(|_| !is_inherited) {
            transcript.items.insert(self.reply_start + after_prompt, spent);
        }
        self.reply_start = transcript.items.len();
    }
}
