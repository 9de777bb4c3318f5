//! Type expressions.

use crate::extract::{Builder, Operand};
use crate::facts::{Expr, ExprId, Space};
use crate::name::Name;
use crate::syntax::Node;

pub(super) fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    Some(match node.kind() {
        "type_identifier" => b.name(node.text(), Space::TYPE, node.start()),
        "nested_type_identifier" => {
            let mut parts = node.text().split('.');
            let root = b.name(parts.next()?, Space::TYPE_OR_VALUE, node.start());
            parts.fold(root, |of, part| b.access(of, part, Space::TYPE_OR_VALUE))
        }
        "predefined_type" if matches!(node.text(), "any" | "unknown" | "object") => return None,
        "predefined_type" | "literal_type" | "template_literal_type" => b.add(Expr::Literal(Name::of(node.text()))),
        "type_annotation" | "type_predicate_annotation" | "parenthesized_type" | "readonly_type" | "optional_type" => {
            node.first().id()
        }
        "type_predicate" | "required_parameter" | "optional_parameter" => node.get("type").id(),
        "generic_type" => match (node.text_of("name"), node.inside("type_arguments").next()) {
            ("ReturnType" | "InstanceType", Some(callable)) => {
                let callable = b.instance(callable);
                let result = b.through_call(callable);
                b.add(Expr::TypeOf(result))
            }
            _ => b.apply(node.get("name"), node.inside("type_arguments")),
        },
        "array_type" => b.builtin("Array", [node.first()]),
        "tuple_type" => b.tuple(node.children()),
        "union_type" | "intersection_type" => b.union(node.children()),
        "conditional_type" => b.union([node.get("consequence"), node.get("alternative")]),
        "function_type" | "constructor_type" => {
            let params = node.inside("parameters").filter(|it| it.text_of("pattern") != "this");
            b.signature(params, node.get("return_type").or(node.get("type")))
        }
        "type_query" => b.add(Expr::TypeOf(node.first().id())),
        "this_type" => {
            let this = b.earlier_value("this", node.start());
            b.add(Expr::TypeOf(this))
        }
        "lookup_type" => {
            let object = b.instance(node.first());
            let key = node.last()?;
            let member = if key.kind() == "literal_type" {
                b.access(object, key.unquoted(), Space::VALUE)
            } else {
                b.index(object)
            };
            b.add(Expr::TypeOf(member))
        }
        _ => return None,
    })
}
