//! Routes as Spring's `@GetMapping` and its like declare them, under the class's own `@RequestMapping`.

use crate::extract::{Builder, HTTP_METHODS, Operand};
use crate::syntax::Node;

/// The mapping annotation of a declaration, with what its name has before "Mapping".
fn mapping(declaration: Node<'_>) -> Option<(Node<'_>, &str)> {
    declaration.child("modifiers")?.children().find_map(|it| Some((it, it.text_of("name").strip_suffix("Mapping")?)))
}

/// The value under one of these keys; "" stands for a value with no key. Of a list, the first.
fn value<'t>(annotation: Node<'t>, keys: &[&str]) -> Option<Node<'t>> {
    let argument = annotation.inside("arguments").find(|it| keys.contains(&it.text_of("key")))?;
    let value = argument.get("value").unwrap_or(argument);
    if value.kind() == "element_value_array_initializer" { value.first() } else { Some(value) }
}

pub(super) fn find<'t>(b: &mut Builder<'t>, method: Node<'t>) -> Option<()> {
    let (annotation, verb) = mapping(method)?;
    let stated = value(annotation, &["method"]).and_then(|it| it.text().rsplit('.').next());
    let verb = HTTP_METHODS
        .into_iter()
        .find(|it| it.eq_ignore_ascii_case(verb))
        .or((verb == "Request").then(|| stated.unwrap_or("ANY")))?;
    let annotations = mapping(method.parent().parent()).map(|(of_class, _)| of_class).into_iter().chain([annotation]);
    let parts =
        annotations.filter_map(|it| value(it, &["", "value", "path"])).map(|it| it.unquoted().trim_matches('/'));
    b.route(annotation, verb, &parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/"), method.id());
    Some(())
}
