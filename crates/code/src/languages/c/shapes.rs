//! Signatures and calls, for judging whether one fits the other.

use super::{declarators, function_declarator, is_variadic, parameters_of};
use crate::contract::*;
use crate::extract::Place;
use crate::languages::shapes::{Shapes, kept_or_ignored};
use crate::syntax::Node;

pub(super) const SHAPES: Shapes = Shapes {
    contract,
    call,
    plain_type,
    // Projects define these where a system lacks them.
    global_names: "asprintf getline getopt getopt_long max memmem min snprintf strcasecmp strdup strlcat strlcpy \
        strncasecmp strndup strnlen strsep swap vasprintf vsnprintf",
    ..Shapes::NONE
};

/// Numbers pass for each other, so a string against a number is the one mismatch that shows.
fn plain_type(written: &str) -> Option<Plain> {
    Some(match written {
        "char*" | "std::string" | "std::string&" | "std::string_view" => Plain::Text,
        "int" | "long" | "size_t" | "float" | "double" => Plain::Integer,
        _ => return None,
    })
}

/// The type with its stars and brackets, and without the name.
fn written_type(declaration: Node<'_>, declarator: Option<Node<'_>>) -> String {
    let marks =
        declarator.into_iter().flat_map(declarators).map(|it| match it.kind().trim_start_matches("abstract_") {
            "pointer_declarator" | "array_declarator" => "*",
            "reference_declarator" => "&",
            _ => "",
        });
    [declaration.text_of("type")].into_iter().chain(marks).collect()
}

fn parameter(node: Node<'_>) -> Parameter {
    let name = node.get("declarator").and_then(|it| declarators(it).last()).filter(|it| it.kind() == "identifier");
    let required = Parameter::new(name.map_or("", Node::text), &written_type(node, node.get("declarator")), plain_type);
    Parameter { is_required: node.kind() == "parameter_declaration", ..required }
}

fn with_rest(own: impl Iterator<Item = Parameter>, declarator: Node<'_>) -> Option<Box<[Parameter]>> {
    let rest = Parameter::new("", "", plain_type).takes_the_rest(Passing::OtherPositions);
    Some(own.chain(is_variadic(declarator).then_some(rest)).collect())
}

fn contract(place: Place<'_>) -> Option<Contract> {
    let node = place.node;
    let declarator = match node.kind() {
        "preproc_function_def" => {
            let names = node.inside("parameters").map(|it| Parameter::new(it.text(), "", plain_type));
            return Some(Contract { parameters: with_rest(names, node), ..Contract::default() });
        }
        // One that lacks a pure virtual method is abstract, and no error.
        "class_specifier" | "struct_specifier" => return Some(Contract { is_abstract: true, ..Contract::default() }),
        "function_definition" => function_declarator(node.get("declarator")?)?,
        "function_declarator" => node,
        _ => return None,
    };
    let declaration = declarator.ancestors().find(|it| !it.kind().ends_with("_declarator"))?;
    Some(Contract {
        parameters: with_rest(parameters_of(declarator).map(parameter), declarator),
        result_type: without_spaces(&written_type(declaration, declaration.get("declarator"))),
        is_abstract: declaration.text_of("default_value") == "0",
        is_override: declarator.each("virtual_specifier").any(|it| it.text() == "override"),
        ..Contract::default()
    })
}

fn call(node: Node<'_>) -> DescribedCall {
    let list = node.get("arguments").or(Some(node)).filter(|it| it.kind() == "argument_list");
    let is_spread =
        |it: Node<'_>| it.kind() == "parameter_pack_expansion" || it.kind() == "ERROR" || it.text() == "__VA_ARGS__";
    let Some(list) = list.filter(|list| !list.children().any(is_spread)) else { return DescribedCall::default() };
    let mut call = DescribedCall::exact(kept_or_ignored(node));
    for argument in list.children() {
        call.push(match argument.kind() {
            "string_literal" => Argument::Literal(Plain::Text),
            // Zero is a null pointer too.
            "number_literal" if !argument.text().starts_with('0') => Argument::Literal(Plain::Integer),
            _ => Argument::Other,
        });
    }
    call
}
