//! A long Python file is parsed a few definitions at a time. Their tree stays in the processor's cache while it is
//! built, walked and freed, where the whole file's would not.

use super::{Embedded, Node, TooDeep, Tree};
use sightline_allocator::read_tree;

const LEAST_PIECE_BYTES: u32 = 6000;
/// After an empty line, a file may be cut before one of these.
const DEFINITION_STARTS: [&str; 4] = ["class ", "def ", "async def ", "@"];
/// A class is cut between its members if they are indented like this.
const MEMBER_INDENT: &str = "    ";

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
            let was_added = read_tree(&self.grammar.language, self.text, Some(range), |piece| {
                self.add_piece(piece, start, embedded)
            });
            if was_added.transpose()? != Some(true) {
                self.slots.clear();
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn piece_bounds(&self) -> Vec<u32> {
        let mut bounds = vec![0];
        let mut earliest = LEAST_PIECE_BYTES;
        let mut is_in_class = false;
        let mut follows_empty_line = false;
        for &start in self.line_starts {
            let rest = &self.text.as_bytes()[start as usize..];
            if start >= earliest && follows_empty_line {
                let code = rest.strip_prefix(MEMBER_INDENT.as_bytes()).filter(|_| is_in_class).unwrap_or(rest);
                if DEFINITION_STARTS.iter().any(|it| code.starts_with(it.as_bytes())) {
                    bounds.push(start);
                    earliest = start + LEAST_PIECE_BYTES;
                }
            }
            follows_empty_line = rest.starts_with(b"\n");
            if rest.first().is_some_and(|first| !b" \n#)".contains(first)) {
                is_in_class = rest.starts_with(b"class ");
            }
        }
        bounds.push(self.text.len() as u32);
        bounds
    }

    /// Says whether the piece is sound, and fits on. The first piece's root becomes the file's.
    fn add_piece(&mut self, piece: tree_sitter::Node<'_>, start: u32, embedded: Embedded) -> Result<bool, TooDeep> {
        if piece.has_error() {
            return Ok(false);
        }
        let Some(root) = self.slots.first_mut() else { return self.flatten(piece, 0, embedded, 0).map(|()| true) };
        root.end = piece.end_byte() as u32;
        let goes_on_with_class = self.text[start as usize..].starts_with(MEMBER_INDENT);
        let class_body = self.last_class_body();
        let first_new = self.len();
        let mut cursor = piece.walk();
        if cursor.goto_first_child() {
            self.walk(cursor, vec![0, 0], false, embedded, 0)?;
        }
        if let Some(body) = class_body.filter(|_| goes_on_with_class) {
            self.move_into(body, first_new, end_of_members(piece));
        }
        Ok(!goes_on_with_class || class_body.is_some())
    }

    /// If the tree ends with a class whose members have the usual indent.
    fn last_class_body(&self) -> Option<u32> {
        let last = self.node(self.len() - 1);
        let is_at_top =
            |node: Node<'_>| node.ancestors().all(|it| matches!(it.kind(), "module" | "decorated_definition"));
        let class = last.ancestors().find(|&it| it.kind() == "class_definition" && is_at_top(it))?;
        let body = class.get("body")?;
        let indent = &self.text[self.line_starts[body.line() as usize - 1] as usize..body.start() as usize];
        (indent == MEMBER_INDENT).then_some(body.index)
    }

    /// Makes the top-level nodes from `first` on, up to the byte `end`, the last children of a class's body.
    fn move_into(&mut self, body: u32, first: u32, end: u32) {
        let mut after = first;
        while let Some(member) = self.slots.get_mut(after as usize).filter(|it| it.start < end) {
            member.parent = body;
            after = member.after;
        }
        let mut holder = body;
        while holder != 0 {
            let slot = &mut self.slots[holder as usize];
            slot.end = end;
            slot.after = after;
            holder = slot.parent;
        }
    }
}

/// Where the class that a piece goes on with ends. It keeps the comments that follow it at its members' depth.
fn end_of_members(piece: tree_sitter::Node<'_>) -> u32 {
    let is_indented = |node: &tree_sitter::Node<'_>| node.start_position().column >= MEMBER_INDENT.len();
    let mut cursor = piece.walk();
    let nodes: Vec<_> = piece.children(&mut cursor).take_while(|it| it.is_extra() || is_indented(it)).collect();
    let last_member = nodes.iter().rposition(|it| !it.is_extra()).unwrap_or(0);
    nodes[last_member..].iter().take_while(|it| is_indented(it)).last().map_or(0, |it| it.end_byte() as u32)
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
        let mut last = LastParse::default();
        let whole = parse(Some(&mut last));
        let mut cut = parse(None);
        assert_eq!((&cut.slots, cut.first_error), (&whole.slots, whole.first_error));
        cut.slots.clear();
        cut.parse_in_pieces(None).unwrap()
    }

    #[test]
    fn pieces_make_the_tree_of_the_whole() {
        let body = "    total = price(item) * 2\n".repeat(240);
        let definitions = [
            format!("import os\n\n\ndef one():\n{body}    # The end.\n\n# Next.\n\n"),
            format!("@cached\n@other(1)\nclass Two:\n{body}\n\n\n"),
            format!("async def three():\n{body}\n"),
            format!("def four():\n{body}"),
        ];
        assert!(is_parsed_in_pieces(&definitions.concat()));
    }

    #[test]
    fn a_class_is_cut_between_its_members() {
        let body = "        total = price(item) * 2\n".repeat(240);
        let methods = format!(
            "    def one(self):\n{body}        # Its own.\n    # The class's.\n# Nobody's.\n\n    @other\n    def two(self):\n{body}\n    \
             class Inner:\n{body}\n    async def three(self):\n{body}    size = 1; depth = 2  # Both.\n"
        );
        for end in
            ["", "    # Kept.\n", "# Not kept.\n    # Nor this.\nrest = 1; more = 2\n", "\n\ndef last():\n    pass\n"]
        {
            for head in
                ["class Cart(\n    Base,\n):\n", "import os\n@cached\nclass Cart:  # Why.\n    \"\"\"Words.\"\"\"\n"]
            {
                assert!(is_parsed_in_pieces(&format!("{head}{methods}{end}").repeat(2)), "{head}{end}");
            }
        }
    }

    #[test]
    fn a_class_with_another_indent_is_left_to_the_whole() {
        let body = "    total = price(item) * 2\n".repeat(240);
        assert!(!is_parsed_in_pieces(&format!(
            "class Cart:\n  def one(self):\n{body}\n    def inner():\n      pass\n"
        )));
    }

    #[test]
    fn a_wrong_cut_or_an_error_is_left_to_the_whole() {
        let body = "    total = price(item) * 2\n".repeat(240);
        for trouble in
            ["SOURCE = \"\"\"\n\ndef quoted(): pass\n\"\"\"\n", "@cached\n\ndef two(): pass\n", "\ndef two(:\n"]
        {
            assert!(!is_parsed_in_pieces(&format!("def one():\n{body}{trouble}")), "{trouble}");
        }
    }
}
