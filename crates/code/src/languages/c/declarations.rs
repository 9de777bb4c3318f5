//! Functions, macros, types and variables.

use super::expressions::built_from_braces;
use super::{declarators, function_declarator, is_variadic, last_name, parameters_of};
use crate::extract::{Builder, Operand, Place};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Reach, Space};
use crate::languages::scope_end;
use crate::name::Name;
use crate::syntax::Node;

const SCOPES: [&str; 7] = [
    "compound_statement",
    "for_statement",
    "for_range_loop",
    "if_statement",
    "while_statement",
    "catch_clause",
    "preproc_function_def",
];

/// Of GoogleTest and its like: `TEST(Suite, Name) { … }`.
const TEST_MACROS: &str = "TEST TEST_F TEST_P TYPED_TEST TYPED_TEST_P";

/// Binds a name in the block, class or namespace that the declaration stands in.
pub(super) fn declare<'t>(b: &mut Builder<'t>, name: &str, space: Space, value: impl Operand, declaration: Node<'t>) {
    if b.is_in_function() {
        let end =
            if declaration.kind() == "for_range_loop" { declaration.end() } else { scope_end(declaration, &SCOPES) };
        b.local(name, space, value, declaration.get("right").map_or(declaration.start(), Node::end)..end);
    } else {
        b.member_with_reach(b.current(), Name::of(name), space, value, reach_of(b, declaration));
    }
}

fn is_static(declaration: Node<'_>) -> bool {
    declaration.each("storage_class_specifier").any(|it| it.text() == "static")
}

fn reach_of(b: &Builder<'_>, declaration: Node<'_>) -> Reach {
    let is_unnamed_namespace = |it: Node<'_>| it.kind() == "namespace_definition" && it.get("name").is_none();
    let is_local = is_static(declaration)
        || !matches!(declaration.kind(), "function_definition" | "declaration")
        || declaration.ancestors().any(is_unnamed_namespace);
    let is_private = is_local && b.def(b.current()).kind == DefKind::Module && b.language.name != "header";
    if is_private { Reach::ThisFile } else { Reach::Everywhere }
}

/// A macro's body is read for its calls, and declares nothing outside itself.
fn is_in_macro(b: &Builder<'_>) -> bool {
    b.place(b.current()).node.kind() == "preproc_function_def"
}

pub(super) fn namespace<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let parts = node.text_of("name").split("::").map(str::trim).filter(|it| !it.is_empty() && !node.has("inline"));
    parts.for_each(|part| b.open_namespace(Place::of(node), part));
}

/// `using std::swap;`. In a class it adds a base's overloads, which the lookup would have to go on to.
pub(super) fn using<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if let Some(path) = node.last().filter(|_| b.def(b.current()).kind != DefKind::Class) {
        declare(b, last_name(path).text(), Space::TYPE_OR_VALUE, path, node);
    }
}

pub(super) fn function_macro<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let place = Place { body: node.get("value"), ..Place::of(node) };
    if is_in_macro(b) {
        return;
    }
    declare(b, node.text_of("name"), Space::VALUE, node, node);
    let def = b.open(DefKind::Function, Flags::SYMBOL, place);
    let names: Vec<Node<'t>> = node.inside("parameters").collect();
    names.iter().for_each(|name| b.local(name.text(), Space::ANY, ExprId::UNKNOWN, node.start()..node.end()));
    b.set_params(def, vec![ExprId::UNKNOWN; names.len()], names.len(), is_variadic(node));
}

/// `Cart cart(items, tax);` has the form of a prototype whose parameters have no names.
fn is_built_in_place(b: &Builder<'_>, declarator: Node<'_>) -> bool {
    let is_argument = |it: Node<'_>| it.get("type").is_some_and(|it| it.kind() != "primitive_type");
    b.is_in_function() && declarator.inside("parameters").next().is_some_and(is_argument)
}

/// Opens what `Owner::name` is written in, where that is outside `Owner`.
fn open_owner<'t>(b: &mut Builder<'t>, owner: Node<'t>, value: ExprId, place: Place<'t>) {
    let extension = b.open(DefKind::Extension, Flags::NONE, Place { name: Some(last_name(owner)), ..place });
    let object = b.instance(value);
    b.def_mut(extension).result = b.first([object, value]);
}

fn open_qualifier<'t>(b: &mut Builder<'t>, written: Node<'t>, place: Place<'t>) {
    let path =
        std::iter::successors(Some(written), |it| it.get("name")).filter(|it| it.kind() == "qualified_identifier");
    if let Some(owner) = path.filter_map(|it| it.get("scope")).last() {
        open_owner(b, owner, owner.id(), place);
    }
}

/// `node` is a definition, or the declarator of a prototype.
pub(super) fn function<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<()> {
    let declaration = std::iter::once(node).chain(node.ancestors()).find(|it| !it.kind().ends_with("_declarator"))?;
    let outermost = declaration.all("declarator").find(|it| node == declaration || it.after() > node.index)?;
    let declarator = function_declarator(outermost).filter(|_| !is_in_macro(b))?;
    let is_prototype = node != declaration;
    let is_declared = matches!(declaration.kind(), "declaration" | "field_declaration") && !b.is_in_function();
    if is_prototype && (node != declarator || !is_declared) {
        return None;
    }
    let written = declarators(declarator).last().filter(|_| outermost.kind() != "operator_cast").unwrap_or(outermost);
    let outer = Some(declaration.parent()).filter(|it| it.kind() == "template_declaration").unwrap_or(declaration);
    let mut place = Place { name: Some(last_name(written)), outer, ..Place::of(node) };
    let is_test = Name::of(written.text()).is_among(TEST_MACROS) && !is_prototype;
    if is_test {
        let mut names = parameters_of(declarator).filter_map(|it| it.get("type"));
        let suite = names.next()?;
        place.name = names.next();
        open_owner(b, suite, suite.id(), place);
    }
    let is_friend = outer.parent().kind() == "friend_declaration";
    if is_friend && is_prototype {
        return None;
    }
    open_qualifier(b, written, place);
    let holder = if is_friend { b.module() } else { b.current() };
    let name: String = place.name?.text().split_whitespace().collect();
    let name =
        if outermost.kind() == "operator_cast" { format!("operator {}", outermost.text_of("type")) } else { name };
    let is_method = matches!(b.def(holder).kind, DefKind::Class | DefKind::Extension);
    let is_constructor = is_method && *b.def(holder).name == *name;
    let member = match name.as_str() {
        _ if is_constructor => Name::CONSTRUCTOR,
        "operator()" => Name::CALL,
        name => Name::of(name),
    };
    b.member_with_reach(holder, member, Space::VALUE, node, reach_of(b, declaration));
    let is_pure = declaration.text_of("default_value") == "0";
    let flags = Flags::SYMBOL.when(!is_prototype || is_pure)
        | Flags::CONSTRUCTOR.when(is_constructor)
        | Flags::STATIC.when(is_method && is_static(declaration))
        | Flags::TEST.when(is_test);
    let def = b.open_named(if is_method { DefKind::Method } else { DefKind::Function }, flags, place, &name);
    // The result of `Item& List<Item>::first()` has the class's parameter, which callers see in the prototype.
    type_parameters(b, def, outer);
    if !is_test {
        parameters(b, def, declarator);
    }
    let trailing = declarator.within("trailing_return_type").next();
    b.def_mut(def).result = b.instance(trailing.or(declaration.get("type").filter(|it| it.text() != "auto")));
    Some(())
}

pub(super) fn lambda<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let def = b.open(DefKind::Function, Flags::NONE, Place::anonymous(node));
    if let Some(declarator) = node.get("declarator") {
        parameters(b, def, declarator);
    }
}

fn type_parameters<'t>(b: &mut Builder<'t>, def: DefId, template: Node<'t>) {
    let declared = template.inside("parameters").filter(|_| template.kind() == "template_declaration");
    let params =
        declared.map(|it| b.type_param(it.first().map_or("", Node::text), ExprId::UNKNOWN, template)).collect();
    b.set_type_params(def, params);
}

fn parameters<'t>(b: &mut Builder<'t>, def: DefId, declarator: Node<'t>) {
    let visible = declarator.end()..b.place(def).node.end();
    let mut types = Vec::new();
    for parameter in parameters_of(declarator) {
        let of_type = declared_type(b, parameter, parameter.get("declarator"));
        let value = b.instance(of_type);
        if let Some(name) = parameter.get("declarator").and_then(|it| declarators(it).last()) {
            b.local(name.text(), Space::VALUE, value, visible.clone());
        }
        types.push(value);
    }
    let required = parameters_of(declarator).filter(|it| it.kind() == "parameter_declaration").count();
    b.set_params(def, types, required, is_variadic(declarator));
}

/// Arrays are told from their elements in C++, where the elements may be indexed too.
fn declared_type<'t>(b: &mut Builder<'t>, declaration: Node<'t>, declarator: Option<Node<'t>>) -> ExprId {
    let base = declaration.get("type");
    let layers = || declarator.into_iter().flat_map(declarators);
    match layers().find(|it| it.kind() == "function_declarator") {
        Some(function) => b.signature(parameters_of(function).map(|it| it.get("type")), base),
        None if base.is_some_and(|it| last_name(it).parent().kind() == "template_type") => {
            let arrays = layers().filter(|it| it.kind() == "array_declarator");
            arrays.fold(base.id(), |element, _| b.builtin("vector", [element]))
        }
        None => base.id(),
    }
}

pub(super) fn class<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    if node.get("body").is_none() || is_in_macro(b) {
        return b.same(node, node.get("name"));
    }
    let alias = Some(node.parent()).filter(|it| it.kind() == "type_definition").and_then(|it| it.get("declarator"));
    let outer = Some(node.parent()).filter(|it| it.kind() == "template_declaration").unwrap_or(node);
    let name = node.get("name").map(last_name);
    let place = Place { name: name.or(alias.filter(|it| it.is_leaf())), outer, ..Place::of(node) };
    if let Some((written, name)) = node.get("name").zip(name) {
        open_qualifier(b, written, place);
        declare(b, name.text(), Space::TYPE, node, node);
    }
    let def = b.open(DefKind::Class, Flags::SYMBOL, place);
    type_parameters(b, def, outer);
    let bases = node.within("base_class_clause").filter(|it| it.kind() != "access_specifier");
    b.set_bases(def, bases.map(Operand::id).collect());
}

pub(super) fn type_definition<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let tag = node.get("type").map_or("", |it| it.text_of("name"));
    for declarator in node.all("declarator") {
        // `typedef struct Cart Cart;` would be a name that means itself.
        if let Some(name) = declarators(declarator).last().filter(|it| it.text() != tag) {
            let meaning = declared_type(b, node, Some(declarator));
            declare(b, name.text(), Space::TYPE, meaning, node);
        }
    }
}

pub(super) fn variables<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let Some(of_type) = node.get("type") else { return };
    for declarator in node.all("declarator") {
        let initial = declarator.get("value").or(node.get("value"));
        let name = declarators(declarator).last().unwrap_or(declarator);
        let value = match function_declarator(declarator) {
            Some(function) if is_built_in_place(b, function) => {
                let unknown = vec![ExprId::UNKNOWN; function.inside("parameters").count()];
                let args = b.list(unknown);
                let built = b.add(Expr::New { class: of_type.id(), args });
                b.call_site(last_name(of_type), built);
                b.instance(of_type)
            }
            Some(_) => continue,
            None if of_type.text() != "auto" => {
                let declared = declared_type(b, node, Some(declarator));
                b.instance(declared)
            }
            None if node.kind() == "for_range_loop" => b.through(node.get("right"), &["begin", "operator*"]),
            None => initial.id(),
        };
        if name.parent().kind() == "structured_binding_declarator" {
            for (part, field) in name.parent().children().zip(["first", "second"]) {
                let value = b.access(value, field, Space::VALUE);
                declare(b, part.text(), Space::VALUE, value, node);
            }
            continue;
        }
        declare(b, name.text(), Space::VALUE, value, node);
        match initial.map(|it| (it.kind(), it)) {
            Some(("argument_list", arguments)) if name.parent() == declarator => {
                b.construct(arguments, of_type, arguments.children());
                b.call_site(last_name(of_type), arguments);
            }
            Some(("initializer_list", list)) => {
                b.expect(list, value);
                if name.parent() == declarator {
                    built_from_braces(b, of_type, list);
                }
            }
            _ => {}
        }
    }
}
