//! The operator's settings. Nothing in a checkout or a diff can change them.

use anyhow::{Context, Result, bail, ensure};

use crate::Severity;
use crate::linters::Linter;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Api {
    OpenAi,
    Anthropic,
}

pub(crate) struct Model {
    pub name: String,
    /// Dollars for a million tokens in, and a million out.
    pub prices: Option<(f64, f64)>,
}

pub(crate) struct Provider {
    pub api: Api,
    pub url: String,
    pub key: Option<String>,
    pub cheap: Model,
    pub strong: Model,
    pub context_tokens: usize,
    pub token_field: String,
    /// As the provider spells it.
    pub effort: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Budget {
    Tokens(f64),
    Dollars(f64),
}

pub struct Settings {
    pub(crate) provider: Option<Provider>,
    pub(crate) budget: Budget,
    pub(crate) checklist: Vec<String>,
    pub(crate) concurrency: usize,
    pub(crate) confidence: f64,
    pub(crate) graph_context: bool,
    pub(crate) style: bool,
    pub(crate) verify: bool,
    /// `None` for whichever are installed.
    pub(crate) linters: Option<Vec<Linter>>,
    pub(crate) eslint_config: Option<String>,
    /// Linters may read the checkout's configuration, which can run its code.
    pub(crate) trust: bool,
    pub(crate) tests: Option<String>,
    /// A finding that is this severe fails the commit's status on a forge.
    pub fail_on: Severity,
    /// Whether a summary may quote what the agents were asked.
    pub quotes_requests: bool,
}

impl Settings {
    /// `variable` gives the value of an environment variable.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let get = |name: &str| variable(&format!("SIGHTLINE_{name}")).map(|it| it.trim().to_owned());
        let number = |name: &str, default: f64| {
            let parse = |text: String| text.trim_matches(['$', '%']).parse().ok().filter(|it: &f64| *it >= 0.0);
            get(name).map_or(Some(default), parse).with_context(|| format!("SIGHTLINE_{name} has to be a number"))
        };
        let switch = |name: &str, default: bool| match get(name).map(|it| it.to_lowercase()).as_deref() {
            None => Ok(default),
            Some("1" | "true" | "yes" | "on") => Ok(true),
            Some("0" | "false" | "no" | "off") => Ok(false),
            Some(other) => bail!("SIGHTLINE_{name} has to be true or false, not `{other}`"),
        };
        let list = |name: &str| {
            let text = get(name)?;
            let items = text.split(if text.contains('\n') { '\n' } else { ',' }).map(|it| it.trim().to_lowercase());
            Some(items.filter(|it| !it.is_empty() && it != "none").collect::<Vec<_>>())
        };
        let linter = |name: &String| {
            Linter::named(name).with_context(|| {
                format!("SIGHTLINE_REVIEW_LINTERS: `{name}` is not one of {}", Linter::ALL.map(Linter::name).join(", "))
            })
        };
        let provider = provider(&get, number("LLM_CONTEXT", 16_000.0)? as usize)?;
        let confidence = number("REVIEW_CONFIDENCE", 0.8)?;
        let amount = number("REVIEW_BUDGET", 2e6)?;
        let is_money = get("REVIEW_BUDGET").is_some_and(|it| it.contains('$'));
        let is_priced = provider.as_ref().is_none_or(|it| it.cheap.prices.and(it.strong.prices).is_some());
        ensure!(
            is_priced || !is_money,
            "a budget in dollars needs SIGHTLINE_LLM_PRICES, and SIGHTLINE_LLM_STRONG_PRICES for a strong model"
        );
        let mut checklist = Vec::from(["security", "performance", "architecture"].map(String::from));
        checklist.extend(list("REVIEW_CHECKLIST").unwrap_or_default());
        Ok(Self {
            provider,
            budget: if is_money { Budget::Dollars(amount) } else { Budget::Tokens(amount) },
            checklist,
            concurrency: (number("REVIEW_CONCURRENCY", 16.0)? as usize).clamp(1, 64),
            confidence: if confidence > 1.0 { confidence / 100.0 } else { confidence },
            graph_context: switch("REVIEW_GRAPH_CONTEXT", true)?,
            style: switch("REVIEW_STYLE", false)?,
            verify: switch("REVIEW_VERIFY", true)?,
            linters: list("REVIEW_LINTERS").map(|names| names.iter().map(linter).collect()).transpose()?,
            eslint_config: get("REVIEW_ESLINT_CONFIG"),
            trust: switch("REVIEW_TRUST", false)?,
            tests: get("REVIEW_TESTS"),
            fail_on: get("REVIEW_FAIL_ON")
                .map_or(Some(Severity::High), |word| Severity::from_word(&word))
                .context("SIGHTLINE_REVIEW_FAIL_ON has to be low, medium, high or critical")?,
            quotes_requests: switch("REVIEW_QUOTE_REQUESTS", true)?,
        })
    }
}

fn provider(get: &impl Fn(&str) -> Option<String>, context_tokens: usize) -> Result<Option<Provider>> {
    let Some(name) = get("LLM_MODEL") else {
        ensure!(
            get("LLM_URL").or(get("LLM_API")).is_none(),
            "set SIGHTLINE_LLM_MODEL too, or unset SIGHTLINE_LLM_URL and SIGHTLINE_LLM_API"
        );
        return Ok(None);
    };
    let (api, usual_url) = match get("LLM_API").map(|it| it.to_lowercase()).as_deref() {
        None | Some("openai") => (Api::OpenAi, "https://api.openai.com/v1"),
        Some("anthropic") => (Api::Anthropic, "https://api.anthropic.com/v1"),
        Some(other) => bail!("SIGHTLINE_LLM_API has to be openai or anthropic, not `{other}`"),
    };
    // Code is never sent to a host that the operator did not at least imply with a key.
    let url = get("LLM_URL")
        .or(get("LLM_KEY").map(|_| usual_url.into()))
        .context("set SIGHTLINE_LLM_URL or SIGHTLINE_LLM_KEY too")?;
    let prices = |name: &str| {
        let parse = |text: String| {
            let (input, output) = text.split_once([',', '\n'])?;
            input.trim().parse().ok().zip(output.trim().parse().ok())
        };
        get(name)
            .map(|text| parse(text).with_context(|| format!("SIGHTLINE_{name} has to be two numbers, such as 0.25,2")))
            .transpose()
    };
    ensure!(context_tokens >= 1500, "SIGHTLINE_LLM_CONTEXT has to be 1500 or more");
    let strong = match get("LLM_STRONG_MODEL") {
        Some(name) => Model { name, prices: prices("LLM_STRONG_PRICES")? },
        None => Model { name: name.clone(), prices: prices("LLM_PRICES")? },
    };
    Ok(Some(Provider {
        api,
        url: url.trim_end_matches('/').into(),
        key: get("LLM_KEY"),
        cheap: Model { name, prices: prices("LLM_PRICES")? },
        strong,
        context_tokens,
        effort: get("LLM_EFFORT").map(|it| it.to_lowercase()),
        token_field: get("LLM_TOKEN_FIELD").unwrap_or_else(|| "max_completion_tokens".into()),
    }))
}
