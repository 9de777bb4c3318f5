//! `sightline import`.

use super::{code_query, print_line};
use crate::cli::CodeOptions;
use crate::client::Client;
use anyhow::{Context, Result, bail};
use sightline_capture::{LogReader, ReadError};
use sightline_model::text::count;
use sightline_model::{Imported, url_encode};
use std::fs::File;
use std::path::{Path, PathBuf};

pub fn run(paths: &[PathBuf], code: &CodeOptions, as_json: bool) -> Result<()> {
    let (mut logs, mut failures) = (Vec::new(), Vec::new());
    for path in paths {
        match logs_at(path) {
            Ok(found) => logs.extend(found),
            Err(error) => failures.push(error.context(path.display().to_string())),
        }
    }
    if !logs.is_empty() {
        let (client, query) = (Client::connect()?, code_query(code)?);
        for log in logs {
            let sent = File::open(&log)
                .map_err(Into::into)
                .and_then(|file| client.post::<Vec<Imported>>(&format!("/api/import?{query}"), file));
            match sent {
                Ok(sessions) => sessions.iter().try_for_each(|session| announce(&client, &log, session, as_json))?,
                Err(error) => failures.push(error.context(log.display().to_string())),
            }
        }
    }
    let last = failures.pop();
    failures.iter().for_each(|error| eprintln!("sightline: {error:#}"));
    last.map_or(Ok(()), Err)
}

fn announce(client: &Client, log: &Path, session: &Imported, as_json: bool) -> Result<()> {
    let Imported { session_id, format, tool_calls, new_records, verdict, warnings } = session;
    warnings.iter().for_each(|warning| eprintln!("warning: {}: {warning}", log.display()));
    if as_json {
        return print_line(serde_json::json!({"session_id": session_id, "format": format, "tool_calls": tool_calls}));
    }
    let (calls, link) =
        (count(*tool_calls, "tool call"), client.link(&format!("/sessions/{}", url_encode(session_id))));
    print_line(format_args!(
        "{session_id}: {format}, {calls}, {}; verdict {}\n  {link}",
        count(*new_records, "new record"),
        verdict.as_str()
    ))
}

/// The logs in a folder; or a file, with those of its subagents.
pub(super) fn logs_at(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_dir() {
        let logs = logs_in(path)?;
        if logs.is_empty() {
            bail!("no session log in this folder; the formats are {}", sightline_capture::format_names().join(", "));
        }
        return Ok(logs);
    }
    // A pipe can be read only once, so it is left for the reader proper to judge.
    if path.metadata()?.is_file() {
        LogReader::open(File::open(path)?)?;
    }
    let subagents = path.with_extension("").join("subagents");
    Ok([vec![path.to_owned()], if subagents.is_dir() { logs_in(&subagents)? } else { Vec::new() }].concat())
}

fn logs_in(root: &Path) -> Result<Vec<PathBuf>> {
    let (mut logs, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))? {
            let (path, kind) = entry.and_then(|entry| Ok((entry.path(), entry.file_type()?)))?;
            if kind.is_dir() && !path.ends_with(".git") {
                folders.push(path);
            } else if path.is_file() {
                match LogReader::open(File::open(&path)?) {
                    Err(ReadError::UnknownFormat) => {
                        eprintln!("warning: {}: passed over, as it is in no known format", path.display())
                    }
                    _ => logs.push(path),
                }
            }
        }
    }
    logs.sort();
    Ok(logs)
}
