//! Types, methods, properties and variables.

use super::expressions::with_arity;
use super::{attributes, has_modifier, parameters_of};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, Flags, Reach, Space};
use crate::languages::scope_end;
use crate::name::Name;
use crate::syntax::Node;

const SCOPES: [&str; 9] = [
    "block",
    "arrow_expression_clause",
    "lambda_expression",
    "for_statement",
    "using_statement",
    "catch_clause",
    "switch_expression_arm",
    "constructor_declaration",
    "compilation_unit",
];

fn declare_type<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let name = with_arity(node.text_of("name"), node.within("type_parameter_list").count());
    b.member(b.current(), &name, Space::TYPE, node);
}

fn type_parameters<'t>(b: &mut Builder<'t>, def: DefId, node: Node<'t>) {
    let params = node.within("type_parameter_list").map(|param| {
        let name = param.text_of("name");
        let clauses = node.each("type_parameter_constraints_clause");
        let constraints = clauses.filter(|it| it.first().is_some_and(|it| it.text() == name)).flat_map(Node::children);
        let bound = b.union(constraints.filter_map(|it| it.get("type")));
        let bound = b.instance(bound);
        b.type_param(name, bound, node)
    });
    let params = params.collect();
    b.set_type_params(def, params);
}

pub(super) fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    declare_type(b, node);
    let flags = Flags::SYMBOL
        | Flags::INTERFACE.when(node.kind() == "interface_declaration")
        | Flags::PARTIAL.when(has_modifier(node, "partial"));
    let def = b.open(DefKind::Class, flags, Place::of(node));
    type_parameters(b, def, node);
    let bases = node.within("base_list").filter(|it| it.kind() != "argument_list");
    b.set_bases(
        def,
        bases.map(|base| base.get("type").filter(|_| base.has("argument_list")).unwrap_or(base).id()).collect(),
    );
    if let Some(list) = node.child("parameter_list") {
        for parameter in parameters_of(node) {
            let field = b.instance(parameter.get("type"));
            b.member(def, parameter.text_of("name"), Space::FIELD, field);
        }
        b.member_with_reach(def, Name::CONSTRUCTOR, Space::VALUE, list, Reach::Everywhere);
        let place = Place { name: node.get("name"), ..Place::of(list) };
        let constructor = b.open(DefKind::Method, Flags::SYMBOL | Flags::CONSTRUCTOR, place);
        parameters(b, constructor, node);
    }
}

pub(super) fn enum_member<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let own_type = b.add(Expr::Def(b.current()));
    let value = b.instance(own_type);
    b.member(b.current(), node.text_of("name"), Space::FIELD, value);
}

pub(super) fn delegate<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    declare_type(b, node);
    let def = b.open(DefKind::Alias, Flags::NONE, Place::of(node));
    type_parameters(b, def, node);
    b.def_mut(def).result = b.signature(parameters_of(node).map(|it| it.get("type")), node.get("type"));
}

fn body_of(node: Node<'_>) -> Option<Node<'_>> {
    node.get("body").or(node.get("accessors")).or(node.get("value"))
}

pub(super) fn method<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    super::routes::of_method(b, node);
    let is_constructor = node.kind() == "constructor_declaration" && !has_modifier(node, "static");
    let (written, member) = match node.kind() {
        _ if is_constructor => (node.text_of("name"), Name::CONSTRUCTOR),
        "indexer_declaration" => ("this[]", Name::INDEX),
        "method_declaration" | "local_function_statement" => (node.text_of("name"), Name::of(node.text_of("name"))),
        _ => (node.get("name").map_or("operator", Node::text), Name::of("")),
    };
    let is_local = node.kind() == "local_function_statement";
    if is_local {
        b.local_item(written, Space::VALUE, node, block_of(node).start()..block_of(node).end());
    } else {
        // `void ICart.Clear()` is reached through the interface alone.
        let space = if node.has("explicit_interface_specifier") { Space::NONE } else { Space::VALUE };
        b.member_with_reach(b.current(), member, space, node, Reach::Everywhere);
    }
    let is_test = |it: Node<'_>| matches!(it.text_of("name"), "Test" | "TestCase" | "TestMethod" | "Fact" | "Theory");
    let flags = Flags::SYMBOL
        | Flags::CONSTRUCTOR.when(is_constructor)
        | Flags::STATIC.when(has_modifier(node, "static"))
        | Flags::TEST.when(attributes(node).any(is_test));
    let kind = if is_local { DefKind::Function } else { DefKind::Method };
    let def = b.open_named(kind, flags, Place { body: body_of(node), ..Place::of(node) }, written);
    type_parameters(b, def, node);
    parameters(b, def, node);
    let own_receiver = node.inside("parameters").find(|&it| has_modifier(it, "this"));
    if let Some(receiver) = own_receiver.or(node.parent().parent().child("receiver_parameter")) {
        let value = b.instance(receiver.get("type"));
        b.def_mut(def).receiver = value;
        b.local(receiver.text_of("name"), Space::VALUE_OR_FIELD, value, node.start()..node.end());
    }
    b.def_mut(def).result = b.instance(node.get("returns").or(node.get("type")));
}

fn block_of(statement: Node<'_>) -> Node<'_> {
    statement.ancestors().find(|it| it.kind() != "global_statement").unwrap_or(statement)
}

pub(super) fn lambda<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let def = b.open(DefKind::Function, Flags::NONE, Place { body: node.last(), ..Place::anonymous(node) });
    parameters(b, def, node);
    b.returns(node.get("body"));
}

fn parameters<'t>(b: &mut Builder<'t>, def: DefId, node: Node<'t>) {
    let bare = node.get("parameters").filter(|it| it.kind() == "implicit_parameter");
    let mut types = Vec::new();
    let mut required = 0;
    let mut variadic = false;
    for parameter in parameters_of(node).chain(bare) {
        let value = match parameter.get("type") {
            Some(declared) => b.instance(declared),
            None => b.add(Expr::Parameter(def, types.len() as u32)),
        };
        let name = parameter.get("name").unwrap_or(parameter);
        b.local(name.text(), Space::VALUE_OR_FIELD, value, name.end()..b.place(def).node.end());
        variadic = parameter.has("params");
        required += usize::from(!variadic && !parameter.has("="));
        types.push(if variadic { b.index(value) } else { parameter.get("type").map(|_| value).id() });
    }
    b.set_params(def, types, required, variadic);
}

/// One with code in it is a method that is called by being read.
pub(super) fn property<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let value = b.instance(node.get("type"));
    let has_code = node.has("arrow_expression_clause") || node.inside("accessors").any(|it| it.get("body").is_some());
    if let Some(initial) = node.get("value") {
        b.expect(initial, value);
    }
    if !has_code {
        return b.member(b.current(), node.text_of("name"), Space::FIELD, value);
    }
    b.member(b.current(), node.text_of("name"), Space::FIELD, node);
    let def = b.open(DefKind::Method, Flags::SYMBOL | Flags::GETTER, Place { body: body_of(node), ..Place::of(node) });
    b.def_mut(def).result = value;
    b.local("value", Space::FIELD, value, node.start()..node.end());
}

pub(super) fn variable<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let declaration = if node.kind() == "variable_declarator" { node.parent() } else { node };
    let statement = if node.role() == "left" { node.parent() } else { node };
    let initial = node.behind("=");
    let value = match declaration.get("type").filter(|it| it.kind() != "implicit_type") {
        Some(declared) => b.instance(declared),
        None if statement.kind() == "foreach_statement" => {
            let enumerator = b.through(statement.get("right"), &["GetEnumerator"]);
            b.access(enumerator, "Current", Space::FIELD)
        }
        None if node.kind() == "recursive_pattern" => node.parent().get("expression").id(),
        None => b.expected_of(node).unwrap_or(initial.or(statement.get("right")).id()),
    };
    initial.into_iter().for_each(|initial| b.expect(initial, value));
    let visible = match statement.kind() {
        "foreach_statement" => statement.get("right").map_or(node.start(), Node::end)..statement.end(),
        _ => node.start()..scope_end(node, &SCOPES),
    };
    for (position, part) in
        node.within("parenthesized_variable_designation").chain(node.within("tuple_pattern")).enumerate()
    {
        let value = b.nth(value, position);
        b.local(part.text(), Space::VALUE_OR_FIELD, value, visible.clone());
    }
    let Some(name) = node.get("name").or(node.get("left")).filter(|it| it.is_leaf()) else { return };
    if declaration.parent().kind().ends_with("field_declaration") {
        b.member(b.current(), name.text(), Space::FIELD, value);
    } else {
        b.local(name.text(), Space::VALUE_OR_FIELD, value, visible);
    }
}
