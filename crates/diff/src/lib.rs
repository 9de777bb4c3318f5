//! Files before and after go in; hunks come out, one for each symbol, with moves and mechanical changes told apart.
//! It does no I/O, and knows nothing of who made a change.

mod file;
mod highlight;
mod hunks;
mod mechanical;
mod moves;

pub use file::{DiffedFile, FileTexts, Omission, Row};
pub use highlight::spans;
pub use mechanical::Mechanical;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sightline_code::{OutlineSymbol, changes_between};
use sightline_model::{ChangeKind, Extent, NodeId};
use std::ops::Range;

pub struct Diff {
    pub files: Vec<DiffedFile>,
    /// In the order of the files. A file whose lines are not shown has one, with no rows.
    pub hunks: Vec<Hunk>,
}

pub struct Hunk {
    /// The same for as long as its path and its changed lines are.
    pub id: NodeId,
    /// Its position in `files`.
    pub file: usize,
    /// Of its file's rows, with the context.
    pub rows: Range<usize>,
    /// Those whose lines it changes.
    pub symbols: Vec<SymbolPlace>,
    /// What the whole change does to the first of them.
    pub fate: Option<Fate>,
    pub mechanical: Option<Mechanical>,
    /// The position of the hunk that most of its lines were moved to, or from.
    pub moved: Option<usize>,
}

/// A symbol's position in its file's outline, before the change or after it.
#[derive(Clone, Copy, PartialEq)]
pub struct SymbolPlace {
    pub is_new: bool,
    pub position: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fate {
    pub change: ChangeKind,
    pub extent: Extent,
    /// The name that it had before, where that was another.
    pub renamed_from: Option<String>,
}

impl Diff {
    pub fn of(files: Vec<FileTexts>) -> Self {
        let mut files: Vec<DiffedFile> = files.into_par_iter().map(DiffedFile::of).collect();
        moves::mark(&mut files);
        let hunks = files.iter().enumerate().flat_map(|(position, file)| hunks::split(position, file)).collect();
        let mut diff = Self { files, hunks };
        diff.tell_twins_apart();
        diff.add_fates();
        moves::link(&mut diff);
        mechanical::classify(&mut diff);
        diff
    }

    pub fn file_of(&self, hunk: &Hunk) -> &DiffedFile {
        &self.files[hunk.file]
    }

    pub fn rows_of(&self, hunk: &Hunk) -> &[Row] {
        &self.file_of(hunk).rows[hunk.rows.clone()]
    }

    pub fn symbols_of<'a>(&'a self, hunk: &'a Hunk) -> impl Iterator<Item = &'a OutlineSymbol> {
        hunk.symbols.iter().map(|&place| self.file_of(hunk).symbol(place))
    }

    /// The position of the hunk that has a row of a file, or else of the file's nearest.
    pub fn hunk_near(&self, file: usize, row: usize) -> Option<usize> {
        let own = self.hunks.partition_point(|it| it.file < file)..self.hunks.partition_point(|it| it.file <= file);
        own.min_by_key(|&position| {
            let rows = &self.hunks[position].rows;
            rows.start.saturating_sub(row).max((row + 1).saturating_sub(rows.end))
        })
    }

    /// The same edit may be made twice in one symbol.
    fn tell_twins_apart(&mut self) {
        let mut met: FxHashMap<NodeId, u32> = FxHashMap::default();
        for hunk in &mut self.hunks {
            let earlier = met.entry(hunk.id).or_default();
            if *earlier > 0 {
                hunk.id = NodeId::of(&[&hunk.id.to_string(), &earlier.to_string()]);
            }
            *earlier += 1;
        }
    }

    fn add_fates(&mut self) {
        let [old, new] = [0, 1].map(|side| self.files.iter().map(|file| &file.outlines[side]).collect::<Vec<_>>());
        let mut fates: FxHashMap<*const OutlineSymbol, Fate> = FxHashMap::default();
        for change in changes_between(&old, &new) {
            let renamed_from = change.old.filter(|old| old.name != change.symbol().name).map(|old| old.name.clone());
            let fate = Fate { change: change.kind(), extent: change.extent, renamed_from };
            fates.extend(change.old.into_iter().chain(change.new).map(|it| (std::ptr::from_ref(it), fate.clone())));
        }
        for hunk in &mut self.hunks {
            let symbol = hunk.symbols.first().map(|&place| self.files[hunk.file].symbol(place));
            hunk.fate = symbol.and_then(|it| fates.get(&std::ptr::from_ref(it))).cloned();
        }
    }
}
