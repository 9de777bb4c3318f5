//! Patterns, and the statements that bind them.

use super::inference;
use crate::extract::{Builder, Operand};
use crate::facts::{Expr, ExprId, Space};
use crate::languages::scope_end;
use crate::syntax::Node;
use std::ops::Range;

pub(super) fn binding<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let pattern = node.get("pattern");
    let value = node.get("value");
    match node.kind() {
        "let_declaration" => {
            let assigned = inference::from_later_use(b, node).unwrap_or(value.id());
            let declared = b.instance(node.get("type"));
            let has_gaps =
                |it: Node<'t>| inference::is_described(it) && it.descendants().any(|part| part.text() == "_");
            let is_partial = node.get("type").is_some_and(has_gaps);
            let value = b.first(if is_partial { [assigned, declared] } else { [declared, assigned] });
            bind(b, pattern, value, node.end()..node.parent().end());
        }
        "let_condition" => {
            let owner = node.ancestors().find(|it| it.kind() != "let_chain");
            let body = owner.and_then(|it| it.get("consequence").or(it.get("body")));
            bind(b, pattern, value.id(), node.end()..body.map_or_else(|| scope_end(node, &["match_arm"]), Node::end));
        }
        "for_expression" => {
            let direct = b.through(value, &["next", "unwrap"]);
            let converted = b.through(value, &["into_iter", "next", "unwrap"]);
            let element = b.first([converted, direct]);
            bind(b, pattern, element, value.map_or(node.start(), Node::end)..node.end());
        }
        _ => {
            let pattern = pattern.and_then(Node::first);
            let subject = node.parent().parent().get("value");
            bind(b, pattern, subject.id(), pattern.map_or(node.start(), Node::end)..node.end());
        }
    }
}

/// Takes `value` apart as `pattern` does, and binds each name over `range`.
pub(super) fn bind<'t>(b: &mut Builder<'t>, pattern: Option<Node<'t>>, value: ExprId, range: Range<u32>) {
    let mut pending: Vec<(Node<'t>, ExprId)> = pattern.map(|pattern| (pattern, value)).into_iter().collect();
    while let Some((pattern, value)) = pending.pop() {
        // `_` is a token and not a node, yet it takes a position.
        let parts = pattern.tokens().filter(|it| (it.is_named() || it.kind() == "_") && it.role() != "type");
        match pattern.kind() {
            "identifier" if !pattern.text().starts_with(char::is_uppercase) => {
                b.local(pattern.text(), Space::VALUE, value, range.clone())
            }
            "ref_pattern" | "mut_pattern" | "reference_pattern" | "or_pattern" | "captured_pattern" => {
                pending.extend(parts.map(|part| (part, value)));
            }
            "tuple_pattern" | "slice_pattern" => {
                pending.extend(parts.enumerate().map(|(position, part)| (part, b.nth(value, position))))
            }
            "tuple_struct_pattern" | "struct_pattern" => {
                let view = b.add(Expr::View { of: value, shape: pattern.get("type").id() });
                for (position, part) in parts.enumerate() {
                    match part.get("name").filter(|_| part.kind() == "field_pattern") {
                        Some(name) => {
                            let field = b.access(view, name.text(), Space::FIELD);
                            match part.get("pattern") {
                                Some(inner) => pending.push((inner, field)),
                                None => b.local(name.text(), Space::VALUE, field, range.clone()),
                            }
                        }
                        None => pending.push((part, b.access(view, &position.to_string(), Space::FIELD))),
                    }
                }
            }
            _ => {}
        }
    }
}
