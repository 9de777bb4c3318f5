//! The latest session of a checkout: among the agents' logs on this machine, and those that are stored.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sightline_collect::logs::{self, Log};
use sightline_collect::{Client, DataFolder};
use sightline_git::Checkout;
use sightline_model::{SessionSummary, Source};

use super::report::Subject;

/// The newest files and sessions that are looked at.
const MOST_TRIED: usize = 1000;

/// With when it was last active, in Unix milliseconds.
type Candidate = (i64, Subject);

pub(super) fn session_of(folder: &Path) -> Result<Subject> {
    let checkout = Checkout::holding(&std::path::absolute(folder)?).map_or_else(|| Checkout::open(folder), Ok)?;
    let logged = in_logs(checkout.root());
    let data = DataFolder::locate()?;
    // A server is started for this just when there is nothing else, and it has run before.
    let client = match Client::existing(&data)? {
        None if logged.is_none() && data.stored_token().is_some() => Some(Client::connect()?),
        existing => existing,
    };
    let stored = match client.map(|client| in_store(&client, &checkout)).transpose() {
        Err(error) if logged.is_some() => {
            eprintln!("warning: the server's sessions are left out: {error:#}");
            None
        }
        other => other?.flatten(),
    };
    let latest = logged.into_iter().chain(stored).max_by_key(|(time, _)| *time);
    latest.map(|(_, session)| session).with_context(|| {
        format!("no agent's log or stored session is about {}; name a log or a session", checkout.root().display())
    })
}

fn in_store(client: &Client, checkout: &Checkout) -> Result<Option<Candidate>> {
    let name = checkout.identity().name;
    let sessions: Vec<SessionSummary> = client.get(&format!("/api/sessions?limit={MOST_TRIED}"))?;
    let own = sessions.into_iter().find(|it| it.review.is_none() && it.repository.as_ref() == Some(&name));
    Ok(own.map(|session| (session.ended.unwrap_or_default(), Subject::Stored(session.id))))
}

fn in_logs(root: &Path) -> Option<Candidate> {
    let of_file = |file: PathBuf| {
        // Agents keep other files among their logs, and `sightline doctor` names the logs that cannot be read.
        let log = Log::all_in(&file).ok()?.into_iter().find(|log| ran_in(log, root))?;
        Some((log.written()?, Subject::InFile(file, log.listed_session().map(str::to_owned))))
    };
    logs::newest_first(&logs::agents_paths()).into_iter().take(MOST_TRIED).find_map(of_file)
}

fn ran_in(log: &Log, root: &Path) -> bool {
    let folder = || {
        let batch = log.reader().ok()?.next_batch().ok()??;
        let is_of_subagent = batch.identity.is_of_subagent();
        let source = Source { name: batch.identity.source, format: batch.identity.format, records: batch.records };
        let cwd = sightline_capture::headline(&source).cwd.filter(|_| !is_of_subagent)?;
        Path::new(&cwd).canonicalize().ok()
    };
    // A worktree or a clone inside this checkout has sessions of its own.
    let is_own = |folder: &Path| Checkout::holding(folder).is_none_or(|checkout| checkout.root() == root);
    folder().is_some_and(|folder| folder.starts_with(root) && is_own(&folder))
}
