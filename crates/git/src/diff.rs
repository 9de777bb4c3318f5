//! What differs between a commit and another, or the files on disk, as git itself sees it.

use crate::Checkout;
use crate::objects::run;
use sightline_model::MAX_SCANNED_BYTES;
use sightline_model::Repository;
use std::collections::HashMap;
use std::ops::Range;

#[derive(Debug)]
pub struct Difference {
    pub old: Option<Version>,
    pub new: Option<Version>,
    /// Lines removed, and the lines added in their place, counted from 0. Empty for what git takes to be binary.
    pub edits: Vec<(Range<usize>, Range<usize>)>,
}

#[derive(Clone, Debug)]
pub struct Version {
    pub path: String,
    /// `100644`, `100755`, `120000` for a link, or `160000` for a submodule.
    pub mode: String,
    /// Absent for a file that is only on disk.
    pub blob: Option<String>,
}

impl Checkout {
    pub fn merge_base(&self, a: &str, b: &str) -> Option<String> {
        Some(run(self.root(), &["merge-base", "--end-of-options", a, b])?.trim().to_owned())
    }

    /// The id and subject of each commit in a range, newest first; with paths, of those that touch them.
    pub fn log(&self, range: &str, limit: usize, paths: &[&str]) -> Vec<(String, String)> {
        let limit = format!("--max-count={limit}");
        let start = ["--literal-pathspecs", "log", "--format=%H %s", &limit, "--end-of-options", range, "--"];
        let output = run(self.root(), &[&start, paths].concat()).unwrap_or_default();
        output
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(id, subject)| (id.into(), subject.into()))
            .collect()
    }

    /// With no `head`, up to the working tree, new files included. Both are full commit ids.
    pub fn differences(&self, base: &str, head: Option<&str>) -> Option<Vec<Difference>> {
        // Plumbing, which neither refreshes the index nor heeds the user's taste in diffs.
        let mut arguments = vec![if head.is_some() { "diff-tree" } else { "diff-index" }];
        arguments.extend("-r -z --raw --patch -U0 -M --no-abbrev --no-ext-diff --no-textconv".split(' '));
        arguments.extend([base].into_iter().chain(head).chain(["--"]));
        let output = run(self.root(), &arguments)?;
        let (mut rest, mut differences) = (output.as_str(), Vec::new());
        while rest.starts_with(':') {
            let mut field = || rest.split_once('\0').map(|(field, after)| (field, rest = after).0);
            let [old_mode, new_mode, old_blob, new_blob, status] = field()?[1..].split(' ').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let old_path = field()?;
            let new_path = if status.starts_with('R') { field()? } else { old_path };
            let version = |path: &str, mode: &str, blob: &str| {
                let blob = Some(blob.to_owned()).filter(|id| id.bytes().any(|digit| digit != b'0'));
                (mode != "000000").then(|| Version { path: path.into(), mode: mode.into(), blob })
            };
            let (old, new) = (version(old_path, old_mode, old_blob), version(new_path, new_mode, new_blob));
            differences.push(Difference { old, new, edits: Vec::new() });
        }
        let mut edits = edits_by_path(rest);
        for difference in &mut differences {
            let path = &difference.new.as_ref().or(difference.old.as_ref())?.path;
            difference.edits = edits.remove(path).unwrap_or_default();
        }
        if head.is_none() {
            let untracked = run(self.root(), &["ls-files", "-z", "--others", "--exclude-standard"])?;
            for path in untracked.split('\0').filter(|path| !path.is_empty() && !path.ends_with('/')) {
                let mode = if self.root().join(path).is_symlink() { "120000" } else { "100644" };
                let new = Some(Version { path: path.into(), mode: mode.into(), blob: None });
                // A file that has left the index and is still on disk was not deleted.
                match differences
                    .iter_mut()
                    .find(|it| it.new.is_none() && it.old.as_ref().is_some_and(|it| it.path == path))
                {
                    Some(deleted) => (deleted.new, deleted.edits) = (new, Vec::new()),
                    None => differences.push(Difference { old: None, new, edits: Vec::new() }),
                }
            }
        }
        Some(differences)
    }

    /// `None` for a link, a submodule, and a file that is too large or cannot be read.
    pub fn read(&self, version: &Version) -> Option<Vec<u8>> {
        match &version.blob {
            _ if !version.mode.starts_with("100") => None,
            Some(blob) => self.blob(blob),
            None => {
                let path = self.root().join(&version.path);
                path.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_SCANNED_BYTES)?;
                std::fs::read(path).ok()
            }
        }
    }
}

type Edits = Vec<(Range<usize>, Range<usize>)>;

/// With no context, every line of content starts with a sign, so none can pass for a header.
fn edits_by_path(patch: &str) -> HashMap<String, Edits> {
    let (mut edits, mut path, mut is_in_header) = (HashMap::<String, Edits>::new(), String::new(), true);
    for line in patch.split('\n') {
        if line.starts_with("diff --git ") {
            is_in_header = true;
        } else if let Some(ranges) = line.strip_prefix("@@ -") {
            is_in_header = false;
            let mut ranges = ranges.split(' ').map(|it| range(it.trim_start_matches('+')));
            edits.entry(path.clone()).or_default().extend(ranges.next().flatten().zip(ranges.next().flatten()));
        } else if is_in_header
            && let Some(name) = line.strip_prefix("--- ").or(line.strip_prefix("+++ "))
            && name != "/dev/null"
        {
            path = unquote(name.trim_end_matches('\t')).get(2..).unwrap_or_default().to_owned();
        }
    }
    edits
}

fn range(written: &str) -> Option<Range<usize>> {
    let (start, length) = written.split_once(',').unwrap_or((written, "1"));
    let (start, length): (usize, usize) = (start.parse().ok()?, length.parse().ok()?);
    // An empty range is named by the line before it.
    let start = if length == 0 { start } else { start.checked_sub(1)? };
    Some(start..start + length)
}

fn unquote(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else { return name.into() };
    let (mut bytes, mut plain) = (inner.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        plain.push(match if byte == b'\\' { bytes.next() } else { None } {
            Some(first @ b'0'..=b'3') => bytes.by_ref().take(2).fold(first - b'0', |sum, digit| sum << 3 | digit & 7),
            Some(letter) => b"abtnvfr".iter().position(|it| *it == letter).map_or(letter, |at| 7 + at as u8),
            None => byte,
        });
    }
    String::from_utf8_lossy(&plain).into_owned()
}
