//! Signatures and calls, for judging whether one fits the other. PHP converts between plain types, so none is judged.

use super::has_modifier;
use crate::contract::*;
use crate::extract::Place;
use crate::languages::shapes::{Shapes, kept_or_ignored};
use crate::syntax::Node;

pub(super) const SHAPES: Shapes = Shapes {
    contract,
    call,
    // Projects define these where an older PHP lacks them.
    global_names: "array_is_list array_key_first array_key_last get_debug_type str_contains str_ends_with \
        str_starts_with",
    universal_members: "cases from tryFrom",
    has_named_arguments: true,
    drops_extra_arguments: true,
    ..Shapes::NONE
};

fn parameter(node: Node<'_>) -> Parameter {
    let parameter = Parameter::new(node.text_of("name").trim_start_matches(['&', '$']), node.text_of("type"), |_| None);
    match node.kind() {
        "variadic_parameter" => parameter.takes_the_rest(Passing::OtherPositions),
        _ => parameter.nameable(node.get("default_value").is_some()),
    }
}

fn contract(place: Place<'_>) -> Option<Contract> {
    let node = place.node;
    Some(match node.kind() {
        "function_definition" | "method_declaration" => {
            // A trait's methods become those of the class that uses it.
            let is_private = has_modifier(node, "private") && node.parent().parent().kind() != "trait_declaration";
            let visibility = match () {
                _ if is_private => Visibility::Class,
                _ if has_modifier(node, "protected") => Visibility::Subclasses,
                _ => Visibility::Public,
            };
            Contract {
                parameters: Some(node.inside("parameters").map(parameter).collect()),
                result_type: without_spaces(node.text_of("return_type")),
                is_abstract: place.body.is_none(),
                visibility,
                ..Contract::default()
            }
        }
        "class_declaration" => Contract { is_abstract: has_modifier(node, "abstract"), ..Contract::default() },
        "interface_declaration" | "trait_declaration" => Contract { is_abstract: true, ..Contract::default() },
        _ => return None,
    })
}

fn call(node: Node<'_>) -> DescribedCall {
    let mut call = DescribedCall::exact(kept_or_ignored(node));
    for argument in node.within("arguments") {
        if argument.has("variadic_unpacking") {
            return DescribedCall::default();
        }
        call.push_maybe_named(argument.get("name").map(Node::text), Argument::Other);
    }
    call
}
