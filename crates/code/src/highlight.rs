//! The kinds of token that a reader's eye looks for, from the node names that the grammars share.

use crate::excerpt::Code;
use crate::languages::{Language, Reading};
use std::ops::Range;
use tree_sitter::Node;

pub struct Token {
    pub bytes: Range<usize>,
    /// `comment`, `string`, `constant`, `keyword` or `type`.
    pub kind: &'static str,
}

fn kind_of(node: Node<'_>) -> Option<&'static str> {
    let name = node.kind();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    match node.is_named() {
        false => (name.len() > 1 && name.bytes().all(|byte| byte.is_ascii_lowercase())).then_some("keyword"),
        true if name.ends_with("comment") => Some("comment"),
        true if has(&["string", "char_literal", "character_literal", "rune_literal"]) => Some("string"),
        true if node.child_count() > 1 => None,
        true if has(&["type_identifier", "primitive_type", "predefined_type"]) => Some("type"),
        true => has(&["integer", "int_literal", "float", "number", "true", "false", "none", "nil", "null"])
            .then_some("constant"),
    }
}

/// The tokens that reach into `wanted`, in order. A file in no known language has none.
pub fn highlight(path: &str, text: &str, wanted: Range<usize>) -> Vec<Token> {
    let Some(language) = Language::of_file(path, text) else { return Vec::new() };
    let Reading::Inside(_) = language.reading else { return tokens_of(language, text, wanted) };
    let Ok(code) = language.code_in(text) else { return Vec::new() };
    let file = Code::whole(text);
    // A token of a script block stands at its column of the file. Code that was rewritten stays plain.
    let in_file = |token: Token| {
        let line = code.line_starts.partition_point(|&start| start as usize <= token.bytes.start) - 1;
        let start = file.line_starts[line] as usize + token.bytes.start - code.line_starts[line] as usize;
        let bytes = start..start + token.bytes.len();
        let is_wanted = bytes.start < wanted.end && wanted.start < bytes.end;
        (is_wanted && text.get(bytes.clone()) == code.text.get(token.bytes)).then_some(Token { bytes, ..token })
    };
    tokens_of(language, &code.text, 0..code.text.len()).into_iter().filter_map(in_file).collect()
}

fn tokens_of(language: &Language, text: &str, wanted: Range<usize>) -> Vec<Token> {
    let Some(tree) = language.grammar().parse(text, None) else { return Vec::new() };
    let mut cursor = tree.walk();
    let mut tokens = Vec::new();
    loop {
        let node = cursor.node();
        if node.start_byte() < wanted.end && wanted.start < node.end_byte() {
            match kind_of(node) {
                Some(kind) => tokens.push(Token { bytes: node.byte_range(), kind }),
                None if cursor.goto_first_child() => continue,
                None => {}
            }
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return tokens;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn tokens_are_told_apart() {
        let text = "def f():  # why\n    return 'a' * 2\n";
        let tokens = super::highlight("a.py", text, 0..text.len());
        let found: Vec<_> = tokens.into_iter().map(|it| (&text[it.bytes], it.kind)).collect();
        assert_eq!(
            found,
            [("def", "keyword"), ("# why", "comment"), ("return", "keyword"), ("'a'", "string"), ("2", "constant")]
        );
    }
}
