//! Expressions and types.

use super::last_name;
use crate::extract::{Builder, Operand};
use crate::facts::{DefKind, Expr, ExprId, Space};
use crate::name::Name;
use crate::syntax::Node;

/// What the node stands for, or `None` if it is no expression or has been described in place.
pub(super) fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    Some(match node.kind() {
        "identifier" | "type_identifier" | "namespace_identifier" => return name(b, node),
        "qualified_identifier" | "nested_namespace_specifier" => {
            mention_if_value(b, last_name(node), node);
            node.last().id()
        }
        "template_type" | "template_function" => b.apply(node.get("name"), node.inside("arguments")),
        "type_descriptor" => node.get("type").id(),
        "dependent_type" | "parenthesized_expression" | "comma_expression" => node.last().id(),
        "primitive_type" | "sized_type_specifier" => b.add(Expr::Literal(Name::of(node.text()))),
        "string_literal" | "concatenated_string" => b.add(Expr::Literal(Name::of("char"))),
        "number_literal" => b.add(Expr::Literal(Name::of("int"))),
        "this" => {
            let holder = b.enclosing(|def| matches!(def.kind, DefKind::Class | DefKind::Extension))?;
            if b.def(holder).kind == DefKind::Class { b.add(Expr::This(holder)) } else { b.def(holder).result }
        }
        "field_expression" => {
            let object = through_operator(b, node.get("argument")?, node.has("->").then_some("operator->"));
            b.access(object, last_name(node).text(), Space::VALUE)
        }
        "pointer_expression" => through_operator(b, node.get("argument")?, node.has("*").then_some("operator*")),
        "subscript_expression" => through_operator(b, node.get("argument")?, Some("operator[]")),
        "update_expression" => node.get("argument").id(),
        "binary_expression" if matches!(node.text_of("operator"), "+" | "-") => node.get("left").id(),
        "conditional_expression" => b.first([node.get("consequence").id(), node.get("alternative").id()]),
        "cast_expression" => b.instance(node.get("type")),
        "compound_literal_expression" => {
            built_from_braces(b, node.get("type")?, node.get("value")?);
            b.instance(node.get("type"))
        }
        "assignment_expression" => {
            let left = node.get("left")?;
            if left.kind() == "field_expression" && may_be_function(node.get("right")?) {
                b.store_in_field(left.get("argument"), left.text_of("field"), node.get("right"));
            }
            left.id()
        }
        "initializer_pair" if may_be_function(node.get("value")?) => {
            let field = node.get("designator")?.first()?;
            b.store_in_field(b.expected_of(node.parent())?, field.text(), node.get("value"));
            return None;
        }
        "return_statement" => {
            b.returns(node.first()?);
            return None;
        }
        "call_expression" | "new_expression" | "field_initializer" => return call(b, node),
        _ => return None,
    })
}

/// `Cart{…}` runs a constructor if the class has one, and else only fills the fields.
pub(super) fn built_from_braces<'t>(b: &mut Builder<'t>, class: Node<'t>, list: Node<'t>) {
    if b.language.name != "c" {
        let args = b.list(list.children().take(16));
        let built = b.add(Expr::New { class: class.id(), args });
        b.implied_call_site(last_name(class), last_name(class).text(), built);
    }
}

fn may_be_function(value: Node<'_>) -> bool {
    matches!(value.kind(), "identifier" | "qualified_identifier" | "pointer_expression")
}

/// A C++ class may give an operator a meaning. For a pointer or an array, the value stays as it is.
fn through_operator<'t>(b: &mut Builder<'t>, operand: Node<'t>, operator: Option<&str>) -> ExprId {
    match operator.filter(|_| b.language.name != "c" && operand.kind() != "this") {
        Some(operator) => b.through_if_any(operand, operator),
        None => operand.id(),
    }
}

/// A name, by itself or as a part of a path. A path nests to the right: `a::(b::c)`.
fn name<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let part =
        Some(node.parent()).filter(|it| it.kind().starts_with("template_") && node.role() == "name").unwrap_or(node);
    let space = match node.kind() {
        "identifier" if b.language.name == "c" => Space::VALUE,
        "identifier" => Space::TYPE_OR_VALUE,
        _ => Space::TYPE,
    };
    let is_path = |it: Node<'_>| matches!(it.kind(), "qualified_identifier" | "nested_namespace_specifier");
    let path = part.parent();
    let qualified = if part.previous().is_some() { path } else { path.parent() };
    if !is_path(path) || !is_path(qualified) || qualified != path && path.previous().is_none() {
        b.identifier(node, space);
        mention_if_value(b, node, node);
        return None;
    }
    let scope = qualified.first().filter(|it| it.after() <= node.index).map_or_else(|| b.import(""), Operand::id);
    Some(b.access(scope, node.text(), space))
}

fn mention_if_value<'t>(b: &mut Builder<'t>, name: Node<'t>, value: Node<'t>) {
    let used = Some(value.parent()).filter(|it| it.kind() == "pointer_expression" && it.has("&")).unwrap_or(value);
    let is_value = match used.parent().kind() {
        "argument_list" | "initializer_list" | "return_statement" => true,
        "initializer_pair" | "init_declarator" => used.role() == "value",
        "assignment_expression" => used.role() == "right",
        _ => false,
    };
    if is_value {
        b.mention(name, value);
    }
}

fn call<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let arguments = node.get("arguments").or(node.child("argument_list")).into_iter().flat_map(Node::children);
    let callee = node.get("function").or(node.get("type")).or(node.first())?;
    let name = last_name(callee);
    let type_argument =
        name.parent().inside("arguments").next().filter(|_| name.parent().kind() == "template_function");
    match (node.kind(), name.text()) {
        // It builds a base class, or else a field.
        ("field_initializer", written) => {
            let base = if callee.kind() == "field_identifier" {
                b.name(written, Space::TYPE, node.start())
            } else {
                callee.id()
            };
            b.construct(node, base, arguments);
            b.implied_call_site(name, written, node.id());
        }
        // An array of pointers builds no object.
        ("new_expression", _) if node.get("arguments").is_none() && node.parent().text().contains("*[") => {
            return Some(b.instance(callee));
        }
        ("new_expression", _) => {
            b.construct(node, callee, arguments);
            b.call_site(name, node);
        }
        (_, "static_cast" | "reinterpret_cast" | "const_cast" | "dynamic_cast") => {
            return Some(b.instance(type_argument));
        }
        (_, "make_unique" | "make_shared") if type_argument.is_some() => {
            let args = b.list(arguments);
            let built = b.add(Expr::New { class: type_argument.id(), args });
            b.call_site(last_name(type_argument?.get("type")?), built);
            return Some(b.container("unique_ptr", &[built]));
        }
        _ => {
            b.call(node, callee, arguments);
            b.call_site(name, node);
        }
    }
    None
}
