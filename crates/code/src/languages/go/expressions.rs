//! Expressions and types. A pointer is treated as what it points at.

use super::declarations::{parameters, result_type};
use crate::extract::{Builder, Operand};
use crate::facts::{ExprId, Space};
use crate::syntax::Node;

pub(super) fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let value = match node.kind() {
        "identifier" | "type_identifier" | "package_identifier" => {
            b.identifier(node, Space::ANY);
            return mention_if_value(b, node, node);
        }
        "call_expression" => return call(b, node),
        "assignment_statement" => return assignment(b, node),
        "interpreted_string_literal" | "raw_string_literal" | "int_literal" => return b.literal(node, node.kind()),
        "selector_expression" => {
            let Some(field) = node.get("field") else { return };
            mention_if_value(b, field, node);
            b.access(node.get("operand"), field.text(), Space::ANY)
        }
        "qualified_type" => b.access(node.get("package"), node.text_of("name"), Space::ANY),
        "unary_expression" if node.has("<-") => b.through(node.get("operand"), &["__key"]),
        "unary_expression" | "slice_expression" => node.get("operand").id(),
        "binary_expression" if matches!(node.text_of("operator"), "==" | "!=" | "<" | ">" | "<=" | ">=") => {
            return b.literal(node, "bool");
        }
        "binary_expression" => node.get("left").id(),
        "parenthesized_expression" | "parenthesized_type" | "pointer_type" | "type_elem" | "type_constraint" => {
            node.first().id()
        }
        "literal_element" | "variadic_argument" => node.first().id(),
        "index_expression" => {
            let args = b.list([node.get("index")]);
            b.add(crate::facts::Expr::Index { of: node.get("operand").id(), args })
        }
        "composite_literal" => return composite(b, node),
        "type_assertion_expression" => b.instance(node.get("type")),
        // `F[T](x)` cannot be told from a conversion without knowing what `F` is.
        "type_conversion_expression" => match node.get("type").filter(|it| it.kind() == "generic_type") {
            Some(generic) => {
                b.call(node, generic, node.get("operand"));
                return b.call_site(name_of(generic), node);
            }
            None => b.instance(node.get("type")),
        },
        "generic_type" => b.apply(node.get("type"), node.inside("type_arguments")),
        "type_instantiation_expression" => b.apply(node.get("type"), node.children().skip(1)),
        "slice_type" | "array_type" | "implicit_length_array_type" => b.builtin("__Sequence", [node.get("element")]),
        "map_type" => b.builtin("__Map", [node.get("key"), node.get("value")]),
        "channel_type" => b.builtin("__Map", [node.get("value")]),
        "function_type" => {
            let params = parameters(b, node.get("parameters"), None).0;
            let result = result_type(b, node, None);
            b.signature(params, result)
        }
        _ => return,
    };
    b.same(node, value);
}

/// The identifier by which a callee or type is written.
fn name_of(node: Node<'_>) -> Node<'_> {
    let plain = match node.kind() {
        "generic_type" => node.get("type"),
        "index_expression" => node.get("operand"),
        _ => None,
    };
    let plain = plain.unwrap_or(node);
    plain.get("field").or(plain.get("name")).unwrap_or(plain)
}

fn mention_if_value<'t>(b: &mut Builder<'t>, name: Node<'t>, value: Node<'t>) {
    let parent = value.parent();
    let is_value = match parent.kind() {
        "argument_list" => value.kind() != "type_identifier",
        "literal_element" => parent.role() != "key",
        "expression_list" => parent.role() != "left",
        _ => false,
    };
    if is_value {
        b.mention(name, value);
    }
}

fn composite<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(of_type) = node.get("type") else { return };
    b.mention(name_of(of_type), of_type);
    let holds_functions =
        of_type.get("value").or(of_type.get("element")).is_some_and(|it| it.kind() == "function_type");
    let object = if holds_functions {
        let functions = b.union(node.inside("body").map(|entry| entry.get("value").unwrap_or(entry)));
        b.container("__Map", &[ExprId::UNKNOWN, functions])
    } else {
        b.instance(of_type)
    };
    b.same(node, object);
    for entry in node.inside("body").filter(|_| of_type.kind() != "map_type") {
        if let Some(value) = entry.get("value").and_then(Node::first).filter(|&it| may_name_function(it)) {
            b.store_in_field(object, entry.text_of("key"), value);
        }
    }
}

fn may_name_function(value: Node<'_>) -> bool {
    matches!(value.kind(), "identifier" | "selector_expression")
}

/// `server.OnClose = flush`
fn assignment<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    for (target, value) in node.inside("left").zip(node.inside("right")) {
        if target.kind() == "selector_expression" && may_name_function(value) {
            b.store_in_field(target.get("operand"), target.text_of("field"), value);
        }
    }
}

fn call<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let (Some(function), first) = (node.get("function"), node.inside("arguments").next()) else { return };
    super::routes::find(b, node);
    match function.text() {
        "new" | "make" => {
            let object = b.instance(first);
            b.same(node, object);
        }
        "append" => b.same(node, first),
        _ => {
            let callee = if node.get("type_arguments").is_some() {
                b.apply(function, node.inside("type_arguments"))
            } else {
                function.id()
            };
            b.call(node, callee, node.inside("arguments"));
            b.call_site(name_of(function), node);
        }
    }
}
