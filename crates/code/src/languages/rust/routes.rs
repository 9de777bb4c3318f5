//! Routes as axum declares them: `.route("/path", get(handler).post(other))`.

use crate::extract::{Builder, HTTP_METHODS, Operand};
use crate::syntax::Node;

pub(super) fn find<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<()> {
    let verb = call.get("function")?.get("field").filter(|it| it.text() == "route")?;
    let mut arguments = call.inside("arguments");
    let path = arguments.next().filter(|it| it.kind() == "string_literal")?.unquoted();
    for link in std::iter::successors(arguments.next(), |it| it.get("function")?.get("value")) {
        let function = link.get("function")?;
        let method = function.get("field").or(function.get("name")).unwrap_or(function).text();
        if HTTP_METHODS.contains(&method) || method == "any" {
            b.route(verb, method, path, link.inside("arguments").next().id());
        }
    }
    Some(())
}
