//! Routes as Flask, FastAPI and Django declare them.

use super::last_name;
use crate::extract::{Builder, HTTP_METHODS, Operand};
use crate::syntax::Node;

fn keyword<'t>(call: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    call.inside("arguments").find(|argument| names.contains(&argument.text_of("name")))?.get("value")
}

pub(super) fn find<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<()> {
    let verb = last_name(call);
    let mut arguments = call.inside("arguments");
    let is_decorator = call.parent().kind() == "decorator";
    if !is_decorator && !matches!(verb, "path" | "re_path" | "add_url_rule" | "add_api_route") {
        return None;
    }
    let path = arguments.next().filter(|it| it.kind() == "string")?.unquoted();
    let handler = if is_decorator {
        call.parent().parent().get("definition")?
    } else {
        keyword(call, &["view", "view_func", "endpoint"])
            .or(arguments.filter(|it| it.kind() != "keyword_argument").last())?
    };
    let handler = match (handler.kind(), last_name(handler)) {
        ("call", "as_view") => handler.get("function")?.get("object")?,
        ("call", _) => return None,
        _ => handler,
    };
    let listed = keyword(call, &["methods"]).into_iter().flat_map(Node::children).map(Node::unquoted);
    let mut methods: Vec<&str> = match verb {
        "path" | "re_path" => vec!["ANY"],
        _ if HTTP_METHODS.contains(&verb) && (path.is_empty() || path.starts_with('/')) => vec![verb],
        "route" | "api_route" | "add_url_rule" | "add_api_route" => listed.collect(),
        _ => return None,
    };
    methods.extend(methods.is_empty().then_some("GET"));
    let path = format!("{}{path}", prefix(call).unwrap_or_default());
    methods.into_iter().for_each(|method| b.route(call, method, &path, handler.id()));
    Some(())
}

/// The prefix that the blueprint or router was made with, if that was at the top of this file.
fn prefix<'t>(call: Node<'t>) -> Option<&'t str> {
    let router = call.get("function")?.get("object")?.text();
    let mut statements = call.ancestors().last()?.children().filter_map(Node::first);
    let made = statements.find(|it| it.kind() == "assignment" && it.text_of("left") == router)?.get("right")?;
    Some(keyword(made, &["url_prefix", "prefix"]).filter(|it| it.kind() == "string")?.unquoted())
}
