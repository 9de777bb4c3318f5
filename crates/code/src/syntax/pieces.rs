//! A long file is parsed a few definitions at a time. Their tree stays in the processor's cache while it is built,
//! walked and freed, where the whole file's would not.

use super::{Embedded, TooDeep, Tree};
use sightline_allocator::read_tree;

const LEAST_PIECE_BYTES: usize = 2000;
const EMPTY_LINE: &str = "\n\n";

impl Tree<'_> {
    /// Says whether that worked, and otherwise leaves the tree empty. A cut inside a string or a bracket makes a
    /// syntax error, and errors are left to a parse of the whole.
    pub(super) fn parse_in_pieces(&mut self, embedded: Embedded) -> Result<bool, TooDeep> {
        let bounds = self.piece_bounds();
        if bounds.len() <= 2 {
            return Ok(false);
        }
        for &[start, end] in bounds.array_windows() {
            let range = self.range(start, end);
            let added = read_tree(&self.grammar.language, self.text, Some(range), |piece| {
                (!piece.has_error()).then(|| self.add_piece(piece, embedded))
            });
            if added.flatten().transpose()?.is_none() {
                self.slots.clear();
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn piece_bounds(&self) -> Vec<u32> {
        if self.grammar.shortcuts.definition_starts.is_empty() {
            return Vec::new();
        }
        let mut bounds = vec![0];
        let mut earliest = LEAST_PIECE_BYTES;
        for cut in memchr::memmem::find_iter(self.text.as_bytes(), EMPTY_LINE).map(|at| at + EMPTY_LINE.len()) {
            // Matches do not overlap, so one line end may be left.
            let cut = cut + usize::from(self.text[cut..].starts_with('\n'));
            let rest = &self.text[cut..];
            if cut >= earliest && self.grammar.shortcuts.definition_starts.iter().any(|it| rest.starts_with(it)) {
                bounds.push(cut as u32);
                earliest = cut + LEAST_PIECE_BYTES;
            }
        }
        bounds.push(self.text.len() as u32);
        bounds
    }

    /// The first piece's root becomes the file's.
    fn add_piece(&mut self, piece: tree_sitter::Node<'_>, embedded: Embedded) -> Result<(), TooDeep> {
        let Some(root) = self.slots.first_mut() else { return self.flatten(piece, 0, embedded, 0) };
        root.end = piece.end_byte() as u32;
        let mut cursor = piece.walk();
        if cursor.goto_first_child() { self.walk(cursor, vec![0, 0], false, embedded, 0) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use crate::languages::Language;
    use crate::reparse::LastParse;
    use crate::syntax::Tree;

    /// Either way, its tree has to be that of a whole parse.
    fn is_parsed_in_pieces(text: &str) -> bool {
        let python = Language::of("a.py").unwrap();
        let code = python.code_in(text).unwrap();
        let parse = |last| Tree::parse(python.grammar(), &code, None, last).unwrap();
        let nodes = |tree: &Tree<'_>| -> Vec<_> {
            tree.slots.iter().map(|it| (it.kind, it.field, it.start, it.end, it.parent, it.after)).collect()
        };
        let mut last = LastParse::default();
        let whole = parse(Some(&mut last));
        let mut cut = parse(None);
        assert_eq!((nodes(&cut), cut.first_error), (nodes(&whole), whole.first_error));
        cut.slots.clear();
        cut.parse_in_pieces(None).unwrap()
    }

    #[test]
    fn pieces_make_the_tree_of_the_whole() {
        let body = "    total = price(item) * 2\n".repeat(80);
        let definitions = [
            format!("import os\n\n\ndef one():\n{body}    # The end.\n\n# Next.\n\n"),
            format!("@cached\n@other(1)\nclass Two:\n{body}\n\n\n"),
            format!("async def three():\n{body}\n"),
            format!("def four():\n{body}"),
        ];
        assert!(is_parsed_in_pieces(&definitions.concat()));
    }

    #[test]
    fn a_wrong_cut_or_an_error_is_left_to_the_whole() {
        let body = "    total = price(item) * 2\n".repeat(80);
        for trouble in
            ["SOURCE = \"\"\"\n\ndef quoted(): pass\n\"\"\"\n", "@cached\n\ndef two(): pass\n", "\ndef two(:\n"]
        {
            assert!(!is_parsed_in_pieces(&format!("def one():\n{body}{trouble}")), "{trouble}");
        }
    }
}
