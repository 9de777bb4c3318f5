//! The session layer: the nodes and edges that the agent's steps have brought in, each with the steps it holds for.

use super::Facts;
use super::attention::Attentions;
use super::rows::Rows;
use crate::base::layer::blob_id;
use crate::replay::history::GAP;
use crate::script::ScriptStep;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_code::{CodeGraph, Symbol};
use sightline_model::Attention;
use sightline_model::{Edge, EdgeKind, Node, NodeId, SessionFacts};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

type EdgeKey = (EdgeKind, NodeId, NodeId);

/// When this many files are resolved at once, looking at every changed symbol is quicker than finding those concerned.
const MANY_FILES: usize = 100;

pub(super) struct Layer<'a> {
    facts: &'a Facts<'a>,
    attentions: &'a Attentions<'a>,
    /// Files whose nodes, or the edges out of them, may differ after this step.
    dirty: BTreeSet<String>,
    pub state: LayerState,
}

#[derive(Clone, Default)]
pub(super) struct LayerState {
    nodes: Rows<NodeId, Node>,
    edges: Rows<EdgeKey, Edge>,
    /// The symbols in the layer, by file.
    members: BTreeMap<String, FxHashSet<NodeId>>,
    edges_from: FxHashMap<String, Vec<EdgeKey>>,
    /// Changed symbols by file: all their callers belong in the layer.
    watched: BTreeMap<String, BTreeMap<NodeId, Watched>>,
    mentioned: FxHashSet<NodeId>,

    /// By path and index, the blob id and text of each version that no repository has.
    versions: FxHashMap<(String, usize), (String, Arc<str>)>,
}

#[derive(Clone, Default)]
struct Watched {
    /// The names by which it is called: its own, and its class's for a constructor.
    names: Vec<String>,
    /// Edges from callers that have none in the code graph, each with the caller's file.
    indirect: Vec<(EdgeKey, String)>,
}

impl<'a> Layer<'a> {
    pub fn new(facts: &'a Facts<'a>, attentions: &'a Attentions<'a>, state: LayerState) -> Self {
        Self { facts, attentions, dirty: BTreeSet::new(), state }
    }

    fn id(&self, symbol: Symbol<'_>) -> NodeId {
        symbol.id(self.facts.context.repository_id)
    }

    pub fn has(&self, id: NodeId) -> bool {
        self.state.nodes.current(&id).is_some()
    }

    /// Brings in a symbol with what contains it, and notes that its attention may have changed.
    pub fn include(&mut self, symbol: Symbol<'_>) -> NodeId {
        self.dirty.insert(symbol.path().to_owned());
        for symbol in std::iter::successors(Some(symbol), |it| it.parent()) {
            let id = self.id(symbol);
            if !self.state.members.entry(symbol.path().to_owned()).or_default().insert(id) {
                break;
            }
            let callers = symbol.incoming().into_iter().map(|link| link.other.path());
            self.dirty.extend(callers.filter(|path| self.state.members.contains_key(*path)).map(str::to_owned));
        }
        self.id(symbol)
    }

    pub fn mention(&mut self, symbol: Symbol<'_>) {
        if self.state.mentioned.insert(self.id(symbol)) {
            self.include(symbol);
        }
    }

    pub fn watch(&mut self, symbol: Symbol<'_>) {
        let id = self.include(symbol);
        let names = [symbol].into_iter().chain(symbol.parent().filter(|it| !it.is_file())).map(|it| it.name().into());
        self.state.watched.entry(symbol.path().to_owned()).or_default().entry(id).or_default().names = names.collect();
        for link in symbol.outgoing().into_iter().filter(|link| link.kind == EdgeKind::Calls) {
            self.include(link.other);
        }
    }

    pub fn put_node(&mut self, mut node: Node, step: u32) {
        let current = self.state.nodes.current(&node.id);
        node.session.get_or_insert_default().step =
            current.and_then(|it| it.session.as_ref()).map_or(step, |it| it.step);
        if current != Some(&node) {
            node.session.get_or_insert_default().step = step;
            self.state.nodes.put(node.id, node, step);
        }
    }

    /// An edge keeps the step that first produced it.
    pub fn put_edge(&mut self, mut edge: Edge, step: u32) -> EdgeKey {
        let key = (edge.kind, edge.from, edge.to);
        let current = self.state.edges.current(&key);
        edge.step = current.map_or(Some(step), |it| it.step);
        if current != Some(&edge) {
            self.state.edges.put(key, edge, step);
        }
        key
    }

    /// A symbol that is about to go takes its callers into the layer while the graph still knows them.
    pub fn before_edits(&mut self, step: u32, graph: &CodeGraph) {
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
        let (seen, mut node) =
            (self.attentions.of(symbol, step, step), symbol.to_node(self.facts.context.repository_id));
        let history = self.facts.replayed.files.get(symbol.path());
        let content = match history.map(|history| (history, history.version_at(step))) {
            Some((history, index)) => {
                let version = &history.versions[index];
                node.confidence = if version.is_exact && (history.blob.is_some() || history.is_complete(version)) {
                    1.0
                } else {
                    0.7
                };
                let make = || {
                    let text = history.text(version).replace(GAP, "⋯");
                    (blob_id(text.as_bytes()), text.into())
                };
                let in_repository = history.blob.clone().filter(|_| index == 0);
                in_repository.or_else(|| {
                    Some(self.state.versions.entry((symbol.path().to_owned(), index)).or_insert_with(make).0.clone())
                })
            }
            None => self.facts.plan.segments[self.facts.plan.segment_at(step)]
                .snapshot
                .as_ref()
                .and_then(|it| it.tree.get(symbol.path()).cloned()),
        };
        let seen_lines = seen.lines.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run[run.len() - 1])).collect();
        let at_least = if self.state.mentioned.contains(&node.id) { Attention::Mentioned } else { Attention::Unseen };
        let (attention, stale, shown_to_subagent) =
            (Some(seen.attention.max(at_least)), seen.is_stale, seen.by_subagent);
        node.session = Some(
            SessionFacts { attention, stale, shown_to_subagent, content, seen_lines, ..SessionFacts::default() }.into(),
        );
        node
    }

    pub fn finish_step(&mut self, step: &ScriptStep<'_>, graph: &CodeGraph, resolved: &BTreeSet<Arc<str>>) {
        let is_wholesale = resolved.len() > MANY_FILES || self.facts.plan.starts_segment(step.number);
        if is_wholesale || !resolved.is_empty() {
            self.refresh_callers(graph, (!is_wholesale).then_some(resolved), step.number);
        }
        if is_wholesale || step.after_compaction {
            self.dirty.extend(self.state.members.keys().cloned());
        }
        self.dirty
            .extend(resolved.iter().filter(|path| self.state.members.contains_key(&***path)).map(|it| it.to_string()));
        for path in std::mem::take(&mut self.dirty) {
            self.refresh_file(&path, graph, step.number);
        }
    }

    /// Callers through an interface, and guessed ones, have no edge of their own in the code graph.
    /// `resolved` is absent when any file may have changed.
    fn refresh_callers(&mut self, graph: &CodeGraph, resolved: Option<&BTreeSet<Arc<str>>>, step: u32) {
        let is_named = graph.named_in(resolved.into_iter().flatten().map(|path| &**path));
        let is_touched = |path: &str| resolved.is_none_or(|it| it.contains(path));
        let mut all = std::mem::take(&mut self.state.watched);
        for (path, in_file) in &mut all {
            for (&id, watched) in in_file {
                let may_differ = is_touched(path)
                    || watched.names.iter().any(|name| is_named(name))
                    || watched.indirect.iter().any(|(_, path)| is_touched(path));
                if may_differ {
                    let mut symbols = graph.file(path).into_iter().flat_map(Symbol::contents);
                    let symbol = symbols.find(|it| it.name() == watched.names[0] && self.id(*it) == id);
                    let indirect = symbol.map(|it| self.put_indirect_callers(it, step)).unwrap_or_default();
                    let kept: FxHashSet<EdgeKey> = indirect.iter().map(|it| it.0).collect();
                    let old = std::mem::replace(&mut watched.indirect, indirect);
                    old.iter().filter(|it| !kept.contains(&it.0)).for_each(|it| self.state.edges.close(&it.0, step));
                }
            }
        }
        self.state.watched = all;
    }

    fn put_indirect_callers(&mut self, symbol: Symbol<'_>, step: u32) -> Vec<(EdgeKey, String)> {
        let (id, mut indirect) = (self.id(symbol), Vec::new());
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
        let (mut edges, mut present) = (BTreeMap::<EdgeKey, Edge>::new(), Vec::new());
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
            contained
                .into_iter()
                .chain(links)
                .for_each(|edge| _ = edges.entry((edge.kind, edge.from, edge.to)).or_insert(edge));
        }
        // A deleted symbol stays, marked, with the calls that still name it: they are what it broke.
        for id in missing {
            let Some(mut node) = self.state.nodes.current(&id).cloned() else { continue };
            node.session.get_or_insert_default().deleted = true;
            self.put_node(node, step);
        }
        let kept: Vec<EdgeKey> = edges.into_values().map(|edge| self.put_edge(edge, step)).collect();
        let mut broken = Vec::new();
        for key @ (kind, from, to) in self.state.edges_from.remove(path).unwrap_or_default() {
            if kept.binary_search(&key).is_ok() {
                continue;
            }
            let target = self
                .state
                .nodes
                .current(&to)
                .filter(|it| it.path.as_ref().is_some_and(|path| !self.is_in_graph(graph, path, to)));
            let caller = present.iter().find(|(id, _)| *id == from).filter(|_| kind == EdgeKind::Calls);
            match caller
                .zip(target)
                .is_some_and(|((_, caller), target)| !caller.lines_left_calling(&target.name).is_empty())
            {
                true => broken.push(key),
                false => self.state.edges.close(&key, step),
            }
        }
        self.state.edges_from.insert(path.to_owned(), [kept, broken].concat());
    }

    fn is_in_graph(&self, graph: &CodeGraph, path: &str, id: NodeId) -> bool {
        graph.file(path).is_some_and(|file| std::iter::once(file).chain(file.contents()).any(|it| self.id(it) == id))
    }

    pub fn finish(self, analysis: &mut super::Analysis) {
        let (mut nodes, mut edges) = (self.state.nodes.into_spans(), self.state.edges.into_spans());
        let known: FxHashSet<NodeId> = nodes.iter().map(|row| row.item.id).collect();
        edges.retain(|row| {
            row.until != Some(row.from) && known.contains(&row.item.from) && known.contains(&row.item.to)
        });
        nodes.sort_by_key(|row| (row.from, row.item.id));
        edges.sort_by_key(|row| (row.from, row.item.kind, row.item.from, row.item.to));
        let in_layer = self.facts.replayed.files.iter().filter(|(path, _)| self.state.members.contains_key(*path));
        let originals = in_layer.filter_map(|(_, it)| Some((it.blob.clone()?, it.text(&it.versions[0]).into())));
        analysis.contents = originals.chain(self.state.versions.into_values()).collect();
        (analysis.nodes, analysis.edges) = (nodes, edges);
    }
}
