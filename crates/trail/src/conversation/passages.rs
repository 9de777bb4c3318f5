//! A text as the passages that could each be quoted as a reason.

use super::cues::{self, Force};
use crate::reasoning::pattern;
use crate::reasoning::sentences::{sentences, without_code};
use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashSet};
use sightline_code::spelling;
use sightline_model::Why;
use sightline_model::text::file_name;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

/// What lies beyond this in one message is not looked at.
const MAX_TEXT_BYTES: usize = 60_000;
const LEAST_WORD_LETTERS: usize = 4;
/// Fewer words than these, outside code, are a label or a list of names.
const LEAST_PROSE_WORDS: usize = 4;
const COMMON_WORDS: &str = "this that with from then than have been will would should could also just when what which \
    there their them they into only need needs now add added adds update updated change changed changes make file files \
    code test tests function func return const string error errors true false null none self import type value name \
    first next each other some more same these those does line lines case else used uses using call calls";

static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_][A-Za-z0-9_-]*(?:\.[a-z]{1,5}\b)?"));
static FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\.(?:go|rs|py|tsx?|jsx?|mjs|java|kt|cs|rb|php|c|h|cpp|swift|vue|sh|sql|proto|s?css|html",
        r"|mdx?|rst|txt|ya?ml|toml|json|xml|ini|svg|png)$",
    ))
});
static PURPOSE_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)^[#* ]*(?:the )?(?:context[eo]?|problem|why|motivation|background|goal|purpose|root cause|issue|bug)s?\b",
    )
});
/// Such a section says what is to be done. It stands for the purpose where no other gives that.
static OUTLINE_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)^[#* ]*(?:the )?(?:overview|summary|approach)\b"));
static TABLE_RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\|[-:| ]+$"));
static ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*+•]|[0-9]+[.)]|THOUGHT:) +"));

/// The hash of a name as it is written, or of a word's stem.
pub(super) type Term = u64;

pub(super) fn term(name: &str) -> Term {
    FxBuildHasher.hash_one(name)
}

/// `charge_card` and `chargeCard`, and not `charge`.
fn is_compound(name: &str) -> bool {
    spelling::words(name).nth(1).is_some()
}

fn stem(word: &str) -> Option<Term> {
    static COMMON: LazyLock<FxHashSet<&str>> = LazyLock::new(|| COMMON_WORDS.split(' ').collect());
    let word = Some(word).filter(|word| word.len() >= LEAST_WORD_LETTERS)?.to_ascii_lowercase();
    let endings = ["ation", "ing", "ion", "ed", "es", "ly", "s", "e"];
    let cut =
        endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() >= LEAST_WORD_LETTERS));
    (!COMMON.contains(word.as_str())).then(|| FxBuildHasher.hash_one((cut.unwrap_or(&word), "stem")))
}

/// The names and words in prose or code.
#[derive(Clone, Default)]
pub(super) struct Vocabulary {
    pub files: FxHashSet<Term>,
    pub compounds: FxHashSet<Term>,
    /// Names of one word, as they are written.
    pub simple_names: FxHashSet<Term>,
    pub stems: FxHashSet<Term>,
}

impl Vocabulary {
    pub fn add(&mut self, text: &str) {
        for found in NAME.find_iter(text).map(|it| it.as_str()) {
            if FILE.is_match(found) {
                self.files.insert(term(file_name(found)));
                continue;
            }
            for name in found.split('.') {
                let names = if is_compound(name) { &mut self.compounds } else { &mut self.simple_names };
                names.insert(term(name));
                self.stems.extend(spelling::words(name).filter_map(stem));
            }
        }
    }
}

pub(super) struct Passage {
    /// In bytes.
    pub place: Range<usize>,
    /// With the words that it leans on, if those can be quoted too: its list, or what it points back to.
    pub place_in_context: Range<usize>,
    pub force: Force,
    /// It opens a section such as "Context" or "Problem", and so is about the whole of the work.
    pub states_purpose: bool,
    /// For such a passage, the files that are named anywhere in its text.
    pub files_of_the_work: FxHashSet<Term>,
    pub tells_of_a_complaint: bool,
    pub gives_a_firm_cause: bool,
    /// It says what the fault is, which may take several edits to mend.
    pub diagnoses: bool,
    /// It speaks of work that is still to come.
    pub announces: bool,
    /// It opens by stating a fact, whatever it goes on to announce.
    pub opens_with_a_finding: bool,
    /// It guesses, or ends by saying what is to be looked at next, so the cause may not have been found yet.
    pub is_tentative: bool,
    /// In a list.
    pub is_item: bool,
    pub own: Vocabulary,
    /// That of the heading under which it stands, or of the list that it introduces.
    pub around: Vocabulary,
}

impl Vocabulary {
    pub fn of(text: &str) -> Self {
        let mut vocabulary = Self::default();
        vocabulary.add(text);
        vocabulary
    }

    /// Those of files, and of code where they are not plain words.
    pub fn names(&self) -> impl Iterator<Item = &Term> {
        self.files.iter().chain(&self.compounds)
    }
}

fn has_prose(text: &str) -> bool {
    let is_word = |word: &&str| word.trim_matches(['*', ',', '.', ':']).chars().all(char::is_alphabetic);
    // Chinese has no spaces.
    let other_letters = text.chars().filter(|it| it.is_alphabetic() && !it.is_ascii()).count();
    other_letters.max(without_code(text).split_whitespace().filter(is_word).count()) >= LEAST_PROSE_WORDS
}

/// Paragraphs and list items, outside fenced code. One that is too long to quote is cut between sentences.
/// Those that are labels, or are about the course of the work, are left out.
pub(super) fn passages(text: &str) -> Vec<Passage> {
    let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    let blocks = blocks(text);
    let mut heading = Vocabulary::default();
    let mut states_purpose = false;
    let mut found: Vec<Passage> = Vec::new();
    for (position, Block { place, is_item }) in blocks.iter().enumerate() {
        let block = &text[place.clone()];
        if is_heading(block) {
            heading = Vocabulary::of(block);
            let lacks_a_purpose = || !found.iter().any(|it| it.states_purpose);
            states_purpose = PURPOSE_HEADING.is_match(block) || OUTLINE_HEADING.is_match(block) && lacks_a_purpose();
            continue;
        }
        for own in quotable_parts(block).map(|part| place.start + part.start..place.start + part.end) {
            // Words that end in a colon mean little without their list.
            let fits = |item: &&Block| item.is_item && item.place.end - own.start <= Why::MAX_CHARACTERS;
            let last_item =
                blocks[position + 1..].iter().take_while(fits).last().filter(|_| text[own.clone()].ends_with(':'));
            let place = own.start..last_item.map_or(own.end, |item| item.place.end);
            let sentences = sentences(&text[own.clone()].replace('\n', " ").replace('|', ""));
            let sentences = &sentences[cues::start_of_the_next_work(&sentences)..];
            let force = cues::force_of_all(sentences);
            let ends_in_progress = sentences.last().is_some_and(|it| cues::is_about_progress(it));
            let says_nothing_else = sentences.iter().rev().skip(1).all(|it| cues::narrates(it));
            let is_about_progress =
                ends_in_progress && force < Force::Explains && (force < Force::Contrasts || says_nothing_else);
            let is_beside_the_point =
                is_about_progress || cues::is_about_tools(&text[own.clone()]) || cues::retells_the_request(sentences);
            if has_prose(&text[own.clone()]) && !is_beside_the_point {
                let mut around = heading.clone();
                around.add(&text[own.end..place.end]);
                let states_purpose = std::mem::take(&mut states_purpose);
                let tells_of_a_complaint = sentences.iter().any(|it| cues::tells_of_a_complaint(it));
                let files_of_the_work = if states_purpose { Vocabulary::of(text).files } else { FxHashSet::default() };
                let own = Vocabulary::of(&text[own]);
                let place = if states_purpose { with_its_section(place, &blocks[position..], text) } else { place };
                let context = context_of(&blocks, position, text).filter(|it| it.len() <= Why::MAX_CHARACTERS);
                found.push(Passage {
                    place_in_context: context.map_or(place.clone(), |it| it.start..it.end.max(place.end)),
                    place,
                    force,
                    states_purpose,
                    files_of_the_work,
                    tells_of_a_complaint,
                    announces: sentences.iter().any(|it| cues::announces(it)),
                    opens_with_a_finding: sentences.first().is_some_and(|it| cues::is_a_finding(it)),
                    gives_a_firm_cause: cues::names_a_fault(sentences)
                        || sentences.iter().any(|it| cues::gives_a_firm_cause(it)),
                    diagnoses: cues::diagnoses(sentences),
                    is_tentative: ends_in_progress || sentences.iter().any(|it| cues::is_a_guess(it)),
                    is_item: *is_item,
                    own,
                    around,
                });
            }
        }
    }
    found
}

struct Block {
    place: Range<usize>,
    is_item: bool,
}

/// A section on the purpose often opens with how things are, and says what is wrong with that further on.
fn with_its_section(opening: Range<usize>, blocks: &[Block], text: &str) -> Range<usize> {
    let is_quotable = |block: &&Block| {
        block.place.end - opening.start <= Why::MAX_CHARACTERS
            && !is_heading(&text[block.place.clone()])
            && !text[opening.start..block.place.end].contains("```")
    };
    let later = blocks.iter().skip_while(|block| block.place.end <= opening.end);
    let last = later.take_while(is_quotable).filter(|block| !text[block.place.clone()].ends_with(':')).last();
    opening.start..last.map_or(opening.end, |block| block.place.end)
}

/// An item's list with the words that lead into it, or a paragraph with the one that it points back to.
fn context_of(blocks: &[Block], position: usize, text: &str) -> Option<Range<usize>> {
    let own = &blocks[position];
    if !own.is_item && !cues::opens_by_pointing_back(&text[own.place.clone()]) {
        return None;
    }
    let lead = blocks[..position].iter().rfind(|it| !it.is_item)?;
    let items = blocks[position..].iter().take_while(|it| it.is_item);
    Some(lead.place.start..items.last().unwrap_or(own).place.end)
}

fn is_heading(block: &str) -> bool {
    let is_bold = block.starts_with("**") && block.trim_end_matches(':').ends_with("**") && block.len() < 100;
    block.starts_with('#') || is_bold || block.starts_with("**File") || block.starts_with("File:")
}

fn blocks(text: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut is_fenced = false;
    let mut is_open = false;
    let mut start = 0;
    for written in text.split_inclusive('\n') {
        let line = written.trim();
        let first = start + written.len() - written.trim_start().len();
        start += written.len();
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        is_fenced ^= is_fence && !line[3..].contains("```");
        let marker = ITEM.find(line).map_or(0, |it| it.end());
        let is_nested = marker > 0 && written.starts_with([' ', '\t']);
        let stands_alone = is_heading(line) || line.starts_with('|');
        match blocks.last_mut() {
            // The row above the rule names the columns.
            _ if !is_fenced && TABLE_RULE.is_match(line) => {
                blocks.pop_if(|it| text[it.place.clone()].starts_with('|'));
            }
            _ if is_fenced || is_fence || !line.contains(char::is_alphabetic) => is_open = false,
            Some(open) if is_open && !stands_alone && (marker == 0 || is_nested) => open.place.end = first + line.len(),
            _ => {
                blocks.push(Block { place: first + marker..first + line.len(), is_item: marker > 0 });
                is_open = !stands_alone;
            }
        }
    }
    blocks
}

fn quotable_parts(block: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = Some(&block[start..]).filter(|rest| !rest.is_empty())?;
        let longest = &rest[..rest.floor_char_boundary(Why::MAX_CHARACTERS)];
        let stop = || [". ", "\n", "。"].iter().filter_map(|it| Some(longest.rfind(it)? + it.len())).max();
        let length = if longest.len() < rest.len() { stop().unwrap_or(longest.len()) } else { rest.len() };
        start += length;
        Some(start - length..start)
    })
}
