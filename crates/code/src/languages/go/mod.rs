//! Go.

mod declarations;
mod expressions;
mod modules;
mod platforms;
mod routes;
mod shapes;

use super::{Language, Rules, defaults};
use crate::extract::Builder;
use crate::syntax::Node;
pub(crate) use modules::OWN_NAME;
pub(crate) use platforms::is_for_one_platform;

pub(super) static GO: Language = Language {
    name: "go",
    family: "go",
    extensions: &["go"],
    load_grammar: || tree_sitter_go::LANGUAGE.into(),
    visit,
    prelude: include_str!("prelude.txt"),
    module_of: modules::module_of,
    import: modules::resolve,
    is_manifest: |name| name == "go.mod",
    read_manifest: modules::read_manifest,
    rules: Rules {
        files_share_modules: true,
        has_extensions: true,
        structural_interfaces: true,
        types_are_called: false,
        library_results_are_opaque: true,
        ..Rules::BASIC
    },
    shapes: shapes::SHAPES,
    ..defaults()
};

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    shapes::conversions(b, node);
    match node.kind() {
        "package_clause" => modules::package(b, node),
        "import_spec" => modules::import(b, node),
        "function_declaration" | "method_declaration" | "method_elem" | "func_literal" => {
            declarations::function(b, node)
        }
        "type_spec" | "type_alias" => declarations::named_type(b, node),
        "struct_type" | "interface_type" => declarations::type_literal(b, node),
        "var_spec" | "const_spec" => declarations::variables(b, node),
        "short_var_declaration" | "receive_statement" => declarations::short_variables(b, node),
        "range_clause" => declarations::range_variables(b, node),
        "type_switch_statement" => declarations::type_switch(b, node),
        _ => expressions::visit(b, node),
    }
}
