//! Numbers by which a store finds the writings that may bear on a patch: by path, and wherever the lines have moved.

use crate::tokens::words;
use sightline_model::{NodeId, Patch, Writing};
use std::collections::BTreeSet;

/// A shorter line is written in many places.
const LEAST_LINE_LETTERS: usize = 30;
const LINES_OF_A_WRITING: usize = 6;
const LINES_OF_A_PATCH: usize = 3000;

/// These are stored, so they come from a hash that never changes.
fn key(kind: &str, text: &str) -> i32 {
    let &[a, b, c, d, ..] = NodeId::of(&[kind, text]).as_bytes();
    i32::from_le_bytes([a, b, c, d])
}

fn longest<'a>(lines: impl Iterator<Item = &'a str>, limit: usize) -> impl Iterator<Item = i32> {
    let letters = lines.map(|line| words(line).collect::<String>()).filter(|it| it.len() >= LEAST_LINE_LETTERS);
    let sorted: BTreeSet<(usize, String)> = letters.map(|it| (it.len(), it)).collect();
    sorted.into_iter().rev().take(limit).map(|(_, letters)| key("line", &letters))
}

pub fn keys_of_writing(writing: &Writing) -> Vec<i32> {
    let lines = writing.added.iter().flat_map(|run| run.lines());
    longest(lines, LINES_OF_A_WRITING).chain([key("path", &writing.path)]).collect()
}

/// A writing that shares none of these is not looked at.
pub fn keys_of_patch(patch: &Patch) -> BTreeSet<i32> {
    let lines = patch.files.iter().flat_map(|file| &file.hunks).flat_map(|hunk| &hunk.added).map(String::as_str);
    let paths = patch.files.iter().flat_map(|file| [&file.path, &file.old_path]).map(|path| key("path", path));
    longest(lines, LINES_OF_A_PATCH).chain(paths).collect()
}
