//! Types as annotations spell them, in code or inside a string.

use crate::extract::{Builder, Operand};
use crate::facts::{DefKind, Expr, ExprId, Space};
use crate::name::Name;
use crate::syntax::Node;

/// The type that a node stands for.
pub(super) fn of<'t>(b: &mut Builder<'t>, node: Node<'t>) -> ExprId {
    match node.kind() {
        "string" => written(b, node.unquoted(), node.start()),
        _ if node.text() == "Self" || node.text().ends_with(".Self") => own_class(b),
        _ => node.id(),
    }
}

fn own_class(b: &mut Builder<'_>) -> ExprId {
    let this = b.enclosing(|def| def.kind == DefKind::Class).map(|class| b.add(Expr::This(class)));
    b.add(Expr::TypeOf(this.id()))
}

/// `name[args]`, where some names are syntax and not classes.
pub(super) fn generic(b: &mut Builder<'_>, name: &str, base: ExprId, args: Vec<ExprId>, is_open_ended: bool) -> ExprId {
    let first = args.first().copied().id();
    match name {
        "Union" => b.union(args),
        "Optional" => {
            let none = b.add(Expr::Literal(Name::of("None")));
            b.union([first, none])
        }
        "Annotated" | "ClassVar" | "Final" | "Required" | "NotRequired" | "TypeGuard" | "TypeIs" | "Awaitable" => first,
        "Coroutine" => args.last().copied().id(),
        "Type" | "type" => b.add(Expr::TypeOf(first)),
        "Tuple" | "tuple" if is_open_ended => b.builtin("list", [first]),
        "Tuple" | "tuple" => b.tuple(args),
        "Callable" => b.signature(args[..args.len().saturating_sub(1)].iter().copied(), args.last().copied()),
        _ => {
            let args = b.list(args);
            b.add(Expr::Index { of: base, args })
        }
    }
}

/// Parses a type from text, as seen from the byte position `at`.
pub(super) fn written(b: &mut Builder<'_>, text: &str, at: u32) -> ExprId {
    if text.len() > 300 { ExprId::UNKNOWN } else { parse(b, text.trim(), at) }
}

fn parse(b: &mut Builder<'_>, text: &str, at: u32) -> ExprId {
    let alternatives = split_outside_brackets(text, '|');
    if alternatives.len() > 1 {
        let alternatives: Vec<ExprId> = alternatives.into_iter().map(|part| parse(b, part, at)).collect();
        return b.union(alternatives);
    }
    let (path, args) = text.split_once('[').map_or((text, None), |(path, rest)| (path, rest.strip_suffix(']')));
    let mut parts = path.trim_matches(['"', '\'']).split('.');
    let mut name = parts.next().unwrap_or_default();
    let mut base = if name == "Self" { own_class(b) } else { b.name(name, Space::ANY, at) };
    for part in parts {
        (name, base) = (part, b.access(base, part, Space::ANY));
    }
    let Some(args) = args else { return base };
    let parsed = split_outside_brackets(args, ',').into_iter().map(|arg| parse(b, arg, at)).collect();
    generic(b, name, base, parsed, args.ends_with("..."))
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let splits = |letter: char| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        depth == 0 && letter == separator
    };
    text.split(splits).map(str::trim).collect()
}
