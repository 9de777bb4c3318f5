//! `sightline import`.

use super::{code_query, print_line, progress};
use crate::cli::CodeOptions;
use anyhow::{Context, Result, bail, ensure};
use sightline_capture::{ReadError, Whereabouts};
use sightline_collect::logs::Log;
use sightline_collect::{Client, Delivery, Refusal, check_scope, setting};
use sightline_git::{CHECKPOINT_BRANCH, Checkout};
use sightline_model::text::count;
use sightline_model::{About, Imported, Person, Report, url_encode};
use sightline_sessions::Bundle;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub fn run(paths: &[PathBuf], code: &CodeOptions, as_json: bool) -> Result<()> {
    let mut logs = match &code.repo {
        Some(folder) if paths.is_empty() => kept_in_git(folder)?,
        _ => Vec::new(),
    };
    let mut failures = Vec::new();
    for path in paths {
        let found = if path.is_dir() { logs_in(path, &mut failures) } else { logs_at(path) };
        match found {
            Ok(found) => logs.extend(found),
            Err(error) => failures.push(error.context(path.display().to_string())),
        }
    }
    if !logs.is_empty() {
        let client = Client::connect()?;
        let about: About = client.get("/api/about")?;
        let progress = progress::bar("Importing", logs.len());
        for log in progress.wrap_iter(logs.into_iter()) {
            let sent = match client.is_elsewhere(&about) {
                true => send_with_code(&client, &about.you, &log, code),
                false => send(&client, &log, code_query(code)?),
            };
            match sent {
                Ok(sessions) => progress
                    .suspend(|| sessions.iter().try_for_each(|session| announce(&client, &log, session, as_json)))?,
                Err(error) => failures.push(error.context(log.to_string())),
            }
        }
    }
    let last = failures.pop();
    failures.iter().for_each(|error| eprintln!("sightline: {error:#}"));
    last.map_or(Ok(()), Err)
}

/// With whether its verdict is known.
type Stored = (Imported, bool);

fn send(client: &Client, log: &Log, mut query: String) -> Result<Vec<Stored>> {
    let Whereabouts { id, parent, cwd } = &log.whereabouts;
    for (name, value) in [("id", id), ("parent", parent), ("cwd", cwd)] {
        query.extend(value.as_ref().map(|value| format!("&{name}={}", url_encode(value))));
    }
    for batch in log.side_files()? {
        client.post_json::<Vec<String>>("/api/records", &Delivery::of(vec![batch]))?;
    }
    let sessions: Vec<Imported> = client.post_stream(&format!("/api/import?{query}"), log.content()?)?;
    Ok(sessions.into_iter().map(|session| (session, true)).collect())
}

/// For a server that cannot read this machine's checkouts.
fn send_with_code(client: &Client, holder: &Person, log: &Log, code: &CodeOptions) -> Result<Vec<Stored>> {
    let named =
        code.repo.as_deref().map(|folder| Checkout::named(folder, sightline_code::Role::is_read)).transpose()?;
    // The server explains what cannot be read.
    let contents = log.can_be_read_again().then(|| log.read().ok()).flatten().unwrap_or_default();
    let mut checkouts = Vec::new();
    for (id, source) in contents.sessions {
        let found = named
            .is_none()
            .then(|| Checkout::of_session(sightline_trail::workplace(&sightline_capture::transcript(&[source]))))
            .flatten();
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
            Err(error) if error.downcast_ref::<Refusal>().is_some_and(|it| it.status == 403) => *has_verdict = false,
            Err(error) => {
                eprintln!("warning: {} is stored, but has no verdict: {error:#}", session.session_id);
                *has_verdict = false;
            }
        }
    }
    Ok(sessions)
}

fn is_bundle(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(Bundle::PROBE_BYTES).read_to_end(&mut start)).is_ok()
        && Bundle::is_one(&start)
}

fn announce(client: &Client, log: &Log, (session, has_verdict): &Stored, as_json: bool) -> Result<()> {
    let Imported { session_id, format, tool_calls, new_records, verdict, warnings } = session;
    warnings.iter().for_each(|warning| eprintln!("warning: {log}: {warning}"));
    if as_json {
        return print_line(serde_json::json!({"session_id": session_id, "format": format, "tool_calls": tool_calls}));
    }
    let calls = count(*tool_calls, "tool call");
    let records = count(*new_records, "new record");
    let verdict = if *has_verdict { format!("; verdict {}", verdict.as_str()) } else { String::new() };
    let page = format!("/sessions/{}", url_encode(session_id));
    // A token that was handed to the command may be a team's, and this output may be a CI log.
    let link = if setting("SIGHTLINE_TOKEN").is_some() { format!("{}{page}", client.url) } else { client.link(&page) };
    print_line(format_args!("{session_id}: {format}, {calls}, {records}{verdict}\n  {link}"))
}

fn kept_in_git(folder: &Path) -> Result<Vec<Log>> {
    let logs: Vec<Log> = Checkout::open(folder)?.kept_logs().into_iter().map(Log::from).collect();
    ensure!(
        !logs.is_empty(),
        "{} has no logs on a branch `{CHECKPOINT_BRANCH}`; fetch that branch, or name the logs to import",
        folder.display()
    );
    eprintln!("Importing {} from `{CHECKPOINT_BRANCH}`, newest first", count(logs.len(), "log"));
    Ok(logs)
}

/// The logs in a database; or a file, with those of its subagents.
pub(super) fn logs_at(file: &Path) -> Result<Vec<Log>> {
    let is_plain_file = file.metadata()?.is_file() && !is_bundle(file);
    let mut logs = Log::all_in(file)?;
    match &logs[..] {
        [] => bail!("no session in this database"),
        [log] if is_plain_file => logs.extend(log.subagents()?),
        _ => {}
    }
    Ok(logs)
}

/// A file that cannot be read adds to `failures`, and does not keep the others back.
fn logs_in(root: &Path, failures: &mut Vec<anyhow::Error>) -> Result<Vec<Log>> {
    let mut files = Vec::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))? {
            let (path, kind) = entry.and_then(|entry| Ok((entry.path(), entry.file_type()?)))?;
            if kind.is_dir() && !path.ends_with(".git") {
                folders.push(path);
            } else if path.is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    let mut logs = Vec::new();
    for file in files {
        match logs_of_file(&file) {
            Ok(found) => logs.extend(found),
            Err(error) => failures.push(error.context(file.display().to_string())),
        }
    }
    ensure!(
        !logs.is_empty(),
        "no session log in this folder; the formats are {}",
        sightline_capture::format_names().join(", ")
    );
    Ok(logs)
}

/// What is no log is passed over with a warning.
fn logs_of_file(file: &Path) -> Result<Vec<Log>> {
    let probed = Log::all_in(file).and_then(|logs| logs.first().map(Log::reader).transpose().map(|_| logs));
    match probed {
        Err(_) if is_bundle(file) => Ok(vec![Log::of_file(file)]),
        Err(error) if error.downcast_ref().is_some_and(ReadError::is_no_log) => {
            eprintln!("warning: {}: passed over, as it is in no known format", file.display());
            Ok(Vec::new())
        }
        other => other,
    }
}
