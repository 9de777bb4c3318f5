//! What a function returns and raises, in a form that outlives a refactoring of how it gets there.

use super::Place;
use crate::name::{Key, Name};
use crate::syntax::Node;

#[derive(Clone, Debug, Default)]
pub(crate) struct Results {
    /// For each result that shows something of its value: its literals and operators.
    values: Vec<Key>,
    /// Every word of its results, qualifiers aside.
    words: Key,
    /// The syntax of the rest of its body.
    rest: Key,
    /// What each `raise` names first.
    raised: Vec<Name>,
}

impl Results {
    pub fn of(function: Place<'_>) -> Self {
        let mut results = Self::default();
        let mut result_ends = 0;
        for node in function.body.into_iter().flat_map(|body| std::iter::once(body).chain(body.descendants())) {
            if node.index < result_ends {
                continue;
            } else if is_result(node, function) {
                result_ends = node.after();
                results.values.extend(value_of(node));
                results.words = leaves(node).filter(|it| !is_qualifier(*it)).fold(results.words, with_text);
            } else if is_raise(node) {
                let named = leaves(node).find(|it| it.kind().ends_with("identifier"));
                results.raised.push(Name::of(named.map_or("", Node::text)));
            } else {
                results.rest = results.rest.child(Name::of(node.kind()));
            }
        }
        results
    }

    /// Handing the work to a helper, or renaming a variable, changes the words and not the result. So other words
    /// count only where the rest of the body stayed as it was.
    pub fn returns_other_than(&self, old: &Self) -> bool {
        self.values.iter().any(|it| !old.values.contains(it)) || self.words != old.words && self.rest == old.rest
    }

    pub fn raises_other_than(&self, old: &Self) -> bool {
        self.raised.iter().any(|it| !old.raised.contains(it))
    }
}

fn leaves(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::once(node).chain(node.descendants()).filter(|it| it.after() == it.index + 1)
}

fn with_text(key: Key, node: Node<'_>) -> Key {
    key.child(Name::of(node.text()))
}

fn is_qualifier(node: Node<'_>) -> bool {
    matches!(node.role(), "operand" | "object" | "package" | "path") && node.parent().kind() != "unary_expression"
}

/// `None` for a name or a plain call, and for markup.
fn value_of(result: Node<'_>) -> Option<Key> {
    let is_message =
        |leaf: Node<'_>| leaf.ancestors().take_while(|&it| it != result).any(|it| it.role() == "arguments");
    let tells = |leaf: &Node<'_>| match leaf.kind() {
        // Go's `, nil` is the absence of an error.
        "nil" => leaf.previous().is_none(),
        "none" | "null" | "null_literal" | "undefined" | "true" | "false" | "integer" | "float" | "number" => true,
        kind if kind.contains("string") => !is_message(*leaf),
        kind => kind.ends_with("_literal") || leaf.role() == "operator" && leaf.parent().kind() == "binary_operator",
    };
    let is_markup = result.descendants().any(|it| it.kind().starts_with("jsx"));
    let mut telling = leaves(result).filter(tells).peekable();
    telling.peek().filter(|_| !is_markup)?;
    Some(telling.fold(Key::default(), with_text))
}

fn is_result(node: Node<'_>, function: Place<'_>) -> bool {
    match node.kind() {
        // What a closure returns is not the function's result.
        "return_statement" | "return_expression" | "yield" => {
            node.ancestors().find(|it| it.get("parameters").is_some()).is_none_or(|it| it == function.node)
        }
        _ if function.node.kind() == "function_item" => {
            Some(node.parent()) == function.body && node.after() == node.parent().after() && !node.text().ends_with(';')
        }
        kind => function.node.kind() == "arrow_function" && Some(node) == function.body && kind != "statement_block",
    }
}

fn is_raise(node: Node<'_>) -> bool {
    match node.kind() {
        "call_expression" => node.text_of("function") == "panic",
        "macro_invocation" => matches!(node.text_of("macro"), "panic" | "bail" | "ensure"),
        kind => matches!(kind, "raise_statement" | "throw_statement"),
    }
}
