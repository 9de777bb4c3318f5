//! Lines that a patch reformats or moves, and does not write.

use crate::tokens::{Sequence, is_word, tokens};
use sightline_model::{PatchHunk, PatchedFile};

/// So many words, with their neighbours', have to be the same for a line to have come from another hunk.
const LEAST_MOVED_WORDS: usize = 8;

/// The number that an added line had before the patch, if the patch removes the same words.
pub fn carried_from(file: &PatchedFile, line: u32) -> Option<u32> {
    let has_line = |it: &&PatchHunk| (it.new_start..it.new_start + it.added.len() as u32).contains(&line);
    let own = file.hunks.iter().find(has_line)?;
    let added = Sequence::of(own.added.iter().map(String::as_str));
    // A line with no word goes with the line before it.
    let position = (line - own.new_start) as usize;
    let &(start, worded) = added.starts.iter().rfind(|&&(_, it)| it <= position).or(added.starts.first())?;
    let end = start + tokens(&own.added[worded]).len();
    let in_hunk = |hunk: &PatchHunk| {
        let removed = Sequence::of(hunk.removed.iter().map(String::as_str));
        let places =
            (0..removed.tokens.len()).filter(|&at| removed.tokens[at..].starts_with(&added.tokens[start..end]));
        let shared_words = places.filter_map(|at| Some((common_lines(&added, start..end, &removed, at)?, at)));
        let (words, at) = shared_words.max()?;
        let is_believed = std::ptr::eq(hunk, own) || words >= LEAST_MOVED_WORDS;
        is_believed.then(|| (words, hunk.old_start + removed.line_at(at) as u32))
    };
    file.hunks.iter().filter_map(in_hunk).max().map(|(_, line)| line)
}

/// The words in the widest stretch around a line that is whole lines on both sides. The line stands at `at` in `old`.
fn common_lines(new: &Sequence, line: std::ops::Range<usize>, old: &Sequence, at: usize) -> Option<usize> {
    let same_before =
        new.tokens[..line.start].iter().rev().zip(old.tokens[..at].iter().rev()).take_while(|(a, b)| a == b);
    let same_after = new.tokens[line.start..].iter().zip(&old.tokens[at..]).take_while(|(a, b)| a == b);
    let before = (0..=same_before.count())
        .rfind(|&it| new.is_between_lines(line.start - it) && old.is_between_lines(at - it))?;
    let after = (line.len()..=same_after.count())
        .rfind(|&it| new.is_between_lines(line.start + it) && old.is_between_lines(at + it))?;
    Some(new.tokens[line.start - before..line.start + after].iter().filter(|it| is_word(it)).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn carried(removed: &[&str], added: &[&str]) -> Vec<Option<u32>> {
        let [removed, added] = [removed, added].map(|lines| lines.iter().map(|it| it.to_string()).collect::<Vec<_>>());
        let lines = 20..20 + added.len() as u32;
        let file = PatchedFile {
            hunks: vec![PatchHunk { old_start: 10, new_start: 20, removed, added }],
            ..PatchedFile::default()
        };
        lines.map(|line| carried_from(&file, line)).collect()
    }

    #[test]
    fn splitting_joining_and_requoting_carry_a_line() {
        assert_eq!(carried(&["x = 1", "pay(card, 'eur')"], &["pay(", "  card,", "  \"eur\",", ")"]), [Some(11); 4]);
        assert_eq!(carried(&["pay(", "card)"], &["pay(card)"]), [Some(10)]);
    }

    #[test]
    fn another_operator_or_a_cut_makes_a_new_line() {
        assert_eq!(carried(&["if a > b:", "pay(card, fee)"], &["if a >= b:", "pay(card)"]), [None, None]);
    }
}
