//! The whole code graph as a step left it: the base, the session's edits, and people's corrections.

use crate::base_cache::StoredBases;
use crate::{Error, Opened, Result, Sessions};
use rustc_hash::FxHashMap;
use sightline_code::{CodeGraph, Components, Content, Symbol};
use sightline_model::{Anchor, Correction, NodeId, Target, in_force};
use sightline_trail::{Locator, Rename, Tree, build_graph, find_in_file};
use std::sync::{Arc, OnceLock};

/// Gives the redacted text of a blob.
pub type Read = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// Methods that give text wait for the database, so they are for threads that may block.
pub struct Code {
    pub repository: String,
    pub graph: CodeGraph,
    /// The stored content of each file.
    pub tree: Arc<Tree>,
    read: Read,
    paths: OnceLock<FxHashMap<NodeId, Arc<str>>>,
    routes: OnceLock<FxHashMap<NodeId, Vec<String>>>,
    components: OnceLock<Components>,
}

/// What people have said about a repository, and the renames to follow in reading it.
#[derive(Default)]
pub struct Remarks {
    pub history: Vec<Correction>,
    pub renames: Vec<Rename>,
}

impl Remarks {
    /// Differs whenever the relations that they lay over a graph may.
    pub fn relations_key(&self) -> String {
        let relations =
            in_force(&self.history).into_iter().filter(|it| it.entry.changes_analysis() && it.entry.edge().is_some());
        relations.map(|it| format!("{}/{} ", it.id, self.renames.len())).collect()
    }
}

impl Code {
    pub fn new(repository: &str, graph: CodeGraph, tree: Arc<Tree>, read: Read) -> Self {
        Self {
            repository: repository.into(),
            graph,
            tree,
            read,
            paths: OnceLock::new(),
            routes: OnceLock::new(),
            components: OnceLock::new(),
        }
    }

    /// Other code of the same repository.
    pub(crate) fn with(&self, graph: CodeGraph, tree: Tree) -> Self {
        Self::new(&self.repository, graph, Arc::new(tree), self.read.clone())
    }

    /// The same code, with people's relations laid over it.
    pub fn corrected(mut self, remarks: &Remarks) -> Self {
        let mut graph = std::mem::take(&mut self.graph);
        self.with_locator(remarks, |locator| locator.correct(&mut graph, &remarks.history));
        Self { graph, ..self }
    }

    fn with_locator<T>(&self, remarks: &Remarks, work: impl FnOnce(&Locator<'_>) -> T) -> T {
        let (content, file) = (|blob: &str| self.content(blob), |path: &str| self.text(path));
        work(&Locator { repository: &self.repository, renames: &remarks.renames, content: &content, file: &file })
    }

    pub fn content(&self, blob: &str) -> Option<String> {
        (self.read)(blob)
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.content(self.tree.get(path)?)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.graph.files().flat_map(|file| std::iter::once(file).chain(file.contents()))
    }

    /// Hashes every symbol on first use; `in_file` needs no such index.
    pub fn by_id(&self, id: NodeId) -> Option<Symbol<'_>> {
        let index = || {
            let files = self.graph.files().map(|file| (file, Arc::<str>::from(file.path())));
            let entries = files.flat_map(|(file, path)| {
                std::iter::once(file).chain(file.contents()).map(move |it| (it.id(&self.repository), path.clone()))
            });
            entries.collect()
        };
        self.in_file(self.paths.get_or_init(index).get(&id)?, id)
    }

    pub fn in_file(&self, path: &str, id: NodeId) -> Option<Symbol<'_>> {
        find_in_file(&self.graph, &self.repository, path, id)
    }

    pub fn target(&self, symbol: Symbol<'_>) -> Target {
        Target { id: symbol.id(&self.repository), name: symbol.qualified_name().into(), path: symbol.path().into() }
    }

    pub fn anchor(&self, symbol: Symbol<'_>) -> Anchor {
        let Target { id, name, path } = self.target(symbol);
        Anchor { id, name, content: self.tree.get(&path).cloned(), path }
    }

    /// The symbol that an anchor stands for here, under whatever name.
    pub fn locate(&self, anchor: &Anchor, remarks: &Remarks) -> Option<Symbol<'_>> {
        self.with_locator(remarks, |locator| locator.locate(&self.graph, anchor))
    }

    /// Whether a symbol's text differs, layout aside, from what it was when the anchor was made.
    pub fn has_changed_since(&self, anchor: &Anchor, symbol: Symbol<'_>) -> bool {
        let Some(blob) = anchor.content.as_ref().filter(|&blob| self.tree.get(symbol.path()) != Some(blob)) else {
            return false;
        };
        let (Some(then), Some(now)) = (self.content(blob), self.text(symbol.path())) else { return false };
        let outline = sightline_code::Outline::of(&anchor.path, &then);
        let before = outline
            .symbols
            .iter()
            .find(|it| it.id(&self.repository) == anchor.id)
            .map(|it| (it.start_line, it.end_line));
        let words = |text: &str, lines: Option<(u32, u32)>| -> String {
            let (first, last) = lines.unwrap_or((1, u32::MAX));
            text.lines().take(last as usize).skip(first as usize - 1).flat_map(str::split_whitespace).collect()
        };
        words(&then, before) != words(&now, (!symbol.is_file()).then(|| symbol.lines()))
    }

    /// The endpoints that a symbol handles, such as `GET /orders`.
    pub fn routes_of(&self, id: NodeId) -> &[String] {
        let index = || {
            let mut routes: FxHashMap<NodeId, Vec<String>> = FxHashMap::default();
            for (name, _, handler) in self.graph.files().filter(|file| !file.is_test()).flat_map(Symbol::routes) {
                routes.entry(handler.id(&self.repository)).or_default().push(name.into());
            }
            routes
        };
        self.routes.get_or_init(index).get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn components(&self) -> &Components {
        self.components.get_or_init(|| self.graph.components(&self.repository))
    }
}

impl Sessions {
    pub fn reader(&self, repository: &str) -> Read {
        let (store, runtime, repository) = (self.store.clone(), self.runtime.clone(), repository.to_owned());
        Arc::new(move |blob| runtime.block_on(store.content(&repository, blob)).ok()?)
    }

    pub async fn remarks(&self, repository: &str) -> Result<Remarks> {
        let (history, renames) =
            tokio::try_join!(self.store.corrections(repository), self.store.renames(repository, None))?;
        Ok(Remarks { history, renames })
    }

    /// The code that a step's segment started from; `None` with no repository. It blocks.
    pub fn base_code(&self, opened: &Opened, step: u32) -> Result<Option<Arc<Code>>> {
        let Some((position, tree_id)) = opened.base_at(step) else { return Ok(None) };
        let key = NodeId::of(&[&opened.repository, tree_id]);
        if let Some(code) = self.base_codes.get(&key) {
            return Ok(Some(code));
        }
        let Some((_, tree)) = self.wait(self.store.bases(opened.id(), &opened.repository))?.into_iter().nth(position)
        else {
            return Ok(None);
        };
        let (tree, cache) = (Arc::new(tree), StoredBases::new(self, &opened.repository, Vec::new()));
        let read = |blob: &str| Some(self.wait(self.store.content(&opened.repository, blob)).ok()??.into_bytes());
        let code = Arc::new(Code::new(
            &opened.repository,
            build_graph(&tree, &read, &cache),
            tree,
            self.reader(&opened.repository),
        ));
        cache.finish()?;
        let waiting = code.clone();
        // The map is ready by the time that someone asks for it.
        self.runtime.spawn_blocking(move || _ = waiting.components());
        Ok(Some(self.base_codes.put(key, code)))
    }

    /// The code after a step; `None` with no repository. It blocks.
    pub fn code_at(&self, opened: &Opened, step: u32, remarks: &Remarks) -> Result<Option<Arc<Code>>> {
        let Some(base) = self.base_code(opened, step)? else { return Ok(None) };
        let files = opened
            .layer
            .of_kind("file", step)
            .filter_map(|file| Some((file.path.as_deref()?, file.session.as_deref()?)));
        let versions = files
            .filter(|(_, facts)| facts.deleted || facts.content.is_some())
            .map(|(path, facts)| (path, facts.content.as_deref().filter(|_| !facts.deleted)));
        let edited: Vec<(&str, Option<&str>)> =
            versions.filter(|&(path, blob)| base.tree.get(path).map(String::as_str) != blob).collect();
        let relations = remarks.relations_key();
        if edited.is_empty() && relations.is_empty() {
            return Ok(Some(base));
        }
        let identity = [opened.repository.as_str(), opened.base_at(step).map_or("", |base| base.1), &relations];
        let key = NodeId::of(
            &identity
                .into_iter()
                .chain(edited.iter().flat_map(|&(path, blob)| [path, blob.unwrap_or_default()]))
                .collect::<Vec<_>>(),
        );
        match self.edited_codes.get(&key) {
            Some(code) => Ok(Some(code)),
            None => Ok(Some(self.edited_codes.put(key, Arc::new(self.with_edits(&base, &edited)?.corrected(remarks))))),
        }
    }

    fn with_edits(&self, base: &Code, edited: &[(&str, Option<&str>)]) -> Result<Code> {
        use rayon::prelude::*;
        let blobs: Vec<&str> = edited.iter().filter_map(|&(_, blob)| blob).collect();
        let texts = self.wait(self.store.contents(&base.repository, &blobs)).map_err(Error::Store)?;
        let (mut graph, mut tree) = (base.graph.clone(), Tree::clone(&base.tree));
        for &(path, blob) in edited {
            match blob {
                Some(blob) => tree.insert(path.into(), blob.into()),
                None => tree.remove(path),
            };
        }
        let parse = |&(path, blob): &(&str, Option<&str>)| {
            (path.to_owned(), blob.map(|blob| Content::from_text(path, texts.get(blob).map_or("", String::as_str))))
        };
        graph.update(edited.par_iter().map(parse).collect());
        Ok(base.with(graph, tree))
    }
}
