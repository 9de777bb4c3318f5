//! Functions, types and variables.

use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Space};
use crate::languages::scope_end;
use crate::syntax::Node;

const SCOPES: [&str; 10] = [
    "block",
    "if_statement",
    "for_statement",
    "expression_switch_statement",
    "type_switch_statement",
    "expression_case",
    "type_case",
    "default_case",
    "communication_case",
    "source_file",
];

/// Declares a name in the package, or in the block from byte `from` on.
fn bind<'t>(b: &mut Builder<'t>, name: &str, value: ExprId, declaration: Node<'t>, from: u32) {
    match b.current() {
        DefId::FILE => b.member(DefId::FILE, name, Space::ANY, value),
        _ => b.local(name, Space::ANY, value, from..scope_end(declaration, &SCOPES)),
    }
}

pub(super) fn function<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let place = Place::of(node);
    if let Some(receiver) = node.inside("receiver").next() {
        open_receiver(b, receiver, place);
    }
    if let Some(name) = place.name {
        b.member(b.current(), name.text(), Space::ANY, node);
    }
    let kind = if node.kind().starts_with("method") { DefKind::Method } else { DefKind::Function };
    let def = b.open(kind, Flags::SYMBOL | Flags::EXPLICIT_RECEIVER.when(kind == DefKind::Method), place);
    type_parameters(b, def, node);
    let (params, variadic) = parameters(b, node.get("parameters"), Some(place));
    let params: Vec<ExprId> = params.into_iter().map(|of_type| b.instance(of_type)).collect();
    // `f(g())` passes several results as several arguments.
    b.set_params(def, params, 0, variadic);
    let result = result_type(b, node, Some(place));
    b.def_mut(def).result = b.instance(result);
}

/// A method is an extension of its receiver's type, with that one member.
fn open_receiver<'t>(b: &mut Builder<'t>, receiver: Node<'t>, method: Place<'t>) {
    let mut type_names = receiver.descendants().filter(|it| it.kind() == "type_identifier");
    let extension = b.open(DefKind::Extension, Flags::NONE, Place { name: type_names.next(), ..method });
    for param in type_names {
        b.type_param(param.text(), ExprId::UNKNOWN, method.node);
    }
    let object = b.instance(receiver.get("type"));
    b.def_mut(extension).result = object;
    b.local(receiver.text_of("name"), Space::ANY, object, method.body_range());
}

/// The type of each parameter, and whether the last is variadic. With a `place`, their names are bound in it.
pub(super) fn parameters<'t>(
    b: &mut Builder<'t>,
    list: Option<Node<'t>>,
    place: Option<Place<'t>>,
) -> (Vec<ExprId>, bool) {
    let mut types = Vec::new();
    let mut variadic = false;
    for declaration in list.into_iter().flat_map(Node::children) {
        let of_type = declaration.get("type").id();
        variadic = declaration.kind() == "variadic_parameter_declaration";
        types.extend(std::iter::repeat_n(of_type, declaration.all("name").count().max(1)));
        if let Some(place) = place {
            let of_type = if variadic { b.builtin("__Sequence", [of_type]) } else { of_type };
            let value = b.instance(of_type);
            declaration.all("name").for_each(|name| b.local(name.text(), Space::ANY, value, place.body_range()));
        }
    }
    (types, variadic)
}

pub(super) fn result_type<'t>(b: &mut Builder<'t>, function: Node<'t>, place: Option<Place<'t>>) -> ExprId {
    match function.get("result") {
        list @ Some(result) if result.kind() == "parameter_list" => match parameters(b, list, place).0 {
            single if single.len() == 1 => single[0],
            several => b.tuple(several),
        },
        single => single.id(),
    }
}

fn type_parameters<'t>(b: &mut Builder<'t>, def: DefId, node: Node<'t>) {
    let mut params = Vec::new();
    for declaration in node.inside("type_parameters") {
        let bound = b.instance(declaration.get("type"));
        params.extend(declaration.all("name").map(|name| b.type_param(name.text(), bound, node)));
    }
    b.set_type_params(def, params);
}

pub(super) fn named_type<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    bind(b, node.text_of("name"), node.id(), node, node.start());
    let Some(underlying) = node.get("type") else { return };
    let has_members = matches!(underlying.kind(), "struct_type" | "interface_type");
    let kind = if node.kind() == "type_alias" && !has_members { DefKind::Alias } else { DefKind::Class };
    let outer = Some(node.parent()).filter(|it| it.children().count() == 1 && it.line() == node.line()).unwrap_or(node);
    let place = Place {
        outer,
        body: Some(underlying.first().filter(|_| has_members).unwrap_or(underlying)),
        ..Place::of(node)
    };
    let def = b.open(kind, Flags::SYMBOL | Flags::INTERFACE.when(underlying.kind() == "interface_type"), place);
    type_parameters(b, def, node);
    match kind {
        DefKind::Alias => b.def_mut(def).result = b.instance(underlying),
        _ if !has_members => b.set_bases(def, vec![underlying.id()]),
        _ => {}
    }
}

/// The members of a struct or interface, which may have no name.
pub(super) fn type_literal<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let is_named = matches!(node.parent().kind(), "type_spec" | "type_alias");
    if !is_named && node.descendants().all(|inner| !inner.is_named() || inner.kind() == "field_declaration_list") {
        return;
    }
    let flags = Flags::INTERFACE.when(node.kind() == "interface_type");
    let def = if is_named { b.current() } else { b.open(DefKind::Class, flags, Place::anonymous(node)) };
    let mut embedded: Vec<ExprId> = node.children().filter(|it| it.kind() == "type_elem").map(Operand::id).collect();
    for field in node.child("field_declaration_list").into_iter().flat_map(Node::children) {
        let Some(of_type) = field.get("type") else { continue };
        let value = b.instance(of_type);
        field.all("name").for_each(|name| b.member(def, name.text(), Space::ANY, value));
        if field.get("name").is_none() {
            let name = of_type.text().split('[').next().unwrap_or_default().rsplit('.').next().unwrap_or_default();
            b.member(def, name, Space::ANY, value);
            embedded.push(of_type.id());
        }
    }
    b.set_bases(def, embedded);
}

pub(super) fn variables<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    // A constant with no value repeats the one before, type and all.
    let earlier = std::iter::successors(Some(node), |it| it.previous().filter(|_| node.kind() == "const_spec"));
    let spec = earlier.take(256).find(|it| it.get("value").is_some()).unwrap_or(node);
    match spec.get("type") {
        Some(of_type) => {
            let value = b.instance(of_type);
            node.all("name").for_each(|name| bind(b, name.text(), value, node, node.end()));
        }
        None => assign(b, node, node.all("name").collect(), spec.inside("value").collect()),
    }
}

pub(super) fn short_variables<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(right) = node.get("right").filter(|_| node.has(":=")) else { return };
    let values = if right.kind() == "expression_list" { right.children().collect() } else { vec![right] };
    assign(b, node, node.inside("left").collect(), values);
}

fn assign<'t>(b: &mut Builder<'t>, declaration: Node<'t>, names: Vec<Node<'t>>, values: Vec<Node<'t>>) {
    for (position, name) in names.iter().enumerate() {
        let value = match values[..] {
            [call] if names.len() > 1 && call.kind() == "call_expression" => b.nth(call, position),
            // The `ok` of `v, ok := m[k]` has no value of its own.
            _ => values.get(position).copied().id(),
        };
        bind(b, name.text(), value, declaration, declaration.end());
    }
}

pub(super) fn range_variables<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let collection = node.get("right");
    let values = [b.through(collection, &["__key"]), b.index(collection)];
    for (name, value) in node.inside("left").zip(values).filter(|_| node.has(":=")) {
        bind(b, name.text(), value, node, node.end());
    }
}

pub(super) fn type_switch<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(alias) = node.inside("alias").next() else { return };
    for case in node.children().filter(|it| it.kind().ends_with("_case")) {
        let types: Vec<Node<'t>> = case.all("type").collect();
        let value = if let [only] = types[..] { b.add(Expr::Instance(only.id())) } else { node.get("value").id() };
        b.local(alias.text(), Space::ANY, value, types.last().map_or(case.start(), |it| it.end())..case.end());
    }
}
