//! Each changed symbol with its callers: whether their calls fit, and whether they were seen or tested.

use crate::calls::{Calls, CausedUse};
use crate::runs::Runs;
use crate::{EditedSymbol, Facts, Memory, unchecked};
use rustc_hash::{FxBuildHasher, FxHashSet};
use sightline_code::{CallerKey, CallerLink, Callers, Fault, Rule, Stirred, Symbol, Use};
use sightline_model::text::count;
use sightline_model::*;
use std::hash::BuildHasher;
use std::sync::Arc;

const MAX_POSSIBLE_CALLERS: usize = 50;

/// A changed symbol with the findings about its callers, and all that these rest on.
pub(crate) struct Described {
    symbol: Arc<ChangedSymbol>,
    findings: Vec<Finding>,
    given: Given,
    /// Its own, before and after, and its callers', each by the print of its path.
    files: Vec<u64>,
    /// Sorted.
    keys: Vec<CallerKey>,
}

/// What the facts say of a symbol, beside its text.
#[derive(PartialEq)]
struct Given {
    old: Option<NodeId>,
    steps: Vec<u32>,
    why: Option<Why>,
    request: Option<Why>,
    uses: Vec<Use>,
    /// Of the runs since its last edit to code, and since that to its interface.
    run_prints: [u64; 2],
}

/// Two paths with the same print cost no more than a description that is made again.
pub(crate) fn path_print(path: &str) -> u64 {
    FxBuildHasher.hash_one(path)
}

impl Described {
    pub fn rests_on_any(&self, path_prints: &FxHashSet<u64>) -> bool {
        self.files.iter().any(|print| path_prints.contains(print))
    }

    pub fn is_stirred_by(&self, links: &Stirred) -> bool {
        links.keys.iter().any(|key| self.keys.binary_search(key).is_ok())
    }
}

/// The symbols in the order of `Facts::symbols`, and the findings about their callers.
pub(crate) fn describe<'a>(
    facts: &'a Facts<'a>,
    runs: &Runs<'a>,
    calls: &Calls<'a>,
    mut memory: Option<&mut Memory>,
) -> (Vec<Arc<ChangedSymbol>>, Vec<Finding>) {
    let mut uses: Vec<Vec<&CausedUse>> = vec![Vec::new(); facts.symbols.len()];
    for caused in &calls.uses {
        if let Some(position) = caused.cause {
            uses[position].push(caused);
        }
    }
    let mut remembered = memory.as_mut().map(|it| std::mem::take(&mut it.symbols)).unwrap_or_default();
    let mut symbols = Vec::new();
    let mut findings = Vec::new();
    for (edited, uses) in facts.symbols.iter().zip(uses) {
        let inquiry = Inquiry { facts, runs, edited, uses };
        let given = inquiry.given();
        let known = remembered.remove(&edited.id).filter(|it| it.given == given);
        let described = known.unwrap_or_else(|| inquiry.describe(given));
        symbols.push(described.symbol.clone());
        findings.extend_from_slice(&described.findings);
        if let Some(memory) = &mut memory {
            memory.symbols.insert(edited.id, described);
        }
    }
    (symbols, findings)
}

struct Inquiry<'a, 'r> {
    facts: &'a Facts<'a>,
    runs: &'r Runs<'a>,
    edited: &'a EditedSymbol<'a>,
    uses: Vec<&'r CausedUse>,
}

impl<'a> Inquiry<'a, '_> {
    fn given(&self) -> Given {
        let EditedSymbol { old_id, steps, why, request, last_code_edit, last_interface_edit, .. } = self.edited;
        Given {
            old: *old_id,
            steps: steps.clone(),
            why: why.clone(),
            request: request.clone(),
            uses: self.uses.iter().map(|it| it.item.clone()).collect(),
            run_prints: [last_code_edit, last_interface_edit].map(|edit| self.runs.print_since(edit.unwrap_or(0))),
        }
    }

    fn describe(&self, given: Given) -> Described {
        self.runs.reach.take_keys();
        let mut symbol = self.symbol();
        let findings = unchecked::callers(self.facts, self.runs, self.edited, &mut symbol);
        let own_files = self.edited.change.old.into_iter().chain(self.edited.change.new).map(|it| &it.path);
        let callers = symbol.callers.iter().chain(&symbol.possible_callers);
        let mut files: Vec<u64> = own_files.chain(callers.map(|it| &it.path)).map(|it| path_print(it)).collect();
        files.sort_unstable();
        files.dedup();
        Described { symbol: symbol.into(), findings, given, files, keys: self.runs.reach.take_keys() }
    }

    fn symbol(&self) -> ChangedSymbol {
        let EditedSymbol { change, steps, why, request, .. } = self.edited;
        let symbol = change.symbol();
        let current = self.facts.current(self.edited);
        let mut links = current.map(Symbol::callers).unwrap_or_default();
        self.add_users(&mut links);
        self.runs.reach.note_callers_of(current, links.found.iter().chain(&links.possible).map(|link| link.caller));
        if let Some(old) = change.old.filter(|_| current.is_none() || change.renamed_from().is_some()) {
            links.unsearched.extend(self.facts.graph.unparsed_files_naming(&old.name, &old.path));
            links.unsearched.sort();
            links.unsearched.dedup();
        }
        let unknown = self.why_callers_are_unknown(current.is_some(), &links);
        links.possible.sort_by_key(|link| link.caller.is_test());
        links.possible.truncate(MAX_POSSIBLE_CALLERS);
        ChangedSymbol {
            id: self.edited.id,
            path: symbol.path.clone(),
            name: symbol.name.clone(),
            qualified_name: symbol.qualified_name.clone(),
            kind: symbol.kind,
            line: symbol.start_line,
            change: change.kind(),
            extent: change.extent,
            signature_changed: change.kind() == ChangeKind::Modify && change.extent == Extent::Signature,
            renamed_from: change.renamed_from().map(|old| format!("{}::{}", old.path, old.qualified_name)),
            is_test: symbol.is_test || current.is_some_and(Symbol::is_test),
            steps: steps.clone(),
            why: why.clone(),
            request: request.clone(),
            callers_complete: unknown.is_none() && links.possible.is_empty(),
            callers: self.callers(&links.found, current),
            possible_callers: self.callers(&links.possible, current),
            callers_unknown: unknown,
        }
    }

    /// The graph has no edge from a use that leads nowhere, nor from an import or an implementation.
    fn add_users(&self, links: &mut Callers<'a>) {
        for caused in self
            .uses
            .iter()
            .filter(|it| it.fit() == Fit::Broken || it.fit() == Fit::Unknown && it.item.target.is_none())
        {
            let Some(caller) = self.facts.graph.locate(&caused.item.owner) else { continue };
            links.possible.retain(|link| link.caller != caller);
            match links.found.iter_mut().find(|link| link.caller == caller) {
                Some(link) if link.lines.contains(&caused.item.line) => {}
                Some(link) => link.lines.push(caused.item.line),
                None => links.found.push(CallerLink {
                    caller,
                    lines: vec![caused.item.line],
                    rule: Rule::UsedBefore,
                    through: None,
                }),
            }
        }
    }

    fn why_callers_are_unknown(&self, is_in_graph: bool, links: &Callers<'_>) -> Option<String> {
        if !self.facts.has_base {
            Some("the code that the session started from was not found".into())
        } else if !is_in_graph && self.edited.change.new.is_some() {
            Some("the session has left the branch that has it".into())
        } else if let [first, rest @ ..] = &links.unsearched[..] {
            let more = if rest.is_empty() {
                String::new()
            } else {
                format!(", as may {}", count(rest.len(), "other such file"))
            };
            Some(format!("{} was skipped ({}) and may call it{more}", first.path, first.reason))
        } else {
            (links.possible.len() > MAX_POSSIBLE_CALLERS)
                .then(|| format!("{} of that name are unresolved", count(links.possible.len(), "call")))
        }
    }

    fn callers(&self, links: &[CallerLink<'a>], callee: Option<Symbol<'a>>) -> Vec<Caller> {
        let mut callers: Vec<Caller> = links.iter().map(|link| self.caller(link, callee)).collect();
        callers.sort_by_key(|it| (it.fit != Fit::Broken, it.is_test, it.call_site_shown, it.shown, it.tested));
        callers
    }

    /// Of a link that no judged use stands behind.
    fn presumed_fit(&self, link: &CallerLink<'a>, callee: Option<Symbol<'a>>) -> Fit {
        let caller = link.caller;
        let is_guess = link.rule.confidence() < CONFIDENT || link.rule == Rule::UsedAsValue;
        let has_right_count = || callee.is_some_and(|it| link.lines.iter().all(|&line| caller.could_call(it, line)));
        // It names the interface, whose own change would have been judged. Python does not hold an override to that.
        let is_through_interface = link.through.is_some() && !caller.path().ends_with(".py");
        let since = self.edited.last_interface_edit.unwrap_or(0);
        let fits = self.edited.last_interface_edit.is_none()
            || !self.edited.change.may_break_calls()
            || !is_guess && link.through.is_none()
            || is_through_interface
            // A request knows the route, and nothing of its handler's parameters.
            || link.rule == Rule::Request
            || link.rule != Rule::ScopeOnly && has_right_count()
            || self.runs.compiled(caller.path(), Some(caller), since);
        if fits { Fit::Fits } else { Fit::Unknown }
    }

    fn caller(&self, link: &CallerLink<'a>, callee: Option<Symbol<'a>>) -> Caller {
        let caller = link.caller;
        let is_own = |it: &&&CausedUse| {
            let owner = &it.item.owner;
            owner.path == caller.path()
                && owner.qualified_name == caller.qualified_name()
                && owner.overload == caller.overload()
        };
        let worst = self.uses.iter().filter(is_own).rev().max_by_key(|it| it.fit());
        let fit = worst.map_or_else(|| self.presumed_fit(link, callee), |it| it.fit());
        let fault = worst.and_then(|it| it.fault());
        let seen = self.facts.witness.attention(caller);
        let unseen_site = link.lines.iter().find(|line| seen.lines.binary_search(line).is_err());
        // Having seen some other part of a file says nothing about a call at its top level.
        let shown = if caller.is_file() {
            unseen_site.is_none()
        } else {
            !seen.lines.is_empty() || seen.attention == Attention::Edited && !seen.by_subagent
        };
        let misfit_line = worst.filter(|_| fit != Fit::Fits).map(|it| it.item.line);
        Caller {
            id: caller.id(self.facts.repository),
            path: caller.path().into(),
            name: caller.name().into(),
            qualified_name: caller.qualified_name().into(),
            line: misfit_line.or(unseen_site.copied()).unwrap_or(link.lines[0]),
            is_test: caller.is_test(),
            shown,
            call_site_shown: unseen_site.is_none(),
            shown_to_subagent: seen.by_subagent,
            attention: if shown { seen.attention } else { seen.attention.min(Attention::Mentioned) },
            step: seen.last_step.filter(|_| shown),
            tested: self.runs.exercised(caller, self.edited.last_code_edit.unwrap_or(0)),
            left_behind: worst.is_some_and(|it| it.item.target.is_none() && fit != Fit::Fits),
            dynamic: link.through.is_some() || link.rule.is_dynamic(),
            confidence: link.rule.confidence(),
            reason: link.through.map_or(link.rule.reason().into(), |it| format!("through {}", it.qualified_name())),
            fit,
            fault: fault.map(Fault::to_string),
            finding: fault.map(|_| FindingRule::BrokenCall),
        }
    }
}
