//! Kotlin. It shares Java's packages, so each calls the other.

mod annotations;
mod declarations;
mod expressions;
mod routes;
mod shapes;
mod variables;

use super::{Language, Reading, Rules, defaults, java, stem};
use crate::extract::Builder;
use crate::facts::{DefId, Expr, ExprId, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;
use sightline_model::text::file_name;

pub(super) static KOTLIN: Language = Language {
    name: "kotlin",
    family: "java",
    extensions: &["kt", "kts"],
    reading: Reading::Preprocessed(annotations::mark_declarations),
    load_grammar: || tree_sitter_kotlin_sg::LANGUAGE.into(),
    visit,
    prelude: include_str!("prelude.txt"),
    module_of: java::module_of,
    facade_of: |path| Some(capitalised("", stem(file_name(path))) + "Kt"),
    import: java::resolve_root,
    rules: Rules {
        implicit_receiver: true,
        files_share_modules: true,
        nested_modules: true,
        top_level_packages: true,
        has_extension_functions: true,
        has_receiver_scopes: true,
        has_trailing_lambdas: true,
        resolves_by_precedence: true,
        objects_reach_statics: true,
        inherits_overloads: true,
        ..Rules::BASIC
    },
    shapes: shapes::SHAPES,
    ..defaults()
};

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "package_header" => {
            b.set_package(&node.first().map_or("", Node::text).replace('`', ""));
            b.skip(node);
        }
        "import_header" => import(b, node),
        "file_annotation" if node.text().contains("JvmName") => {
            let name = node.descendants().find(|it| it.kind() == "string_content").map_or("", Node::text);
            let package = b.add(Expr::Def(DefId::FILE));
            b.member_with_reach(DefId::FILE, Name::of(name), Space::TYPE, package, Reach::OtherFiles);
        }
        "annotation" => b.skip(node),
        "class_declaration" | "object_declaration" | "object_literal" => declarations::class(b, node),
        "companion_object" => declarations::companion(b, node),
        "enum_entry" => declarations::enum_entry(b, node),
        "type_alias" => declarations::alias(b, node),
        "function_declaration" | "primary_constructor" | "secondary_constructor" | "anonymous_function" => {
            declarations::function(b, node);
        }
        "getter" | "setter" => _ = declarations::accessor(b, node),
        "lambda_literal" => declarations::lambda(b, node),
        "property_declaration" => variables::property(b, node),
        "for_statement" | "when_subject" | "catch_block" => variables::bound_by_statement(b, node),
        _ => {
            if let Some(value) = expressions::value(b, node) {
                b.same(node, value);
            }
        }
    }
}

fn import<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    b.skip(node);
    let parts: Vec<&str> = node.within("identifier").map(name_of).collect();
    let Some((&last, parents)) = parts.split_last() else { return };
    let root = b.import(parts[0]);
    let holder = parents.iter().skip(1).fold(root, |of, part| b.access(of, part, Space::TYPE));
    let mut meaning = |space| if parents.is_empty() { root } else { b.access(holder, last, space) };
    let [as_type, as_value, as_field, as_any] = [Space::TYPE, Space::VALUE, Space::FIELD, Space::ANY].map(&mut meaning);
    let is_whole = node.has("wildcard_import");
    let package = if is_whole { &parts[..] } else { parents };
    let package: Vec<&str> = package.iter().copied().take_while(|part| !part.starts_with(char::is_uppercase)).collect();
    if is_whole {
        b.depends(node, &package.join("."), as_type, ExprId::UNKNOWN);
        return b.wildcard(as_type, Reach::ThisFile);
    }
    b.depends(node, &package.join("."), holder, as_type);
    b.imports(last, node, [as_type, as_any]);
    let name = Name::of(node.within("import_alias").next().map_or(last, name_of));
    for (space, value) in [(Space::TYPE, as_type), (Space::VALUE, as_value), (Space::FIELD, as_field)] {
        b.member_with_reach(DefId::FILE, name, space, value, Reach::ThisFile);
    }
}

fn name_of(identifier: Node<'_>) -> &str {
    identifier.text().trim_matches('`')
}

/// The name under which Java has a property's getter or a file's class.
fn capitalised(prefix: &str, name: &str) -> String {
    let mut letters = name.chars();
    prefix.chars().chain(letters.next().into_iter().flat_map(char::to_uppercase)).chain(letters).collect()
}

fn has_modifier(node: Node<'_>, keyword: &str) -> bool {
    node.within("modifiers").any(|it| it.text() == keyword)
}

/// The type after a declaration's colon.
fn declared_type(node: Node<'_>) -> Option<Node<'_>> {
    let after_colon = node.tokens().skip_while(|it| it.kind() != ":").skip(1);
    after_colon.take(2).find(|it| it.kind() != "type_modifiers").filter(|it| it.kind().ends_with("_type"))
}

fn parameters_of(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    function
        .within("function_value_parameters")
        .filter(|it| it.kind() == "parameter")
        .chain(function.each("class_parameter"))
}

fn default_of(parameter: Node<'_>) -> Option<Node<'_>> {
    parameter.child("=").or(parameter.next().filter(|it| it.kind() == "="))?.next()
}

fn is_vararg(parameter: Node<'_>) -> bool {
    let before = parameter.previous().filter(|it| it.kind() == "parameter_modifiers");
    has_modifier(parameter, "vararg") || before.is_some_and(|it| it.text().contains("vararg"))
}

/// What is called, and the suffixes with its arguments. The grammar may read `f(a) { … }` as two calls.
fn parts_of_call(call: Node<'_>) -> (Option<Node<'_>>, impl Iterator<Item = Node<'_>>) {
    let inner = call.first().filter(|&it| is_continued(it));
    let suffixes = inner.into_iter().chain([call]).flat_map(|it| it.child("call_suffix").unwrap_or(it).children());
    (inner.unwrap_or(call).first(), suffixes)
}

/// Whether a call's parent adds a lambda to its arguments, and nothing else.
fn is_continued(call: Node<'_>) -> bool {
    let has = |call: Node<'_>, kind: &str| call.child("call_suffix").is_some_and(|it| it.has(kind));
    call.kind() == "call_expression"
        && call.parent().kind() == "call_expression"
        && !has(call, "annotated_lambda")
        && !has(call.parent(), "value_arguments")
}
