//! The session layer: the nodes and edges that the agent's steps have brought in, each with the steps it holds for.

use super::Facts;
use super::attention::Attentions;
use super::changes::FileDelta;
use crate::journal::Journal;
use crate::replay::history::{History, Stamp};
use crate::script::ScriptStep;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_code::{CodeGraph, Symbol};
use sightline_model::Attention;
use sightline_model::blob_id;
use sightline_model::{Edge, EdgeKey, EdgeKind, EditedFile, GraphChange, Node, NodeId, SessionFacts};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// When this many files are resolved at once, looking at every changed symbol is quicker than finding those concerned.
const MANY_FILES: usize = 100;

pub(super) struct Layer<'a> {
    facts: &'a Facts<'a>,
    attentions: &'a Attentions<'a>,
    step: u32,
    /// Files whose nodes, or the edges out of them, may differ after this step.
    dirty: BTreeSet<String>,
    /// The file versions that nodes have begun to point into, by blob id.
    pub contents: BTreeMap<String, Arc<str>>,
    state: &'a mut LayerState,
}

#[derive(Default)]
pub(super) struct LayerState {
    nodes: Journal<NodeId, Arc<Node>>,
    edges: Journal<EdgeKey, Arc<Edge>>,
    /// The symbols in the layer, by file.
    members: Journal<String, FxHashSet<NodeId>>,
    edges_from: Journal<String, Vec<EdgeKey>>,
    /// The changed symbols: all their callers belong in the layer.
    watched: Journal<NodeId, Watched>,
    mentioned: Journal<NodeId, ()>,
    /// By path and index, the blob id of each version whose text has been handed out.
    blobs: FxHashMap<(String, usize), (Stamp, String)>,
}

#[derive(Clone, Default, PartialEq)]
struct Watched {
    path: String,
    /// The names by which it is called: its own, and its class's for a constructor.
    names: Vec<String>,
    /// Edges from callers that have none in the code graph, each with the caller's file.
    indirect: Vec<(EdgeKey, String)>,
}

impl LayerState {
    pub fn rewind(&mut self, kept: u32) {
        self.nodes.rewind(kept);
        self.edges.rewind(kept);
        self.members.rewind(kept);
        self.edges_from.rewind(kept);
        self.watched.rewind(kept);
        self.mentioned.rewind(kept);
    }
}

impl<'a> Layer<'a> {
    pub fn new(facts: &'a Facts<'a>, attentions: &'a Attentions<'a>, state: &'a mut LayerState) -> Self {
        Self { facts, attentions, step: 0, dirty: BTreeSet::new(), contents: BTreeMap::new(), state }
    }

    fn id(&self, symbol: Symbol<'_>) -> NodeId {
        symbol.id(self.facts.context.repository_id)
    }

    pub fn has(&self, id: NodeId) -> bool {
        self.state.nodes.has(&id)
    }

    /// Brings in a symbol with what contains it, and notes that its attention may have changed.
    pub fn include(&mut self, symbol: Symbol<'_>) -> NodeId {
        self.dirty.insert(symbol.path().to_owned());
        for symbol in std::iter::successors(Some(symbol), |it| it.parent()) {
            let id = self.id(symbol);
            if self.state.members.get(symbol.path()).is_some_and(|ids| ids.contains(&id)) {
                break;
            }
            self.state.members.edit(self.step, symbol.path().to_owned()).insert(id);
            let callers = symbol.incoming().into_iter().map(|link| link.other.path());
            self.dirty.extend(callers.filter(|path| self.state.members.has(*path)).map(str::to_owned));
        }
        self.id(symbol)
    }

    pub fn mention(&mut self, symbol: Symbol<'_>) {
        let id = self.id(symbol);
        if !self.state.mentioned.has(&id) {
            self.state.mentioned.set(self.step, id, ());
            self.include(symbol);
        }
    }

    pub fn watch(&mut self, symbol: Symbol<'_>) {
        let id = self.include(symbol);
        let names = [symbol].into_iter().chain(symbol.parent().filter(|it| !it.is_file())).map(|it| it.name().into());
        let watched = self.state.watched.edit(self.step, id);
        watched.path = symbol.path().into();
        watched.names = names.collect();
        for link in symbol.outgoing().into_iter().filter(|link| link.kind == EdgeKind::Calls) {
            self.include(link.other);
        }
    }

    pub fn put_node(&mut self, mut node: Node, step: u32) {
        let current = self.state.nodes.get(&node.id);
        node.session.get_or_insert_default().step =
            current.and_then(|it| it.session.as_ref()).map_or(step, |it| it.step);
        if current.map(|it| &**it) != Some(&node) {
            node.session.get_or_insert_default().step = step;
            self.state.nodes.set(step, node.id, node.into());
        }
    }

    /// An edge keeps the step that first produced it.
    pub fn put_edge(&mut self, mut edge: Edge, step: u32) -> EdgeKey {
        let key = edge.key();
        let current = self.state.edges.get(&key);
        edge.step = current.map_or(Some(step), |it| it.step);
        if current.map(|it| &**it) != Some(&edge) {
            self.state.edges.set(step, key, edge.into());
        }
        key
    }

    /// A symbol that is about to go takes its callers into the layer while the graph still knows them.
    pub fn before_edits(&mut self, step: u32, graph: &CodeGraph) {
        self.step = step;
        let changes = &self.facts.changes;
        for change in
            changes.symbols(changes.at(step)).into_iter().filter(|it| it.new.is_none() || it.renamed_from().is_some())
        {
            let Some(symbol) =
                change.old.and_then(|old| graph.find(&old.path, old.kind, &old.qualified_name, old.overload))
            else {
                continue;
            };
            self.include(symbol);
            let node = self.node_of(symbol, step - 1);
            self.put_node(node, step);
            for link in symbol.callers().found {
                self.include(link.caller);
            }
        }
    }

    fn node_of(&mut self, symbol: Symbol<'_>, step: u32) -> Node {
        let seen = self.attentions.of(symbol, step, step);
        let mut node = symbol.to_node(self.facts.context.repository_id);
        let history = self.facts.replayed.files.get(symbol.path());
        let content = match history.map(|history| (history, history.version_at(step))) {
            Some((history, index)) => {
                let version = &history.versions[index];
                node.confidence = if version.is_exact && (history.blob.is_some() || history.is_complete(version)) {
                    1.0
                } else {
                    0.7
                };
                Some(self.blob_of(symbol.path(), history, index))
            }
            None => self.facts.plan.segments[self.facts.plan.segment_at(step)]
                .snapshot
                .as_ref()
                .and_then(|it| it.tree.get(symbol.path()).cloned()),
        };
        let seen_lines = seen.lines.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run[run.len() - 1])).collect();
        let at_least = if self.state.mentioned.has(&node.id) { Attention::Mentioned } else { Attention::Unseen };
        let attention = Some(seen.attention.max(at_least));
        let stale = seen.is_stale;
        let shown_to_subagent = seen.by_subagent;
        node.session = Some(
            SessionFacts { attention, stale, shown_to_subagent, content, seen_lines, ..SessionFacts::default() }.into(),
        );
        node
    }

    /// The nodes of a file that no step had touched point into the base, whose text the replay did not have then.
    pub fn hand_out_first_version(&mut self, path: &str) {
        let history = self.facts.replayed.files.get(path).filter(|it| it.blob.is_some());
        if let Some(history) = history.filter(|_| self.state.members.has(path)) {
            self.blob_of(path, history, 0);
        }
    }

    pub fn edited_file(&mut self, file: &FileDelta<'_>) -> EditedFile {
        let mut content =
            |index: usize| file.history.versions[index].exists.then(|| self.blob_of(file.path, file.history, index));
        EditedFile { path: file.path.into(), before: content(file.before), after: content(file.after) }
    }

    fn blob_of(&mut self, path: &str, history: &History, index: usize) -> String {
        let key = (path.to_owned(), index);
        if let Some((_, blob)) = self.state.blobs.get(&key).filter(|(known, _)| history.has_stamp(index, known)) {
            return blob.clone();
        }
        let text = history.text_with(&history.versions[index], "⋯");
        let blob = history.blob.clone().filter(|_| index == 0).unwrap_or_else(|| blob_id(text.as_bytes()));
        self.contents.insert(blob.clone(), text.into());
        self.state.blobs.insert(key, (history.stamp(index), blob.clone()));
        blob
    }

    pub fn finish_step(&mut self, step: &ScriptStep, graph: &CodeGraph, resolved: &BTreeSet<Arc<str>>) -> GraphChange {
        let is_wholesale = resolved.len() > MANY_FILES || self.facts.plan.starts_segment(step.number);
        if is_wholesale || !resolved.is_empty() {
            self.refresh_callers(graph, (!is_wholesale).then_some(resolved), step.number);
        }
        if is_wholesale || step.after_compaction {
            self.dirty.extend(self.state.members.iter().map(|(path, _)| path.clone()));
        }
        self.dirty.extend(resolved.iter().filter(|path| self.state.members.has(&***path)).map(|it| it.to_string()));
        for path in std::mem::take(&mut self.dirty) {
            self.refresh_file(&path, graph, step.number);
        }
        self.change_at(step.number)
    }

    fn change_at(&self, step: u32) -> GraphChange {
        let mut change = GraphChange::default();
        change.nodes.extend(self.state.nodes.altered_at(step).filter_map(|(_, node)| node.cloned()));
        for (key, edge) in self.state.edges.altered_at(step).filter(|(key, _)| self.has(key.from) && self.has(key.to)) {
            match edge {
                Some(edge) => change.edges.push(edge.clone()),
                None => change.removed_edges.push(*key),
            }
        }
        change.nodes.sort_unstable_by_key(|node| node.id);
        change.edges.sort_unstable_by_key(|edge| edge.key());
        change.removed_edges.sort_unstable();
        change
    }

    /// Callers through an interface, and guessed ones, have no edge of their own in the code graph.
    /// `resolved` is absent when any file may have changed.
    fn refresh_callers(&mut self, graph: &CodeGraph, resolved: Option<&BTreeSet<Arc<str>>>, step: u32) {
        let is_named = graph.named_in(resolved.into_iter().flatten().map(|path| &**path));
        let is_touched = |path: &str| resolved.is_none_or(|it| it.contains(path));
        let may_differ = |watched: &Watched| {
            is_touched(&watched.path)
                || watched.names.iter().any(|name| is_named(name))
                || watched.indirect.iter().any(|(_, path)| is_touched(path))
        };
        let due = self.state.watched.iter().filter(|(_, watched)| may_differ(watched));
        for (id, watched) in due.map(|(&id, watched)| (id, watched.clone())).collect::<Vec<_>>() {
            let mut symbols = graph.file(&watched.path).into_iter().flat_map(Symbol::contents);
            let symbol = symbols.find(|it| it.name() == watched.names[0] && self.id(*it) == id);
            let indirect = symbol.map(|it| self.put_indirect_callers(it, step)).unwrap_or_default();
            let kept: FxHashSet<EdgeKey> = indirect.iter().map(|(key, _)| *key).collect();
            for (key, _) in watched.indirect.iter().filter(|(key, _)| !kept.contains(key)) {
                self.state.edges.remove(step, *key);
            }
            self.state.watched.set(step, id, Watched { indirect, ..watched });
        }
    }

    fn put_indirect_callers(&mut self, symbol: Symbol<'_>, step: u32) -> Vec<(EdgeKey, String)> {
        let id = self.id(symbol);
        let mut indirect = Vec::new();
        for link in symbol.found_callers() {
            let caller =
                Some(self.id(link.caller)).filter(|&it| self.has(it)).unwrap_or_else(|| self.include(link.caller));
            if !link.caller.outgoing().iter().any(|it| it.other == symbol && it.kind == EdgeKind::Calls) {
                let mut edge = link.rule.edge(EdgeKind::Calls, caller, id, link.lines[0]);
                edge.reason = link.through.map_or(edge.reason, |it| format!("through {}", it.qualified_name()).into());
                indirect.push((self.put_edge(edge, step), link.caller.path().to_owned()));
            }
        }
        indirect
    }

    fn refresh_file(&mut self, path: &str, graph: &CodeGraph, step: u32) {
        let mut missing = self.state.members.get(path).cloned().unwrap_or_default();
        let mut edges = BTreeMap::<EdgeKey, Edge>::new();
        let mut present = Vec::new();
        for symbol in graph.file(path).into_iter().flat_map(|file| std::iter::once(file).chain(file.contents())) {
            let id = self.id(symbol);
            if !missing.remove(&id) {
                continue;
            }
            present.push((id, symbol));
            let node = self.node_of(symbol, step);
            self.put_node(node, step);
            let contained =
                symbol.parent().map(|parent| Edge::exact(EdgeKind::Contains, self.id(parent), id, "defined inside"));
            let links = symbol.outgoing().into_iter().filter_map(|link| {
                let other = self.state.members.get(link.other.path()).and_then(|ids| ids.get(&self.id(link.other)))?;
                Some(link.rule.edge(link.kind, id, *other, link.line))
            });
            contained.into_iter().chain(links).for_each(|edge| _ = edges.entry(edge.key()).or_insert(edge));
        }
        // A deleted symbol stays, marked, with the calls that still name it: they are what it broke.
        for id in missing {
            let Some(mut node) = self.state.nodes.get(&id).map(|it| Node::clone(it)) else { continue };
            node.session.get_or_insert_default().deleted = true;
            self.put_node(node, step);
        }
        let kept: Vec<EdgeKey> = edges.into_values().map(|edge| self.put_edge(edge, step)).collect();
        let mut broken = Vec::new();
        for key @ EdgeKey { kind, from, to } in self.state.edges_from.get(path).cloned().unwrap_or_default() {
            if kept.binary_search(&key).is_ok() {
                continue;
            }
            let target = self
                .state
                .nodes
                .get(&to)
                .filter(|it| it.path.as_ref().is_some_and(|path| !self.is_in_graph(graph, path, to)));
            let caller = present.iter().find(|(id, _)| *id == from).filter(|_| kind == EdgeKind::Calls);
            match caller
                .zip(target)
                .is_some_and(|((_, caller), target)| !caller.lines_left_calling(&target.name).is_empty())
            {
                true => broken.push(key),
                false => self.state.edges.remove(step, key),
            }
        }
        self.state.edges_from.set(step, path.to_owned(), [kept, broken].concat());
    }

    fn is_in_graph(&self, graph: &CodeGraph, path: &str, id: NodeId) -> bool {
        graph.file(path).is_some_and(|file| std::iter::once(file).chain(file.contents()).any(|it| self.id(it) == id))
    }
}
