//! PHP. Types come from declarations and from doc comments.

mod declarations;
mod doc_types;
mod expressions;
mod jobs;
mod names;
mod routes;
mod shapes;
mod variables;

use super::{Language, Rules, defaults};
use crate::extract::Builder;
use crate::facts::Reach;
use crate::resolve::Imported;
use crate::syntax::Node;

pub(super) static PHP: Language = Language {
    name: "php",
    family: "php",
    extensions: &["php"],
    interpreters: &["php"],
    load_grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
    visit,
    prelude: include_str!("prelude.txt"),
    module_of: |_, namespace| namespace.unwrap_or_default().replace('\\', "/"),
    import: |probe, _, path| {
        if path.is_empty() || probe.has_namespace(path) { Imported::Module(path.to_owned()) } else { Imported::Library }
    },
    rules: Rules {
        files_share_modules: true,
        top_level_packages: true,
        objects_reach_statics: true,
        ignores_extra_arguments: true,
        ..Rules::BASIC
    },
    shapes: shapes::SHAPES,
    ..defaults()
};

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        // A file with several namespaces is read as if it had the first alone.
        "namespace_definition" if b.package().is_none() => {
            b.set_package(node.text_of("name"));
            let global = b.import("");
            b.wildcard(global, Reach::ThisFile);
        }
        "namespace_use_declaration" => names::import(b, node),
        "attribute_list" => b.skip(node),
        "class_declaration"
        | "interface_declaration"
        | "trait_declaration"
        | "enum_declaration"
        | "anonymous_class" => {
            declarations::class(b, node);
        }
        "function_definition" | "method_declaration" | "anonymous_function" | "arrow_function" => {
            declarations::function(b, node);
        }
        "property_declaration" | "enum_case" => declarations::property(b, node),
        "assignment_expression" | "augmented_assignment_expression" => _ = variables::assignment(b, node),
        "foreach_statement" => _ = variables::loop_variables(b, node),
        "catch_clause" => variables::caught(b, node),
        "if_statement" | "else_if_clause" | "while_statement" => _ = variables::narrow(b, node),
        _ => {
            if let Some(value) = expressions::value(b, node) {
                b.same(node, value);
            }
        }
    }
}

fn has_modifier(node: Node<'_>, keyword: &str) -> bool {
    node.children().any(|it| it.kind().ends_with("_modifier") && it.text().eq_ignore_ascii_case(keyword))
}

fn is_constructor(name: &str) -> bool {
    name.eq_ignore_ascii_case("__construct")
}
