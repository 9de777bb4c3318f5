//! Functions, types, traits and `impl` blocks.

use super::{attributes, build_condition, patterns};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Space};
use crate::syntax::Node;

/// An item in a function is visible throughout its block; any other is a member of what holds it.
pub(super) fn declare<'t>(b: &mut Builder<'t>, name: &str, space: Space, value: ExprId, item: Node<'t>) {
    match item.ancestors().find(|it| it.kind() == "block").filter(|_| b.def(b.current()).kind.is_callable()) {
        Some(block) => b.local_item(name, space, value, block.start()..block.end()),
        None => b.member(b.current(), name, space, value),
    }
}

pub(super) fn test_flag(item: Node<'_>) -> Flags {
    let marks_test = |attribute: Node<'_>| {
        let text = attribute.first().map_or("", Node::text);
        let path = text.split('(').next().unwrap_or(text);
        path.ends_with("test") || path == "bench" || text.starts_with("cfg(test") || text.starts_with("cfg(all(test")
    };
    Flags::TEST.when(attributes(item).any(marks_test))
}

fn type_parameters<'t>(b: &mut Builder<'t>, def: DefId, item: Node<'t>) {
    let declared = item.inside("type_parameters").filter(|it| it.kind() == "type_parameter");
    let params = declared.map(|param| {
        let name = param.text_of("name");
        let predicates =
            item.child("where_clause").into_iter().flat_map(Node::children).filter(|it| it.text_of("left") == name);
        let bounds = std::iter::once(param).chain(predicates).flat_map(|it| it.inside("bounds"));
        let bound = b.union(bounds.chain(param.get("default_type")).filter(|it| it.kind() != "lifetime"));
        let bound = b.instance(bound);
        b.type_param(name, bound, item)
    });
    let params = params.collect();
    b.set_type_params(def, params);
    for predicate in item.within("where_clause").filter(|it| it.text_of("left").contains("::")) {
        let bound = b.union(predicate.inside("bounds").filter(|it| it.kind() != "lifetime"));
        b.local_item(predicate.text_of("left"), Space::TYPE, bound, item.start()..item.end());
    }
}

pub(super) fn function<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    declare(b, node.text_of("name"), Space::VALUE, node.id(), node);
    let is_method = matches!(b.def(b.current()).kind, DefKind::Class | DefKind::Extension);
    let is_receiver =
        |parameter: &Node<'t>| parameter.kind() == "self_parameter" || parameter.text_of("pattern") == "self";
    let receiver = node.inside("parameters").find(is_receiver);
    let flags =
        Flags::SYMBOL | test_flag(node) | if receiver.is_some() { Flags::EXPLICIT_RECEIVER } else { Flags::STATIC };
    let condition = build_condition(node);
    let flags = flags
        | Flags::IN_SOME_BUILDS.when(condition.is_some())
        | Flags::FALLBACK.when(condition.is_some_and(|it| it.starts_with("not(")));
    let def = b.open(if is_method { DefKind::Method } else { DefKind::Function }, flags, Place::of(node));
    type_parameters(b, def, node);
    let body = b.place(def).body_range();
    if let Some(receiver) = receiver {
        let of_type = receiver.get("type").map_or_else(|| b.name("Self", Space::TYPE, node.start()), Operand::id);
        let value = b.instance(of_type);
        b.local("self", Space::VALUE, value, body.clone());
    }
    let mut types = Vec::new();
    for parameter in node.inside("parameters").filter(|it| it.kind() == "parameter" && !is_receiver(it)) {
        let value = b.instance(parameter.get("type"));
        patterns::bind(b, parameter.get("pattern"), value, body.clone());
        types.push(value);
    }
    let required = types.len();
    b.set_params(def, types, required, false);
    // Never unknown, so that `return` statements are not taken for the result.
    b.def_mut(def).result = b.add(Expr::Instance(node.get("return_type").id()));
}

pub(super) fn closure<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let def = b.open(DefKind::Function, Flags::NONE, Place::anonymous(node));
    for (position, parameter) in node.inside("parameters").enumerate() {
        let declared = b.instance(parameter.get("type").filter(|_| parameter.kind() == "parameter"));
        let inferred = b.add(Expr::Parameter(def, position as u32));
        let value = b.first([declared, inferred]);
        patterns::bind(b, parameter.get("pattern").or(Some(parameter)), value, b.place(def).body_range());
    }
    b.def_mut(def).result = b.instance(node.get("return_type"));
    b.returns(node.get("body"));
}

pub(super) fn named_type<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let is_trait = node.kind() == "trait_item";
    let has_named_fields = node.get("body").is_some_and(|body| body.kind() != "ordered_field_declaration_list");
    declare(
        b,
        node.text_of("name"),
        if has_named_fields { Space::TYPE } else { Space::TYPE_OR_VALUE },
        node.id(),
        node,
    );
    let def =
        b.open(DefKind::Class, Flags::SYMBOL | Flags::INTERFACE.when(is_trait) | test_flag(node), Place::of(node));
    type_parameters(b, def, node);
    b.set_bases(def, node.inside("bounds").filter(|it| it.kind() != "lifetime").map(Operand::id).collect());
    let this = b.add(Expr::This(def));
    let own_type = b.add(Expr::TypeOf(this));
    b.local_item("Self", Space::TYPE_OR_VALUE, own_type, node.start()..node.end());
    fields(b, def, node);
}

fn fields<'t>(b: &mut Builder<'t>, def: DefId, item: Node<'t>) {
    for field in item.inside("body").filter(|it| it.kind() == "field_declaration") {
        let value = b.instance(field.get("type"));
        b.member(def, field.text_of("name"), Space::FIELD, value);
    }
    let positional = item.inside("body").filter(|it| it.role() == "type");
    let types: Vec<ExprId> = positional.map(|of_type| b.instance(of_type)).collect();
    for (position, &value) in types.iter().enumerate() {
        b.member(def, &position.to_string(), Space::FIELD, value);
    }
    b.set_params(def, types, 0, false);
}

pub(super) fn variant<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let owner = b.current();
    if node.get("body").is_none() {
        let own_type = b.add(Expr::Def(owner));
        let value = b.instance(own_type);
        return b.member(owner, node.text_of("name"), Space::TYPE_OR_VALUE, value);
    }
    b.member(owner, node.text_of("name"), Space::TYPE_OR_VALUE, node);
    let def = b.open(DefKind::Variant, Flags::NONE, Place::of(node));
    fields(b, def, node);
}

pub(super) fn implementation<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(target) = node.get("type") else { return };
    let mut named = target;
    while let Some(inner) = named.get("type").or(named.get("name")).or(named.get("trait")) {
        named = inner;
    }
    let is_blanket = node.inside("type_parameters").any(|param| param.text_of("name") == named.text());
    let name = match named.kind() {
        _ if is_blanket => "",
        "array_type" => "__Sequence",
        _ => named.text(),
    };
    let def = b.open_named(DefKind::Extension, test_flag(node), Place::anonymous(node), name);
    type_parameters(b, def, node);
    b.def_mut(def).result = b.instance(target);
    b.set_bases(def, node.get("trait").map(Operand::id).into_iter().collect());
    b.local_item("Self", Space::TYPE_OR_VALUE, target, target.end()..node.end());
}

pub(super) fn alias<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let name = node.text_of("name");
    if node.kind() == "associated_type" {
        let bound = b.union(node.inside("bounds").filter(|it| it.kind() != "lifetime"));
        return declare(b, name, Space::TYPE, bound, node);
    } else if b.def(b.current()).kind == DefKind::Extension {
        return declare(b, name, Space::TYPE, node.get("type").id(), node);
    }
    declare(b, name, Space::TYPE, node.id(), node);
    let def = b.open(DefKind::Alias, Flags::SYMBOL, Place { body: node.get("type"), ..Place::of(node) });
    type_parameters(b, def, node);
    b.def_mut(def).result = b.instance(node.get("type"));
}

pub(super) fn constant<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let value = b.instance(node.get("type"));
    declare(b, node.text_of("name"), Space::VALUE, value, node);
}
