//! The types in doc comments: `@param`, `@return` and `@var`.

use super::names::meaning;
use crate::extract::Builder;
use crate::facts::{ExprId, Space};
use crate::syntax::Node;

/// How far back a comment is followed, and how deep a type.
const MAX_COMMENT_BYTES: usize = 8000;
const MAX_NESTING: usize = 8;

/// The comment that ends just before a node.
fn comment_before(node: Node<'_>) -> &str {
    let Some(before) = node.text_before().trim_end().strip_suffix("*/") else { return "" };
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(MAX_COMMENT_BYTES))..];
    near.rsplit_once("/*").map_or("", |(_, comment)| comment)
}

/// Splits at each `separator` that no bracket encloses.
fn split_outside(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |letter: char| {
        depth += i32::from("<{(".contains(letter)) - i32::from(">})".contains(letter));
        letter == separator && depth == 0
    };
    text.split(is_separator).map(str::trim).filter(|it| !it.is_empty())
}

/// The type and the variable, which may be "", of each such tag before a node.
pub(super) fn tags<'t>(node: Node<'t>, tag: &'static str) -> impl Iterator<Item = (&'t str, &'t str)> {
    comment_before(node).lines().filter_map(move |line| {
        let (_, rest) = line.split_once('@')?;
        let rest =
            rest.trim_start_matches("phpstan-").trim_start_matches("psalm-").strip_prefix(tag)?.strip_prefix(' ')?;
        let mut words = split_outside(rest, ' ');
        let of_type = words.next()?;
        let variable = words.next().map(|it| it.trim_start_matches(['&', '.'])).filter(|it| it.starts_with('$'));
        Some((of_type, variable.unwrap_or_default()))
    })
}

/// A value of the type that such a tag gives a variable, or gives with no variable named.
pub(super) fn documented<'t>(b: &mut Builder<'t>, node: Node<'t>, tag: &'static str, variable: &str) -> ExprId {
    match tags(node, tag).find(|&(_, named)| named == variable || named.is_empty() && tag != "param") {
        Some((written, _)) => value_of(b, written, node),
        None => ExprId::UNKNOWN,
    }
}

pub(super) fn value_of<'t>(b: &mut Builder<'t>, written: &str, at: Node<'t>) -> ExprId {
    let of_type = read(b, written, at, 0);
    b.instance(of_type)
}

fn read<'t>(b: &mut Builder<'t>, written: &str, at: Node<'t>, nesting: usize) -> ExprId {
    let is_empty_case = |it: &&str| matches!(*it, "null" | "false");
    let alternatives: Vec<&str> = split_outside(written, '|').filter(|it| !is_empty_case(it)).collect();
    let written = match alternatives[..] {
        _ if nesting > MAX_NESTING => return ExprId::UNKNOWN,
        [only] => split_outside(only.trim_start_matches('?'), '&').next().unwrap_or_default(),
        _ => {
            let types: Vec<ExprId> = alternatives.iter().map(|it| read(b, it, at, nesting + 1)).collect();
            return b.union(types);
        }
    };
    if let Some(element) = written.strip_suffix("[]") {
        let element = read(b, element.trim_matches(['(', ')']), at, nesting + 1);
        return b.builtin("__Sequence", [element]);
    }
    let (name, arguments) = written.strip_suffix('>').and_then(|it| it.split_once('<')).unwrap_or((written, ""));
    let last = split_outside(arguments, ',').last().map(|it| read(b, it, at, nesting + 1));
    match name.trim_start_matches("non-empty-").trim_start_matches('\\') {
        "array" | "list" | "iterable" | "Traversable" | "Iterator" | "Generator" if last.is_some() => {
            b.builtin("__Sequence", last)
        }
        "class-string" => b.type_of(last),
        "mixed" | "object" | "array" | "iterable" | "callable" => ExprId::UNKNOWN,
        _ if name.contains(['{', '(', '\'', '"']) => ExprId::UNKNOWN,
        _ => meaning(b, name, Space::TYPE, at),
    }
}
