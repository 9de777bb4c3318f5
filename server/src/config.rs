//! The configuration file. Each key is a variable's name without `SIGHTLINE_`, and a variable that is set wins.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use sightline_code::decode;
use sightline_collect::{DataFolder, setting};

const KEYS: &str = "allowed_hosts conda_channel database_url discover host install_postgres log log_format max_files \
    max_source_mib oidc_claim oidc_client oidc_issuer oidc_roles oidc_scopes oidc_secret port postgres_bin \
    prices public_url rate_limit retention_days team token url \
    llm_api llm_url llm_key llm_model llm_strong_model llm_context llm_effort llm_token_field llm_prices llm_strong_prices \
    review_budget review_checklist review_concurrency review_confidence review_eslint_config review_graph_context \
    review_fail_on review_linters review_quote_requests review_style review_tests review_trust review_verify \
    github_app github_app_key github_url github_token github_secret gitlab_url gitlab_token gitlab_secret";

/// Where people reach the server that a client talks to.
pub fn public_address(client: &sightline_collect::Client) -> String {
    sightline_collect::setting("SIGHTLINE_PUBLIC_URL")
        .map_or(client.url.clone(), |url| url.trim_end_matches('/').into())
}

pub fn file() -> Option<PathBuf> {
    setting("SIGHTLINE_CONFIG").map(PathBuf::from).or_else(|| DataFolder::place().map(|it| it.join("config.toml")))
}

#[expect(unsafe_code, reason = "every crate reads its settings from the environment")]
pub fn load() -> Result<()> {
    let Some(file) = file().filter(|file| file.exists() || setting("SIGHTLINE_CONFIG").is_some()) else {
        return Ok(());
    };
    let read = || variables(&decode(&std::fs::read(&file)?).context("it is not text")?);
    for (name, value) in read().with_context(|| file.display().to_string())? {
        if setting(&name).is_none() {
            // SAFETY: this runs before any other thread exists.
            unsafe { std::env::set_var(name, value) };
        }
    }
    Ok(())
}

fn variables(text: &str) -> Result<Vec<(String, String)>> {
    let line_of = |offset: usize| text[..offset].matches('\n').count() + 1;
    // The parser's own message quotes the line, which may hold a secret.
    let document = toml_edit::Document::parse(text).map_err(|error| {
        anyhow::anyhow!("line {}: {}", line_of(error.span().map_or(0, |it| it.start)), error.message().trim())
    })?;
    let variable = |(key, item): (&str, &toml_edit::Item)| {
        let name = key.to_lowercase().replace('-', "_");
        let line = line_of(item.span().map_or(0, |it| it.start));
        if !KEYS.split_whitespace().any(|known| known == name) {
            bail!("line {line}: there is no setting `{key}`; docs/operating.md lists them");
        }
        match item.as_value().and_then(as_text).filter(|value| !value.contains('\0')) {
            Some(value) => match unmet_need(&name, value.trim()) {
                Some(need) => bail!("line {line}: `{key}` has to be {need}, not `{value}`"),
                None => Ok((format!("SIGHTLINE_{}", name.to_uppercase()), value)),
            },
            None => bail!("line {line}: `{key}` has to be text, a number, true or false, or a list of those"),
        }
    };
    document.iter().map(variable).collect()
}

/// What a key's value has to be, if it is not. An empty one is the same as none.
fn unmet_need(key: &str, value: &str) -> Option<&'static str> {
    let is_among = |words: &str| words.split(' ').any(|word| value.eq_ignore_ascii_case(word));
    let (is_met, need) = match key {
        "port" => (value.parse::<u16>().is_ok(), "a number up to 65535"),
        "rate_limit" | "retention_days" | "max_files" | "max_source_mib" => {
            (value.parse::<u32>().is_ok(), "a whole number, 0 or more")
        }
        "team"
        | "discover"
        | "install_postgres"
        | "review_graph_context"
        | "review_style"
        | "review_trust"
        | "review_verify" => (is_among("true false yes no on off 1 0"), "true or false"),
        "log" => {
            (value.contains(['=', ',']) || is_among("off error warn info debug trace"), "a level, such as warn or info")
        }
        "log_format" => (is_among("text json"), "text or json"),
        "postgres_bin" => (Path::new(value).join("initdb").exists(), "a folder with initdb in it"),
        _ => return None,
    };
    (!is_met && !value.is_empty()).then_some(need)
}

fn as_text(value: &toml_edit::Value) -> Option<String> {
    use toml_edit::Value;
    Some(match value {
        Value::String(text) => text.value().clone(),
        Value::Integer(number) => number.value().to_string(),
        Value::Float(number) => number.value().to_string(),
        Value::Boolean(truth) => truth.value().to_string(),
        Value::Array(items) => items.iter().map(as_text).collect::<Option<Vec<_>>>()?.join("\n"),
        _ => return None,
    })
}

pub fn number(name: &str) -> Result<Option<u32>> {
    let parse =
        |text: String| text.trim().parse().with_context(|| format!("{name} must be a whole number, not `{text}`"));
    setting(name).map(parse).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_become_variables() {
        let found = variables("Port = 80\r\n\r\nallowed-hosts = ['a', 'b']\r\n").unwrap();
        assert_eq!(found, [("SIGHTLINE_PORT".into(), "80".into()), ("SIGHTLINE_ALLOWED_HOSTS".into(), "a\nb".into())]);
    }

    #[test]
    fn a_mistake_is_placed_and_its_line_is_not_repeated() {
        assert!(
            variables("port = 1\nprot = 2").unwrap_err().to_string().starts_with("line 2: there is no setting `prot`")
        );
        let error = variables("\n\nllm_key = sk-secret").unwrap_err().to_string();
        assert!(error.starts_with("line 3") && !error.contains("sk-secret"), "{error}");
    }

    #[test]
    fn a_value_of_the_wrong_kind_is_placed() {
        for line in ["port = 'x'", "retention_days = -1", "team = 'maybe'", "log = 'loud'", "postgres_bin = '/none'"] {
            let error = variables(&format!("log_format = 'JSON'\n{line}")).unwrap_err().to_string();
            assert!(error.starts_with("line 2: `") && error.contains("has to be"), "{error}");
        }
    }

    #[test]
    fn every_key_is_in_the_manual() {
        let manual = include_str!("../../docs/operating.md").to_owned() + include_str!("../../docs/review.md");
        assert_eq!(KEYS.split_whitespace().find(|key| !manual.contains(&format!("`{key}`"))), None);
    }
}
