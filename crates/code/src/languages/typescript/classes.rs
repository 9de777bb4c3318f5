//! Everything that has members: classes, interfaces, namespaces, object literals and object types.

use super::bindings::{declare, typed_value};
use super::functions::type_parameters;
use super::{is_function, with_export};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;

pub(super) fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let is_interface = node.kind() == "interface_declaration";
    let mut place = Place { outer: with_export(node), ..Place::of(node) };
    if node.kind() != "class" {
        declare(
            b,
            node.text_of("name"),
            if is_interface { Space::TYPE } else { Space::TYPE_OR_VALUE },
            node.id(),
            node,
            true,
        );
    } else if node.parent().kind() == "variable_declarator" {
        place.name = node.parent().get("name");
    }
    let def = b.open(DefKind::Class, Flags::SYMBOL | Flags::INTERFACE.when(is_interface), place);
    type_parameters(b, def, node);
    let clauses =
        node.child("class_heritage").into_iter().flat_map(Node::children).chain(node.child("extends_type_clause"));
    let mut bases = Vec::new();
    for clause in clauses {
        match clause.kind() {
            "extends_clause" => {
                bases.push(b.apply(clause.get("value"), clause.inside("type_arguments")));
                b.local_item("<superclass>", Space::VALUE, clause.get("value"), node.start()..node.end());
            }
            _ => bases.extend(clause.children().map(Operand::id)),
        }
    }
    b.set_bases(def, bases);
    let this = b.add(Expr::This(def));
    b.local("this", Space::VALUE, this, node.start()..node.end());
}

pub(super) fn alias<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    declare(b, node.text_of("name"), Space::TYPE, node.id(), node, true);
    let value = node.get("value");
    let kind = if value.is_some_and(|it| it.kind() == "object_type") { DefKind::Class } else { DefKind::Alias };
    let def = b.open(kind, Flags::SYMBOL, Place { outer: with_export(node), body: value, ..Place::of(node) });
    type_parameters(b, def, node);
    if kind == DefKind::Alias {
        b.def_mut(def).result = b.instance(value);
    }
}

pub(super) fn namespace<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    declare(b, node.text_of("name"), Space::TYPE_OR_VALUE, node.id(), node, true);
    b.open(DefKind::Module, Flags::NONE, Place::of(node));
}

pub(super) fn object_type<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if node.parent().kind() != "type_alias_declaration" {
        b.open(DefKind::Class, Flags::NONE, Place::anonymous(node));
    }
}

pub(super) fn field<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if node.kind() == "index_signature" {
        let lookup = b.signature::<ExprId>([], node.get("type"));
        return b.member_with_reach(b.current(), Name::INDEX, Space::VALUE, lookup, Reach::Everywhere);
    }
    let is_guarded = node.child("accessibility_modifier").is_some_and(|it| it.text() != "public");
    if let Some(name) = node.get("name").filter(|_| is_guarded && !node.has("static")) {
        b.guarded_field(name);
    }
    let value = typed_value(b, node);
    b.member(b.current(), node.get("name").map_or("", Node::unquoted), Space::VALUE, value);
}

pub(super) fn object<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let is_data = |entry: Node<'t>| {
        entry.get("value").is_some_and(|it| matches!(it.kind(), "string" | "number" | "true" | "false" | "null"))
    };
    if node.children().all(is_data) {
        return;
    }
    let expected = b.expected_of(node);
    let holder = node.ancestors().find(|it| !matches!(it.kind(), "as_expression" | "satisfies_expression"));
    let name = holder.filter(|it| it.kind() == "variable_declarator").and_then(|it| it.get("name"));
    let def = b.open(
        DefKind::Class,
        Flags::NONE,
        Place { name: name.filter(|it| it.kind() == "identifier"), ..Place::of(node) },
    );
    let mut spread = Vec::new();
    let mut functions = Vec::new();
    for entry in node.children() {
        let (key, value) = match entry.kind() {
            "pair" => (entry.get("key").map_or("", Node::unquoted), entry.get("value").unwrap_or(entry)),
            "method_definition" => (entry.text_of("name"), entry),
            "spread_element" => {
                spread.push(b.add(Expr::TypeOf(entry.first().id())));
                continue;
            }
            _ => (entry.text(), entry),
        };
        let is_code = is_function(value) || value.kind() == "method_definition";
        if let Some(expected) = expected.filter(|_| is_code || value.kind() == "object") {
            let expected = b.access(expected, key, Space::VALUE);
            b.expect(value, expected);
        }
        // A Vue component's template, and its `this`, have these.
        if matches!(key, "methods" | "computed") && b.language.has_components() {
            b.wildcard(value, Reach::ThisFile);
            spread.push(b.type_of(value));
        }
        if matches!(key, "methods" | "computed" | "components") && b.language.has_components() {
            bind_in_template(b, value);
        }
        if is_code || value.kind().ends_with("identifier") {
            functions.push(value);
        }
        if value.kind() != "method_definition" {
            b.member(def, key, Space::VALUE, value);
        }
    }
    // A literal that implements an interface is reached by calls on that interface.
    spread.extend(expected.filter(|_| name.is_some()).map(|expected| b.add(Expr::TypeOf(expected))));
    b.set_bases(def, spread);
    if name.is_some() && !functions.is_empty() {
        let any = b.union(functions);
        let any = b.add(Expr::TypeOf(any));
        let lookup = b.signature::<ExprId>([], any);
        b.member_with_reach(def, Name::INDEX, Space::VALUE, lookup, Reach::Everywhere);
    }
    let class = b.add(Expr::Def(def));
    b.set(node, Expr::Instance(class));
}

/// In the template, what an option of the component lists comes before an import of the same name.
fn bind_in_template<'t>(b: &mut Builder<'t>, option: Node<'t>) {
    let Some(export) = option.ancestors().find(|it| it.kind() == "export_statement") else { return };
    let script_start = option.root().child("import_statement").unwrap_or(export).start();
    for name in option.children().filter_map(|entry| entry.get("key").or(entry.get("name"))).map(Node::unquoted) {
        let value = b.access(option, name, Space::VALUE);
        for template in [0..script_start, export.end()..option.root().end()] {
            b.local_item(name, Space::VALUE, value, template);
        }
    }
}
