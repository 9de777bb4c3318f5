//! Expressions and types.

use super::{inference, uses};
use crate::extract::{Builder, Operand};
use crate::facts::{Expr, ExprId, Space};
use crate::name::Name;
use crate::syntax::Node;

/// What the node stands for, or `None` if it is no expression or has been described in place.
pub(super) fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let is_type = node.role() == "path" || node.role() == "type" && node.parent().kind().starts_with("generic_type");
    let space = if is_type { Space::TYPE } else { Space::VALUE };
    Some(match node.kind() {
        "self" | "super" | "crate" if node.role() == "path" => uses::path_root(b, node.text()),
        "identifier" | "self" if node.role() != "name" => {
            b.identifier(node, space);
            mention_if_value(b, node, node);
            return None;
        }
        "type_identifier" if node.text() != "_" => b.name(node.text(), Space::TYPE, node.start()),
        "scoped_identifier" if node.text_of("name") == "super" => uses::path_root(b, node.text()),
        "scoped_identifier" | "scoped_type_identifier" => {
            let space = if node.kind() == "scoped_identifier" { space } else { Space::TYPE };
            mention_if_value(b, node.get("name")?, node);
            match node.get("path") {
                // A `where` clause may say more of `Graph::Weight` than its trait does.
                Some(path) if space == Space::TYPE && path.text().starts_with(char::is_uppercase) => {
                    let bounded = b.local_or_unknown(node.text(), space, node.start());
                    let declared = b.access(path, node.text_of("name"), space);
                    b.first([bounded, declared])
                }
                Some(path) => b.access(path, node.text_of("name"), space),
                None => b.name(node.text_of("name"), Space::TYPE, node.start()),
            }
        }
        "field_expression" => {
            let is_method = node.role() == "function";
            b.access(node.get("value"), node.text_of("field"), if is_method { Space::VALUE } else { Space::FIELD })
        }
        "call_expression" => return call(b, node),
        "macro_invocation" => macro_value(b, node),
        "struct_expression" => {
            let name = node.get("name")?;
            b.mention(name.get("name").unwrap_or(name), name);
            let object = b.through_call(name);
            let named =
                node.inside("body").filter(|it| it.get("value").is_some_and(|it| it.kind().ends_with("identifier")));
            named.for_each(|field| b.store_in_field(object, field.text_of("field"), field.get("value")));
            object
        }
        "return_expression" => {
            b.returns(node.first()?);
            return None;
        }
        "try_expression" => b.through(node.first(), &["__try"]),
        "await_expression" => {
            let output = b.through(node.first(), &["__await"]);
            b.first([output, node.first().id()])
        }
        "index_expression" if node.last()?.kind() == "range_expression" => node.first().id(),
        "index_expression" => {
            let builtin = b.index(node.first());
            let own = b.through(node.first(), &["index"]);
            b.first([builtin, own])
        }
        "reference_expression" => node.get("value").id(),
        "binary_expression" if matches!(node.text_of("operator"), "==" | "!=" | "<" | ">" | "<=" | ">=") => {
            b.add(Expr::Literal(Name::of("bool")))
        }
        "binary_expression" => node.get("left").id(),
        "unary_expression"
        | "parenthesized_expression"
        | "unsafe_block"
        | "async_block"
        | "else_clause"
        | "bracketed_type" => node.first().id(),
        "expression_statement" if !node.text().ends_with(';') => node.first().id(),
        "block" => node.last().filter(|it| !it.kind().ends_with("_item")).id(),
        "if_expression" => b.union([node.get("consequence"), node.get("alternative")]),
        "match_expression" => b.union(node.inside("body").map(|arm| arm.get("value"))),
        "type_cast_expression" => b.instance(node.get("type")),
        "tuple_expression" | "tuple_type" => b.tuple(node.children()),
        "array_expression" => b.container("__Sequence", &[node.first().id()]),
        "string_literal" | "raw_string_literal" => b.add(Expr::Literal(Name::of("str"))),
        "integer_literal" | "boolean_literal" | "range_expression" | "primitive_type" => {
            b.add(Expr::Literal(Name::of(node.text())))
        }
        "generic_type" | "generic_type_with_turbofish" | "generic_function" => {
            b.apply(node.first(), node.inside("type_arguments").filter(|it| it.kind() != "lifetime"))
        }
        "reference_type" | "pointer_type" | "type_binding" | "higher_ranked_trait_bound" => node.get("type").id(),
        "abstract_type" | "dynamic_type" => node.get("trait").id(),
        "qualified_type" => b.first([node.get("type").id(), node.get("alias").id()]),
        "bounded_type" => b.union(node.children().filter(|it| it.kind() != "lifetime")),
        "array_type" => b.builtin("__Sequence", [node.get("element")]),
        "function_type" => b.signature(
            node.inside("parameters").map(|it| it.get("type").filter(|_| it.kind() == "parameter").unwrap_or(it)),
            node.get("return_type"),
        ),
        _ => return None,
    })
}

fn mention_if_value<'t>(b: &mut Builder<'t>, name: Node<'t>, value: Node<'t>) {
    let used = Some(value.parent()).filter(|it| it.kind() == "generic_function").unwrap_or(value);
    let is_value = match used.parent().kind() {
        "arguments" | "array_expression" | "tuple_expression" => true,
        "field_initializer" | "let_declaration" | "const_item" => used.role() == "value",
        _ => false,
    };
    if is_value && !name.text().starts_with(char::is_uppercase) {
        b.mention(name, value);
    }
}

fn call<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let function = node.get("function")?;
    let plain = function.get("function").filter(|_| function.kind() == "generic_function").unwrap_or(function);
    let name = plain.get("field").or(plain.get("name")).unwrap_or(plain);
    super::routes::find(b, node);
    if let Some(of_type) = inference::type_to_default(b, node) {
        let callee = b.access(of_type, "default", Space::VALUE);
        let made = b.through_call(callee);
        b.call_site(name, made);
        return Some(b.instance(of_type));
    }
    let collected =
        function.inside("type_arguments").next().filter(|&it| name.text() == "collect" && !inference::is_described(it));
    // These come from derives and blanket impls, which are not in the source, and keep the type.
    let kept = match (plain.kind(), name.text()) {
        ("field_expression", "clone" | "to_owned" | "as_ref" | "as_mut" | "borrow" | "borrow_mut" | "by_ref") => {
            plain.get("value").id()
        }
        _ if collected.is_some() => b.instance(collected),
        ("scoped_identifier", "clone") => node.inside("arguments").next().id(),
        ("scoped_identifier", "default" | "from") => b.instance(plain.get("path")),
        _ => {
            b.call(node, function, node.inside("arguments"));
            b.call_site(name, node);
            return None;
        }
    };
    let args = b.list(node.inside("arguments"));
    let declared = b.add(Expr::Call { callee: function.id(), args });
    b.call_site(name, declared);
    Some(if matches!(name.text(), "clone" | "collect") { b.first([kept, declared]) } else { b.first([declared, kept]) })
}

/// The value of the standard macros that wrap or unwrap their argument.
fn macro_value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> ExprId {
    let arguments = || node.child("token_tree").into_iter().flat_map(Node::macro_arguments);
    let first = arguments().next().id();
    match node.text_of("macro").rsplit("::").next().unwrap_or_default() {
        "vec" => b.container("Vec", &[first]),
        "ready" => b.through(first, &["__ready"]),
        "dbg" | "pin" => first,
        "format" => b.add(Expr::Literal(Name::of("String"))),
        // A project's macro around one `Result` or `Option` is nearly always its own `?`.
        _ if arguments().count() == 1 => b.through(first, &["__try"]),
        _ => ExprId::UNKNOWN,
    }
}
