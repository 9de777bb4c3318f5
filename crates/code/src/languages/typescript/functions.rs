//! Functions in all their forms, and the names they go by.

use super::bindings::{declare, destructure};
use super::with_export;
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;

/// A bare signature is an overload if another declaration of the name follows it.
fn is_overload(node: Node<'_>) -> bool {
    let statement = with_export(node);
    let next = statement.parent().children().skip_while(|&it| it != statement).nth(1);
    let next = next.map(|it| it.get("declaration").unwrap_or(it));
    node.get("body").is_none() && next.is_some_and(|it| it.text_of("name") == node.text_of("name"))
}

fn symbol_unless_overload(node: Node<'_>) -> Flags {
    Flags::SYMBOL.when(node.get("body").is_some() || !is_overload(node))
}

pub(super) fn declaration<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    declare(b, node.text_of("name"), Space::VALUE, node.id(), node, true);
    let def =
        b.open(DefKind::Function, symbol_unless_overload(node), Place { outer: with_export(node), ..Place::of(node) });
    // A capitalised function may be a constructor.
    let this = node.text_of("name").starts_with(char::is_uppercase).then(|| b.add(Expr::This(def)));
    describe(b, def, Some(this.id()));
}

pub(super) fn method<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let holder = b.current();
    let written = node.get("name").map_or("", Node::unquoted);
    let is_constructor = written == "constructor";
    let name = match written {
        "" => Name::CALL,
        _ if is_constructor => Name::CONSTRUCTOR,
        _ => Name::of(written),
    };
    b.member_with_reach(holder, name, Space::VALUE, node, Reach::Everywhere);
    let flags = symbol_unless_overload(node)
        | Flags::CONSTRUCTOR.when(is_constructor)
        | Flags::GETTER.when(node.has("get"))
        | Flags::STATIC.when(node.has("static"));
    let def = b.open_named(DefKind::Method, flags, Place::of(node), written);
    let this = b.add(Expr::This(holder));
    let this = if node.has("static") { b.add(Expr::TypeOf(this)) } else { this };
    describe(b, def, Some(this));
}

pub(super) fn expression<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let call = node.parent().parent();
    let is_wrapped = node.parent().first() == Some(node) && is_transparent_wrapper(call)
        || super::frameworks::function_behind(call) == Some(node);
    let holder = if is_wrapped { call.parent() } else { node.parent() };
    let mut place = Place::of(node);
    let mut kind = DefKind::Function;
    let mut this = ExprId::UNKNOWN;
    match holder.kind() {
        "variable_declarator" => {
            place.name = holder.get("name").filter(|it| it.kind() == "identifier");
            place.outer = if holder.parent().children().count() == 1 { with_export(holder.parent()) } else { holder };
        }
        "pair" | "public_field_definition" if holder.get("value") == Some(node) => {
            (place.name, place.outer) = (holder.get("key").or(holder.get("name")), holder);
            (kind, this) = (DefKind::Method, b.add(Expr::This(b.current())));
        }
        "assignment_expression" if node.role() == "right" => {
            let left =
                holder.get("left").filter(|it| it.kind() == "member_expression" && it.text() != "module.exports");
            if let Some((left, name)) = left.zip(left.and_then(|it| it.get("property"))) {
                (place.name, place.outer) = (Some(name), holder);
                if let Some(object) = open_extension(b, left, place) {
                    (kind, this) = (DefKind::Method, object);
                }
            }
        }
        "export_statement" => place.outer = holder,
        _ => {}
    }
    let fallback = if holder.kind() == "export_statement" { "default" } else { "" };
    let def = b.open_named(kind, Flags::SYMBOL, place, place.name.map_or(fallback, Node::unquoted));
    if let Some(own_name) = node.get("name") {
        b.local_item(own_name.text(), Space::VALUE, node, node.start()..node.end());
    }
    describe(b, def, (node.kind() != "arrow_function").then_some(this));
}

/// The wrappers of JSX components and hooks hand back what they are given.
pub(super) fn is_transparent_wrapper(call: Node<'_>) -> bool {
    call.kind() == "call_expression"
        && matches!(call.text_of("function").trim_start_matches("React."), "useCallback" | "memo" | "forwardRef")
}

/// `Cart.prototype.total = function …` and `Cart.empty = …` add a member to `Cart`. Returns the receiver.
fn open_extension<'t>(b: &mut Builder<'t>, target: Node<'t>, method: Place<'t>) -> Option<ExprId> {
    let object = target.get("object")?;
    let class = if object.text_of("property") == "prototype" { object.get("object")? } else { object };
    if class.kind() != "identifier" || class.text() == "exports" || b.current() != DefId::FILE && class == object {
        return None;
    }
    let extension = b.open(DefKind::Extension, Flags::NONE, Place { name: Some(class), ..method });
    let no_arguments = b.list::<ExprId>([]);
    let built = b.add(Expr::New { class: class.id(), args: no_arguments });
    let receiver = b.first([built, class.id()]);
    b.def_mut(extension).result = receiver;
    b.member(extension, method.name?.text(), Space::VALUE, method.node);
    Some(receiver)
}

/// Type parameters, parameters and result. An arrow function has no `this` of its own.
fn describe(b: &mut Builder<'_>, def: DefId, this: Option<ExprId>) {
    let place = b.place(def);
    let node = place.node;
    let visible = node.get("parameters").map_or(node.start(), Node::start)..node.end();
    if let Some(this) = this {
        b.local("this", Space::VALUE, this, node.start()..node.end());
    }
    type_parameters(b, def, node);
    let mut types = Vec::new();
    let mut required = 0;
    let mut variadic = false;
    for parameter in node.inside("parameters").chain(node.get("parameter")) {
        let pattern = parameter.get("pattern").unwrap_or(parameter);
        let declared = b.instance(parameter.get("type"));
        let from_context = (declared == ExprId::UNKNOWN).then(|| b.add(Expr::Parameter(def, types.len() as u32)));
        let value = b.first([declared, from_context.id(), parameter.get("value").id()]);
        destructure(b, Some(pattern), value, |b, name, value| b.local(name, Space::VALUE, value, visible.clone()));
        if parameter.has("accessibility_modifier") || parameter.has("readonly") {
            b.member(b.def(def).parent, pattern.text(), Space::VALUE, value);
        }
        match pattern.kind() {
            "this" => {}
            "rest_pattern" => {
                variadic = true;
                types.push(b.index(declared));
            }
            _ => {
                required += usize::from(parameter.kind() != "optional_parameter" && parameter.get("value").is_none());
                types.push(declared);
            }
        }
    }
    b.set_params(def, types, required, variadic);

    let result = node.get("return_type").or(node.get("type"));
    let is_guard = result.is_some_and(|it| it.kind() == "type_predicate_annotation");
    b.def_mut(def).flags = b.def(def).flags | Flags::GUARD.when(is_guard);
    b.def_mut(def).result = b.instance(result);
    if let Some(body) = place.body.filter(|body| body.kind() != "statement_block") {
        returned(b, body);
    }
}

/// A returned closure takes its parameter types from the function's result.
pub(super) fn returned<'t>(b: &mut Builder<'t>, value: Node<'t>) {
    b.returns(value);
    if let Some(function) =
        b.enclosing(|def| def.kind.is_callable()).filter(|_| super::is_function(value) || value.kind() == "object")
    {
        let expected = b.through_call(b.def(function).expected);
        let expected = b.first([b.def(function).result, expected]);
        b.expect(value, expected);
    }
}

pub(super) fn type_parameters<'t>(b: &mut Builder<'t>, def: DefId, node: Node<'t>) {
    let params = node.inside("type_parameters").map(|param| {
        let bound = b.instance(param.inside("constraint").next().or(param.inside("value").next()));
        b.type_param(param.text_of("name"), bound, node)
    });
    let params = params.collect();
    b.set_type_params(def, params);
}
