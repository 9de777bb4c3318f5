//! Signatures and calls, for judging whether one fits the other.

use crate::contract::*;
use crate::extract::{Builder, Operand, Place};
use crate::facts::{ExprId, Space};
use crate::languages::shapes::{Numbers, Shapes, small, with_brackets};
use crate::syntax::Node;

pub(super) const SHAPES: Shapes = Shapes {
    contract,
    call,
    plain_type,
    plain_names: &[
        "string", "bool", "int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64",
        "float32", "float64",
    ],
    global_names: "any append cap clear close comparable complex copy delete imag len make max min new panic print \
        println real recover",
    has_fixed_types: true,
    numbers: Numbers::UntypedLiterals,
    ..Shapes::NONE
};

fn plain_type(written: &str) -> Option<Plain> {
    Some(match written {
        "string" => Plain::Text,
        "bool" => Plain::Boolean,
        "float32" | "float64" => Plain::Float,
        _ if written.starts_with("[]") => Plain::Sequence,
        _ => return SHAPES.plain_names.contains(&written).then_some(Plain::Integer),
    })
}

/// A package may be imported under any name, so that is left out of the type.
fn parameter(name: &str, of_type: Option<Node<'_>>) -> Parameter {
    let mut written = of_type.map_or("", Node::text).to_owned();
    for package in of_type.into_iter().flat_map(Node::descendants).filter(|it| it.kind() == "package_identifier") {
        written = written.replacen(&format!("{}.", package.text()), ".", 1);
    }
    let canonical = match written.as_str() {
        "byte" => "uint8",
        "rune" => "int32",
        other => other,
    };
    Parameter::new(name, canonical, plain_type)
}

fn parameters(list: Option<Node<'_>>) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    for declaration in list.into_iter().flat_map(Node::children) {
        let mut names: Vec<&str> = declaration.all("name").map(Node::text).collect();
        names.extend(names.is_empty().then_some(""));
        for name in names {
            let parameter = parameter(name, declaration.get("type"));
            parameters.push(match declaration.kind() {
                "variadic_parameter_declaration" => parameter.takes_the_rest(Passing::OtherPositions),
                _ => parameter,
            });
        }
    }
    parameters
}

fn results(function: Node<'_>) -> Vec<Parameter> {
    match function.get("result") {
        Some(single) if single.kind() != "parameter_list" => vec![parameter("", Some(single))],
        list => parameters(list),
    }
}

fn contract(place: Place<'_>) -> Option<Contract> {
    let is_exported = place.name?.text().starts_with(char::is_uppercase);
    let visibility = if is_exported { Visibility::Public } else { Visibility::Package };
    if place.node.get("parameters").is_none() {
        return Some(Contract { visibility, ..Contract::default() });
    }
    let results = results(place.node);
    Some(Contract {
        parameters: Some(parameters(place.node.get("parameters")).into()),
        result_type: results.iter().map(|it| it.written_type).collect(),
        result_count: Some(small(results.len())),
        visibility,
        is_abstract: place.node.kind() == "method_elem",
        ..Contract::default()
    })
}

fn call(node: Node<'_>) -> DescribedCall {
    let Some(list) = node.get("arguments") else { return DescribedCall::default() };
    let mut call = DescribedCall::exact(result_use(with_brackets(node)));
    call.shape.is_in_some_builds =
        node.root().first().is_some_and(|package| package.text_before().contains("//go:build"));
    for argument in list.children() {
        call.push(match argument.kind() {
            "identifier" => Argument::Variable,
            "interpreted_string_literal" | "raw_string_literal" => Argument::Literal(Plain::Text),
            "int_literal" => Argument::Literal(Plain::Integer),
            "true" | "false" => Argument::Literal(Plain::Boolean),
            _ => Argument::Other,
        });
    }
    if list.has("variadic_argument") {
        call.shape.count = Count::Open;
    } else if call.shape.positional == 1 && list.has("call_expression") {
        call.shape.count = Count::OneCall;
    }
    call
}

fn result_use(call: Node<'_>) -> ResultUse {
    let parent = call.parent();
    let is_alone = parent.children().nth(1).is_none();
    match parent.kind() {
        "expression_statement" | "go_statement" | "defer_statement" => ResultUse::Ignored,
        "argument_list" if is_alone => ResultUse::Unclear,
        "expression_list" if is_alone => {
            let statement = parent.parent();
            match statement.kind() {
                "return_statement" => {
                    let function = statement.ancestors().find(|it| it.get("parameters").is_some());
                    ResultUse::Returned(function.map(|it| small(results(it).len())))
                }
                "var_spec" => ResultUse::Unpacked(small(statement.all("name").count())),
                _ if parent.role() == "right" => ResultUse::Unpacked(small(statement.inside("left").count())),
                _ => ResultUse::Kept,
            }
        }
        _ => ResultUse::Kept,
    }
}

/// Notes the places, arguments aside, where a value has to be of a stated type, which may be an interface.
pub(super) fn conversions<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let may_be_object = |value: &Node<'t>| match value.kind() {
        "identifier" => value.text() != "err",
        kind => matches!(kind, "composite_literal" | "unary_expression" | "call_expression"),
    };
    match node.kind() {
        "var_spec" if node.get("type").is_some() => {
            let expected = b.instance(node.get("type"));
            node.inside("value").filter(may_be_object).for_each(|value| b.conversion(value, expected));
        }
        "return_statement" => {
            let values: Vec<Node<'t>> = node.first().into_iter().flat_map(Node::children).collect();
            let result = b.enclosing(|def| def.kind.is_callable()).map_or(ExprId::UNKNOWN, |it| b.def(it).result);
            for (position, value) in values.iter().enumerate().filter(|(_, value)| may_be_object(value)) {
                let expected = if values.len() == 1 { result } else { b.nth(result, position) };
                b.conversion(*value, expected);
            }
        }
        "assignment_statement" => {
            for (target, value) in node.inside("left").zip(node.inside("right")).filter(|it| may_be_object(&it.1)) {
                b.conversion(value, target.id());
            }
        }
        "composite_literal" => {
            for field in node.inside("body").filter(|it| it.kind() == "keyed_element") {
                if let Some(value) = field.inside("value").next().filter(may_be_object) {
                    let expected = b.access(node, field.text_of("key"), Space::ANY);
                    b.conversion(value, expected);
                }
            }
        }
        _ => {}
    }
}
