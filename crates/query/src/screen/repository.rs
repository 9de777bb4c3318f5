//! The whole code graph at one step, in the terms of the screen's builders.

use crate::{Code, Remarks};
use sightline_code::{Rule, Symbol};
use sightline_model::{Anchor, EdgeKind, NodeId, Projection, Side};
use sightline_screen::{Entity, Neighbour, Repository};

pub(super) struct CodeAtStep<'a> {
    pub code: &'a Code,
    pub remarks: &'a Remarks,
    pub projection: &'a Projection,
    pub step: u32,
}

impl<'a> CodeAtStep<'a> {
    pub fn symbol(&self, entity: Entity<'_>) -> Option<Symbol<'a>> {
        self.code.in_file(entity.path?, entity.id)
    }

    pub fn entity_of(&self, symbol: Symbol<'a>) -> Entity<'a> {
        let id = symbol.id(&self.projection.repository);
        Entity {
            id,
            name: symbol.qualified_name(),
            path: Some(symbol.path()),
            kind: symbol.kind(),
            lines: Some(symbol.lines()),
            is_test: symbol.is_test(),
            confidence: 1.0,
            facts: self.projection.layer().facts(id, self.step),
        }
    }
}

impl<'a> Repository for CodeAtStep<'a> {
    fn entity(&self, id: NodeId) -> Option<Entity<'_>> {
        Some(self.entity_of(self.code.by_id(id)?))
    }

    fn neighbours(&self, entity: Entity<'_>, side: Side) -> Vec<Neighbour<'_>> {
        let Some(symbol) = self.symbol(entity) else { return Vec::new() };
        let neighbour = |other: Symbol<'a>, kind: EdgeKind, line: u32, rule: Rule| Neighbour {
            other: self.entity_of(other),
            kind,
            line: Some(line),
            confidence: rule.confidence(),
            reason: rule.reason(),
        };
        let links = match side {
            Side::Callers if symbol.is_file() => symbol.incoming(),
            Side::Callers => {
                let callers = symbol.callers_in_parsed_files().found.into_iter();
                return callers.map(|it| neighbour(it.caller, EdgeKind::Calls, it.lines[0], it.rule)).collect();
            }
            Side::Callees => symbol.outgoing(),
        };
        let drawn = links.into_iter().filter(|it| matches!(it.kind, EdgeKind::Calls | EdgeKind::DependsOn));
        drawn.map(|it| neighbour(it.other, it.kind, it.line, it.rule)).collect()
    }

    fn locate(&self, anchor: &Anchor) -> Option<NodeId> {
        Some(self.code.locate(anchor, self.remarks)?.id(&self.projection.repository))
    }

    fn has_changed_since(&self, anchor: &Anchor, now: Entity<'_>) -> bool {
        self.symbol(now).is_none_or(|symbol| self.code.has_changed_since(anchor, symbol))
    }

    fn routes_of(&self, id: NodeId) -> &[String] {
        self.code.routes_of(id)
    }
}
