//! What a name can stand for: a symbol of the code graph, or one that the session alone knows.

use crate::journal::Journal;
use sightline_code::{Symbol, spelling};
use sightline_model::text::file_name;
use sightline_model::{NodeId, RepositoryId, SymbolKind, Target};

#[derive(Clone, Copy)]
pub(crate) struct Entity<'g> {
    pub symbol: Option<Symbol<'g>>,
    pub name: &'g str,
    pub qualified_name: &'g str,
    pub path: &'g str,
    pub kind: SymbolKind,
    /// For one without a symbol.
    id: NodeId,
}

impl<'g> From<Symbol<'g>> for Entity<'g> {
    fn from(it: Symbol<'g>) -> Self {
        let name = it.name();
        let qualified_name = it.qualified_name();
        let path = it.path();
        Self { symbol: Some(it), name, qualified_name, path, kind: it.kind(), id: NodeId::default() }
    }
}

impl<'g> Entity<'g> {
    pub fn target(self, repository: &RepositoryId) -> Target {
        let name = if self.is_file() { self.name } else { self.qualified_name };
        Target { id: self.symbol.map_or(self.id, |it| it.id(repository)), name: name.into(), path: self.path.into() }
    }

    pub fn is_file(self) -> bool {
        self.kind == SymbolKind::File
    }

    pub(super) fn is_class(self) -> bool {
        self.kind == SymbolKind::Class
    }

    pub(super) fn is_test(self) -> bool {
        self.symbol.is_some_and(Symbol::is_test)
    }

    pub(super) fn place(self) -> (&'g str, &'g str) {
        (self.path, self.qualified_name)
    }

    pub(super) fn file_name(self) -> &'g str {
        file_name(self.path)
    }

    /// The name of the class or function that it belongs to.
    pub(super) fn owner(self) -> Option<&'g str> {
        self.qualified_name.rsplit('.').nth(1)
    }
}

/// Symbols that the agent deleted, and those that a tool reported in files which are not at hand.
#[derive(Default)]
pub(crate) struct Loose(Journal<String, Vec<(Target, SymbolKind)>>);

fn last_part(target: &Target) -> &str {
    target.name.rsplit('.').next().unwrap_or_default()
}

impl Loose {
    pub fn add(&mut self, step: u32, target: Target, kind: SymbolKind) {
        let namesakes = self.0.edit(step, spelling::without_style(last_part(&target)));
        if namesakes.iter().all(|(known, _)| known.id != target.id) {
            namesakes.push((target, kind));
        }
    }

    pub(super) fn spelled_like<'g>(&'g self, name: &str) -> impl Iterator<Item = Entity<'g>> + use<'g> {
        self.0.get(&spelling::without_style(name)).into_iter().flatten().map(entity)
    }

    /// In no set order.
    pub(super) fn all(&self) -> impl Iterator<Item = Entity<'_>> {
        self.0.iter().flat_map(|(_, namesakes)| namesakes).map(entity)
    }

    pub fn with_id(&self, id: NodeId) -> Option<Entity<'_>> {
        self.all().find(|entity| entity.id == id)
    }

    pub fn rewind(&mut self, kept: u32) {
        self.0.rewind(kept);
    }
}

fn entity<'g>((target, kind): &'g (Target, SymbolKind)) -> Entity<'g> {
    let name = last_part(target);
    let qualified_name = &target.name;
    Entity { symbol: None, name, qualified_name, path: &target.path, kind: *kind, id: target.id }
}
