//! C#: definitions, usings, and calls by scope and declared type.

use super::{Language, Rules, defaults, scope_end};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::resolve::Imported;
use crate::syntax::Node;

pub(super) static CSHARP: Language = Language {
    name: "csharp",
    family: "csharp",
    extensions: &["cs"],
    load_grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    visit,
    import: |probe, _, path| {
        if probe.has_namespace(path) { Imported::Module(path.to_owned()) } else { Imported::Library }
    },
    rules: Rules {
        resolved_in_depth: false,
        implicit_receiver: true,
        files_share_modules: true,
        nested_modules: true,
        top_level_packages: true,
        inherits_overloads: true,
        ..Rules::BASIC
    },
    ..defaults()
};

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "using_directive" => using(b, node),
        "namespace_declaration" | "file_scoped_namespace_declaration" => {
            // A file-scoped namespace reaches to the end of the file.
            let extent = if node.get("body").is_some() { node } else { node.parent() };
            let place = Place { body: node.get("body").or(Some(node)), ..Place::anonymous(extent) };
            node.text_of("name").split('.').for_each(|part| b.open_namespace(place, part.trim()));
        }
        "class_declaration"
        | "struct_declaration"
        | "interface_declaration"
        | "record_declaration"
        | "enum_declaration" => {
            b.member(b.current(), node.text_of("name"), Space::TYPE, node);
            let def = b.open(
                DefKind::Class,
                Flags::SYMBOL | Flags::INTERFACE.when(node.kind() == "interface_declaration"),
                Place::of(node),
            );
            let bases = node.child("base_list").into_iter().flat_map(Node::children);
            b.set_bases(def, bases.map(|base| base.get("type").unwrap_or(base).id()).collect());
        }
        "method_declaration" | "constructor_declaration" | "local_function_statement" => method(b, node),
        "variable_declarator" | "property_declaration" | "parameter" | "declaration_pattern" | "foreach_statement" => {
            variable(b, node)
        }
        _ => {
            if let Some(value) = value(b, node) {
                b.same(node, value);
            }
        }
    }
}

fn using<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(target) = node.last() else { return };
    let namespace = b.import(&target.text().replace('.', "/"));
    let value = b.first([namespace, target.id()]);
    b.depends(node, target.text(), value, ExprId::UNKNOWN);
    match node.get("name") {
        Some(alias) => b.member_with_reach(b.module(), Name::of(alias.text()), Space::TYPE, value, Reach::ThisFile),
        None => b.wildcard(value, Reach::ThisFile),
    }
}

fn method<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let (is_constructor, is_local) =
        (node.kind() == "constructor_declaration", node.kind() == "local_function_statement");
    let name = if is_constructor { Name::CONSTRUCTOR } else { Name::of(node.text_of("name")) };
    match is_local {
        true => b.local_item(node.text_of("name"), Space::VALUE, node, node.parent().start()..node.parent().end()),
        false => b.member_with_reach(b.current(), name, Space::VALUE, node, Reach::Everywhere),
    }
    let mut attributes = node.children().filter(|it| it.kind() == "attribute_list").flat_map(Node::children);
    let is_test =
        attributes.any(|it| matches!(it.text_of("name"), "Test" | "TestCase" | "TestMethod" | "Fact" | "Theory"));
    let flags = Flags::SYMBOL | Flags::CONSTRUCTOR.when(is_constructor) | Flags::TEST.when(is_test);
    let def = b.open(if is_local { DefKind::Function } else { DefKind::Method }, flags, Place::of(node));
    let parameters: Vec<Node<'t>> = node.inside("parameters").filter(|it| it.kind() == "parameter").collect();
    let required = parameters.iter().filter(|it| !it.has("=")).count();
    let types = parameters.iter().map(|it| b.instance(it.get("type"))).collect();
    b.set_params(def, types, required, node.text_of("parameters").contains("params "));
    b.def_mut(def).result = b.instance(node.get("returns").or(node.get("type")));
}

fn variable<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(name) = node.get("name").or(node.get("left")) else { return };
    let of_type = node.get("type").or(node.parent().get("type").filter(|_| node.kind() == "variable_declarator"));
    let value = match of_type.map(Node::text) {
        Some("var") => node.last().filter(|_| node.has("=")).id(),
        _ => b.instance(of_type),
    };
    if b.def(b.current()).kind == DefKind::Class {
        b.member(b.current(), name.text(), Space::FIELD, value);
    } else {
        let end = scope_end(node, &["block", "lambda_expression", "method_declaration", "constructor_declaration"]);
        b.local(name.text(), Space::FIELD, value, name.end()..end);
    }
}

fn plain_name(node: Node<'_>) -> Node<'_> {
    node.first().filter(|_| node.kind() == "generic_name").unwrap_or(node)
}

fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let class = b.enclosing(|def| def.kind == DefKind::Class);
    let space = match node.role() {
        "function" => Space::VALUE,
        "type" | "returns" => Space::TYPE,
        _ => Space::TYPE_OR_FIELD,
    };
    Some(match node.kind() {
        "identifier" | "generic_name" => b.name(plain_name(node).text(), space, node.start()),
        "qualified_name" | "member_access_expression" => {
            let object = match node.get("expression").or(node.get("qualifier"))? {
                keyword if keyword.text() == "this" => b.add(Expr::This(class?)),
                keyword if keyword.text() == "base" => b.add(Expr::Super(class?)),
                object => object.id(),
            };
            b.access(object, plain_name(node.get("name")?).text(), space)
        }
        "conditional_access_expression" => b.access(node.first(), plain_name(node.last()?.get("name")?).text(), space),
        "nullable_type" | "parenthesized_expression" | "await_expression" | "argument" => node.last().id(),
        "cast_expression" => b.instance(node.get("type")),
        "invocation_expression" | "object_creation_expression" => {
            let callee = node.get("function").or(node.get("type"))?;
            b.call(node, callee, node.inside("arguments"));
            b.call_site(plain_name(callee.get("name").unwrap_or(callee)), node);
            return None;
        }
        _ => return None,
    })
}
