//! C and C++. All files share one namespace, and a pointer is treated as what it points at.

mod declarations;
mod decorations;
pub(super) mod directives;
mod expressions;
mod shapes;

use super::{Language, Reading, Rules, defaults};
use crate::extract::Builder;
use crate::facts::{ExprId, Reach, Space};
use crate::name::Name;
use crate::project::{folders_above, join};
use crate::resolve::{Imported, Probe};
use crate::syntax::Node;

pub(super) static C: Language =
    Language { name: "c", extensions: &["c"], load_grammar: || tree_sitter_c::LANGUAGE.into(), ..shared() };

pub(super) static CPP: Language = Language { name: "cpp", extensions: &["cc", "cpp", "cxx", "c++"], ..shared() };

/// Read as C++, which accepts nearly all C. What is `static` in one belongs to each file that includes it.
pub(super) static HEADER: Language =
    Language { name: "header", extensions: &["h", "hh", "hpp", "hxx", "inl", "ipp", "tcc"], ..shared() };

const fn shared() -> Language {
    Language {
        family: "c",
        reading: Reading::Preprocessed(|text| directives::preprocess(text, decorations::find)),
        load_grammar: || tree_sitter_cpp::LANGUAGE.into(),
        embedded: Some(("preproc_function_def", "preproc_arg")),
        visit,
        prelude: include_str!("prelude.txt"),
        import: find_header,
        global: |_, _, name| (name == Name::of("std")).then_some(Imported::Standard),
        rules: Rules {
            implicit_receiver: true,
            files_share_modules: true,
            nested_modules: true,
            namespaces_nest: true,
            has_extensions: true,
            has_prototypes: true,
            objects_reach_statics: true,
            ..Rules::BASIC
        },
        shapes: shapes::SHAPES,
        ..defaults()
    }
}

/// The empty specifier stands for the global namespace.
fn find_header(probe: &mut Probe<'_>, from: &str, header: &str) -> Imported {
    if header.is_empty() {
        return Imported::Module(String::new());
    }
    let folders = folders_above(from).flat_map(|folder| ["", "include", "src"].map(|inner| join(folder, inner)));
    let mut paths = folders.flatten().filter_map(|folder| join(&folder, header));
    paths.find(|path| probe.has_file(path)).map_or(Imported::Library, Imported::File)
}

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "preproc_include" => {
            let header = node.text_of("path").trim_matches(['"', '<', '>']);
            let file = b.import(header);
            b.depends(node, header, file, ExprId::UNKNOWN);
        }
        "preproc_function_def" => declarations::function_macro(b, node),
        "namespace_definition" => declarations::namespace(b, node),
        "using_declaration" if node.has("namespace") => b.wildcard(node.last(), Reach::ThisFile),
        "using_declaration" => declarations::using(b, node),
        "alias_declaration" | "namespace_alias_definition" => {
            declarations::declare(b, node.text_of("name"), Space::TYPE, node.last(), node);
        }
        "function_definition" | "function_declarator" => _ = declarations::function(b, node),
        "lambda_expression" => declarations::lambda(b, node),
        "class_specifier" | "struct_specifier" | "union_specifier" | "enum_specifier" => declarations::class(b, node),
        "type_definition" => declarations::type_definition(b, node),
        "declaration" | "field_declaration" | "for_range_loop" => declarations::variables(b, node),
        "parameter_declaration" if node.parent().parent().kind() == "catch_clause" => declarations::variables(b, node),
        _ => {
            if let Some(value) = expressions::value(b, node) {
                b.same(node, value);
            }
        }
    }
}

/// The declarators from the outermost to the name.
fn declarators(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(node), |it| {
        it.get("declarator")
            .or(it.last().filter(|_| it.kind().ends_with("_declarator") && it.get("parameters").is_none()))
    })
}

/// The last part of `a::b<T>`, or of `x->c<T>`.
fn last_name(node: Node<'_>) -> Node<'_> {
    std::iter::successors(Some(node), |it| it.get("field").or(it.get("name"))).last().unwrap_or(node)
}

/// The one among these declarators that makes a function of the name, and not a pointer to one.
fn function_declarator(outermost: Node<'_>) -> Option<Node<'_>> {
    if outermost.kind() == "operator_cast" {
        return outermost.get("declarator");
    }
    let telling = declarators(outermost).filter(|it| it.kind() != "parenthesized_declarator");
    let innermost = telling.filter(|it| it.kind().ends_with("_declarator")).last()?;
    (innermost.kind() == "function_declarator").then_some(innermost)
}

fn parameters_of(declarator: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declarator.inside("parameters").filter(|it| it.kind().ends_with("parameter_declaration") && it.text() != "void")
}

fn is_variadic(declarator: Node<'_>) -> bool {
    declarator.text_of("parameters").contains("...")
}
