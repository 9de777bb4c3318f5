//! Cuts a file's changed rows into hunks, one for each symbol.

use crate::{DiffedFile, Hunk, Row, SymbolPlace};
use sightline_model::{ChangeKind, NodeId};
use std::ops::Range;

const CONTEXT: usize = 3;
/// Changes that are further apart than this are two hunks: within one symbol, and outside any.
const GAP_IN_A_SYMBOL: usize = 16;
const GAP_ELSEWHERE: usize = 2 * CONTEXT;
const MAX_ROWS: usize = 150;
/// A file that is new or gone is read from top to bottom, so its small symbols share a hunk.
const ROWS_OF_A_WHOLE_FILE: usize = 60;

struct Gathered {
    /// From its first changed row to its last.
    rows: Range<usize>,
    symbols: Vec<SymbolPlace>,
}

fn owner(file: &DiffedFile, row: &Row) -> Option<SymbolPlace> {
    let position = file.outlines[row.side()].unit_at(row.place().number)?;
    Some(SymbolPlace { is_new: row.new.is_some(), position })
}

fn is_comment(text: &str) -> bool {
    ["//", "#", "/*", "*", "@"].iter().any(|sign| text.trim_start().starts_with(sign))
}

/// The symbol that begins after a run, with nothing but its comment in between.
fn documented_after(file: &DiffedFile, run: &Range<usize>) -> Option<SymbolPlace> {
    let first = file.rows[run.end..].iter().take(GAP_IN_A_SYMBOL).find(|row| !is_comment(file.text(row)))?;
    owner(file, first).filter(|&place| file.symbol(place).start_line == first.place().number)
}

/// For each row of a run, its symbol. A comment or a blank line goes with the symbol that follows it.
fn owners(file: &DiffedFile, run: Range<usize>) -> Vec<Option<SymbolPlace>> {
    let rows = &file.rows[run.clone()];
    if let Some(symbol) = documented_after(file, &run).filter(|_| rows.iter().all(|row| is_comment(file.text(row)))) {
        return vec![Some(symbol); rows.len()];
    }
    let mut owners: Vec<Option<SymbolPlace>> = rows.iter().map(|row| owner(file, row)).collect();
    for position in (1..rows.len()).rev() {
        let row = &rows[position - 1];
        let is_loose = owners[position - 1].is_none_or(|place| !file.symbol(place).kind.is_callable());
        let leads_in = file.text(row).trim().is_empty() || is_comment(file.text(row));
        if is_loose && row.side() == rows[position].side() && leads_in {
            owners[position - 1] = owners[position].or(owners[position - 1]);
        }
    }
    owners
}

impl Gathered {
    /// Where functions replace others, the diff pairs their braces and blank lines at random. A cut before one of them
    /// has ended would scatter it over many hunks. `passed` is the last line before the place, on each side.
    fn has_unfinished_function(&self, file: &DiffedFile, passed: [u32; 2]) -> bool {
        self.symbols.iter().any(|&place| {
            let symbol = file.symbol(place);
            symbol.kind.is_callable() && symbol.end_line > passed[usize::from(place.is_new)]
        })
    }
}

fn gather(file: &DiffedFile) -> Vec<Gathered> {
    let name = |place: &SymbolPlace| file.symbol(*place).qualified_name.as_str();
    let least_rows = if file.change() == ChangeKind::Modify { 0 } else { ROWS_OF_A_WHOLE_FILE };
    let mut all: Vec<Gathered> = Vec::new();
    let mut latest: Option<SymbolPlace> = None;
    for run in file.runs(0..file.rows.len()) {
        // What a rewrite removes stays with the first of what it adds.
        let first_added = run.clone().find(|&position| file.rows[position].new.is_some());
        let before = file.rows[..run.start].last();
        let mut passed = before.map_or([0, 0], |row| [row.old, row.new].map(Option::unwrap_or_default));
        for (position, owner) in run.clone().zip(owners(file, run.clone())) {
            let is_blank = file.text(&file.rows[position]).trim().is_empty();
            let is_same = owner.as_ref().map(name) == latest.as_ref().map(name);
            let is_held =
                position > run.start && (is_blank && owner.is_none() || first_added.is_some_and(|it| position <= it));
            let goes_on = all.last().is_some_and(|open| {
                let is_unfinished = open.has_unfinished_function(file, passed);
                let gap = if owner.is_some() || is_unfinished { GAP_IN_A_SYMBOL } else { GAP_ELSEWHERE };
                let is_near = (is_same || is_unfinished) && position - open.rows.end <= gap;
                open.rows.len() < MAX_ROWS && (is_held || open.rows.len() < least_rows || is_near)
            });
            passed[file.rows[position].side()] = file.rows[position].place().number;
            if !goes_on {
                all.push(Gathered { rows: position..position, symbols: Vec::new() });
            }
            if !(goes_on && is_blank && owner.is_none()) {
                latest = owner;
            }
            if let Some(open) = all.last_mut() {
                open.rows.end = position + 1;
                open.symbols.extend(owner.filter(|it| !open.symbols.contains(it)));
            }
        }
    }
    all
}

pub(crate) fn split(position: usize, file: &DiffedFile) -> Vec<Hunk> {
    let hunk =
        |id, rows, symbols| Hunk { id, file: position, rows, symbols, fate: None, mechanical: None, moved: None };
    if let Some(omission) = &file.given.omission {
        return vec![hunk(NodeId::of(&[file.path(), &omission.to_string()]), 0..0, Vec::new())];
    }
    let with_context = |Gathered { rows, mut symbols }| {
        // A symbol that is on both sides is named as it is now.
        symbols.sort_by_key(|place| !place.is_new);
        let mut names = Vec::new();
        symbols.retain(|&place| {
            let name = &file.symbol(place).qualified_name;
            let is_first = !names.contains(&name);
            names.push(name);
            is_first
        });
        let changed = file.rows[rows.clone()].iter().filter(|row| row.is_changed());
        let signed = changed.flat_map(|row| [["-", "+"][row.side()], file.text(row)]);
        let id = NodeId::of(&Vec::from_iter([file.path()].into_iter().chain(signed)));
        let before = file.rows[..rows.start].iter().rev().take(CONTEXT).take_while(|row| !row.is_changed()).count();
        let after = file.rows[rows.end..].iter().take(CONTEXT).take_while(|row| !row.is_changed()).count();
        hunk(id, rows.start - before..rows.end + after, symbols)
    };
    gather(file).into_iter().map(with_context).collect()
}
