//! `sightline watch`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sightline_capture::{LogReader, redact_value};
use sightline_collect::{Client, DataFolder, Follower, Roots, Sender, logs, plain};
use sightline_model::NodeId;

const POLL: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Options {
    /// Logs, folders of logs, a plain-text log, or - for standard input [default: the agents' own folders]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A clone to use in place of the folders that the sessions name
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// For plain text: KIND=REGEX, where KIND is what a matching line means; may be repeated
    #[arg(long)]
    pattern: Vec<String>,
    /// For plain text: the session's id [default: made from the file's path, or the time]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

pub fn run(options: Options) -> Result<()> {
    crate::service::log::start();
    plain::Reader::new(&options.pattern, "", "")?;
    for path in options.paths.iter().filter(|path| *path != Path::new("-")) {
        path.metadata().with_context(|| path.display().to_string())?;
    }
    let (texts, roots): (Vec<PathBuf>, Vec<PathBuf>) =
        options.paths.iter().cloned().partition(|it| is_plain(it, &options));
    ensure!(texts.is_empty() || options.paths.len() == 1, "a plain-text log has to be watched by itself");
    let folder = DataFolder::locate()?;
    let client = Client::connect()?;
    let connect = || Sender::new(client.clone(), options.repo.clone(), folder.spool());
    let sender = Arc::new(loop {
        match connect() {
            Err(error) if error.downcast_ref::<sightline_collect::Refusal>().is_none_or(|it| it.status >= 429) => {
                eprintln!("warning: {error:#}; trying again");
                std::thread::sleep(RETRY);
            }
            other => break other?,
        }
    });
    if let Some(path) = texts.first() {
        return follow_text(path, &options, &folder, &sender);
    }
    let named: Vec<PathBuf> = roots.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
    if named.is_empty() {
        let found = logs::places().into_iter().filter(|place| !place.paths.is_empty());
        found.for_each(|place| eprintln!("Following the logs of {} for {}", place.agent, client.url));
    }
    named.iter().for_each(|root| eprintln!("Following {} for {}", root.display(), client.url));
    let roots: Roots = Box::new(move || if named.is_empty() { logs::agents_paths() } else { named.clone() });
    let _follower = Follower::start(roots, sender.clone(), folder.clone())?;
    folder.spool().keep_draining(|delivery| sender.send(delivery, None))
}

fn is_plain(path: &Path, options: &Options) -> bool {
    let is_unknown =
        || std::fs::File::open(path).is_ok_and(|file| LogReader::open(file).is_err_and(|it| it.is_no_log()));
    !path.is_dir() && (!path.is_file() || !options.pattern.is_empty() || !logs::may_be_a_log(path) && is_unknown())
}

/// Events go by way of the spool, so none is lost while the server is away.
fn follow_text(path: &Path, options: &Options, folder: &DataFolder, sender: &Sender) -> Result<()> {
    let (lines, name) = if path.is_file() {
        (plain::lines_of_file(path.into()), path.canonicalize()?.to_string_lossy().into())
    } else if path == Path::new("-") {
        (plain::lines_of_stream(std::io::stdin()), jiff::Timestamp::now().to_string())
    } else {
        (plain::lines_of_stream(std::fs::File::open(path)?), jiff::Timestamp::now().to_string())
    };
    let session = options.session.clone().unwrap_or_else(|| format!("text-{:.12}", NodeId::of(&[&name]).to_string()));
    let cwd = std::path::absolute(options.repo.as_deref().unwrap_or(Path::new(".")))?;
    let reader = plain::Reader::new(&options.pattern, &session, &cwd.to_string_lossy())?;
    let mut reader = if path.is_file() { reader } else { reader.unrepeatable() };
    let mut has_steps = false;
    let mut latest_line = Instant::now();
    eprintln!("The session is {session}");
    loop {
        let first = lines.recv_timeout(POLL);
        let has_ended = matches!(first, Err(RecvTimeoutError::Disconnected));
        let mut events = Vec::new();
        for line in first.into_iter().chain(lines.try_iter().take(1000)) {
            latest_line = Instant::now();
            events.extend(reader.take(line));
        }
        if has_ended || latest_line.elapsed() >= reader.patience() {
            events.extend(reader.step_so_far());
        }
        if !events.is_empty() {
            has_steps = true;
            events.iter_mut().for_each(redact_value);
            let text: String = events.iter().map(|it| format!("{it}\n")).collect();
            folder.spool().write("jsonl", text.as_bytes())?;
        }
        let sent = folder.spool().drain(|delivery| sender.send(delivery, None));
        if has_ended {
            ensure!(has_steps, "no line matched a pattern, so nothing was stored; see --pattern");
            return sent.context("the events wait in the spool");
        }
    }
}
