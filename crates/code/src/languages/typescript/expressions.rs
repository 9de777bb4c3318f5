//! Expressions.

use super::{bindings, frameworks, functions, imports};
use crate::extract::{Builder, Operand};
use crate::facts::{DefKind, Expr, ExprId, Space};
use crate::name::Name;
use crate::syntax::Node;

/// What the node stands for, or `None` if it is no expression or has been described in place.
pub(super) fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    match node.kind() {
        "identifier" | "shorthand_property_identifier" | "this" => {
            b.identifier(node, Space::VALUE);
            if is_used_as_value(node) {
                b.mention(node, node);
            }
        }
        "super" => b.set(node, Expr::Super(b.enclosing(|def| def.kind == DefKind::Class)?)),
        "member_expression" => member(b, node)?,
        "call_expression" => call(b, node)?,
        "new_expression" => {
            let class = node.get("constructor")?;
            let applied = with_type_arguments(b, class, node);
            b.construct(node, applied, node.inside("arguments"));
            b.call_site(name_of(class), node);
        }
        "jsx_opening_element" | "jsx_self_closing_element" => {
            let name =
                node.get("name").filter(|it| it.kind() != "identifier" || it.text().starts_with(char::is_uppercase))?;
            b.call(node, name, []);
            b.call_site(name_of(name), node);
        }
        "decorator" => {
            let callee = node.first().filter(|it| it.kind() != "call_expression")?;
            b.call(node, callee, []);
            b.call_site(name_of(callee), node);
        }
        "string" | "template_string" => b.literal(node, "string"),
        "number" | "regex" => b.literal(node, node.kind()),
        "return_statement" => functions::returned(b, node.first()?),
        _ => return derived(b, node),
    }
    None
}

fn derived<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    Some(match node.kind() {
        "parenthesized_expression" | "non_null_expression" => {
            if let Some(expected) = b.expected_of(node) {
                b.expect(node.first()?, expected);
            }
            node.first().id()
        }
        "sequence_expression" => node.last().id(),
        "augmented_assignment_expression" => b.first([node.get("left").id(), node.get("right").id()]),
        "as_expression" if node.has("const") => node.first().id(),
        "as_expression" => b.instance(node.last()),
        "type_assertion" => b.instance(node.first().and_then(Node::first)),
        "satisfies_expression" => {
            let expected = b.instance(node.last());
            b.expect(node.first()?, expected);
            node.first().id()
        }
        "instantiation_expression" => b.apply(node.first(), node.inside("type_arguments")),
        "await_expression" => {
            let awaited = b.through(node.first(), &["__awaited"]);
            b.first([awaited, node.first().id()])
        }
        "subscript_expression" => match node.get("index")? {
            key if key.kind() == "string" => b.access(node.get("object"), key.unquoted(), Space::VALUE),
            key => match key.text().parse() {
                Ok(position) => b.nth(node.get("object"), position),
                Err(_) => b.index(node.get("object")),
            },
        },
        "spread_element" => b.through(node.first(), &["__element"]),
        "array" => {
            let element = b.union(node.children());
            b.container("Array", &[element])
        }
        "ternary_expression" => {
            let then = node.get("consequence")?;
            bindings::assume(b, node.get("condition"), then.start()..then.end());
            b.union([Some(then), node.get("alternative")])
        }
        "binary_expression" => match (node.text_of("operator"), node.get("right")?) {
            ("&&", right) => {
                bindings::assume(b, node.get("left"), right.start()..right.end());
                right.id()
            }
            ("||" | "??", _) => b.union(node.children()),
            _ => b.add(Expr::Literal(Name::of("primitive"))),
        },
        _ => return None,
    })
}

fn name_of(callee: Node<'_>) -> Node<'_> {
    let callee = callee
        .first()
        .filter(|_| matches!(callee.kind(), "non_null_expression" | "await_expression"))
        .unwrap_or(callee);
    callee.get("property").unwrap_or(callee)
}

fn is_used_as_value(node: Node<'_>) -> bool {
    match node.parent().kind() {
        "arguments" | "array" | "object" | "jsx_expression" | "return_statement" | "ternary_expression" => true,
        "pair" | "variable_declarator" | "public_field_definition" | "required_parameter" => node.role() == "value",
        "assignment_expression" => node.role() == "right" && !node.parent().text_of("left").contains("exports"),
        "member_expression" => node.parent().text_of("property") == "bind",
        "binary_expression" => node.role() == "right" && matches!(node.parent().text_of("operator"), "||" | "??"),
        _ => false,
    }
}

fn member<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    let object = node.get("object")?;
    let property = node.get("property")?;
    match property.text() {
        "prototype" => b.set(node, Expr::Instance(object.id())),
        name => b.set(node, Expr::Member { of: object.id(), name: Name::of(name), space: Space::VALUE }),
    }
    if is_used_as_value(node) {
        b.mention(property, node);
    } else if !matches!(node.role(), "function" | "left") {
        b.property_read(property, node);
    }
    Some(())
}

fn with_type_arguments<'t>(b: &mut Builder<'t>, callee: Node<'t>, call: Node<'t>) -> ExprId {
    if call.get("type_arguments").is_some() { b.apply(callee, call.inside("type_arguments")) } else { callee.id() }
}

fn call<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    let function = node.get("function")?;
    let first = node.inside("arguments").next();
    if matches!(function.text(), "require" | "import") {
        let module = imports::required(b, node, first.filter(|it| it.kind() == "string")?);
        b.same(node, module);
        return Some(());
    }
    if function.kind() == "super" {
        let superclass = b.earlier_value("<superclass>", node.start());
        b.construct(node, superclass, node.inside("arguments"));
        b.call_site(function, node);
        return Some(());
    }
    super::routes::find(b, node);
    frameworks::events(b, node);
    let callee = with_type_arguments(b, function, node);
    match (function.text_of("property"), function.get("object")) {
        _ if functions::is_transparent_wrapper(node) => b.same(node, first),
        (method @ ("bind" | "call" | "apply"), Some(object)) => {
            let args = b.list(node.inside("arguments"));
            let as_method = b.add(Expr::Call { callee, args });
            b.call_site(name_of(function), as_method);
            let as_function = if method == "bind" { object.id() } else { b.through_call(object) };
            if method != "bind" {
                b.indirect_call_site(name_of(object), as_function);
            }
            let result = b.first([as_method, as_function]);
            b.same(node, result);
        }
        _ => match frameworks::result_of(b, node) {
            Some(result) => {
                let args = b.list(node.inside("arguments"));
                let call = b.add(Expr::Call { callee, args });
                b.call_site(name_of(function), call);
                b.same(node, result);
            }
            None => {
                b.call(node, callee, node.inside("arguments"));
                b.call_site(name_of(function), node);
            }
        },
    }
    Some(())
}
