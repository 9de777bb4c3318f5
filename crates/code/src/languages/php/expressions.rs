//! Expressions and types.

use super::is_constructor;
use super::names::meaning;
use super::variables::{annotated, assume};
use crate::extract::{Builder, Operand};
use crate::facts::{Expr, ExprId, Space};
use crate::name::Name;
use crate::syntax::Node;

/// What the node stands for, or `None` if it is no expression or has been described in place.
pub(super) fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    Some(match node.kind() {
        "name" if node.role() == "name" => return None,
        "name" | "qualified_name" | "relative_scope" => {
            b.skip(node);
            meaning(b, node.text(), if node.role() == "function" { Space::VALUE } else { Space::TYPE }, node)
        }
        "variable_name" if node.text() == "$this" => b.add(Expr::This(b.class()?)),
        "variable_name" => {
            b.skip(node);
            b.earlier_value(node.text(), node.start())
        }
        "primitive_type" if matches!(node.text(), "static" | "self") => meaning(b, node.text(), Space::TYPE, node),
        "primitive_type" if matches!(node.text(), "mixed" | "object" | "array" | "iterable" | "callable") => {
            return None;
        }
        "primitive_type" => b.add(Expr::Literal(Name::of(node.text()))),
        "string" | "encapsed_string" | "integer" | "boolean" => b.add(Expr::Literal(Name::of(node.kind()))),
        "named_type" | "optional_type" | "intersection_type" | "parenthesized_expression" | "clone_expression" => {
            node.first().id()
        }
        "union_type" => b.union(node.children().filter(|it| !matches!(it.text(), "null" | "false"))),
        "member_access_expression" | "nullsafe_member_access_expression" | "scoped_property_access_expression" => {
            let field = b.access(node.first(), node.text_of("name").trim_start_matches('$'), Space::FIELD);
            let narrowed = b.earlier_value(node.text(), node.start());
            b.first([narrowed, field])
        }
        "class_constant_access_expression" if node.last()?.text() == "class" => node.first().id(),
        "class_constant_access_expression" => b.access(node.first(), node.last()?.text(), Space::FIELD),
        "subscript_expression" => b.through(node.first(), &["offsetGet"]),
        "array_creation_expression" => return array(b, node),
        "conditional_expression" => {
            let then = node.get("body").or(node.get("condition"))?;
            assume(b, node.get("condition"), true, then.start()..then.end());
            b.union([Some(then), node.get("alternative").filter(|it| it.kind() != "null")])
        }
        "binary_expression" => {
            let right = node.get("right")?;
            match node.text_of("operator") {
                "??" => return Some(b.first([node.get("left").id(), right.id()])),
                operator @ ("&&" | "||") => assume(b, node.get("left"), operator == "&&", right.start()..right.end()),
                _ => {}
            }
            return None;
        }
        "return_statement" | "expression_statement" => {
            annotated(b, node);
            b.returns(node.first().filter(|it| it.kind() != "null" && node.kind() == "return_statement")?);
            return None;
        }
        kind if kind.ends_with("call_expression") => return call(b, node),
        "object_creation_expression" => return creation(b, node),
        _ => return None,
    })
}

/// `[$this, 'total']` and `[Cart::class, 'total']` name a method.
fn array<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let first = node.first()?.last()?;
    let last = node.last()?.last()?;
    let may_have_methods = first.text() == "$this" || first.text().ends_with("::class");
    match last.first().filter(|_| may_have_methods && last.kind() == "string" && node.children().count() == 2) {
        Some(name) => {
            let method = b.access(first, name.text(), Space::VALUE);
            b.mention(name, method);
            Some(method)
        }
        None => Some(b.container("__Sequence", &[first.id()])),
    }
}

fn arguments(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.within("arguments").filter_map(Node::last)
}

fn creation<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let class = node.first()?;
    if class.kind() == "anonymous_class" {
        return Some(b.instance(class));
    }
    b.construct(node, class, arguments(node));
    b.call_site(class.last().unwrap_or(class), node);
    None
}

fn call<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let target = node.first()?;
    let name = node.get("name").unwrap_or(target.last().unwrap_or(target));
    let callee = match (node.kind(), target.text()) {
        ("function_call_expression", _) => target.id(),
        _ if name.kind() != "name" => return None,
        (_, "parent") if is_constructor(name.text()) => {
            let of = b.add(Expr::Super(b.class()?));
            b.add(Expr::Member { of, name: Name::CONSTRUCTOR, space: Space::VALUE })
        }
        // These call a method on the object at hand as well as a static one.
        (_, keyword @ ("parent" | "self" | "static")) => {
            let class = b.class()?;
            let object = b.add(if keyword == "parent" { Expr::Super(class) } else { Expr::This(class) });
            b.access(object, name.text(), Space::VALUE)
        }
        _ => b.access(target, name.text(), Space::VALUE),
    };
    if node.child("arguments")?.has("variadic_placeholder") {
        b.mention(name, callee);
        return Some(callee);
    }
    super::routes::of_call(b, node);
    // A container hands out an object of the class that it is asked for.
    let asked = arguments(node).next().filter(|it| it.text().ends_with("::class"));
    if let Some(class) = asked.filter(|_| matches!(name.text(), "app" | "make" | "resolve" | "get")) {
        let args = b.list(arguments(node));
        let call = b.add(Expr::Call { callee, args });
        b.call_site(name, call);
        return Some(b.instance(class));
    }
    let callee = if super::jobs::start(b, node, name) { b.first([callee, target.id()]) } else { callee };
    b.call(node, callee, arguments(node));
    b.call_site(name, node);
    None
}
