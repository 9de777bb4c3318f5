//! Where the lines of a patch stand in what steps wrote.

use crate::tokens::{Sequence, Token, is_word, tokens};
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_model::{Patch, PatchHunk, PatchedFile, SessionWriting};
use std::ops::{Range, RangeInclusive};

/// A line that a patch has more often than this begins no chain at its later places. It still goes on with one.
const MAX_PLACES_OF_A_LINE: usize = 40;
/// What a line is worth that the patch takes out in one place and puts in at another.
const WORTH_IF_MOVED: f32 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Added,
    Removed,
}

/// One that has a word.
pub(crate) struct Line<'a> {
    pub file: &'a PatchedFile,
    pub side: Side,
    /// With those of the wordless lines that go with it.
    pub numbers: RangeInclusive<u32>,
    pub tokens: Vec<Token>,
    /// How many words it has, or less.
    pub weight: f32,
    opens_hunk: bool,
}

/// Lines that follow each other in the patch, and in one run of a writing.
#[derive(Clone)]
pub(crate) struct Chain {
    pub writing: usize,
    pub lines: Range<usize>,
    pub is_whole_run: bool,
    /// Whether it begins, and whether it ends, where a line of the writing does.
    pub has_clean_ends: [bool; 2],
    /// How much of all that its writing added, or of all that it removed, is in the patch.
    pub share_of_writing: f32,
    /// Its place in the run.
    tokens: Range<usize>,
}

impl Chain {
    pub fn cut_to(&self, line: usize) -> Self {
        Self { lines: line..line + 1, ..self.clone() }
    }

    /// False for a line that is a part of what was written, and so may have been cut since.
    pub fn is_sure_of(&self, line: usize) -> bool {
        (self.has_clean_ends[0] || line > self.lines.start) && (self.has_clean_ends[1] || line + 1 < self.lines.end)
    }
}

fn lines_of_hunk<'a>(file: &'a PatchedFile, hunk: &PatchHunk, side: Side) -> Vec<Line<'a>> {
    let (first, texts) =
        if side == Side::Added { (hunk.new_start, &hunk.added) } else { (hunk.old_start, &hunk.removed) };
    let mut lines: Vec<Line<'a>> = Vec::new();
    for (offset, tokens) in (0..).zip(texts.iter().map(|text| tokens(text))) {
        let number = first.saturating_add(offset);
        if !tokens.is_empty() {
            let weight = tokens.iter().filter(|it| is_word(it)).count() as f32;
            let opens_hunk = lines.is_empty();
            let numbers = if opens_hunk { first..=number } else { number..=number };
            lines.push(Line { file, side, numbers, tokens, weight, opens_hunk });
        } else if let Some(last) = lines.last_mut() {
            last.numbers = *last.numbers.start()..=number;
        }
    }
    lines
}

pub(crate) fn lines_of(patch: &Patch) -> Vec<Line<'_>> {
    let hunks = || patch.files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)));
    let of_side = |side| hunks().flat_map(move |(file, hunk)| lines_of_hunk(file, hunk, side));
    let mut lines: Vec<Line<'_>> = of_side(Side::Added).chain(of_side(Side::Removed)).collect();
    let all: FxHashSet<(Side, &[Token])> = lines.iter().map(|line| (line.side, &line.tokens[..])).collect();
    let is_moved =
        |line: &Line<'_>| [Side::Added, Side::Removed].iter().all(|&side| all.contains(&(side, &line.tokens[..])));
    let moved: Vec<bool> = lines.iter().map(is_moved).collect();
    for (line, _) in lines.iter_mut().zip(moved).filter(|(_, is_moved)| *is_moved) {
        line.weight *= WORTH_IF_MOVED;
    }
    lines
}

/// The first two tokens, or the one that there is.
fn opening(tokens: &[Token]) -> &[Token] {
    &tokens[..tokens.len().min(2)]
}

pub(crate) fn find(lines: &[Line<'_>], writings: &[&SessionWriting]) -> Vec<Chain> {
    let finder = Finder::new(lines);
    let mut chains = Vec::new();
    for (position, SessionWriting { writing, .. }) in writings.iter().enumerate() {
        chains.extend(finder.in_runs(&writing.added, Side::Added, position));
        chains.extend(finder.in_runs(&writing.removed, Side::Removed, position));
    }
    chains
}

struct Finder<'a> {
    lines: &'a [Line<'a>],
    by_opening: FxHashMap<(Side, &'a [Token]), Vec<usize>>,
}

impl<'a> Finder<'a> {
    fn new(lines: &'a [Line<'a>]) -> Self {
        let mut by_opening: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        let mut places: FxHashMap<(Side, &[Token]), usize> = FxHashMap::default();
        for (position, line) in lines.iter().enumerate() {
            let count = places.entry((line.side, &line.tokens)).or_default();
            *count += 1;
            if *count <= MAX_PLACES_OF_A_LINE || line.opens_hunk {
                by_opening.entry((line.side, opening(&line.tokens))).or_default().push(position);
            }
        }
        Self { lines, by_opening }
    }

    fn in_runs(&self, runs: &[String], side: Side, writing: usize) -> Vec<Chain> {
        let mut chains = Vec::new();
        let mut is_matched = Vec::new();
        for run in runs.iter().map(|run| Sequence::of(run.lines())) {
            let start = is_matched.len();
            is_matched.resize(start + run.tokens.len(), false);
            for chain in self.in_run(&run, side, writing) {
                is_matched[start..][chain.tokens.clone()].fill(true);
                chains.push(chain);
            }
        }
        let share_of_writing = is_matched.iter().filter(|it| **it).count() as f32 / is_matched.len() as f32;
        chains.into_iter().map(|chain| Chain { share_of_writing, ..chain }).collect()
    }

    fn in_run(&self, run: &Sequence, side: Side, writing: usize) -> Vec<Chain> {
        let mut chains = Vec::new();
        // Where each line would stand, if it went on with a chain that is known.
        let mut continued: FxHashSet<(usize, usize)> = FxHashSet::default();
        for at in 0..run.tokens.len() {
            let rest = &run.tokens[at..];
            let openings = (1..=opening(rest).len()).filter_map(|length| self.by_opening.get(&(side, &rest[..length])));
            for &first in openings.flatten() {
                if rest.starts_with(&self.lines[first].tokens) && !continued.contains(&(first, at)) {
                    chains.extend(follow(self.lines, first, run, at, writing, &mut continued));
                }
            }
        }
        chains
    }
}

/// The longest chain that begins with a line at a place in a run; `None` if that is just a piece of one line.
fn follow(
    lines: &[Line<'_>],
    first: usize,
    run: &Sequence,
    start: usize,
    writing: usize,
    continued: &mut FxHashSet<(usize, usize)>,
) -> Option<Chain> {
    let mut end = start + lines[first].tokens.len();
    let mut next = first + 1;
    while let Some(line) = lines.get(next).filter(|it| !it.opens_hunk && run.tokens[end..].starts_with(&it.tokens)) {
        continued.insert((next, end));
        end += line.tokens.len();
        next += 1;
    }
    let has_clean_ends = [start, end].map(|at| run.is_between_lines(at));
    let is_whole_run = start == 0 && end == run.tokens.len();
    let chain =
        Chain { writing, lines: first..next, is_whole_run, has_clean_ends, share_of_writing: 0.0, tokens: start..end };
    (chain.lines.len() > 1 || chain.is_sure_of(first)).then_some(chain)
}
