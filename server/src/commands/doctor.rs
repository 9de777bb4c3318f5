//! `sightline doctor`. It starts nothing.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sightline_collect::{Client, DataFolder, setting};
use sightline_model::About;
use sightline_model::text::count;
use sightline_store::Cluster;

use super::print_line;
use crate::config;

pub fn run() -> Result<()> {
    let folder = DataFolder::locate()?;
    let checks = [
        ("data folder", data_folder(&folder)),
        ("settings", settings()),
        ("git", git()),
        ("database", database(&folder)),
        ("server", server(&folder)),
        ("spool", waiting(&folder)),
    ];
    for (name, outcome) in &checks {
        match outcome {
            Ok(finding) => print_line(format_args!("ok    {name}: {finding}"))?,
            Err(error) => print_line(format_args!("FAIL  {name}: {error:#}"))?,
        }
    }
    super::doctor_agents::lines().into_iter().try_for_each(print_line)?;
    let failed = checks.iter().filter(|(_, outcome)| outcome.is_err()).count();
    ensure!(failed == 0, "{} failed", count(failed, "check"));
    Ok(())
}

fn data_folder(folder: &DataFolder) -> Result<String> {
    let place = folder.path().display().to_string();
    folder.check_room()?;
    tempfile::tempfile_in(folder.path())
        .with_context(|| format!("cannot write in {place}; mend that, or set SIGHTLINE_DATA_DIR"))?;
    Ok(place)
}

fn settings() -> Result<String> {
    sightline_review::Settings::read(setting)?;
    crate::oidc::Provider::read(setting)?;
    for name in ["SIGHTLINE_RATE_LIMIT", "SIGHTLINE_RETENTION_DAYS"] {
        config::number(name)?;
    }
    Ok(config::file().filter(|it| it.exists()).map_or("no file".into(), |it| it.display().to_string()))
}

fn git() -> Result<String> {
    let output =
        std::process::Command::new("git").arg("--version").output().context("git is not on the PATH; install it")?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

fn database(folder: &DataFolder) -> Result<String> {
    match (setting("SIGHTLINE_DATABASE_URL"), setting("SIGHTLINE_URL")) {
        (Some(url), _) => {
            let checked = tokio::runtime::Runtime::new()?.block_on(sightline_store::Store::check(&url));
            checked.context("check SIGHTLINE_DATABASE_URL, or unset it to use a private database")?;
            Ok("the one in SIGHTLINE_DATABASE_URL answers".into())
        }
        (None, Some(_)) => Ok("none is needed with SIGHTLINE_URL".into()),
        (None, None) => {
            let programs = Cluster::check(folder.path()).map_err(crate::postgres::with_advice)?;
            Ok(format!("a private one, with the programs in {}", programs.display()))
        }
    }
}

fn server(folder: &DataFolder) -> Result<String> {
    let Some(client) = Client::existing(folder)? else {
        return Ok("none is running; `sightline` starts one".into());
    };
    let About { version, you, .. } = client.clone().impatient(Duration::from_secs(10)).get("/api/about")?;
    let own = env!("CARGO_PKG_VERSION");
    ensure!(
        version == own || setting("SIGHTLINE_URL").is_some(),
        "it is {version} and this is {own}; run `sightline stop`"
    );
    Ok(format!("{version} at {}, where you are {} ({})", client.url, you.name, you.role.as_str()))
}

fn waiting(folder: &DataFolder) -> Result<String> {
    let spool = folder.spool();
    let refused = spool.refused().len();
    ensure!(
        refused == 0,
        "the server refused {}; look in {}, and then empty it",
        count(refused, "file"),
        spool.refused_folder().display()
    );
    Ok(format!("{} waiting for a server", count(spool.waiting().len(), "file")))
}
