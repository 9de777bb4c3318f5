//! Which tests lead to a symbol through the call graph.

use rustc_hash::{FxHashMap, FxHashSet};
use sightline_code::{CallerKey, Symbol};
use sightline_model::NodeId;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

/// From an imported report: whether each function was run.
pub type Coverage = BTreeMap<NodeId, bool>;

/// How many symbols to visit when looking for a test above one.
const MAX_SEARCH: usize = 2000;

#[derive(Default)]
pub(crate) struct Reach<'g> {
    /// The searches go over much the same ground.
    runners: RefCell<FxHashMap<Symbol<'g>, Runners<'g>>>,
    /// What the latest answers rest on, where somebody wants to know.
    keys: Option<RefCell<FxHashSet<CallerKey>>>,
}

/// What runs a symbol, and what that rests on.
struct Runners<'g> {
    symbols: Vec<Symbol<'g>>,
    keys: Vec<CallerKey>,
}

impl<'g> Reach<'g> {
    pub fn noting_keys() -> Self {
        Self { keys: Some(RefCell::default()), ..Self::default() }
    }

    /// Sorted: those that were noted since the last time.
    pub fn take_keys(&self) -> Vec<CallerKey> {
        let mut keys: Vec<CallerKey> = self.keys.iter().flat_map(RefCell::take).collect();
        keys.sort_unstable();
        keys
    }

    fn keys_of(&self, callee: Option<Symbol<'g>>, callers: impl Iterator<Item = Symbol<'g>>) -> Vec<CallerKey> {
        let all = || callee.into_iter().flat_map(Symbol::caller_keys).chain(callers.map(Symbol::caller_key)).collect();
        self.keys.is_some().then(all).unwrap_or_default()
    }

    fn note(&self, keys: &[CallerKey]) {
        self.keys.iter().for_each(|noted| noted.borrow_mut().extend(keys));
    }

    pub fn note_callers_of(&self, callee: Option<Symbol<'g>>, callers: impl Iterator<Item = Symbol<'g>>) {
        self.note(&self.keys_of(callee, callers));
    }

    /// Whether a chain of calls leads to any of the symbols from test code that passes `is_wanted`.
    pub fn comes_from(&self, symbols: &[Symbol<'g>], is_wanted: impl Fn(Symbol<'g>) -> bool) -> bool {
        let is_it = |symbol: &Symbol<'g>| symbol.is_test() && is_wanted(*symbol);
        let mut queue: VecDeque<Symbol<'g>> = symbols.iter().copied().collect();
        let mut met: FxHashSet<Symbol<'g>> = symbols.iter().copied().collect();
        while met.len() < MAX_SEARCH + symbols.len()
            && let Some(symbol) = queue.pop_front()
        {
            if is_it(&symbol) {
                return true;
            }
            let mut runners = self.runners.borrow_mut();
            let runners = runners.entry(symbol).or_insert_with(|| {
                let symbols = symbol.runners();
                Runners { keys: self.keys_of(Some(symbol), symbols.iter().copied()), symbols }
            });
            self.note(&runners.keys);
            queue.extend(runners.symbols.iter().filter(|&&runner| met.insert(runner)));
        }
        queue.iter().any(is_it)
    }
}

/// Whether any test exercises a symbol, whether or not it was run. Imported coverage knows better than the graph.
pub fn is_tested(id: NodeId, symbol: Option<Symbol<'_>>, coverage: &Coverage) -> bool {
    let is_reached = || symbol.is_some_and(|it| Reach::default().comes_from(&[it], |_| true));
    coverage.get(&id).copied().unwrap_or_else(is_reached)
}
