//! Base layers: facts and contents in Postgres, and the last few resolved graphs in memory.

use super::Analyst;
use crate::cache::Cache;
use crate::{Error, Result};
use parking_lot::Mutex;
use rayon::prelude::*;
use sightline_code::{CodeGraph, Content, FACTS_VERSION};
use sightline_model::{Rename, RepositoryId, Tree};
use sightline_store::{FileFacts, Store};
use sightline_trail::{BaseCache, ParsedFile};
use std::collections::HashMap;
use std::sync::Arc;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

const BYTES_FOR_A_FILE: usize = 32 << 10;

type BuiltGraph = (Arc<Tree>, CodeGraph);
pub(super) type Graphs = Cache<(RepositoryId, Arc<Tree>), Arc<CodeGraph>>;

/// About how much memory the graph of a tree takes.
pub fn graph_bytes(tree: &Tree) -> usize {
    tree.len() * BYTES_FOR_A_FILE
}

/// For callers that have no way to pass an error on. To them the content is then unknown.
pub async fn stored_content(store: &Store, repository: &RepositoryId, blob: &str) -> Option<String> {
    store
        .content(repository, blob)
        .await
        .inspect_err(|error| tracing::warn!(%error, "a file could not be read"))
        .ok()?
}

/// Used from the thread that analyses, which may block.
pub struct StoredBases {
    store: Store,
    runtime: Handle,
    graphs: Arc<Graphs>,
    repository: RepositoryId,
    renames: Vec<Rename>,
    /// Writes go on while the next batch is parsed.
    writes: Mutex<Vec<JoinHandle<sightline_store::Result<()>>>>,
    /// Absent where no graph is to be remembered.
    built: Option<Mutex<Vec<BuiltGraph>>>,
}

impl Analyst {
    pub fn bases_of(&self, repository: &RepositoryId, renames: Vec<Rename>) -> StoredBases {
        StoredBases {
            store: self.store.clone(),
            runtime: self.runtime.clone(),
            graphs: self.graphs.clone(),
            repository: repository.clone(),
            renames,
            writes: Mutex::default(),
            built: Some(Mutex::default()),
        }
    }
}

impl StoredBases {
    pub fn repository(&self) -> &RepositoryId {
        &self.repository
    }

    /// For a session that is over: no other is likely to have started from just the same files.
    pub fn remembering_no_graph(self) -> Self {
        Self { built: None, ..self }
    }

    /// Waits for the writes. A graph is remembered only once its files are stored, since it will not be read again.
    pub fn finish(self) -> Result<()> {
        for write in self.writes.into_inner() {
            self.runtime.block_on(write).map_err(|error| Error::Unanalysable(error.to_string()))??;
        }
        for (tree, graph) in self.built.into_iter().flat_map(Mutex::into_inner) {
            let bytes = graph_bytes(&tree);
            self.graphs.put((self.repository.clone(), tree), Arc::new(graph), bytes);
        }
        Ok(())
    }
}

impl BaseCache for StoredBases {
    fn graph(&self, tree: &Arc<Tree>) -> Option<CodeGraph> {
        self.graphs.get(&(self.repository.clone(), tree.clone())).map(|graph| CodeGraph::clone(&graph))
    }

    fn renames(&self) -> &[Rename] {
        &self.renames
    }

    fn content(&self, blob: &str) -> Option<String> {
        self.runtime.block_on(stored_content(&self.store, &self.repository, blob))
    }

    fn keep_graph(&self, tree: &Arc<Tree>, graph: &CodeGraph) {
        if let Some(built) = &self.built {
            built.lock().push((tree.clone(), graph.clone()));
        }
    }

    fn facts(&self, blobs: &[&str]) -> HashMap<(String, String), Content> {
        let stored = self.runtime.block_on(self.store.facts(&self.repository, FACTS_VERSION, blobs));
        let stored =
            stored.inspect_err(|error| tracing::warn!(%error, "files will be parsed again")).unwrap_or_default();
        stored
            .into_par_iter()
            .filter_map(|file| Some(((file.blob, file.parser), Content::from_bytes(&file.body)?)))
            .collect()
    }

    fn keep_facts(&self, files: Vec<ParsedFile>) {
        let store = self.store.clone();
        let repository = self.repository.clone();
        self.writes.lock().push(self.runtime.spawn(async move {
            // Contents first: stored facts are what says that a file need not be read again.
            let contents = files.iter().filter_map(|it| Some((it.blob.as_str(), it.text.as_deref()?)));
            store.put_contents(&repository, contents.collect()).await?;
            let facts =
                files.into_iter().map(|it| FileFacts { body: it.content.to_bytes(), blob: it.blob, parser: it.parser });
            store.put_facts(&repository, FACTS_VERSION, facts.collect()).await
        }));
    }
}
