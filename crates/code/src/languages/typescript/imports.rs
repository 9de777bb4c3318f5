//! `import` and `export`, and their CommonJS counterparts.

use crate::extract::{Builder, Operand};
use crate::facts::{ExprId, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;

/// The member that holds `module.exports`.
const WHOLE_EXPORT: &str = "<exports>";

fn module<'t>(b: &mut Builder<'t>, statement: Node<'t>, source: Node<'t>) -> ExprId {
    let specifier = source.unquoted();
    let module = b.import(specifier);
    let package_parts = if specifier.starts_with('@') { 2 } else { 1 };
    let package: Vec<&str> = specifier.split('/').take(package_parts).collect();
    b.depends(statement, &package.join("/"), module, ExprId::UNKNOWN);
    b.imports(specifier, source, [module; 2]);
    module
}

pub(super) fn required<'t>(b: &mut Builder<'t>, call: Node<'t>, source: Node<'t>) -> ExprId {
    let module = module(b, call, source);
    let whole = b.access(module, WHOLE_EXPORT, Space::ANY);
    b.first([whole, module])
}

/// A name may be a type, a value or both, so each meaning is passed on by itself.
fn bind_both(
    b: &mut Builder<'_>,
    name: &str,
    reach: Reach,
    mut value: impl FnMut(&mut Builder<'_>, Space) -> ExprId,
) -> [ExprId; 2] {
    [Space::TYPE, Space::VALUE].map(|space| {
        let value = value(b, space);
        b.member_with_reach(b.module(), Name::of(name), space, value, reach);
        value
    })
}

pub(super) fn import<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    b.skip(node);
    if let Some(clause) = node.child("import_require_clause") {
        let value = clause.get("source").map(|source| required(b, node, source)).id();
        bind_both(b, clause.first().map_or("", Node::text), Reach::ThisFile, |_, _| value);
        return;
    }
    let Some(module) = node.get("source").map(|source| module(b, node, source)) else { return };
    for part in node.child("import_clause").into_iter().flat_map(Node::children) {
        match part.kind() {
            "identifier" => {
                bind_both(b, part.text(), Reach::ThisFile, |b, space| {
                    let default = b.access(module, "default", space);
                    let whole = b.access(module, WHOLE_EXPORT, space);
                    b.first([default, whole, module])
                });
                let meanings = ["default", WHOLE_EXPORT].map(|name| b.access(module, name, Space::ANY));
                b.imports(part.text(), part, meanings);
            }
            "namespace_import" => _ = bind_both(b, part.first().map_or("", Node::text), Reach::ThisFile, |_, _| module),
            _ => specifiers(b, part, Some(module), Reach::ThisFile),
        }
    }
}

/// `{ a, b as c }`, taken from a module or else from this file.
fn specifiers<'t>(b: &mut Builder<'t>, list: Node<'t>, module: Option<ExprId>, reach: Reach) {
    for specifier in list.children() {
        let name = specifier.get("name").map_or("", Node::unquoted);
        let meanings =
            bind_both(b, specifier.get("alias").map_or(name, Node::unquoted), reach, |b, space| match module {
                Some(module) => b.access(module, name, space),
                None => b.name(name, space, specifier.start()),
            });
        b.imports(name, specifier, meanings);
    }
}

pub(super) fn export<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let source = node.get("source").map(|source| module(b, node, source));
    if let Some(list) = node.child("export_clause") {
        specifiers(b, list, source, Reach::OtherFiles);
        b.skip(node);
    } else if let Some(source) = source {
        match node.child("namespace_export").and_then(Node::first) {
            Some(name) => _ = bind_both(b, name.unquoted(), Reach::OtherFiles, |_, _| source),
            None => b.wildcard(source, Reach::OtherFiles),
        }
    } else if node.has("default") && !b.language.has_components() {
        b.member_with_reach(b.module(), Name::of("default"), Space::ANY, node.last(), Reach::OtherFiles);
    } else if node.has("=") {
        export_whole(b, node.last().id());
    }
}

fn export_whole(b: &mut Builder<'_>, value: ExprId) {
    b.member_with_reach(b.module(), Name::of(WHOLE_EXPORT), Space::ANY, value, Reach::OtherFiles);
    b.wildcard(value, Reach::OtherFiles);
}

/// Returns whether the assignment exports something.
pub(super) fn common_js_export<'t>(b: &mut Builder<'t>, left: Node<'t>, right: Node<'t>) -> bool {
    if left.text() == "module.exports" {
        export_whole(b, right.id());
    } else if matches!(left.text_of("object"), "exports" | "module.exports") {
        b.member_with_reach(b.module(), Name::of(left.text_of("property")), Space::ANY, right, Reach::OtherFiles);
        let module = b.add(crate::facts::Expr::Def(b.module()));
        b.member_with_reach(b.module(), Name::of("exports"), Space::VALUE, module, Reach::ThisFile);
    } else {
        return false;
    }
    true
}
