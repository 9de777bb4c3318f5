//! The resolved graph of a project, kept up to date file by file.

mod callers;
mod changed_uses;
mod export;
mod guesses;
mod json;
mod linking;
mod names;
mod overlay;
mod stirred;
mod symbol;

use crate::content::{Body, Content};
use crate::outline::interface_of;
use crate::project::{DefRef, File, FileId, Invalidated, Project};
use crate::resolve::{EdgeData, Findings, SymbolKey};
pub use callers::{CallerLink, Callers};
pub use changed_uses::{Comparison, Interest};
use guesses::Guesses;
pub use overlay::Overlay;
use petgraph::stable_graph::{EdgeIndex, NodeIndex, StableDiGraph};
use rustc_hash::FxHashMap;
use sightline_model::Skipped;
use std::sync::Arc;
pub use stirred::{CallerKey, Stirred};
pub use symbol::{Link, Symbol};

/// Cloning shares each file's facts, so a session can edit its own copy of a cached base.
#[derive(Clone, Default)]
pub struct CodeGraph {
    project: Project,
    links: StableDiGraph<DefRef, EdgeData>,
    nodes: FxHashMap<SymbolKey, NodeIndex>,
    resolutions: FxHashMap<FileId, Arc<Resolution>>,
    guesses: Guesses,
    overlay: Arc<Overlay>,
    names: names::Names,
}

/// Files as they were before an update. `None` is one that did not exist.
type Replaced = FxHashMap<FileId, Option<Arc<File>>>;

struct Resolution {
    edges: Vec<EdgeIndex>,
    findings: Findings,
}

/// What an update cost, and what it may have altered.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Update {
    pub resolved_files: Vec<Arc<str>>,
    pub links: Stirred,
    /// The files in which more than bodies changed.
    pub new_interfaces: Vec<Arc<str>>,
    /// A file came or went, or is read in another way, or a manifest changed.
    pub changes_layout: bool,
}

impl CodeGraph {
    pub fn build(files: impl IntoIterator<Item = (String, Content)>) -> Self {
        let mut files: Vec<_> = files.into_iter().map(|(path, content)| (path, Some(content))).collect();
        files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut graph = Self::default();
        graph.apply(files, Invalidated { everything: true, ..Invalidated::default() });
        graph
    }

    /// Adds, replaces or (with `None`) removes files, and re-resolves those that the change can affect.
    pub fn update(&mut self, changes: Vec<(String, Option<Content>)>) -> Update {
        self.apply(changes, Invalidated::default())
    }

    fn apply(&mut self, changes: Vec<(String, Option<Content>)>, mut invalidated: Invalidated) -> Update {
        let mut replaced = Replaced::default();
        for (path, _) in &changes {
            let id = self.project.id_for(path);
            replaced.insert(id, self.project.get(id).cloned());
        }
        self.project.set(changes, &mut invalidated);
        let mut stale: Vec<FileId> = replaced.keys().copied().chain(self.affected_by(&invalidated)).collect();
        stale.sort_unstable();
        stale.dedup();
        let versions = || replaced.iter().map(|(&id, old)| old.as_deref().zip(self.project.get(id).map(|it| &**it)));
        let changes_layout =
            invalidated.everything || !versions().all(|both| both.is_some_and(|(old, new)| is_read_alike(old, new)));
        let reshaped = versions().flatten().filter(|(old, new)| !has_same_interface(old, new));
        let new_interfaces = reshaped.map(|(_, new)| new.path.clone()).collect();
        let as_it_was = |id: FileId| replaced.get(&id).map_or(self.project.get(id), Option::as_ref).map(|it| &**it);
        let earlier_links = (!invalidated.everything).then(|| {
            self.links_of(stale.iter().filter_map(|&id| as_it_was(id)), |node| self.name_of_node(as_it_was, node))
        });

        // Edges go before nodes: removing a node would free the indices of its edges for reuse.
        for resolution in stale.iter().filter_map(|id| self.resolutions.remove(id)) {
            for &edge in resolution.edges.iter().rev() {
                self.links.remove_edge(edge);
            }
        }
        self.index_names(&replaced);
        let files: Vec<Arc<File>> = stale.iter().filter_map(|&id| self.project.get(id).cloned()).collect();
        self.relink(&replaced, &files);
        self.renew_guesses(&stale);
        let as_it_is = |id: FileId| self.project.get(id).map(|it| &**it);
        let links = earlier_links.map_or(Stirred { everything: true, ..Stirred::default() }, |earlier| {
            self.links_of(files.iter().map(|it| &**it), |node| self.name_of_node(as_it_is, node))
                .stirred_since(&earlier)
        });
        let resolved_files = files.iter().map(|file| file.path.clone()).collect();
        Update { resolved_files, links, new_interfaces, changes_layout }
    }

    fn index_names(&mut self, replaced: &Replaced) {
        if self.nodes.is_empty() {
            self.names = names::Names::of(&self.project);
            return;
        }
        for (&id, old) in replaced {
            self.names.replace(id, old.as_deref(), self.project.get(id).map(|file| &**file));
        }
    }

    fn affected_by(&self, invalidated: &Invalidated) -> Vec<FileId> {
        if invalidated.is_empty() {
            return Vec::new();
        }
        let is_affected = |resolution: &Resolution| {
            let read = &resolution.findings.keys_read;
            match invalidated.keys.len() {
                _ if invalidated.everything => true,
                few if few * 8 < read.len() => invalidated.keys.iter().any(|key| key.is_among(read)),
                _ => read.iter().any(|key| invalidated.keys.contains(key)),
            }
        };
        self.resolutions.iter().filter(|(_, resolution)| is_affected(resolution)).map(|(&id, _)| id).collect()
    }

    pub(crate) fn manifests(&self) -> &crate::project::Manifests {
        &self.project.manifests
    }

    /// Files that were not parsed, and why.
    pub fn skipped(&self) -> Vec<Skipped> {
        let reason = |file: &File| match &file.body {
            Body::Skipped { reason, .. } => Some(Skipped { path: file.path.to_string(), reason: reason.clone() }),
            _ => None,
        };
        let mut skipped: Vec<Skipped> = self.project.unread_files().filter_map(reason).collect();
        skipped.sort();
        skipped
    }

    /// Files that parsed in part, each with the line of its first syntax error.
    pub fn syntax_errors(&self) -> Vec<(&str, u32)> {
        let mut errors: Vec<_> =
            self.project.files().filter_map(|it| Some((&*it.path, it.facts.first_error?))).collect();
        errors.sort_unstable();
        errors
    }
}

/// What a skipped file may define is looked up by no key, so any change to it counts.
fn is_read_alike(old: &File, new: &File) -> bool {
    std::mem::discriminant(&old.body) == std::mem::discriminant(&new.body) && !matches!(new.body, Body::Skipped { .. })
}

fn has_same_interface(old: &File, new: &File) -> bool {
    let face = |file: &File| (file.facts.first_error.is_some(), interface_of(&file.facts));
    face(old) == face(new)
}
