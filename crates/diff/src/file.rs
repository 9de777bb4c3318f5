//! One file's two versions, as rows.

use crate::SymbolPlace;
use imara_diff::{Algorithm, InternedInput};
use sightline_code::{MAX_SOURCE_BYTES, Outline, OutlineSymbol, Token, is_generated};
use sightline_model::{ChangeKind, PatchHunk, PatchedFile};
use sightline_screen::pages::changes::LinePlace;
use std::ops::Range;
use std::sync::OnceLock;

/// Nobody types a line this long.
const GENERATED_LINE_BYTES: usize = 5000;

#[derive(Default)]
pub struct FileTexts {
    pub path: String,
    /// Where it was, if that is elsewhere.
    pub old_path: Option<String>,
    /// Before and after. One is absent where there was no such file.
    pub texts: [Option<String>; 2],
    /// Why its lines cannot be shown.
    pub omission: Option<Omission>,
    /// Its lines are known near the changes alone, and the rest are blank.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Omission {
    NotText,
    TooLarge {
        bytes: usize,
    },
    ContentUnknown,
    NoLineChanged,
    /// The reason that a review gave.
    Skipped(String),
}

impl std::fmt::Display for Omission {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotText => f.write_str("It is binary, a link, a submodule, or larger than 32 MiB."),
            Self::TooLarge { bytes } => write!(f, "It has {} kB; files over 2 MiB are not compared.", bytes / 1000),
            Self::ContentUnknown => f.write_str("Changed, content unknown: the log does not show what was written."),
            Self::NoLineChanged => f.write_str("No line changed: just its name, its mode or its line endings did."),
            Self::Skipped(reason) => write!(f, "The review skipped it: {reason}."),
        }
    }
}

/// An added line has no old number, and a removed one no new number.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// The file and the row that it was moved to, or from.
    pub(crate) moved: Option<(usize, usize)>,
}

impl Row {
    pub fn is_changed(&self) -> bool {
        self.old.is_none() || self.new.is_none()
    }

    pub fn place(&self) -> LinePlace {
        LinePlace::of(self.old, self.new)
    }

    /// 0 for the file before, and 1 for the file after.
    pub(crate) fn side(&self) -> usize {
        usize::from(self.new.is_some())
    }
}

pub struct DiffedFile {
    pub given: FileTexts,
    pub is_generated: bool,
    /// Every line of both versions. In a run of changed ones, the removed come first.
    pub rows: Vec<Row>,
    pub outlines: [Outline; 2],
    /// In bytes, without their endings.
    lines: [Vec<Range<usize>>; 2],
    pub(crate) tokens: [OnceLock<Vec<Token>>; 2],
}

fn line_ranges(text: &str) -> Vec<Range<usize>> {
    let lines = text.split_inclusive('\n').scan(0, |end, line| {
        let start = std::mem::replace(end, *end + line.len());
        Some(start..start + line.trim_end_matches(['\n', '\r']).len())
    });
    lines.collect()
}

/// The stretches that differ between two sequences: each as it was, and as it is.
pub(crate) fn differences<'a>(sides: [Vec<&'a str>; 2]) -> Vec<[Range<u32>; 2]> {
    let [before, after] = sides;
    let mut input: InternedInput<&'a str> = InternedInput::default();
    input.update_before(before.into_iter());
    input.update_after(after.into_iter());
    let mut diff = imara_diff::Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    diff.hunks().map(|hunk| [hunk.before, hunk.after]).collect()
}

fn rows(sides: [Vec<&str>; 2]) -> Vec<Row> {
    let [old_end, new_end] = sides.each_ref().map(|lines| lines.len() as u32);
    let row =
        |old: Option<u32>, new: Option<u32>| Row { old: old.map(|it| it + 1), new: new.map(|it| it + 1), moved: None };
    let mut rows = Vec::new();
    let mut done = 0;
    for [removed, added] in differences(sides).into_iter().chain([[old_end..old_end, new_end..new_end]]) {
        rows.extend((done..added.start).map(|new| row(Some(new + removed.start - added.start), Some(new))));
        done = added.end;
        rows.extend(removed.map(|old| row(Some(old), None)).chain(added.map(|new| row(None, Some(new)))));
    }
    rows
}

impl DiffedFile {
    pub(crate) fn of(mut given: FileTexts) -> Self {
        let bytes = given.texts.iter().flatten().map(String::len).max().unwrap_or(0);
        if bytes as u64 > MAX_SOURCE_BYTES {
            given.omission = Some(Omission::TooLarge { bytes });
        }
        if given.omission.is_some() {
            given.texts.iter_mut().flatten().for_each(|text| *text = String::new());
        }
        let texts = given.texts.each_ref().map(|text| text.as_deref().unwrap_or_default());
        let lines = texts.map(line_ranges);
        let rows = rows([0, 1].map(|side| lines[side].iter().map(|line| &texts[side][line.clone()]).collect()));
        let is_generated =
            is_generated(&given.path, given.texts.iter().flatten().next_back().map_or("", String::as_str))
                || lines.iter().flatten().any(|line| line.len() > GENERATED_LINE_BYTES);
        let paths = [given.old_path.as_ref().unwrap_or(&given.path), &given.path];
        let outline =
            |side: usize| if given.is_partial { Outline::default() } else { Outline::of(paths[side], texts[side]) };
        let outlines = rayon::join(|| outline(0), || outline(1)).into();
        if !rows.iter().any(Row::is_changed) {
            given.omission.get_or_insert(Omission::NoLineChanged);
        }
        Self { given, is_generated, rows, outlines, lines, tokens: Default::default() }
    }

    pub fn path(&self) -> &str {
        &self.given.path
    }

    pub fn old_path(&self) -> &str {
        self.given.old_path.as_ref().unwrap_or(&self.given.path)
    }

    pub fn change(&self) -> ChangeKind {
        match self.given.texts {
            [None, _] => ChangeKind::Add,
            [_, None] => ChangeKind::Delete,
            _ => ChangeKind::Modify,
        }
    }

    pub(crate) fn whole_text(&self, side: usize) -> &str {
        self.given.texts[side].as_deref().unwrap_or_default()
    }

    pub(crate) fn bytes_of(&self, row: &Row) -> Range<usize> {
        self.lines[row.side()][row.place().number as usize - 1].clone()
    }

    pub fn text(&self, row: &Row) -> &str {
        &self.whole_text(row.side())[self.bytes_of(row)]
    }

    pub(crate) fn symbol(&self, place: SymbolPlace) -> &OutlineSymbol {
        &self.outlines[usize::from(place.is_new)].symbols[place.position]
    }

    /// The runs of changed rows that reach into a stretch, each whole.
    pub(crate) fn runs(&self, within: Range<usize>) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for position in within.filter(|&position| self.rows[position].is_changed()) {
            if runs.last().is_none_or(|run| run.end <= position) {
                let before = self.rows[..position].iter().rev().take_while(|row| row.is_changed()).count();
                let after = self.rows[position..].iter().take_while(|row| row.is_changed()).count();
                runs.push(position - before..position + after);
            }
        }
        runs
    }

    /// As git would print it with no context, for finding who wrote it.
    pub fn patched(&self) -> PatchedFile {
        let hunk = |run: Range<usize>| {
            let rows = &self.rows[run];
            let texts = |side| rows.iter().filter(|row| row.side() == side).map(|row| self.text(row).into()).collect();
            PatchHunk {
                old_start: rows.iter().find_map(|row| row.old).unwrap_or(0),
                new_start: rows.iter().find_map(|row| row.new).unwrap_or(0),
                removed: texts(0),
                added: texts(1),
            }
        };
        let hunks = self.runs(0..self.rows.len()).into_iter().map(hunk).collect();
        PatchedFile { path: self.path().into(), old_path: self.old_path().into(), hunks }
    }
}
