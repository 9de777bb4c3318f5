//! Applies edits to text. Formatters run between an agent's edits, so layout need not match.

use sightline_capture::{Hunk, Replacement};
use std::cell::LazyCell;
use std::ops::Range;

/// The new text, and the 0-based lines of it that the edit spelled out.
pub(crate) struct Applied {
    pub text: String,
    pub written: Vec<usize>,
}

fn is_layout(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, ',' | ';')
}

fn plain(letter: char) -> char {
    if matches!(letter, '\'' | '‘' | '’' | '“' | '”') { '"' } else { letter }
}

fn without_layout(text: &str) -> String {
    let mut letters = String::with_capacity(text.len());
    letters.extend(text.chars().filter(|&letter| !is_layout(letter)).map(plain));
    letters
}

/// Where `wanted` stands in `text`, with layout left out of both.
fn find_loosely(text: &str, wanted: &str) -> Option<Range<usize>> {
    let needle = without_layout(wanted);
    let haystack = without_layout(text);
    let letters_before = haystack[..haystack.find(&needle)?].chars().count();
    let letters = text.char_indices().filter(|&(_, letter)| !is_layout(letter));
    let mut matched = letters.skip(letters_before).take(needle.chars().count()).peekable();
    let start = matched.peek()?.0;
    let (last_at, last_letter) = matched.last()?;
    Some(start..last_at + last_letter.len_utf8())
}

/// Tells whether `text` has a passage, with layout left out of both. It may be asked about many.
pub(crate) fn loose_search(text: &str) -> impl Fn(&str) -> bool {
    let haystack = LazyCell::new(move || without_layout(text));
    move |wanted| {
        let needle = || Some(without_layout(wanted)).filter(|needle| !needle.is_empty());
        text.contains(wanted) || needle().is_some_and(|needle| haystack.contains(&needle))
    }
}

fn lines_of(text: &str, range: Range<usize>) -> Range<usize> {
    let first = text[..range.start].matches('\n').count();
    first..first + text[range].lines().count()
}

pub(crate) fn replace(text: &str, replacements: &[Replacement]) -> Option<Applied> {
    let mut text = text.to_owned();
    let mut spelled = Vec::new();
    for Replacement { old, new, all } in replacements {
        let old = old.replace("\r\n", "\n");
        let mut new = new.replace("\r\n", "\n");
        if old.is_empty() {
            text = Some(new.clone()).filter(|_| text.trim().is_empty())?;
        } else if text.contains(&old) {
            text = if *all { text.replace(&old, &new) } else { text.replacen(&old, &new, 1) };
        } else {
            let range = find_loosely(&text, &old)?;
            // The match leaves the layout at its ends in place, so the replacement must not bring its own.
            let before = &old[..old.len() - old.trim_start_matches(is_layout).len()];
            let after = &old[old.trim_end_matches(is_layout).len()..];
            let inner = new.strip_prefix(before).unwrap_or(new.trim_start());
            new = inner.strip_suffix(after).unwrap_or(inner.trim_end()).to_owned();
            text.replace_range(range, &new);
        }
        spelled.push(new);
    }
    let unique = spelled.iter().filter(|new| !new.is_empty() && text.matches(new.as_str()).count() == 1);
    let written = unique
        .filter_map(|new| text.find(new.as_str()).map(|at| at..at + new.len()))
        .flat_map(|it| lines_of(&text, it))
        .collect();
    Some(Applied { text, written })
}

/// The position of `wanted`, nearest to `near` if that is known, and else the first from `from` on.
pub(crate) fn find_lines(lines: &[&str], wanted: &[&str], from: usize, near: Option<usize>) -> Option<usize> {
    let comparisons: [fn(&str, &str) -> bool; 2] =
        [|a, b| a == b, |a, b| a.split_whitespace().eq(b.split_whitespace())];
    comparisons.into_iter().find_map(|same| {
        let starts = from..(lines.len() + 1).checked_sub(wanted.len())?;
        let mut starts = starts.filter(|&start| lines[start..].iter().zip(wanted).all(|(a, b)| same(a, b)));
        match near {
            Some(near) => starts.min_by_key(|start| start.abs_diff(near)),
            None => starts.next(),
        }
    })
}

pub(crate) fn patch(text: &str, hunks: &[Hunk]) -> Option<Applied> {
    let mut lines: Vec<&str> = text.lines().collect();
    let mut cursor = 0;
    let mut shift = 0_isize;
    let mut written = Vec::new();
    for hunk in hunks {
        for anchor in &hunk.anchors {
            cursor = lines
                .iter()
                .skip(cursor)
                .position(|line| line.trim() == anchor)
                .map_or(cursor, |offset| cursor + offset);
        }
        let mut before = hunk.before();
        let mut after = hunk.after();
        let near = hunk
            .old_start
            .map(|start| (start as usize).saturating_add_signed(shift).saturating_sub(usize::from(!before.is_empty())));
        if before.last() == Some(&"") && after.last() == Some(&"") {
            before.pop();
            after.pop();
        }
        let exact = || find_lines(&lines, &before, cursor, near).or_else(|| find_lines(&lines, &before, 0, near));
        let range = match before.is_empty() {
            true => near.unwrap_or(usize::MAX).min(lines.len())..near.unwrap_or(usize::MAX).min(lines.len()),
            false => exact().map(|start| start..start + before.len()).or_else(|| {
                let joined = lines.join("\n");
                Some(lines_of(&joined, find_loosely(&joined, &before.join("\n"))?))
            })?,
        };
        shift += after.len() as isize - range.len() as isize;
        cursor = range.start + after.len();
        written.extend(range.start..cursor);
        lines.splice(range, after);
    }
    Some(Applied { text: lines.into_iter().flat_map(|line| [line, "\n"]).collect(), written })
}

pub(crate) fn reversed(hunks: &[Hunk]) -> Vec<Hunk> {
    let flip = |(sign, text): &(char, String)| {
        (
            if *sign == '+' {
                '-'
            } else if *sign == '-' {
                '+'
            } else {
                ' '
            },
            text.clone(),
        )
    };
    let reverse = |it: &Hunk| Hunk {
        anchors: Vec::new(),
        old_start: it.new_start,
        new_start: it.old_start,
        lines: it.lines.iter().map(flip).collect(),
    };
    hunks.iter().map(reverse).collect()
}

pub(crate) fn splice<'a>(mut lines: Vec<&'a str>, after: u32, replaced: u32, text: &'a str) -> Applied {
    let start = (after as usize).min(lines.len());
    lines.splice(start..(start + replaced as usize).min(lines.len()), text.lines());
    let written = (start..start + text.lines().count()).collect();
    Applied { text: lines.into_iter().flat_map(|line| [line, "\n"]).collect(), written }
}
