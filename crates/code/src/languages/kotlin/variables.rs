//! Properties, local variables and smart casts.

use super::{capitalised, declared_type, has_modifier, name_of};
use crate::extract::{Builder, Operand};
use crate::facts::{DefId, ExprId, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;
use std::ops::Range;

/// The name of a local that holds `this` where that is known to be of a subtype.
pub(super) const NARROWED_THIS: &str = "this as";

/// A variable hides a function of its name only if it can be called. `sign` is its type or its initial value.
fn space_of(sign: Option<Node<'_>>) -> Space {
    let holds_function =
        |it: Node<'_>| it.kind() == "lambda_literal" || it.kind().ends_with("_type") && it.text().contains("->");
    if sign.is_some_and(holds_function) { Space::VALUE_OR_FIELD } else { Space::FIELD }
}

pub(super) fn bind_local<'t>(
    b: &mut Builder<'t>,
    name: Node<'t>,
    sign: Option<Node<'t>>,
    value: ExprId,
    range: Range<u32>,
) {
    b.local(name_of(name), space_of(sign), value, range);
}

/// Binds `name: Type`, or each part of `(first, second)`.
pub(super) fn bind_pattern<'t>(b: &mut Builder<'t>, pattern: Node<'t>, value: ExprId, range: Range<u32>) {
    let is_single = pattern.kind() == "variable_declaration";
    for (position, variable) in (1..).zip(pattern.each("variable_declaration").chain(is_single.then_some(pattern))) {
        let Some(name) = variable.first() else { continue };
        let inferred = if is_single { value } else { b.through(value, &[&format!("component{position}")]) };
        let value = declared_type(variable).map_or(inferred, |declared| b.instance(declared));
        bind_local(b, name, declared_type(variable).or(pattern.parent().behind("=")), value, range.clone());
    }
}

/// Java reads it through a getter.
pub(super) fn declare_property<'t>(b: &mut Builder<'t>, owner: DefId, node: Node<'t>, name: Node<'t>, value: ExprId) {
    let is_private = has_modifier(node, "private");
    let reach = if is_private && owner == DefId::FILE { Reach::ThisFile } else { Reach::Everywhere };
    b.member_with_reach(owner, Name::of(name_of(name)), space_of(declared_type(name.parent())), value, reach);
    if !is_private && owner != DefId::FILE {
        let of_type = b.type_of(value);
        let getter = b.signature::<ExprId>([], of_type);
        b.member(owner, &capitalised("get", name_of(name)), Space::VALUE, getter);
    }
}

pub(super) fn property<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(pattern) = node.children().find(|it| it.kind().ends_with("variable_declaration")) else { return };
    let initial = match node.within("property_delegate").next() {
        Some(delegate) => b.through(delegate, &["getValue"]),
        None => node.behind("=").id(),
    };
    let declared = declared_type(pattern).map(|declared| b.instance(declared));
    node.behind("=").zip(declared).into_iter().for_each(|(value, declared)| b.expect(value, declared));
    if node.parent().kind() == "statements" {
        return bind_pattern(b, pattern, initial, node.end()..node.parent().end());
    }
    let Some(name) = pattern.first() else { return };
    let after =
        std::iter::successors(node.next(), |it| it.next()).take_while(|it| matches!(it.kind(), "getter" | "setter"));
    let getter = node.children().chain(after).find(|it| it.kind() == "getter" && it.has("function_body"));
    match getter {
        Some(getter) => b.member(b.current(), name_of(name), Space::FIELD, getter),
        None => declare_property(b, b.current(), node, name, declared.unwrap_or(initial)),
    }
}

pub(super) fn bound_by_statement<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let pattern = node.children().find(|it| it.kind().ends_with("variable_declaration"));
    match (node.kind(), pattern) {
        ("for_statement", Some(pattern)) => {
            let items = node.behind("in");
            let element = b.through(items, &["iterator", "next"]);
            bind_pattern(b, pattern, element, items.map_or(node.start(), Node::end)..node.end());
        }
        ("when_subject", Some(pattern)) => bind_pattern(b, pattern, node.last().id(), node.end()..node.parent().end()),
        ("catch_block", _) => {
            let caught = b.instance(declared_type(node));
            b.local(
                node.child("simple_identifier").map_or("", name_of),
                Space::FIELD,
                caught,
                node.start()..node.end(),
            );
        }
        _ => {}
    }
}

/// Within `range`, a variable or `this` is known to be of a type, and keeps what its declared type had.
pub(super) fn narrow<'t>(b: &mut Builder<'t>, subject: Option<Node<'t>>, to: Option<Node<'t>>, range: Range<u32>) {
    let Some(subject) = subject.filter(|it| matches!(it.kind(), "simple_identifier" | "this_expression")) else {
        return;
    };
    let narrowed = b.instance(to);
    if subject.kind() == "this_expression" {
        b.local(NARROWED_THIS, Space::FIELD, narrowed, range.clone());
    }
    let value = b.first([narrowed, subject.id()]);
    b.local(name_of(subject), Space::FIELD, value, range);
}

/// Within `range`, `condition` is known to be true, or to be false.
pub(super) fn assume<'t>(b: &mut Builder<'t>, condition: Option<Node<'t>>, holds: bool, range: Range<u32>) {
    let joining = if holds { "conjunction_expression" } else { "disjunction_expression" };
    let mut pending: Vec<Node<'t>> = condition.into_iter().collect();
    for _ in 0..16 {
        let Some(test) = pending.pop() else { break };
        if test.kind() == joining || test.kind() == "parenthesized_expression" {
            pending.extend(test.children());
        } else if test.kind() == "check_expression" && test.has("is") && test.has("!") != holds {
            narrow(b, test.first(), test.last(), range.clone());
        }
    }
}
