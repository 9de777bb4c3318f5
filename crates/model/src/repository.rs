//! All that the analysis asks of a repository. It only ever reads.

use sha1::{Digest, Sha1};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A larger file is not read at all. One that is too large to parse is still searched for names up to this size.
pub const MAX_SCANNED_BYTES: u64 = 32 << 20;

/// The name of the one entry that a tree has for a submodule which was not read.
pub const ABSENT_SUBMODULE: &str = "(submodule)";

/// The blob id of each file, by its `/`-separated path.
pub type Tree = BTreeMap<String, String>;

/// The files that a segment of a session started from.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub commit: Option<String>,
    pub tree: Arc<Tree>,
}

#[derive(Clone, Debug)]
pub struct CommitInfo {
    pub id: String,
    /// Unix time of the commit.
    pub time: i64,
    /// How far back it lies from the branch that the log names, or else from HEAD; `None` off that line.
    pub distance: Option<usize>,
}

/// Where a session worked, by which its checkout is found.
pub struct Workplace<'s> {
    pub cwd: Option<&'s str>,
    pub first_edit: Option<&'s str>,
    /// The absolute paths of the files that it edited, in order, and then of those that it read. It is slow to tell.
    pub touched_paths: Box<dyn FnOnce() -> Vec<String> + 's>,
}

/// The id that git gives these bytes.
pub fn blob_id(bytes: &[u8]) -> String {
    hex::encode(Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize())
}

pub trait Repository: Sync {
    /// The folder of the checkout, with `/` separators.
    fn location(&self) -> Option<String>;

    /// The place in the checkout of a path on this machine, if a symbolic link stands between the two.
    fn path_through_links(&self, _path: &str) -> Option<String> {
        None
    }

    /// The full id of the commit that a name stands for.
    fn resolve(&self, rev: &str) -> Option<String>;

    /// The last commit before a Unix time among HEAD's ancestors, where history is at hand.
    fn commit_before(&self, _time: i64) -> Option<String> {
        None
    }

    fn tree(&self, commit: &str) -> Option<Arc<Tree>>;

    /// The files on disk that are not ignored; `blob` can read them afterwards.
    fn working_tree(&self) -> Option<Tree>;

    /// The blob id that each path has in a commit.
    fn blob_ids(&self, commit: &str, paths: &[&str]) -> Vec<Option<String>>;

    /// `None` if it is missing, or larger than `MAX_SCANNED_BYTES`.
    fn blob(&self, id: &str) -> Option<Vec<u8>>;

    /// The last few commits before a Unix time, on any branch.
    fn latest_candidates(&self, _time: i64, _branch: Option<&str>) -> Vec<CommitInfo> {
        Vec::new()
    }

    /// Commits from around a time, and on either side of each change to these paths. It reads much of the history.
    fn candidates(&self, time: Option<i64>, branch: Option<&str>, paths: &[&str]) -> Vec<CommitInfo>;

    /// Those of the paths that the repository ignores.
    fn ignored(&self, paths: &[&str]) -> Vec<String>;
}
