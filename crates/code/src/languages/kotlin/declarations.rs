//! Classes, functions and lambdas. A companion's members are taken for static members of its class.

use super::variables::{bind_local, bind_pattern, declare_property};
use super::{declared_type, default_of, has_modifier, is_vararg, name_of, parameters_of};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;

fn declare<'t>(b: &mut Builder<'t>, name: &str, space: Space, node: Node<'t>) {
    if node.parent().kind() == "statements" {
        return b.local_item(name, space, node, node.start()..node.parent().end());
    }
    let is_private = b.current() == DefId::FILE && has_modifier(node, "private");
    let reach = if is_private { Reach::ThisFile } else { Reach::Everywhere };
    b.member_with_reach(b.current(), Name::of(name), space, node, reach);
}

fn type_parameters<'t>(b: &mut Builder<'t>, def: DefId, node: Node<'t>) {
    let params = node.within("type_parameters").map(|param| {
        let name = param.child("type_identifier").map_or("", Node::text);
        let constraints = node.within("type_constraints").filter(|it| it.first().is_some_and(|it| it.text() == name));
        let bound = b.instance(std::iter::once(param).chain(constraints).find_map(declared_type));
        b.type_param(name, bound, node)
    });
    let params = params.collect();
    b.set_type_params(def, params);
}

/// Binds `this`, and `this@label`, throughout a node.
fn bind_this<'t>(b: &mut Builder<'t>, label: &str, value: ExprId, within: Node<'t>) {
    b.local("this", Space::FIELD, value, within.start()..within.end());
    b.local(&format!("this@{label}"), Space::FIELD, value, within.start()..within.end());
}

/// The type in `Base(argument)`, `Interface` or `Interface by delegate`.
pub(super) fn supertype(specifier: Node<'_>) -> Option<Node<'_>> {
    specifier.first().map(|it| it.child("user_type").filter(|_| !it.kind().ends_with("_type")).unwrap_or(it))
}

pub(super) fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let name = node.child("type_identifier");
    let body = node.child("class_body").or(node.child("enum_class_body"));
    name.into_iter().for_each(|name| declare(b, name_of(name), Space::TYPE, node));
    let flags = Flags::SYMBOL | Flags::INTERFACE.when(node.has("interface"));
    let def = b.open(DefKind::Class, flags, Place { name, body, ..Place::of(node) });
    type_parameters(b, def, node);
    let mut bases: Vec<ExprId> = node.each("delegation_specifier").map(|it| supertype(it).id()).collect();
    let own_type = b.add(Expr::Def(def));
    bases.extend(node.has("enum").then(|| b.builtin("Enum", [own_type])));
    b.set_bases(def, bases);
    let this = b.add(Expr::This(def));
    bind_this(b, name.map_or("", Node::text), this, body.unwrap_or(node));
    match node.kind() {
        "object_literal" => b.set(node, Expr::Instance(own_type)),
        "object_declaration" => b.member(def, "INSTANCE", Space::FIELD, own_type),
        _ if has_modifier(node, "data") => {
            let copy = b.signature::<ExprId>([], own_type);
            b.member(def, "copy", Space::VALUE, copy);
        }
        // A lambda stands for a `fun interface`'s one abstract method.
        _ if node.has("fun") => {
            let mut functions = body.into_iter().flat_map(|it| it.each("function_declaration"));
            let only = functions.find(|it| !it.has("function_body"));
            b.member_with_reach(def, Name::CALL, Space::ANY, only, Reach::Everywhere);
        }
        _ => {}
    }
}

pub(super) fn companion<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let own_type = b.add(Expr::Def(b.current()));
    b.member(b.current(), node.child("type_identifier").map_or("Companion", Node::text), Space::TYPE, own_type);
}

pub(super) fn enum_entry<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(name) = node.child("simple_identifier") else { return };
    let own_type = b.add(Expr::Def(b.current()));
    b.construct(node, own_type, node.within("value_arguments").filter_map(Node::last));
    b.member(b.current(), name.text(), Space::FIELD, node);
    if node.has("value_arguments") {
        b.implied_call_site(name, name.text(), node.id());
    }
    if let Some(body) = node.child("class_body") {
        let def = b.open(DefKind::Class, Flags::NONE, Place { body: Some(body), ..Place::anonymous(body) });
        b.set_bases(def, vec![own_type]);
    }
}

pub(super) fn alias<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let name = node.child("type_identifier");
    declare(b, name.map_or("", name_of), Space::TYPE, node);
    let def = b.open(DefKind::Alias, Flags::SYMBOL, Place { name, body: node.last(), ..Place::of(node) });
    type_parameters(b, def, node);
    b.def_mut(def).result = b.instance(node.last());
}

fn set_receiver<'t>(b: &mut Builder<'t>, def: DefId, receiver: Option<Node<'t>>) {
    if receiver.is_some() {
        let value = b.instance(receiver);
        b.def_mut(def).receiver = value;
        let label = b.def(def).name.clone();
        bind_this(b, &label, value, b.place(def).node);
    }
}

pub(super) fn function<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    super::routes::of_function(b, node);
    let holder = b.current();
    let is_constructor = node.kind().ends_with("constructor");
    let name = node.child("simple_identifier");
    let written = if is_constructor { b.def(holder).name.clone() } else { name.map_or("", name_of).into() };
    if is_constructor {
        b.member_with_reach(holder, Name::CONSTRUCTOR, Space::VALUE, node, Reach::Everywhere);
    } else if name.is_some() {
        declare(b, &written, Space::VALUE, node);
    }
    let operator = [("get", Name::INDEX), ("invoke", Name::CALL)].into_iter().find(|(word, _)| *word == &*written);
    if let Some((_, name)) = operator.filter(|_| has_modifier(node, "operator") || has_modifier(node, "override")) {
        b.member_with_reach(holder, name, Space::VALUE, node, Reach::Everywhere);
    }
    let is_test = |it: Node<'_>| it.kind() == "annotation" && it.text().ends_with("Test");
    let flags = Flags::SYMBOL
        | Flags::CONSTRUCTOR.when(is_constructor)
        | Flags::STATIC.when(matches!(node.parent().parent().kind(), "companion_object" | "object_declaration"))
        | Flags::TEST.when(node.within("modifiers").any(is_test));
    let is_method = b.def(holder).kind == DefKind::Class && node.parent().kind() != "statements";
    let body = node.child("function_body").or(node.child("constructor_delegation_call")).or(node.child("statements"));
    let place = Place { name, body, ..Place::of(node) };
    let def = b.open_named(if is_method { DefKind::Method } else { DefKind::Function }, flags, place, &written);
    type_parameters(b, def, node);
    set_receiver(b, def, node.get("receiver"));
    parameters(b, def, node);
    b.def_mut(def).result = b.instance(declared_type(node));
}

fn parameters<'t>(b: &mut Builder<'t>, def: DefId, function: Node<'t>) {
    let mut types = Vec::new();
    for parameter in parameters_of(function) {
        let Some(name) = parameter.child("simple_identifier") else { continue };
        let declared = b.instance(declared_type(parameter));
        let value = if is_vararg(parameter) { b.container("Array", &[declared]) } else { declared };
        if parameter.has("binding_pattern_kind") {
            declare_property(b, b.def(def).parent, parameter, name, value);
            let component = b.signature::<ExprId>([], declared_type(parameter));
            b.member(b.def(def).parent, &format!("component{}", types.len() + 1), Space::VALUE, component);
        }
        // A class's initialisers see the parameters of its primary constructor, and its methods do not.
        let class = Some(function.parent()).filter(|_| parameter.kind() == "class_parameter");
        let parts = class.into_iter().flat_map(|it| it.each("delegation_specifier").chain(it.within("class_body")));
        let initialisers = parts.filter(|it| {
            matches!(it.kind(), "delegation_specifier" | "property_declaration" | "anonymous_initializer")
        });
        for visible in initialisers.map(|it| it.start()..it.end()).chain(Some(parameter.end()..function.end())) {
            bind_local(b, name, declared_type(parameter), value, visible);
        }
        default_of(parameter).into_iter().for_each(|default| b.expect(default, declared));
        types.push(declared);
    }
    let required = parameters_of(function).filter(|&it| default_of(it).is_none() && !is_vararg(it)).count();
    b.set_params(def, types, required, parameters_of(function).any(is_vararg));
}

/// A property's getter is a method that is called by being read. Its setter is another of that name.
pub(super) fn accessor<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    let before = std::iter::successors(node.previous(), |it| it.previous()).take(2);
    let property = [node.parent()].into_iter().chain(before).find(|it| it.kind() == "property_declaration")?;
    let variable = property.child("variable_declaration")?;
    let place = Place { name: variable.first(), body: Some(node.child("function_body")?), ..Place::of(node) };
    let is_getter = node.kind() == "getter";
    let def = b.open(DefKind::Method, Flags::SYMBOL | Flags::GETTER.when(is_getter), place);
    if is_getter {
        b.def_mut(def).start_line = variable.line();
    }
    set_receiver(b, def, property.get("receiver"));
    let value = b.instance(declared_type(variable));
    b.def_mut(def).result = value;
    let names = node.within("parameter_with_optional_type").take(1).map(Node::text).chain(["field"]);
    names.for_each(|name| b.local(name, Space::FIELD, value, node.start()..node.end()));
    Some(())
}

pub(super) fn lambda<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let outer_this = b.local_or_unknown("this", Space::FIELD, node.start().saturating_sub(1));
    let def = b.open(DefKind::Function, Flags::NONE, Place { body: Some(node), ..Place::anonymous(node) });
    let receiver = b.add(Expr::Receiver(def));
    b.def_mut(def).receiver = receiver;
    let this = b.first([receiver, outer_this]);
    b.local("this", Space::FIELD, this, node.start()..node.end());
    let patterns = node.within("lambda_parameters").filter(|it| it.kind().ends_with("variable_declaration"));
    let mut count = 0;
    for pattern in patterns {
        let value = b.add(Expr::Parameter(def, count));
        bind_pattern(b, pattern, value, pattern.end()..node.end());
        count += 1;
    }
    if count == 0 {
        let it = b.add(Expr::Parameter(def, 0));
        b.local("it", Space::VALUE_OR_FIELD, it, node.start()..node.end());
    }
    b.returns(node.child("statements"));
}
