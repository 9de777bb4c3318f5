//! What a variable holds at each point. It lives to the end of its function, under a name with its `$`.

use super::doc_types::{documented, tags, value_of};
use crate::extract::{Builder, Operand};
use crate::facts::{ExprId, Space};
use crate::syntax::Node;
use std::ops::Range;

fn leaves(block: Node<'_>) -> bool {
    let last = if block.kind() == "compound_statement" { block.last() } else { Some(block) };
    last.is_some_and(|it| ["return", "throw", "continue", "break"].iter().any(|word| it.text().starts_with(word)))
}

fn function_end(b: &Builder<'_>) -> u32 {
    b.place(b.current()).node.end()
}

/// After a branch, the variable holds this value or the one before.
fn assign<'t>(b: &mut Builder<'t>, name: &str, value: ExprId, at: Node<'t>) {
    let function = b.place(b.current()).node;
    let is_branch =
        |it: &Node<'t>| it.role() == "body" && it.parent() != function && it.parent().kind() != "try_statement";
    let Some(branch) = at.ancestors().take_while(|&it| it != function).find(is_branch) else {
        return b.local(name, Space::VALUE, value, at.end()..function.end());
    };
    b.local(name, Space::VALUE, value, at.end()..branch.end());
    if !leaves(branch) {
        let earlier = b.earlier_value(name, at.start());
        let either = b.union([value, earlier]);
        b.local(name, Space::VALUE, either, branch.end()..function.end());
    }
}

pub(super) fn assignment<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    let left = node.get("left")?;
    let right = node.get("right").filter(|it| it.kind() != "null" && (node.has("=") || node.has("??=")))?;
    let documented = documented(b, node, "var", left.text());
    let value = b.first([documented, right.id()]);
    b.same(node, value);
    let is_element = left.kind() == "subscript_expression";
    let target = if is_element { left.first()? } else { left };
    let stored = if is_element { b.container("__Sequence", &[value]) } else { value };
    match target.kind() {
        "variable_name" if is_element => {
            let earlier = b.earlier_value(target.text(), node.start());
            let array = b.first([earlier, stored]);
            b.local(target.text(), Space::VALUE, array, node.end()..function_end(b));
        }
        "variable_name" => assign(b, target.text(), stored, node),
        "member_access_expression" if target.text_of("object") == "$this" => {
            b.member(b.class()?, target.text_of("name"), Space::FIELD, stored);
        }
        "list_literal" => target.each("variable_name").for_each(|it| assign(b, it.text(), ExprId::UNKNOWN, node)),
        _ => {}
    }
    Some(())
}

/// `/** @var Cart $cart */` before any statement.
pub(super) fn annotated<'t>(b: &mut Builder<'t>, statement: Node<'t>) {
    for (written, variable) in tags(statement, "var").filter(|(_, variable)| !variable.is_empty()) {
        let value = value_of(b, written, statement);
        b.local(variable, Space::VALUE, value, statement.start()..statement.parent().end());
    }
}

pub(super) fn loop_variables<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    annotated(b, node);
    let target = node.behind("as")?;
    let range = target.end()..function_end(b);
    let iterator = b.through_if_any(node.first(), "getIterator");
    let element = b.through(iterator, &["current"]);
    let names: Vec<Node<'t>> =
        std::iter::once(target).chain(target.descendants()).filter(|it| it.kind() == "variable_name").collect();
    for &name in &names {
        let is_element = Some(&name) == names.last() && name.parent().kind() != "list_literal";
        let documented = documented(b, node, "var", name.text());
        let value = b.first([documented, if is_element { element } else { ExprId::UNKNOWN }]);
        b.local(name.text(), Space::VALUE, value, range.clone());
    }
    Some(())
}

pub(super) fn caught<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let any = b.union(node.inside("type"));
    let value = b.instance(any);
    b.local(node.text_of("name"), Space::VALUE, value, node.start()..node.end());
}

pub(super) fn narrow<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    annotated(b, node);
    let body = node.get("body")?;
    let otherwise_end = if leaves(body) && node.kind() == "if_statement" { node.parent().end() } else { node.end() };
    assume(b, node.get("condition"), true, body.start()..body.end());
    assume(b, node.get("condition"), false, body.end()..otherwise_end);
    Some(())
}

/// Within `range`, `condition` is known to be true, or to be false. A property is narrowed under its whole text.
pub(super) fn assume<'t>(b: &mut Builder<'t>, condition: Option<Node<'t>>, holds: bool, range: Range<u32>) {
    let mut pending: Vec<(Node<'t>, bool)> = condition.map(|it| (it, holds)).into_iter().collect();
    for _ in 0..24 {
        let Some((test, holds)) = pending.pop() else { break };
        match (test.text_of("operator"), holds) {
            ("&&", true) | ("||", false) => pending.extend(test.children().map(|it| (it, holds))),
            ("!", _) => pending.extend(test.first().map(|it| (it, !holds))),
            ("instanceof", true) => {
                let Some(subject) = test.get("left") else { continue };
                let narrowed = b.instance(test.get("right"));
                let value = b.first([narrowed, subject.id()]);
                b.local(subject.text(), Space::VALUE, value, range.clone());
            }
            _ if test.kind() == "parenthesized_expression" => pending.extend(test.first().map(|it| (it, holds))),
            _ => {}
        }
    }
}
