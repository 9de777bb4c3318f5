//! Signatures and calls, for judging whether one fits the other.

use super::{attributes, build_condition};
use crate::contract::*;
use crate::extract::Place;
use crate::languages::shapes::{Numbers, Shapes, small, use_through_variable, with_brackets};
use crate::name::Name;
use crate::syntax::Node;

pub(super) const SHAPES: Shapes = Shapes {
    contract,
    call,
    plain_type,
    plain_names: &[
        "bool", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32", "f64",
    ],
    plain_values: &[
        (Plain::Text, "str String to_string as_str to_str"),
        (Plain::Integer, "len"),
        (Plain::Boolean, "true false is_empty is_some is_none"),
    ],
    global_names: "align_of drop size_of size_of_val Box Err None Ok Option Result Some String Vec",
    universal_members: "as_mut as_ref borrow clone cmp default eq fmt from hash into max min ne parse partial_cmp \
        to_owned to_string try_from try_into",
    numbers: Numbers::Strict,
    has_lazy_futures: true,
    ..Shapes::NONE
};

const PLAIN_MACROS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne eprint eprintln \
    format panic print println write writeln";

fn plain_type(written: &str) -> Option<Plain> {
    Some(match written {
        "&str" | "&'static str" => Plain::Text,
        "bool" => Plain::Boolean,
        "f32" | "f64" => Plain::Float,
        _ if written.starts_with("&[") || written.starts_with("Vec<") => Plain::Sequence,
        _ => return SHAPES.plain_names.contains(&written).then_some(Plain::Integer),
    })
}

fn contract(place: Place<'_>) -> Option<Contract> {
    let node = place.node;
    let holder = node.parent().parent();
    let is_of_trait = holder.kind() == "trait_item" || holder.get("trait").is_some();
    let visibility = match node.child("visibility_modifier").map(Node::text) {
        _ if is_of_trait => Visibility::Public,
        None | Some("pub(self)") => Visibility::Module(0),
        Some("pub(super)") => Visibility::Module(1),
        Some("pub") => Visibility::Public,
        Some(_) => Visibility::Crate,
    };
    match node.kind() {
        "struct_item" | "enum_item" | "union_item" | "type_item" | "trait_item" => {
            return Some(Contract { visibility, is_abstract: node.kind() == "trait_item", ..Contract::default() });
        }
        "function_item" | "function_signature_item" => {}
        _ => return None,
    }
    let parameters = node.inside("parameters").filter(|it| it.kind() == "parameter" && it.text_of("pattern") != "self");
    let parameters = parameters.map(|it| Parameter::new(it.text_of("pattern"), it.text_of("type"), plain_type));
    // An attribute on a parameter may take it away.
    let is_fixed = node.inside("parameters").all(|it| !matches!(it.kind(), "attribute_item" | "variadic_parameter"));
    let result = node.get("return_type");
    // `#[tokio::main]` makes an async function a plain one.
    let is_run = attributes(node).any(|it| it.text().contains("main") || it.text().ends_with("test]"));
    Some(Contract {
        parameters: is_fixed.then(|| parameters.collect()),
        result_type: without_spaces(result.map_or("", Node::text)),
        result_count: result.filter(|it| it.kind() == "tuple_type").map(|it| small(it.children().count())),
        visibility,
        is_async: node.child("function_modifiers").is_some_and(|it| it.has("async")) && !is_run,
        is_abstract: node.kind() == "function_signature_item" && is_of_trait,
        is_override: holder.get("trait").is_some(),
        wrappers: None,
    })
}

fn call(node: Node<'_>) -> DescribedCall {
    let Some(list) = node.get("arguments") else { return DescribedCall::default() };
    let (is_awaited, result) = result_use(node, true);
    let mut call = DescribedCall::exact(result);
    call.shape.is_awaited = is_awaited;
    call.shape.is_in_some_builds = [node].into_iter().chain(node.ancestors()).any(|it| build_condition(it).is_some());
    for argument in list.children() {
        call.push(match argument.kind() {
            "identifier" => Argument::Variable,
            "string_literal" if argument.text().starts_with('"') => Argument::Literal(Plain::Text),
            "integer_literal" if !argument.text().contains(['u', 'i', 'f']) => Argument::Literal(Plain::Integer),
            "boolean_literal" => Argument::Literal(Plain::Boolean),
            _ => Argument::Other,
        });
    }
    // A macro's arguments need not be Rust.
    if list.descendants().any(|it| matches!(it.kind(), "ERROR" | "attribute_item")) {
        call.shape.count = Count::Open;
    }
    call
}

/// The standard macros ask for traits that no future has.
fn is_compared_or_printed(value: Node<'_>) -> bool {
    let invocation = value.ancestors().take(5).find(|it| it.kind() == "macro_invocation");
    invocation.is_some_and(|it| {
        Name::of(it.text_of("macro")).is_among(PLAIN_MACROS)
            && it
                .child("token_tree")
                .is_some_and(|tokens| tokens.macro_arguments().any(|it| with_brackets(it) == value))
    })
}

/// Whether the value is awaited, and what is done with the outcome.
fn result_use(value: Node<'_>, follows_variables: bool) -> (bool, ResultUse) {
    let value = with_brackets(value);
    let parent = value.parent();
    let result = match parent.kind() {
        "await_expression" => return (true, result_use(parent, follows_variables).1),
        _ if is_compared_or_printed(value) => ResultUse::Operand,
        "expression_statement" if parent.text().ends_with(';') => ResultUse::Ignored,
        "return_expression" | "block" => ResultUse::Returned(None),
        "field_expression" if matches!(parent.text_of("field"), "boxed" | "fuse" | "instrument" | "then") => {
            ResultUse::Kept
        }
        "field_expression" | "try_expression" | "binary_expression" | "unary_expression" | "index_expression"
        | "if_expression" | "let_condition" | "for_expression" | "while_expression" => ResultUse::Operand,
        "let_declaration" => match parent.get("pattern") {
            Some(left) if left.kind() == "tuple_pattern" && !left.has("remaining_field_pattern") => {
                ResultUse::Unpacked(small(left.tokens().filter(|it| it.is_named() || it.kind() == "_").count()))
            }
            Some(left) if left.kind() == "identifier" && follows_variables => {
                return use_through_variable(parent, left, |it| result_use(it, false));
            }
            _ => ResultUse::Kept,
        },
        _ => ResultUse::Kept,
    };
    (false, result)
}
