//! One module for each command. Results go to standard output; progress and warnings to standard error.

pub mod admin;
pub mod connect;
pub mod control;
pub mod doctor;
mod doctor_agents;
mod folder;
pub mod graph;
pub mod import;
mod latest;
pub mod measure;
pub mod progress;
pub mod query;
pub mod report;
mod report_text;
pub mod review;
mod saving;
pub mod serve;
mod terminal;
pub mod watch;
pub mod why;

use crate::cli::CodeOptions;
use sightline_model::url_encode;
use std::io::Write;

/// Standard output could not be written to.
#[derive(Debug)]
pub struct Stdout(pub std::io::Error);

impl std::fmt::Display for Stdout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cannot write to standard output: {}", self.0)
    }
}

impl std::error::Error for Stdout {}

/// The job was done, and what `--fail-on` asked to be told of was found. The exit code is 1.
#[derive(Debug)]
pub struct GateTripped(pub String);

impl std::fmt::Display for GateTripped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for GateTripped {}

/// Unlike `println!`, this does not panic when the reader has gone.
pub fn print_line(line: impl std::fmt::Display) -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout(), "{line}").map_err(Stdout)?)
}

/// Enter means yes. With nobody at a terminal, the answer is no.
#[cfg(feature = "conda")]
pub fn confirm(question: &str) -> anyhow::Result<bool> {
    use std::io::IsTerminal;

    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return Ok(false);
    }
    eprint!("{question} [Y/n] ");
    let mut answer = String::new();
    let has_answered = std::io::stdin().read_line(&mut answer)? > 0;
    Ok(has_answered && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}

/// `--repo` and `--rev` as a query string. The server has another working directory, so the path is made absolute.
fn code_query(code: &CodeOptions) -> anyhow::Result<String> {
    let repo = code.repo.as_ref().map(std::path::absolute).transpose()?;
    let repo = repo.map(|repo| format!("repo={}", url_encode(&repo.to_string_lossy())));
    Ok(repo
        .into_iter()
        .chain(code.rev.as_ref().map(|rev| format!("rev={}", url_encode(rev))))
        .collect::<Vec<_>>()
        .join("&"))
}
