//! `sightline watch`.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sightline_capture::{LogReader, MAX_LINE_BYTES, ReadError, redact_value};
use sightline_collect::{Client, DataFolder, Follower, Sender, logs, plain, spool};
use sightline_model::NodeId;

const POLL: Duration = Duration::from_millis(100);
/// A command's output is taken to be whole after this much silence.
const QUIET: Duration = Duration::from_secs(2);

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
    let (texts, mut roots): (Vec<PathBuf>, Vec<PathBuf>) =
        options.paths.iter().cloned().partition(|it| is_plain(it, &options));
    ensure!(texts.is_empty() || options.paths.len() == 1, "a plain-text log has to be watched by itself");
    let (folder, client) = (DataFolder::locate()?, Client::connect()?);
    let connect = || Sender::new(client.clone(), options.repo.clone(), folder.spool());
    let sender = Arc::new(loop {
        match connect() {
            Err(error) if error.downcast_ref::<sightline_collect::Refusal>().is_none_or(|it| it.status >= 429) => {
                eprintln!("warning: {error:#}; trying again");
                std::thread::sleep(QUIET);
            }
            other => break other?,
        }
    });
    if let Some(path) = texts.first() {
        return follow_text(path, &options, &folder, &sender);
    } else if roots.is_empty() {
        roots = logs::agents_folders();
    }
    let roots: Vec<PathBuf> = roots.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
    roots
        .iter()
        .filter(|root| root.exists())
        .for_each(|root| eprintln!("Following {} for {}", root.display(), client.url));
    let _follower = Follower::start(roots, sender.clone(), folder.clone())?;
    spool::keep_draining(&folder.spool(), |delivery| sender.send(delivery, None))
}

fn is_plain(path: &Path, options: &Options) -> bool {
    let is_unknown =
        || std::fs::File::open(path).is_ok_and(|file| matches!(LogReader::open(file), Err(ReadError::UnknownFormat)));
    let is_json =
        path.extension().is_some_and(|it| ["json", "jsonl", "traj"].iter().any(|known| it.eq_ignore_ascii_case(known)));
    !path.is_dir() && (!path.is_file() || !options.pattern.is_empty() || !is_json && is_unknown())
}

/// Events go by way of the spool, so none is lost while the server is away.
fn follow_text(path: &Path, options: &Options, folder: &DataFolder, sender: &Sender) -> Result<()> {
    let (input, name): (Box<dyn Read + Send>, String) = match path == Path::new("-") {
        true => (Box::new(std::io::stdin()), jiff::Timestamp::now().to_string()),
        false => (Box::new(std::fs::File::open(path)?), path.canonicalize()?.to_string_lossy().into()),
    };
    let session = options.session.clone().unwrap_or_else(|| format!("text-{:.12}", NodeId::of(&[&name]).to_string()));
    let cwd = std::path::absolute(options.repo.as_deref().unwrap_or(Path::new(".")))?;
    let (mut reader, lines) =
        (plain::Reader::new(&options.pattern, &session, &cwd.to_string_lossy())?, lines_of(input, path.is_file()));
    eprintln!("The session is {session}");
    loop {
        let line = lines.recv_timeout(QUIET);
        let mut events = Vec::from_iter(line.as_ref().map_or_else(|_| None, |line| reader.take(line)));
        events.extend(lines.try_iter().take(1000).filter_map(|line| reader.take(&line)));
        let has_ended = line == Err(std::sync::mpsc::RecvTimeoutError::Disconnected);
        events
            .extend((has_ended || line.is_err() && !reader.is_running_a_command()).then(|| reader.finish()).flatten());
        if !events.is_empty() {
            events.iter_mut().for_each(redact_value);
            spool::write(
                &folder.spool(),
                "jsonl",
                events.iter().map(|it| format!("{it}\n")).collect::<String>().as_bytes(),
            )?;
        }
        let sent = spool::drain(&folder.spool(), |delivery| sender.send(delivery, None));
        if has_ended {
            return sent.context("the events wait in the spool");
        }
    }
}

/// A file may grow, so its end is not the end.
fn lines_of(input: Box<dyn Read + Send>, may_grow: bool) -> std::sync::mpsc::Receiver<String> {
    let (sender, lines) = std::sync::mpsc::sync_channel(1000);
    std::thread::spawn(move || {
        let (mut input, mut line) = (BufReader::new(input), Vec::new());
        while let Ok(read) = (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
            match (read, line.ends_with(b"\n") || line.len() as u64 >= MAX_LINE_BYTES || !may_grow) {
                (0, true) if line.is_empty() => return,
                (_, true) => _ = sender.send(String::from_utf8_lossy(&std::mem::take(&mut line)).trim_end().into()),
                _ => std::thread::sleep(POLL),
            }
        }
    });
    lines
}
