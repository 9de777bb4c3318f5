//! Ruby: definitions, requires, and calls by scope. All files share one namespace, and a reopened class is not merged.

use super::{Language, Rules, defaults};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::project::{folders_above, join};
use crate::resolve::{Imported, Probe};
use crate::syntax::Node;

pub(super) static RUBY: Language = Language {
    name: "ruby",
    family: "ruby",
    extensions: &["rb", "rake"],
    interpreters: &["ruby"],
    load_grammar: || tree_sitter_ruby::LANGUAGE.into(),
    visit,
    import: find_required,
    rules: Rules {
        resolved_in_depth: false,
        implicit_receiver: true,
        files_share_modules: true,
        nested_modules: true,
        namespaces_nest: true,
        ..Rules::BASIC
    },
    ..defaults()
};

fn find_required(probe: &mut Probe<'_>, from: &str, feature: &str) -> Imported {
    let file = format!("{}.rb", feature.trim_end_matches(".rb"));
    let folders = folders_above(from).flat_map(|folder| ["", "lib"].map(|inner| join(folder, inner)));
    let mut paths = folders.flatten().filter_map(|folder| join(&folder, &file));
    paths.find(|path| probe.has_file(path)).map_or(Imported::Library, Imported::File)
}

fn visit<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let class = b.enclosing(|def| def.kind == DefKind::Class);
    match node.kind() {
        "class" | "module" => namespace(b, node),
        "method" | "singleton_method" => method(b, node),
        "call" => drop(call(b, node)),
        "self" => b.set(node, class.map_or(Expr::Unknown, Expr::This)),
        "constant" => b.identifier(node, Space::TYPE),
        "instance_variable" => b.identifier(node, Space::FIELD),
        "scope_resolution" => {
            let value = match node.get("scope") {
                Some(scope) => b.access(scope, node.text_of("name"), Space::TYPE),
                None => node.get("name").id(),
            };
            b.same(node, value);
        }
        "identifier" if node.parent().kind().contains("parameter") && node.role() != "value" => {
            let holder = node.ancestors().find(|it| it.kind().ends_with("parameters")).map_or(node, Node::parent);
            b.local(node.text(), Space::VALUE, ExprId::UNKNOWN, node.start()..holder.end());
        }
        // A bare word is a local variable if one is bound, and a call otherwise.
        "identifier" if !matches!(node.role(), "method" | "name" | "left") || node.parent().kind() == "binary" => {
            let named = b.name(node.text(), Space::VALUE, node.start());
            let called = b.through_call(named);
            let variable = b.earlier_value(node.text(), node.start());
            b.call_site(node, called);
            let value = b.first([variable, called]);
            b.same(node, value);
        }
        "assignment" | "operator_assignment" => match (node.get("left"), node.get("right")) {
            (Some(left), right) if left.kind() == "identifier" => {
                b.local(left.text(), Space::VALUE, right, node.end()..b.place(b.current()).node.end());
            }
            (Some(left), right) if left.kind() == "instance_variable" => {
                b.member(class.unwrap_or_default(), left.text(), Space::FIELD, right)
            }
            _ => {}
        },
        _ => {}
    }
}

/// A module with no methods of its own is a namespace, which files reopen; any other is a class.
fn namespace<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let place = Place::of(node);
    let mut parts: Vec<&str> = node.text_of("name").split("::").filter(|part| !part.is_empty()).collect();
    let has_methods =
        node.inside("body").any(|it| matches!(it.kind(), "method" | "singleton_method" | "singleton_class"));
    let class_name = parts.pop_if(|_| node.kind() == "class" || has_methods);
    parts.into_iter().for_each(|part| b.open_namespace(place, part));
    if let Some(name) = class_name {
        b.member(b.current(), name, Space::TYPE, node);
        let def = b.open_named(DefKind::Class, Flags::SYMBOL, place, name);
        let mixins = node.inside("body").filter(|it| matches!(it.text_of("method"), "include" | "extend" | "prepend"));
        b.set_bases(
            def,
            mixins.flat_map(|it| it.inside("arguments")).chain(node.inside("superclass")).map(Operand::id).collect(),
        );
    }
}

fn method<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let is_method = b.def(b.current()).kind == DefKind::Class;
    let is_constructor = is_method && node.text_of("name") == "initialize";
    let name = if is_constructor { Name::CONSTRUCTOR } else { Name::of(node.text_of("name")) };
    b.member_with_reach(b.current(), name, Space::VALUE, node, Reach::Everywhere);
    let kind = if is_method { DefKind::Method } else { DefKind::Function };
    let def = b.open(kind, Flags::SYMBOL | Flags::CONSTRUCTOR.when(is_constructor), Place::of(node));
    b.set_params(def, Vec::new(), 0, true);
}

fn call<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    let name = node.get("method")?;
    let receiver = node.get("receiver");
    let callee = match (name.text(), receiver) {
        ("require" | "require_relative", None) => {
            let feature = node.inside("arguments").next().filter(|it| it.kind() == "string")?.unquoted();
            let file = b.import(feature);
            b.depends(node, feature, file, ExprId::UNKNOWN);
            return Some(());
        }
        ("new", Some(class)) => class.id(),
        (method, Some(receiver)) => b.access(receiver, method, Space::VALUE),
        (method, None) => b.name(method, Space::VALUE, name.start()),
    };
    b.call(node, callee, node.inside("arguments"));
    b.call_site(name, node);
    Some(())
}
