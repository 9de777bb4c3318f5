//! Routes as Express declares them: `app.get("/path", …, handler)` and `app.route("/path").get(handler)`.

use crate::extract::{Builder, HTTP_METHODS, Operand};
use crate::syntax::Node;

pub(super) fn find<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<()> {
    let verb_of = |call: Node<'t>| call.get("function").map_or("", |function| function.text_of("property"));
    let method = Some(verb_of(call)).filter(|verb| HTTP_METHODS.contains(verb) || *verb == "all")?;
    let mut chain = std::iter::successors(Some(call), |it| it.get("function")?.get("object"));
    let holder = chain.find(|&link| verb_of(link) == "route").unwrap_or(call);
    let path =
        holder.inside("arguments").next().filter(|it| it.kind() == "string" && it.unquoted().starts_with('/'))?;
    let handler = call.inside("arguments").last().filter(|&it| it != path)?;
    b.route(call, if method == "all" { "ANY" } else { method }, path.unquoted(), handler.id());
    Some(())
}
