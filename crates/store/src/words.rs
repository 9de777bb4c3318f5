//! The words by which steps and sessions are found.

use std::collections::BTreeSet;

const MAX_WORD_LETTERS: usize = 40;

/// In lower case. Chinese and Japanese put no spaces between words, so each of their characters is one.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let stands_alone = |letter: char| letter >= '\u{2e80}';
    text.split(|letter: char| !letter.is_alphanumeric()).flat_map(move |mut rest| {
        std::iter::from_fn(move || {
            let first = rest.chars().next()?;
            let word;
            (word, rest) = rest.split_at(if stands_alone(first) {
                first.len_utf8()
            } else {
                rest.find(stands_alone).unwrap_or(rest.len())
            });
            Some(word)
        })
    })
}

fn lexeme(word: &str) -> String {
    format!("'{}'", word.chars().take(MAX_WORD_LETTERS).collect::<String>().to_lowercase())
}

/// As a `tsvector`. `chargeCard` is found by `card` too.
pub(crate) fn index_of(texts: &[&str]) -> String {
    let humps = |word: &str| {
        let starts = word
            .char_indices()
            .filter(|&(at, letter)| at == 0 || letter.is_uppercase() && word[..at].ends_with(char::is_lowercase));
        starts.take(8).map(|(at, _)| lexeme(&word[at..])).collect::<Vec<_>>()
    };
    texts
        .iter()
        .flat_map(|text| words(text))
        .flat_map(humps)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect::<Vec<_>>()
        .join(" ")
}

/// As a `tsquery`, in which each word may go on; `None` if there is no word.
pub(crate) fn query_of(text: &str) -> Option<String> {
    Some(words(text).take(20).map(|word| lexeme(word) + ":*").collect::<Vec<_>>().join(" & "))
        .filter(|it| !it.is_empty())
}
