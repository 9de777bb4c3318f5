//! The whole code graph as a step left it: the base, the session's edits, and people's corrections.

mod names;
mod stored;
mod working;

pub(crate) use stored::Codes;

use rustc_hash::FxHashMap;
use sightline_code::{CodeGraph, Components, Symbol};
use sightline_model::{Anchor, Correction, NodeId, Rename, RepositoryId, Target, Tree, in_force};
use sightline_trail::{Locator, find_in_file};
use std::sync::{Arc, OnceLock};

/// Gives the redacted text of a blob.
pub type Read = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// `None` for what is not text.
pub(crate) fn redacted_text(bytes: &[u8]) -> Option<String> {
    Some(sightline_capture::redact(&sightline_code::decode(bytes)?).into())
}

/// Methods that give text wait for the database, so they are for threads that may block.
pub struct Code {
    pub repository: RepositoryId,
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
    pub fn new(repository: &RepositoryId, graph: CodeGraph, tree: Arc<Tree>, read: Read) -> Self {
        Self {
            repository: repository.clone(),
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
        let content = |blob: &str| self.content(blob);
        let file = |path: &str| self.text(path);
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
