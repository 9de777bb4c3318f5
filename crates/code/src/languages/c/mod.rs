//! C and C++: definitions, includes, and calls by scope. The preprocessor is not run, and all files share one namespace.

use super::{Language, Rules, defaults, scope_end};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::project::{folders_above, join};
use crate::resolve::{Imported, Probe};
use crate::syntax::Node;

pub(super) static C: Language =
    Language { name: "c", extensions: &["c"], load_grammar: || tree_sitter_c::LANGUAGE.into(), ..shared() };

/// Headers are read as C++, which accepts nearly all C.
pub(super) static CPP: Language = Language {
    name: "cpp",
    extensions: &["h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"],
    load_grammar: || tree_sitter_cpp::LANGUAGE.into(),
    ..shared()
};

const fn shared() -> Language {
    let rules = Rules {
        resolved_in_depth: false,
        implicit_receiver: true,
        files_share_modules: true,
        nested_modules: true,
        has_extensions: true,
        ..Rules::BASIC
    };
    Language { family: "c", visit, import: find_header, rules, ..defaults() }
}

fn find_header(probe: &mut Probe<'_>, from: &str, header: &str) -> Imported {
    let folders = folders_above(from).flat_map(|folder| ["", "include", "src"].map(|inner| join(folder, inner)));
    let mut paths = folders.flatten().filter_map(|folder| join(&folder, header));
    paths.find(|path| probe.has_file(path)).map_or(Imported::Library, Imported::File)
}

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "preproc_include" => {
            let header = node.text_of("path").trim_matches(['"', '<', '>']);
            let file = b.import(header);
            b.depends(node, header, file, ExprId::UNKNOWN);
        }
        "namespace_definition" if node.get("name").is_some() => {
            node.text_of("name").split("::").for_each(|part| b.open_namespace(Place::of(node), part.trim()));
        }
        "using_declaration" if node.has("namespace") => b.wildcard(node.last(), Reach::ThisFile),
        "function_definition" => drop(function(b, node)),
        "class_specifier" | "struct_specifier" | "union_specifier" | "enum_specifier" => class(b, node),
        "declaration"
        | "field_declaration"
        | "parameter_declaration"
        | "optional_parameter_declaration"
        | "type_definition" => variables(b, node),
        _ => {
            if let Some(value) = value(b, node) {
                b.same(node, value);
            }
        }
    }
}

/// The declarators from the outermost to the name.
fn declarators(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(node), |it| {
        it.get("declarator").or(it.first().filter(|_| it.kind().ends_with("_declarator")))
    })
}

fn function<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    let declarator = declarators(node.get("declarator")?).find(|it| it.kind() == "function_declarator")?;
    let (mut name, mut class) = (declarators(declarator).last()?, None);
    let written = name;
    while name.kind() == "qualified_identifier" {
        (class, name) = (name.get("scope"), name.get("name")?);
    }
    let outer = Some(node.parent()).filter(|it| it.kind() == "template_declaration").unwrap_or(node);
    let place = Place { name: Some(name), outer, ..Place::of(node) };
    if let Some(class) = class {
        let class = class.get("name").unwrap_or(class);
        let extended = qualified(b, written.text().rsplit_once("::")?.0, written.start(), Space::TYPE);
        let extension = b.open(DefKind::Extension, Flags::NONE, Place { name: Some(class), ..place });
        b.def_mut(extension).result = b.instance(extended);
    }
    let holder = b.current();
    let is_method = b.def(holder).kind != DefKind::Module;
    let is_constructor = is_method && *b.def(holder).name == *name.text();
    let is_private = !is_method
        && node.children().any(|it| it.text() == "static")
        && !node.children().any(|it| it.text() == "inline");
    let member = if is_constructor { Name::CONSTRUCTOR } else { Name::of(name.text()) };
    b.member_with_reach(
        holder,
        member,
        Space::VALUE,
        node,
        if is_private { Reach::ThisFile } else { Reach::Everywhere },
    );
    let def = b.open(
        if is_method { DefKind::Method } else { DefKind::Function },
        Flags::SYMBOL | Flags::CONSTRUCTOR.when(is_constructor),
        place,
    );
    let parameters: Vec<Node<'t>> = declarator.inside("parameters").filter(|it| it.text() != "void").collect();
    let required = parameters.iter().filter(|it| it.kind() == "parameter_declaration").count();
    let types = parameters.iter().map(|it| b.instance(it.get("type"))).collect();
    b.set_params(def, types, required, declarator.text_of("parameters").contains("..."));
    b.def_mut(def).result = b.instance(node.get("type"));
    Some(())
}

fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if node.get("body").is_none() {
        return b.same(node, node.get("name"));
    }
    let alias = Some(node.parent()).filter(|it| it.kind() == "type_definition").and_then(|it| it.get("declarator"));
    let place = Place { name: node.get("name").or(alias), ..Place::of(node) };
    if let Some(name) = node.get("name") {
        b.member(b.current(), name.text(), Space::TYPE, node);
    }
    let def = b.open(DefKind::Class, Flags::SYMBOL, place);
    let bases = node.child("base_class_clause").into_iter().flat_map(Node::children);
    b.set_bases(def, bases.filter(|it| it.kind() != "access_specifier").map(Operand::id).collect());
}

fn variables<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    for declarator in node.all("declarator") {
        let is_prototype = declarators(declarator).any(|it| it.kind() == "function_declarator")
            && declarators(declarator).all(|it| it.kind() != "parenthesized_declarator");
        let Some(name) = declarators(declarator).last().filter(|_| !is_prototype) else { continue };
        if node.kind() == "type_definition" {
            b.member(b.module(), name.text(), Space::TYPE, node.get("type"));
            continue;
        }
        let value =
            if node.text_of("type") == "auto" { declarator.get("value").id() } else { b.instance(node.get("type")) };
        if b.def(b.current()).kind.is_callable() {
            b.local(
                name.text(),
                Space::VALUE,
                value,
                name.end()..scope_end(node, &["compound_statement", "function_definition"]),
            );
        } else if !node.kind().contains("parameter") {
            b.member(b.current(), name.text(), Space::VALUE, value);
        }
    }
}

/// `a::b<T>::c`
fn qualified(b: &mut Builder<'_>, text: &str, at: u32, space: Space) -> ExprId {
    let parts: Vec<&str> =
        text.split("::").filter_map(|it| it.split('<').next()).map(str::trim).filter(|it| !it.is_empty()).collect();
    let mut value = None;
    for (position, part) in parts.iter().enumerate() {
        let space = if position + 1 == parts.len() { space } else { Space::TYPE };
        value = Some(match value {
            Some(of) => b.access(of, part, space),
            None => b.name(part, space, at),
        });
    }
    value.id()
}

fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    Some(match node.kind() {
        "identifier" => {
            b.identifier(node, Space::TYPE_OR_VALUE);
            if matches!(node.parent().kind(), "argument_list" | "initializer_list" | "initializer_pair")
                || node.role() == "right"
            {
                b.mention(node, node);
            }
            return None;
        }
        "type_identifier" => b.name(node.text(), Space::TYPE, node.start()),
        "qualified_identifier" => qualified(b, node.text(), node.start(), Space::TYPE_OR_VALUE),
        "template_function" | "template_type" => node.get("name").id(),
        "this" => {
            let holder: DefId = b.enclosing(|def| matches!(def.kind, DefKind::Class | DefKind::Extension))?;
            if b.def(holder).kind == DefKind::Class { b.add(Expr::This(holder)) } else { b.def(holder).result }
        }
        "field_expression" => b.access(node.get("argument"), node.text_of("field"), Space::VALUE),
        "pointer_expression" | "parenthesized_expression" => node.last().id(),
        "call_expression" | "new_expression" => {
            let callee = node.get("function").or(node.get("type"))?;
            b.call(node, callee, node.inside("arguments"));
            let name = std::iter::successors(Some(callee), |it| it.get("field").or(it.get("name"))).last()?;
            b.call_site(name, node);
            return None;
        }
        _ => return None,
    })
}
