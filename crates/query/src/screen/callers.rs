//! A symbol's callers, and how the agent stands to each.

use super::Panels;
use sightline_model::{Caller, FindingRule, Side};
use sightline_screen::panels::{CallSite, CallerGap, CallerList, Callers, ListedCaller, NamedSymbol};
use sightline_screen::{Entity, Neighbour};

const LISTED_AT_FIRST: usize = 30;

/// A caller, and the rule of the finding that names its call.
type Judged<'a> = (Neighbour<'a>, Option<FindingRule>);

impl<'a> Panels<'a, '_> {
    pub(super) fn callers(&self, entity: Entity<'a>) -> Callers {
        let judged = |caller: Neighbour<'a>| {
            let finding = self.view.finding_about_call(caller.other.id, entity.id);
            (caller, finding)
        };
        let mut found: Vec<Judged<'a>> = self.view.neighbours(entity, Side::Callers).into_iter().map(judged).collect();
        found.sort_by_key(|(caller, finding)| (finding.is_none(), *finding, caller.other.attention().is_shown()));
        let (tests, production): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|(caller, finding)| caller.other.is_test && finding.is_none());
        let search = self.symbol(entity).map(|symbol| symbol.callers()).unwrap_or_default();
        let possible = search.possible.iter().filter_map(|it| {
            let symbol = NamedSymbol { is_guess: true, ..self.code?.entity_of(it.caller).named() };
            Some(CallSite { symbol, line: it.lines.first().copied() })
        });
        Callers {
            production: self.caller_list(entity, &production),
            tests: self.caller_list(entity, &tests),
            possible: possible.collect(),
            gap: match self.code {
                None => Some(CallerGap::NoRepository),
                Some(_) => search.unsearched.first().cloned().map(CallerGap::Skipped),
            },
        }
    }

    fn caller_list(&self, callee: Entity<'a>, callers: &[Judged<'a>]) -> CallerList {
        let view = self.view;
        // At the end of the session the report knows more than the graph, such as which callers a test reaches.
        let change = view.change_of(callee.id).filter(|_| view.step == view.projection.last_step());
        let listed = |(Neighbour { other, confidence, .. }, finding): &Judged<'a>| {
            let reported = change.and_then(|it| it.callers.iter().find(|it| it.id == other.id));
            let attention = if other.attention().is_shown() { other.attention().as_str() } else { "never seen" };
            ListedCaller {
                symbol: other.named().with_confidence(*confidence),
                standing: reported.map_or(attention.into(), Caller::standing),
                finding: *finding,
            }
        };
        let limit = if view.selection.lists_all_callers { usize::MAX } else { LISTED_AT_FIRST };
        CallerList {
            listed: callers.iter().take(limit).map(listed).collect(),
            total: callers.len(),
            never_seen: callers.iter().filter(|(caller, _)| !caller.other.attention().is_shown()).count(),
        }
    }
}
