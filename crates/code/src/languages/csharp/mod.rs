//! C#.

mod declarations;
mod expressions;
mod routes;
mod shapes;

use super::c::directives;
use super::{Language, Reading, Rules, defaults};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{Expr, ExprId, Reach, Space};
use crate::name::Name;
use crate::project::{folders_above, join};
use crate::resolve::Imported;
use crate::syntax::Node;

pub(super) static CSHARP: Language = Language {
    name: "csharp",
    family: "csharp",
    extensions: &["cs"],
    reading: Reading::Preprocessed(|text| directives::preprocess(text, |_| Vec::new())),
    load_grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    visit,
    prelude: include_str!("prelude.txt"),
    import: |probe, _, path| {
        if path.is_empty() || probe.has_namespace(path) { Imported::Module(path.to_owned()) } else { Imported::Library }
    },
    rules: Rules {
        implicit_receiver: true,
        files_share_modules: true,
        nested_modules: true,
        namespaces_nest: true,
        top_level_packages: true,
        has_global_imports: true,
        has_extensions: true,
        has_extension_functions: true,
        objects_reach_statics: true,
        inherits_overloads: true,
        ..Rules::BASIC
    },
    shapes: shapes::SHAPES,
    ..defaults()
};

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "using_directive" => using(b, node),
        "namespace_declaration" | "file_scoped_namespace_declaration" => {
            // A file-scoped namespace reaches to the end of the file.
            let extent = if node.get("body").is_some() { node } else { node.parent() };
            let place = Place { body: node.get("body").or(Some(node)), ..Place::anonymous(extent) };
            node.text_of("name").split('.').for_each(|part| b.open_namespace(place, part.trim()));
        }
        "class_declaration"
        | "struct_declaration"
        | "interface_declaration"
        | "record_declaration"
        | "enum_declaration" => declarations::class(b, node),
        "delegate_declaration" => declarations::delegate(b, node),
        "method_declaration"
        | "constructor_declaration"
        | "local_function_statement"
        | "indexer_declaration"
        | "operator_declaration"
        | "conversion_operator_declaration"
        | "destructor_declaration" => declarations::method(b, node),
        "lambda_expression" | "anonymous_method_expression" => declarations::lambda(b, node),
        "property_declaration" => declarations::property(b, node),
        "enum_member_declaration" => declarations::enum_member(b, node),
        "variable_declarator"
        | "declaration_expression"
        | "declaration_pattern"
        | "recursive_pattern"
        | "catch_declaration"
        | "foreach_statement" => declarations::variable(b, node),
        _ => {
            if let Some(value) = expressions::value(b, node) {
                b.same(node, value);
            }
        }
    }
}

fn using<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(target) = node.last() else { return };
    let path = target.text().trim_start_matches("global::").replace('.', "/");
    // Looking the path up as a name would lead through every other `using`, and back to this one.
    let around = b.def(b.module()).qualified_name.replace('.', "/");
    let candidates = folders_above(&format!("{around}/_")).filter_map(|outer| join(outer, &path)).collect::<Vec<_>>();
    let mut meanings: Vec<ExprId> = candidates.iter().map(|path| b.import(path)).collect();
    if node.has("static") || node.has("=") {
        let (namespace, class) = path.rsplit_once('/').unwrap_or(("", &path));
        let namespace = b.import(namespace);
        meanings.push(b.access(namespace, class, Space::TYPE));
        meanings.extend(node.has("=").then_some(target.id()));
    }
    let meanings = b.list(meanings);
    let value = b.add(Expr::First(meanings));
    let reach = if node.has("global") { Reach::Everywhere } else { Reach::ThisFile };
    b.depends(node, target.text(), value, ExprId::UNKNOWN);
    match node.get("name") {
        Some(alias) => b.member_with_reach(b.module(), Name::of(alias.text()), Space::TYPE, value, reach),
        None => b.wildcard(value, reach),
    }
}

fn has_modifier(node: Node<'_>, keyword: &str) -> bool {
    node.each("modifier").any(|it| it.text() == keyword)
}

fn attributes(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.each("attribute_list").flat_map(Node::children)
}

/// The parameters after any receiver. The grammar gives a `params` array no node, and the list stands for it.
fn parameters_of(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let list = node.get("parameters").or(node.child("parameter_list"));
    let own = list.into_iter().flat_map(|it| it.each("parameter")).filter(|&it| !has_modifier(it, "this"));
    own.chain(list.filter(|it| it.has("params")))
}
