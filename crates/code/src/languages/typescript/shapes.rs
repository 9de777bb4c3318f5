//! Signatures and calls, for judging whether one fits the other.

use crate::contract::*;
use crate::extract::Place;
use crate::languages::shapes::{Shapes, small, use_through_variable, with_brackets};
use crate::syntax::Node;

pub(super) const SHAPES: Shapes = Shapes {
    contract,
    call,
    plain_type,
    plain_names: &["string", "number", "boolean"],
    plain_values: &[
        (Plain::Text, "String join stringify toString trim toLowerCase toUpperCase"),
        (Plain::Float, "Infinity NaN Number abs ceil floor indexOf length max min now parseFloat parseInt round"),
    ],
    global_names: "AbortController AggregateError Blob CustomEvent Error Event EventTarget File FormData Headers Map \
        Promise Request Response Set TextDecoder TextEncoder URL URLSearchParams WeakMap WebSocket afterEach alert \
        atob beforeEach btoa clearInterval clearTimeout close confirm describe expect fetch isFinite isNaN it open \
        parseFloat parseInt print prompt queueMicrotask requestAnimationFrame setImmediate setInterval setTimeout \
        stop structuredClone test",
    universal_members: "toString toLocaleString valueOf hasOwnProperty",
    ..Shapes::NONE
};

fn plain_type(written: &str) -> Option<Plain> {
    Some(match written {
        "string" => Plain::Text,
        "number" => Plain::Float,
        "boolean" => Plain::Boolean,
        _ if written.strip_suffix("[]").is_some_and(|it| it.chars().all(char::is_alphanumeric)) => Plain::Sequence,
        _ => return None,
    })
}

fn type_in<'t>(node: Node<'t>, role: &str) -> &'t str {
    node.inside(role).next().map_or("", Node::text)
}

fn contract(place: Place<'_>) -> Option<Contract> {
    let node = place.node;
    match node.kind() {
        "interface_declaration" | "type_alias_declaration" | "object_type" => {
            let body = place.body.unwrap_or(node);
            Some(Contract { parameters: fields(body), is_abstract: true, ..Contract::default() })
        }
        "class_declaration" | "abstract_class_declaration" | "class" => {
            let has_base = node.child("class_heritage").is_some_and(|it| it.has("extends_clause"));
            Some(Contract {
                parameters: (!has_base).then(Box::default),
                is_abstract: node.has("abstract") || node.parent().kind() == "ambient_declaration",
                ..Contract::default()
            })
        }
        _ if node.get("parameters").or(node.get("parameter")).is_some() && place.name.is_some() => {
            Some(function(place))
        }
        _ if super::is_function(node) && node.parent().kind() == "export_statement" => Some(function(place)),
        _ => None,
    }
}

fn function(place: Place<'_>) -> Contract {
    let node = place.node;
    // `private total = () => …` has its modifiers and its type on the field.
    let holder = place.name.map_or(node, Node::parent);
    let result = node.inside("return_type").next();
    let is_promised = result.is_some_and(|it| it.text_of("name") == "Promise");
    let awaited = if is_promised { result.and_then(|it| it.inside("type_arguments").next()) } else { result };
    let tuple = awaited.filter(|it| it.kind() == "tuple_type" && !it.text().contains("..."));
    let call = node.parent().parent();
    let maker = call.get("function").filter(|_| super::frameworks::function_behind(call) == Some(node));
    let is_signature = matches!(node.kind(), "abstract_method_signature" | "method_signature");
    Contract {
        parameters: Some(parameters(node)),
        result_type: without_spaces(awaited.map_or("", Node::text)),
        result_count: tuple.map(|it| small(it.children().count())),
        visibility: match holder.child("accessibility_modifier").map(Node::text) {
            Some("private") => Visibility::Class,
            Some("protected") => Visibility::Subclasses,
            _ => Visibility::Public,
        },
        is_async: is_promised || node.has("async") && !node.has("*"),
        is_abstract: is_signature && !node.has("?") && (node.has("abstract") || node.parent().kind() != "class_body"),
        is_override: holder.has("override_modifier"),
        wrappers: maker.or(holder.get("type").filter(|_| holder != node)).map(|it| without_spaces(it.text())),
    }
}

fn parameters(function: Node<'_>) -> Box<[Parameter]> {
    let parameter = |node: Node<'_>| {
        let pattern = node.get("pattern").unwrap_or(node);
        let name = if pattern.kind() == "identifier" { pattern.text() } else { "" };
        let parameter = Parameter::new(name, type_in(node, "type"), plain_type);
        let is_optional = node.kind() == "optional_parameter" || node.get("value").is_some();
        match pattern.kind() {
            "this" => None,
            // Its type is that of the whole list.
            "rest_pattern" => Some(Parameter { plain_type: None, ..parameter.takes_the_rest(Passing::OtherPositions) }),
            _ => Some(Parameter { is_required: !is_optional && !type_in(node, "type").ends_with("void"), ..parameter }),
        }
    };
    let mut parameters: Vec<Parameter> =
        function.inside("parameters").chain(function.get("parameter")).filter_map(parameter).collect();
    // A default before a required parameter cannot be left out.
    let required = parameters.iter().rposition(|it| it.is_required).map_or(0, |last| last + 1);
    parameters[..required].iter_mut().for_each(|it| it.is_required = true);
    parameters.into()
}

fn fields(body: Node<'_>) -> Option<Box<[Parameter]>> {
    let field = |node: Node<'_>| {
        let field = Parameter::new(node.get("name").map_or("", Node::unquoted), type_in(node, "type"), plain_type);
        match node.kind() {
            "property_signature" | "method_signature" => {
                Parameter { passing: Passing::Keyword, is_required: !node.has("?"), ..field }
            }
            _ => field.takes_the_rest(Passing::OtherKeywords),
        }
    };
    matches!(body.kind(), "interface_body" | "object_type").then(|| body.children().map(field).collect())
}

fn argument(node: Node<'_>) -> Argument {
    match node.kind() {
        "identifier" => Argument::Variable,
        "string" | "template_string" => Argument::Literal(Plain::Text),
        "number" => Argument::Literal(Plain::Float),
        "true" | "false" => Argument::Literal(Plain::Boolean),
        _ => Argument::Other,
    }
}

fn call(node: Node<'_>) -> DescribedCall {
    if node.kind().starts_with("jsx") {
        return element(node);
    }
    let list = node.get("arguments");
    if list.map_or(node.kind() != "new_expression", |it| it.kind() != "arguments") || is_excused(node) {
        return DescribedCall::default();
    }
    let (is_awaited, result) = result_use(node, true);
    let mut call = DescribedCall::exact(result);
    call.shape.is_awaited = is_awaited;
    for item in list.into_iter().flat_map(Node::children) {
        let is_plain_key = |entry: Node<'_>| entry.kind() != "spread_element" && !entry.has("computed_property_name");
        if item.kind() == "spread_element" {
            call.shape.count = Count::Open;
        } else if item.kind() == "object" && call.keywords.is_empty() && item.children().all(is_plain_key) {
            for entry in item.children() {
                let key = entry.get("key").or(entry.get("name")).unwrap_or(entry);
                call.push_keyword(key.unquoted(), entry.get("value").map(argument).unwrap_or_default());
            }
            call.push(Argument::Object);
        } else {
            call.push(argument(item));
        }
    }
    call
}

/// The compiler has been told to pass over the line.
fn is_excused(call: Node<'_>) -> bool {
    let above = call.line_above();
    above.contains("@ts-expect-error") || above.contains("@ts-ignore")
}

fn element(node: Node<'_>) -> DescribedCall {
    let mut call = DescribedCall::exact(ResultUse::Ignored);
    call.shape.count = Count::Element;
    if node.all("attribute").any(|it| it.kind() != "jsx_attribute") || is_excused(node) {
        call.push(Argument::Other);
        return call;
    }
    call.push(Argument::Object);
    for attribute in node.all("attribute") {
        let name = attribute.first().map_or("", Node::text);
        let value = attribute.children().nth(1);
        let value = value.and_then(|it| if it.kind() == "jsx_expression" { it.first() } else { Some(it) });
        if !matches!(name, "key" | "ref") && !name.contains('-') {
            call.push_keyword(name, value.map(argument).unwrap_or_default());
        }
    }
    if node.kind() == "jsx_opening_element" && node.parent().children().count() > 2 {
        call.push_keyword("children", Argument::Other);
    }
    call
}

/// Whether the value is awaited, and what is done with the outcome.
fn result_use(value: Node<'_>, follows_variables: bool) -> (bool, ResultUse) {
    let value = with_brackets(value);
    let parent = value.parent();
    let result = match parent.kind() {
        "await_expression" => return (true, result_use(parent, follows_variables).1),
        "non_null_expression" => return result_use(parent, follows_variables),
        "member_expression" if matches!(parent.text_of("property"), "then" | "catch" | "finally") => {
            return (true, ResultUse::Kept);
        }
        "expression_statement" => ResultUse::Ignored,
        "unary_expression" if parent.has("void") => ResultUse::Ignored,
        "return_statement" | "arrow_function" => ResultUse::Returned(None),
        "member_expression" | "subscript_expression" if value.role() == "object" => ResultUse::Operand,
        "call_expression" if value.role() == "function" => ResultUse::Operand,
        "binary_expression" if matches!(parent.text_of("operator"), "-" | "*" | "/" | "<" | ">" | "<=" | ">=") => {
            ResultUse::Operand
        }
        "for_in_statement" if !parent.has("await") => ResultUse::Operand,
        "if_statement" | "ternary_expression" if value.role() == "condition" => ResultUse::Operand,
        "variable_declarator" => match parent.get("name") {
            Some(left) if left.kind() == "array_pattern" && !left.has("rest_pattern") => {
                ResultUse::Unpacked(small(left.children().count()))
            }
            Some(left) if left.kind() != "identifier" => ResultUse::Operand,
            Some(left) if follows_variables => {
                return use_through_variable(parent.parent(), left, |it| result_use(it, false));
            }
            _ => ResultUse::Kept,
        },
        _ => ResultUse::Kept,
    };
    (false, result)
}
