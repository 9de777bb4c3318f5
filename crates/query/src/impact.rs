//! What a change to some symbols can reach. It is worked out when asked for, and never stored.

use crate::Code;
use rustc_hash::FxHashSet;
use sightline_code::Symbol;
use sightline_model::text::folder_of;
use sightline_model::{EdgeKind, Skipped, SymbolKind};
use std::collections::BTreeMap;

pub use sightline_screen::{Direction, MAX_DEPTH};

/// A walk stops widening once it has met this many symbols.
pub const MAX_AFFECTED: usize = 5000;

#[derive(Clone, Copy)]
pub struct Affected<'g> {
    pub symbol: Symbol<'g>,
    pub distance: u32,
    /// The symbol one hop nearer to the change, and the line of the call between the two.
    pub via: Symbol<'g>,
    pub line: u32,
    /// Of the weakest edge on the way.
    pub confidence: f32,
}

#[derive(Default)]
pub struct Impact<'g> {
    /// Nearest first.
    pub affected: Vec<Affected<'g>>,
    /// Places that may call the changed symbols, where the target could not be established.
    pub possible: Vec<Symbol<'g>>,
    /// Skipped files that may hold more callers. With any, the impact is unknown, not low.
    pub unknown: Vec<Skipped>,
    /// The walk stopped at `MAX_AFFECTED`.
    pub is_cut: bool,
}

impl<'g> Impact<'g> {
    /// A `depth` of `u32::MAX` goes as far as the graph does.
    pub fn of(changed: &[Symbol<'g>], direction: Direction, depth: u32) -> Self {
        let mut impact = Self::default();
        let mut met: FxHashSet<_> = changed.iter().copied().collect();
        let mut frontier: Vec<(Symbol<'g>, f32)> = changed.iter().map(|&symbol| (symbol, 1.0)).collect();
        for distance in 1..=depth {
            let start = impact.affected.len();
            for (via, so_far) in frontier {
                impact.is_cut |= impact.affected.len() >= MAX_AFFECTED;
                let hops = if impact.is_cut { Vec::new() } else { impact.hops(via, direction, distance == 1) };
                let new = hops.into_iter().filter(|hop| met.insert(hop.0));
                impact.affected.extend(new.map(|(symbol, line, confidence)| Affected {
                    symbol,
                    distance,
                    via,
                    line,
                    confidence: confidence.min(so_far),
                }));
            }
            frontier = impact.affected[start..].iter().map(|it| (it.symbol, it.confidence)).collect();
            if frontier.is_empty() {
                break;
            }
        }
        impact.possible.retain(|&symbol| met.insert(symbol));
        impact.unknown.sort();
        impact.unknown.dedup();
        impact
    }

    fn hops(&mut self, from: Symbol<'g>, direction: Direction, is_first: bool) -> Vec<(Symbol<'g>, u32, f32)> {
        if direction == Direction::Downstream {
            let calls = from.outgoing().into_iter().filter(|link| link.kind == EdgeKind::Calls);
            let run = calls.flat_map(|link| {
                std::iter::once(link.other)
                    .chain(link.other.overriders())
                    .map(move |it| (it, link.line, link.rule.confidence()))
            });
            return run.collect();
        }
        let callers = if is_first { from.callers() } else { from.callers_in_parsed_files() };
        self.possible.extend(callers.possible.iter().filter(|_| is_first).map(|link| link.caller));
        self.unknown.extend(callers.unsearched);
        // A nested function runs when the one around it does.
        let around = from.parent().filter(|parent| {
            callers.found.is_empty() && matches!(parent.kind(), SymbolKind::Function | SymbolKind::Method)
        });
        let found = callers.found.iter().map(|link| (link.caller, link.lines[0], link.rule.confidence()));
        found.chain(around.map(|parent| (parent, from.lines().0, 1.0))).collect()
    }

    pub fn production(&self) -> impl Iterator<Item = &Affected<'g>> {
        self.affected.iter().filter(|it| !it.symbol.is_test())
    }

    pub fn tests(&self) -> impl Iterator<Item = &Affected<'g>> {
        self.affected.iter().filter(|it| it.symbol.is_test())
    }

    /// The modules that hold affected production code within a distance, with how many symbols each, most first.
    pub fn modules(&self, depth: u32) -> Vec<(&'g str, u32)> {
        let mut counts: BTreeMap<&str, u32> = BTreeMap::new();
        self.production()
            .filter(|it| it.distance <= depth)
            .for_each(|it| *counts.entry(folder_of(it.symbol.path())).or_default() += 1);
        let mut modules: Vec<_> =
            counts.into_iter().map(|(folder, count)| (if folder.is_empty() { "." } else { folder }, count)).collect();
        modules.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        modules
    }

    /// Each endpoint that is reached, with its handler and that handler's distance.
    pub fn endpoints(&self, changed: &[Symbol<'g>], code: &'g Code) -> Vec<(&'g str, Symbol<'g>, u32)> {
        let reached =
            changed.iter().map(|&symbol| (symbol, 0)).chain(self.production().map(|it| (it.symbol, it.distance)));
        let routes = |(handler, distance): (Symbol<'g>, u32)| {
            code.routes_of(handler.id(&code.repository)).iter().map(move |route| (route.as_str(), handler, distance))
        };
        reached.flat_map(routes).collect()
    }
}
