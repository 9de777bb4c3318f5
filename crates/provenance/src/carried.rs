//! Lines that a patch reformats or moves, and does not write.

use crate::grouping::Grouping;
use crate::tokens::{Sequence, is_word, tokens};
use sightline_model::{PatchHunk, PatchedFile};
use std::ops::{Range, RangeInclusive};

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
        let words_at = |at| {
            let common = Common::around(&added, start..end, &removed, at)?;
            let [new, old] = [(&added, &own.added, start), (&removed, &hunk.removed, at)]
                .map(|(sequence, lines, at)| Grouping::of(&lines[common.fewest_lines(sequence, at)]));
            (new == old).then_some(common.words)
        };
        let shared_words = places.filter_map(|at| Some((words_at(at)?, at)));
        let (words, at) = shared_words.max()?;
        let is_believed = std::ptr::eq(hunk, own) || words >= LEAST_MOVED_WORDS;
        is_believed.then(|| (words, hunk.old_start + removed.line_at(at) as u32))
    };
    file.hunks.iter().filter_map(in_hunk).max().map(|(_, line)| line)
}

/// The stretches around a line that are the same, and whole lines, on both sides.
struct Common {
    /// In the widest.
    words: usize,
    /// The tokens of the narrowest that stand before the line's start, and from there on.
    least_before: usize,
    least_after: usize,
}

impl Common {
    /// The line stands at `at` in `old`.
    fn around(new: &Sequence, line: Range<usize>, old: &Sequence, at: usize) -> Option<Self> {
        let same_before =
            new.tokens[..line.start].iter().rev().zip(old.tokens[..at].iter().rev()).take_while(|(a, b)| a == b);
        let same_after = new.tokens[line.start..].iter().zip(&old.tokens[at..]).take_while(|(a, b)| a == b);
        let mut starts = (0..=same_before.count())
            .filter(|&it| new.is_between_lines(line.start - it) && old.is_between_lines(at - it));
        let mut ends = (line.len()..=same_after.count())
            .filter(|&it| new.is_between_lines(line.start + it) && old.is_between_lines(at + it));
        let least_before = starts.next()?;
        let least_after = ends.next()?;
        let widest = line.start - starts.next_back().unwrap_or(least_before)
            ..line.start + ends.next_back().unwrap_or(least_after);
        Some(Self { words: new.tokens[widest].iter().filter(|it| is_word(it)).count(), least_before, least_after })
    }

    /// The positions of the narrowest stretch's lines, on the side where the line stands at `at`.
    fn fewest_lines(&self, side: &Sequence, at: usize) -> RangeInclusive<usize> {
        side.line_at(at - self.least_before)..=side.line_at(at + self.least_after - 1)
    }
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
    fn brackets_that_matter_and_comment_marks_make_a_new_line() {
        let before = ["sum = (base + fee) * rate", "log(sum)", "pay([sum])", "ok = (a or b) and c", "keep(it)"];
        let after = ["sum = base + fee * rate", "# log(sum)", "pay(sum)", "ok = a or b and c", "keep( it )"];
        assert_eq!(carried(&before, &after), [None, None, None, None, Some(14)]);
    }

    #[test]
    fn brackets_that_a_formatter_adds_or_drops_do_not() {
        assert_eq!(carried(&["sum = base + fee"], &["sum = (", "    base + fee", ")"]), [Some(10); 3]);
        assert_eq!(carried(&["if ((a * b) + c && d || e)"], &["if ((a * b + c && d) || e)"]), [Some(10)]);
        assert_eq!(carried(&["x = (a + b) * c"], &["x = (", "  a + b", ") * c"]), [Some(10); 3]);
        assert_eq!(carried(&["f([a, b])"], &["f(", "[", "a,", "b,", "]", ")"]), [Some(10); 6]);
    }

    #[test]
    fn another_operator_or_a_cut_makes_a_new_line() {
        assert_eq!(carried(&["if a > b:", "pay(card, fee)"], &["if a >= b:", "pay(card)"]), [None, None]);
    }
}
