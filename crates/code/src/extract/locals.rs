//! Links each use of a name to the local binding that covers it, in one sweep over the file.

use crate::facts::{DefId, Expr, ExprId, Space};
use crate::name::Name;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Keeps the search for one name short in a long file.
const MAX_SEARCHED: usize = 200;

struct Binding {
    name: Name,
    space: Space,
    value: ExprId,
    range: Range<u32>,
    only_in: Option<DefId>,
    is_variable: bool,
    expansion: u16,
}

struct Use {
    expr: ExprId,
    name: Name,
    space: Space,
    at: u32,
    running: DefId,
    expansion: u16,
}

/// Which expressions name a local variable.
pub(super) struct Variables(Vec<bool>);

impl Variables {
    pub fn contains(&self, expr: ExprId) -> bool {
        self.0[expr.0 as usize]
    }
}

#[derive(Default)]
pub(super) struct Locals {
    bindings: Vec<Binding>,
    uses: Vec<Use>,
    /// The uses of a macro share the bytes of its body, so each has a number. Outside them it is 0.
    expansion: u16,
    expansions: u16,
}

impl Locals {
    pub fn enter_expansion(&mut self) {
        self.expansions += 1;
        self.expansion = self.expansions;
    }

    pub fn leave_expansion(&mut self) {
        self.expansion = 0;
    }

    pub fn bind(
        &mut self,
        name: Name,
        space: Space,
        value: ExprId,
        range: Range<u32>,
        only_in: Option<DefId>,
        is_variable: bool,
    ) {
        self.bindings.push(Binding { name, space, value, range, only_in, is_variable, expansion: self.expansion });
    }

    pub fn has(&self, name: Name, space: Space, at: u32) -> bool {
        let mut latest = self.bindings.iter().rev().take(MAX_SEARCHED);
        latest.find(|it| it.name == name && it.range.contains(&at)).is_some_and(|it| it.space == space)
    }

    pub fn note_use(&mut self, expr: ExprId, name: Name, space: Space, at: u32, running: DefId) {
        self.uses.push(Use { expr, name, space, at, running, expansion: self.expansion });
    }

    /// Rewrites the bound uses, and returns those that name a variable.
    pub fn link(&mut self, exprs: &mut [Expr]) -> Variables {
        self.bindings.sort_by_key(|binding| binding.range.start);
        self.uses.sort_by_key(|used| used.at);
        let mut pending = self.bindings.iter().peekable();
        let mut visible: FxHashMap<Name, Vec<&Binding>> = FxHashMap::default();
        let mut is_variable = vec![false; exprs.len()];
        for used in &self.uses {
            while let Some(binding) = pending.next_if(|binding| binding.range.start <= used.at) {
                visible.entry(binding.name).or_default().push(binding);
            }
            let Some(stack) = visible.get_mut(&used.name) else { continue };
            while stack.pop_if(|binding| binding.range.end <= used.at).is_some() {}
            let covers = |binding: &&&Binding| {
                used.at < binding.range.end
                    && binding.space.meets(used.space)
                    && [0, used.expansion].contains(&binding.expansion)
                    && binding.only_in.is_none_or(|owner| owner == used.running)
            };
            if let Some(binding) = stack.iter().rev().find(covers) {
                exprs[used.expr.0 as usize] = Expr::Same(binding.value);
                is_variable[used.expr.0 as usize] |= binding.is_variable;
            }
        }
        Variables(is_variable)
    }
}
