//! `sightline report`. A file needs no server and no database.

use super::{GateTripped, code_query, import, latest, print_line, progress, report_text};
use crate::cli::CodeOptions;
use anyhow::{Context, Result, bail, ensure};
use sightline_capture::Transcript;
use sightline_collect::Client;
use sightline_collect::logs;
use sightline_git::Checkout;
use sightline_model::Repository;
use sightline_model::text::count;
use sightline_model::{Report, SessionId, Verdict, url_encode};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    /// A log, or a stored session's id [default: the latest session in this checkout]
    #[arg(value_name = "FILE|SESSION")]
    subject: Option<PathBuf>,
    /// Which session, of a file or a database that holds several
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    code: CodeOptions,
    /// Print the whole report as JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if the verdict is this or worse
    #[arg(long, value_enum, ignore_case = true, value_name = "VERDICT")]
    fail_on: Option<Gate>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Gate {
    Red,
    Amber,
}

pub(super) enum Subject {
    /// With the session's id, where the file holds several.
    InFile(PathBuf, Option<String>),
    Stored(SessionId),
}

pub fn run(Options { subject, session, code, json, fail_on }: &Options) -> Result<()> {
    let progress = progress::spinner("Replaying the session");
    let wanted = match subject {
        Some(file) if is_a_file(file) => Subject::InFile(file.clone(), session.clone()),
        Some(id) => Subject::Stored(id.to_string_lossy().as_ref().into()),
        None => latest::session_of(code.repo.as_deref().unwrap_or(Path::new(".")))?,
    };
    let (name, report) = match wanted {
        Subject::InFile(file, session) => {
            let name = file.display().to_string();
            let analysis = analyse_file(&file, session.as_deref(), code).with_context(|| name.clone())?;
            (name, analysis.report)
        }
        Subject::Stored(id) => (id.to_string(), of_stored_session(&id, code)?),
    };
    drop(progress);
    report.warnings.iter().for_each(|warning| eprintln!("warning: {name}: {warning}"));
    // The gate holds even if the reader has gone, as `head` does.
    let printed = print_line(if *json { serde_json::to_string_pretty(&report)? } else { report_text::render(&report) });
    match (fail_on, report.assessment.verdict) {
        (Some(_), verdict @ Verdict::Red) | (Some(Gate::Amber), verdict @ Verdict::Amber) => {
            bail!(GateTripped(format!("the verdict is {}", verdict.as_str())))
        }
        _ => printed,
    }
}

/// Or else it is the id of a stored session.
pub(super) fn is_a_file(subject: &Path) -> bool {
    let name = subject.to_string_lossy();
    subject.exists() || name.contains('/') || logs::may_be_a_log(subject)
}

fn of_stored_session(id: &str, code: &CodeOptions) -> Result<Report> {
    let client = Client::connect()?;
    let session = format!("/api/sessions/{}", url_encode(id));
    let query = code_query(code)?;
    match query.is_empty() {
        true => client.get(&format!("{session}/report")),
        false => client.post(&format!("{session}/checkout?{query}"), ()),
    }
}

/// One session of a log, with what its subagents did: the one that is wanted, or else the first.
fn read_log(path: &Path, wanted: Option<&str>) -> Result<(String, Transcript, Vec<String>)> {
    if path.is_dir() {
        bail!("this is a folder; name one log, or store them all with `sightline import`");
    }
    let mut session = wanted.map(str::to_owned);
    let mut sources = Vec::new();
    let mut warnings = Vec::new();
    let mut others = BTreeSet::new();
    for log in import::logs_at(path)? {
        // A database may hold thousands, and says which each one is.
        if let Some(other) = log.listed_session().filter(|id| session.as_ref().is_some_and(|own| own != id)) {
            others.insert(other.to_owned());
            continue;
        }
        let contents = log.read()?;
        warnings.extend(contents.warnings);
        for (id, source) in contents.sessions {
            match *session.get_or_insert_with(|| id.clone()) == id {
                true => sources.push(source),
                false => _ = others.insert(id),
            }
        }
    }
    let session = session.with_context(|| format!("no usable record: {}", warnings.join("; ")))?;
    let some_others = others.iter().take(3).map(String::as_str).collect::<Vec<_>>().join(", ");
    ensure!(!sources.is_empty(), "it holds no session `{session}`; it has {}, such as {some_others}", others.len());
    if wanted.is_none() && !others.is_empty() {
        warnings.push(format!(
            "left out {}, such as {some_others}; --session picks one, and `sightline import` stores them all",
            count(others.len(), "other session")
        ));
    }
    let transcript =
        Transcript { lost_lines: sightline_capture::lost_lines(&warnings), ..sightline_capture::transcript(&sources) };
    Ok((session, transcript, warnings))
}

pub(super) fn analyse_file(path: &Path, wanted: Option<&str>, code: &CodeOptions) -> Result<sightline_trail::Analysis> {
    let (session, transcript, warnings) = read_log(path, wanted)?;
    let checkout = match &code.repo {
        Some(folder) => Some(Checkout::named(folder, sightline_code::Role::is_read)?),
        None => Checkout::of_session(sightline_trail::workplace(&transcript)),
    };
    if checkout.is_none() && code.rev.is_some() {
        bail!("--rev needs a repository, and the session's folder is not on this machine; add --repo");
    }
    let context = sightline_trail::Context {
        session_id: &session.as_str().into(),
        repository_id: &checkout.as_ref().map(Checkout::local_id).unwrap_or_default(),
        repository: checkout.as_ref().map(|checkout| checkout as &dyn Repository),
        rev: code.rev.as_deref(),
        prices: sightline_sessions::prices()?,
        ..Default::default()
    };
    let mut analysis = sightline_trail::analyse(&transcript, &context)?;
    analysis.report.warnings.splice(0..0, warnings);
    Ok(analysis)
}
