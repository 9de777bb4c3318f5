//! The code around a session at one step: its own layer, and the whole repository where that is at hand.

use crate::panels::{NamedStep, NamedSymbol};
use crate::{Annotations, Selection};
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_model::*;
use std::cell::OnceCell;

/// The repository's code at the view's step. Only the server has it.
pub trait Repository {
    fn entity(&self, id: NodeId) -> Option<Entity<'_>>;
    fn neighbours(&self, entity: Entity<'_>, side: Side) -> Vec<Neighbour<'_>>;
    /// The symbol that an anchor has become.
    fn locate(&self, anchor: &Anchor) -> Option<NodeId>;
    /// Whether a symbol is gone, or differs from what someone spoke of.
    fn has_changed_since(&self, anchor: &Anchor, now: Entity<'_>) -> bool;
    /// The endpoints that a symbol handles.
    fn routes_of(&self, id: NodeId) -> &[String];
}

pub struct View<'a> {
    pub projection: &'a Projection,
    pub annotations: &'a Annotations,
    pub selection: &'a Selection,
    /// The step that is selected, or else the last.
    pub step: u32,
    pub repository: Option<&'a dyn Repository>,
    placed: OnceCell<Vec<PlacedCorrection<'a>>>,
}

#[derive(Debug, PartialEq)]
pub struct NoSuchStep {
    wanted: u32,
    last: u32,
}

impl std::fmt::Display for NoSuchStep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "there is no step {}: the session has {}", self.wanted, self.last)
    }
}

pub fn step_or_last(wanted: Option<u32>, last: u32) -> Result<u32, NoSuchStep> {
    match wanted.unwrap_or(last) {
        wanted if wanted > last => Err(NoSuchStep { wanted, last }),
        step => Ok(step),
    }
}

/// A correction in force, and the symbols that it is about as they are called here.
pub struct PlacedCorrection<'a> {
    pub correction: &'a Correction,
    pub about: Vec<NodeId>,
}

/// A symbol, a file, a library or a doubtful name.
#[derive(Clone, Copy)]
pub struct Entity<'a> {
    pub id: NodeId,
    pub name: &'a str,
    pub path: Option<&'a str>,
    pub kind: SymbolKind,
    pub lines: Option<(u32, u32)>,
    pub is_test: bool,
    pub confidence: f32,
    pub facts: Option<&'a SessionFacts>,
}

/// An edge, seen from one end.
pub struct Neighbour<'a> {
    pub other: Entity<'a>,
    pub kind: EdgeKind,
    pub line: Option<u32>,
    pub confidence: f32,
    pub reason: &'a str,
}

impl<'a> Entity<'a> {
    /// `None` for a node that is no code.
    pub fn of(node: &'a Node) -> Option<Self> {
        Some(Self {
            id: node.id,
            name: &node.qualified_name,
            path: node.path.as_deref(),
            kind: node.kind.symbol()?,
            lines: node.start_line.zip(node.end_line),
            is_test: node.is_test,
            confidence: node.confidence,
            facts: node.session.as_deref(),
        })
    }

    pub fn attention(self) -> Attention {
        self.facts.and_then(|facts| facts.attention).unwrap_or_default()
    }

    pub fn is_file(self) -> bool {
        self.kind == SymbolKind::File
    }

    pub fn is_deleted(self) -> bool {
        self.facts.is_some_and(|facts| facts.deleted)
    }

    pub fn has_seen(self, line: u32) -> bool {
        self.facts.is_some_and(|facts| facts.seen_lines.iter().any(|&(from, to)| (from..=to).contains(&line)))
    }

    pub fn target(self) -> Target {
        Target { id: self.id, name: self.name.into(), path: self.path.unwrap_or_default().into() }
    }

    pub fn short_name(self) -> &'a str {
        if self.is_file() { text::file_name(self.name) } else { self.name }
    }

    pub fn named(self) -> NamedSymbol {
        NamedSymbol {
            id: self.id,
            name: self.short_name().into(),
            path: self.path.unwrap_or_default().into(),
            line: self.lines.filter(|_| !self.is_file()).map(|(first, _)| first),
            is_guess: false,
        }
    }
}

impl<'a> View<'a> {
    pub fn new(
        projection: &'a Projection,
        annotations: &'a Annotations,
        selection: &'a Selection,
    ) -> Result<Self, NoSuchStep> {
        let step = step_or_last(selection.step, projection.last_step())?;
        Ok(Self { projection, annotations, selection, step, repository: None, placed: OnceCell::new() })
    }

    pub fn within(self, repository: Option<&'a dyn Repository>) -> Self {
        Self { repository, placed: OnceCell::new(), ..self }
    }

    pub fn layer(&self) -> &'a Layer {
        self.projection.layer()
    }

    pub fn selected_step(&self) -> Option<&'a ProjectedStep> {
        self.projection.step(self.selection.step?)
    }

    pub fn named_step(&self, number: u32) -> Option<NamedStep> {
        Some(NamedStep::from(&self.projection.step(number)?.row))
    }

    pub fn entity(&self, id: NodeId) -> Option<Entity<'a>> {
        match self.layer().node(id, self.step) {
            Some(node) => Entity::of(node),
            None => self.repository?.entity(id),
        }
    }

    /// The chosen symbol. A name that has been merged is its symbol now.
    pub fn focus(&self) -> Option<Entity<'a>> {
        let id = self.selection.focus?;
        self.entity(id).or_else(|| self.entity(*self.decision_on(id)?.about.first()?))
    }

    /// Its callers, or what it calls; each once. Those that the session's own graph has come first, oldest first.
    pub fn neighbours(&self, entity: Entity<'a>, side: Side) -> Vec<Neighbour<'a>> {
        let relations = self.layer().edges(entity.id, side, self.step);
        let relations = relations.filter(|edge| matches!(edge.kind, EdgeKind::Calls | EdgeKind::DependsOn));
        let in_layer = relations.filter_map(|edge| {
            let other = Entity::of(self.layer().node(edge.end(side), self.step)?)?;
            let is_drawn = edge.kind == EdgeKind::Calls
                || entity.is_file()
                || [other.kind, entity.kind].contains(&SymbolKind::External);
            let Edge { kind, line, confidence, .. } = *edge;
            is_drawn.then_some(Neighbour { other, kind, line, confidence, reason: &edge.reason })
        });
        let in_repository = self.repository.into_iter().flat_map(|it| it.neighbours(entity, side));
        // A call that leads nowhere any more has no edge in the code.
        let reported =
            self.change_of(entity.id).filter(|_| side == Side::Callers).into_iter().flat_map(|it| &it.callers);
        let stranded = reported.filter(|caller| caller.finding.is_some()).filter_map(|caller| {
            Some(Neighbour {
                other: self.entity(caller.id)?,
                kind: EdgeKind::Calls,
                line: Some(caller.line),
                confidence: caller.confidence,
                reason: &caller.reason,
            })
        });
        let mut met = FxHashSet::from_iter([entity.id]);
        in_layer.chain(in_repository).chain(stranded).filter(|neighbour| met.insert(neighbour.other.id)).collect()
    }

    /// The step that put a relation in the session's graph.
    pub fn step_of_edge(&self, from: NodeId, to: NodeId) -> Option<u32> {
        self.layer().edges_from(from, self.step).find(|edge| edge.to == to)?.step
    }

    pub fn change_of(&self, id: NodeId) -> Option<&'a ChangedSymbol> {
        self.projection.change_of(id, self.step)
    }

    /// The rule of the finding that names this call, once the change that caused it has begun.
    pub fn finding_about_call(&self, caller: NodeId, callee: NodeId) -> Option<FindingRule> {
        self.change_of(callee)?.finding_about(caller)
    }

    /// The gravest rule among the findings that name this symbol as a caller.
    pub fn finding_about(&self, caller: NodeId) -> Option<FindingRule> {
        self.projection.finding_about(caller, self.step)
    }

    /// What the session had changed by this step, riskiest first.
    pub fn changed(&self) -> Vec<&'a ChangedSymbol> {
        let Assessment { changed, reasons, .. } = &self.projection.report().assessment;
        let levels: FxHashMap<NodeId, Verdict> =
            reasons.iter().rev().filter_map(|it| Some((it.symbol?, it.level))).collect();
        let mut changed: Vec<&ChangedSymbol> = changed.iter().filter_map(|it| self.change_of(it.id)).collect();
        changed.sort_by_cached_key(|it| (std::cmp::Reverse(levels.get(&it.id)), it.is_test, !it.affects_callers()));
        changed
    }

    /// Oldest first.
    pub fn corrections_in_force(&self) -> &[PlacedCorrection<'a>] {
        let locate = |anchor: &Anchor| {
            let names = lineage(anchor.target(), &self.annotations.renames);
            let is_here = |id: &NodeId| self.layer().facts(*id, self.step).is_some_and(|facts| !facts.deleted);
            let in_layer = names.iter().map(|it| it.id).find(is_here);
            in_layer.or_else(|| self.repository?.locate(anchor)).unwrap_or(anchor.id)
        };
        let place = |correction: &'a Correction| PlacedCorrection {
            correction,
            about: correction.entry.symbols().into_iter().map(locate).collect(),
        };
        self.placed.get_or_init(|| in_force(&self.annotations.corrections).into_iter().map(place).collect())
    }
}
