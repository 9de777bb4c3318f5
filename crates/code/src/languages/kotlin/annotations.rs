//! At the top level, the grammar may take `@Name object A { … }` for an annotated expression, and then loses the
//! declaration with no error.

use crate::excerpt::{Code, Excerpt};

/// A modifier between two annotations can be no expression. A signature leaves out a line that starts so.
const DECLARATION_MARK: &str = "@_ final ";
const DECLARING_WORDS: [&str; 6] = ["class", "object", "interface", "fun", "val", "var"];
const MAX_LINES_TO_A_DECLARATION: usize = 40;

pub(super) fn mark_declarations(text: &str) -> Code<'static> {
    let mut excerpt = Excerpt::of(text);
    let line_starts = std::iter::once(0).chain(text.match_indices("\n@").map(|(line_break, _)| line_break + 1));
    for start in line_starts.filter(|&start| annotates_a_declaration(&text[start..])) {
        excerpt.copy_to(start);
        excerpt.write(DECLARATION_MARK);
    }
    excerpt.copy_to(text.len());
    excerpt.finish()
}

/// A script may annotate a statement.
fn annotates_a_declaration(text: &str) -> bool {
    let declares = |line: &str| line.split(' ').any(|word| DECLARING_WORDS.contains(&word));
    let mut lines = text.lines().take(MAX_LINES_TO_A_DECLARATION);
    text.starts_with('@')
        && !text.starts_with("@file")
        && lines.find(|line| line.starts_with(char::is_alphabetic) || declares(line)).is_some_and(declares)
}
