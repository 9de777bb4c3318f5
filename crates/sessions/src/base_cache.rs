//! Base layers: facts and contents in Postgres, and the last few resolved graphs in memory.

use super::Result;
use rayon::prelude::*;
use sightline_code::{CodeGraph, Content, FACTS_VERSION};
use sightline_store::Store;
use sightline_trail::{BaseCache, ParsedFile, Tree};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

const GRAPHS_KEPT: usize = 4;

/// By repository and tree, the most recently built first.
#[derive(Default)]
pub(super) struct Graphs(Mutex<VecDeque<(String, Arc<Tree>, CodeGraph)>>);

/// Used from the thread that analyses, which may block.
pub(super) struct StoredBases {
    store: Store,
    runtime: Handle,
    graphs: Arc<Graphs>,
    repository: String,
    /// Writes go on while the next batch is parsed.
    writes: Mutex<Vec<JoinHandle<sightline_store::Result<()>>>>,
    built: Mutex<Vec<(Arc<Tree>, CodeGraph)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl StoredBases {
    pub fn new(store: Store, graphs: Arc<Graphs>, repository: &str) -> Self {
        Self {
            store,
            runtime: Handle::current(),
            graphs,
            repository: repository.into(),
            writes: Mutex::default(),
            built: Mutex::default(),
        }
    }

    /// Waits for the writes. A graph is remembered only once its files are stored, since it will not be read again.
    pub fn finish(self) -> Result<()> {
        for write in lock(&self.writes).drain(..) {
            self.runtime.block_on(write).map_err(|error| super::Error::Unanalysable(error.to_string()))??;
        }
        let mut graphs = lock(&self.graphs.0);
        lock(&self.built).drain(..).for_each(|(tree, graph)| graphs.push_front((self.repository.clone(), tree, graph)));
        graphs.truncate(GRAPHS_KEPT);
        Ok(())
    }
}

impl BaseCache for StoredBases {
    fn graph(&self, tree: &Arc<Tree>) -> Option<CodeGraph> {
        lock(&self.graphs.0)
            .iter()
            .find(|(repository, known, _)| *repository == self.repository && known == tree)
            .map(|it| it.2.clone())
    }

    fn keep_graph(&self, tree: &Arc<Tree>, graph: &CodeGraph) {
        lock(&self.built).push((tree.clone(), graph.clone()));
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
        lock(&self.writes).push(self.runtime.spawn(async move {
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
