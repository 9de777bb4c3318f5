//! An edit leaves most of a file as it was, and tree-sitter can take those parts over from the version before.

use crate::syntax::Grammar;
use tree_sitter::{InputEdit, Point, Tree};

/// What was parsed last. It helps when the next text is another version of the same file.
#[derive(Default)]
pub struct LastParse(Option<(String, Tree)>);

impl LastParse {
    pub(crate) fn parse(&mut self, grammar: &Grammar, text: &str) -> Option<Tree> {
        let earlier = self.0.take().filter(|(_, tree)| grammar.has_made(tree) && !tree.root_node().has_error());
        let resumed = earlier.and_then(|(earlier_text, mut tree)| {
            tree.edit(&edit_between(earlier_text.as_bytes(), text.as_bytes()));
            grammar.parse_with(text, None, Some(&tree))
        });
        // How a syntax error is mended depends on what was taken over, and a file's facts must not.
        let tree = resumed.filter(|tree| !tree.root_node().has_error()).or_else(|| grammar.parse(text, None))?;
        self.0 = Some((text.into(), tree.clone()));
        Some(tree)
    }
}

/// One edit of whole lines that covers every difference.
fn edit_between(old: &[u8], new: &[u8]) -> InputEdit {
    let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n');
    let same_start = lines(old).zip(lines(new)).take_while(|(old, new)| old == new && old.ends_with(b"\n"));
    let start_byte: usize = same_start.map(|(line, _)| line.len()).sum();
    let same_end = lines(&old[start_byte..]).rev().zip(lines(&new[start_byte..]).rev());
    let kept_bytes: usize = same_end.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum();
    let old_end_byte = old.len() - kept_bytes;
    let new_end_byte = new.len() - kept_bytes;
    InputEdit {
        start_byte,
        old_end_byte,
        new_end_byte,
        start_position: end_of(&old[..start_byte]),
        old_end_position: end_of(&old[..old_end_byte]),
        new_end_position: end_of(&new[..new_end_byte]),
    }
}

fn end_of(text: &[u8]) -> Point {
    let line_start = memchr::memrchr(b'\n', text).map_or(0, |at| at + 1);
    Point::new(memchr::memchr_iter(b'\n', text).count(), text.len() - line_start)
}
