//! Tells which hunks need no reading. When in doubt, a hunk is not mechanical.

use crate::highlight::words;
use crate::{Diff, Hunk, moves};
use rustc_hash::FxHashSet;
use sightline_model::Extent;

const IMPORT_WORDS: [&str; 7] = ["import ", "from ", "use ", "pub use ", "using ", "#include ", "require "];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mechanical {
    Formatting,
    /// It follows the renaming of a symbol, which is shown where that is defined.
    Rename {
        from: String,
        to: String,
    },
    Imports,
    /// All of its lines stand elsewhere now, and are shown there.
    MovedAway,
}

impl std::fmt::Display for Mechanical {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Formatting => "formatting",
            Self::Rename { .. } => "a rename",
            Self::Imports => "imports",
            Self::MovedAway => "moved away",
        })
    }
}

/// The lines of a hunk, context included, as they were and as they are.
fn sides<'d>(diff: &'d Diff, hunk: &Hunk) -> [Vec<&'d str>; 2] {
    let file = diff.file_of(hunk);
    [0, 1].map(|side| {
        let own = diff.rows_of(hunk).iter().filter(|row| !row.is_changed() || row.side() == side);
        own.map(|row| file.text(row)).collect()
    })
}

fn is_formatting(diff: &Diff, hunk: &Hunk, [before, after]: &[Vec<&str>; 2]) -> bool {
    let without =
        |lines: &[&str], is_dropped: fn(char) -> bool| lines.concat().replace(is_dropped, "").replace('\'', "\"");
    let [old, new] = &diff.file_of(hunk).outlines;
    // Spaces matter in a string and in some indentation, which the parser knows.
    let has_same_code = match hunk.symbols.len() {
        0 => old.top_level.is_some() && old.top_level == new.top_level,
        1 => hunk.fate.as_ref().is_none_or(|fate| fate.extent == Extent::Cosmetic),
        _ => false,
    };
    let is_layout = |letter: char| letter.is_whitespace() || ",;".contains(letter);
    let filled = |lines: &[&'_ str]| {
        Vec::from_iter(lines.iter().map(|line| line.trim_end().to_owned()).filter(|it| !it.is_empty()))
    };
    has_same_code && without(before, is_layout) == without(after, is_layout)
        || new.top_level.is_some() && is_realigned(before, after)
        || filled(before) == filled(after)
}

/// Each line keeps its indentation, its strings and its words, and the spaces between those differ.
fn is_realigned(before: &[&str], after: &[&str]) -> bool {
    let is_alike = |(old, new): (&&str, &&str)| {
        let indentation = |line: &str| line.len() - line.trim_start().len();
        let quoted = |line: &'_ str| line.find(['"', '\'', '`']).map(|start| line[start..].to_owned());
        indentation(old) == indentation(new)
            && quoted(old) == quoted(new)
            && old.split_whitespace().eq(new.split_whitespace())
    };
    before.len() == after.len() && before.iter().zip(after).all(is_alike)
}

fn followed_rename(sides: &[Vec<&str>; 2], renames: &FxHashSet<(String, String)>) -> Option<Mechanical> {
    let [before, after] = sides
        .each_ref()
        .map(|lines| Vec::from_iter(lines.iter().flat_map(|line| words(line)).filter(|it| !it.trim().is_empty())));
    let differing = before.iter().zip(&after).filter(|(old, new)| old != new);
    let pairs: Vec<(String, String)> = differing.map(|(old, new)| ((*old).into(), (*new).into())).collect();
    let is_followed = before.len() == after.len() && pairs.iter().all(|pair| renames.contains(pair));
    pairs.into_iter().next().filter(|_| is_followed).map(|(from, to)| Mechanical::Rename { from, to })
}

fn is_imports(diff: &Diff, hunk: &Hunk) -> bool {
    let file = diff.file_of(hunk);
    // Go lists them one to a line, perhaps after a name. One that is named `_` is there for what it does.
    let is_go_import = |line: &str| {
        let (name, path) = line.split_once('"').unwrap_or_default();
        file.path().ends_with(".go")
            && name.trim().chars().all(char::is_alphanumeric)
            && path.find('"') == path.len().checked_sub(1)
            && !path.is_empty()
    };
    let is_import =
        |line: &str| line.is_empty() || IMPORT_WORDS.iter().any(|word| line.starts_with(word)) || is_go_import(line);
    let mut changed = diff.rows_of(hunk).iter().filter(|row| row.is_changed()).map(|row| file.text(row).trim());
    hunk.symbols.is_empty() && file.outlines[1].top_level.is_some() && changed.all(is_import)
}

fn is_moved_away(diff: &Diff, hunk: &Hunk) -> bool {
    let (moved, all) = moves::moved_share(diff, hunk);
    hunk.moved.is_some() && moved == all && diff.rows_of(hunk).iter().all(|row| row.old.is_some())
}

pub(crate) fn classify(diff: &mut Diff) {
    let renamed =
        |hunk: &Hunk| Some((hunk.fate.as_ref()?.renamed_from.clone()?, diff.symbols_of(hunk).next()?.name.clone()));
    let renames: FxHashSet<(String, String)> = diff.hunks.iter().filter_map(renamed).collect();
    let kind_of = |hunk: &Hunk| {
        let sides = sides(diff, hunk);
        if hunk.rows.is_empty() {
            None
        } else if is_formatting(diff, hunk, &sides) {
            Some(Mechanical::Formatting)
        } else if is_moved_away(diff, hunk) {
            Some(Mechanical::MovedAway)
        } else if is_imports(diff, hunk) {
            Some(Mechanical::Imports)
        } else if renames.is_empty() || renamed(hunk).is_some() {
            None
        } else {
            followed_rename(&sides, &renames)
        }
    };
    let kinds: Vec<Option<Mechanical>> = diff.hunks.iter().map(kind_of).collect();
    diff.hunks.iter_mut().zip(kinds).for_each(|(hunk, kind)| hunk.mechanical = kind);
}
