//! The panel of what a change reaches: the session's, or one that is only imagined.

use super::Panels;
use super::repository::CodeAtStep;
use crate::impact::{Affected, Impact, MAX_AFFECTED};
use sightline_code::Symbol;
use sightline_model::{Extent, Side};
use sightline_screen::panels::{ImpactPanel, ImpactReach, ImpactSubject, NamedSymbol, Reached, ReachedEndpoint};
use sightline_screen::{Direction, Entity};

impl<'a> Panels<'a, '_> {
    /// The focus, or else what the session has changed in production code.
    pub(super) fn impact_subjects(&self) -> Vec<Entity<'a>> {
        let view = self.view;
        if let Some(focus) = view.focus() {
            return vec![focus];
        }
        let changed = view.changed().into_iter().filter(|it| !it.is_test && it.extent != Extent::Cosmetic);
        changed.filter_map(|it| view.entity(it.id)).collect()
    }

    pub(super) fn impact(&self, subjects: &[Entity<'a>]) -> ImpactPanel {
        ImpactPanel {
            subject: match self.view.focus() {
                Some(focus) => ImpactSubject::Symbol { name: focus.name.into() },
                None => ImpactSubject::Session { changes: subjects.len() },
            },
            reach: self.code.map(|code| self.reach(code, subjects)),
        }
    }

    fn reach(&self, code: &CodeAtStep<'a>, subjects: &[Entity<'a>]) -> ImpactReach {
        let depth = self.view.selection.depth();
        let is_upstream = self.view.selection.direction == Direction::Upstream;
        // What called a deleted symbol is where its impact starts.
        let deleted = subjects.iter().filter(|it| is_upstream && it.is_deleted());
        let stranded = deleted.flat_map(|&it| self.view.neighbours(it, Side::Callers));
        let stranded: Vec<Symbol<'a>> = stranded.filter_map(|it| code.symbol(it.other)).collect();
        let starts: Vec<Symbol<'a>> =
            subjects.iter().filter_map(|&it| code.symbol(it)).chain(stranded.clone()).collect();
        // Tests and endpoints count however far away they are.
        let mut impact = Impact::of(&starts, self.view.selection.direction, if is_upstream { u32::MAX } else { depth });
        let direct =
            |symbol: Symbol<'a>| Affected { symbol, distance: 1, via: symbol, line: symbol.lines().0, confidence: 1.0 };
        impact.affected.splice(0..0, stranded.into_iter().map(direct));

        let reached = |&Affected { symbol, distance, via, confidence, .. }: &Affected<'a>| {
            let entity = code.entity_of(symbol);
            Reached {
                symbol: entity.named().with_confidence(confidence),
                distance,
                attention: entity.attention(),
                through: (distance > 1 && !entity.is_test).then(|| via.qualified_name().into()),
            }
        };
        let mut production: Vec<Reached> = impact.production().filter(|it| it.distance <= depth).map(reached).collect();
        production.sort_by_key(|it| (it.distance, it.attention.is_shown()));
        let endpoints = if is_upstream { impact.endpoints(&starts, code.code) } else { Vec::new() };
        let endpoints = endpoints.into_iter().map(|(route, handler, distance)| ReachedEndpoint {
            route: route.into(),
            handler: code.entity_of(handler).id,
            distance,
        });
        ImpactReach {
            production,
            tests: impact.tests().map(reached).collect(),
            possible: impact
                .possible
                .iter()
                .map(|&it| NamedSymbol { is_guess: true, ..code.entity_of(it).named() })
                .collect(),
            endpoints: endpoints.collect(),
            modules: impact.modules(depth).into_iter().map(|(module, symbols)| (module.into(), symbols)).collect(),
            skipped: impact.unknown.first().cloned(),
            stopped_at: impact.is_cut.then_some(MAX_AFFECTED),
        }
    }
}
