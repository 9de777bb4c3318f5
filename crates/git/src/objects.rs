//! The `git` program, kept from writing, fetching or running anything that the repository configures.

use sightline_model::MAX_SCANNED_BYTES;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).args([
        "--no-optional-locks",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "log.showSignature=false",
    ]);
    // A hook that calls us has these set for its own repository.
    for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(inherited);
    }
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null()).stderr(Stdio::null());
    command
}

/// Standard output, or `None` if git failed or is not installed.
pub(crate) fn run(folder: &Path, arguments: &[&str]) -> Option<String> {
    Some(String::from_utf8_lossy(&run_for_bytes(folder, arguments)?).into_owned())
}

pub(crate) fn run_for_bytes(folder: &Path, arguments: &[&str]) -> Option<Vec<u8>> {
    Some(git(folder).args(arguments).output().ok().filter(|output| output.status.success())?.stdout)
}

pub(crate) fn run_with_input(folder: &Path, arguments: &[&str], input: &str) -> Option<String> {
    let mut child = git(folder).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
    let mut stdin = child.stdin.take()?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    });
    Some(String::from_utf8_lossy(&output.ok()?.stdout).into_owned())
}

/// A running `git cat-file`, which answers one question after another.
pub(crate) struct Batch {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Batch {
    /// `mode` is `--batch` for contents, or `--batch-check` for ids alone.
    pub fn start(folder: &Path, mode: &str) -> Option<Self> {
        let mut child =
            git(folder).args(["cat-file", mode]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        Some(Self { questions: child.stdin.take()?, answers: BufReader::new(child.stdout.take()?), child })
    }

    /// The id and size of the blob that `name` stands for.
    pub fn describe(&mut self, name: &str) -> Option<(String, u64)> {
        let mut header = String::new();
        self.questions.write_all(format!("{}\n", name.replace('\n', " ")).as_bytes()).ok()?;
        self.answers.read_line(&mut header).ok()?;
        match header.trim_end().split(' ').collect::<Vec<_>>()[..] {
            [id, "blob", size] => Some((id.to_owned(), size.parse().ok()?)),
            _ => None,
        }
    }

    pub fn read(&mut self, blob: &str) -> Option<Vec<u8>> {
        let (_, size) = self.describe(blob)?;
        let mut content = (&mut self.answers).take(size + 1);
        if size > MAX_SCANNED_BYTES {
            std::io::copy(&mut content, &mut std::io::sink()).ok()?;
            return None;
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        content.read_to_end(&mut bytes).ok()?;
        bytes.pop().map(|_| bytes)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // It may already have exited, and then there is nothing to stop.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
