//! Routes as Laravel declares them, `Route::get('/path', [Controller::class, 'method'])`, and as Symfony does.

use crate::extract::{Builder, HTTP_METHODS, Operand};
use crate::facts::Space;
use crate::syntax::Node;

/// What `Route::resource` stands for: the method, the rest of the path, and the controller's action.
const RESOURCE: [(&str, &str, &str); 5] = [
    ("get", "", "index"),
    ("post", "", "store"),
    ("get", "/{id}", "show"),
    ("put", "/{id}", "update"),
    ("delete", "/{id}", "destroy"),
];

fn arguments(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    call.within("arguments").filter_map(Node::last)
}

fn first_string(call: Node<'_>) -> Option<&str> {
    arguments(call).next().filter(|it| it.kind().ends_with("string")).map(Node::unquoted)
}

fn chain(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(call), |it| it.get("object"))
}

pub(super) fn of_call<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<()> {
    let verb = call.text_of("name");
    let is_resource = matches!(verb, "resource" | "apiResource");
    if !(HTTP_METHODS.contains(&verb) || verb == "any" || is_resource)
        || chain(call).last()?.text_of("scope") != "Route"
    {
        return None;
    }
    let groups: Vec<Node<'t>> = call.ancestors().filter(|it| it.text_of("name") == "group").flat_map(chain).collect();
    let setting = |name: &'static str| groups.iter().rev().copied().filter(move |it| it.text_of("name") == name);
    let parts = setting("prefix").chain([call]).filter_map(first_string).map(|it| it.trim_matches('/'));
    let path = parts.filter(|it| !it.is_empty()).collect::<Vec<_>>().join("/");
    let target = arguments(call).nth(1)?;
    if is_resource {
        for (verb, ending, action) in RESOURCE {
            let handler = b.access(target, action, Space::VALUE);
            b.route(call, verb, &format!("{path}{ending}"), handler);
        }
        return Some(());
    }
    let handler = match setting("controller").next_back().filter(|_| target.kind() == "string") {
        Some(group) => b.access(arguments(group).next(), target.unquoted(), Space::VALUE),
        None => target.id(),
    };
    b.route(call, verb, &path, handler);
    Some(())
}

fn route_attribute(declaration: Node<'_>) -> Option<Node<'_>> {
    let mut attributes = declaration.inside("attributes").flat_map(Node::children);
    attributes.find(|it| it.first().is_some_and(|name| name.text() == "Route"))
}

pub(super) fn of_method<'t>(b: &mut Builder<'t>, method: Node<'t>) -> Option<()> {
    let attribute = route_attribute(method)?;
    let prefix = route_attribute(method.parent().parent()).and_then(first_string).unwrap_or_default();
    let listed = attribute.within("arguments").find(|it| it.text_of("name") == "methods");
    let verb =
        listed.and_then(|it| it.descendants().find(|it| it.kind() == "string_content")).map_or("ANY", Node::text);
    b.route(attribute, verb, &format!("{prefix}{}", first_string(attribute)?), method.id());
    Some(())
}
