//! Routes as Ktor declares them, `route("/a") { get("/b") { … } }`, and as Spring does.

use super::parts_of_call;
use crate::extract::{Builder, HTTP_METHODS, Operand};
use crate::syntax::Node;

/// The name of a call with a lambda, the path that it is given, and the lambda.
fn block(call: Node<'_>) -> Option<(&str, &str, Node<'_>)> {
    let (callee, suffixes) = parts_of_call(Some(call).filter(|it| it.kind() == "call_expression")?);
    let suffixes: Vec<Node<'_>> = suffixes.collect();
    let lambda = suffixes.iter().find(|it| it.kind() == "annotated_lambda")?.last()?;
    let path = suffixes.iter().find(|it| it.kind() == "value_arguments").and_then(|&it| first_string(it));
    Some((callee?.text(), path.unwrap_or_default(), lambda))
}

fn first_string(node: Node<'_>) -> Option<&str> {
    node.descendants().find(|it| it.kind() == "string_literal").map(Node::unquoted)
}

fn joined<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts.map(|it| it.trim_matches('/')).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("/")
}

pub(super) fn of_call<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<()> {
    let (verb, path, lambda) = block(call).filter(|(name, ..)| HTTP_METHODS.contains(name))?;
    let around: Vec<_> = call.ancestors().filter_map(block).filter(|it| matches!(it.0, "route" | "routing")).collect();
    let extends_route = call.ancestors().any(|it| matches!(it.text_of("receiver"), "Route" | "Routing"));
    if extends_route || !around.is_empty() {
        b.route(call, verb, &joined(around.iter().rev().map(|it| it.1).chain([path])), lambda.id());
    }
    Some(())
}

/// The `@GetMapping` or its like on a declaration, with what its name has before "Mapping".
fn mapping(declaration: Node<'_>) -> Option<(Node<'_>, &str)> {
    declaration
        .within("modifiers")
        .find_map(|it| Some((it, it.text().strip_prefix('@')?.split('(').next()?.strip_suffix("Mapping")?)))
}

pub(super) fn of_function<'t>(b: &mut Builder<'t>, function: Node<'t>) -> Option<()> {
    let (annotation, verb) = mapping(function)?;
    let verb = HTTP_METHODS.into_iter().find(|it| it.eq_ignore_ascii_case(verb)).unwrap_or("ANY");
    let annotations = mapping(function.parent().parent()).map(|(of_class, _)| of_class).into_iter().chain([annotation]);
    b.route(annotation, verb, &joined(annotations.filter_map(first_string)), function.id());
    Some(())
}
