//! Base layers: facts and contents in Postgres, and in memory those that were used last.

use super::Analyst;
use crate::cache::{Cache, IDLE};
use crate::{Error, Result};
use parking_lot::Mutex;
use rayon::prelude::*;
use sightline_code::{CodeGraph, Content, FACTS_VERSION};
use sightline_model::{Rename, RepositoryId, Tree};
use sightline_store::{FileFacts, Store};
use sightline_trail::{BaseCache, FactsKey, ParsedFile, TextCache};
use std::collections::HashMap;
use std::sync::Arc;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

const BYTES_FOR_A_FILE: usize = 32 << 10;
/// Facts take about so many times the room in memory that they take as bytes.
const UNPACKED_SIZE: usize = 4;
const BYTES_FOR_AN_ENTRY: usize = 300;

type BuiltGraph = (Arc<Tree>, CodeGraph);

/// Sessions of about the same time start from mostly the same files.
pub(super) struct RecentCode {
    graphs: Cache<(RepositoryId, Arc<Tree>), Arc<CodeGraph>>,
    facts: Cache<(RepositoryId, FactsKey), Content>,
    /// By blob id.
    texts: Cache<(RepositoryId, String), Arc<str>>,
}

impl RecentCode {
    pub fn new() -> Self {
        Self { graphs: Cache::new(128, IDLE), facts: Cache::new(48, IDLE), texts: Cache::new(24, IDLE) }
    }

    pub fn tidy(&self) {
        self.graphs.tidy();
        self.facts.tidy();
        self.texts.tidy();
    }

    pub fn clear(&self) {
        self.graphs.clear();
        self.facts.clear();
        self.texts.clear();
    }
}

struct RecentTexts {
    recent: Arc<RecentCode>,
    repository: RepositoryId,
}

impl TextCache for RecentTexts {
    fn get(&self, blob: &str) -> Option<Arc<str>> {
        self.recent.texts.get(&(self.repository.clone(), blob.into()))
    }

    fn put(&self, blob: &str, text: Arc<str>) {
        let bytes = BYTES_FOR_AN_ENTRY + text.len();
        self.recent.texts.put((self.repository.clone(), blob.into()), text, bytes);
    }
}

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
    recent: Arc<RecentCode>,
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
            recent: self.recent_code.clone(),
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
            self.recent.graphs.put((self.repository.clone(), tree), Arc::new(graph), bytes);
        }
        Ok(())
    }

    /// A file that has facts is not stored again. So those are left out whose content has been deleted meanwhile.
    fn recent_facts(&self, wanted: &[FactsKey]) -> HashMap<FactsKey, Content> {
        let recent = |key: &FactsKey| self.recent.facts.get(&(self.repository.clone(), key.clone()));
        let mut facts: HashMap<_, _> = wanted.iter().filter_map(|key| Some((key.clone(), recent(key)?))).collect();
        let blobs: Vec<&str> = facts.keys().map(|key| &*key.blob).collect();
        match self.runtime.block_on(self.store.missing_contents(&self.repository, &blobs)) {
            Ok(missing) => facts.retain(|key, _| !missing.contains(&key.blob)),
            Err(error) => {
                tracing::warn!(%error, "the facts in memory are not used");
                facts.clear();
            }
        }
        facts
    }

    fn stored_facts(&self, blobs: &[&str]) -> Vec<(FactsKey, Content)> {
        let stored = self.runtime.block_on(self.store.facts(&self.repository, FACTS_VERSION, blobs));
        let stored =
            stored.inspect_err(|error| tracing::warn!(%error, "files will be parsed again")).unwrap_or_default();
        let unpack = |FileFacts { blob, parser, body }| {
            let key = FactsKey { blob, parser };
            let content = Content::from_bytes(&body)?;
            let bytes = BYTES_FOR_AN_ENTRY + body.len() * UNPACKED_SIZE;
            self.recent.facts.put((self.repository.clone(), key.clone()), content.clone(), bytes);
            Some((key, content))
        };
        stored.into_par_iter().filter_map(unpack).collect()
    }
}

impl BaseCache for StoredBases {
    fn graph(&self, tree: &Arc<Tree>) -> Option<CodeGraph> {
        self.recent.graphs.get(&(self.repository.clone(), tree.clone())).map(|graph| CodeGraph::clone(&graph))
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

    fn facts(&self, wanted: &[FactsKey]) -> HashMap<FactsKey, Content> {
        let mut facts = self.recent_facts(wanted);
        let others: Vec<&str> = wanted.iter().filter(|key| !facts.contains_key(key)).map(|key| &*key.blob).collect();
        facts.extend(self.stored_facts(&others));
        facts
    }

    fn texts(&self) -> Option<Arc<dyn TextCache>> {
        Some(Arc::new(RecentTexts { recent: self.recent.clone(), repository: self.repository.clone() }))
    }

    fn keep_facts(&self, files: Vec<ParsedFile>) {
        let store = self.store.clone();
        let repository = self.repository.clone();
        self.writes.lock().push(self.runtime.spawn(async move {
            // Contents first: stored facts are what says that a file need not be read again.
            let contents = files.iter().filter_map(|it| Some((it.key.blob.as_str(), it.text.as_deref()?)));
            store.put_contents(&repository, contents.collect()).await?;
            let facts = files.into_iter().map(|it| FileFacts {
                body: it.content.to_bytes(),
                blob: it.key.blob,
                parser: it.key.parser,
            });
            store.put_facts(&repository, FACTS_VERSION, facts.collect()).await
        }));
    }
}
