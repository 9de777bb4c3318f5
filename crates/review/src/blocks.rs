//! Splits a change into blocks, one for each symbol that it touches, and ranks them by risk.

use sightline_code::{OutlineSymbol, is_test_path};
use sightline_model::text::one_line;

use crate::change::{Change, Edited};
use crate::risk::{self, FileKind};
use crate::{Block, ExplainedHunk, FileStatus, Impact, Place, Review, Row, Side};

const MAX_ROWS: usize = 160;
const QUOTED_CHARACTERS: usize = 600;
const MAX_SIBLINGS: usize = 20;

/// A block, with what a model is shown of it.
pub(crate) struct Piece<'c> {
    pub block: Block,
    pub file: &'c Edited,
    pub rows: Vec<&'c Row>,
    /// Of the symbol on the new side.
    pub span: Option<(u32, u32)>,
    /// From the graph, with no line numbers, so that it stays the same when the code moves.
    pub related: String,
    /// What the session that wrote it was asked, and said. Empty if none did.
    pub story: String,
}

impl Block {
    fn hunk_in<'r>(&self, review: &'r Review) -> Option<&'r ExplainedHunk> {
        let Place { path, start_line, side, .. } = &self.place;
        let has_it = |place: &Place| {
            (&place.path, place.side) == (path, *side) && (place.start_line..=place.end_line).contains(start_line)
        };
        review.hunks.iter().find(|hunk| has_it(&hunk.place))
    }

    pub(crate) fn request_in<'r>(&self, review: &'r Review) -> Option<&'r str> {
        Some(&self.hunk_in(review)?.origin.request.as_ref()?.text)
    }
}

/// A request is seldom met by one block, so the others that it led to are named.
pub(crate) fn add_stories(pieces: &mut [Piece<'_>], review: &Review) {
    let name = |block: &Block| block.symbol.clone().unwrap_or_else(|| block.place.path.clone());
    let requests: Vec<_> = pieces.iter().map(|piece| (piece.block.request_in(review), name(&piece.block))).collect();
    for (piece, (request, _)) in pieces.iter_mut().zip(&requests) {
        let Some(words) = request else { continue };
        let siblings = std::collections::BTreeSet::from_iter(
            requests.iter().filter(|it| it.0 == *request).map(|it| it.1.as_str()),
        );
        let reason = piece.block.hunk_in(review).and_then(|hunk| hunk.origin.reason.as_ref());
        let quoted = |text: &str| serde_json::Value::from(one_line(text, QUOTED_CHARACTERS));
        piece.story = format!(
            "The author was asked: {}\nIts reason: {}\nAll that it changed for this request: {}{}\n",
            quoted(words),
            reason.map_or("none given".into(), |why| quoted(&why.text).to_string()),
            Vec::from_iter(siblings.iter().copied().take(MAX_SIBLINGS)).join(", "),
            if siblings.len() > MAX_SIBLINGS { ", and more" } else { "" }
        );
    }
}

fn symbol_of<'c>(file: &'c Edited, row: &Row) -> Option<&'c OutlineSymbol> {
    let (side, line) = row.position();
    let outline = &file.outlines[usize::from(side == Side::New)];
    Some(&outline.symbols[outline.unit_at(line)?])
}

/// Riskiest first. Every changed line of a file that is not skipped is in exactly one.
pub(crate) fn split<'c>(change: &'c Change, impact: &[Impact], max_bytes: usize) -> Vec<Piece<'c>> {
    let mut pieces = Vec::new();
    for (group, file) in (0..).zip(&change.files) {
        for hunk in &file.hunks {
            let mut rows = Vec::<&Row>::new();
            let mut symbol = None::<&OutlineSymbol>;
            let mut bytes = 0;
            for row in hunk {
                let own = symbol_of(file, row).filter(|_| row.is_changed());
                // A rewrite's removed lines stay with the lines that replace them.
                let is_replacing = row.sign() == '+' && rows.last().is_some_and(|it| it.sign() == '-');
                let is_other =
                    own.zip(symbol).is_some_and(|(a, b)| a.qualified_name != b.qualified_name) && !is_replacing;
                if is_other || rows.len() >= MAX_ROWS || bytes + row.text.len() > max_bytes {
                    pieces.extend(piece(change, file, std::mem::take(&mut rows), symbol.take(), group, impact));
                    bytes = 0;
                }
                (symbol, bytes) = (own.or(symbol), bytes + row.text.len() + 2);
                rows.push(row);
            }
            pieces.extend(piece(change, file, rows, symbol, group, impact));
        }
    }
    for (callee, caller) in
        impact.iter().flat_map(|it| it.callers.iter().filter(|it| it.updated).map(move |caller| (it, caller)))
    {
        let group_of = |path: &str| pieces.iter().find(|it| it.block.place.path == path).map(|it| it.block.group);
        if let Some((kept, joined)) = group_of(&callee.path).zip(group_of(&caller.path)) {
            pieces.iter_mut().filter(|it| it.block.group == joined).for_each(|it| it.block.group = kept);
        }
    }
    pieces.sort_by(|a, b| b.block.risk.total_cmp(&a.block.risk));
    pieces
}

/// Of a language that the graph does not read.
fn is_program(path: &str) -> bool {
    const ENDINGS: [&str; 14] =
        ["astro", "dart", "ex", "kt", "lua", "m", "mm", "php", "scala", "sh", "sql", "svelte", "swift", "vue"];
    path.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending))
}

fn piece<'c>(
    change: &Change,
    file: &'c Edited,
    rows: Vec<&'c Row>,
    symbol: Option<&OutlineSymbol>,
    group: u32,
    impact: &[Impact],
) -> Option<Piece<'c>> {
    let changed = rows.iter().copied().filter(|it| it.is_changed()).collect::<Vec<_>>();
    let path = &file.entry.path;
    let ends = |number: fn(&Row) -> Option<u32>| {
        changed.iter().find_map(|it| number(it)).zip(changed.iter().rev().find_map(|it| number(it)))
    };
    let added = ends(|row| row.new);
    let removed_lines = ends(|row| row.old);
    let after = || {
        rows.iter()
            .skip_while(|it| !it.is_changed())
            .chain(rows.iter().rev())
            .find_map(|it| it.new)
            .map(|line| (line, line))
    };
    let (side, (start_line, end_line)) = added
        .or(removed_lines.and_then(|_| after()))
        .map(|it| (Side::New, it))
        .or(removed_lines.map(|it| (Side::Old, it)))?;
    let name = symbol.map(|it| it.qualified_name.clone());
    let impact = impact.iter().find(|it| it.path == *path && Some(&it.name) == name.as_ref());
    let callers: Vec<_> = impact.iter().flat_map(|it| &it.callers).filter(|it| !it.is_test).collect();
    let kind = match change.after.file(path).or(change.before.file(path)) {
        _ if is_test_path(path) || symbol.is_some_and(|it| it.is_test) => FileKind::Test,
        Some(file) if file.is_source() => FileKind::Production,
        _ if is_program(path) => FileKind::Production,
        _ => FileKind::Other,
    };
    let now = symbol.and_then(|it| change.after.find(path, it.kind, &it.qualified_name, it.overload));
    let note = |it: &&crate::AffectedCaller| {
        let marks = [
            (it.updated, ", updated"),
            (!it.reached_by_test, ", untested"),
            (it.shown == Some(false), ", never seen by the author"),
        ];
        format!(
            "Called by {} ({}{})\n",
            it.name,
            it.path,
            marks.iter().filter(|it| it.0).map(|it| it.1).collect::<String>()
        )
    };
    let links = now.map(|it| it.outgoing()).unwrap_or_default();
    let callees = links.iter().filter(|it| changed.iter().any(|row| row.new == Some(it.line)) && !it.other.is_file());
    let callees = callees.filter_map(|it| {
        Some(format!("Calls {}\n", one_line(&it.other.to_node(&sightline_model::RepositoryId::NONE).signature?, 160)))
    });
    let related = callers
        .iter()
        .take(5)
        .map(note)
        .chain(callees.collect::<std::collections::BTreeSet<_>>().into_iter().take(5))
        .collect();
    let place = Place { path: path.clone(), start_line, end_line, side };
    let block = Block {
        place,
        removed_lines,
        symbol: name,
        risk: risk::of(&changed, impact, kind),
        group,
        status: FileStatus::Reviewed,
        reason: None,
    };
    Some(Piece { block, file, rows, span: now.map(|it| it.lines()), related, story: String::new() })
}
