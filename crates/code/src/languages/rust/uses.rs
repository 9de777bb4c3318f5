//! `mod` and `use`.

use super::attributes;
use super::items::{declare, test_flag};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Reach, Space};
use crate::syntax::Node;

pub(super) fn module<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let name = node.text_of("name");
    if node.get("body").is_some() {
        declare(b, name, Space::TYPE, node.id(), node);
        b.open(DefKind::Module, test_flag(node), Place::of(node));
        return;
    }
    let path = attributes(node)
        .filter_map(Node::first)
        .find(|it| it.text().starts_with("path"))
        .and_then(|it| it.get("value"));
    let inline_modules = b.def(b.module()).qualified_name.replace('.', "/");
    let module = match path {
        Some(path) => b.import(&format!("file:{}", path.unquoted())),
        None => b.import(&format!("mod:{inline_modules}/{name}")),
    };
    b.depends(node, "", module, ExprId::UNKNOWN);
    declare(b, name, Space::TYPE, module, node);
}

/// The module that `crate`, `self` or a run of `super`s names.
pub(super) fn path_root(b: &mut Builder<'_>, text: &str) -> ExprId {
    if text == "crate" {
        return b.import("crate");
    }
    let mut module = b.module();
    let mut levels = text.matches("super").count();
    while levels > 0 && module != DefId::FILE {
        module = b.def(module).parent;
        levels -= usize::from(b.def(module).kind == DefKind::Module);
    }
    if levels == 0 { b.add(Expr::Def(module)) } else { b.import(&format!("super:{levels}")) }
}

pub(super) fn external_crate<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if let Some(alias) = node.get("alias") {
        let value = b.name(node.text_of("name"), Space::TYPE, node.start());
        declare(b, alias.text(), Space::TYPE, value, node);
    }
}

pub(super) fn declaration<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    b.skip(node);
    let mut pending: Vec<(Node<'t>, Vec<&str>)> = node.get("argument").map(|it| (it, Vec::new())).into_iter().collect();
    while let Some((tree, mut path)) = pending.pop() {
        let written = match tree.kind() {
            "use_list" => None,
            "scoped_use_list" | "use_as_clause" => tree.get("path"),
            "use_wildcard" => tree.first(),
            _ => Some(tree),
        };
        path.extend(
            written.into_iter().flat_map(|it| it.text().split("::")).map(str::trim).filter(|it| !it.is_empty()),
        );
        match tree.kind() {
            "use_list" | "scoped_use_list" => {
                pending.extend(tree.get("list").unwrap_or(tree).children().map(|inner| (inner, path.clone())));
            }
            "use_wildcard" => {
                let module = follow(b, &path, Space::TYPE, node);
                b.wildcard(module, Reach::Everywhere);
                b.depends(node, path.first().copied().unwrap_or_default(), module, ExprId::UNKNOWN);
            }
            _ => import(b, node, path, tree),
        }
    }
}

fn import<'t>(b: &mut Builder<'t>, declaration: Node<'t>, mut path: Vec<&str>, leaf: Node<'t>) {
    let alias = leaf.get("alias");
    if path.len() > 1 {
        path.pop_if(|last| *last == "self");
    }
    let Some((&last, parents)) = path.split_last() else { return };
    let as_type = follow(b, &path, Space::TYPE, declaration);
    let module = if parents.is_empty() { as_type } else { follow(b, parents, Space::TYPE, declaration) };
    b.depends(declaration, path[0], module, as_type);
    if parents.is_empty() && alias.is_none() {
        return;
    }
    let as_value = follow(b, &path, Space::VALUE, declaration);
    b.imports(last, leaf, [as_type, as_value]);
    for (space, value) in [(Space::TYPE, as_type), (Space::VALUE, as_value)] {
        declare(b, alias.map_or(last, Node::text), space, value, declaration);
    }
}

fn follow<'t>(b: &mut Builder<'t>, path: &[&str], last_space: Space, at: Node<'t>) -> ExprId {
    let keywords = path.iter().take_while(|part| matches!(**part, "crate" | "self" | "super")).count();
    let mut value = (keywords > 0).then(|| path_root(b, &path[..keywords].join("::")));
    for (position, part) in path.iter().enumerate().skip(keywords) {
        let space = if position + 1 == path.len() { last_space } else { Space::TYPE };
        value = Some(match value {
            Some(of) => b.access(of, part, space),
            None => b.name(part, space, at.start()),
        });
    }
    value.id()
}
