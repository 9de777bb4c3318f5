//! A line as what no formatter alters: its words and its operators.

use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

const OPERATORS: &str = "+-*/%<>=!&|^~?";

/// A hash. Its lowest bit is set for a word.
pub(crate) type Token = u64;

pub(crate) fn is_word(token: &Token) -> bool {
    token & 1 == 1
}

fn is_of_a_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub(crate) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter| !is_of_a_word(letter)).filter(|word| !word.is_empty())
}

/// A line with no word has none.
pub(crate) fn tokens(line: &str) -> Vec<Token> {
    // What marks a comment or an item moves about when prose is filled.
    let mut rest = line.trim_start_matches(|letter: char| letter.is_whitespace() || "/*#|".contains(letter));
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|letter| !is_of_a_word(letter)).unwrap_or(rest.len());
        if length > 0 {
            tokens.push(FxBuildHasher.hash_one(&rest[..length]) | 1);
        } else if OPERATORS.contains(first) {
            tokens.push(Token::from(first) << 1);
        }
        rest = &rest[length.max(first.len_utf8())..];
    }
    if tokens.iter().any(is_word) { tokens } else { Vec::new() }
}

/// Lines as one sequence.
#[derive(Default)]
pub(crate) struct Sequence {
    pub tokens: Vec<Token>,
    /// Sorted: where each line that has a word begins, with its position among the lines.
    pub starts: Vec<(usize, usize)>,
}

impl Sequence {
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let mut sequence = Self::default();
        for (position, own) in lines.into_iter().map(tokens).enumerate().filter(|(_, own)| !own.is_empty()) {
            sequence.starts.push((sequence.tokens.len(), position));
            sequence.tokens.extend(own);
        }
        sequence
    }

    pub fn is_between_lines(&self, at: usize) -> bool {
        at == self.tokens.len() || self.starts.binary_search_by_key(&at, |&(start, _)| start).is_ok()
    }

    /// The position of the line that has a token.
    pub fn line_at(&self, at: usize) -> usize {
        self.starts[self.starts.partition_point(|&(start, _)| start <= at) - 1].1
    }
}
