//! The session's graph at one step, indexed for the questions that a scene asks.

use sightline_model::*;
use std::collections::HashMap;

pub struct Layer<'a> {
    nodes: HashMap<NodeId, &'a Node>,
    incoming: HashMap<NodeId, Vec<&'a Edge>>,
    outgoing: HashMap<NodeId, Vec<&'a Edge>>,
    assessment: &'a Assessment,
    step: u32,
    is_last_step: bool,
}

fn is_call(edge: &Edge) -> bool {
    edge.kind == EdgeKind::Calls
}

impl<'a> Layer<'a> {
    pub fn new(graph: &'a Graph, assessment: &'a Assessment, step: u32, is_last_step: bool) -> Self {
        let nodes = graph.nodes.iter().map(|node| (node.id, node)).collect();
        let mut layer =
            Self { nodes, incoming: HashMap::new(), outgoing: HashMap::new(), assessment, step, is_last_step };
        let mut edges: Vec<&Edge> = graph.edges.iter().collect();
        // Oldest first, so that what arrives later is placed after what is already there.
        edges.sort_by_key(|edge| (edge.step, edge.line));
        for edge in edges {
            layer.incoming.entry(edge.to).or_default().push(edge);
            layer.outgoing.entry(edge.from).or_default().push(edge);
        }
        layer
    }

    pub fn node(&self, id: NodeId) -> Option<&'a Node> {
        self.nodes.get(&id).copied().filter(|node| node.node_type == NodeType::CodeEntity)
    }

    fn facts(&self, id: NodeId) -> Option<&'a SessionFacts> {
        self.node(id)?.session.as_deref()
    }

    fn edges_into(&self, id: NodeId) -> impl Iterator<Item = &'a Edge> {
        self.incoming.get(&id).into_iter().flatten().copied()
    }

    /// Calls, and the dependencies that an event declared.
    pub(super) fn links_from(&self, id: NodeId) -> impl Iterator<Item = &'a Edge> {
        let is_declared = |edge: &Edge| {
            edge.kind == EdgeKind::DependsOn && self.node(edge.to).is_some_and(|it| it.kind == "external")
        };
        self.outgoing
            .get(&id)
            .into_iter()
            .flatten()
            .copied()
            .filter(move |edge| edge.from != edge.to && (is_call(edge) || is_declared(edge)))
    }

    pub(super) fn neighbours(&self, ids: &[NodeId], callers: bool) -> Vec<NodeId> {
        let around = |&id: &NodeId| -> Vec<NodeId> {
            match callers {
                true => self.edges_into(id).filter(|edge| is_call(edge)).map(|edge| edge.from).collect(),
                false => self.links_from(id).map(|edge| edge.to).collect(),
            }
        };
        ids.iter().flat_map(around).collect()
    }

    pub(super) fn is_test(&self, id: NodeId) -> bool {
        self.node(id).is_some_and(|node| node.is_test)
    }

    pub(super) fn is_changed(&self, id: NodeId) -> bool {
        let has_changed =
            self.facts(id).is_some_and(|facts| facts.deleted || facts.attention == Some(Attention::Edited));
        has_changed && self.change_of(id).is_none_or(ChangedSymbol::affects_callers)
    }

    /// Production code that calls something the agent has changed, and that the agent has not seen.
    pub(super) fn is_affected_and_unseen(&self, id: NodeId) -> bool {
        let is_unseen = self.facts(id).and_then(|facts| facts.attention).is_some_and(|attention| !attention.is_shown());
        let missed_the_call = |edge: &Edge| {
            self.change_of(edge.to).is_some_and(ChangedSymbol::breaks_callers) && !self.saw_line(id, edge.line)
        };
        !self.is_test(id)
            && self.links_from(id).any(|edge| self.is_changed(edge.to) && (is_unseen || missed_the_call(edge)))
    }

    fn saw_line(&self, id: NodeId, line: Option<u32>) -> bool {
        self.facts(id)
            .zip(line)
            .is_some_and(|(facts, line)| facts.seen_lines.iter().any(|&(from, to)| (from..=to).contains(&line)))
    }

    /// The session's net change to a symbol, once it has begun.
    pub fn change_of(&self, id: NodeId) -> Option<&'a ChangedSymbol> {
        self.assessment
            .changed
            .iter()
            .find(|symbol| symbol.id == id && symbol.steps.first().is_some_and(|&first| first <= self.step))
    }

    pub(super) fn changed_by_risk(&self) -> Vec<NodeId> {
        let mut changed: Vec<&ChangedSymbol> =
            self.assessment.changed.iter().filter(|it| self.change_of(it.id).is_some()).collect();
        let level = |id: NodeId| {
            self.assessment.reasons.iter().find(|reason| reason.symbol == Some(id)).map(|reason| reason.level)
        };
        let is_missed = |it: &ChangedSymbol| it.callers.iter().any(Caller::is_blind_spot);
        changed.sort_by_key(|it| (std::cmp::Reverse(level(it.id)), it.is_test, !is_missed(it), !it.affects_callers()));
        changed.into_iter().map(|symbol| symbol.id).collect()
    }

    pub(super) fn latest_targets(&self) -> Vec<NodeId> {
        let mut targeted: Vec<&Edge> =
            self.incoming.values().flatten().copied().filter(|edge| edge.kind == EdgeKind::Targets).collect();
        let latest = targeted.iter().map(|edge| edge.step).max().flatten();
        targeted.retain(|edge| edge.step == latest);
        targeted.sort_by_key(|edge| (self.node(edge.to).map(|node| (&node.path, node.start_line)), edge.to));
        targeted.dedup_by_key(|edge| edge.to);
        targeted.into_iter().map(|edge| edge.to).collect()
    }

    /// The steps that read or changed a symbol, in order.
    pub fn steps_touching(&self, id: NodeId) -> Vec<u32> {
        let mut steps: Vec<u32> =
            self.edges_into(id).filter(|edge| edge.kind == EdgeKind::Targets).filter_map(|edge| edge.step).collect();
        steps.dedup();
        steps
    }

    /// At the end of the session the report knows more than the graph, such as which callers a test reaches.
    pub fn callers(&self, id: NodeId) -> Vec<Caller> {
        let reported = self.change_of(id).map_or(&[][..], |change| &change.callers);
        if self.is_last_step && !reported.is_empty() {
            return reported.to_vec();
        }
        let caller = |edge: &Edge| {
            let (node, facts) = (self.node(edge.from)?, self.facts(edge.from)?);
            let attention = facts.attention.unwrap_or_default();
            Some(Caller {
                id: node.id,
                path: node.path.clone()?,
                name: node.name.clone(),
                qualified_name: node.qualified_name.clone(),
                line: edge.line.unwrap_or(1),
                is_test: node.is_test,
                shown: attention.is_shown(),
                call_site_shown: self.saw_line(node.id, edge.line),
                shown_to_subagent: facts.shown_to_subagent,
                attention,
                step: self.steps_touching(node.id).pop().filter(|_| attention.is_shown()),
                tested: reported.iter().any(|known| known.id == node.id && known.tested),
                left_behind: self.facts(id).is_some_and(|facts| facts.deleted),
                dynamic: edge.confidence < CONFIDENT,
                confidence: edge.confidence,
                reason: edge.reason.to_string(),
            })
        };
        let mut callers: Vec<Caller> =
            self.edges_into(id).filter(|edge| is_call(edge) && edge.from != id).filter_map(caller).collect();
        callers.sort_by_key(|caller| (caller.is_test, caller.call_site_shown, caller.shown));
        callers
    }
}
