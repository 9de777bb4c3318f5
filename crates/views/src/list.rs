//! The list of sessions, and how far the following of logs has come.

use std::path::PathBuf;

use serde_json::json;
use sightline_model::page::{Block, Label, Page};
use sightline_model::text::count;
use sightline_model::{SessionSummary, Verdict};
use sightline_query::{Reader, Result};

use crate::Address;
use crate::blocks::*;

const PER_PAGE: u32 = 50;

pub struct Following {
    pub done: usize,
    /// The logs that have been found and not yet read, with when each was written, newest first.
    pub waiting: Vec<(PathBuf, i64)>,
    pub faults: Vec<(PathBuf, String)>,
    pub is_remembered: bool,
}

pub(crate) fn discover_button(text: &str, is_wanted: bool) -> Block {
    post("/api/forms/discover", json!({"wanted": is_wanted}), Vec::new(), text)
}

pub fn list(reader: &Reader, address: &Address, following: Option<Following>) -> Result<Page> {
    let skipped: u32 = address.parsed("skip").unwrap_or(0);
    let mut found = reader.wait(reader.list(skipped, PER_PAGE + 1))?;
    let has_more = found.len() > PER_PAGE as usize;
    found.truncate(PER_PAGE as usize);
    let mut blocks = following.as_ref().map(progress).unwrap_or_default();
    let totals = reader.wait(reader.totals())?;
    if totals.waiting > 1 {
        let done = totals.sessions - totals.waiting;
        blocks.push(aside(format!("Working out verdicts, newest first: {done} of {}.", totals.sessions)));
    }
    if found.is_empty() && skipped == 0 {
        blocks.push(first_steps(!reader.access().is_team && following.is_none()));
    } else {
        blocks.push(table(&["Verdict", "Task", "Repository", "Agent", "Time"], found.into_iter().map(row)));
        let newer =
            (skipped > 0).then(|| button("Newer", address.with("skip", skipped.saturating_sub(PER_PAGE)), false));
        let older = has_more.then(|| button("Older", address.with("skip", skipped + PER_PAGE), false));
        blocks.push(buttons(newer.into_iter().chain(older)));
    }
    Ok(Page { title: "Sessions".into(), blocks, drawing: None })
}

fn progress(Following { done, waiting, faults, .. }: &Following) -> Vec<Block> {
    let status = match waiting.len() {
        0 => format!("Following the agents' logs; {} read.", count(*done, "log")),
        left => format!("Reading the agents' logs, newest first: {done} of {}.", done + left),
    };
    let name = |path: &PathBuf| label(path.display().to_string());
    let queue = waiting.iter().map(|(path, written)| vec![name(path), muted("").time(Some(*written))]);
    let failed = faults.iter().map(|(path, cause)| vec![name(path), muted(cause)]);
    let folds = [
        fold(format!("{} found and waiting", count(waiting.len(), "log")), false, rows(queue, 200)),
        fold(format!("{} could not be read", count(faults.len(), "log")), false, rows(failed, 200)),
    ];
    [aside(status)].into_iter().chain(folds.into_iter().flatten()).collect()
}

fn row(session: SessionSummary) -> Vec<Vec<Label>> {
    let steps = session.counts.map(|_| count(session.steps, "step"));
    let headlines = session.counts.iter().filter(|_| session.review.is_none()).flat_map(|counts| counts.headlines());
    let facts = steps.into_iter().chain(headlines.map(|(strong, rest, _)| format!("{strong} {rest}")));
    let facts = facts.chain(session.spending.usage.brief());
    let standing = match (session.counts, &session.error) {
        (_, Some(_)) => verdict(Verdict::Red).class("red").title("Its analysis failed"),
        _ if let Some(review) = session.review => label(format!("Review {review}")).href(format!("/reviews/{review}")),
        (Some(counts), None) => session_verdict(counts),
        (None, None) => muted("Analysing…"),
    };
    let standing = if session.error.is_some() { Label { text: "Set aside".into(), ..standing } } else { standing };
    let subject = label(&session.title).class("subject").href(Address::of_session(&session.id));
    vec![
        vec![standing],
        vec![subject, muted(session.error.clone().unwrap_or_else(|| facts.collect::<Vec<_>>().join(" · ")))],
        vec![label(session.repository.unwrap_or_default())],
        vec![muted(session.format)],
        vec![muted("").time(session.started.or(session.ended))],
    ]
}

fn first_steps(can_discover: bool) -> Block {
    let blocks = [
        Some(heading(2, "No sessions yet")),
        can_discover.then(|| {
            line(label("Sightline can read the logs that coding agents keep on this machine, and follow new ones."))
        }),
        can_discover.then(|| discover_button("Find my agents' sessions", true)),
        Some(line(label("To bring in one log, drop it here or import it. To see an agent as it works, connect it."))),
        plain("sightline import SESSION.jsonl\nsightline connect claude-code --write"),
        Some(line(label(
            "If the session ran on another machine, add `--repo DIR` with a clone, so that callers can be found.",
        ))),
        Some(line(label("To watch an example first, run `sightline demo`."))),
    ];
    Block::Group("empty".into(), String::new(), blocks.into_iter().flatten().collect())
}
