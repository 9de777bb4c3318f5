//! Who may run a symbol: directly, through an interface, or for all we can tell.

use super::Symbol;
use crate::content::Body;
use crate::facts::{DefKind, Flags};
use crate::name::Name;
use crate::resolve::{Dispatch, Rule, SymbolKey};
use petgraph::Direction::{self, Incoming, Outgoing};
use sightline_model::{EdgeKind, Skipped};

#[derive(Default)]
pub struct Callers<'g> {
    pub found: Vec<CallerLink<'g>>,
    /// Unresolved calls of the same name, and places that take the symbol as a value.
    pub possible: Vec<CallerLink<'g>>,
    /// Skipped files that mention the name, or could not be searched for it.
    pub unsearched: Vec<Skipped>,
}

pub struct CallerLink<'g> {
    pub caller: Symbol<'g>,
    /// Sorted.
    pub lines: Vec<u32>,
    pub rule: Rule,
    /// The interface or base method that the call names.
    pub through: Option<Symbol<'g>>,
}

impl<'g> Symbol<'g> {
    pub fn callers(self) -> Callers<'g> {
        Callers { unsearched: self.skipped_files_naming_it(), ..self.callers_in_parsed_files() }
    }

    /// Leaves `unsearched` empty, which saves a pass over every file.
    pub fn callers_in_parsed_files(self) -> Callers<'g> {
        self.search_for_callers(true)
    }

    /// `found` alone. A common name has thousands of possible callers, which take longer to list.
    pub fn found_callers(self) -> Vec<CallerLink<'g>> {
        self.search_for_callers(false).found
    }

    fn search_for_callers(self, lists_namesakes: bool) -> Callers<'g> {
        let mut callers = Callers::default();
        let link = |caller, line, rule, through| CallerLink { caller, lines: vec![line], rule, through };
        for entry in self.entry_points() {
            for (caller, edge) in entry.edges(Incoming) {
                match edge.kind {
                    EdgeKind::Calls => callers.found.push(link(caller, edge.line, edge.rule, None)),
                    EdgeKind::References if !self.facts().kind.is_callable() => {
                        callers.found.push(link(caller, edge.line, edge.rule, None));
                    }
                    EdgeKind::References if entry == self => {
                        callers.possible.push(link(caller, edge.line, edge.rule, None))
                    }
                    _ => {}
                }
            }
        }
        let own_types = self.own_types();
        for declared in self.related(Outgoing).into_iter().filter(|_| self.is_method()) {
            for (caller, edge) in declared.edges(Incoming).filter(|(_, edge)| edge.kind == EdgeKind::Calls) {
                let may_dispatch_here = match edge.dispatch {
                    Dispatch::Exact => false,
                    Dispatch::AnySubtype => true,
                    Dispatch::SubtypeOf(receiver) => own_types.as_ref().is_none_or(|types| types.contains(&receiver)),
                };
                if may_dispatch_here {
                    callers.found.push(link(caller, edge.line, edge.rule, Some(declared)));
                }
            }
        }
        for (caller, line, rule) in self.guessed_callers(lists_namesakes) {
            let list = if rule == Rule::SameName { &mut callers.possible } else { &mut callers.found };
            list.push(link(caller, line, rule, None));
        }
        merge(&mut callers.found, self);
        merge(&mut callers.possible, self);
        let found: rustc_hash::FxHashSet<Symbol<'g>> = callers.found.iter().map(|link| link.caller).collect();
        // A table of functions is explained once a call through it has been found.
        let is_dispatched =
            callers.found.iter().any(|link| matches!(link.rule, Rule::OneOfSeveral | Rule::FunctionValue));
        callers.possible.retain(|link| !(found.contains(&link.caller) || is_dispatched && link.caller.is_file()));

        callers
    }

    /// The methods that a call of this one may run instead.
    pub fn overriders(self) -> Vec<Symbol<'g>> {
        if self.is_method() { self.related(Incoming) } else { Vec::new() }
    }

    /// Everything reached over IMPLEMENTS edges in one direction, nearest first.
    fn related(self, direction: Direction) -> Vec<Symbol<'g>> {
        self.related_while(direction, |_| true)
    }

    fn related_while(self, direction: Direction, keep: impl Fn(Symbol<'g>) -> bool) -> Vec<Symbol<'g>> {
        let (mut found, mut next) = (vec![self], 0);
        let mut met = rustc_hash::FxHashSet::from_iter([self]);
        while let Some(&symbol) = found.get(next) {
            let neighbours = symbol.edges(direction).filter(|(_, edge)| edge.kind == EdgeKind::Implements);
            found.extend(neighbours.map(|(other, _)| other).filter(|&other| keep(other) && met.insert(other)));
            next += 1;
        }
        found.split_off(1)
    }

    /// A method's class and its supertypes; `None` where they do not limit who can reach it.
    fn own_types(self) -> Option<Vec<SymbolKey>> {
        let written_in = self.parent().filter(|it| it.def == self.facts().parent && it.facts().kind == DefKind::Class);
        let class =
            written_in.or_else(|| self.extended_type()).filter(|_| !self.file.language.rules.structural_interfaces)?;
        Some(std::iter::once(class).chain(class.related(Outgoing)).map(Symbol::key).collect())
    }

    fn constructors(self) -> impl Iterator<Item = Symbol<'g>> {
        self.contents().filter(move |it| it.facts().is(Flags::CONSTRUCTOR) && it.facts().parent == self.def)
    }

    /// The nodes whose callers are its callers: a class and its constructors are called as one.
    pub(super) fn entry_points(self) -> Vec<Symbol<'g>> {
        let mut entries = vec![self];
        if self.facts().kind == DefKind::Class {
            entries.extend(self.constructors());
        } else if let Some(class) = self.parent().filter(|_| self.facts().is(Flags::CONSTRUCTOR)) {
            entries.extend(class.related_while(Incoming, |subclass| subclass.constructors().next().is_none()));
        }
        entries
    }

    fn skipped_files_naming_it(self) -> Vec<Skipped> {
        let called_as = self.parent().filter(|_| self.facts().is(Flags::CONSTRUCTOR)).unwrap_or(self);
        let name = Name::of(called_as.name());
        let same_family = self.graph.project.files().filter(|file| file.language.family == self.file.language.family);
        let mut skipped: Vec<Skipped> = same_family
            .filter_map(|file| match &file.body {
                Body::Skipped { reason, words } if words.as_ref().is_none_or(|it| it.binary_search(&name).is_ok()) => {
                    Some(Skipped { path: file.path.to_string(), reason: reason.clone() })
                }
                _ => None,
            })
            .collect();
        skipped.sort();
        skipped
    }
}

/// One entry per caller, under its surest rule. Recursion is not a caller.
fn merge<'g>(links: &mut Vec<CallerLink<'g>>, callee: Symbol<'g>) {
    links.retain(|link| link.caller != callee && !link.caller.is_cut_from(callee, EdgeKind::Calls));
    links.sort_by_key(|link| {
        let through = link.through.map(|it| (it.path(), it.def));
        (link.caller.path(), link.caller.def, through, link.rule, link.lines[0])
    });
    links.dedup_by(|later, kept| {
        let is_same = later.caller == kept.caller;
        if is_same {
            kept.lines.append(&mut later.lines);
        }
        is_same
    });
    for link in links {
        link.lines.sort_unstable();
        link.lines.dedup();
    }
}

impl Symbol<'_> {
    /// Its callers, and the function around it: a nested function runs when that one does.
    pub fn runners(self) -> Vec<Self> {
        let around = self.parent().filter(|parent| matches!(parent.kind(), "function" | "method"));
        self.found_callers().into_iter().map(|link| link.caller).chain(around).collect()
    }

    /// Whether a chain of calls leads to it from a test.
    pub fn is_reached_by_a_test(self) -> bool {
        let (mut queue, mut met) = (std::collections::VecDeque::from([self]), rustc_hash::FxHashSet::from_iter([self]));
        while let Some(symbol) = queue.pop_front() {
            let callers = symbol.runners();
            if symbol.is_test() || callers.iter().any(|caller| caller.is_test()) {
                return true;
            }
            queue.extend(callers.into_iter().filter(|&caller| met.insert(caller)));
        }
        false
    }
}
