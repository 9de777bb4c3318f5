//! Read-only access to a checkout: git's objects through the `git` program, and the files on disk.

mod branches;
mod checkout;
mod checkpoints;
mod diff;
mod folder;
mod history;
mod lines;
mod objects;
mod patch;
mod status;
mod submodules;
mod watch;

pub use branches::BranchRange;
pub use checkout::{Checkout, Shared, plain_remote};
pub use checkpoints::{CHECKPOINT_BRANCH, KeptLog};
pub use diff::{Difference, Version};
pub use folder::{Limits, list_files};
pub use lines::{Blamed, BlamedFile};
pub use watch::{Watch, on_change};

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}: no such folder")]
    NotAFolder(PathBuf),
    #[error("{root} has more than {limit} files; name a project's folder, or raise SIGHTLINE_MAX_FILES")]
    TooManyFiles { root: PathBuf, limit: usize },
    #[error("{root} has more than {limit} MiB of source; name a project's folder, or raise SIGHTLINE_MAX_SOURCE_MIB")]
    TooMuchSource { root: PathBuf, limit: u64 },
    #[error("{name} must be a whole number, not `{value}`")]
    BadLimit { name: &'static str, value: String },
}
