//! TypeScript and JavaScript. The TSX grammar also reads JavaScript, JSX included.

mod bindings;
mod classes;
mod components;
mod expressions;
mod frameworks;
mod functions;
mod imports;
mod modules;
mod routes;
mod shapes;
mod types;

use super::{Language, Reading, Rules, defaults};
use crate::extract::Builder;
use crate::syntax::Node;

pub(super) static TYPESCRIPT: Language = Language {
    name: "typescript",
    extensions: &["ts", "mts", "cts"],
    interpreters: &["deno", "bun", "tsx", "ts-node"],
    ..shared()
};

pub(super) static TSX: Language = Language {
    name: "tsx",
    extensions: &["tsx", "js", "jsx", "mjs", "cjs"],
    interpreters: &["node"],
    load_grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    ..shared()
};

pub(super) static VUE: Language =
    Language { name: "vue", extensions: &["vue"], reading: Reading::Inside(components::vue), ..shared() };

pub(super) static SVELTE: Language =
    Language { name: "svelte", extensions: &["svelte"], reading: Reading::Inside(components::svelte), ..shared() };

pub(super) static ASTRO: Language = Language {
    name: "astro",
    extensions: &["astro"],
    reading: Reading::Inside(components::astro),
    load_grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    ..shared()
};

const fn shared() -> Language {
    Language {
        family: "typescript",
        load_grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        visit,
        prelude: include_str!("prelude.txt"),
        module_of: modules::module_of,
        import: modules::resolve,
        is_manifest: modules::is_manifest,
        read_manifest: modules::read_manifest,
        rules: Rules { has_extensions: true, guesses_interfaces: true, ignores_extra_arguments: true, ..Rules::BASIC },
        shapes: shapes::SHAPES,
        ..defaults()
    }
}

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            functions::declaration(b, node)
        }
        "arrow_function" | "function_expression" | "generator_function" => functions::expression(b, node),
        "method_definition"
        | "method_signature"
        | "abstract_method_signature"
        | "call_signature"
        | "construct_signature" => {
            functions::method(b, node);
        }
        "class_declaration" | "abstract_class_declaration" | "class" | "interface_declaration" | "enum_declaration" => {
            classes::class(b, node);
        }
        "type_alias_declaration" => classes::alias(b, node),
        "internal_module" | "module" => classes::namespace(b, node),
        "object" => classes::object(b, node),
        "object_type" => classes::object_type(b, node),
        "public_field_definition" | "property_signature" | "index_signature" => classes::field(b, node),
        "variable_declarator" => bindings::variable(b, node),
        "assignment_expression" => bindings::assignment(b, node),
        "for_in_statement" => bindings::loop_variable(b, node),
        "catch_clause" => bindings::caught(b, node),
        "if_statement" => bindings::narrow(b, node),
        "import_statement" => imports::import(b, node),
        "export_statement" => imports::export(b, node),
        _ => {
            if let Some(value) = expressions::value(b, node).or_else(|| types::value(b, node)) {
                b.same(node, value);
            }
        }
    }
}

fn is_function(node: Node<'_>) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

/// A declaration together with the `export` before it.
fn with_export(node: Node<'_>) -> Node<'_> {
    Some(node.parent()).filter(|parent| parent.kind() == "export_statement").unwrap_or(node)
}
