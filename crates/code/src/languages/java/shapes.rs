//! Signatures and calls, for judging whether one fits the other.

use crate::contract::*;
use crate::extract::Place;
use crate::languages::shapes::Shapes;
use crate::name::Name;
use crate::syntax::Node;

pub(super) const SHAPES: Shapes = Shapes {
    contract,
    call,
    plain_type,
    plain_names: &["String", "boolean", "int", "long", "float", "double"],
    plain_values: &[(Plain::Text, "toString substring trim"), (Plain::Integer, "size length")],
    global_names: "Error Exception IllegalArgumentException IllegalStateException Module Object Process Record \
        RuntimeException StringBuilder Thread clone equals getClass hashCode toString",
    universal_members: "clone equals finalize getClass hashCode name ordinal toString valueOf values",
    ..Shapes::NONE
};

/// Lombok's annotations, which write methods and constructors.
const GENERATORS: [&str; 6] = ["Data", "Value", "Getter", "Setter", "Builder", "ArgsConstructor"];

fn plain_type(written: &str) -> Option<Plain> {
    Some(match written {
        "String" => Plain::Text,
        "boolean" => Plain::Boolean,
        "int" | "long" => Plain::Integer,
        "float" | "double" => Plain::Float,
        _ if written.ends_with("[]") => Plain::Sequence,
        _ => return None,
    })
}

fn parameters(node: Node<'_>) -> Box<[Parameter]> {
    let parameter = |node: Node<'_>| match node.kind() {
        "receiver_parameter" => None,
        "spread_parameter" => {
            let written = node.children().find(|it| it.kind() != "modifiers").map_or("", Node::text);
            let name = node.child("variable_declarator").map_or("", Node::text);
            Some(Parameter::new(name, written, |_| None).takes_the_rest(Passing::OtherPositions))
        }
        _ => {
            let written = format!("{}{}", node.text_of("type"), node.text_of("dimensions"));
            Some(Parameter::new(node.text_of("name"), &written, plain_type))
        }
    };
    node.inside("parameters").filter_map(parameter).collect()
}

fn contract(place: Place<'_>) -> Option<Contract> {
    let node = place.node;
    let modifiers = || node.child("modifiers").into_iter().flat_map(Node::tokens);
    let has = |keyword: &str| modifiers().any(|it| it.kind() == keyword);
    let is_in_interface = matches!(node.parent().kind(), "interface_body" | "annotation_type_body");
    let visibility = match () {
        _ if has("private") => Visibility::Class,
        _ if has("protected") => Visibility::PackageAndSubclasses,
        _ if has("public") || is_in_interface => Visibility::Public,
        _ => Visibility::Package,
    };
    let own = Contract { visibility, ..Contract::default() };
    Some(match node.kind() {
        "method_declaration" => Contract {
            parameters: Some(parameters(node)),
            result_type: without_spaces(node.text_of("type")),
            result_count: Some(u8::from(node.text_of("type") != "void")),
            is_abstract: place.body.is_none() && !has("native"),
            is_override: modifiers().any(|it| it.text() == "@Override"),
            ..own
        },
        "constructor_declaration" => Contract { parameters: Some(parameters(node)), ..own },
        "compact_constructor_declaration" => Contract { parameters: Some(parameters(node.parent().parent())), ..own },
        "class_declaration" | "record_declaration" | "enum_declaration" | "interface_declaration" => {
            let is_generator = |it: Node<'_>| {
                it.kind().ends_with("annotation") && GENERATORS.iter().any(|end| it.text_of("name").ends_with(end))
            };
            let of_fields = node.inside("body").filter(|it| it.kind() == "field_declaration").filter_map(Node::first);
            let is_generated = modifiers().chain(of_fields.flat_map(Node::children)).any(is_generator);
            let is_interface = node.kind() == "interface_declaration";
            Contract {
                parameters: (!is_generated && !is_interface).then(|| parameters(node)),
                is_abstract: is_interface || has("abstract"),
                wrappers: is_generated.then_some(Name::of("generated")),
                ..own
            }
        }
        _ => return None,
    })
}

fn call(node: Node<'_>) -> DescribedCall {
    let Some(list) = node.get("arguments") else { return DescribedCall::default() };
    let mut call = DescribedCall::exact(match node.parent().kind() {
        _ if node.kind() != "method_invocation" => ResultUse::Ignored,
        "expression_statement" | "for_statement" => ResultUse::Ignored,
        "lambda_expression" => ResultUse::Unclear,
        "return_statement" => ResultUse::Returned(Some(1)),
        _ => ResultUse::Kept,
    });
    for argument in list.children() {
        call.push(match argument.kind() {
            "identifier" => Argument::Variable,
            "string_literal" => Argument::Literal(Plain::Text),
            "decimal_integer_literal" if !argument.text().ends_with(['l', 'L']) => Argument::Literal(Plain::Integer),
            "true" | "false" => Argument::Literal(Plain::Boolean),
            _ => Argument::Other,
        });
    }
    call
}
