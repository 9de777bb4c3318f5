//! Lines as spans: by their syntax, and by the words that changed.

use crate::DiffedFile;
use crate::file::differences;
use rustc_hash::FxHashMap;
use sightline_code::Token;
use sightline_screen::pages::changes::DiffLine;
use sightline_screen::panels::SourceSpan;
use std::ops::Range;

/// A longer line is shown plain.
const MAX_LINE_BYTES: usize = 1000;
/// In a longer run of changed rows, no words are marked.
const MAX_COMPARED_ROWS: usize = 400;
/// With more of a line changed than this, marking words would say nothing.
const MAX_MARKED_PERCENT: usize = 70;

/// Names, runs of spaces, and single signs. Together they spell the line.
pub(crate) fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_of_a_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut rest = line;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let goes_on = |letter: char| {
            is_of_a_name(first) && is_of_a_name(letter) || first.is_whitespace() && letter.is_whitespace()
        };
        let (word, after) =
            rest.split_at(rest.find(|letter| !goes_on(letter)).unwrap_or(rest.len()).max(first.len_utf8()));
        rest = after;
        Some(word)
    })
}

/// `start` is where the line stands in the text that `tokens` are of. `marks` are in bytes of the line.
pub fn spans(line: &str, start: usize, tokens: &[Token], marks: &[Range<usize>]) -> Vec<SourceSpan> {
    let later = &tokens[tokens.partition_point(|it| it.bytes.end <= start)..];
    let own = later.iter().take_while(|it| line.len() <= MAX_LINE_BYTES && it.bytes.start < start + line.len());
    let own: Vec<(Range<usize>, &str)> =
        own.map(|it| (it.bytes.start.saturating_sub(start)..line.len().min(it.bytes.end - start), it.kind)).collect();
    let stretches = own.iter().map(|(bytes, _)| bytes).chain(marks);
    let mut cuts: Vec<usize> = stretches.flat_map(|bytes| [bytes.start, bytes.end]).chain([0, line.len()]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let span = |cut: &[usize]| SourceSpan {
        token: own.iter().find(|(bytes, _)| bytes.contains(&cut[0])).map(|&(_, kind)| kind.into()),
        text: line[cut[0]..cut[1]].into(),
        is_changed: marks.iter().any(|bytes| bytes.contains(&cut[0])),
    };
    cuts.windows(2).map(span).collect()
}

/// A word, by its row and its bytes in that.
struct Word<'a> {
    row: usize,
    bytes: Range<usize>,
    text: &'a str,
}

impl DiffedFile {
    /// Takes positions among the file's rows.
    pub fn lines(&self, rows: Range<usize>) -> Vec<DiffLine> {
        let rows = rows.start.min(self.rows.len())..rows.end.clamp(rows.start.min(self.rows.len()), self.rows.len());
        let marks: FxHashMap<usize, Vec<Range<usize>>> =
            self.runs(rows.clone()).into_iter().flat_map(|run| self.changed_words(run)).collect();
        let line = |position: usize| {
            let row = &self.rows[position];
            let side = row.side();
            let tokens = self.tokens[side].get_or_init(|| match self.is_generated {
                true => Vec::new(),
                false => sightline_code::highlight(self.path(), self.whole_text(side), 0..usize::MAX),
            });
            let marks = marks.get(&position).map_or(&[][..], Vec::as_slice);
            let spans = spans(self.text(row), self.bytes_of(row).start, tokens, marks);
            DiffLine { old: row.old, new: row.new, is_moved: row.moved.is_some(), spans }
        };
        rows.map(line).collect()
    }

    fn words_on(&self, side: usize, run: Range<usize>) -> Vec<Word<'_>> {
        let own = run.filter(|&row| self.rows[row].side() == side && self.rows[row].moved.is_none());
        let all = own.flat_map(|row| {
            words(self.text(&self.rows[row])).scan(0, move |end, text| {
                Some(Word { row, bytes: std::mem::replace(end, *end + text.len())..*end, text })
            })
        });
        all.filter(|word| !word.text.trim().is_empty()).collect()
    }

    /// By row.
    fn changed_words(&self, run: Range<usize>) -> FxHashMap<usize, Vec<Range<usize>>> {
        let mut marks: FxHashMap<usize, Vec<Range<usize>>> = FxHashMap::default();
        if run.len() > MAX_COMPARED_ROWS || self.is_generated {
            return marks;
        }
        let sides = [0, 1].map(|side| self.words_on(side, run.clone()));
        for stretches in differences(sides.each_ref().map(|words| words.iter().map(|word| word.text).collect())) {
            for (words, stretch) in sides.iter().zip(stretches) {
                for line in words[stretch.start as usize..stretch.end as usize].chunk_by(|a, b| a.row == b.row) {
                    marks.entry(line[0].row).or_default().push(line[0].bytes.start..line[line.len() - 1].bytes.end);
                }
            }
        }
        marks.retain(|&row, marks| {
            let marked: usize = marks.iter().map(Range::len).sum();
            marked * 100 <= self.text(&self.rows[row]).trim().len() * MAX_MARKED_PERCENT
        });
        marks
    }
}
