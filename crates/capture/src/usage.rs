//! Tokens by kind, from the fields that each format has for them.

use crate::Transcript;
use serde_json::Value;

/// Each is a JSON pointer into a record of usage; an empty one is a kind that the format does not count.
pub(crate) struct UsageFields {
    pub input: &'static str,
    pub outputs: &'static [&'static str],
    pub cache_read: &'static str,
    pub cache_write: &'static str,
    pub cost_usd: &'static str,
    /// As OpenAI and Google count it.
    pub input_includes_cache: bool,
}

impl UsageFields {
    pub const NONE: Self =
        Self { input: "", outputs: &[], cache_read: "", cache_write: "", cost_usd: "", input_includes_cache: false };
}

impl Transcript {
    pub(crate) fn add_usage(&mut self, record: &Value, fields: &UsageFields) {
        let count = |pointer: &str| record.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
        let add = |total: &mut u64, count: u64| *total = total.saturating_add(count);
        let cached = count(fields.cache_read).saturating_add(count(fields.cache_write));
        add(
            &mut self.usage.input_tokens,
            count(fields.input).saturating_sub(if fields.input_includes_cache { cached } else { 0 }),
        );
        fields.outputs.iter().for_each(|pointer| add(&mut self.usage.output_tokens, count(pointer)));
        add(&mut self.usage.cache_read_tokens, count(fields.cache_read));
        add(&mut self.usage.cache_write_tokens, count(fields.cache_write));
        // Agents write 0 for a model whose price they do not know.
        if let Some(cost) = record.pointer(fields.cost_usd).and_then(Value::as_f64).filter(|&cost| cost > 0.0) {
            self.usage.cost_usd = Some(self.usage.cost_usd.unwrap_or(0.0) + cost);
        }
    }
}
