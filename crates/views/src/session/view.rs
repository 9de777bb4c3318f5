//! The code around a session at one step: its own layer, and the whole graph where that is at hand.

use crate::Address;
use crate::blocks::{code, muted};
use sightline_code::Symbol;
use sightline_model::page::{Label, SETTINGS};
use sightline_model::*;
use sightline_query::{Code, Reader, Remarks, Result};
use std::cell::OnceCell;

pub(super) struct SessionView<'a> {
    pub reader: &'a Reader,
    pub projection: &'a Projection,
    pub address: &'a Address,
    /// The step that is selected, or else the last.
    pub step: u32,
    pub code: Option<&'a Code>,
    pub remarks: &'a Remarks,
    pub said: OnceCell<Vec<Said<'a>>>,
}

/// A correction in force, and the symbols that it is about as they are called here.
pub(super) type Said<'a> = (&'a Correction, Vec<NodeId>);

/// A symbol, a file, a library or a doubtful name.
#[derive(Clone, Copy)]
pub(super) struct Entity<'a> {
    pub id: NodeId,
    pub name: &'a str,
    pub path: Option<&'a str>,
    pub kind: NodeKind,
    pub lines: Option<(u32, u32)>,
    pub is_test: bool,
    pub confidence: f32,
    pub facts: Option<&'a SessionFacts>,
    symbol: Option<Symbol<'a>>,
}

/// An edge, seen from one end.
pub(super) struct Neighbour<'a> {
    pub other: Entity<'a>,
    pub kind: EdgeKind,
    pub line: Option<u32>,
    pub confidence: f32,
    pub reason: String,
}

impl Entity<'_> {
    pub fn attention(self) -> Attention {
        self.facts.and_then(|facts| facts.attention).unwrap_or_default()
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

    pub fn place(self) -> String {
        match (self.path, self.lines) {
            (Some(path), Some((first, _))) if self.kind != SymbolKind::File => format!("{path}:{first}"),
            (path, _) => path.unwrap_or_default().into(),
        }
    }

    pub fn short_name(&self) -> &str {
        if self.kind == SymbolKind::File { text::file_name(self.name) } else { self.name }
    }
}

impl<'a> SessionView<'a> {
    pub fn selected_step(&self) -> Option<u32> {
        self.address.parsed("step").filter(|&step| step > 0)
    }

    pub fn overview(&self) -> Address {
        self.address.only(&SETTINGS)
    }

    pub fn to_step(&self, step: u32) -> Address {
        self.overview().with("step", step)
    }

    pub fn to_entity(&self, id: NodeId) -> Address {
        self.overview().with("step", self.address.get("step")).with("focus", id)
    }

    pub fn to_edge(&self, from: NodeId, to: NodeId) -> Address {
        self.address.with("edge", format!("{from},{to}")).with("panel", "")
    }

    pub fn link(&self, entity: Entity<'_>) -> Label {
        code(entity.short_name()).href(self.to_entity(entity.id)).title(entity.place())
    }

    pub fn step_row(&self, step: &Step) -> Vec<Label> {
        let class = if step.outcome == Outcome::Failed { "red" } else { "" };
        vec![
            Label::from(&step.sentence).class(class).href(self.to_step(step.number)),
            muted(format!("step {}", step.number)),
        ]
    }

    pub fn details(&self, steps: &[u32]) -> Result<Vec<(Step, StepDetail)>> {
        let wanted: std::collections::BTreeSet<u32> = steps.iter().copied().collect();
        Ok(wanted
            .into_iter()
            .filter_map(|number| self.projection.step(number))
            .map(|it| (it.row.clone(), it.detail.clone()))
            .collect())
    }

    pub fn of_node(node: &'a Node) -> Entity<'a> {
        let Node { id, ref qualified_name, kind, is_test, confidence, .. } = *node;
        let (path, lines, facts) = (node.path.as_deref(), node.start_line.zip(node.end_line), node.session.as_deref());
        Entity { id, name: qualified_name, path, kind, lines, is_test, confidence, facts, symbol: None }
    }

    pub fn of_symbol(&self, symbol: Symbol<'a>) -> Entity<'a> {
        let (id, lines) = (symbol.id(&self.projection.repository), Some(symbol.lines()));
        let (name, path, facts) =
            (symbol.qualified_name(), Some(symbol.path()), self.projection.layer().facts(id, self.step));
        Entity {
            id,
            name,
            path,
            kind: symbol.kind().into(),
            lines,
            is_test: symbol.is_test(),
            confidence: 1.0,
            facts,
            symbol: Some(symbol),
        }
    }

    pub fn entity(&self, id: NodeId) -> Option<Entity<'a>> {
        match self.projection.layer().node(id, self.step) {
            Some(node) => (node.kind.node_type() == NodeType::CodeEntity).then(|| Self::of_node(node)),
            None => Some(self.of_symbol(self.code?.by_id(id)?)),
        }
    }

    pub fn symbol(&self, entity: Entity<'a>) -> Option<Symbol<'a>> {
        entity.symbol.or_else(|| self.code?.in_file(entity.path?, entity.id))
    }

    pub fn text(&self, entity: Entity<'a>) -> Option<String> {
        match entity.facts.and_then(|facts| facts.content.as_ref()) {
            Some(blob) => self.reader.contents_of(&self.projection.repository)(blob),
            None => self.code?.text(entity.path?),
        }
    }

    /// Its callers, or what it calls; each once. Those that the session's own graph has come first, oldest first.
    pub fn neighbours(&self, entity: Entity<'a>, incoming: bool) -> Vec<Neighbour<'a>> {
        let in_layer = self
            .projection
            .layer()
            .edge_spans(
                entity.id,
                if incoming { sightline_model::Side::Callers } else { sightline_model::Side::Callees },
            )
            .filter(|row| row.holds_at(self.step))
            .filter_map(|row| {
                let Edge { kind, from, to, line, confidence, ref reason, .. } = *row.item;
                let other =
                    self.projection.layer().node(if incoming { from } else { to }, self.step).map(Self::of_node)?;
                let is_drawn = kind == EdgeKind::Calls
                    || kind == EdgeKind::DependsOn
                        && (entity.kind == SymbolKind::File
                            || [other.kind, entity.kind].contains(&SymbolKind::External.into()));
                is_drawn.then(|| Neighbour { other, kind, line, confidence, reason: reason.to_string() })
            });
        let mut neighbours: Vec<Neighbour<'a>> = in_layer.collect();
        let neighbour = |other, kind, line, rule: sightline_code::Rule| Neighbour {
            other: self.of_symbol(other),
            kind,
            line: Some(line),
            confidence: rule.confidence(),
            reason: rule.reason().into(),
        };
        match self.symbol(entity) {
            Some(symbol) if incoming && !symbol.is_file() => {
                neighbours.extend(
                    symbol
                        .callers_in_parsed_files()
                        .found
                        .into_iter()
                        .map(|it| neighbour(it.caller, EdgeKind::Calls, it.lines[0], it.rule)),
                );
            }
            Some(symbol) => {
                let links = if incoming { symbol.incoming() } else { symbol.outgoing() }.into_iter();
                neighbours.extend(
                    links
                        .filter(|it| matches!(it.kind, EdgeKind::Calls | EdgeKind::DependsOn))
                        .map(|it| neighbour(it.other, it.kind, it.line, it.rule)),
                );
            }
            None => {}
        }
        // A call that leads nowhere any more has no edge in the code.
        let reported = self.change_of(entity.id).filter(|_| incoming).into_iter().flat_map(|it| &it.callers);
        neighbours.extend(reported.filter(|it| it.finding.is_some()).filter_map(|it| {
            let other = self.entity(it.id)?;
            Some(Neighbour {
                other,
                kind: EdgeKind::Calls,
                line: Some(it.line),
                confidence: it.confidence,
                reason: it.reason.clone(),
            })
        }));
        let mut met = rustc_hash::FxHashSet::from_iter([entity.id]);
        neighbours.retain(|neighbour| met.insert(neighbour.other.id));
        neighbours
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
        let levels: rustc_hash::FxHashMap<NodeId, Verdict> =
            reasons.iter().rev().filter_map(|it| Some((it.symbol?, it.level))).collect();
        let mut changed: Vec<&ChangedSymbol> =
            changed.iter().map(|it| &**it).filter(|it| self.change_of(it.id).is_some()).collect();
        changed.sort_by_cached_key(|it| (std::cmp::Reverse(levels.get(&it.id)), it.is_test, !it.affects_callers()));
        changed
    }

    pub fn said(&self) -> &[Said<'a>] {
        let locate = |anchor: &Anchor| {
            let names = sightline_model::lineage(anchor.target(), &self.remarks.renames);
            let in_layer = names
                .iter()
                .find(|it| self.projection.layer().facts(it.id, self.step).is_some_and(|facts| !facts.deleted));
            let in_code = || Some(self.code?.locate(anchor, self.remarks)?.id(&self.projection.repository));
            in_layer.map(|it| it.id).or_else(in_code).unwrap_or(anchor.id)
        };
        self.said.get_or_init(|| {
            in_force(&self.remarks.history)
                .into_iter()
                .map(|it| (it, it.entry.symbols().into_iter().map(locate).collect()))
                .collect()
        })
    }
}
