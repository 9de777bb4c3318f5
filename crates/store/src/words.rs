//! The words by which steps, messages and sessions are found, and where in a text they stand.

use rustc_hash::FxHashSet;
use sightline_model::Snippet;
use std::collections::BTreeSet;
use std::ops::Range;

const MAX_WORD_LETTERS: usize = 40;
/// Postgres takes a megabyte of words for one row.
const MAX_INDEX_BYTES: usize = 400_000;
const MAX_QUERY_WORDS: usize = 20;
const MAX_HUMPS: usize = 8;
/// A shorter word is one slip away from many others.
const LEAST_LETTERS_FOR_A_SLIP: usize = 5;
const MAX_WORDS_WITH_SLIPS: usize = 4;
const SNIPPET_BYTES_BEFORE: usize = 70;
const SNIPPET_BYTES: usize = 260;

/// Chinese and Japanese put no spaces between words, so each of their characters is one.
fn stands_alone(letter: char) -> bool {
    letter >= '\u{2e80}'
}

/// Each with where it begins.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        // Most text is ASCII, which needs no decoding.
        let bytes = text.as_bytes();
        done += bytes[done..].iter().position(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric())?;
        let start = done + text[done..].find(char::is_alphanumeric)?;
        let ascii_end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let rest = &text[ascii_end..];
        let end = rest.find(|letter: char| !letter.is_alphanumeric() || stands_alone(letter)).unwrap_or(rest.len());
        done = (ascii_end + end).max(text.ceil_char_boundary(start + 1));
        Some((start, &text[start..done]))
    })
}

/// The word, and its endings from each capital inside it: `chargeCard` is found by `card` too.
fn humps(word: &str) -> impl Iterator<Item = &str> {
    let is_hump =
        |&(at, letter): &(usize, char)| at == 0 || letter.is_uppercase() && word[..at].ends_with(char::is_lowercase);
    word.char_indices().filter(is_hump).take(MAX_HUMPS).map(|(at, _)| &word[at..])
}

fn plain(word: &str) -> String {
    let mut plain = String::new();
    push_plain(&mut plain, word);
    plain
}

fn push_plain(text: &mut String, word: &str) {
    let cut = || word.char_indices().nth(MAX_WORD_LETTERS).map_or(word, |(at, _)| &word[..at]);
    let word = if word.len() > MAX_WORD_LETTERS { cut() } else { word };
    if word.is_ascii() {
        let start = text.len();
        text.push_str(word);
        text[start..].make_ascii_lowercase();
    } else {
        // Russian is mostly typed without the dots.
        text.push_str(&word.to_lowercase().replace('ё', "е"));
    }
}

/// A commit is known by the digits that git prints at least.
pub(crate) fn short_hash(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

/// Tools that read a file put a number and a tab or an arrow before each line.
fn without_line_number(line: &str) -> &str {
    let rest = line.trim_start_matches(|letter: char| letter == ' ' || letter.is_ascii_digit());
    if rest.starts_with(['\t', '→']) { rest } else { line }
}

/// As a `tsvector`. If the texts have too many words, numbers are left out, and then the words of the first texts.
pub(crate) fn index_of(texts: &[&str]) -> String {
    let mut met = FxHashSet::default();
    let lines = texts.iter().rev().flat_map(|text| text.lines()).map(without_line_number);
    let distinct = lines.flat_map(words).map(|(_, word)| word).filter(|word| met.insert(*word));
    let (numbers, others): (Vec<&str>, Vec<&str>) = distinct.partition(|word| word.starts_with(char::is_numeric));
    let mut index = String::new();
    for hump in others.into_iter().chain(numbers).flat_map(humps) {
        if index.len() > MAX_INDEX_BYTES {
            break;
        }
        index.push('\'');
        push_plain(&mut index, hump);
        index.push_str("' ");
    }
    index
}

/// What someone typed. Each word may go on in the text. Words in double quotes must stand together, and so must Chinese
/// characters that were typed together.
#[derive(Clone, Debug)]
pub struct TextQuery {
    words: Vec<String>,
    /// Stretches of `words`.
    phrases: Vec<Range<usize>>,
    allows_slips: bool,
}

impl TextQuery {
    pub fn new(typed: &str) -> Self {
        let mut query = Self { words: Vec::new(), phrases: Vec::new(), allows_slips: false };
        for (position, part) in typed.split(['"', '“', '”']).enumerate() {
            let is_quoted = position % 2 == 1;
            for piece in part.split(|letter: char| !is_quoted && letter.is_whitespace()) {
                let first = query.words.len();
                query.words.extend(words(piece).take(MAX_QUERY_WORDS - first).map(|(_, word)| plain(word)));
                if query.words.len() > first + 1 && (is_quoted || piece.contains(stands_alone)) {
                    query.phrases.push(first..query.words.len());
                }
            }
        }
        query
    }

    /// Finds the commit's hash among a session's words.
    pub fn for_commit(commit: &str) -> Self {
        Self::new(short_hash(commit))
    }

    /// The same, with one slip of the keyboard allowed in each longer word outside quotes; `None` if that finds nothing more.
    pub fn with_slips(&self) -> Option<Self> {
        let loose = Self { allows_slips: true, ..self.clone() };
        let is_of_use = self.words.len() <= MAX_WORDS_WITH_SLIPS && self.words.iter().any(|word| loose.may_slip(word));
        is_of_use.then_some(loose)
    }

    fn may_slip(&self, word: &str) -> bool {
        let is_quoted = || self.phrases.iter().any(|phrase| self.words[phrase.clone()].iter().any(|it| it == word));
        self.allows_slips
            && !is_quoted()
            && word.chars().count() >= LEAST_LETTERS_FOR_A_SLIP
            && word.chars().all(char::is_alphabetic)
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The index has no order of words, so what it finds for a phrase has to be read.
    pub fn has_phrases(&self) -> bool {
        !self.phrases.is_empty()
    }

    /// As a `tsquery`; `None` if there is no word.
    pub(crate) fn for_postgres(&self) -> Option<String> {
        let choices = |word: &String| {
            let slips = if self.may_slip(word) { slips(word) } else { BTreeSet::new() };
            slips.iter().fold(format!("('{word}':*"), |choices, slip| choices + " | '" + slip + "'") + ")"
        };
        (!self.is_empty()).then(|| self.words.iter().map(choices).collect::<Vec<_>>().join(" & "))
    }

    fn is_matched_by(&self, wanted: &str, word: &str) -> bool {
        let is_slip = |own: &str| own.len().abs_diff(wanted.len()) <= 2 && strsim::osa_distance(own, wanted) <= 1;
        humps(word).map(plain).any(|own| own.starts_with(wanted) || self.may_slip(wanted) && is_slip(&own))
    }

    /// Where the texts have the words, and whether all of them stand there together. `None` if they lack any.
    pub fn find(&self, texts: &[&str]) -> Option<(Snippet, bool)> {
        let matches: Vec<Matches<'_>> = texts.iter().map(|text| Matches::of(self, text)).collect();
        let is_somewhere = |phrase: Range<usize>| matches.iter().any(|it| it.first(phrase.clone()).is_some());
        if !(0..self.words.len()).map(|word| word..word + 1).chain(self.phrases.iter().cloned()).all(is_somewhere) {
            return None;
        }
        let whole = 0..self.words.len();
        let longest_word = whole.clone().max_by_key(|&word| self.words[word].len()).map(|word| word..word + 1);
        for phrase in [whole.clone()].into_iter().chain(self.phrases.iter().cloned()).chain(longest_word) {
            if let Some((own, start)) = matches.iter().find_map(|it| Some((it, it.first(phrase.clone())?))) {
                return Some((own.snippet(start), phrase == whole));
            }
        }
        Some((Snippet::default(), true))
    }
}

/// The words of a text that match any that was typed.
struct Matches<'t> {
    text: &'t str,
    found: Vec<Match>,
}

struct Match {
    /// Among the text's words.
    position: usize,
    bytes: Range<usize>,
    /// One bit for each typed word that it matches.
    typed: u32,
}

impl<'t> Matches<'t> {
    fn of(query: &TextQuery, text: &'t str) -> Self {
        let mut known = std::collections::HashMap::new();
        let found = words(text).enumerate().filter_map(|(position, (start, word))| {
            let bits =
                || (0..).zip(&query.words).map(|(bit, it)| u32::from(query.is_matched_by(it, word)) << bit).sum();
            let typed = *known.entry(word).or_insert_with(bits);
            (typed != 0).then_some(Match { position, bytes: start..start + word.len(), typed })
        });
        Self { text, found: found.collect() }
    }

    /// Where these typed words first follow each other.
    fn first(&self, phrase: Range<usize>) -> Option<usize> {
        let is_phrase = |run: &&[Match]| {
            let are_neighbours = run[run.len() - 1].position - run[0].position < run.len();
            are_neighbours && run.iter().zip(phrase.clone()).all(|(own, bit)| own.typed >> bit & 1 == 1)
        };
        self.found.windows(phrase.len().max(1)).find(is_phrase).map(|run| run[0].bytes.start)
    }

    fn snippet(&self, around: usize) -> Snippet {
        let start = self.text.floor_char_boundary(around.saturating_sub(SNIPPET_BYTES_BEFORE));
        let end = self.text.ceil_char_boundary(start + SNIPPET_BYTES);
        let mut snippet = String::from(if start > 0 { "…" } else { "" });
        let add = |snippet: &mut String, bytes: Range<usize>| {
            for letter in
                self.text[bytes].chars().map(|it| if it.is_whitespace() || it.is_control() { ' ' } else { it })
            {
                snippet.extend((letter != ' ' || !snippet.ends_with(' ')).then_some(letter));
            }
            snippet.chars().count()
        };
        let mut marks = Vec::new();
        let mut done = start;
        for Match { bytes, .. } in self.found.iter().filter(|it| start <= it.bytes.start && it.bytes.end <= end) {
            marks.push((add(&mut snippet, done..bytes.start), add(&mut snippet, bytes.clone())));
            done = bytes.end;
        }
        add(&mut snippet, done..end);
        snippet.extend((end < self.text.len()).then_some('…'));
        Snippet { snippet, marks }
    }
}

/// All that one letter left out, added, mistyped or swapped makes of a word.
fn slips(word: &str) -> BTreeSet<String> {
    let alphabet = if word.contains(|letter| ('а'..='я').contains(&letter)) { 'а'..='я' } else { 'a'..='z' };
    let letters: Vec<char> = word.chars().collect();
    let spliced = |at: usize, removed: usize, added: &[char]| -> Option<String> {
        Some(letters[..at].iter().chain(added).chain(letters.get(at + removed..)?).collect())
    };
    let mut slips = BTreeSet::new();
    for at in 0..=letters.len() {
        slips.extend(spliced(at, 1, &[]));
        slips.extend(letters.get(at..at + 2).and_then(|pair| spliced(at, 2, &[pair[1], pair[0]])));
        slips.extend(
            alphabet.clone().flat_map(|letter| [spliced(at, 0, &[letter]), spliced(at, 1, &[letter])]).flatten(),
        );
    }
    slips
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(query: &TextQuery, text: &str) -> Option<Vec<String>> {
        let (Snippet { snippet, marks }, _) = query.find(&[text])?;
        Some(marks.iter().map(|&(start, end)| snippet.chars().take(end).skip(start).collect()).collect())
    }

    #[test]
    fn a_phrase_needs_its_words_together() {
        let query = TextQuery::new("\"round the total\"");
        assert_eq!(marked(&query, "We Round\n  the total."), Some(vec!["Round".into(), "the".into(), "total".into()]));
        assert_eq!(marked(&query, "the total is round"), None);
        assert!(marked(&TextQuery::new("折扣"), "修复折扣问题").is_some());
        assert_eq!(marked(&TextQuery::new("折扣"), "扣除打折"), None);
    }

    #[test]
    fn a_slip_is_forgiven_when_asked() {
        let query = TextQuery::new("СКИДАК");
        assert_eq!(marked(&query, "Это скидка"), None);
        assert_eq!(marked(&query.with_slips().unwrap(), "Это скидка"), Some(vec!["скидка".into()]));
        assert!(slips("скидак").contains("скидка"));
        assert!(marked(&TextQuery::new("расчет"), "Это расчёт").is_some());
        let beside_a_phrase = TextQuery::new("\"flat rate\" simplset").with_slips().unwrap();
        assert!(marked(&beside_a_phrase, "a flat rate is simplest").is_some());
        assert!(TextQuery::new("\"simplset rate\"").with_slips().is_none());
    }
}
