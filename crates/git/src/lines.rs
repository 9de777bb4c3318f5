//! Which commit last touched a line, and what that commit changed.

use crate::objects::run_with_input;
use crate::patch::{AS_PATCH, object_id, parse, unquote};
use crate::{CHECKPOINT_BRANCH, Checkout};
use sightline_model::{CommitFacts, Patch, Repository, SessionId};
use std::collections::HashSet;
use std::ops::RangeInclusive;

const COMMIT_FORMAT: &str = "--format=%x00commit%x00%H%x00%at%x00%ct%x00%s%x00%(trailers:only,unfold)%x00";
const MAX_SESSIONS_OF_A_CHECKPOINT: usize = 50;

/// A line, and where it stood in the commit that last touched it.
#[derive(Clone, Debug)]
pub struct Blamed {
    pub line: u32,
    pub source: BlamedFile,
    pub source_line: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BlamedFile {
    /// Absent for what is not committed.
    pub commit: Option<String>,
    pub path: String,
    /// The commit before that one, and the file's path in it. Absent for a new file.
    pub previous: Option<(String, String)>,
}

impl Checkout {
    /// With no `commit`, of the file on disk. `None` if git does not know the file, or it has fewer lines.
    pub fn blame(&self, commit: Option<&str>, path: &str, lines: &[RangeInclusive<u32>]) -> Option<Vec<Blamed>> {
        let ranges: Vec<String> = lines.iter().map(|it| format!("-L{},{}", it.start(), it.end())).collect();
        let mut arguments = vec!["blame", "--incremental", "--no-textconv", "--ignore-revs-file="];
        arguments.extend(ranges.iter().map(String::as_str).chain(commit).chain(["--", path]));
        let output = self.git(&arguments)?;
        let mut blamed = Vec::new();
        let mut fields = output.lines();
        while let Some(header) = fields.next() {
            let [commit, numbers @ ..] = &header.split(' ').collect::<Vec<_>>()[..] else { return None };
            let [source_line, line, count] =
                numbers.iter().map(|it| it.parse().ok()).collect::<Option<Vec<u32>>>()?[..]
            else {
                return None;
            };
            let commit = object_id(commit);
            let mut source = BlamedFile { commit, ..BlamedFile::default() };
            while source.path.is_empty() {
                match fields.next()?.split_once(' ') {
                    Some(("previous", rest)) => {
                        source.previous = rest.split_once(' ').map(|(id, path)| (id.into(), unquote(path)))
                    }
                    Some(("filename", path)) => source.path = unquote(path),
                    _ => {}
                }
            }
            blamed.extend((0..count).map(|at| Blamed {
                line: line + at,
                source: source.clone(),
                source_line: source_line + at,
            }));
        }
        blamed.sort_by_key(|it| it.line);
        Some(blamed)
    }

    /// Each commit against its first parent, in order; with paths, in those alone. They are full ids.
    pub fn patches(&self, commits: &[&str], paths: &[&str]) -> Option<Vec<Patch>> {
        let start = ["--literal-pathspecs", "diff-tree", "--stdin", "--always", "--root", "--diff-merges=first-parent"];
        let arguments = [&start[..], &AS_PATCH, &[COMMIT_FORMAT, "--"], paths].concat();
        let output = run_with_input(self.root(), &arguments, &(commits.join("\n") + "\n"))?;
        self.read_commits(&output).filter(|patches| patches.len() == commits.len())
    }

    /// Newest first.
    pub fn commits_in(&self, range: &str) -> Vec<CommitFacts> {
        let output =
            self.git(&["log", COMMIT_FORMAT, "--no-patch", "--max-count=10000", "--end-of-options", range, "--"]);
        let patches = output.and_then(|output| self.read_commits(&output)).unwrap_or_default();
        patches.into_iter().filter_map(|patch| patch.commit).collect()
    }

    fn read_commits(&self, output: &str) -> Option<Vec<Patch>> {
        let patch = |commit: &str| {
            let [id, authored, committed, subject, trailers, changes] = commit.splitn(6, '\0').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let commit = CommitFacts {
                id: id.into(),
                subject: subject.into(),
                authored: authored.parse::<i64>().ok()?.saturating_mul(1000),
                committed: committed.parse::<i64>().ok()?.saturating_mul(1000),
                named_sessions: trailers.lines().flat_map(|trailer| self.sessions_in_trailer(trailer)).collect(),
            };
            Some(Patch { commit: Some(commit), files: parse(changes) })
        };
        // Every line of a patch starts with a sign or a word.
        format!("\n{output}").split("\n\0commit\0").skip(1).map(patch).collect()
    }

    /// What is not committed, in files that git knows.
    pub fn uncommitted_patch(&self, paths: &[&str]) -> Option<Patch> {
        let arguments = [&["--literal-pathspecs", "diff-index"][..], &AS_PATCH, &["HEAD", "--"], paths].concat();
        Some(Patch { commit: None, files: parse(&self.git(&arguments)?) })
    }

    /// A trailer about a session or a thread has its id, perhaps at the end of a link. Entire's names a checkpoint.
    fn sessions_in_trailer(&self, trailer: &str) -> Vec<SessionId> {
        let Some((name, value)) = trailer.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim()))
        else {
            return Vec::new();
        };
        if name.contains("session") || name.contains("thread") {
            return value.rsplit('/').take(1).map(SessionId::from).collect();
        }
        let Some((folder, rest)) = value.split_at_checked(2).filter(|_| name == "entire-checkpoint") else {
            return Vec::new();
        };
        let session_at = |position: usize| {
            let path = format!("{folder}/{rest}/{position}/metadata.json");
            let on = |branch: &str| self.blob_ids(branch, &[&path]).pop().flatten();
            let blob = on(CHECKPOINT_BRANCH).or_else(|| on(&format!("origin/{CHECKPOINT_BRANCH}")))?;
            let metadata: serde_json::Value = serde_json::from_slice(&self.blob(&blob)?).ok()?;
            metadata["session_id"].as_str().map(SessionId::from)
        };
        (0..MAX_SESSIONS_OF_A_CHECKPOINT).map_while(session_at).collect()
    }

    /// In a commit, or else on disk.
    pub fn files_with_word(&self, commit: Option<&str>, word: &str) -> Vec<String> {
        let mut arguments = vec!["grep", "-z", "-l", "-w", "-F", "-I", "--full-name", "--no-color", "-e", word];
        arguments.extend([commit.unwrap_or("--untracked"), "--"]);
        let found = self.git(&arguments).unwrap_or_default();
        let prefix = commit.map_or(0, |commit| commit.len() + 1);
        found.split_terminator('\0').filter_map(|name| name.get(prefix..)).map(str::to_owned).collect()
    }

    /// Those that touch any of the paths and were committed since a Unix time, oldest first. Each comes with whether
    /// one of the tips has it.
    pub fn commits_touching(&self, paths: &[&str], since: Option<i64>, tips: &[String]) -> Vec<(String, bool)> {
        let since = format!("--max-age={}", since.unwrap_or(0));
        let list = |references: &[&str]| {
            let start = ["--literal-pathspecs", "rev-list", "--reverse", "--no-merges", "--full-history", &since];
            self.git(&[&start[..], references, &["--"], paths].concat()).unwrap_or_default()
        };
        let merged = list(&tips.iter().map(String::as_str).collect::<Vec<_>>());
        let all = list(&["--exclude=entire/*", "--branches", "--exclude=*/entire/*", "--remotes", "HEAD"]);
        let merged: HashSet<&str> = merged.lines().collect();
        all.lines().map(|id| (id.to_owned(), merged.contains(id))).collect()
    }
}
