//! Where a checkout stands now, and how a piece of code got there.

use crate::Checkout;
use std::path::PathBuf;

fn paths(listing: Option<String>) -> Vec<String> {
    listing.unwrap_or_default().split('\0').filter(|path| !path.is_empty()).map(str::to_owned).collect()
}

impl Checkout {
    /// Where this worktree keeps its HEAD and index.
    pub fn git_folder(&self) -> Option<PathBuf> {
        Some(self.git(&["rev-parse", "--absolute-git-dir"])?.trim_end_matches('\n').into())
    }

    /// False for a bare clone, and for one of which little or nothing has been checked out.
    pub fn has_files(&self) -> bool {
        let in_index = paths(self.git(&["ls-files", "-z"])).len();
        let in_head = paths(self.git(&["ls-tree", "-r", "-z", "--name-only", "HEAD"])).len();
        in_index > 0 && 2 * in_index >= in_head
    }

    pub fn branch(&self) -> Option<String> {
        Some(self.git(&["symbolic-ref", "--short", "--quiet", "HEAD"])?.trim().to_owned())
    }

    /// The files that may differ from HEAD, new ones included.
    pub fn dirty_paths(&self) -> Vec<String> {
        let changed = paths(self.git(&["diff-index", "-z", "--name-only", "--ignore-submodules", "HEAD", "--"]));
        [changed, paths(self.git(&["ls-files", "-z", "--others", "--exclude-standard"]))].concat()
    }

    /// Differs whenever a file that is not as HEAD has it is written.
    pub fn dirty_state(&self) -> String {
        let state = |path: String| {
            let written = self.root().join(&path).symlink_metadata().and_then(|it| Ok((it.len(), it.modified()?)));
            format!("{path} {:?}\n", written.ok())
        };
        self.dirty_paths().into_iter().map(state).collect()
    }

    /// Both are full commit ids.
    pub fn paths_between(&self, old: &str, new: &str) -> Vec<String> {
        paths(self.git(&["diff-tree", "-r", "-z", "--name-only", old, new, "--"]))
    }

    /// Whether HEAD last moved because of a commit, and not to other code.
    pub fn has_just_committed(&self) -> bool {
        self.git(&["reflog", "-1", "--format=%gs"])
            .is_some_and(|cause| cause.starts_with("commit") && !cause.starts_with("commit (merge"))
    }

    /// The commits up to `commit` that changed these lines of it: id, Unix time, author and subject.
    pub fn history_of_lines(
        &self,
        commit: &str,
        path: &str,
        (first, last): (u32, u32),
    ) -> Vec<(String, i64, String, String)> {
        let lines = format!("-L{first},{last}:{path}");
        let arguments = [
            "log",
            "--max-count=10",
            "--no-patch",
            "--no-ext-diff",
            "--no-textconv",
            "--format=%H%x00%ct%x00%an%x00%s",
            &lines,
            "--end-of-options",
            commit,
        ];
        let entry = |line: &str| {
            let [id, time, author, subject] = line.split('\0').collect::<Vec<_>>()[..] else { return None };
            Some((id.to_owned(), time.parse().ok()?, author.to_owned(), subject.to_owned()))
        };
        self.git(&arguments).unwrap_or_default().lines().filter_map(entry).collect()
    }
}
