//! Assignments, loop variables and narrowing: what a name holds at each point.

use super::{annotations, last_name};
use crate::extract::{Builder, Operand};
use crate::facts::{DefId, DefKind, Expr, ExprId, Space};
use crate::syntax::Node;
use std::ops::Range;

/// Binds a function, class or import in the current scope.
pub(super) fn define<'t>(b: &mut Builder<'t>, name: &str, value: ExprId, statement: Node<'t>) {
    let scope = b.current();
    let body = b.place(scope).body_range();
    if b.def(scope).kind.is_callable() {
        b.local_item(name, Space::ANY, value, statement.start()..body.end);
        return hoist(b, name, value);
    }
    b.member(scope, name, Space::ANY, value);
    if scope != DefId::FILE {
        b.local_to(scope, name, value, statement.end()..body.end);
    }
}

/// A name assigned anywhere in a function is local to all of it. The space keeps this from counting as an earlier value.
fn hoist(b: &mut Builder<'_>, name: &str, value: ExprId) {
    let body = b.place(b.current()).body_range();
    b.local(name, Space::TYPE_OR_FIELD, value, body.start.saturating_sub(1)..body.end);
}

/// Remembers a variable's annotation, for assignments whose value says nothing.
pub(super) fn declare(b: &mut Builder<'_>, name: &str, declared: ExprId, range: Range<u32>) {
    if declared != ExprId::UNKNOWN {
        b.local(&format!("{name}:"), Space::VALUE, declared, range);
    }
}

fn leaves(block: Node<'_>) -> bool {
    block.last().is_some_and(|it| {
        matches!(it.kind(), "return_statement" | "raise_statement" | "continue_statement" | "break_statement")
    })
}

/// Assigns to a name from byte `from` on. After a branch, the name holds this value or the one before.
fn assign<'t>(b: &mut Builder<'t>, name: &str, value: ExprId, at: Node<'t>, from: u32) {
    let scope = b.current();
    let place = b.place(scope);
    let end = if scope == DefId::FILE { u32::MAX } else { place.node.end() };
    if !b.def(scope).kind.is_callable() {
        b.member(scope, name, Space::ANY, value);
        return b.local_to(scope, name, value, from..end);
    }
    let declared = b.earlier_value(&format!("{name}:"), at.start());
    let value = b.first([value, declared]);
    hoist(b, name, value);
    let mut blocks = at.ancestors().filter(|it| it.kind() == "block").take_while(|&block| Some(block) != place.body);
    match blocks.find(|block| !matches!(block.parent().kind(), "with_statement" | "try_statement")) {
        Some(branch) if branch.start() >= place.node.start() => {
            b.local(name, Space::ANY, value, from..branch.end());
            if !leaves(branch) {
                let earlier = b.earlier_value(name, at.start());
                let either = b.union([value, earlier]);
                b.local(name, Space::ANY, either, branch.end()..end);
            }
        }
        _ => b.local(name, Space::ANY, value, from..end),
    }
}

/// Takes `value` apart as `target` does, and hands each name its part.
fn destructure<'t>(
    b: &mut Builder<'t>,
    target: Option<Node<'t>>,
    value: ExprId,
    mut bind: impl FnMut(&mut Builder<'t>, &str, ExprId),
) {
    let mut pending: Vec<(Node<'t>, ExprId)> = target.map(|target| (target, value)).into_iter().collect();
    while let Some((target, value)) = pending.pop() {
        match target.kind() {
            "identifier" => bind(b, target.text(), value),
            "attribute" if matches!(target.text_of("object"), "self" | "cls") => {
                if let Some(class) = b.enclosing(|def| def.kind == DefKind::Class) {
                    b.member(class, target.text_of("attribute"), Space::ANY, value);
                }
            }
            "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
                pending.extend(target.children().enumerate().map(|(position, part)| (part, b.nth(value, position))));
            }
            "as_pattern_target" | "parenthesized_expression" => {
                pending.extend(target.first().map(|inner| (inner, value)))
            }
            "list_splat_pattern" => pending.extend(target.first().map(|inner| (inner, ExprId::UNKNOWN))),
            _ => {}
        }
    }
}

pub(super) fn assignment<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let left = node.get("left");
    let annotation = node.get("type");
    let right = node.get("right").filter(|right| right.kind() != "none");
    b.same(node, right);
    let value = match annotation {
        Some(alias) if alias.text().ends_with("TypeAlias") => right.map(|right| annotations::of(b, right)).id(),
        Some(_) => {
            let declared = b.instance(annotation);
            if let Some(left) = left.filter(|_| b.def(b.current()).kind.is_callable()) {
                declare(b, left.text(), declared, node.end()..b.place(b.current()).node.end());
            }
            b.first([declared, right.id()])
        }
        None => right.id(),
    };
    destructure(b, left, value, |b, name, value| assign(b, name, value, node, node.end()));
}

pub(super) fn walrus<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    b.same(node, node.get("value"));
    assign(b, node.text_of("name"), node.id(), node, node.end());
}

pub(super) fn type_alias<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let name = node.text_of("left").split('[').next().unwrap_or_default();
    define(b, name, node.get("right").id(), node);
}

pub(super) fn loop_variable<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let right = node.get("right");
    let element =
        b.through(right, if node.has("async") { &["__aiter__", "__anext__"] } else { &["__iter__", "__next__"] });
    let after_iterable = right.map_or(node.start(), Node::end);
    destructure(b, node.get("left"), element, |b, name, value| match node.kind() {
        "for_statement" => assign(b, name, value, node, after_iterable),
        _ => {
            b.local(name, Space::ANY, value, node.parent().start()..node.start());
            b.local(name, Space::ANY, value, after_iterable..node.parent().end());
        }
    });
}

/// `with a as b` and `except A as b`.
pub(super) fn alias<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let value = match node.parent().kind() {
        "except_clause" => classes(b, node.first()),
        "case_pattern" => ExprId::UNKNOWN,
        _ => {
            let entered = b.through(node.first(), &["__enter__"]);
            let awaited = b.through(node.first(), &["__aenter__"]);
            b.first([entered, awaited])
        }
    };
    destructure(b, node.get("alias"), value, |b, name, value| assign(b, name, value, node, node.end()));
}

/// An instance of a class, or of any in a tuple.
fn classes<'t>(b: &mut Builder<'t>, node: Option<Node<'t>>) -> ExprId {
    let any = node.filter(|it| it.kind() == "tuple").map(|tuple| b.union(tuple.children()));
    b.instance(any.unwrap_or(node.id()))
}

pub(super) fn narrow<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(condition) = node.first() else { return };
    let rest_of_block = node.end()..node.parent().end();
    match node.get("consequence").or(node.get("body")) {
        Some(body) if condition.kind() == "not_operator" => {
            let otherwise = if leaves(body) && node.kind() == "if_statement" { rest_of_block.end } else { node.end() };
            assume(b, condition.get("argument"), body.end()..otherwise);
        }
        Some(body) => assume(b, Some(condition), body.start()..body.end()),
        None => assume(b, Some(condition), rest_of_block),
    }
}

/// Within `range`, `condition` is known to be true.
pub(super) fn assume<'t>(b: &mut Builder<'t>, condition: Option<Node<'t>>, range: Range<u32>) {
    let mut pending: Vec<Node<'t>> = condition.into_iter().collect();
    for _ in 0..16 {
        let Some(test) = pending.pop() else { break };
        match test.kind() {
            "parenthesized_expression" => pending.extend(test.first()),
            "boolean_operator" if test.has("and") => pending.extend(test.children()),
            "call" => {
                let mut arguments = test.inside("arguments");
                let Some(subject) = arguments.next().filter(|it| it.kind() == "identifier") else { continue };
                let narrowed = match last_name(test) {
                    "isinstance" => classes(b, arguments.next()),
                    "issubclass" => arguments.next().id(),
                    _ => b.add(Expr::Guarded(test.get("function").id())),
                };
                let value = if last_name(test) == "isinstance" { narrowed } else { b.first([narrowed, subject.id()]) };
                b.local(subject.text(), Space::ANY, value, range.clone());
            }
            _ => {}
        }
    }
}

/// `case Point():` narrows the subject of the match.
pub(super) fn narrow_case<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let subject = node.parent().parent().get("subject").filter(|it| it.kind() == "identifier");
    let class = node.first().and_then(Node::first).filter(|it| it.kind() == "class_pattern").and_then(Node::first);
    if let (Some(subject), Some(class)) = (subject, class) {
        let class = annotations::written(b, class.text(), class.start());
        let value = b.instance(class);
        b.local(subject.text(), Space::ANY, value, node.start()..node.end());
    }
}
