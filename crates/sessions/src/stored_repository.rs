//! Stands in for a checkout that is gone, with the trees and contents that were stored from it.

use sightline_store::Store;
use sightline_trail::{CommitInfo, Repository, Tree};
use std::sync::Arc;
use tokio::runtime::Handle;

/// The report's base comes first. One with no commit was a working tree.
pub(crate) type Bases = Arc<Vec<(Option<String>, Arc<Tree>)>>;
/// The repository, and the commit and tree id of each base.
pub(crate) type BasesKey = (String, Vec<(Option<String>, String)>);

pub(crate) struct StoredRepository {
    store: Store,
    runtime: Handle,
    id: String,
    bases: Bases,
    ignored: Vec<String>,
}

impl StoredRepository {
    pub fn new(store: Store, id: &str, bases: Bases, ignored: Vec<String>) -> Self {
        Self { store, runtime: Handle::current(), id: id.into(), bases, ignored }
    }

    fn commits(&self) -> impl Iterator<Item = &String> {
        self.bases.iter().filter_map(|(commit, _)| commit.as_ref())
    }

    fn base(&self, commit: Option<&str>) -> Option<&Arc<Tree>> {
        self.bases.iter().find(|base| base.0.as_deref() == commit).map(|(_, tree)| tree)
    }
}

impl Repository for StoredRepository {
    fn location(&self) -> Option<String> {
        None
    }

    fn resolve(&self, rev: &str) -> Option<String> {
        self.commits().find(|commit| rev == "HEAD" || rev.len() >= 7 && commit.starts_with(rev)).cloned()
    }

    fn tree(&self, commit: &str) -> Option<Arc<Tree>> {
        self.base(Some(commit)).cloned()
    }

    fn working_tree(&self) -> Option<Tree> {
        self.base(None).or(self.bases.first().map(|(_, tree)| tree)).map(|tree| Tree::clone(tree))
    }

    fn blob_ids(&self, commit: &str, paths: &[&str]) -> Vec<Option<String>> {
        paths.iter().map(|path| self.base(Some(commit))?.get(*path).cloned()).collect()
    }

    fn blob(&self, id: &str) -> Option<Vec<u8>> {
        self.runtime.block_on(self.store.content(&self.id, id)).ok()?.map(String::into_bytes)
    }

    fn candidates(&self, _: Option<i64>, _: Option<&str>, _: &[&str]) -> Vec<CommitInfo> {
        self.commits()
            .zip(0..)
            .map(|(id, position)| CommitInfo { id: id.clone(), time: 0, distance: Some(position) })
            .collect()
    }

    fn ignored(&self, paths: &[&str]) -> Vec<String> {
        self.ignored.iter().filter(|path| paths.contains(&path.as_str())).cloned().collect()
    }
}
