//! Tokens by kind, from the fields that each format has for them.

use crate::{Item, Transcript};
use serde_json::Value;
use sightline_model::TokenUsage;
use std::sync::Arc;

/// What one reply of a model took. Its cost is the one that the log states.
#[derive(Clone, Debug, PartialEq)]
pub struct Spent {
    /// Empty where the log names none.
    pub model: Arc<str>,
    pub usage: TokenUsage,
    /// Those of the tokens written to the cache that are kept for an hour, which costs more.
    pub long_cache_write_tokens: u64,
}

/// Each is a JSON pointer into a record of usage; an empty one is a kind that the format does not count.
pub(crate) struct UsageFields {
    pub input: &'static str,
    pub outputs: &'static [&'static str],
    pub cache_read: &'static str,
    pub cache_write: &'static str,
    pub long_cache_write: &'static str,
    pub cost_usd: &'static str,
    /// As OpenAI and Google count it.
    pub input_includes_cache: bool,
}

impl UsageFields {
    pub const NONE: Self = Self {
        input: "",
        outputs: &[],
        cache_read: "",
        cache_write: "",
        long_cache_write: "",
        cost_usd: "",
        input_includes_cache: false,
    };

    /// `None` if the record counts nothing.
    pub fn read(&self, record: &Value, model: &str) -> Option<Item> {
        let count = |pointer: &str| record.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
        let cached = count(self.cache_read).saturating_add(count(self.cache_write));
        let usage = TokenUsage {
            input_tokens: count(self.input).saturating_sub(if self.input_includes_cache { cached } else { 0 }),
            output_tokens: self.outputs.iter().map(|pointer| count(pointer)).fold(0, u64::saturating_add),
            cache_read_tokens: count(self.cache_read),
            cache_write_tokens: count(self.cache_write),
            // Agents write 0 for a model whose price they do not know.
            cost_usd: record.pointer(self.cost_usd).and_then(Value::as_f64).filter(|&cost| cost > 0.0),
        };
        let long_cache_write_tokens = count(self.long_cache_write).min(usage.cache_write_tokens);
        let model = sightline_model::text::one_line(model, 100).into();
        (!usage.is_nothing()).then(|| Item::Spent(Spent { model, usage, long_cache_write_tokens }.into()))
    }
}

impl Transcript {
    /// To be called before the reply's own items are added.
    pub(crate) fn add_usage(&mut self, record: &Value, fields: &UsageFields, model: &str) {
        self.items.extend(fields.read(record, model));
    }

    pub(crate) fn add_unsplit_tokens(&mut self, count: Option<u64>) {
        self.unsplit_tokens = self.unsplit_tokens.into_iter().chain(count).reduce(u64::saturating_add);
    }
}
