//! Declarations, patterns, assignments and narrowing.

use super::{imports, is_function};
use crate::extract::{Builder, Operand};
use crate::facts::{DefKind, Expr, ExprId, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;
use std::ops::Range;

/// Declares a name for the whole of its block, or as a member of the module it is written in.
pub(super) fn declare<'t>(
    b: &mut Builder<'t>,
    name: &str,
    space: Space,
    value: ExprId,
    declaration: Node<'t>,
    is_item: bool,
) {
    let is_var = declaration.parent().kind() == "variable_declaration";
    let is_block =
        |node: &Node<'_>| matches!(node.kind(), "statement_block" | "for_statement" | "switch_body" | "program");
    let body = b.place(b.current()).body;
    let block = declaration.ancestors().find(is_block).filter(|_| !is_var).or(body);
    let Some(block) = block else { return };
    if b.def(b.current()).kind == DefKind::Module && Some(block) == body {
        let export = declaration.ancestors().take(3).find(|it| it.kind() == "export_statement");
        let is_exported = export.is_some_and(|it| !it.has("default"));
        b.member_with_reach(
            b.current(),
            Name::of(name),
            space,
            value,
            if is_exported { Reach::Everywhere } else { Reach::ThisFile },
        );
    } else if is_item {
        b.local_item(name, space, value, block.start()..block.end());
    } else {
        b.local(name, space, value, block.start()..block.end());
    }
}

/// Takes `value` apart as `pattern` does, and hands each name its part.
pub(super) fn destructure<'t>(
    b: &mut Builder<'t>,
    pattern: Option<Node<'t>>,
    value: ExprId,
    mut bind: impl FnMut(&mut Builder<'t>, &str, ExprId),
) {
    let mut pending: Vec<(Node<'t>, ExprId)> = pattern.map(|pattern| (pattern, value)).into_iter().collect();
    while let Some((pattern, value)) = pending.pop() {
        match pattern.kind() {
            "identifier" | "this" => bind(b, pattern.text(), value),
            "shorthand_property_identifier_pattern" => {
                let member = b.access(value, pattern.text(), Space::VALUE);
                bind(b, pattern.text(), member);
            }
            "pair_pattern" => pending
                .extend(pattern.get("value").map(|it| (it, b.access(value, pattern.text_of("key"), Space::VALUE)))),
            "object_pattern" | "rest_pattern" => pending.extend(pattern.children().map(|part| (part, value))),
            "object_assignment_pattern" | "assignment_pattern" => {
                pending.extend(pattern.get("left").map(|it| (it, value)))
            }
            "array_pattern" => pending.extend(pattern.children().enumerate().map(|(position, part)| {
                (part, if part.kind() == "rest_pattern" { value } else { b.nth(value, position) })
            })),
            _ => {}
        }
    }
}

/// The declared type if it says anything, and else the initial value.
pub(super) fn typed_value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> ExprId {
    let declared = b.instance(node.get("type"));
    let value = node.get("value");
    if let Some(value) = value.filter(|_| declared != ExprId::UNKNOWN) {
        b.expect(value, declared);
        note_result_kept_as(b, value, declared);
    }
    match value {
        Some(function) if is_function(function) => function.id(),
        _ => b.first([declared, value.id()]),
    }
}

/// Should the function become async, the place's type tells whether a promise will do.
fn note_result_kept_as<'t>(b: &mut Builder<'t>, value: Node<'t>, place: ExprId) {
    if value.kind() == "call_expression" {
        b.conversion(value, place);
    }
}

pub(super) fn variable<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let value = typed_value(b, node);
    let is_item = node.get("value").is_some_and(|it| is_function(it) || it.text().starts_with("require("));
    destructure(b, node.get("name"), value, |b, name, value| declare(b, name, Space::VALUE, value, node, is_item));
}

pub(super) fn assignment<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let (Some(left), Some(right)) = (node.get("left"), node.get("right")) else { return };
    b.same(node, right);
    if imports::common_js_export(b, left, right) {
        return;
    }
    note_result_kept_as(b, right, left.id());
    if left.kind() == "identifier" {
        assign_declared_earlier(b, left, right);
    } else if left.text_of("object") == "this" {
        let is_owner = |def: &crate::facts::Def| def.kind == DefKind::Class || def.name.starts_with(char::is_uppercase);
        if let Some(owner) = b.enclosing(is_owner).filter(|_| !matches!(right.kind(), "null" | "undefined")) {
            b.member(owner, left.text_of("property"), Space::VALUE, right);
        }
    }
}

/// `let client; beforeEach(() => { client = new Client() })`
fn assign_declared_earlier<'t>(b: &mut Builder<'t>, name: Node<'t>, value: Node<'t>) {
    let blocks = name.ancestors().filter(|it| matches!(it.kind(), "statement_block" | "program")).take(6);
    let statements = blocks.flat_map(|block| block.children().take(64)).filter(|it| it.kind().ends_with("declaration"));
    let declarator = statements
        .flat_map(Node::children)
        .find(|it| it.kind() == "variable_declarator" && it.text_of("name") == name.text());
    let is_open = |it: &Node<'t>| {
        it.get("type").is_none() && it.get("value").is_none_or(|it| matches!(it.kind(), "null" | "undefined"))
    };
    if let Some(declarator) = declarator.filter(is_open).filter(|_| !matches!(value.kind(), "null" | "undefined")) {
        b.local(name.text(), Space::VALUE, value, declarator.end()..declarator.parent().parent().end());
    }
}

pub(super) fn loop_variable<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let element = if node.has("of") { b.through(node.get("right"), &["__element"]) } else { ExprId::UNKNOWN };
    let body = node.get("body").map_or(node.end(), Node::start)..node.end();
    destructure(b, node.get("left"), element, |b, name, value| b.local(name, Space::VALUE, value, body.clone()));
}

pub(super) fn caught<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    destructure(b, node.get("parameter"), ExprId::UNKNOWN, |b, name, value| {
        b.local(name, Space::VALUE, value, node.start()..node.end())
    });
}

pub(super) fn narrow<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let (Some(condition), Some(body)) = (node.inside("condition").next(), node.get("consequence")) else { return };
    if condition.kind() == "unary_expression" && condition.has("!") {
        let last = if body.kind() == "statement_block" { body.last() } else { Some(body) };
        let leaves =
            last.is_some_and(|it| matches!(it.kind(), "return_statement" | "throw_statement" | "continue_statement"));
        assume(b, condition.get("argument"), body.end()..if leaves { node.parent().end() } else { node.end() });
    } else {
        assume(b, Some(condition), body.start()..body.end());
    }
}

/// Within `range`, `condition` is known to be true.
pub(super) fn assume<'t>(b: &mut Builder<'t>, condition: Option<Node<'t>>, range: Range<u32>) {
    let mut pending: Vec<Node<'t>> = condition.into_iter().collect();
    for _ in 0..16 {
        let Some(test) = pending.pop() else { break };
        let (subject, narrowed) = match (test.kind(), test.text_of("operator")) {
            ("parenthesized_expression", _) | ("binary_expression", "&&") => {
                pending.extend(test.children());
                continue;
            }
            ("binary_expression", "instanceof") => (test.get("left"), b.instance(test.get("right"))),
            ("call_expression", _) => {
                (test.inside("arguments").next(), b.add(Expr::Guarded(test.get("function").id())))
            }
            _ => continue,
        };
        if let Some(subject) = subject.filter(|it| it.kind() == "identifier") {
            let value = b.first([narrowed, subject.id()]);
            b.local(subject.text(), Space::VALUE, value, range.clone());
        }
    }
}
