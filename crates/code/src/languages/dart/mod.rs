//! Dart: definitions, imports, and calls by scope and declared type.

use super::{Language, Rules, defaults};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::project::{Manifest, join};
use crate::resolve::{Imported, Probe};
use crate::syntax::Node;
use sightline_model::text::folder_of;

pub(super) static DART: Language = Language {
    name: "dart",
    family: "dart",
    extensions: &["dart"],
    load_grammar: || tree_sitter_dart::LANGUAGE.into(),
    visit,
    module_of: |path, _| path.to_owned(),
    import: find_library,
    is_manifest: |name| name == "pubspec.yaml",
    read_manifest: |_, text| {
        let name = text.lines().find_map(|line| line.strip_prefix("name:"))?.trim().trim_matches(['"', '\'']);
        Some(Manifest { name: Some(name.into()), ..Manifest::default() })
    },
    rules: Rules { resolved_in_depth: false, implicit_receiver: true, has_extensions: true, ..Rules::BASIC },
    ..defaults()
};

fn find_library(probe: &mut Probe<'_>, from: &str, uri: &str) -> Imported {
    let path = match uri.strip_prefix("package:").and_then(|it| it.split_once('/')) {
        Some((package, file)) => {
            let folder = probe.manifests().named(package, "pubspec.yaml", from).map(|(folder, _)| folder);
            folder.and_then(|folder| join(folder, &format!("lib/{file}")))
        }
        None => join(folder_of(from), uri),
    };
    path.filter(|path| probe.has_module(path)).map_or(Imported::Library, Imported::Module)
}

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    match node.kind() {
        "import_specification" | "library_export" | "part_directive" | "part_of_directive" => _ = import(b, node),
        "class_declaration" | "mixin_declaration" | "enum_declaration" | "extension_declaration" => class(b, node),
        "function_declaration" | "method_declaration" | "declaration" | "local_function_declaration" => {
            _ = function(b, node);
        }
        "initialized_identifier"
        | "static_final_declaration"
        | "initialized_variable_declaration"
        | "formal_parameter" => {
            variable(b, node);
        }
        _ => {
            if let Some(value) = value(b, node) {
                b.same(node, value);
            }
        }
    }
}

fn import<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    let uri = node.descendants().find(|it| it.kind() == "uri")?.unquoted();
    let library = b.import(uri);
    b.depends(node, uri.split('/').next()?, library, ExprId::UNKNOWN);
    match node.get("alias") {
        Some(alias) => b.member_with_reach(DefId::FILE, Name::of(alias.text()), Space::ANY, library, Reach::ThisFile),
        None if node.kind() == "import_specification" => b.wildcard(library, Reach::ThisFile),
        None => b.wildcard(library, Reach::Everywhere),
    }
    Some(())
}

fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if let Some(extended) = node.get("class") {
        let extension = b.open(DefKind::Extension, Flags::NONE, Place { name: extended.first(), ..Place::of(node) });
        b.def_mut(extension).result = b.instance(extended);
        return;
    }
    b.member(DefId::FILE, node.text_of("name"), Space::ANY, node);
    let def = b.open(DefKind::Class, Flags::SYMBOL, Place::of(node));
    let mixins = node.get("superclass").into_iter().flat_map(|it| it.within("mixins"));
    let bases = mixins.chain(node.inside("superclass")).chain(node.inside("interfaces"));
    b.set_bases(def, bases.filter(|it| it.kind() == "type").map(Operand::id).collect());
}

fn function<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    let signatures = std::iter::successors(Some(node), |it| it.children().find(|it| it.kind().ends_with("_signature")));
    let signature = signatures.skip(1).last()?;
    let name = signature.all("name").last()?;
    let holder = b.current();
    let is_constructor = signature.kind().contains("constructor");
    let member = if *b.def(holder).name == *name.text() { Name::CONSTRUCTOR } else { Name::of(name.text()) };
    if b.is_in_function() {
        b.local_item(name.text(), Space::ANY, node, node.start()..node.parent().end());
    } else {
        b.member_with_reach(holder, member, Space::ANY, node, Reach::Everywhere);
    }
    let is_method = matches!(b.def(holder).kind, DefKind::Class | DefKind::Extension);
    let flags = Flags::SYMBOL | Flags::CONSTRUCTOR.when(is_constructor) | Flags::GETTER.when(signature.has("get"));
    let def = b.open(
        if is_method { DefKind::Method } else { DefKind::Function },
        flags,
        Place { name: Some(name), ..Place::of(node) },
    );
    b.set_params(def, Vec::new(), 0, true);
    let result = if is_constructor { b.add(Expr::Def(holder)) } else { signature.get("return_type").id() };
    b.def_mut(def).result = b.instance(result);
    Some(())
}

fn variable<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let is_listed = node.parent().kind().ends_with("_list") && node.kind() != "formal_parameter";
    let declared = if is_listed { node.parent().parent().child("type") } else { node.child("type") };
    let value = declared.map_or(node.behind("=").id(), |it| b.instance(it));
    if b.is_in_function() {
        b.local(node.text_of("name"), Space::ANY, value, node.end()..b.place(b.current()).node.end());
    } else {
        b.member(b.current(), node.text_of("name"), Space::ANY, value);
    }
}

fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    Some(match node.kind() {
        "identifier" | "type_identifier" => b.name(node.text(), Space::ANY, node.start()),
        "type" | "await_expression" | "parenthesized_expression" => node.first().id(),
        "call_expression" | "new_expression" | "const_object_expression" => {
            let callee = node.get("function").or(node.get("type"))?;
            b.call(node, callee, node.within("arguments"));
            b.call_site(callee.get("property").or(callee.child("type_identifier")).unwrap_or(callee), node);
            return None;
        }
        kind if kind.ends_with("member_expression") => {
            let object = match node.text_of("object") {
                "this" => b.add(Expr::This(b.class()?)),
                "super" => b.add(Expr::Super(b.class()?)),
                _ => node.get("object").id(),
            };
            b.access(object, node.text_of("property"), Space::ANY)
        }
        _ => return None,
    })
}
