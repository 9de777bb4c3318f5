//! What a collector sends to a server that cannot read its checkout.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What clones and worktrees of one repository have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RepositoryKey {
    pub root_commit: Option<String>,
    /// Remotes, then the folder: what a clone with no root commit is known by.
    pub aliases: Vec<String>,
    pub name: String,
}

impl RepositoryKey {
    /// For a session of which nothing is known but the folder that it ran in.
    pub fn of_folder(cwd: &str) -> Self {
        let cwd = cwd.replace('\\', "/");
        Self { root_commit: None, aliases: vec![format!("cwd:{cwd:.500}")], name: crate::text::file_name(&cwd).into() }
    }
}

/// The files that a session, or a segment of one, started from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BaseTree {
    /// Absent for a working tree.
    pub commit: Option<String>,
    /// Blob ids by path.
    pub files: BTreeMap<String, String>,
}

/// Sent up to three times: with `offered` to learn what is missing, with `contents`, and last with `bases`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CodeUpload {
    pub repository: RepositoryKey,
    pub offered: Vec<String>,
    /// Text by blob id.
    pub contents: BTreeMap<String, String>,
    pub bases: Vec<BaseTree>,
    pub ignored: Vec<String>,
    pub rev: Option<String>,
}
