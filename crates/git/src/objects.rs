//! The `git` program, kept from writing, fetching or running anything that the repository configures.

use parking_lot::Mutex;
use sightline_model::MAX_SCANNED_BYTES;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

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

/// Idle readers of one repository's objects. One that is used again has its packs open, and has unpacked much of what
/// later versions are made from.
#[derive(Default)]
pub(crate) struct Readers {
    of_contents: Mutex<Vec<Batch>>,
    of_ids: Mutex<Vec<Batch>>,
}

impl Readers {
    pub fn content(&self, folder: &Path, blob: &str) -> Option<Vec<u8>> {
        ask(&self.of_contents, folder, "--batch", |batch| batch.read(blob))
    }

    pub fn blob_id(&self, folder: &Path, commit: &str, path: &str) -> Option<String> {
        let name = format!("{commit}:{path}");
        ask(&self.of_ids, folder, "--batch-check", |batch| batch.describe(&name)).map(|(id, _)| id)
    }
}

/// Each thread borrows a reader of its own. One that finds nothing is believed if it is new, or still sound.
fn ask<T>(
    idle: &Mutex<Vec<Batch>>,
    folder: &Path,
    mode: &str,
    question: impl Fn(&mut Batch) -> Option<T>,
) -> Option<T> {
    loop {
        let used = idle.lock().pop();
        let is_new = used.is_none();
        let mut batch = used.or_else(|| Batch::start(folder, mode))?;
        let answer = question(&mut batch);
        if answer.is_some() || is_new || batch.is_running_in(folder) {
            idle.lock().push(batch);
            return answer;
        }
    }
}

/// No other folder can get this number while a program is running in it.
fn inode(folder: &Path) -> Option<u64> {
    Some(folder.metadata().ok()?.ino())
}

/// A running `git cat-file`, which answers one question after another.
struct Batch {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
    folder_inode: u64,
}

impl Batch {
    /// `mode` is `--batch` for contents, or `--batch-check` for ids alone.
    fn start(folder: &Path, mode: &str) -> Option<Self> {
        let folder_inode = inode(folder)?;
        let mut child =
            git(folder).args(["cat-file", mode]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let answers = BufReader::with_capacity(PIPE_BYTES, child.stdout.take()?);
        Some(Self { questions: child.stdin.take()?, answers, child, folder_inode })
    }

    /// The folder may have been replaced by another of the same name.
    fn is_running_in(&mut self, folder: &Path) -> bool {
        inode(folder) == Some(self.folder_inode) && matches!(self.child.try_wait(), Ok(None))
    }

    /// The id and size of the blob that `name` stands for.
    fn describe(&mut self, name: &str) -> Option<(String, u64)> {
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
        assert_eq!(readers.content(&folder, &blob).unwrap(), b"before");

        std::fs::remove_dir_all(&folder).unwrap();
        let blob = repository_with(&folder, "after");
        assert_eq!(readers.content(&folder, &blob).unwrap(), b"after");
    }

    #[test]
    fn a_reader_that_has_died_gives_way_and_one_that_finds_nothing_stays() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("shop");
        let readers = Readers::default();
        let blob = repository_with(&folder, "text");
        let processes = || readers.of_contents.lock().iter().map(|it| it.child.id()).collect::<Vec<_>>();
        readers.content(&folder, &blob).unwrap();
        let first = processes();
        assert_eq!(readers.content(&folder, &"0".repeat(40)), None);
        assert_eq!(processes(), first);

        let mut idle = readers.of_contents.lock();
        idle[0].child.kill().unwrap();
        idle[0].child.wait().unwrap();
        drop(idle);
        assert_eq!(readers.content(&folder, &blob).unwrap(), b"text");
    }
}
