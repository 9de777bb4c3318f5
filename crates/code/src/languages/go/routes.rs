//! Routes as net/http declares them, and the routers that name the method instead.

use crate::extract::{Builder, HTTP_METHODS, Operand};
use crate::facts::Space;
use crate::syntax::Node;

pub(super) fn find<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<()> {
    let verb = call.get("function")?.text_of("field");
    let named = HTTP_METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(verb));
    let method = named.or(matches!(verb, "Handle" | "HandleFunc").then_some("ANY"))?;
    let pattern = call.inside("arguments").next().filter(|it| it.kind().ends_with("string_literal"))?;
    let (method, path) = pattern.unquoted().split_once(' ').unwrap_or((method, pattern.unquoted()));
    let last = call.inside("arguments").last().filter(|&it| it != pattern && path.starts_with('/'))?;
    // Middleware, and `http.HandlerFunc`, wrap the function that does the work.
    let wrapped = std::iter::successors(Some(last), |it| it.inside("arguments").last()).last()?;
    let object = b.access(wrapped, "ServeHTTP", Space::ANY);
    let handler = b.first([object, wrapped.id()]);
    b.route(call, method, path, handler);
    Some(())
}
