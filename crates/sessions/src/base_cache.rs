//! Base layers: facts and contents in Postgres, and the last few resolved graphs in memory.

use crate::recent::Recent;
use crate::{Result, Sessions};
use parking_lot::Mutex;
use rayon::prelude::*;
use sightline_code::{CodeGraph, Content, FACTS_VERSION};
use sightline_store::Store;
use sightline_trail::{BaseCache, ParsedFile, Rename, Tree};
use std::collections::HashMap;
use std::sync::Arc;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

/// By repository and tree.
pub(crate) type Graphs = Recent<(String, Arc<Tree>), Arc<CodeGraph>>;

/// Used from the thread that analyses, which may block.
pub struct StoredBases {
    store: Store,
    runtime: Handle,
    graphs: Arc<Graphs>,
    repository: String,
    renames: Vec<Rename>,
    /// Writes go on while the next batch is parsed.
    writes: Mutex<Vec<JoinHandle<sightline_store::Result<()>>>>,
    built: Mutex<Vec<(Arc<Tree>, CodeGraph)>>,
}

impl StoredBases {
    pub fn new(sessions: &Sessions, repository: &str, renames: Vec<Rename>) -> Self {
        Self {
            store: sessions.store.clone(),
            runtime: sessions.runtime.clone(),
            graphs: sessions.graphs.clone(),
            repository: repository.into(),
            renames,
            writes: Mutex::default(),
            built: Mutex::default(),
        }
    }

    /// Waits for the writes. A graph is remembered only once its files are stored, since it will not be read again.
    pub fn finish(self) -> Result<()> {
        for write in self.writes.lock().drain(..) {
            self.runtime.block_on(write).map_err(|error| super::Error::Unanalysable(error.to_string()))??;
        }
        for (tree, graph) in self.built.lock().drain(..) {
            self.graphs.put((self.repository.clone(), tree), Arc::new(graph));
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
        self.runtime.block_on(self.store.content(&self.repository, blob)).ok()?
    }

    fn keep_graph(&self, tree: &Arc<Tree>, graph: &CodeGraph) {
        self.built.lock().push((tree.clone(), graph.clone()));
    }

    fn facts(&self, blobs: &[&str]) -> HashMap<(String, String), Content> {
        // Without them the files are parsed again, which is slower and no less right.
        let rows = self.runtime.block_on(self.store.facts(&self.repository, FACTS_VERSION, blobs)).unwrap_or_default();
        rows.into_par_iter()
            .filter_map(|(blob, parser, bytes)| Some(((blob, parser), Content::from_bytes(&bytes)?)))
            .collect()
    }

    fn keep_facts(&self, files: Vec<ParsedFile>) {
        let (store, repository) = (self.store.clone(), self.repository.clone());
        self.writes.lock().push(self.runtime.spawn(async move {
            // Contents first: stored facts are what says that a file need not be read again.
            store
                .put_contents(
                    &repository,
                    files.iter().filter_map(|it| Some((it.blob.as_str(), it.text.as_deref()?))).collect(),
                )
                .await?;
            let facts = files.iter().map(|it| (it.blob.as_str(), it.parser.as_str(), it.content.to_bytes()));
            store.put_facts(&repository, FACTS_VERSION, facts.collect()).await
        }));
    }
}
