//! What a session cost.

use serde::{Deserialize, Serialize};

/// Tokens as a log counts them. `input_tokens` leaves out those read from or written to a cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TokenUsage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// From the log, or else from the price table. Null if the price of any of the tokens is unknown.
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ModelUsage {
    /// Empty where the log names none.
    pub model: String,
    #[serde(flatten)]
    pub usage: TokenUsage,
}

/// What was spent, and on what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Spending {
    pub usage: TokenUsage,
    /// In the order in which they were first used.
    pub usage_by_model: Vec<ModelUsage>,
    /// On the edits that were undone, and on the steps since the edit before each.
    pub usage_undone: TokenUsage,
}

impl TokenUsage {
    pub fn tokens(&self) -> u64 {
        let kinds = [self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens];
        kinds.into_iter().fold(0, u64::saturating_add)
    }

    pub fn is_nothing(&self) -> bool {
        *self == Self::default()
    }

    /// By dollars where both are known, and else by tokens.
    pub fn share_of(&self, whole: &Self) -> Option<f64> {
        let tokens = (self.tokens() as f64, whole.tokens() as f64);
        let (part, whole) = self.cost_usd.zip(whole.cost_usd).unwrap_or(tokens);
        (whole > 0.0).then(|| part / whole)
    }

    /// "$1.20", or else "48k tokens"; `None` where the log counts nothing.
    pub fn brief(&self) -> Option<String> {
        match (self.cost_usd.map(|dollars| (dollars * 100.0).round() as u64), self.tokens()) {
            (Some(0), _) => Some("under $0.01".into()),
            (Some(cents), _) => Some(format!("${}.{:02}", cents / 100, cents % 100)),
            (None, 0) => None,
            (None, tokens @ ..10_000) => Some(crate::text::count(tokens, "token")),
            (None, tokens) => Some(format!("{}k tokens", tokens / 1000)),
        }
    }
}

impl std::ops::AddAssign for TokenUsage {
    fn add_assign(&mut self, more: Self) {
        let dollars = match (self.is_nothing(), more.is_nothing()) {
            (true, _) => more.cost_usd,
            (_, true) => self.cost_usd,
            _ => self.cost_usd.zip(more.cost_usd).map(|(known, more)| known + more),
        };
        // To a billionth, so that a sum reads well and comes back from JSON as it was.
        self.cost_usd = dollars.map(|it| (it * 1e9).round() / 1e9);
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(more.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
    }
}

impl Spending {
    pub fn add(&mut self, model: &str, usage: TokenUsage) {
        self.usage += usage;
        match self.usage_by_model.iter_mut().find(|known| known.model == model) {
            Some(known) => known.usage += usage,
            None => self.usage_by_model.push(ModelUsage { model: model.into(), usage }),
        }
    }

    pub fn add_all(&mut self, more: &Self) {
        let mut usage = self.usage;
        usage += more.usage;
        more.usage_by_model.iter().for_each(|it| self.add(&it.model, it.usage));
        // A log may state a cost for the whole that it does not split by model.
        self.usage = usage;
        self.usage_undone += more.usage_undone;
    }

    /// The one that wrote most.
    pub fn main_model(&self) -> Option<&str> {
        let named = self.usage_by_model.iter().filter(|it| !it.model.is_empty());
        Some(&named.max_by_key(|it| it.usage.output_tokens)?.model)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_unknown_price_makes_the_sum_unknown() {
        let priced = TokenUsage { input_tokens: 10, cost_usd: Some(0.5), ..TokenUsage::default() };
        let mut sum = TokenUsage::default();
        sum += priced;
        sum += TokenUsage::default();
        assert_eq!(sum, priced);
        sum += TokenUsage { cost_usd: None, ..priced };
        sum += priced;
        assert_eq!((sum.input_tokens, sum.cost_usd), (30, None));
    }
}
