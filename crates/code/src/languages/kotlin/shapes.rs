//! Signatures and calls, for judging whether one fits the other.

use super::{declared_type, default_of, has_modifier, is_vararg, name_of, parameters_of, parts_of_call};
use crate::contract::*;
use crate::extract::Place;
use crate::languages::shapes::{Numbers, Shapes};
use crate::name::Name;
use crate::syntax::Node;

pub(super) const SHAPES: Shapes = Shapes {
    contract,
    call,
    plain_type,
    global_names: "Error Exception Result TODO assert check equals error hashCode lazy print println \
        repeat require toString",
    universal_members: "compareTo copy entries equals hashCode name ordinal serializer toString valueOf values",
    numbers: Numbers::Strict,
    has_named_arguments: true,
    ..Shapes::NONE
};

fn plain_type(written: &str) -> Option<Plain> {
    Some(match written.trim_end_matches('?') {
        "String" => Plain::Text,
        "Boolean" => Plain::Boolean,
        "Int" | "Long" => Plain::Integer,
        "Float" | "Double" => Plain::Float,
        _ => return None,
    })
}

fn parameters(function: Node<'_>) -> Option<Box<[Parameter]>> {
    let mut is_after_vararg = false;
    let parameter = |node: Node<'_>| {
        let name = node.child("simple_identifier").map_or("", name_of);
        let parameter = Parameter::new(name, declared_type(node).map_or("", Node::text), plain_type)
            .nameable(default_of(node).is_some());
        if is_vararg(node) {
            is_after_vararg = true;
            return parameter.takes_the_rest(Passing::OtherPositions);
        }
        Parameter { passing: if is_after_vararg { Passing::Keyword } else { Passing::Either }, ..parameter }
    };
    Some(parameters_of(function).map(parameter).collect())
}

fn contract(place: Place<'_>) -> Option<Contract> {
    let node = place.node;
    let has = |keyword: &str| has_modifier(node, keyword);
    let visibility = match () {
        _ if has("private") && node.parent().kind() == "source_file" => Visibility::File,
        _ if has("private") => Visibility::Class,
        _ if has("protected") => Visibility::Subclasses,
        _ => Visibility::Public,
    };
    let own = Contract { visibility, ..Contract::default() };
    Some(match node.kind() {
        "function_declaration" | "primary_constructor" | "secondary_constructor" => Contract {
            parameters: parameters(node),
            result_type: without_spaces(declared_type(node).map_or("", Node::text)),
            is_async: has("suspend"),
            is_abstract: place.body.is_none() && (has("abstract") || node.parent().parent().has("interface")),
            // What a companion overrides is not among its class's supertypes.
            is_override: has("override") && node.parent().parent().kind() != "companion_object",
            ..own
        },
        "class_declaration" | "object_declaration" | "object_literal" => {
            // What a class lacks, its delegate or its entries may have.
            let is_completed =
                node.each("delegation_specifier").any(|it| it.has("explicit_delegation")) || node.has("enum");
            Contract {
                parameters: (!node.has("interface")).then(Box::default),
                is_abstract: node.has("interface") || has("abstract") || has("sealed") || has("expect") || is_completed,
                ..own
            }
        }
        _ => return None,
    })
}

fn call(node: Node<'_>) -> DescribedCall {
    let is_statement = node.parent().kind() == "statements" && node.parent().parent().kind() == "function_body";
    let mut call = DescribedCall::exact(if is_statement { ResultUse::Ignored } else { ResultUse::Unclear });
    if node.kind() == "infix_expression" {
        call.push(Argument::Other);
        return call;
    }
    for suffix in parts_of_call(node).1 {
        if suffix.kind() == "annotated_lambda" {
            call.keywords.push(Keyword { name: Name::TRAILING, value: Argument::Other });
        }
        for argument in suffix.each("value_argument") {
            let form = match argument.last().map_or("", Node::kind) {
                "spread_expression" => return DescribedCall::default(),
                "string_literal" => Argument::Literal(Plain::Text),
                "integer_literal" => Argument::Literal(Plain::Integer),
                "boolean_literal" => Argument::Literal(Plain::Boolean),
                _ => Argument::Other,
            };
            // A named argument may stand in its place, before others that have no name.
            if !argument.has("=") && !call.keywords.is_empty() {
                return DescribedCall::default();
            }
            call.push_maybe_named(argument.first().filter(|_| argument.has("=")).map(name_of), form);
        }
    }
    call
}
