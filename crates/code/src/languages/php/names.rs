//! `use`, and what a name with backslashes means. A class and a namespace may share a name, so a path is looked up
//! whole and not part by part.

use crate::extract::{Builder, Operand};
use crate::facts::{DefId, Expr, ExprId, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;

/// Each clause of a `use`, with its full path and the name that it binds.
fn clauses(declaration: Node<'_>) -> impl Iterator<Item = (Node<'_>, String, &str)> {
    let prefix = declaration.child("namespace_name").map_or("", Node::text);
    declaration.get("body").unwrap_or(declaration).each("namespace_use_clause").map(move |clause| {
        let written = clause.first().map_or("", Node::text);
        let name = clause.get("alias").map_or(written.rsplit('\\').next().unwrap_or(written), Node::text);
        (clause, format!("{prefix}\\{written}").trim_start_matches('\\').to_owned(), name)
    })
}

/// The namespace of a full path, and the item at its end.
fn follow(b: &mut Builder<'_>, path: &str, space: Space) -> (ExprId, ExprId) {
    let (namespace, name) = path.rsplit_once('\\').unwrap_or(("", path));
    let namespace = b.import(&namespace.replace('\\', "/"));
    (namespace, b.access(namespace, name, space))
}

pub(super) fn import<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    b.skip(node);
    for (clause, path, name) in clauses(node) {
        let space = if clause.has("function") || node.has("function") { Space::VALUE } else { Space::TYPE };
        let (namespace, item) = follow(b, &path, space);
        b.member_with_reach(DefId::FILE, Name::of(name), space, item, Reach::ThisFile);
        if let Some((vendor, _)) = path.split_once('\\') {
            b.depends(clause, vendor, namespace, item);
        }
    }
}

/// What a class's or a function's name means where `at` stands.
pub(super) fn meaning<'t>(b: &mut Builder<'t>, written: &str, space: Space, at: Node<'t>) -> ExprId {
    let class = b.class();
    match (written.split_once('\\'), class) {
        (None, Some(class)) if written == "self" => b.add(Expr::Def(class)),
        (None, Some(class)) if matches!(written, "static" | "$this") => {
            let this = b.add(Expr::This(class));
            b.type_of(this)
        }
        (None, Some(class)) if written == "parent" => b.place(class).node.within("base_clause").next().id(),
        (None, _) => b.name(written, space, at.start()),
        (Some(("", absolute)), _) if !absolute.contains('\\') => {
            let own = follow(b, absolute, space).1;
            let described = b.add(Expr::Builtin(Name::of(absolute)));
            b.first([own, described])
        }
        (Some(("", absolute)), _) => follow(b, absolute, space).1,
        (Some((first, rest)), _) => {
            let mut imported = at.root().each("namespace_use_declaration").flat_map(clauses);
            let start = match imported.find(|&(.., name)| name == first) {
                Some((_, path, _)) => path,
                None => format!("{}\\{first}", b.package().unwrap_or_default()),
            };
            follow(b, &format!("{start}\\{rest}"), space).1
        }
    }
}
