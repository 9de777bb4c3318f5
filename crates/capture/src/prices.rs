//! What tokens cost, where a log does not say.

use crate::Spent;
use regex::Regex;
use sightline_model::TokenUsage;
use std::collections::HashMap;
use std::sync::LazyLock;

const LIST_PRICES: &str = include_str!("prices.txt");
/// Anthropic's price for keeping a token for an hour, as a multiple of that for reading it.
const LONG_CACHE_WRITE_FACTOR: f64 = 2.0;

/// A provider before a model's name, and a date, a revision or a context size after it.
static AROUND_A_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^(?:.*/|(?:[a-z]+\.)?anthropic\.)|(?:[-@]20[0-9]{2}-?[0-9]{2}-?[0-9]{2})?(?:-v[0-9]:[0-9])?(?:\[1m\])?$",
    )
    .expect("the pattern is a constant")
});

/// In dollars for a million tokens.
#[derive(Clone, Copy, Debug)]
struct Price {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
}

#[derive(Debug)]
pub struct Prices(HashMap<String, Price>);

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "`{0}` is no price; write a model, and then dollars for a million tokens of input, output, cache reads and cache writes"
)]
pub struct BadPrice(String);

fn plain_name(model: &str) -> String {
    AROUND_A_NAME.replace_all(&model.to_lowercase(), "").replace('.', "-")
}

fn entry(line: &str) -> Option<(String, Price)> {
    let mut words = line.split_whitespace();
    let model = plain_name(words.next()?);
    let dollars = |word: &str| word.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    let [input, output, cache_read, cache_write] = match words.map(dollars).collect::<Option<Vec<f64>>>()?[..] {
        [input, output] => [input, output, input, input],
        [input, output, cache_read] => [input, output, cache_read, input],
        [input, output, cache_read, cache_write] => [input, output, cache_read, cache_write],
        _ => return None,
    };
    Some((model, Price { input, output, cache_read, cache_write }))
}

impl Prices {
    pub fn listed() -> &'static Self {
        static LISTED: LazyLock<Prices> = LazyLock::new(|| Prices::overridden("").expect("a test reads the list"));
        &LISTED
    }

    /// The list prices, and then these entries, which stand on lines of their own or between semicolons.
    pub fn overridden(entries: &str) -> Result<Self, BadPrice> {
        let lines = LIST_PRICES.lines().chain(entries.split(['\n', ';'])).map(str::trim);
        let entries = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        entries.map(|line| entry(line).ok_or_else(|| BadPrice(line.into()))).collect::<Result<_, _>>().map(Self)
    }

    /// Gives each reply's usage with its cost: the log's own, or else that by the model's price.
    pub fn meter(&self) -> impl FnMut(&Spent) -> TokenUsage {
        let mut latest: Option<(std::sync::Arc<str>, Option<Price>)> = None;
        move |spent| {
            latest.take_if(|(model, _)| *model != spent.model);
            let look_up = || (spent.model.clone(), self.0.get(&plain_name(&spent.model)).copied());
            let (_, price) = latest.get_or_insert_with(look_up);
            TokenUsage { cost_usd: spent.usage.cost_usd.or(price.map(|price| price.of(spent))), ..spent.usage }
        }
    }
}

impl Price {
    fn of(self, Spent { usage, long_cache_write_tokens, .. }: &Spent) -> f64 {
        let kinds = [
            (usage.input_tokens, self.input),
            (usage.output_tokens, self.output),
            (usage.cache_read_tokens, self.cache_read),
            (usage.cache_write_tokens - long_cache_write_tokens, self.cache_write),
            (*long_cache_write_tokens, self.input * LONG_CACHE_WRITE_FACTOR),
        ];
        kinds.into_iter().map(|(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(prices: &Prices, model: &str) -> Option<f64> {
        let usage = TokenUsage { input_tokens: 1_000_000, cache_write_tokens: 2_000_000, ..TokenUsage::default() };
        prices.meter()(&Spent { model: model.into(), usage, long_cache_write_tokens: 1_000_000 }).cost_usd
    }

    #[test]
    fn a_model_is_known_under_each_provider_and_date() {
        for model in [
            "claude-sonnet-4-5-20250929",
            "anthropic/Claude-Sonnet-4.5",
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        ] {
            assert_eq!(cost(Prices::listed(), model), Some(3.0 + 3.75 + 6.0), "{model}");
        }
        assert_eq!([cost(Prices::listed(), "claude-sonnet-4-5-turbo"), cost(Prices::listed(), "")], [None, None]);
    }

    #[test]
    fn settings_add_and_replace_prices() {
        let prices = Prices::overridden("local 0 0;\r\n claude-sonnet-4-5 1 2").unwrap();
        assert_eq!([cost(&prices, "local"), cost(&prices, "claude-sonnet-4-5")], [Some(0.0), Some(4.0)]);
        assert!(
            Prices::overridden("local cheap 1").unwrap_err().to_string().starts_with("`local cheap 1` is no price")
        );
    }
}
