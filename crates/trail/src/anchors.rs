//! Finds the symbols that people spoke of in code that has moved on since, and lays their relations over the graph.

use sightline_code::{CodeGraph, Outline, Overlay, Symbol, changes_between};
use sightline_model::{Anchor, Correction, Entry, NodeId, Rename, RepositoryId, in_force, lineage};

pub struct Locator<'a> {
    pub repository: &'a RepositoryId,
    pub renames: &'a [Rename],
    /// Stored text, by blob id.
    pub content: &'a dyn Fn(&str) -> Option<String>,
    /// The text that the graph was built from, by path.
    pub file: &'a dyn Fn(&str) -> Option<String>,
}

pub fn find_in_file<'g>(graph: &'g CodeGraph, repository: &RepositoryId, path: &str, id: NodeId) -> Option<Symbol<'g>> {
    let file = graph.file(path)?;
    std::iter::once(file).chain(file.contents()).find(|symbol| symbol.id(repository) == id)
}

impl Locator<'_> {
    pub fn locate<'g>(&self, graph: &'g CodeGraph, anchor: &Anchor) -> Option<Symbol<'g>> {
        let names = lineage(anchor.target(), self.renames);
        let known = names.iter().find_map(|it| find_in_file(graph, self.repository, &it.path, it.id));
        known.or_else(|| self.renamed_unseen(graph, anchor))
    }

    /// A rename that no session shows, as when a person made it.
    fn renamed_unseen<'g>(&self, graph: &'g CodeGraph, anchor: &Anchor) -> Option<Symbol<'g>> {
        let then = Outline::of(&anchor.path, &(self.content)(anchor.content.as_ref()?)?);
        let namesakes = graph.files().filter(|file| file.contents().any(|it| it.qualified_name() == anchor.name));
        let paths: Vec<&str> = [anchor.path.as_str()].into_iter().chain(namesakes.map(Symbol::path).take(8)).collect();
        let now: Vec<Outline> = paths.iter().filter_map(|path| Some(Outline::of(path, &(self.file)(path)?))).collect();
        let changes = changes_between(&[&then], &now.iter().collect::<Vec<_>>());
        let new =
            changes.iter().find(|change| change.old.is_some_and(|old| old.id(self.repository) == anchor.id))?.new?;
        graph.find(&new.path, new.kind, &new.qualified_name, new.overload)
    }

    /// A relation with an end that this code does not have is passed over. Returns whether the graph had others.
    pub fn correct(&self, graph: &mut CodeGraph, history: &[Correction]) -> bool {
        let mut overlay = Overlay::default();
        for correction in in_force(history) {
            let (edge, targets) = match &correction.entry {
                Entry::AddRelation { edge } => (edge, vec![(&edge.to, true)]),
                Entry::RemoveRelation { edge } => (edge, vec![(&edge.to, false)]),
                Entry::Redirect { edge, to } => (edge, vec![(&edge.to, false), (to, true)]),
                _ => continue,
            };
            for (to, holds) in targets {
                if let Some((from, to)) = self.locate(graph, &edge.from).zip(self.locate(graph, to)) {
                    overlay.set(from, to, edge.relation, holds);
                }
            }
        }
        graph.set_overlay(overlay)
    }
}
