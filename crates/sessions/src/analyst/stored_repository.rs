//! Stands in for a checkout that is gone, with the trees and contents that were stored from it.

use super::base_cache::stored_content;
use sightline_model::{CommitInfo, Repository, RepositoryId, Snapshot, Tree};
use sightline_store::Store;
use std::sync::Arc;
use tokio::runtime::Handle;

pub(crate) struct StoredRepository {
    store: Store,
    runtime: Handle,
    id: RepositoryId,
    /// The report's base comes first. One with no commit was a working tree.
    bases: Vec<Snapshot>,
    ignored: Vec<String>,
}

impl StoredRepository {
    pub fn new(store: Store, id: RepositoryId, bases: Vec<Snapshot>, ignored: Vec<String>) -> Self {
        Self { store, runtime: Handle::current(), id, bases, ignored }
    }

    fn commits(&self) -> impl Iterator<Item = &String> {
        self.bases.iter().filter_map(|base| base.commit.as_ref())
    }

    fn base(&self, commit: Option<&str>) -> Option<&Arc<Tree>> {
        self.bases.iter().find(|base| base.commit.as_deref() == commit).map(|base| &base.tree)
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
        self.base(None).or(self.bases.first().map(|base| &base.tree)).map(|tree| Tree::clone(tree))
    }

    fn blob_ids(&self, commit: &str, paths: &[&str]) -> Vec<Option<String>> {
        paths.iter().map(|path| self.base(Some(commit))?.get(*path).cloned()).collect()
    }

    fn blob(&self, id: &str) -> Option<Vec<u8>> {
        self.runtime.block_on(stored_content(&self.store, &self.id, id)).map(String::into_bytes)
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
