//! Functions and classes.

use super::{annotations, bindings, last_name};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;

fn place(node: Node<'_>) -> Place<'_> {
    let outer = Some(node.parent()).filter(|parent| parent.kind() == "decorated_definition").unwrap_or(node);
    Place { outer, ..Place::of(node) }
}

pub(super) fn function<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let place = place(node);
    let holder = b.current();
    let name = node.text_of("name");
    let decorators = place.outer.children().filter(|child| child.kind() == "decorator");
    let decorators: Vec<&str> = decorators.filter_map(Node::first).map(last_name).collect();
    let has = |decorator: &str| decorators.contains(&decorator);
    let is_method = b.def(holder).kind == DefKind::Class && !name.is_empty();
    let takes_class = has("classmethod") || matches!(name, "__new__" | "__init_subclass__" | "__class_getitem__");
    let takes_receiver = is_method && !has("staticmethod");
    let flags = Flags::SYMBOL.when(!has("overload"))
        | Flags::GETTER.when(decorators.iter().any(|decorator| decorator.ends_with("property")))
        | Flags::FIXTURE.when(has("fixture"))
        | Flags::CONSTRUCTOR.when(is_method && name == "__init__")
        | Flags::EXPLICIT_RECEIVER.when(takes_receiver && !takes_class);
    if !name.is_empty() {
        bindings::define(b, name, node.id(), node);
    }
    if is_method && name == "__init__" {
        b.member_with_reach(holder, Name::CONSTRUCTOR, Space::ANY, node, Reach::Everywhere);
    }
    let def = b.open(if is_method { DefKind::Method } else { DefKind::Function }, flags, place);
    type_parameters(b, def, node, Vec::new());
    let receiver = takes_receiver.then(|| b.add(Expr::This(holder)));
    let receiver = receiver.map(|this| if takes_class { b.add(Expr::TypeOf(this)) } else { this });
    parameters(b, def, receiver, name.starts_with("test") || has("fixture"));
    match node.get("return_type") {
        _ if node.kind() == "lambda" => b.returns(node.get("body")),
        Some(result) => {
            let is_guard = ["TypeGuard[", "TypeIs["].iter().any(|guard| result.text().contains(guard));
            b.def_mut(def).flags = b.def(def).flags | Flags::GUARD.when(is_guard);
            b.def_mut(def).result = b.instance(result);
        }
        None => {}
    }
}

fn parameters(b: &mut Builder<'_>, def: DefId, mut receiver: Option<ExprId>, takes_fixtures: bool) {
    let place = b.place(def);
    let mut types = Vec::new();
    let mut required = 0;
    let mut variadic = false;
    for parameter in place.node.inside("parameters").filter(|it| !it.kind().ends_with("separator")) {
        let target = if parameter.kind() == "typed_parameter" { parameter.first() } else { parameter.get("name") };
        let target = target.unwrap_or(parameter);
        let name = target.text().trim_start_matches('*');
        let declared = b.instance(parameter.get("type"));
        let value = match target.kind() {
            "list_splat_pattern" => {
                variadic = true;
                types.push(declared);
                b.container("list", &[declared])
            }
            "dictionary_splat_pattern" => b.container("dict", &[ExprId::UNKNOWN, declared]),
            _ if receiver.is_some() => receiver.take().id(),
            _ => {
                let inferred = match parameter.get("value") {
                    _ if declared != ExprId::UNKNOWN => declared,
                    Some(default) if matches!(default.kind(), "call" | "identifier" | "attribute") => default.id(),
                    None if place.node.kind() == "lambda" => b.add(Expr::Parameter(def, types.len() as u32)),
                    None if takes_fixtures => b.add(Expr::Fixture { name: Name::of(name), from: def }),
                    _ => declared,
                };
                if !variadic {
                    required += usize::from(parameter.get("value").is_none());
                    types.push(declared);
                }
                bindings::declare(b, name, declared, place.body_range());
                inferred
            }
        };
        b.local(name, Space::ANY, value, place.body_range());
    }
    b.set_params(def, types, required, variadic);
}

pub(super) fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    bindings::define(b, node.text_of("name"), node.id(), node);
    let is_protocol =
        node.inside("superclasses").any(|base| last_name(base.get("value").unwrap_or(base)) == "Protocol");
    let def = b.open(DefKind::Class, Flags::SYMBOL | Flags::INTERFACE.when(is_protocol), place(node));
    let mut bases = Vec::new();
    let mut params = Vec::new();
    for base in node.inside("superclasses").filter(|base| base.kind() != "keyword_argument") {
        let args = base.all("subscript").map(Operand::id);
        if matches!(last_name(base.get("value").unwrap_or(base)), "Generic" | "Protocol" | "ABC" | "object") {
            params.splice(0..0, args);
        } else {
            params.extend(args);
            bases.push(base.id());
        }
    }
    b.set_bases(def, bases);
    type_parameters(b, def, node, params);
}

/// Those in brackets after the name, or else the type variables that the bases mention.
fn type_parameters<'t>(b: &mut Builder<'t>, def: DefId, node: Node<'t>, mentioned: Vec<ExprId>) {
    let declared = node.inside("type_parameters").filter_map(Node::first).map(|param| {
        let bound = param.last().filter(|_| param.kind() == "constrained_type").map(|it| annotations::of(b, it));
        let bound = b.instance(bound);
        b.type_param(param.text().split(':').next().unwrap_or_default().trim(), bound, node)
    });
    let declared: Vec<ExprId> = declared.collect();
    b.set_type_params(def, if declared.is_empty() { mentioned } else { declared });
}

/// A bare decorator is called with what it decorates.
pub(super) fn decorator<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if let Some(callee) = node.first().filter(|it| matches!(it.kind(), "identifier" | "attribute")) {
        super::frameworks::connecting_decorator(b, node, callee);
        b.call(node, callee, []);
        b.call_site(callee.get("attribute").unwrap_or(callee), node);
    }
}
