//! The names and words of an edit, and how alike a passage is to them.

use super::passages::{Passage, Term, Vocabulary, term};
use super::setting::LEAST_SCORE;
use rustc_hash::FxHashSet;
use sightline_model::text::file_name;

/// An edit with this many words has some in common with its real reason, so it takes more than a cue at hand.
const WORDS_OF_A_TELLING_EDIT: usize = 13;
const LEAST_SCORE_FOR_A_TELLING_EDIT: f32 = 0.61;
const MAX_CODE_BYTES: usize = 20_000;
/// A comment further into an addition is about one detail of it.
const COMMENTED_LINES: usize = 25;

/// What an edit is about.
#[derive(Default)]
pub(crate) struct Terms {
    pub(super) files: FxHashSet<Term>,
    pub(super) symbols: FxHashSet<Term>,
    added: Vocabulary,
    removed: Vocabulary,
    /// It changes a file that is code, and not documents alone.
    pub is_to_code: bool,
    /// Those that it added, as paragraphs.
    pub(super) comments: String,
    /// Nothing that is said of the code's meaning is about such an edit.
    pub is_layout_alone: bool,
}

impl Terms {
    pub fn add_file(&mut self, path: &str) {
        self.files.insert(term(file_name(path)));
    }

    pub fn add_symbol(&mut self, name: &str) {
        self.symbols.insert(term(name));
    }

    pub fn add_removed(&mut self, lines: &str) {
        self.removed.add(&lines[..lines.floor_char_boundary(MAX_CODE_BYTES)]);
    }

    pub fn add_added(&mut self, lines: &str, is_code: bool) {
        let lines = &lines[..lines.floor_char_boundary(MAX_CODE_BYTES)];
        self.added.add(lines);
        for line in lines.lines().take(COMMENTED_LINES).map(str::trim).chain([""]).filter(|_| is_code) {
            match ["///", "//", "# ", "* "].iter().find_map(|start| line.strip_prefix(start)) {
                Some(comment) => self.comments.extend([comment.trim(), "\n"]),
                None if self.comments.ends_with("\n\n") => {}
                None => self.comments.push('\n'),
            }
        }
    }

    /// A comment that was touched up explains the code as it was, and not this edit.
    pub(super) fn rewords_what_it_removed(&self, comment: &Passage) -> bool {
        let stems = &comment.own.stems;
        stems.intersection(&self.removed.stems).count() * 4 >= stems.len() * 3
    }

    fn word_count(&self) -> usize {
        self.added.stems.len() + self.removed.stems.len()
    }

    pub(super) fn least_score(&self) -> f32 {
        let is_telling = self.word_count() >= WORDS_OF_A_TELLING_EDIT && !self.is_layout_alone;
        if is_telling { LEAST_SCORE_FOR_A_TELLING_EDIT } else { LEAST_SCORE }
    }

    pub(super) fn is_named_in(&self, passage: &Passage) -> bool {
        passage.own.names().any(|name| self.symbols.contains(name) || self.files.contains(name))
    }

    /// From 0 to 1.
    pub(super) fn likeness(&self, passage: &Passage) -> f32 {
        if self.is_layout_alone {
            return 0.0;
        }
        let shared = |words: &Vocabulary| {
            let count =
                |of: &FxHashSet<Term>, is_own: &dyn Fn(&Term) -> bool| of.iter().filter(|it| is_own(it)).count() as f32;
            let sides = |name: &Term| [&self.added, &self.removed].map(|side| side.compounds.contains(name));
            count(&words.files, &|it| self.files.contains(it)).min(1.0)
                + count(&words.compounds, &|it| self.symbols.contains(it)).min(2.0)
                + 0.4 * count(&words.simple_names, &|it| self.symbols.contains(it)).min(1.0)
                + 0.7 * count(&words.compounds, &|it| sides(it)[0] != sides(it)[1]).min(3.0)
                + 0.3 * count(&words.compounds, &|it| sides(it) == [true, true]).min(2.0)
        };
        let stems = &passage.own.stems;
        let common = stems.iter().filter(|it| self.added.stems.contains(it) || self.removed.stems.contains(it)).count();
        // A long edit has some words in common with anything.
        let chance = self.word_count() as f32 / 600.0;
        let by_words =
            (common as f32 - chance.min(0.5) * stems.len() as f32).max(0.0) / (4.0 + stems.len() as f32).sqrt();
        let likeness = 1.0 - (-(shared(&passage.own) + 0.6 * shared(&passage.around) + by_words) / 1.8).exp();
        let named = if passage.own.files.is_empty() { &passage.around.files } else { &passage.own.files };
        if !named.is_empty() && named.is_disjoint(&self.files) { likeness / 2.0 } else { likeness }
    }
}
