//! Finds lines that were removed in one place and added in another, whatever their indentation.

use crate::{Diff, DiffedFile, Row};
use rustc_hash::FxHashMap;

/// Less than this comes back by chance.
const LEAST_LINES: usize = 3;
const LEAST_LETTERS: usize = 40;
const MAX_CANDIDATES: usize = 20;
/// A hunk is a move if so much of it was moved.
const LEAST_PERCENT: usize = 60;

/// The position of a file, and of a row in that.
type Place = (usize, usize);

fn letters(text: &str) -> usize {
    text.chars().filter(|letter| letter.is_alphanumeric()).count()
}

/// The text of a row that is changed on this side, and not yet known as moved.
fn open_text(files: &[DiffedFile], (file, position): Place, side: usize) -> Option<&str> {
    let row =
        files[file].rows.get(position).filter(|row| row.is_changed() && row.side() == side && row.moved.is_none())?;
    Some(files[file].text(row).trim())
}

pub(crate) fn mark(files: &mut [DiffedFile]) {
    let typed = || files.iter().enumerate().filter(|(_, file)| !file.is_generated);
    let places: Vec<Place> =
        typed().flat_map(|(position, file)| (0..file.rows.len()).map(move |row| (position, row))).collect();
    let mut removed: FxHashMap<String, Vec<Place>> = FxHashMap::default();
    for &place in &places {
        if let Some(text) = open_text(files, place, 0).filter(|text| letters(text) > 0) {
            removed.entry(text.into()).or_default().push(place);
        }
    }
    for (file, row) in places {
        let Some(candidates) = open_text(files, (file, row), 1).and_then(|text| removed.get(text)) else { continue };
        let shared = |&(from_file, from_row): &Place| {
            let same = |offset| {
                open_text(files, (file, row + offset), 1)
                    .filter(|&text| open_text(files, (from_file, from_row + offset), 0) == Some(text))
            };
            (0..).map_while(same).collect::<Vec<&str>>()
        };
        // Within one run the lines were indented, and have not gone anywhere.
        let is_elsewhere = |&&(from_file, from_row): &&Place| {
            from_file != file || !files[file].rows[row.min(from_row)..row.max(from_row)].iter().all(Row::is_changed)
        };
        let longest = candidates.iter().take(MAX_CANDIDATES).filter(is_elsewhere).map(|from| (shared(from), *from));
        let Some((lines, (from_file, from_row))) = longest.max_by_key(|(lines, _)| lines.len()) else { continue };
        let worded = lines.iter().filter(|line| letters(line) > 0).count();
        if worded >= LEAST_LINES && lines.iter().map(|line| letters(line)).sum::<usize>() >= LEAST_LETTERS {
            for offset in 0..lines.len() {
                files[file].rows[row + offset].moved = Some((from_file, from_row + offset));
                files[from_file].rows[from_row + offset].moved = Some((file, row + offset));
            }
        }
    }
}

/// Of a hunk's changed rows that have a word: how many were moved, and how many there are.
pub(crate) fn moved_share(diff: &Diff, hunk: &crate::Hunk) -> (usize, usize) {
    let file = diff.file_of(hunk);
    let worded = diff.rows_of(hunk).iter().filter(|row| row.is_changed() && letters(file.text(row)) > 0);
    (worded.clone().filter(|row| row.moved.is_some()).count(), worded.count())
}

pub(crate) fn link(diff: &mut Diff) {
    for position in 0..diff.hunks.len() {
        let hunk = &diff.hunks[position];
        let (moved, all) = moved_share(diff, hunk);
        let middle = diff.rows_of(hunk).iter().filter_map(|row| row.moved).nth(moved / 2);
        let other =
            middle.filter(|_| moved * 100 >= all * LEAST_PERCENT).and_then(|(file, row)| diff.hunk_near(file, row));
        diff.hunks[position].moved = other.filter(|&other| other != position);
    }
}
