//! Rust. References are treated as what they refer to, and macro arguments are parsed as code,
//! as are the bodies of simple macros.

mod expressions;
mod inference;
mod items;
mod modules;
mod patterns;
mod routes;
mod shapes;
mod uses;

use super::{Language, Rules, defaults};
use crate::extract::Builder;
use crate::syntax::Node;

pub(super) static RUST: Language = Language {
    name: "rust",
    family: "rust",
    extensions: &["rs"],
    load_grammar: || tree_sitter_rust::LANGUAGE.into(),
    embedded: Some(("macro_invocation", "token_tree")),
    visit,
    prelude: include_str!("prelude.txt"),
    module_of: modules::module_of,
    import: modules::resolve,
    global: modules::external_crate,
    is_manifest: |name| name == "Cargo.toml",
    read_manifest: modules::read_manifest,
    rules: Rules {
        nested_modules: true,
        modules_see_parents: false,
        has_extensions: true,
        types_are_called: false,
        dereference_type: Some("Target"),
        ..Rules::BASIC
    },
    shapes: shapes::SHAPES,
    ..defaults()
};

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "attribute_item" | "inner_attribute_item" | "macro_definition" | "visibility_modifier" | "lifetime" => {
            b.skip(node)
        }
        "function_item" | "function_signature_item" => items::function(b, node),
        "source_file" if node.is_macro_body() => b.enter_expansion(node),
        "closure_expression" => items::closure(b, node),
        "struct_item" | "enum_item" | "union_item" | "trait_item" => items::named_type(b, node),
        "enum_variant" => items::variant(b, node),
        "impl_item" => items::implementation(b, node),
        "type_item" | "associated_type" => items::alias(b, node),
        "const_item" | "static_item" => items::constant(b, node),
        "mod_item" => uses::module(b, node),
        "use_declaration" => uses::declaration(b, node),
        "extern_crate_declaration" => uses::external_crate(b, node),
        "let_declaration" | "let_condition" | "for_expression" | "match_arm" => patterns::binding(b, node),
        _ => {
            if let Some(value) = expressions::value(b, node) {
                b.same(node, value);
            }
        }
    }
}

/// The attributes written before an item, nearest first.
fn attributes(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(item.previous(), |it| it.previous()).take_while(|it| it.kind() == "attribute_item")
}

/// What follows `cfg(` in the attributes of an item or a statement.
fn build_condition(item: Node<'_>) -> Option<&str> {
    attributes(item).find_map(|it| it.first()?.text().strip_prefix("cfg("))
}
