//! Who may run a symbol: directly, through an interface, or for all we can tell.

use super::{CallerKey, CodeGraph, Symbol};
use crate::content::Body;
use crate::facts::{DefId, DefKind, Flags};
use crate::languages::{Language, family_called_by};
use crate::name::Name;
use crate::project::File;
use crate::resolve::{Dispatch, Rule, SymbolKey};
use petgraph::Direction::{self, Incoming, Outgoing};
use sightline_model::{ABSENT_SUBMODULE, EdgeKind, Skipped};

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
        let stated = self.related_while(Outgoing, |_, rule| rule != Rule::MatchesInterface);
        for declared in self.related(Outgoing).into_iter().filter(|_| self.is_method()) {
            for (caller, edge) in declared.edges(Incoming).filter(|(_, edge)| edge.kind == EdgeKind::Calls) {
                let may_dispatch_here = match edge.dispatch {
                    Dispatch::Exact => false,
                    Dispatch::AnySubtype => true,
                    Dispatch::SubtypeOf(receiver) => own_types.as_ref().is_none_or(|types| types.contains(&receiver)),
                };
                if may_dispatch_here {
                    let rule = if stated.contains(&declared) { edge.rule } else { Rule::MatchesInterface };
                    callers.found.push(link(caller, edge.line, rule, Some(declared)));
                }
            }
        }
        for (caller, line, rule) in self.guessed_callers(lists_namesakes) {
            let list = if rule == Rule::SameName { &mut callers.possible } else { &mut callers.found };
            list.push(link(caller, line, rule, None));
        }
        if lists_namesakes {
            callers.possible.extend(self.calls_that_come_back());
        }
        merge(&mut callers.found, self);
        merge(&mut callers.possible, self);
        let found: rustc_hash::FxHashSet<Symbol<'g>> = callers.found.iter().map(|link| link.caller).collect();
        // A table of functions is explained once a call through it has been found.
        let is_dispatched = callers
            .found
            .iter()
            .any(|link| matches!(link.rule, Rule::OneOfSeveral | Rule::FunctionValue | Rule::StoredInField));
        callers.possible.retain(|link| !(found.contains(&link.caller) || is_dispatched && link.caller.is_file()));

        callers
    }

    /// Its callers stay the same through any update that stirs none of these, nor the key of one of them.
    pub fn caller_keys(self) -> Vec<CallerKey> {
        let written_in = self.parent().into_iter().chain(self.extended_type()).filter(|_| self.is_method());
        let types = written_in.flat_map(|class| std::iter::once(class).chain(class.related(Outgoing)));
        let file = self.is_method().then_some(Symbol { def: DefId::FILE, ..self });
        self.entry_points().into_iter().chain(types).chain(file).map(Symbol::caller_key).collect()
    }

    /// The methods that a call of this one may run instead.
    pub fn overriders(self) -> Vec<Symbol<'g>> {
        if self.is_method() { self.related(Incoming) } else { Vec::new() }
    }

    /// Everything reached over IMPLEMENTS edges in one direction, nearest first.
    fn related(self, direction: Direction) -> Vec<Symbol<'g>> {
        self.related_while(direction, |_, _| true)
    }

    fn related_while(self, direction: Direction, keep: impl Fn(Symbol<'g>, Rule) -> bool) -> Vec<Symbol<'g>> {
        let mut found = vec![self];
        let mut next = 0;
        let mut met = rustc_hash::FxHashSet::from_iter([self]);
        while let Some(&symbol) = found.get(next) {
            let neighbours = symbol.edges(direction).filter(|(_, edge)| edge.kind == EdgeKind::Implements);
            let kept = neighbours.filter(|&(other, edge)| keep(other, edge.rule)).map(|(other, _)| other);
            found.extend(kept.filter(|&other| met.insert(other)));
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
        let inside = self.contents().filter(move |it| it.facts().parent == self.def);
        let outside = self.edges(Outgoing).filter(|(_, edge)| edge.kind == EdgeKind::Contains).map(|(other, _)| other);
        inside.chain(outside).filter(|it| it.facts().is(Flags::CONSTRUCTOR))
    }

    /// The nodes whose callers are its callers: a class and its constructors are called as one.
    pub(super) fn entry_points(self) -> Vec<Symbol<'g>> {
        let mut entries = vec![self];
        if self.facts().kind == DefKind::Class {
            entries.extend(self.constructors());
        } else if let Some(class) = self.parent().filter(|_| self.facts().is(Flags::CONSTRUCTOR)) {
            let inherits_it =
                |subclass: Symbol<'g>, rule| rule == Rule::Inherits && subclass.constructors().next().is_none();
            entries.extend(class.related_while(Incoming, inherits_it));
        }
        entries
    }

    fn skipped_files_naming_it(self) -> Vec<Skipped> {
        let called_as = self.parent().filter(|_| self.facts().is(Flags::CONSTRUCTOR)).unwrap_or(self);
        self.graph.unparsed_files_naming(called_as.name(), self.path())
    }

    /// An object literal that is handed to a library comes back in ways that cannot be followed, as a store does.
    /// So calls of its methods' names, in the files that import it, may be theirs.
    fn calls_that_come_back(self) -> Vec<CallerLink<'g>> {
        let holder = self.file.facts.def(self.facts().parent);
        if !self.is_method() || holder.kind != DefKind::Class || !holder.name.is_empty() || holder.bases.len > 0 {
            return Vec::new();
        }
        let file = Symbol { def: DefId::FILE, ..self };
        let importers = file.edges(Incoming).filter(|(_, edge)| edge.kind == EdgeKind::DependsOn).map(|it| it.0);
        let symbols = importers.chain([file]).flat_map(|file| std::iter::once(file).chain(file.contents()));
        let link = |caller: Symbol<'g>| {
            let lines = caller.lines_left_calling(self.name());
            (!lines.is_empty()).then_some(CallerLink { caller, lines, rule: Rule::SameName, through: None })
        };
        symbols.filter_map(link).collect()
    }
}

impl CodeGraph {
    /// The files that were not parsed, could call into the file at `path`, and have the name or could not be searched.
    pub fn unparsed_files_naming(&self, name: &str, path: &str) -> Vec<Skipped> {
        let language = self.project.at(path).map(|file| file.language).or_else(|| Language::of(path));
        let family = language.map(|language| language.family);
        let has_name = |words: &[Name]| words.binary_search(&Name::of(name)).is_ok();
        let reason = |file: &File| match &file.body {
            Body::Skipped { reason, words } if Some(file.language.family) == family => {
                words.as_deref().is_none_or(has_name).then(|| reason.clone())
            }
            Body::Unparsed(words) if family_called_by(&file.path) == family => {
                has_name(words).then(|| "its language is not parsed".into())
            }
            _ => file.path.ends_with(ABSENT_SUBMODULE).then(|| "it is not checked out, or is too large".into()),
        };
        let files = self.project.unread_files();
        let mut skipped: Vec<Skipped> =
            files.filter_map(|file| Some(Skipped { reason: reason(file)?, path: file.path.to_string() })).collect();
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
        let around = self.parent().filter(|parent| parent.kind().is_callable());
        self.found_callers().into_iter().map(|link| link.caller).chain(around).collect()
    }
}
