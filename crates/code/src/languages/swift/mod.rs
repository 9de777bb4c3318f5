//! Swift: definitions, and calls by scope and declared type. All files share one namespace.

use super::{Language, Rules, defaults};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::syntax::Node;

pub(super) static SWIFT: Language = Language {
    name: "swift",
    family: "swift",
    extensions: &["swift"],
    load_grammar: || tree_sitter_swift::LANGUAGE.into(),
    visit,
    rules: Rules {
        resolved_in_depth: false,
        implicit_receiver: true,
        files_share_modules: true,
        has_extensions: true,
        inherits_overloads: true,
        ..Rules::BASIC
    },
    ..defaults()
};

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "import_declaration" => {
            let name = node.last().map_or("", Node::text);
            let module = b.import(name);
            b.depends(node, name, module, ExprId::UNKNOWN);
        }
        "class_declaration" | "protocol_declaration" => class(b, node),
        "function_declaration" | "protocol_function_declaration" | "init_declaration" => function(b, node),
        "property_declaration" | "parameter" => variable(b, node),
        _ => {
            if let Some(value) = value(b, node) {
                b.same(node, value);
            }
        }
    }
}

fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let def = if node.has("extension") {
        let extension = b.open(DefKind::Extension, Flags::NONE, Place::of(node));
        b.def_mut(extension).result = b.instance(node.get("name"));
        extension
    } else {
        b.member(b.current(), node.text_of("name"), Space::TYPE, node);
        b.open(DefKind::Class, Flags::SYMBOL | Flags::INTERFACE.when(node.has("protocol")), Place::of(node))
    };
    b.set_bases(def, node.each("inheritance_specifier").map(|it| it.first().id()).collect());
}

fn function<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let is_constructor = node.kind() == "init_declaration";
    let name = if is_constructor { Name::CONSTRUCTOR } else { Name::of(node.text_of("name")) };
    if b.is_in_function() {
        b.local_item(node.text_of("name"), Space::VALUE, node, node.parent().start()..node.parent().end());
    } else {
        b.member_with_reach(b.current(), name, Space::VALUE, node, Reach::Everywhere);
    }
    let is_method = matches!(b.def(b.current()).kind, DefKind::Class | DefKind::Extension);
    let kind = if is_method { DefKind::Method } else { DefKind::Function };
    let def = b.open(kind, Flags::SYMBOL | Flags::CONSTRUCTOR.when(is_constructor), Place::of(node));
    let types = node.each("parameter").map(|it| b.instance(it.last())).collect();
    b.set_params(def, types, node.each("parameter").count().saturating_sub(node.all("default_value").count()), false);
    b.def_mut(def).result = b.instance(node.behind("->"));
}

fn variable<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let declared = node.within("type_annotation").next().or(node.behind(":"));
    let value = declared.map_or(node.get("value").id(), |it| b.instance(it));
    if b.is_in_function() {
        b.local(node.text_of("name"), Space::FIELD, value, node.end()..node.parent().end());
    } else {
        b.member(b.current(), node.text_of("name"), Space::FIELD, value);
    }
}

fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let is_called = node.beyond().is_some_and(|it| it.kind() == "call_suffix");
    let space = if is_called { Space::TYPE_OR_VALUE } else { Space::TYPE_OR_FIELD };
    Some(match node.kind() {
        "simple_identifier" => b.name(node.text(), space, node.start()),
        "type_identifier" => b.name(node.text(), Space::TYPE, node.start()),
        "user_type" | "optional_type" | "postfix_expression" => node.first().id(),
        "try_expression" | "await_expression" => node.last().id(),
        "self_expression" => {
            let holder = b.enclosing(|def| matches!(def.kind, DefKind::Class | DefKind::Extension))?;
            if b.def(holder).kind == DefKind::Class { b.add(Expr::This(holder)) } else { b.def(holder).result }
        }
        "super_expression" => b.add(Expr::Super(b.class()?)),
        "navigation_expression" => b.access(node.first(), node.get("suffix")?.text_of("suffix"), space),
        "call_expression" if !node.last()?.text().starts_with('[') => {
            // The grammar reads `a + f()` as a call of `a + f`.
            let operand = |it: &Node<'t>| it.get("rhs").or(it.last().filter(|_| it.kind() == "prefix_expression"));
            let callee = std::iter::successors(node.first(), operand).last()?;
            let listed = node.last()?.within("value_arguments").filter_map(|it| it.get("value"));
            b.call(node, callee, listed.chain(node.last()?.each("lambda_literal")));
            b.call_site(callee.get("suffix").and_then(Node::last).unwrap_or(callee), node);
            return None;
        }
        _ => return None,
    })
}
