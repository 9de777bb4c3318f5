//! Expressions and types.

use super::declarations::supertype;
use super::variables::{NARROWED_THIS, assume, narrow};
use super::{capitalised, declared_type, is_continued, name_of, parts_of_call};
use crate::extract::{Builder, Operand};
use crate::facts::{Expr, ExprId, Space};
use crate::name::Name;
use crate::syntax::Node;

/// What the node stands for, or `None` if it is no expression or has been described in place.
pub(super) fn value<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let literal = |b: &mut Builder<'t>, name: &str| b.add(Expr::Literal(Name::of(name)));
    Some(match node.kind() {
        "simple_identifier" | "interpolated_identifier" => return identifier(b, node),
        "this_expression" => b.local_or_unknown(node.text(), Space::FIELD, node.start()),
        "super_expression" => b.add(Expr::Super(b.class()?)),
        "navigation_expression" | "callable_reference" => return member(b, node),
        "call_expression" | "infix_expression" | "constructor_invocation" | "constructor_delegation_call" => {
            return call(b, node);
        }
        "indexing_expression" => b.index(node.first()),
        "string_literal" => literal(b, "String"),
        "integer_literal" | "hex_literal" => literal(b, "Int"),
        "long_literal" => literal(b, "Long"),
        "boolean_literal" => literal(b, "Boolean"),
        "character_literal" => literal(b, "Char"),
        "as_expression" => {
            let statement =
                node.ancestors().take(3).find(|it| it.parent().kind() == "statements").filter(|_| node.has("as"));
            statement.into_iter().for_each(|it| narrow(b, node.first(), node.last(), it.end()..it.parent().end()));
            b.instance(node.last())
        }
        "elvis_expression" => b.first([node.first().id(), node.last().id()]),
        "additive_expression" | "multiplicative_expression" | "postfix_expression" => node.first().id(),
        "try_expression" => node.first().id(),
        "parenthesized_expression" | "statements" | "control_structure_body" | "spread_expression" => node.last().id(),
        "function_body" if node.has("=") => {
            b.returns(node.first());
            return None;
        }
        "if_expression" | "when_expression" | "conjunction_expression" | "disjunction_expression" => branches(b, node)?,
        _ => return of_type(b, node),
    })
}

fn of_type<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    Some(match node.kind() {
        "user_type" => {
            let mut named: Option<ExprId> = None;
            for part in node.children() {
                named = Some(match (part.kind(), named) {
                    ("type_arguments", generic) => b.apply(generic, part.children()),
                    (_, Some(holder)) if part.text() == "Companion" => holder,
                    (_, Some(holder)) => b.access(holder, name_of(part), Space::TYPE),
                    (_, None) => b.name(name_of(part), Space::TYPE, part.start()),
                });
            }
            named?
        }
        "nullable_type" | "not_nullable_type" => node.first().id(),
        "type_projection" | "parenthesized_type" | "receiver_type" => node.last().id(),
        "function_type" => {
            let receiver = node.get("receiver").map(|it| b.tuple([it]));
            let params = node
                .within("function_type_parameters")
                .map(|it| declared_type(it).filter(|_| it.kind() == "parameter").unwrap_or(it).id());
            b.signature(receiver.into_iter().chain(params), node.last())
        }
        _ => return None,
    })
}

/// Notes the smart casts that the node's conditions allow, and gives its value.
fn branches<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let span = |it: Node<'t>| it.start()..it.end();
    match node.kind() {
        "if_expression" => {
            let then = node.get("consequence")?;
            let last = then.child("statements").unwrap_or(then).last();
            let leaves = last.is_some_and(|it| it.kind() == "jump_expression");
            assume(b, node.get("condition"), true, span(then));
            assume(b, node.get("condition"), false, then.end()..if leaves { node.parent().end() } else { node.end() });
            Some(b.first([then.id(), node.get("alternative").id()]))
        }
        "when_expression" => {
            let subject = node.child("when_subject");
            for entry in node.each("when_entry").filter(|it| it.each("when_condition").count() == 1) {
                let test = entry.first()?.first();
                let body = span(entry.last()?);
                match (subject, test) {
                    (Some(subject), Some(test)) if test.kind() == "type_test" && !test.has("!") => {
                        let declared = subject.child("variable_declaration").and_then(Node::first);
                        narrow(b, declared.or(subject.last()), test.last(), body);
                    }
                    _ => assume(b, test, true, body),
                }
            }
            let outcomes = b.list(node.each("when_entry").map(Node::last));
            Some(b.add(Expr::First(outcomes)))
        }
        kind => {
            assume(b, node.first(), kind == "conjunction_expression", span(node.last()?));
            None
        }
    }
}

fn is_called(node: Node<'_>) -> bool {
    node.parent().kind() == "call_expression" && node.previous().is_none()
}

fn identifier<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let parent = node.parent().kind();
    if parent == "navigation_suffix"
        || parent.ends_with("declaration") && node.previous().is_none_or(|it| it.kind() != "=")
    {
        return None;
    }
    if is_called(node) {
        b.identifier_spelled(node, name_of(node), Space::TYPE_OR_VALUE);
        return None;
    }
    b.identifier_spelled(node, name_of(node), Space::TYPE_OR_FIELD);
    if node.next().is_none_or(|it| !matches!(it.kind(), "=" | ":")) {
        b.property_read(node, node);
    }
    None
}

/// `a.b`, `a::b` and `::b`.
fn member<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    let suffix = node.child("navigation_suffix").unwrap_or(node);
    let object = node.first().filter(|it| node != suffix || it.kind() == "type_identifier");
    let object =
        object.map(|it| if node == suffix { b.name(it.text(), Space::TYPE_OR_FIELD, it.start()) } else { it.id() });
    let Some(name) = suffix.child("simple_identifier") else {
        let class = b.builtin("KClass", [object]);
        return Some(b.instance(class));
    };
    let space = match () {
        _ if suffix.has("::") => Space::ANY,
        _ if is_called(node) => Space::TYPE_OR_VALUE,
        _ => Space::TYPE_OR_FIELD,
    };
    let member = match object {
        Some(object) => b.access(object, name_of(name), space),
        None => b.name(name_of(name), space, name.start()),
    };
    if suffix.has("::") {
        b.mention(name, member);
    } else if !is_called(node) && name.text().starts_with(char::is_lowercase) {
        b.property_read(name, member);
        let getter = if name.text().starts_with("is") { name.text().into() } else { capitalised("get", name.text()) };
        let from_java = b.through(object, &[&getter]);
        b.implied_call_site(name, &getter, from_java);
        return Some(b.first([member, from_java]));
    }
    Some(member)
}

fn call<'t>(b: &mut Builder<'t>, node: Node<'t>) -> Option<ExprId> {
    if node.kind() == "infix_expression" {
        let name = node.children().nth(1)?;
        let callee = b.access(node.first(), name_of(name), Space::VALUE);
        b.call(node, callee, node.last());
        b.call_site(name, node);
        return None;
    }
    let (callee, suffixes) = parts_of_call(Some(node).filter(|&it| !is_continued(it))?);
    let mut arguments = Vec::new();
    let mut applied = callee.id();
    for suffix in suffixes {
        match suffix.kind() {
            "type_arguments" => applied = b.apply(callee, suffix.children()),
            "value_arguments" => arguments.extend(suffix.children().filter_map(Node::last)),
            "annotated_lambda" => arguments.extend(suffix.last()),
            _ => {}
        }
    }
    let name = match node.kind() {
        "constructor_delegation_call" => {
            let own = b.class()?;
            let superclass = b.place(own).node.each("delegation_specifier").next().and_then(supertype);
            let class = if node.has("this") { b.add(Expr::Def(own)) } else { superclass.id() };
            b.construct(node, class, arguments);
            node.tokens().next()?
        }
        "constructor_invocation" => {
            b.construct(node, callee, arguments);
            callee?.each("type_identifier").last()?
        }
        _ => {
            super::routes::of_call(b, node);
            let meant = with_nearer_meanings(b, callee?, applied);
            b.call(node, meant, arguments);
            callee?.child("navigation_suffix").and_then(Node::last).or(callee)?
        }
    };
    b.call_site(name, node);
    None
}

/// Before a function come a variable of its name whose type has an `invoke`, and a method of a narrowed `this`.
fn with_nearer_meanings<'t>(b: &mut Builder<'t>, name: Node<'t>, function: ExprId) -> ExprId {
    if name.kind() != "simple_identifier" {
        return function;
    }
    let invoke = member_of_local(b, name, name_of(name), Name::CALL, Space::ANY);
    let method = member_of_local(b, name, NARROWED_THIS, Name::of(name_of(name)), Space::VALUE);
    // A call of the name itself has to stay one, to be known for the call of a variable.
    if [invoke, method] == [ExprId::UNKNOWN; 2] { function } else { b.first([invoke, method, function]) }
}

/// Unknown where there is no such variable.
fn member_of_local<'t>(b: &mut Builder<'t>, at: Node<'t>, variable: &str, name: Name, space: Space) -> ExprId {
    if !b.has_local_in_just(variable, Space::FIELD, at.start()) {
        return ExprId::UNKNOWN;
    }
    let of = b.local_or_unknown(variable, Space::FIELD, at.start());
    b.add(Expr::Member { of, name, space })
}
