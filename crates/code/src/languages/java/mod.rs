//! Java.

mod declarations;
mod expressions;
mod routes;
mod shapes;

use super::{Language, Rules, defaults};
use crate::extract::Builder;
use crate::facts::{DefId, ExprId, Reach, Space};
use crate::name::Name;
use crate::resolve::{Imported, Probe};
use crate::syntax::Node;

pub(super) static JAVA: Language = Language {
    name: "java",
    family: "java",
    extensions: &["java"],
    load_grammar: || tree_sitter_java::LANGUAGE.into(),
    visit,
    prelude: include_str!("prelude.txt"),
    module_of,
    import: resolve_root,
    global: |_, _, name| (name == Name::of("java")).then_some(Imported::Standard),
    rules: Rules {
        implicit_receiver: true,
        files_share_modules: true,
        nested_modules: true,
        top_level_packages: true,
        inherits_overloads: true,
        objects_reach_statics: true,
        ..Rules::BASIC
    },
    shapes: shapes::SHAPES,
    ..defaults()
};

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "package_declaration" => {
            b.set_package(node.last().map_or("", Node::text));
            b.skip(node);
        }
        "import_declaration" => import(b, node),
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => {
            declarations::class(b, node);
        }
        "class_body" => declarations::anonymous_class(b, node),
        "method_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration"
        | "annotation_type_element_declaration" => {
            declarations::method(b, node);
        }
        "lambda_expression" => declarations::lambda(b, node),
        "enum_constant" => declarations::enum_constant(b, node),
        "variable_declarator" | "resource" | "catch_formal_parameter" | "enhanced_for_statement" | "type_pattern" => {
            declarations::variable(b, node);
        }
        _ => {
            if let Some(value) = expressions::value(b, node) {
                b.same(node, value);
            }
        }
    }
}

fn import<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    b.skip(node);
    let parts: Vec<&str> = node.first().map_or("", Node::text).split('.').map(str::trim).collect();
    let Some((&last, parents)) = parts.split_last() else { return };
    let root = b.import(parts[0]);
    let holder = parents.iter().skip(1).fold(root, |of, part| b.access(of, part, Space::TYPE));
    let item = if parents.is_empty() { root } else { b.access(holder, last, Space::TYPE) };
    let package: Vec<&str> = parts.iter().copied().take_while(|part| !part.starts_with(char::is_uppercase)).collect();
    if node.has("asterisk") {
        b.depends(node, &package.join("."), item, ExprId::UNKNOWN);
        return b.wildcard(item, Reach::ThisFile);
    }
    b.depends(node, &package.join("."), holder, item);
    b.member_with_reach(DefId::FILE, Name::of(last), Space::TYPE, item, Reach::ThisFile);
    let as_member = if node.has("static") { b.access(holder, last, Space::ANY) } else { item };
    b.imports(last, node, [item, as_member]);
    for space in [Space::VALUE, Space::FIELD].into_iter().filter(|_| node.has("static")) {
        let member = b.access(holder, last, space);
        b.member_with_reach(DefId::FILE, Name::of(last), space, member, Reach::ThisFile);
    }
}

pub(super) fn module_of(_: &str, package: Option<&str>) -> String {
    package.unwrap_or("<default>").replace('.', "/")
}

/// Only the first part of an import is a specifier: the rest are members.
pub(super) fn resolve_root(probe: &mut Probe<'_>, _: &str, root: &str) -> Imported {
    match root {
        _ if probe.has_namespace(root) => Imported::Module(root.to_owned()),
        "java" => Imported::Standard,
        _ => Imported::Library,
    }
}
