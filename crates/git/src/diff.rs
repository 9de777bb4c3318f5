//! What differs between a commit and another, or the files on disk, as git itself sees it.

use crate::Checkout;
use crate::objects::run;
use crate::patch::{AS_PATCH, object_id, parse};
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

    /// A commit's first parent; for one that has none, the empty tree.
    pub fn parent_or_nothing(&self, commit: &str) -> Option<String> {
        let empty_tree = || Some(run(self.root(), &["hash-object", "-t", "tree", "/dev/null"])?.trim().to_owned());
        self.resolve(&format!("{commit}^")).or_else(empty_tree)
    }

    /// With no `head`, up to the working tree, new files included. Both are full commit ids.
    pub fn differences(&self, base: &str, head: Option<&str>) -> Option<Vec<Difference>> {
        // Plumbing, which neither refreshes the index nor heeds the user's taste in diffs.
        let mut arguments = vec![if head.is_some() { "diff-tree" } else { "diff-index" }];
        arguments.extend(["-z", "--raw", "--no-abbrev"].into_iter().chain(AS_PATCH));
        arguments.extend([base].into_iter().chain(head).chain(["--"]));
        let output = run(self.root(), &arguments)?;
        let mut rest = output.as_str();
        let mut differences = Vec::new();
        while rest.starts_with(':') {
            let mut field = || rest.split_once('\0').map(|(field, after)| (field, rest = after).0);
            let [old_mode, new_mode, old_blob, new_blob, status] = field()?[1..].split(' ').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let old_path = field()?;
            let new_path = if status.starts_with('R') { field()? } else { old_path };
            let version = |path: &str, mode: &str, blob: &str| {
                (mode != "000000").then(|| Version { path: path.into(), mode: mode.into(), blob: object_id(blob) })
            };
            let old = version(old_path, old_mode, old_blob);
            let new = version(new_path, new_mode, new_blob);
            differences.push(Difference { old, new, edits: Vec::new() });
        }
        let mut edits = edits_by_path(rest.trim_start_matches('\0'));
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

fn edits_by_path(patch: &str) -> HashMap<String, Edits> {
    let range = |first: u32, lines: &[String]| first as usize - 1..first as usize - 1 + lines.len();
    let mut edits = HashMap::<_, Vec<_>>::new();
    for file in parse(patch) {
        let ranges = file.hunks.iter().map(|it| (range(it.old_start, &it.removed), range(it.new_start, &it.added)));
        edits.entry(file.path).or_default().extend(ranges);
    }
    edits
}
