//! Classes, methods and variables. Types, methods and variables each have their own names.

use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::languages::scope_end;
use crate::name::Name;
use crate::syntax::Node;

const SCOPES: [&str; 9] = [
    "block",
    "constructor_body",
    "for_statement",
    "enhanced_for_statement",
    "catch_clause",
    "try_with_resources_statement",
    "switch_block",
    "switch_rule",
    "lambda_expression",
];

fn has_modifier(node: Node<'_>, test: impl Fn(Node<'_>) -> bool) -> bool {
    node.child("modifiers").is_some_and(|modifiers| modifiers.tokens().any(test))
}

fn type_parameters<'t>(b: &mut Builder<'t>, def: DefId, node: Node<'t>) {
    let params = node.inside("type_parameters").map(|param| {
        let bound = b.union(param.child("type_bound").into_iter().flat_map(Node::children));
        let bound = b.instance(bound);
        b.type_param(param.child("type_identifier").map_or("", Node::text), bound, node)
    });
    let params = params.collect();
    b.set_type_params(def, params);
}

pub(super) fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match b.def(b.current()).kind.is_callable() {
        true => b.local_item(node.text_of("name"), Space::TYPE, node, node.start()..node.parent().end()),
        false => b.member(b.current(), node.text_of("name"), Space::TYPE, node),
    }
    let is_interface = node.kind() == "interface_declaration";
    let def = b.open(DefKind::Class, Flags::SYMBOL | Flags::INTERFACE.when(is_interface), Place::of(node));
    type_parameters(b, def, node);
    let interfaces = node.get("interfaces").or(node.child("extends_interfaces")).and_then(Node::first);
    let mut bases: Vec<ExprId> =
        node.inside("superclass").chain(interfaces.into_iter().flat_map(Node::children)).map(Operand::id).collect();
    if node.kind() == "enum_declaration" {
        bases.push(b.builtin("Enum", [node]));
    }
    b.set_bases(def, bases);
    for component in node.inside("parameters") {
        let field = b.instance(component.get("type"));
        let accessor = b.signature::<ExprId>([], component.get("type"));
        b.member(def, component.text_of("name"), Space::FIELD, field);
        if !node
            .inside("body")
            .any(|it| it.kind() == "method_declaration" && it.text_of("name") == component.text_of("name"))
        {
            b.member(def, component.text_of("name"), Space::VALUE, accessor);
        }
    }
    // A lambda stands for an interface's one abstract method.
    let mut abstract_methods =
        node.inside("body").filter(|it| it.kind() == "method_declaration" && it.get("body").is_none());
    if let (true, Some(only), None) = (is_interface, abstract_methods.next(), abstract_methods.next()) {
        b.member_with_reach(def, Name::CALL, Space::ANY, only, Reach::Everywhere);
    }
}

pub(super) fn anonymous_class<'t>(b: &mut Builder<'t>, body: Node<'t>) {
    let base = match body.parent().kind() {
        "object_creation_expression" => body.parent().get("type").id(),
        "enum_constant" => b.add(Expr::Def(b.current())),
        _ => return,
    };
    let def = b.open(DefKind::Class, Flags::NONE, Place { body: Some(body), ..Place::anonymous(body) });
    b.set_bases(def, vec![base]);
}

pub(super) fn enum_constant<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let own_type = b.add(Expr::Def(b.current()));
    b.construct(node, own_type, node.inside("arguments"));
    b.member(b.current(), node.text_of("name"), Space::FIELD, node);
    if let Some(name) = node.get("name").filter(|_| node.get("arguments").is_some()) {
        b.indirect_call_site(name, node);
    }
}

/// The declared type of a variable or parameter, with any brackets after its name.
fn declared<'t>(b: &mut Builder<'t>, of_type: Option<Node<'t>>, declarator: Node<'t>) -> ExprId {
    let of_type =
        if declarator.get("dimensions").is_some() { b.builtin("__Sequence", [of_type]) } else { of_type.id() };
    b.instance(of_type)
}

pub(super) fn method<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    super::routes::find(b, node);
    let is_constructor = node.kind().contains("constructor");
    let name = if is_constructor { Name::CONSTRUCTOR } else { Name::of(node.text_of("name")) };
    b.member_with_reach(b.current(), name, Space::VALUE, node, Reach::Everywhere);
    let flags = Flags::SYMBOL
        | Flags::CONSTRUCTOR.when(is_constructor)
        | Flags::STATIC.when(has_modifier(node, |it| it.kind() == "static"))
        | Flags::TEST.when(has_modifier(node, |it| it.text_of("name").ends_with("Test")));
    let def = b.open(DefKind::Method, flags, Place::of(node));
    type_parameters(b, def, node);
    parameters(b, def, node.inside("parameters").collect());
    b.def_mut(def).result = declared(b, node.get("type"), node);
}

fn parameters<'t>(b: &mut Builder<'t>, def: DefId, list: Vec<Node<'t>>) {
    let mut types = Vec::new();
    let mut variadic = false;
    for parameter in list.into_iter().filter(|it| it.kind() != "receiver_parameter") {
        variadic = parameter.kind() == "spread_parameter";
        let of_type =
            if variadic { parameter.children().find(|it| it.kind() != "modifiers") } else { parameter.get("type") };
        let value = match parameter.kind() {
            "identifier" => b.add(Expr::Parameter(def, types.len() as u32)),
            _ => declared(b, of_type, parameter),
        };
        types.push(if parameter.kind() == "identifier" { ExprId::UNKNOWN } else { value });
        let named = parameter.child("variable_declarator").unwrap_or(parameter);
        let value = if variadic { b.container("__Sequence", &[value]) } else { value };
        b.local(named.get("name").unwrap_or(named).text(), Space::FIELD, value, b.place(def).body_range());
    }
    let required = types.len() - usize::from(variadic);
    b.set_params(def, types, required, variadic);
}

pub(super) fn lambda<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let def = b.open(DefKind::Function, Flags::NONE, Place::anonymous(node));
    let single = node.get("parameters").filter(|it| it.kind() == "identifier");
    parameters(b, def, node.inside("parameters").chain(single).collect());
    b.returns(node.get("body"));
}

pub(super) fn variable<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let (of_type, name) = match node.kind() {
        "variable_declarator" if node.parent().kind() == "spread_parameter" => return,
        "variable_declarator" => (node.parent().get("type"), node.get("name")),
        "catch_formal_parameter" => (node.child("catch_type").and_then(Node::first), node.get("name")),
        "type_pattern" => (node.first(), node.last()),
        _ => (node.get("type"), node.get("name")),
    };
    let (Some(name), initial) = (name, node.get("value")) else { return };
    let is_loop = node.kind() == "enhanced_for_statement";
    let value = match of_type.map(Node::text) {
        Some("var") if is_loop => b.through(initial, &["iterator", "next"]),
        Some("var") => initial.id(),
        _ => declared(b, of_type, node),
    };
    if let Some(lambda) = initial.filter(|it| it.kind() == "lambda_expression") {
        b.expect(lambda, value);
    }
    if matches!(node.parent().kind(), "field_declaration" | "constant_declaration") {
        b.member(b.current(), name.text(), Space::FIELD, value);
    } else {
        let range = if is_loop {
            initial.map_or(name.end(), Node::end)..node.end()
        } else {
            name.end()..scope_end(node, &SCOPES)
        };
        b.local(name.text(), Space::FIELD, value, range);
    }
}

/// `x instanceof Circle circle`
pub(super) fn pattern_variable<'t>(b: &mut Builder<'t>, test: Node<'t>) {
    if let Some(name) = test.get("name") {
        let value = b.instance(test.get("right"));
        b.local(name.text(), Space::FIELD, value, name.end()..scope_end(test, &SCOPES));
    }
}
