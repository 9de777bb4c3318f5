//! Expressions and types.

use crate::extract::{Builder, Operand};
use crate::facts::{DefKind, Expr, ExprId, Flags, Space};
use crate::name::Name;
use crate::syntax::Node;
use std::borrow::Cow;

/// `Task` and `Task<T>` are two types, so the number of type arguments is part of a type's name.
pub(super) fn with_arity(name: &str, arity: usize) -> Cow<'_, str> {
    if arity == 0 { name.into() } else { format!("{name}`{arity}").into() }
}

/// What the node stands for, or `None` if it is no expression or has been described in place.
pub(super) fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let literal = |b: &mut Builder<'t>, name: &str| b.add(Expr::Literal(Name::of(name)));
    Some(match node.kind() {
        "identifier" if matches!(node.role(), "name" | "alias") || node.parent().kind() == "generic_name" => {
            return None;
        }
        "generic_name" if node.role() == "name" => return None,
        "identifier" | "generic_name" => return named(b, node, None, node),
        "qualified_name" | "member_access_expression" => {
            let object = operand(b, node.get("expression").or(node.get("qualifier"))?);
            return named(b, node, Some(object), node.get("name")?);
        }
        "alias_qualified_name" => {
            let root = b.import("");
            return named(b, node, Some(root), node.get("name")?);
        }
        "member_binding_expression" => return named(b, node, Some(bound_object(node).id()), node.get("name")?),
        "element_binding_expression" => b.index(bound_object(node)),
        "element_access_expression" => {
            let object = operand(b, node.get("expression")?);
            let args = b.list(node.inside("subscript").map(Node::last));
            b.add(Expr::Index { of: object, args })
        }
        "conditional_access_expression" | "parenthesized_expression" | "ref_expression" | "checked_expression" => {
            node.last().id()
        }
        "nullable_type" | "ref_type" | "scoped_type" | "pointer_type" | "tuple_element" => node.get("type").id(),
        "postfix_unary_expression" | "with_expression" => node.first().id(),
        "await_expression" => b.through_if_any(node.last(), "__await"),
        "cast_expression" | "default_expression" | "array_creation_expression" => b.instance(node.get("type")),
        "as_expression" => b.instance(node.get("right")),
        "typeof_expression" => literal(b, "Type"),
        "predefined_type" => literal(b, node.text()),
        "string_literal" | "verbatim_string_literal" | "interpolated_string_expression" => literal(b, "string"),
        "integer_literal" => literal(b, "int"),
        "boolean_literal" => literal(b, "bool"),
        "character_literal" => literal(b, "char"),
        "array_type" => b.builtin("List`1", [node.get("type")]),
        "implicit_array_creation_expression" => b.container("List`1", &[node.last()?.first().id()]),
        "tuple_type" => b.tuple(node.children()),
        "tuple_expression" => b.tuple(node.children().map(Node::last)),
        "conditional_expression" => b.first([node.get("consequence").id(), node.get("alternative").id()]),
        "switch_expression" => node.child("switch_expression_arm")?.last().id(),
        "binary_expression" if node.text_of("operator") == "??" => {
            b.first([node.get("left").id(), node.get("right").id()])
        }
        "binary_expression" if matches!(node.text_of("operator"), "+" | "-") => node.get("left").id(),
        "assignment_expression" => {
            b.expect(node.get("right")?, node.get("left").id());
            node.get("left").id()
        }
        "return_statement" => {
            b.returns(node.first()?);
            return None;
        }
        _ => return call(b, node),
    })
}

/// The grammar has `this` and `base` as bare keywords.
fn operand<'t>(b: &mut Builder<'t>, node: Node<'t>) -> ExprId {
    match (node.text(), b.class()) {
        ("this", Some(class)) => b.add(Expr::This(class)),
        ("base", Some(class)) => b.add(Expr::Super(class)),
        _ => node.id(),
    }
}

/// What stands before the `?` of `a?.b`.
fn bound_object(binding: Node<'_>) -> Option<Node<'_>> {
    binding.ancestors().filter_map(|it| it.get("condition")).find(|it| it.after() <= binding.index)
}

fn space_of(node: Node<'_>) -> Space {
    let is_in_type = matches!(
        node.parent().kind(),
        "base_list" | "type_argument_list" | "using_directive" | "as_expression" | "explicit_interface_specifier"
    );
    match node.role() {
        "function" => Space::VALUE,
        "type" | "returns" | "qualifier" => Space::TYPE,
        "expression" => Space::TYPE_OR_FIELD,
        "left" => Space::FIELD,
        _ if is_in_type => Space::TYPE,
        _ => Space::ANY,
    }
}

fn plain(name: Node<'_>) -> Node<'_> {
    name.first().filter(|_| name.kind() == "generic_name").unwrap_or(name)
}

/// Describes `node`, which is `name` by itself or as a member of `object`.
fn named<'t>(b: &mut Builder<'t>, node: Node<'t>, object: Option<ExprId>, name: Node<'t>) -> Option<ExprId> {
    let space = space_of(node);
    let arity = name.within("type_argument_list").count();
    let key = with_arity(plain(name).text(), if space == Space::VALUE { 0 } else { arity });
    match object {
        Some(of) if arity == 0 => b.set(node, Expr::Member { of, name: Name::of(&key), space }),
        None if arity == 0 => b.identifier(node, space),
        _ => {
            let generic =
                object.map(|of| b.access(of, &key, space)).unwrap_or_else(|| b.name(&key, space, node.start()));
            return Some(b.apply(generic, name.within("type_argument_list")));
        }
    }
    let is_handed_on = node.parent().kind() == "argument" || node.role() == "right" && node.parent().has("+=");
    if is_handed_on {
        b.mention(name, node);
    } else if space.meets(Space::FIELD) && key.starts_with(char::is_uppercase) {
        b.property_read(name, node);
    }
    None
}

/// The type that `new(…)` builds: the one that is declared, assigned to, passed as or returned.
fn target_type<'t>(b: &mut Builder<'t>, node: Node<'t>) -> ExprId {
    let is_passed_through = |it: &Node<'t>| matches!(it.kind(), "conditional_expression" | "binary_expression");
    let mut holders = std::iter::once(node).chain(node.ancestors().take_while(is_passed_through));
    let result = b.enclosing(|def| def.kind.is_callable() && def.is(Flags::SYMBOL)).map(|it| b.def(it).result);
    let is_result = |it: Node<'t>| matches!(it.parent().kind(), "return_statement" | "arrow_expression_clause");
    let expected = holders.find_map(|it| b.expected_of(it).or(result.filter(|_| is_result(it))));
    let expected = b.through_if_any(expected, "__await");
    b.type_of(expected)
}

fn call<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let is_call =
        node.kind().ends_with("_expression") || node.kind().contains("constructor_") || node.kind() == "base_list";
    let list = is_call.then(|| node.child("argument_list")).flatten();
    let arguments = list.into_iter().flat_map(Node::children).filter_map(|it| it.tokens().last());
    let arguments: Vec<Node<'t>> = arguments.collect();
    for &keyword in arguments.iter().filter(|it| it.kind() == "this") {
        let this = operand(b, keyword);
        b.same(keyword, this);
    }
    let name_of = |callee: Node<'t>| plain(callee.get("name").unwrap_or(callee));
    match node.kind() {
        "invocation_expression" if node.text_of("function") == "nameof" => b.skip(node),
        "invocation_expression" => {
            super::routes::of_call(b, node);
            b.call(node, node.get("function"), arguments);
            b.call_site(name_of(node.get("function")?), node);
        }
        "object_creation_expression" => {
            b.construct(node, node.get("type"), arguments);
            b.call_site(name_of(node.get("type")?), node);
        }
        "implicit_object_creation_expression" => {
            let class = target_type(b, node);
            b.construct(node, class, arguments);
            b.call_site(node.child("new")?, node);
        }
        "constructor_initializer" | "base_list" | "primary_constructor_base_type" if list.is_some() => {
            let own = b.enclosing(|def| def.kind == DefKind::Class)?;
            let base = b.place(own).node.within("base_list").next().map(|it| it.get("type").unwrap_or(it));
            let class = if node.has("this") { b.add(Expr::Def(own)) } else { base.id() };
            b.construct(node, class, arguments);
            b.call_site(node.child("this").or(node.child("base")).or(base.map(name_of))?, node);
        }
        _ => {}
    }
    None
}
