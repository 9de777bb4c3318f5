//! How a language's definitions and calls are described, so that one can be held against the other.

use crate::contract::{Contract, DescribedCall, Plain, ResultUse};
use crate::extract::Place;
use crate::name::Name;
use crate::syntax::Node;

/// How far to look for the next use of a variable.
const LOOK_AHEAD: usize = 200;

pub(crate) struct Shapes {
    pub contract: fn(Place<'_>) -> Option<Contract>,
    pub call: fn(Node<'_>) -> DescribedCall,
    pub plain_type: fn(&str) -> Option<Plain>,
    /// Every spelling that `plain_type` knows of a variable's type.
    pub plain_names: &'static [&'static str],
    /// The names that the resolver gives to literals, and to well-known results, separated by spaces.
    pub plain_values: &'static [(Plain, &'static str)],
    /// What a library gives has one type, whatever it is passed to and whatever the project's own types are.
    pub has_fixed_types: bool,
    /// Names that mean something with no definition or import, separated by spaces.
    pub global_names: &'static str,
    /// Members that any type may have without declaring them, separated by spaces.
    pub universal_members: &'static str,
    pub numbers: Numbers,
    /// Calling an async function does nothing until the result is awaited.
    pub has_lazy_futures: bool,
    pub has_named_arguments: bool,
    /// A call with too many runs all the same.
    pub drops_extra_arguments: bool,
}

/// Which numbers pass for which.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Numbers {
    /// A narrower one passes for a wider.
    Widen,
    /// A variable has to be of the very type, and a whole literal passes for a float.
    UntypedLiterals,
    /// A variable has to be of the very type, and a literal of that kind.
    Strict,
}

impl Shapes {
    /// Of a language whose calls are never judged.
    pub const NONE: Shapes = Shapes {
        contract: |_| None,
        call: |_| DescribedCall::default(),
        plain_type: |_| None,
        plain_names: &[],
        plain_values: &[],
        has_fixed_types: false,
        global_names: "",
        universal_members: "",
        numbers: Numbers::Widen,
        has_lazy_futures: false,
        has_named_arguments: false,
        drops_extra_arguments: false,
    };

    pub fn plain_name(&self, name: Name) -> Option<&'static str> {
        self.plain_names.iter().copied().find(|it| Name::of(it) == name)
    }

    /// Of a value that the resolver knows by this name.
    pub fn kind_of_value(&self, name: Name) -> Option<Plain> {
        let listed = || self.plain_values.iter().find(|(_, names)| name.is_among(names)).map(|it| it.0);
        self.plain_name(name).and_then(self.plain_type).or_else(listed)
    }
}

/// The node with any brackets around it.
pub(super) fn with_brackets(mut node: Node<'_>) -> Node<'_> {
    while node.parent().kind() == "parenthesized_expression" {
        node = node.parent();
    }
    node
}

/// For a value that `statement` puts in a variable: whether it is awaited, and what is done with it, going by the
/// variable's next use in the same block. `result_use` says that of one expression.
pub(super) fn use_through_variable<'t>(
    statement: Node<'t>,
    variable: Node<'t>,
    result_use: impl Fn(Node<'t>) -> (bool, ResultUse),
) -> (bool, ResultUse) {
    let later = statement.following().take(LOOK_AHEAD);
    let next_use = later.filter(|it| it.text() == variable.text()).find(|it| it.kind() == "identifier");
    match next_use.map(result_use) {
        Some((true, _)) => (true, ResultUse::Kept),
        Some((_, ResultUse::Operand)) => (false, ResultUse::Operand),
        _ => (false, ResultUse::Kept),
    }
}

/// For a language in which no use of a result shows whether it is a promise or a tuple.
pub(super) fn kept_or_ignored(call: Node<'_>) -> ResultUse {
    match call.parent().kind() {
        "expression_statement" => ResultUse::Ignored,
        "return_statement" => ResultUse::Returned(None),
        _ => ResultUse::Kept,
    }
}

pub(super) fn small(count: usize) -> u8 {
    count.try_into().unwrap_or(u8::MAX)
}
