//! `broken-call`: the uses that the change broke, once the agent's part in it and the compiler's word are weighed.

use crate::comparison::changed_uses;
use crate::runs::Runs;
use crate::words::{code, finding, line_of_code, list, with_evidence};
use crate::{EditedSymbol, Facts, InterfaceEdit, Memory, interim};
use rustc_hash::FxHashMap;
use sightline_code::{Definition, Fault, Standing, SymbolChange, Use};
use sightline_model::text::file_name;
use sightline_model::{ChangeKind, ChangedSymbol, Finding, FindingRule, Fit, JudgedUse, NodeId, SymbolKind, UseKind};
use std::sync::Arc;

pub(crate) struct Calls<'a> {
    facts: &'a Facts<'a>,
    pub uses: Vec<CausedUse>,
}

pub(crate) struct CausedUse {
    pub item: Use,
    /// The position in `Facts::symbols` of the change that it depends on. A constant or a module has none.
    pub cause: Option<usize>,
    /// The step that made that change.
    pub step: Option<u32>,
}

impl CausedUse {
    pub fn fit(&self) -> Fit {
        match self.item.standing {
            Standing::Fits => Fit::Fits,
            Standing::Unknown => Fit::Unknown,
            Standing::Broken(_) => Fit::Broken,
        }
    }

    pub fn fault(&self) -> Option<&Fault> {
        if let Standing::Broken(fault) = &self.item.standing { Some(fault) } else { None }
    }
}

impl<'a> Calls<'a> {
    pub fn judge(facts: &'a Facts<'a>, runs: &Runs<'a>, mut memory: Option<&mut Memory>) -> Self {
        let mut by_id: FxHashMap<NodeId, usize> = FxHashMap::default();
        for (position, symbol) in facts.symbols.iter().enumerate() {
            by_id.extend([symbol.id].into_iter().chain(symbol.old_id).map(|id| (id, position)));
        }
        let net = changed_uses(facts, memory.as_deref_mut()).into_iter().filter(|it| !is_ruled_out(facts, it));
        let mut uses: Vec<CausedUse> = net.filter_map(|item| attribute(facts, &by_id, item)).collect();
        for (item, edit) in interim::broken_uses(facts, memory).into_iter().filter(|it| !is_ruled_out(facts, &it.0)) {
            let is_same =
                |it: &CausedUse| (&it.item.owner, it.item.line, &it.item.name) == (&item.owner, item.line, &item.name);
            if !uses.iter().any(|it| is_same(it) && it.fault().is_some()) {
                uses.retain(|it| !is_same(it));
                let cause = by_id.get(&edit.change.symbol().id(facts.repository)).copied();
                uses.push(CausedUse { item, cause, step: Some(edit.step) });
            }
        }
        Self { facts, uses: uses.into_iter().map(|it| weigh(facts, runs, &by_id, it)).collect() }
    }

    pub fn judged_uses(&self) -> Vec<JudgedUse> {
        let judged = |it: &CausedUse| JudgedUse {
            path: it.item.owner.path.clone(),
            line: it.item.line,
            name: it.item.name.clone(),
            kind: it.item.kind,
            fit: it.fit(),
            fault: it.fault().map(Fault::to_string),
        };
        self.uses.iter().map(judged).collect()
    }

    /// One for each cause. `changed` is in the order of `Facts::symbols`.
    pub fn findings(&self, changed: &[Arc<ChangedSymbol>]) -> Vec<Finding> {
        let key = |it: &'_ CausedUse| it.cause.ok_or_else(|| it.item.name.clone());
        let mut broken: Vec<&CausedUse> = self.uses.iter().filter(|it| it.fault().is_some()).collect();
        let is_test = |it: &CausedUse| self.facts.graph.locate(&it.item.owner).is_some_and(|owner| owner.is_test());
        broken.sort_by_cached_key(|it| (key(it), is_test(it), it.item.kind == UseKind::Import));
        let groups = broken.chunk_by(|a, b| key(a) == key(b));
        groups.map(|uses| self.finding(uses, uses[0].cause.map(|it| &*changed[it]))).collect()
    }

    fn finding(&self, uses: &[&CausedUse], symbol: Option<&ChangedSymbol>) -> Finding {
        let first = uses[0];
        let owners = uses.iter().map(|it| match it.item.owner.kind {
            SymbolKind::File => file_name(&it.item.owner.path),
            _ => &it.item.owner.qualified_name,
        });
        let is_one_owner = uses.iter().all(|it| it.item.owner == first.item.owner);
        let owners = list(owners);
        let plural = if is_one_owner { "s" } else { "" };
        let is_its_edit = |it: &&InterfaceEdit<'_>| {
            Some(it.step) == first.step && it.change.old.is_some_and(|old| old.name == first.item.name)
        };
        // The net change may be an addition, which does not say what became of the name.
        let net = first.cause.map(|it| &self.facts.symbols[it].change).filter(|it| it.old.is_some());
        let cause = net.or(self.facts.interface_edits.iter().find(is_its_edit).map(|it| &it.change));
        let name = code(symbol.map_or(&first.item.name, |it| &it.qualified_name));
        let verb = if first.item.kind == UseKind::Import { "import" } else { "use" };
        let message = match first.fault() {
            Some(Fault::Gone) => {
                format!("{}, and {owners} still {verb}{plural} it as before", how_it_went(cause, &name))
            }
            Some(Fault::Hidden) => format!("{name} is no longer visible to {owners}, which still {verb}{plural} it"),
            Some(Fault::NotImplemented { class, interface, method }) => {
                format!(
                    "{} no longer implements {}: the two disagree on {}",
                    code(class),
                    code(interface),
                    code(method)
                )
            }
            fault => {
                let fault = fault.map(Fault::to_string).unwrap_or_default();
                let subject = if is_one_owner { "it" } else { "the first" };
                let calls = if is_one_owner { "call in" } else { "calls in" };
                format!("{name} changed, and the {calls} {owners} no longer fit{plural}: {subject} {fault}")
            }
        };
        let advice = if uses.len() == 1 {
            "Update that line, or undo the change."
        } else {
            "Update these lines, or undo the change."
        };
        let place = |it: &&CausedUse| {
            line_of_code(self.facts, &it.item.owner.path, it.item.line, Some(it.item.owner.id(self.facts.repository)))
        };
        let mut evidence: Vec<_> = uses.iter().map(place).collect();
        evidence.dedup();
        let finding = Finding {
            symbol: symbol.map(|it| it.id),
            step: first.step,
            ..finding(FindingRule::BrokenCall, message, advice)
        };
        with_evidence(finding, evidence)
    }
}

fn how_it_went(cause: Option<&SymbolChange<'_>>, name: &str) -> String {
    match cause.map(|it| (it.kind(), it.renamed_from(), it.symbol())) {
        Some((_, Some(old), new)) if old.name != new.name => {
            format!("{} was renamed to {name}", code(&old.qualified_name))
        }
        Some((_, Some(old), new)) if old.path != new.path => format!("{name} was moved to {}", code(&new.path)),
        Some((_, Some(old), _)) => format!("{} is now {name}", code(&old.qualified_name)),
        Some((ChangeKind::Delete, ..)) => format!("{name} was deleted"),
        _ => format!("{name} is no longer where it was imported from"),
    }
}

/// Whether a person has said that it is no call.
fn is_ruled_out(facts: &Facts<'_>, item: &Use) -> bool {
    let id = |it: &Definition| it.id(facts.repository);
    let leads_to = |target: NodeId| item.was.iter().chain(&item.target).any(|it| id(it) == target);
    facts.removed_calls.iter().any(|it| it.from == id(&item.owner) && leads_to(it.to))
}

/// Ties a use to the agent's change that it depends on. `None` if it depends on none.
fn attribute(facts: &Facts<'_>, by_id: &FxHashMap<NodeId, usize>, item: Use) -> Option<CausedUse> {
    let id = |it: &Definition| it.id(facts.repository);
    let ends: Vec<NodeId> = item.was.iter().chain(&item.target).map(id).collect();
    let edited = |id: &NodeId| by_id.get(id).copied();
    let interface_edit = |position: &usize| facts.symbols[*position].last_interface_edit;
    let cause = match item.kind {
        // Either side may be what changed.
        UseKind::Implementation => {
            let is_method = |it: &EditedSymbol<'_>| {
                it.change
                    .old
                    .into_iter()
                    .chain(it.change.new)
                    .any(|it| it.name == item.name && it.kind == SymbolKind::Method)
            };
            ends.iter().rev().find_map(edited).or_else(|| facts.symbols.iter().position(is_method))
        }
        // A new function's calls never fitted anything else.
        _ if item.was.is_none() => ends.iter().filter_map(edited).find(|&it| facts.symbols[it].change.old.is_some()),
        _ => ends.iter().filter_map(edited).find(|it| interface_edit(it).is_some()),
    };
    if let Some(position) = cause {
        let step = interface_edit(&position).or(facts.symbols[position].last_code_edit);
        return Some(CausedUse { item, cause, step });
    }
    // What is left is an export, a constant, a module or a parameter's type. If the agent did not touch the
    // interface of any file, it is somebody else's doing.
    let changes_interface = |file: &&crate::FileChange<'_>| {
        file.old_outline.interface != file.new_outline.interface
            || file.after.is_none()
            || file.old_outline.top_level.is_none()
    };
    let is_of_new_symbol = item.was.is_none() && item.target.is_some();
    let was_edited_by_others =
        ends.iter().any(|it| by_id.contains_key(it)) && item.target.is_some() && !is_of_fields(facts, &item);
    // Had the agent deleted it, that would have been the cause.
    let was_deleted_by_others = item.was.as_ref().is_some_and(|it| facts.graph.locate(it).is_none());
    let step = facts.files.iter().filter(changes_interface).filter_map(|it| it.last_code_edit()).max();
    let cause = ends.iter().find_map(edited);
    (step.is_some() && !is_of_new_symbol && !was_edited_by_others && !was_deleted_by_others).then_some(CausedUse {
        item,
        cause,
        step,
    })
}

/// Whether the agent changed a type that can be a parameter of the use's target.
fn is_of_fields(facts: &Facts<'_>, item: &Use) -> bool {
    let signature = item.target.as_ref().and_then(|it| facts.graph.locate(it)).map_or("", |it| it.signature());
    facts
        .symbols
        .iter()
        .map(|it| it.change.symbol())
        .any(|it| it.kind == SymbolKind::Class && signature.contains(&it.name))
}

fn weigh<'a>(
    facts: &'a Facts<'a>,
    runs: &Runs<'a>,
    by_id: &FxHashMap<NodeId, usize>,
    mut caused: CausedUse,
) -> CausedUse {
    let item = &mut caused.item;
    let owner = facts.graph.locate(&item.owner);
    let owner_edit = by_id.get(&item.owner.id(facts.repository)).and_then(|&it| facts.symbols[it].last_code_edit);
    let since = caused.step.max(owner_edit).unwrap_or(0);
    let ends = item.was.iter().chain(&item.target).map(|it| &it.path);
    let is_exact = || ends.chain([&item.owner.path]).all(|path| facts.witness.is_exact(path));
    let may_be_mended_unseen = facts.gaps.iter().any(|gap| gap.hides_edits_after(caused.step.unwrap_or(0)));
    if item.standing != Standing::Fits && runs.compiled(&item.owner.path, owner, since) {
        item.standing = Standing::Fits;
    } else if matches!(item.standing, Standing::Broken(_)) && (!is_exact() || may_be_mended_unseen) {
        item.standing = item.standing.clone().at_most_unknown();
    }
    caused
}
