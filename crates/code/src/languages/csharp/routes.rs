//! Routes as ASP.NET declares them: attributes on a controller's methods, and `app.MapGet("/path", handler)`.

use super::attributes;
use crate::extract::{Builder, HTTP_METHODS, Operand};
use crate::syntax::Node;

fn method_in(name: &str, prefix: &str) -> Option<&'static str> {
    let verb = name.strip_prefix(prefix)?;
    HTTP_METHODS.into_iter().find(|it| it.eq_ignore_ascii_case(verb))
}

fn template(attribute: Node<'_>) -> Option<&str> {
    let first = attribute.within("attribute_argument_list").next()?.first()?;
    first.kind().ends_with("string_literal").then(|| first.unquoted())
}

fn route_of(declaration: Node<'_>) -> Option<&str> {
    attributes(declaration).filter(|it| it.text_of("name") == "Route").find_map(template)
}

pub(super) fn of_method<'t>(b: &mut Builder<'t>, method: Node<'t>) {
    let class = method.parent().parent();
    for attribute in attributes(method) {
        let Some(verb) = method_in(attribute.text_of("name"), "Http") else { continue };
        let own = template(attribute).or(route_of(method)).unwrap_or_default().trim_start_matches('~');
        let prefix = route_of(class).filter(|_| !own.starts_with('/')).unwrap_or_default();
        let path = format!("{}/{}", prefix.trim_end_matches('/'), own.trim_start_matches('/'))
            .replace("[controller]", &class.text_of("name").trim_end_matches("Controller").to_lowercase())
            .replace("[action]", &method.text_of("name").to_lowercase());
        b.route(attribute, verb, path.trim_end_matches('/'), method.id());
    }
}

pub(super) fn of_call<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<()> {
    let verb = method_in(call.get("function")?.text_of("name"), "Map")?;
    let mut arguments = call.inside("arguments").filter_map(Node::last);
    let path = arguments.next().filter(|it| it.kind() == "string_literal")?;
    b.route(call, verb, path.unquoted(), arguments.next()?.id());
    Some(())
}
