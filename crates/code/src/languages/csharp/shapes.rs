//! Signatures and calls, for judging whether one fits the other.

use super::{has_modifier, parameters_of};
use crate::contract::*;
use crate::extract::Place;
use crate::languages::shapes::{Shapes, kept_or_ignored};
use crate::syntax::Node;

pub(super) const SHAPES: Shapes = Shapes {
    contract,
    call,
    plain_type,
    plain_names: &["string", "bool", "int", "long", "float", "double"],
    global_names: "Equals Exception GetHashCode GetType MemberwiseClone ReferenceEquals ToString",
    universal_members: "Deconstruct Equals GetHashCode GetType HasFlag MemberwiseClone ToString",
    has_named_arguments: true,
    ..Shapes::NONE
};

fn plain_type(written: &str) -> Option<Plain> {
    Some(match written {
        "string" => Plain::Text,
        "bool" => Plain::Boolean,
        "int" | "long" => Plain::Integer,
        "float" | "double" | "decimal" => Plain::Float,
        _ => return None,
    })
}

fn parameters(node: Node<'_>) -> Option<Box<[Parameter]>> {
    let parameter = |node: Node<'_>| match node.has("params") {
        true => Parameter::new("", node.text_of("type"), |_| None).takes_the_rest(Passing::OtherPositions),
        false => Parameter::new(node.text_of("name"), node.text_of("type"), plain_type).nameable(node.has("=")),
    };
    Some(parameters_of(node).map(parameter).collect())
}

fn contract(place: Place<'_>) -> Option<Contract> {
    let node = place.node;
    let has = |keyword: &str| has_modifier(node, keyword);
    let holder = node.parent().parent();
    let is_in_interface = holder.kind() == "interface_declaration";
    let visibility = match () {
        // Another part of the class may be in any file.
        _ if has("public") || has("internal") || is_in_interface || has_modifier(holder, "partial") => {
            Visibility::Public
        }
        _ if has("protected") => Visibility::Subclasses,
        _ if matches!(node.kind(), "method_declaration" | "constructor_declaration") => Visibility::Class,
        _ => Visibility::Public,
    };
    let own = Contract { visibility, ..Contract::default() };
    Some(match node.kind() {
        "method_declaration" | "local_function_statement" | "constructor_declaration" => Contract {
            parameters: parameters(node),
            result_type: without_spaces(node.get("returns").or(node.get("type")).map_or("", Node::text)),
            is_abstract: place.body.is_none() && (is_in_interface || has("abstract")),
            is_override: has("override"),
            ..own
        },
        "parameter_list" => Contract { parameters: parameters(node.parent()), ..own },
        "class_declaration" | "record_declaration" | "struct_declaration" | "interface_declaration" => {
            let is_interface = node.kind() == "interface_declaration";
            // A generator may write the rest of a partial class.
            Contract {
                parameters: (!is_interface && !has("partial")).then(Box::default),
                is_abstract: is_interface || has("abstract") || has("partial"),
                ..own
            }
        }
        _ => return None,
    })
}

fn call(node: Node<'_>) -> DescribedCall {
    let mut call = DescribedCall::exact(kept_or_ignored(node));
    let last_unnamed = node.within("argument_list").filter(|it| it.get("name").is_none()).last();
    for argument in node.within("argument_list") {
        let form = match argument.last().map_or("", Node::kind) {
            "identifier" => Argument::Variable,
            "string_literal" => Argument::Literal(Plain::Text),
            "integer_literal" => Argument::Literal(Plain::Integer),
            "boolean_literal" => Argument::Literal(Plain::Boolean),
            _ => Argument::Other,
        };
        // A named argument may stand in its place, before others that have no name.
        let is_in_place = last_unnamed.is_some_and(|it| it.index > argument.index);
        call.push_maybe_named(argument.get("name").filter(|_| !is_in_place).map(Node::text), form);
    }
    call
}
