//! `sightline import`.

use super::{code_query, print_line};
use crate::cli::CodeOptions;
use anyhow::{Context, Result, bail};
use sightline_capture::{LogReader, ReadError};
use sightline_collect::{Client, check_scope, setting};
use sightline_git::Checkout;
use sightline_model::text::count;
use sightline_model::{About, Imported, Person, Report, url_encode};
use sightline_sessions::Bundle;
use std::fs::File;
use std::io::Read;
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
        let client = Client::connect()?;
        let about: About = client.get("/api/about")?;
        for log in logs {
            let sent = match client.is_elsewhere(&about) {
                true => send_with_code(&client, &about.you, &log, code),
                false => send(&client, &log, code_query(code)?),
            };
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

/// With whether its verdict is known.
type Stored = (Imported, bool);

fn send(client: &Client, log: &Path, mut query: String) -> Result<Vec<Stored>> {
    query.extend(sightline_collect::logs::id_in_name(log).map(|id| format!("&id={}", url_encode(id))));
    let sessions: Vec<Imported> = client.post(&format!("/api/import?{query}"), File::open(log)?)?;
    Ok(sessions.into_iter().map(|session| (session, true)).collect())
}

/// For a server that cannot read this machine's checkouts.
fn send_with_code(client: &Client, holder: &Person, log: &Path, code: &CodeOptions) -> Result<Vec<Stored>> {
    let named = code.repo.as_deref().map(Checkout::named).transpose()?;
    // A pipe can be read just once, and the server explains what cannot be read at all.
    let reader = log.is_file().then(|| LogReader::open(File::open(log).ok()?).ok()).flatten();
    let mut checkouts = Vec::new();
    for (id, source) in reader.and_then(|mut it| it.read_sessions().ok()).unwrap_or_default() {
        let found =
            named.is_none().then(|| Checkout::of_session(&sightline_capture::transcript(&[source]).cwd?)).flatten();
        named.iter().chain(&found).try_for_each(|it| check_scope(holder, &it.identity()))?;
        checkouts.push((id, found));
    }
    let mut sessions = send(client, log, String::new())?;
    for (session, has_verdict) in &mut sessions {
        // An id that was taken has got a suffix, and a log with none has been named after its file.
        let own = checkouts.iter().max_by_key(|(id, _)| session.session_id.starts_with(id).then_some(id.len()));
        let Some(checkout) = own.and_then(|(_, found)| named.as_ref().or(found.as_ref())) else { continue };
        sightline_collect::share(client, &session.session_id, checkout, Some(log), code.rev.as_deref())?;
        match client.get::<Report>(&format!("/api/sessions/{}/report", url_encode(&session.session_id))) {
            Ok(report) => (session.verdict, session.warnings) = (report.assessment.verdict, report.warnings),
            // The token may not read, and the verdict that it was given knew nothing of the code.
            Err(_) => *has_verdict = false,
        }
    }
    Ok(sessions)
}

fn is_bundle(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(Bundle::PROBE_BYTES).read_to_end(&mut start)).is_ok()
        && Bundle::is_one(&start)
}

fn announce(client: &Client, log: &Path, (session, has_verdict): &Stored, as_json: bool) -> Result<()> {
    let Imported { session_id, format, tool_calls, new_records, verdict, warnings } = session;
    warnings.iter().for_each(|warning| eprintln!("warning: {}: {warning}", log.display()));
    if as_json {
        return print_line(serde_json::json!({"session_id": session_id, "format": format, "tool_calls": tool_calls}));
    }
    let (calls, records) = (count(*tool_calls, "tool call"), count(*new_records, "new record"));
    let verdict = if *has_verdict { format!("; verdict {}", verdict.as_str()) } else { String::new() };
    let page = format!("/sessions/{}", url_encode(session_id));
    // A token that was handed to the command may be a team's, and this output may be a CI log.
    let link = if setting("SIGHTLINE_TOKEN").is_some() { format!("{}{page}", client.url) } else { client.link(&page) };
    print_line(format_args!("{session_id}: {format}, {calls}, {records}{verdict}\n  {link}"))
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
    if path.metadata()?.is_file() && !is_bundle(path) {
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
                    Err(ReadError::UnknownFormat) if !is_bundle(&path) => {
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
