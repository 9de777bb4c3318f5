//! Asks a model for JSON of a given shape, within the run's budget.

use parking_lot::Mutex;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::http::Service;
use crate::settings::{Api, Budget, Model, Provider};
use crate::{Host, Settings, Usage};

/// A cautious figure: code has more bytes to a token than this.
const BYTES_PER_TOKEN: usize = 3;
/// A model that thinks may use up its tokens before it answers, and is then given so many times as much.
const MORE_FOR_THINKING: usize = 4;
/// Anthropic's word for an answer that strayed from the schema, which the next one may not.
const STRAYED: &str = "schema_enforcement_failed";

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// Less at a time might do.
    #[error("the answer was cut off, or the question was too long")]
    TooLong,
    #[error("the model's answer did not keep to the schema")]
    Strayed,
    #[error("the answer was cut off")]
    CutOff,
    #[error("{0}")]
    Other(String),
}

pub(crate) struct Llm<'a> {
    pub settings: &'a Settings,
    pub provider: &'a Provider,
    host: &'a dyn Host,
    service: Service,
    ledger: Mutex<Ledger>,
}

/// A question that a later stage will have, asked now so that its answer is in the cache by then.
pub(crate) type Errand<'e> = Box<dyn Fn() + Sync + 'e>;

#[derive(Default)]
struct Ledger {
    usage: Usage,
    /// Spent, or set aside for calls under way, in the budget's unit.
    committed: f64,
    /// A refusal that every later call would get too.
    stopped: Option<Fault>,
    /// The keys of the answers that this run has paid for.
    answered: std::collections::HashSet<String>,
}

/// An object in the form that every provider's strict mode takes.
pub(crate) fn object(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|it| it.keys()).collect();
    json!({"type": "object", "required": required, "additionalProperties": false, "properties": properties})
}

pub(crate) fn key(parts: &[&str]) -> String {
    hex::encode(Sha256::digest(parts.join("\0")))
}

impl Provider {
    fn answer_tokens(&self) -> usize {
        (self.context_tokens / 4).min(8000)
    }

    /// What is left for code, beside the instructions and the answer.
    pub(crate) fn room_bytes(&self) -> usize {
        (self.context_tokens - self.answer_tokens() - 700) * BYTES_PER_TOKEN
    }
}

impl<'a> Llm<'a> {
    pub fn new(settings: &'a Settings, provider: &'a Provider, host: &'a dyn Host, spent: &Usage) -> Self {
        let secret = provider.key.clone().unwrap_or_default();
        let mut headers = match provider.api {
            Api::OpenAi => vec![("authorization", format!("Bearer {secret}"))],
            Api::Anthropic => vec![("x-api-key", secret.clone()), ("anthropic-version", "2023-06-01".into())],
        };
        headers.drain(..usize::from(secret.is_empty()));
        let committed = charge(settings.budget, spent);
        Self {
            settings,
            provider,
            host,
            service: Service::new(headers, &secret),
            ledger: Ledger { committed, ..Ledger::default() }.into(),
        }
    }

    /// What has been used since this was last called.
    pub fn take_usage(&self) -> Usage {
        std::mem::take(&mut self.ledger.lock().usage)
    }

    pub fn cached<T: serde::de::DeserializeOwned>(&self, key: &str) -> Option<T> {
        let answer = serde_json::from_str(&self.host.answer(key)?).ok()?;
        let mut ledger = self.ledger.lock();
        if !ledger.answered.contains(key) {
            ledger.usage.cached += 1;
        }
        Some(answer)
    }

    pub fn keep(&self, key: &str, answer: &impl serde::Serialize) {
        self.ledger.lock().answered.insert(key.into());
        self.host.keep_answer(key, &json!(answer).to_string());
    }

    /// In order, several at a time. This is what bounds the calls under way, so `work` must not come here again.
    /// Where the items leave room under that bound, each free place runs one of the `errands`.
    pub fn each<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync, errands: &[Errand<'_>]) -> Vec<R> {
        let next = std::sync::atomic::AtomicUsize::new(0);
        let done = Mutex::new(Vec::new());
        let take = || Some(next.fetch_add(1, std::sync::atomic::Ordering::Relaxed)).filter(|&at| at < items.len());
        std::thread::scope(|scope| {
            for _ in 0..self.settings.concurrency.min(items.len()) {
                scope.spawn(|| {
                    let own: Vec<_> = std::iter::from_fn(take).map(|at| (at, work(&items[at]))).collect();
                    done.lock().extend(own);
                });
            }
            for errand in errands.iter().take(self.settings.concurrency.saturating_sub(items.len())) {
                scope.spawn(errand);
            }
        });
        let mut done = done.into_inner();
        done.sort_by_key(|it| it.0);
        done.into_iter().map(|it| it.1).collect()
    }

    /// `texts` are the instructions and the question.
    pub fn ask<T: serde::de::DeserializeOwned>(
        &self,
        model: &Model,
        name: &str,
        schema: &Value,
        texts: [&str; 2],
    ) -> Result<T, Fault> {
        let limit = self.provider.answer_tokens();
        let answer = match self.ask_once(model, name, schema, texts, limit) {
            Err(Fault::CutOff) => self.ask_once(model, name, schema, texts, limit * MORE_FOR_THINKING),
            Err(Fault::Strayed) => self.ask_once(model, name, schema, texts, limit),
            first => first,
        };
        answer.map_err(|fault| if matches!(fault, Fault::CutOff) { Fault::TooLong } else { fault })
    }

    fn ask_once<T: serde::de::DeserializeOwned>(
        &self,
        model: &Model,
        name: &str,
        schema: &Value,
        [system, user]: [&str; 2],
        limit: usize,
    ) -> Result<T, Fault> {
        let estimate = used(model, ((system.len() + user.len()) / BYTES_PER_TOKEN) as u64, limit as u64);
        let budget = self.settings.budget;
        self.reserve(charge(budget, &estimate))?;
        let (path, mut body) = match self.provider.api {
            Api::OpenAi => (
                "chat/completions",
                json!({
                    "model": model.name,
                    "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
                    "response_format": {"type": "json_schema", "json_schema": {"name": name, "strict": true, "schema": schema}},
                    &self.provider.token_field: limit,
                }),
            ),
            Api::Anthropic => (
                "messages",
                json!({
                    "model": model.name,
                    "system": system,
                    "messages": [{"role": "user", "content": user}],
                    "output_config": {"format": {"type": "json_schema", "schema": schema}},
                    "max_tokens": limit,
                }),
            ),
        };
        match (&self.provider.effort, self.provider.api) {
            (Some(effort), Api::OpenAi) => body["reasoning_effort"] = effort.as_str().into(),
            (Some(effort), Api::Anthropic) => body["output_config"]["effort"] = effort.as_str().into(),
            (None, _) => {}
        }
        let reply = self.service.send("POST", &format!("{}/{path}", self.provider.url), Some(&body), true);
        let mut ledger = self.ledger.lock();
        ledger.committed -= charge(budget, &estimate);
        let is_too_long =
            |text: String| ["context_size", "context_length", "too long"].iter().any(|it| text.contains(it));
        if reply.as_ref().is_ok_and(|it| it.status == 400 && is_too_long(it.body.to_string())) {
            return Err(Fault::TooLong);
        } else if reply.as_ref().is_ok_and(|it| !it.is_ok() && it.body.to_string().contains(STRAYED)) {
            return Err(Fault::Strayed);
        }
        let lasts = reply.as_ref().map_or(true, |it| matches!(it.status, 401..=404 | 429));
        let answer =
            reply.and_then(|it| it.checked("the model's URL")).map_err(|error| Fault::Other(format!("{error:#}")));
        let answer =
            answer.inspect_err(|fault| ledger.stopped = ledger.stopped.take().or(lasts.then(|| fault.clone())))?.body;
        let tokens = |names: [&str; 2]| names.iter().find_map(|name| answer["usage"][name].as_u64());
        let input = tokens(["prompt_tokens", "input_tokens"]).unwrap_or(estimate.input_tokens);
        let usage = used(
            model,
            input,
            tokens(["completion_tokens", "output_tokens"])
                .unwrap_or((answer.to_string().len() / BYTES_PER_TOKEN) as u64),
        );
        ledger.committed += charge(budget, &usage);
        ledger.usage.add(&usage);
        serde_json::from_str(self.text_of(&answer)?)
            .map_err(|error| Fault::Other(format!("the model's answer is malformed: {error}")))
    }

    fn reserve(&self, amount: f64) -> Result<(), Fault> {
        let (mut ledger, Budget::Tokens(most) | Budget::Dollars(most)) = (self.ledger.lock(), self.settings.budget);
        ledger.stopped.clone().map_or(Ok(()), Err)?;
        if ledger.committed + amount > most {
            return Err(Fault::Other("the budget in SIGHTLINE_REVIEW_BUDGET is spent".into()));
        }
        ledger.committed += amount;
        Ok(())
    }

    fn text_of<'v>(&self, answer: &'v Value) -> Result<&'v str, Fault> {
        let choice = &answer["choices"][0];
        let (reason, text) = match self.provider.api {
            Api::OpenAi if choice["message"]["refusal"].is_string() => (Some("refusal"), None),
            Api::OpenAi => (choice["finish_reason"].as_str(), choice["message"]["content"].as_str()),
            Api::Anthropic => (
                answer["stop_reason"].as_str(),
                answer["content"].as_array().and_then(|all| all.iter().find_map(|it| it["text"].as_str())),
            ),
        };
        match (reason, text) {
            (Some("stop" | "end_turn"), Some(text)) => Ok(text),
            (Some("length" | "max_tokens"), _) => Err(Fault::CutOff),
            (Some("model_context_window_exceeded"), _) => Err(Fault::TooLong),
            (Some(STRAYED), _) => Err(Fault::Strayed),
            (reason, _) => {
                Err(Fault::Other(format!("the model gave no answer ({})", reason.unwrap_or("no reason given"))))
            }
        }
    }
}

fn used(model: &Model, input_tokens: u64, output_tokens: u64) -> Usage {
    let cost_usd =
        model.prices.map(|(input, output)| (input_tokens as f64 * input + output_tokens as f64 * output) / 1e6);
    Usage { calls: 1, input_tokens, output_tokens, cost_usd, ..Usage::default() }
}

fn charge(budget: Budget, usage: &Usage) -> f64 {
    match budget {
        Budget::Tokens(_) => (usage.input_tokens + usage.output_tokens) as f64,
        Budget::Dollars(_) => usage.cost_usd.unwrap_or_default(),
    }
}
