//! Python.

mod annotations;
mod bindings;
mod definitions;
mod expressions;
mod frameworks;
mod modules;
mod notebook;
mod routes;
mod shapes;

use super::{Language, Reading, Rules, defaults};
use crate::extract::Builder;
use crate::syntax::{Node, Shortcuts};

pub(super) static PYTHON: Language =
    Language { name: "python", extensions: &["py", "pyi", "pyw"], interpreters: &["python", "uv"], ..shared() };

pub(super) static NOTEBOOK: Language =
    Language { name: "notebook", extensions: &["ipynb"], reading: Reading::Inside(notebook::code), ..shared() };

const fn shared() -> Language {
    Language {
        family: "python",
        load_grammar: || tree_sitter_python::LANGUAGE.into(),
        shortcuts: Shortcuts { is_plain_string: |text| text.starts_with(['"', '\'']), parses_in_pieces: true },
        visit,
        is_documentation: |node| {
            node.kind() == "expression_statement" && node.first().is_some_and(|it| it.kind() == "string")
        },
        prelude: include_str!("prelude.txt"),
        module_of: modules::module_of,
        import: modules::resolve,
        is_manifest: |name| matches!(name, "pyproject.toml" | "setup.cfg"),
        read_manifest: modules::read_manifest,
        rules: Rules { nested_modules: true, guesses_interfaces: true, ..Rules::BASIC },
        shapes: shapes::SHAPES,
        ..defaults()
    }
}

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "function_definition" | "lambda" => definitions::function(b, node),
        "class_definition" => definitions::class(b, node),
        "decorator" => definitions::decorator(b, node),
        "import_statement" => modules::import(b, node),
        "import_from_statement" => modules::import_from(b, node),
        "assignment" => bindings::assignment(b, node),
        "named_expression" => bindings::walrus(b, node),
        "type_alias_statement" => bindings::type_alias(b, node),
        "for_statement" | "for_in_clause" => bindings::loop_variable(b, node),
        "as_pattern" => bindings::alias(b, node),
        "if_statement" | "elif_clause" | "while_statement" | "assert_statement" => bindings::narrow(b, node),
        "case_clause" => bindings::narrow_case(b, node),
        _ => expressions::visit(b, node),
    }
}

/// The last part of a dotted name, or of what a call calls.
fn last_name(node: Node<'_>) -> &str {
    let named = if node.kind() == "call" { node.get("function").unwrap_or(node) } else { node };
    match named.kind() {
        "attribute" => named.text_of("attribute"),
        "identifier" => named.text(),
        _ => "",
    }
}
