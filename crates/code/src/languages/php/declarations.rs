//! Classes, functions and properties. A trait is taken for one more supertype.

use super::doc_types::{documented, tags};
use super::{has_modifier, is_constructor};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;

pub(super) fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if let Some(name) = node.get("name") {
        b.member(DefId::FILE, name.text(), Space::TYPE, node);
    }
    let flags = Flags::SYMBOL | Flags::INTERFACE.when(node.kind() == "interface_declaration");
    let def = b.open(DefKind::Class, flags, Place::of(node));
    type_parameters(b, def, node);
    let traits = node.inside("body").filter(|it| it.kind() == "use_declaration").flat_map(Node::children);
    let bases = node.within("base_clause").chain(traits).chain(node.within("class_interface_clause"));
    b.set_bases(def, bases.filter(|it| it.kind().ends_with("name")).map(Operand::id).collect());
}

fn type_parameters<'t>(b: &mut Builder<'t>, def: DefId, node: Node<'t>) {
    let params = tags(node, "template").map(|(name, _)| b.type_param(name, ExprId::UNKNOWN, node)).collect();
    b.set_type_params(def, params);
}

/// The comment comes first, since it knows what an array holds.
fn typed<'t>(b: &mut Builder<'t>, declared: Option<Node<'t>>, documented: ExprId) -> ExprId {
    let declared = b.instance(declared);
    if documented == ExprId::UNKNOWN { declared } else { b.first([documented, declared]) }
}

pub(super) fn property<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let class = b.current();
    if node.kind() == "enum_case" {
        let own_type = b.add(Expr::Def(class));
        let case = b.instance(own_type);
        return b.member(class, node.text_of("name"), Space::FIELD, case);
    }
    for name in node.each("property_element").map(|it| it.text_of("name")) {
        let documented = documented(b, node, "var", name);
        let value = typed(b, node.get("type"), documented);
        b.member(class, name.trim_start_matches('$'), Space::FIELD, value);
    }
}

pub(super) fn function<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    super::routes::of_method(b, node);
    super::jobs::subscribe(b, node);
    let name = node.text_of("name");
    let is_method = node.kind() == "method_declaration";
    let holder = if is_method { b.current() } else { DefId::FILE };
    let member = match name {
        _ if is_constructor(name) => Name::CONSTRUCTOR,
        "__invoke" => Name::CALL,
        _ => Name::of(name),
    };
    if !name.is_empty() {
        b.member_with_reach(holder, member, Space::VALUE, node, Reach::Everywhere);
    }
    let flags = Flags::SYMBOL
        | Flags::CONSTRUCTOR.when(is_constructor(name))
        | Flags::STATIC.when(is_method && has_modifier(node, "static"))
        | Flags::TEST.when(node.text_of("attributes").contains("[Test]"));
    let def = b.open(if is_method { DefKind::Method } else { DefKind::Function }, flags, Place::of(node));
    type_parameters(b, def, node);
    parameters(b, def, node);
    let documented = documented(b, node, "return", "");
    b.def_mut(def).result = typed(b, node.get("return_type"), documented);
    if node.kind() == "arrow_function" {
        b.returns(node.get("body"));
    }
}

fn parameters<'t>(b: &mut Builder<'t>, def: DefId, function: Node<'t>) {
    let mut types = Vec::new();
    let mut required = 0;
    let mut variadic = false;
    for parameter in function.inside("parameters") {
        let name = parameter.text_of("name").trim_start_matches('&');
        let documented = documented(b, function, "param", name);
        let declared = typed(b, parameter.get("type"), documented);
        variadic = parameter.kind() == "variadic_parameter";
        required += usize::from(!variadic && parameter.get("default_value").is_none());
        let value = match declared {
            _ if variadic => b.container("__Sequence", &[declared]),
            ExprId::UNKNOWN if function.get("name").is_none() => b.add(Expr::Parameter(def, types.len() as u32)),
            _ => declared,
        };
        b.local(name, Space::VALUE, value, parameter.end()..function.end());
        if parameter.kind() == "property_promotion_parameter" {
            b.member(b.def(def).parent, name.trim_start_matches('$'), Space::FIELD, value);
        }
        types.push(declared);
    }
    b.set_params(def, types, required, variadic);
}
