//! The `git` program, kept from writing, fetching or running anything that the repository configures.

use parking_lot::Mutex;
use sightline_model::MAX_SCANNED_BYTES;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;

const PIPE_BYTES: usize = 64 << 10;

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

/// Idle readers of one repository's files. One that is used again has its packs open, and has unpacked much of what
/// later versions are made from.
#[derive(Default)]
pub struct Readers(Mutex<Vec<Batch>>);

impl Readers {
    /// A reader that was started before `trusted_since` is not believed if it finds nothing: its folder may have
    /// been replaced.
    pub(crate) fn read(&self, folder: &Path, blob: &str, trusted_since: Instant) -> Option<Vec<u8>> {
        loop {
            let idle = self.0.lock().pop();
            let mut batch = idle.or_else(|| Batch::start(folder, "--batch"))?;
            let content = batch.read(blob);
            if content.is_some() || batch.started >= trusted_since {
                self.0.lock().push(batch);
                return content;
            }
        }
    }
}

/// A running `git cat-file`, which answers one question after another.
pub(crate) struct Batch {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
    started: Instant,
}

impl Batch {
    /// `mode` is `--batch` for contents, or `--batch-check` for ids alone.
    pub fn start(folder: &Path, mode: &str) -> Option<Self> {
        let mut child =
            git(folder).args(["cat-file", mode]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let answers = BufReader::with_capacity(PIPE_BYTES, child.stdout.take()?);
        Some(Self { questions: child.stdin.take()?, answers, child, started: Instant::now() })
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

    fn read(&mut self, blob: &str) -> Option<Vec<u8>> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn repository_with(folder: &Path, text: &str) -> String {
        std::fs::create_dir(folder).unwrap();
        run(folder, &["init"]).unwrap();
        run_with_input(folder, &["hash-object", "-w", "--stdin"], text).unwrap().trim().to_owned()
    }

    #[test]
    fn a_reader_whose_folder_was_replaced_gives_way_to_a_new_one() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("shop");
        let readers = Readers::default();
        let blob = repository_with(&folder, "before");
        assert_eq!(readers.read(&folder, &blob, Instant::now()).unwrap(), b"before");

        std::fs::remove_dir_all(&folder).unwrap();
        let blob = repository_with(&folder, "after");
        assert_eq!(readers.read(&folder, &blob, Instant::now()).unwrap(), b"after");
    }
}
