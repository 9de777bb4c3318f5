//! What stands in for the preprocessor, in C, C++ and C#. Every branch of an `#if` is read where the grammar can
//! take them one after another, and otherwise the first alone.

use crate::excerpt::{Code, Excerpt};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Word,
    /// One character of punctuation, or a literal.
    Other,
    Directive,
}

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// A piece of the file to leave out, and what to put in its place.
pub(crate) type Cut = (Range<usize>, &'static str);

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

/// The length of the comment, literal or directive at the start of `rest`, if one starts there.
fn opaque_length(rest: &str, starts_line: bool) -> Option<usize> {
    let through = |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
    let bytes = rest.as_bytes();
    match bytes {
        [b'/', b'/', ..] => Some(rest.find('\n').unwrap_or(rest.len())),
        [b'/', b'*', ..] => Some(through(2, "*/")),
        [b'R', b'"', b'(', ..] => Some(through(3, ")\"")),
        [b'"', b'"', b'"', ..] => Some(through(3, "\"\"\"")),
        [first @ (b'"' | b'\'' | b'#'), ..] if *first != b'#' || starts_line => {
            let mut at = 1;
            while at < bytes.len() && bytes[at] != b'\n' && (*first == b'#' || bytes[at] != *first) {
                at = match &bytes[at..] {
                    [b'\\', next, ..] if next.is_ascii() => at + 2,
                    [b'/', b'*', ..] if *first == b'#' => through(at + 2, "*/"),
                    _ => at + 1,
                };
            }
            Some(at + usize::from(bytes.get(at) == Some(first)))
        }
        _ => None,
    }
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::with_capacity(text.len() / 6);
    let mut start = 0;
    let mut starts_line = true;
    while let Some(&byte) = text.as_bytes().get(start) {
        let rest = &text[start..];
        if byte.is_ascii_whitespace() {
            starts_line |= byte == b'\n';
            start += 1;
            continue;
        }
        let (kind, length) = match opaque_length(rest, starts_line) {
            Some(length) => (if byte == b'#' { Kind::Directive } else { Kind::Other }, length),
            None if is_word_byte(byte) => (Kind::Word, rest.bytes().take_while(|&it| is_word_byte(it)).count()),
            None => (Kind::Other, 1),
        };
        if byte != b'/' || length == 1 {
            tokens.push(Token { kind, text: &rest[..length], start, starts_line });
            starts_line = false;
        }
        start += length;
    }
    tokens
}

fn takes_arguments(definition: &str) -> bool {
    let after_keyword = definition.split_once("define").map_or("", |(_, rest)| rest.trim_start());
    after_keyword.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_').starts_with('(')
}

/// The grammar takes a comment for the end of a macro's body.
fn comments_in(definition: Token<'_>) -> impl Iterator<Item = Cut> {
    definition.text.match_indices("/*").filter_map(move |(at, _)| {
        let start = definition.start + at;
        Some((start..start + definition.text[at + 2..].find("*/")? + "/**/".len(), " "))
    })
}

/// An `#if` that is being read.
struct Conditional {
    /// How many brackets were open, and how many tokens kept, where the branch began.
    depth: i64,
    kept: usize,
    /// Where the branch that is being left out began.
    left_out_from: Option<usize>,
    is_mid_statement: bool,
    /// A branch has been kept that no other can follow.
    is_settled: bool,
}

/// Cuts the directives, and the branches that cannot be read, and gives the tokens that are left.
fn flatten<'a>(tokens: Vec<Token<'a>>, cuts: &mut Vec<Cut>) -> Vec<Token<'a>> {
    let mut kept: Vec<Token<'a>> = Vec::with_capacity(tokens.len());
    let mut open: Vec<Conditional> = Vec::new();
    let mut depth = 0;
    // How many `#if`s are open inside a branch that is left out.
    let mut hidden = 0;
    for token in tokens {
        let is_left_out = open.last().is_some_and(|it| it.left_out_from.is_some());
        let mut words =
            token.text.trim_start_matches('#').split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        let directive = if token.kind == Kind::Directive { words.next().unwrap_or_default() } else { "" };
        match directive {
            "if" | "ifdef" | "ifndef" if is_left_out => hidden += 1,
            "endif" if hidden > 0 => hidden -= 1,
            "if" | "ifdef" | "ifndef" => {
                let is_never = matches!(words.next(), Some("0" | "false")) && words.next().is_none();
                let left_out_from = is_never.then_some(token.start);
                let is_mid_statement = kept.last().is_some_and(|it| !matches!(it.text, ";" | "{" | "}" | ":" | "]"));
                open.push(Conditional { depth, kept: kept.len(), left_out_from, is_mid_statement, is_settled: false });
                cuts.push((token.start..token.end(), ""));
            }
            "else" | "elif" | "elifdef" | "elifndef" | "endif" if hidden == 0 => {
                let Some(mut conditional) = open.pop() else { continue };
                cuts.push((conditional.left_out_from.unwrap_or(token.start)..token.end(), ""));
                let last = kept[conditional.kept..].last();
                let ends_statement = |it: &Token<'_>| matches!(it.text, ";" | "}") && !conditional.is_mid_statement;
                let is_whole = depth == conditional.depth && last.is_none_or(ends_statement);
                conditional.is_settled |= !is_whole;
                conditional.left_out_from = conditional.is_settled.then_some(token.end());
                open.extend((directive != "endif").then_some(conditional));
            }
            _ if is_left_out => {}
            "include" => {}
            "define" if takes_arguments(token.text) => {
                // A body is then a statement, and never empty.
                cuts.extend(comments_in(token).chain([(token.end()..token.end(), ";")]));
            }
            _ if token.kind == Kind::Directive => cuts.push((token.start..token.end(), "")),
            _ => {
                depth += i64::from(matches!(token.text, "{" | "(")) - i64::from(matches!(token.text, "}" | ")"));
                kept.push(token);
            }
        }
    }
    kept
}

/// `find_more` gives further cuts among the tokens that are kept.
pub(crate) fn preprocess(text: &str, find_more: fn(&[Token<'_>]) -> Vec<Cut>) -> Code<'static> {
    let mut cuts = Vec::new();
    let kept = flatten(tokens(text), &mut cuts);
    cuts.extend(find_more(&kept));
    cuts.sort_by_key(|(range, _)| range.start);
    let mut excerpt = Excerpt::of(text);
    for (range, replacement) in cuts {
        excerpt.copy_to(range.start);
        excerpt.leave_out_to(range.end);
        excerpt.write(replacement);
    }
    excerpt.copy_to(text.len());
    excerpt.finish()
}
