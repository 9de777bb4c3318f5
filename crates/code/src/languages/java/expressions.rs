//! Expressions and types.

use super::declarations;
use crate::extract::{Builder, Operand};
use crate::facts::{DefKind, Expr, ExprId, Space};
use crate::name::Name;
use crate::syntax::Node;

/// What the node stands for, or `None` if it is no expression or has been described in place.
pub(super) fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let class = || b.enclosing(|def| def.kind == DefKind::Class);
    let literal = |name: &str| Expr::Literal(Name::of(name));
    let expr = match node.kind() {
        "identifier" if !matches!(node.role(), "name" | "field") => {
            return Some(b.name(node.text(), Space::TYPE_OR_FIELD, node.start()));
        }
        "type_identifier" if node.text() != "Object" => return Some(b.name(node.text(), Space::TYPE, node.start())),
        "this" => Expr::This(class()?),
        "super" => Expr::Super(class()?),
        "string_literal" => literal("String"),
        "decimal_integer_literal" | "hex_integer_literal" => {
            literal(if node.text().ends_with(['l', 'L']) { "long" } else { "int" })
        }
        "decimal_floating_point_literal" => literal(if node.text().ends_with(['f', 'F']) { "float" } else { "double" }),
        "true" | "false" => literal("boolean"),
        "character_literal" => literal("char"),
        "class_literal" => return Some(b.builtin("Class", [node.first()])).map(|class| b.instance(class)),
        "integral_type" | "floating_point_type" | "boolean_type" | "void_type" => literal(node.text()),
        "scoped_type_identifier" => {
            Expr::Member { of: node.first().id(), name: Name::of(node.last()?.text()), space: Space::TYPE }
        }
        "field_access" if node.text_of("field") == "this" => Expr::Instance(node.get("object").id()),
        "field_access" => Expr::Member {
            of: node.get("object").id(),
            name: Name::of(node.text_of("field")),
            space: Space::TYPE_OR_FIELD,
        },
        "cast_expression" => Expr::Instance(node.get("type").id()),
        _ => return compound(b, node),
    };
    b.set(node, expr);
    None
}

fn compound<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    match node.kind() {
        "method_invocation" => {
            let name = node.get("name")?;
            let callee = match node.get("object") {
                Some(object) => b.access(object, name.text(), Space::VALUE),
                None => b.name(name.text(), Space::VALUE, name.start()),
            };
            b.call(node, callee, node.inside("arguments"));
            b.call_site(name, node);
        }
        "object_creation_expression" => {
            let of_type = node.get("type")?;
            let plain = of_type.first().filter(|_| of_type.kind() == "generic_type").unwrap_or(of_type);
            b.construct(node, of_type, node.inside("arguments"));
            b.call_site(plain.last().unwrap_or(plain), node);
        }
        "explicit_constructor_invocation" => {
            let keyword = node.get("constructor")?;
            let class = b.enclosing(|def| def.kind == DefKind::Class)?;
            let class = if keyword.kind() == "this" {
                b.add(Expr::Def(class))
            } else {
                b.place(class).node.inside("superclass").next().id()
            };
            b.construct(node, class, node.inside("arguments"));
            b.call_site(keyword, node);
        }
        "method_reference" if node.has("new") => return Some(node.first().id()),
        "method_reference" => {
            let name = node.last()?;
            let method = b.access(node.first(), name.text(), Space::VALUE);
            b.mention(name, method);
            return Some(method);
        }
        "return_statement" => b.returns(node.first()?),
        "instanceof_expression" => declarations::pattern_variable(b, node),
        "parenthesized_expression" => return Some(node.first().id()),
        "wildcard" | "annotated_type" => return Some(node.last().id()),
        "assignment_expression" | "binary_expression" if node.text_of("operator").len() == 1 => {
            return Some(node.get("left").id());
        }
        "ternary_expression" => return Some(b.first([node.get("consequence").id(), node.get("alternative").id()])),
        "array_access" => return Some(b.index(node.get("array"))),
        "generic_type" => return Some(b.apply(node.first(), node.last()?.children())),
        "array_type" => return Some(array_of(b, node.get("element"), node.text_of("dimensions").matches('[').count())),
        "array_creation_expression" => {
            let array = array_of(b, node.get("type"), node.all("dimensions").count());
            return Some(b.instance(array));
        }
        _ => {}
    }
    None
}

fn array_of<'t>(b: &mut Builder<'t>, element: Option<Node<'t>>, dimensions: usize) -> ExprId {
    (0..dimensions).fold(element.id(), |element, _| b.builtin("__Sequence", [element]))
}
