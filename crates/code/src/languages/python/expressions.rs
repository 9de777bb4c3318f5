//! Expressions.

use super::{annotations, bindings, last_name};
use crate::extract::{Builder, Operand};
use crate::facts::{DefKind, Expr, ExprId, Space};
use crate::name::Name;
use crate::syntax::Node;

pub(super) fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let value = match node.kind() {
        "identifier" => return identifier(b, node),
        "attribute" => return attribute(b, node),
        "call" => return call(b, node),
        "string" | "concatenated_string" => return b.literal(node, "str"),
        "integer" | "float" | "true" | "false" | "none" | "comparison_operator" | "not_operator" => {
            return b.literal(node, node.kind());
        }
        "return_statement" => {
            return node.first().filter(|it| it.kind() != "none").into_iter().for_each(|it| b.returns(it));
        }
        "yield" => {
            let generator =
                if node.has("from") { node.first().id() } else { b.container("Iterator", &[node.first().id()]) };
            return b.returns(generator);
        }
        "parenthesized_expression" | "await" => node.first().id(),
        "type" => node.first().map(|inner| annotations::of(b, inner)).id(),
        "subscript" => subscript(b, node.get("value"), node.all("subscript").collect()),
        "generic_type" => subscript(b, node.first(), node.last().into_iter().flat_map(Node::children).collect()),
        "member_type" => b.access(node.first(), node.last().map_or("", Node::text), Space::ANY),
        "union_type" => b.union(node.children()),
        "binary_operator" => binary(b, node),
        "boolean_operator" => {
            if let Some(right) = node.get("right").filter(|_| node.has("and")) {
                bindings::assume(b, node.get("left"), right.start()..right.end());
            }
            b.union(node.children())
        }
        "conditional_expression" => {
            let Some(then) = node.first() else { return };
            bindings::assume(b, node.children().nth(1), then.start()..then.end());
            b.union([Some(then), node.last()])
        }
        "tuple" | "expression_list" => b.tuple(node.children()),
        "list" | "set" => {
            let element = b.union(node.children());
            b.container(node.kind(), &[element])
        }
        "dictionary" => {
            let keys = b.union(node.children().map(|it| it.get("key")));
            let values = b.union(node.children().map(|it| it.get("value")));
            b.container("dict", &[keys, values])
        }
        "list_comprehension" | "set_comprehension" | "generator_expression" => {
            let body = node.get("body");
            for filter in node.children().filter(|it| it.kind() == "if_clause") {
                bindings::assume(b, filter.first(), body.map_or(0..0, |body| body.start()..body.end()));
            }
            b.container(if node.kind() == "generator_expression" { "Iterator" } else { "list" }, &[body.id()])
        }
        "dictionary_comprehension" => {
            let part = |role: &str| node.get("body").and_then(|pair| pair.get(role)).id();
            b.container("dict", &[part("key"), part("value")])
        }
        _ => return,
    };
    b.same(node, value);
}

fn is_used_as_value(node: Node<'_>) -> bool {
    match node.parent().kind() {
        "argument_list" => node.parent().role() != "superclasses",
        "list" | "tuple" | "set" | "return_statement" | "conditional_expression" | "boolean_operator" => true,
        "keyword_argument" | "pair" | "default_parameter" | "typed_default_parameter" => node.role() == "value",
        "assignment" => node.role() == "right",
        _ => false,
    }
}

fn identifier<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if !matches!(node.role(), "attribute" | "name") {
        b.identifier(node, Space::ANY);
        if is_used_as_value(node) {
            b.mention(node, node);
        }
    }
}

fn attribute<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let (object, Some(name)) = (node.get("object").id(), node.get("attribute")) else { return };
    if name.text() == "__class__" {
        return b.set(node, Expr::TypeOf(object));
    }
    b.set(node, Expr::Member { of: object, name: Name::of(name.text()), space: Space::ANY });
    let is_written = node.role() == "left" && node.parent().kind() == "assignment";
    if node.role() != "function" && !is_written && !matches!(node.parent().kind(), "type" | "decorator") {
        if is_used_as_value(node) { b.mention(name, node) } else { b.property_read(name, node) }
    }
}

fn call<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let (Some(function), Some(list)) = (node.get("function"), node.get("arguments")) else { return };
    let positional: Vec<Node<'t>> = match list.kind() {
        "generator_expression" => vec![list],
        _ => list
            .children()
            .take_while(|it| !matches!(it.kind(), "keyword_argument" | "list_splat" | "dictionary_splat"))
            .collect(),
    };
    super::routes::find(b, node);
    super::frameworks::signals(b, node);
    let is_bare = function.kind() == "identifier";
    match (last_name(function), &positional[..]) {
        ("super", _) if is_bare => {
            if let Some(class) = b.enclosing(|def| def.kind == DefKind::Class) {
                b.set(node, Expr::Super(class));
            }
        }
        ("type", [object]) if is_bare => b.set(node, Expr::TypeOf(object.id())),
        ("cast", [of_type, _]) if is_bare || matches!(function.text_of("object"), "typing" | "t") => {
            let of_type = annotations::of(b, *of_type);
            b.set(node, Expr::Instance(of_type));
        }
        // FastAPI passes what the function returns or yields.
        ("Depends", [provider]) => {
            let result = b.through_call(*provider);
            let yielded = b.access(result, "__yielded__", Space::ANY);
            let value = b.first([yielded, result]);
            b.same(node, value);
        }
        ("TypeVar", [name, ..]) => {
            let bound = list.children().find(|it| it.text_of("name") == "bound").and_then(|it| it.get("value"));
            let bound = bound.map(|bound| annotations::of(b, bound));
            let bound = b.instance(bound);
            b.set(node, Expr::TypeParam { name: Name::of(name.unquoted()), bound });
        }
        _ => {
            b.call(node, function, positional);
            b.call_site(function.get("attribute").unwrap_or(function), node);
        }
    }
}

fn subscript<'t>(b: &mut Builder<'t>, base: Option<Node<'t>>, args: Vec<Node<'t>>) -> ExprId {
    let name = base.map_or("", last_name);
    if args.first().is_some_and(|arg| arg.kind() == "slice") {
        let indexed = b.through(base, &["__slice__"]);
        return b.first([indexed, base.id()]);
    }
    if !name.starts_with(char::is_uppercase)
        && !matches!(name, "list" | "dict" | "set" | "tuple" | "type" | "frozenset" | "deque")
    {
        let position = args.first().filter(|it| it.kind() == "integer").and_then(|it| it.text().parse().ok());
        return match position {
            Some(position) => b.nth(base, position),
            None => annotations::generic(b, name, base.id(), args.iter().map(|arg| arg.id()).collect(), false),
        };
    }
    let is_open_ended = args.last().is_some_and(|arg| arg.text() == "...");
    // `Callable[[A, B], R]` is read as `Callable[A, B, R]`.
    let flattened = args.iter().flat_map(|&arg| {
        let list = arg.first().filter(|_| arg.kind() == "type").unwrap_or(arg);
        if list.kind() == "list" { list.children().collect() } else { vec![arg] }
    });
    let args = flattened.map(|arg| annotations::of(b, arg)).collect();
    annotations::generic(b, name, base.id(), args, is_open_ended)
}

fn binary<'t>(b: &mut Builder<'t>, node: Node<'t>) -> ExprId {
    let method = match node.text_of("operator") {
        "|" => {
            let sides: Vec<ExprId> = node.children().map(|side| annotations::of(b, side)).collect();
            return b.union(sides);
        }
        "+" => "__add__",
        "-" => "__sub__",
        "*" => "__mul__",
        "/" => "__truediv__",
        "%" => "__mod__",
        "&" => "__and__",
        _ => return ExprId::UNKNOWN,
    };
    b.through(node.get("left"), &[method])
}
