//! Signatures and calls, for judging whether one fits the other.

use super::last_name;
use crate::contract::*;
use crate::extract::Place;
use crate::languages::shapes::{Shapes, small, use_through_variable, with_brackets};
use crate::syntax::Node;

pub(super) const SHAPES: Shapes = Shapes {
    contract,
    call,
    plain_type,
    plain_names: &["str", "int", "float", "bool"],
    plain_values: &[
        (Plain::Text, "repr join format lower upper strip lstrip rstrip decode __slice__"),
        (Plain::Integer, "integer len"),
        (Plain::Boolean, "true false comparison_operator not_operator isinstance startswith endswith"),
        (Plain::Sequence, "bytes encode"),
    ],
    global_names: "abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr compile complex \
        delattr dict dir divmod enumerate eval exec filter float format frozenset getattr hasattr hash help hex id \
        input int isinstance issubclass iter len list map max min next object oct open ord pow print property range \
        repr reversed round set setattr slice sorted str sum tuple type vars zip ConnectionError ExceptionGroup \
        FileNotFoundError ModuleNotFoundError PermissionError RecursionError TimeoutError",
    universal_members: "__init__ __new__ __eq__ __ne__ __hash__ __repr__ __str__ __setattr__ __init_subclass__",
    has_lazy_futures: true,
    has_named_arguments: true,
    ..Shapes::NONE
};

/// These leave the parameters as they are written.
const TRANSPARENT_DECORATORS: [&str; 10] = [
    "staticmethod",
    "classmethod",
    "abstractmethod",
    "override",
    "overload",
    "final",
    "cache",
    "lru_cache",
    "deprecated",
    "dataclass",
];

/// Built-in functions that work on their arguments at once.
const CONSUMERS: [&str; 15] = [
    "all",
    "any",
    "dict",
    "enumerate",
    "float",
    "int",
    "len",
    "list",
    "max",
    "min",
    "set",
    "sorted",
    "sum",
    "tuple",
    "zip",
];

fn plain_type(written: &str) -> Option<Plain> {
    Some(match written {
        "str" => Plain::Text,
        "int" => Plain::Integer,
        "float" => Plain::Float,
        "bool" => Plain::Boolean,
        "bytes" | "list" => Plain::Sequence,
        _ if ["list[", "List["].iter().any(|it| written.starts_with(it)) && !written.contains('|') => Plain::Sequence,
        _ => return None,
    })
}

fn contract(place: Place<'_>) -> Option<Contract> {
    let node = place.node;
    let decorators: Vec<Node<'_>> =
        place.outer.children().filter(|it| it.kind() == "decorator").filter_map(Node::first).collect();
    let has = |name: &str| decorators.iter().any(|&it| last_name(it) == name);
    let mut wrappers = decorators.iter().filter(|&&it| !TRANSPARENT_DECORATORS.contains(&last_name(it))).peekable();
    let wrappers = wrappers.peek().is_some().then(|| wrappers.map(|it| without_spaces(it.text())).collect());
    match node.kind() {
        "class_definition" => {
            let is_plain_dataclass = decorators.iter().any(|it| it.text().ends_with("dataclass"));
            let parameters = match node.inside("superclasses").next() {
                None if is_plain_dataclass => dataclass_fields(node),
                None if decorators.is_empty() && !node.text_of("body").contains("__new__") => Some(Box::default()),
                _ => None,
            };
            Some(Contract { parameters, wrappers, ..Contract::default() })
        }
        "function_definition" => {
            let holder = node.ancestors().find(|it| matches!(it.kind(), "class_definition" | "function_definition"));
            let is_method = holder.is_some_and(|it| it.kind() == "class_definition") && !has("staticmethod");
            let has_receiver = is_method || decorators.iter().copied().any(super::frameworks::binds_task);
            let body = node.text_of("body");
            Some(Contract {
                parameters: Some(parameters(node, has_receiver).into()),
                result_type: without_spaces(node.text_of("return_type")),
                result_count: returned_result_count(node).or_else(|| declared_result_count(node)),
                // An async generator is iterated, and not awaited.
                is_async: node.has("async") && !body.contains("yield"),
                is_abstract: has("abstractmethod"),
                wrappers,
                ..Contract::default()
            })
        }
        _ => None,
    }
}

fn parameters(function: Node<'_>, mut has_receiver: bool) -> Vec<Parameter> {
    let mut parameters: Vec<Parameter> = Vec::new();
    let mut passing = Passing::Either;
    for node in function.inside("parameters") {
        let target = if node.kind() == "typed_parameter" { node.first() } else { node.get("name") }.unwrap_or(node);
        let parameter = Parameter::new(target.text().trim_start_matches('*'), node.text_of("type"), plain_type);
        match target.kind() {
            "positional_separator" => parameters.iter_mut().for_each(|it| it.passing = Passing::Position),
            "keyword_separator" => passing = Passing::Keyword,
            "list_splat_pattern" => {
                parameters.push(parameter.takes_the_rest(Passing::OtherPositions));
                passing = Passing::Keyword;
            }
            "dictionary_splat_pattern" => parameters.push(parameter.takes_the_rest(Passing::OtherKeywords)),
            _ if has_receiver => {}
            _ => parameters.push(Parameter { passing, is_required: node.get("value").is_none(), ..parameter }),
        }
        has_receiver = false;
    }
    parameters
}

fn dataclass_fields(class: Node<'_>) -> Option<Box<[Parameter]>> {
    let assignments = class.inside("body").filter_map(Node::first).filter(|it| it.kind() == "assignment");
    let fields = assignments.filter(|it| it.get("type").is_some() && !it.text_of("type").contains("ClassVar"));
    let parameter = |field: Node<'_>| {
        if ["KW_ONLY", "kw_only", "init="].iter().any(|option| field.text().contains(option)) {
            return None;
        }
        let has_default =
            field.get("right").is_some_and(|it| last_name(it) != "field" || it.text().contains("default"));
        let parameter = Parameter::new(field.text_of("left"), field.text_of("type"), plain_type);
        Some(Parameter { passing: Passing::Either, is_required: !has_default, ..parameter })
    };
    fields.map(parameter).collect()
}

/// The length of the tuple that it declares.
fn declared_result_count(function: Node<'_>) -> Option<u8> {
    let declared = function.get("return_type")?.first()?;
    let items: Vec<Node<'_>> = match declared.kind() {
        "generic_type" => declared.within("type_parameter").collect(),
        _ => declared.all("subscript").collect(),
    };
    let is_open = |item: &Node<'_>| ["...", "*", "()", "Unpack"].iter().any(|it| item.text().starts_with(it));
    let is_tuple = !items.is_empty() && last_name(declared.first()?).eq_ignore_ascii_case("tuple");
    (is_tuple && !items.iter().any(is_open)).then(|| small(items.len()))
}

/// The length of the tuple that every `return` gives.
fn returned_result_count(function: Node<'_>) -> Option<u8> {
    let body = function.get("body")?;
    let length = |statement: Node<'_>| {
        let tuple = statement.first().filter(|it| matches!(it.kind(), "expression_list" | "tuple"))?;
        (!tuple.has("list_splat")).then(|| small(tuple.children().count()))
    };
    let last = length(body.last().filter(|it| it.kind() == "return_statement")?)?;
    let mut returns = body.descendants().filter(|it| matches!(it.kind(), "return_statement" | "yield"));
    returns.all(|it| length(it) == Some(last)).then_some(last)
}

fn argument(node: Node<'_>) -> Argument {
    match node.kind() {
        "identifier" => Argument::Variable,
        "string" if !node.text().starts_with(['b', 'B']) => Argument::Literal(Plain::Text),
        "integer" => Argument::Literal(Plain::Integer),
        "float" => Argument::Literal(Plain::Float),
        // `True` passes for a number too, so it tells little.
        _ => Argument::Other,
    }
}

fn call(node: Node<'_>) -> DescribedCall {
    if node.kind() == "decorator" {
        let mut call = DescribedCall::exact(ResultUse::Unclear);
        call.push(Argument::Other);
        return call;
    }
    let Some(list) = node.get("arguments") else { return DescribedCall::default() };
    let (is_awaited, result) = result_use(node, true);
    let mut call = DescribedCall::exact(result);
    call.shape.is_awaited = is_awaited;
    if list.kind() == "generator_expression" {
        call.push(Argument::Other);
        return call;
    }
    for item in list.children() {
        match item.kind() {
            "keyword_argument" => {
                call.push_keyword(item.text_of("name"), item.get("value").map(argument).unwrap_or_default());
            }
            "list_splat" | "dictionary_splat" => call.shape.count = Count::Open,
            _ => call.push(argument(item)),
        }
    }
    if is_expected_to_fail(node) {
        call.shape.count = Count::Open;
    }
    call
}

/// `with pytest.raises(TypeError):` tests the very mistake.
fn is_expected_to_fail(call: Node<'_>) -> bool {
    let statement = call.parent().parent().parent();
    statement.kind() == "with_statement" && statement.first().is_some_and(|it| it.text().contains("TypeError"))
}

/// Whether the value is awaited, and what is done with the outcome.
fn result_use(value: Node<'_>, follows_variables: bool) -> (bool, ResultUse) {
    let value = with_brackets(value);
    let parent = value.parent();
    let result = match parent.kind() {
        "await" => return (true, result_use(parent, follows_variables).1),
        "expression_statement" => ResultUse::Ignored,
        "return_statement" => ResultUse::Returned(None),
        "attribute" | "binary_operator" | "unary_operator" | "not_operator" | "interpolation" => ResultUse::Operand,
        "augmented_assignment" | "list_splat" | "dictionary_splat" => ResultUse::Operand,
        "comparison_operator" if !parent.has("is") && !parent.has("is not") => ResultUse::Operand,
        "subscript" if value.role() == "value" => ResultUse::Operand,
        "for_statement" | "for_in_clause" if !parent.has("async") => ResultUse::Operand,
        "argument_list" if CONSUMERS.contains(&parent.parent().text_of("function")) => ResultUse::Operand,
        _ if value.role() == "condition" => ResultUse::Operand,
        "assignment" if value.role() == "right" => match parent.get("left") {
            Some(left) if left.kind().contains("pattern") && !left.has("list_splat_pattern") => {
                ResultUse::Unpacked(small(left.children().count()))
            }
            Some(left) if left.kind() == "identifier" && follows_variables => {
                return use_through_variable(parent.parent(), left, |it| result_use(it, false));
            }
            _ => ResultUse::Kept,
        },
        _ => ResultUse::Kept,
    };
    (false, result)
}
