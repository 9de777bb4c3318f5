//! The symbols of one version of a file, and what became of them in another: edited, renamed, moved or gone.

use crate::content::{Body, Content, code_to_parse};
use crate::contract::Contract;
use crate::extract::{self, Fingerprint, TestCase};
use crate::facts::{DefId, FileFacts, Flags};
use crate::languages::{Language, is_test_path};
use crate::reparse::LastParse;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use sightline_model::{ChangeKind, Extent, NodeId, RepositoryId, SymbolKind};
use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

#[derive(Debug, Default)]
pub struct Outline {
    /// In source order, so a symbol comes before those inside it.
    pub symbols: Vec<OutlineSymbol>,
    pub tests: Vec<TestCase>,
    /// Stands for the code outside its symbols, comments and layout aside. `None` if the file was not parsed.
    pub top_level: Option<u64>,
    /// Stands for all that other files can see of it: names, signatures and visibility.
    pub interface: u64,
    pub has_syntax_error: bool,
}

#[derive(Debug)]
pub struct OutlineSymbol {
    pub path: String,
    pub kind: SymbolKind,
    pub name: String,
    pub qualified_name: String,
    pub overload: u32,
    pub start_line: u32,
    pub end_line: u32,
    pub signature: String,
    pub is_test: bool,
    /// The position in `symbols` of the symbol it is written in.
    pub parent: Option<usize>,
    /// The fewest and the most arguments that it accepts.
    pub arity: (u32, u32),
    print: Fingerprint,
    contract: Option<Box<Contract>>,
}

impl OutlineSymbol {
    pub fn id(&self, repository: &RepositoryId) -> NodeId {
        NodeId::symbol(repository, &self.path, self.kind, &self.qualified_name, self.overload)
    }
}

impl Outline {
    /// Empty for a file that the graph would not parse.
    pub fn of(path: &str, text: &str) -> Self {
        Self::with_content(path, text, &mut LastParse::default()).0
    }

    /// With what `Content::from_text` would give, where the same parse yields that.
    pub fn with_content(path: &str, text: &str, last: &mut LastParse) -> (Self, Option<Content>) {
        let read = |language| extract::outline(language, &code_to_parse(language, text).ok()?, last).ok();
        let Some((facts, prints, tests)) = Language::of_file(path, text).and_then(read) else {
            return (Self::default(), None);
        };
        let top_level = prints.first().map(|file| file.body.0);
        let mut symbols = Vec::new();
        let mut positions = FxHashMap::default();
        for (id, print) in facts.def_ids().zip(prints).skip(1).filter(|(id, _)| facts.def(*id).is(Flags::SYMBOL)) {
            let def = facts.def(id);
            positions.insert(id, symbols.len());
            symbols.push(OutlineSymbol {
                path: path.into(),
                kind: def.kind.label(),
                name: def.name.to_string(),
                qualified_name: def.qualified_name.to_string(),
                overload: def.overload,
                start_line: def.start_line,
                end_line: def.end_line,
                signature: def.signature.to_string(),
                is_test: def.is(Flags::TEST) || is_test_path(path),
                parent: positions.get(&facts.enclosing_symbol(def.parent)).copied(),
                arity: (def.required_params.into(), if def.is(Flags::VARIADIC) { u32::MAX } else { def.params.len }),
                print,
                contract: def.contract.clone(),
            });
        }
        let outline = Self {
            symbols,
            tests,
            top_level,
            interface: interface_of(&facts),
            has_syntax_error: facts.first_error.is_some(),
        };
        (outline, Some(Content(Body::Source(facts.into()))))
    }

    /// The position of the innermost symbol around a line.
    pub fn position_at(&self, line: u32) -> Option<usize> {
        let mut position = self.symbols.partition_point(|symbol| symbol.start_line <= line).checked_sub(1)?;
        while self.symbols[position].end_line < line {
            position = self.symbols[position].parent?;
        }
        Some(position)
    }

    /// The position of the symbol with which a line is read: what is nested in a function goes with that.
    pub fn unit_at(&self, line: u32) -> Option<usize> {
        let mut position = self.position_at(line)?;
        while let Some(outer) = self.symbols[position].parent.filter(|&it| self.symbols[it].kind.is_callable()) {
            position = outer;
        }
        Some(position)
    }
}

pub(crate) fn interface_of(facts: &FileFacts) -> u64 {
    let mut hasher = FxHasher::default();
    // A prototype is no symbol, and is what callers see.
    for def in facts.defs.iter().filter(|def| def.is(Flags::SYMBOL) || def.kind.is_callable() && !def.name.is_empty()) {
        (def.key, def.flags.of_interface(), &def.contract, def.bases.len).hash(&mut hasher);
    }
    for member in facts.members_of(DefId::FILE) {
        (member.name, member.reach).hash(&mut hasher);
    }
    (&facts.package, &facts.specifiers).hash(&mut hasher);
    hasher.finish()
}

#[derive(Debug)]
pub struct SymbolChange<'a> {
    pub old: Option<&'a OutlineSymbol>,
    pub new: Option<&'a OutlineSymbol>,
    pub extent: Extent,
}

impl<'a> SymbolChange<'a> {
    pub fn kind(&self) -> ChangeKind {
        match (self.old, self.new) {
            (None, _) => ChangeKind::Add,
            (_, None) => ChangeKind::Delete,
            _ => ChangeKind::Modify,
        }
    }

    /// The symbol as it is now, or as it last was.
    pub fn symbol(&self) -> &'a OutlineSymbol {
        self.new.or(self.old).expect("a change has at least one side")
    }

    /// Whether it went, or changed in anything that its users can see.
    pub fn changes_interface(&self) -> bool {
        let has_other_contract = self.old.zip(self.new).is_some_and(|(old, new)| old.contract != new.contract);
        self.old.is_some() && (self.extent == Extent::Signature || self.renamed_from().is_some() || has_other_contract)
    }

    /// Whether a call that fitted before can fail to fit now.
    pub fn may_break_calls(&self) -> bool {
        let Some(old) = self.old else { return false };
        let Some(new) = self.new.filter(|_| self.renamed_from().is_none()) else { return true };
        match (&old.contract, &new.contract) {
            _ if new.kind == SymbolKind::Class => false,
            (Some(old), Some(new)) => !new.accepts_all_of(old),
            _ => self.extent == Extent::Signature,
        }
    }

    pub fn changes_what_it_returns(&self) -> bool {
        self.old.zip(self.new).is_some_and(|(old, new)| new.print.results.returns_other_than(&old.print.results))
    }

    pub fn changes_what_it_raises(&self) -> bool {
        self.old.zip(self.new).is_some_and(|(old, new)| new.print.results.raises_other_than(&old.print.results))
    }

    /// What it was before, if it has another name or lives in another file now.
    pub fn renamed_from(&self) -> Option<&'a OutlineSymbol> {
        let new = self.new?;
        self.old.filter(|old| (&old.path, &old.qualified_name) != (&new.path, &new.qualified_name))
    }
}

/// The positions of the symbols that two outlines do not have in common. Most are as they were, and in the same order.
pub struct UnlikePositions {
    old: Vec<usize>,
    new: Vec<usize>,
}

impl UnlikePositions {
    pub fn between(old: &Outline, new: &Outline) -> Self {
        fn key(symbol: &OutlineSymbol) -> impl Eq + Hash + '_ {
            let Fingerprint { text, signature, body, .. } = symbol.print;
            ([text, signature, body], symbol.kind, symbol.overload, &symbol.qualified_name, &symbol.path)
        }
        let differs = |&position: &usize| old.symbols.get(position).map(key) != new.symbols.get(position).map(key);
        let displaced: Vec<usize> = (0..old.symbols.len().max(new.symbols.len())).filter(differs).collect();
        let missing_from = |other: &Outline, own: &Outline| {
            let others: FxHashSet<_> = displaced.iter().filter_map(|&at| other.symbols.get(at)).map(key).collect();
            let is_missing = |&at: &usize| own.symbols.get(at).is_some_and(|it| !others.contains(&key(it)));
            displaced.iter().copied().filter(is_missing).collect()
        };
        Self { old: missing_from(new, old), new: missing_from(old, new) }
    }
}

/// Compares two versions of a set of files. Symbols whose own code is the same are left out.
pub fn changes_between<'a>(before: &[&'a Outline], after: &[&'a Outline]) -> Vec<SymbolChange<'a>> {
    static NO_FILE: LazyLock<Outline> = LazyLock::new(Outline::default);
    changes_at((0..before.len().max(after.len())).map(|position| {
        let [old, new] = [before, after].map(|side| side.get(position).copied().unwrap_or(&NO_FILE));
        (old, new, UnlikePositions::between(old, new))
    }))
}

/// The same, for a caller who has kept where each file's old and new outline differ.
pub fn changes_at<'a>(
    files: impl Iterator<Item = (&'a Outline, &'a Outline, impl Borrow<UnlikePositions>)>,
) -> Vec<SymbolChange<'a>> {
    let mut matcher = Matcher { old: Vec::new(), new: Vec::new(), pairs: Vec::new() };
    for (old, new, positions) in files {
        matcher.old.extend(positions.borrow().old.iter().map(|&position| &old.symbols[position]));
        matcher.new.extend(positions.borrow().new.iter().map(|&position| &new.symbols[position]));
    }
    // Overloads share a name, so those that kept their text or signature pair up before the rest do.
    matcher.pair_by(|it| (&it.path, &it.qualified_name, it.kind, it.print.text));
    matcher.pair_by(|it| (&it.path, &it.qualified_name, it.kind, it.print.signature));
    matcher.pair_by(|it| (&it.path, &it.qualified_name, it.kind));
    matcher.pair_similar();

    let Matcher { old, new, pairs } = matcher;
    let modified = pairs.into_iter().filter_map(|(old, new)| {
        let extent = if old.print.signature != new.print.signature || old.qualified_name != new.qualified_name {
            Extent::Signature
        } else if old.print.body != new.print.body || old.path != new.path {
            Extent::Body
        } else {
            (old.print.text != new.print.text).then_some(Extent::Cosmetic)?
        };
        Some(SymbolChange { old: Some(old), new: Some(new), extent })
    });
    let deleted = old.into_iter().map(|old| SymbolChange { old: Some(old), new: None, extent: Extent::Signature });
    let added = new.into_iter().map(|new| SymbolChange { old: None, new: Some(new), extent: Extent::Body });
    let mut changes: Vec<_> = modified.chain(deleted).chain(added).collect();
    changes.sort_by_key(|change| (&change.symbol().path, change.symbol().start_line, &change.symbol().qualified_name));
    changes
}

/// Below this many token pairs, two bodies are alike by chance.
const MIN_SHINGLES: usize = 6;
const RENAME_SIMILARITY: f32 = 0.75;
/// A symbol that keeps its name needs less else in common.
const MOVE_SIMILARITY: f32 = 0.5;
const MAX_COMPARISONS: usize = 1_000_000;

/// `old` and `new` hold what is not yet paired.
struct Matcher<'a> {
    old: Vec<&'a OutlineSymbol>,
    new: Vec<&'a OutlineSymbol>,
    pairs: Vec<(&'a OutlineSymbol, &'a OutlineSymbol)>,
}

impl<'a> Matcher<'a> {
    fn pair_by<K: std::hash::Hash + Eq>(&mut self, key: impl Fn(&'a OutlineSymbol) -> K) {
        let mut waiting: FxHashMap<K, Vec<usize>> = FxHashMap::default();
        for (position, old) in self.old.iter().enumerate().rev() {
            waiting.entry(key(old)).or_default().push(position);
        }
        let matched =
            self.new.iter().enumerate().filter_map(|(at, new)| Some((waiting.get_mut(&key(new))?.pop()?, at)));
        self.take(matched.collect());
    }

    fn pair_similar(&mut self) {
        if self.old.len() * self.new.len() > MAX_COMPARISONS {
            return self.pair_by(|it| (&it.name, it.kind, it.print.body));
        }
        let mut scored = Vec::new();
        for (from, old) in self.old.iter().enumerate() {
            for (to, new) in self.new.iter().enumerate() {
                scored.extend(likeness(old, new).map(|score| (score, from, to)));
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut old_taken = vec![false; self.old.len()];
        let mut new_taken = vec![false; self.new.len()];
        let mut matched = Vec::new();
        for (_, from, to) in scored {
            if !old_taken[from] && !new_taken[to] {
                (old_taken[from], new_taken[to]) = (true, true);
                matched.push((from, to));
            }
        }
        self.take(matched);
        self.pair_renamed_classes();
    }

    /// A class has little code of its own, so it goes where its methods went.
    fn pair_renamed_classes(&mut self) {
        let holder =
            |it: &'a OutlineSymbol| it.qualified_name.rsplit_once('.').map(|(class, _)| (it.path.as_str(), class));
        let position = |list: &[&OutlineSymbol], (path, name): (&str, &str)| {
            list.iter().position(|it| it.kind == SymbolKind::Class && it.path == path && it.qualified_name == name)
        };
        let mut matched: Vec<(usize, usize)> = Vec::new();
        for (old, new) in
            self.pairs.iter().filter_map(|&(old, new)| holder(old).zip(holder(new))).filter(|(a, b)| a != b)
        {
            let pair = position(&self.old, old).zip(position(&self.new, new));
            matched.extend(pair.filter(|&(from, to)| matched.iter().all(|taken| taken.0 != from && taken.1 != to)));
        }
        self.take(matched);
    }

    fn take(&mut self, matched: Vec<(usize, usize)>) {
        let mut old: Vec<_> = self.old.iter().copied().map(Some).collect();
        let mut new: Vec<_> = self.new.iter().copied().map(Some).collect();
        self.pairs.extend(matched.into_iter().filter_map(|(from, to)| old[from].take().zip(new[to].take())));
        (self.old, self.new) = (old.into_iter().flatten().collect(), new.into_iter().flatten().collect());
    }
}

/// How likely it is that `new` is `old` under another name or in another place, if likely at all.
fn likeness(old: &OutlineSymbol, new: &OutlineSymbol) -> Option<f32> {
    if (old.kind == SymbolKind::Class) != (new.kind == SymbolKind::Class) {
        return None;
    }
    let a = &old.print.shingles;
    let b = &new.print.shingles;
    let shared = a.iter().filter(|shingle| b.binary_search(shingle).is_ok()).count();
    let similarity = if a == b { 1.0 } else { shared as f32 / (a.len() + b.len() - shared) as f32 };
    let same_name = old.name == new.name;
    let same_file = old.path == new.path;
    let is_likely = match same_name {
        true => similarity >= MOVE_SIMILARITY,
        false if a.len().min(b.len()) >= MIN_SHINGLES => similarity >= RENAME_SIMILARITY,
        // A tiny body counts only if it stayed where it was.
        false => similarity == 1.0 && !a.is_empty() && same_file && old.start_line == new.start_line,
    };
    is_likely.then_some(similarity + 0.2 * f32::from(same_name) + 0.1 * f32::from(same_file))
}
