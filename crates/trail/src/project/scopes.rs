//! The net change of the session, of each turn and of each commit, with the callers of what changed.

use super::attention::Attentions;
use super::{Facts, verdict};
use crate::replay::TestRecord;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_code::{CallerLink, CodeGraph, Rule, Symbol, SymbolChange};
use sightline_model::text::{count, shorten};
use sightline_model::*;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

const MAX_POSSIBLE_CALLERS: usize = 50;
/// How many symbols to visit when looking for a test above a caller.
const MAX_TEST_SEARCH: usize = 400;

pub(super) struct Scopes<'a> {
    facts: &'a Facts<'a>,
    attentions: &'a Attentions<'a>,
    /// The session, then its turns, then its commits.
    scopes: Vec<Scope>,
    former_callers: FormerCallers,
}

/// Who called each symbol that was later deleted or renamed.
type FormerCallers = FxHashMap<NodeId, Arc<[FormerCaller]>>;

#[derive(Clone, Default)]
pub(super) struct SoFar {
    former_callers: FormerCallers,
    /// What changed in each scope that has ended.
    ended: FxHashMap<RangeInclusive<u32>, Arc<[ChangedSymbol]>>,
}

struct Scope {
    steps: RangeInclusive<u32>,
    /// Callers are taken from the graph as this step left it, before any later checkout.
    last_edit: Option<u32>,
    changed: Option<Arc<[ChangedSymbol]>>,
}

struct FormerCaller {
    path: String,
    kind: &'static str,
    qualified_name: String,
    overload: u32,
    rule: Rule,
}

impl<'a> Scopes<'a> {
    pub fn new(facts: &'a Facts<'a>, attentions: &'a Attentions<'a>, SoFar { former_callers, ended }: SoFar) -> Self {
        let steps = &facts.script.steps;
        // A fork's own work starts after what it inherited.
        let first_own =
            steps.iter().find(|step| !step.call.inherited).map_or(steps.len() as u32 + 1, |step| step.number);
        let mut ranges = vec![first_own..=steps.len() as u32];
        ranges.extend(facts.script.turns.iter().map(|turn| turn.first_step..=turn.last_step));
        let commits = (1..).zip(&facts.replayed.steps).filter(|(_, record)| record.commit.is_some());
        ranges.extend(commits.scan(0, |previous, (step, _)| Some(std::mem::replace(previous, step) + 1..=step)));
        let scope = |steps: RangeInclusive<u32>| Scope {
            last_edit: steps.clone().rfind(|&step| !facts.changes.at(step).is_empty()),
            changed: ended.get(&steps).cloned(),
            steps,
        };
        Self { facts, attentions, scopes: ranges.into_iter().map(scope).collect(), former_callers }
    }

    pub fn so_far(&self, step: u32) -> SoFar {
        let ended = self.scopes.iter().filter(|scope| *scope.steps.end() <= step);
        let ended = ended.filter_map(|scope| Some((scope.steps.clone(), scope.changed.clone()?)));
        SoFar { former_callers: self.former_callers.clone(), ended: ended.collect() }
    }

    /// The last edit of each scope that goes on beyond the steps that are skipped, where it lies among them.
    pub fn edits_to_look_at_again(&self, steps_skipped: u32) -> BTreeSet<u32> {
        let open = self.scopes.iter().filter(|scope| scope.changed.is_none());
        open.filter_map(|scope| scope.last_edit).filter(|&step| step <= steps_skipped).collect()
    }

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
            let former = symbol.callers().found.into_iter().map(|CallerLink { caller, rule, .. }| FormerCaller {
                path: caller.path().into(),
                kind: caller.kind(),
                qualified_name: caller.qualified_name().into(),
                overload: caller.overload(),
                rule,
            });
            self.former_callers.insert(symbol.id(self.facts.context.repository_id), former.collect());
        }
    }

    pub fn after_edits(&mut self, step: u32, graph: &CodeGraph) {
        let is_due = |scope: &Scope| scope.last_edit == Some(step) && scope.changed.is_none();
        while let Some(index) = self.scopes.iter().position(is_due) {
            let (steps, changes) = (self.scopes[index].steps.clone(), &self.facts.changes);
            let files = changes.net_files(steps.clone());
            let passed = verdict::passed_since_last_code_edit(self.facts, &steps);
            let inquiry =
                Inquiry { scopes: self, graph, at: step, steps: steps.clone(), passed, runners: RefCell::default() };
            let changed: Arc<[_]> =
                changes.net_symbols(&files, steps).iter().map(|change| inquiry.changed(change)).collect();
            // A session of one turn is the same scope twice.
            let same = self.scopes[index].steps.clone();
            self.scopes
                .iter_mut()
                .filter(|scope| scope.steps == same)
                .for_each(|scope| scope.changed = Some(changed.clone()));
        }
    }

    pub fn assess(self, report: &mut Report) {
        let facts = self.facts;
        let mut assessments = self
            .scopes
            .into_iter()
            .map(|scope| verdict::assess(facts, scope.steps, scope.changed.unwrap_or_default().to_vec()));
        report.assessment = assessments.next().unwrap_or_default();
        let turns = (1..).zip(&facts.script.turns).zip(assessments.by_ref());
        report.turns = turns
            .map(|((number, turn), assessment)| TurnReport {
                number,
                prompt: shorten(turn.prompt, 4000),
                first_step: turn.first_step,
                last_step: turn.last_step,
                assessment,
            })
            .collect();
        let commits =
            (1..).zip(&facts.replayed.steps).filter_map(|(step, record)| Some((step, record.commit.as_ref()?)));
        report.commits = commits
            .zip(assessments)
            .map(|((step, it), assessment)| CommitReport {
                commit: it.id.clone(),
                message: it.message.clone(),
                step,
                assessment,
            })
            .collect();
    }
}

struct Inquiry<'a, 'f> {
    scopes: &'a Scopes<'f>,
    graph: &'a CodeGraph,
    at: u32,
    steps: RangeInclusive<u32>,
    passed: Vec<&'a TestRecord>,
    /// What runs each symbol. The searches for a test above each caller go over much the same ground.
    runners: RefCell<FxHashMap<Symbol<'a>, Vec<Symbol<'a>>>>,
}

impl<'a> Inquiry<'a, '_> {
    fn changed(&self, change: &SymbolChange<'_>) -> ChangedSymbol {
        let (facts, symbol) = (self.scopes.facts, change.symbol());
        let current = change.new.and_then(|it| self.graph.find(&it.path, it.kind, &it.qualified_name, it.overload));
        let mut callers = current.map(Symbol::callers).unwrap_or_default();
        let left_behind = self.left_behind(change);
        callers.found.retain(|link| left_behind.iter().all(|other| other.caller != link.caller));
        let stranded: Vec<Symbol<'a>> = left_behind.iter().map(|link| link.caller).collect();
        callers.found.extend(left_behind);

        let unknown = if facts.plan.segments[facts.plan.segment_at(self.at)].snapshot.is_none() {
            Some("there is no repository to look in".to_owned())
        } else if current.is_none() && change.new.is_some() {
            Some("the session has left the branch that has it".to_owned())
        } else if let [first, rest @ ..] = &callers.unsearched[..] {
            let more = if rest.is_empty() {
                String::new()
            } else {
                format!(", as may {}", count(rest.len(), "other skipped file"))
            };
            Some(format!("{} was skipped ({}) and may call it{more}", first.path, first.reason))
        } else {
            (callers.possible.len() > MAX_POSSIBLE_CALLERS)
                .then(|| format!("{} of that name are unresolved", count(callers.possible.len(), "call")))
        };
        let describe = |links: &[CallerLink<'a>]| {
            let mut callers: Vec<Caller> = links
                .iter()
                .map(|link| Caller { left_behind: stranded.contains(&link.caller), ..self.caller(link) })
                .collect();
            callers.sort_by_key(|it| (it.is_test, it.call_site_shown, it.shown, it.tested));
            callers
        };
        callers.possible.sort_by_key(|link| link.caller.is_test());
        callers.possible.truncate(MAX_POSSIBLE_CALLERS);
        let steps = facts.changes.steps_within(symbol, &self.steps);
        let why = steps.iter().filter_map(|&step| facts.script.step(step).why.as_ref()).min_by_key(|why| why.source);
        ChangedSymbol {
            id: symbol.id(facts.context.repository_id),
            path: symbol.path.clone(),
            name: symbol.name.clone(),
            qualified_name: symbol.qualified_name.clone(),
            kind: symbol.kind.into(),
            line: symbol.start_line,
            change: change.kind(),
            extent: change.extent,
            signature_changed: change.kind() == ChangeKind::Modify && change.extent == Extent::Signature,
            renamed_from: change.renamed_from().map(|old| format!("{}::{}", old.path, old.qualified_name)),
            is_test: symbol.is_test || current.is_some_and(Symbol::is_test),
            why: why.map(|why| Why { text: shorten(&why.text, 600), source: why.source }),
            steps,
            callers_complete: unknown.is_none() && callers.possible.is_empty(),
            callers: describe(&callers.found),
            possible_callers: describe(&callers.possible),
            callers_unknown: unknown,
        }
    }

    /// Callers that still use the name of a symbol that was deleted, renamed or moved.
    fn left_behind(&self, change: &SymbolChange<'_>) -> Vec<CallerLink<'a>> {
        let Some(old) = change.old.filter(|_| change.new.is_none() || change.renamed_from().is_some()) else {
            return Vec::new();
        };
        let former = self
            .scopes
            .former_callers
            .get(&old.id(self.scopes.facts.context.repository_id))
            .into_iter()
            .flat_map(|it| it.iter());
        let link = |former: &FormerCaller| {
            let caller = self.graph.find(&former.path, former.kind, &former.qualified_name, former.overload)?;
            let lines = caller.lines_left_calling(&old.name);
            (!lines.is_empty()).then_some(CallerLink { caller, lines, rule: former.rule, through: None })
        };
        former.filter_map(link).collect()
    }

    fn caller(&self, link: &CallerLink<'a>) -> Caller {
        let caller = link.caller;
        let seen = self.scopes.attentions.of(caller, self.at, *self.steps.end());
        let unseen_site = link.lines.iter().find(|line| seen.lines.binary_search(line).is_err());
        // Having seen some other part of a file says nothing about a call at its top level.
        let shown = if caller.is_file() {
            unseen_site.is_none()
        } else {
            !seen.lines.is_empty() || seen.attention == Attention::Edited && !seen.by_subagent
        };
        Caller {
            id: caller.id(self.scopes.facts.context.repository_id),
            path: caller.path().into(),
            name: caller.name().into(),
            qualified_name: caller.qualified_name().into(),
            line: *unseen_site.unwrap_or(&link.lines[0]),
            is_test: caller.is_test(),
            shown,
            call_site_shown: unseen_site.is_none(),
            shown_to_subagent: seen.by_subagent,
            attention: if shown { seen.attention } else { seen.attention.min(Attention::Mentioned) },
            step: seen.last_step.filter(|_| shown),
            tested: self.is_reached_by_a_passing_test(caller),
            left_behind: false,
            dynamic: link.through.is_some() || link.rule.is_dynamic(),
            confidence: link.rule.confidence(),
            reason: link.through.map_or(link.rule.reason().into(), |it| format!("through {}", it.qualified_name())),
        }
    }

    fn is_reached_by_a_passing_test(&self, start: Symbol<'a>) -> bool {
        let plan = self.scopes.facts.plan;
        let has_run = |test: Symbol<'_>| {
            self.passed.iter().any(|TestRecord { command, .. }| {
                let covers = |path: &String| crate::paths::within(test.path(), &plan.key(path)).is_some();
                (command.paths.is_empty() || command.paths.iter().any(covers)) && command.selects(test.qualified_name())
            })
        };
        let (mut queue, mut met) = (std::collections::VecDeque::from([start]), FxHashSet::from_iter([start]));
        while let Some(symbol) = queue.pop_front().filter(|_| !self.passed.is_empty() && met.len() < MAX_TEST_SEARCH) {
            if symbol.is_test() && has_run(symbol) {
                return true;
            }
            let mut runners = self.runners.borrow_mut();
            let runners = runners.entry(symbol).or_insert_with(|| symbol.runners());
            queue.extend(runners.iter().filter(|&&runner| met.insert(runner)));
        }
        queue.into_iter().any(|symbol| symbol.is_test() && has_run(symbol))
    }
}
