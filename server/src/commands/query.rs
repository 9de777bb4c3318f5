//! `sightline query`, `mcp`, `export` and `coverage`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use sightline_collect::Client;
use sightline_git::Checkout;
use sightline_model::text::count;
use sightline_model::url_encode;
use sightline_query::mcp::Handler;

use super::print_line;
use super::saving::{Kind, check_is_replaceable, save};

pub fn graphql(query: &str, variables: Option<&str>) -> Result<()> {
    let query = if query == "-" { std::io::read_to_string(std::io::stdin())? } else { query.into() };
    let variables: Option<Value> =
        variables.map(serde_json::from_str).transpose().context("--variables is not JSON")?;
    let query = query.trim_start_matches('\u{feff}').trim();
    let client = Client::connect()?;
    let request = json!({"query": query, "variables": variables});
    if !query.starts_with("subscription") {
        let answer: Value = client.post_json("/graphql", &request)?;
        print_line(format_args!("{answer:#}"))?;
        return without_errors(&answer);
    }
    let headers = [("Content-Type", "application/json"), ("Accept", "text/event-stream")];
    for line in BufReader::new(client.request("POST", "/graphql", &headers, request.to_string())?).lines() {
        if let Some(answer) = line?.strip_prefix("data: ").filter(|it| *it != "{}") {
            print_line(answer)?;
            without_errors(&serde_json::from_str(answer)?)?;
        }
    }
    Ok(())
}

fn without_errors(answer: &Value) -> Result<()> {
    let error = &answer["errors"][0];
    match (error["message"].as_str(), &error["locations"][0]) {
        (None, _) => Ok(()),
        (Some(message), Value::Null) => bail!("{message}"),
        (Some(message), place) => bail!("line {}, column {}: {message}", place["line"], place["column"]),
    }
}

/// How the server knows a checkout: by its folder if it can read that, and else by its root commit or its name.
pub(super) fn repository(client: &Client, checkout: &Checkout) -> Result<String> {
    Ok(url_encode(&match client.is_elsewhere(&client.get("/api/about")?) {
        true => {
            let key = checkout.identity();
            key.root_commit.unwrap_or(key.name)
        }
        false => checkout.root().to_string_lossy().into(),
    }))
}

/// The server is looked for at each call, so the handshake is instant and a restart goes unnoticed.
pub fn mcp(repo: Option<PathBuf>) -> Result<()> {
    let checkout = Arc::new(Checkout::named(repo.as_deref().unwrap_or(Path::new(".")), sightline_code::Role::is_read)?);
    let handler = Handler(Arc::new(move |tool, arguments| {
        let checkout = checkout.clone();
        let ask = move || {
            let client = Client::connect()?;
            client.post_json(
                &format!("/api/tools/{}?repo={}", url_encode(&tool), repository(&client, &checkout)?),
                &arguments,
            )
        };
        Box::pin(async move {
            tokio::task::spawn_blocking(ask).await.map_err(|it| it.to_string())?.map_err(|it| format!("{it:#}"))
        })
    }));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(handler.over_standard_io());
    runtime.shutdown_background();
    served.map_err(|error| anyhow!(error))
}

pub fn export(session: &str, format: &str, output: &Path) -> Result<()> {
    let client = Client::connect()?;
    let route = format!("/api/sessions/{}/export?format={format}", url_encode(session));
    if !format.eq_ignore_ascii_case("umodel") {
        Kind::of_export(format).map_or(Ok(()), |kind| check_is_replaceable(output, kind))?;
        let _progress = super::progress::spinner("Exporting");
        return save(client.request("GET", &route, &[], ())?, output);
    }
    for (name, text) in client.get::<BTreeMap<PathBuf, String>>(&route)? {
        ensure!(
            name.components().all(|it| matches!(it, Component::Normal(_))),
            "the server named the file {}",
            name.display()
        );
        let file = output.join(name);
        std::fs::create_dir_all(file.parent().unwrap_or(output))
            .with_context(|| format!("cannot make {}", output.display()))?;
        save(text.as_bytes(), &file)?;
    }
    Ok(())
}

pub fn coverage(report: &Path, repo: &Path) -> Result<()> {
    let file = std::fs::File::open(report).with_context(|| report.display().to_string())?;
    let checkout = Checkout::named(repo, sightline_code::Role::is_read)?;
    let client = Client::connect()?;
    let functions = client.post::<usize>(&format!("/api/coverage?repo={}", repository(&client, &checkout)?), file);
    print_line(format_args!(
        "Stored the coverage of {}.",
        count(functions.with_context(|| report.display().to_string())?, "function")
    ))
}
