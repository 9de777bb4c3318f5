//! Lines of a file, with the session behind each.

use super::Shown;
use crate::screen::excerpt::excerpt;
use crate::why::{Subject, explain};
use crate::{Error, Result};
use sightline_code::Symbol;
use sightline_model::*;
use sightline_screen::pages::NamedSession;
use sightline_screen::pages::changes::Origin;
use sightline_screen::pages::code::{AuthoredLines, FilePage, Source};
use sightline_screen::panels::LineMark;
use std::ops::RangeInclusive;

const LINES_ON_A_PAGE: u32 = 400;
const LINES_BEFORE_A_MARK: u32 = 30;

/// With no history to follow, all of the file is taken for one addition.
fn by_content(shown: &Shown, path: &str, text: Vec<String>) -> Result<Provenance> {
    let reader = &shown.view.reader;
    let hunk = PatchHunk { new_start: 1, added: text, ..PatchHunk::default() };
    let patch = Patch {
        commit: None,
        files: vec![PatchedFile { path: path.into(), old_path: path.into(), hunks: vec![hunk] }],
    };
    let found = reader.wait(reader.authors(&shown.view.repository, vec![patch]))?.pop().unwrap_or_default();
    let stretch = |Credit { path, start_line, end_line, origin }| Stretch {
        path,
        start_line,
        end_line,
        commit: None,
        subject: None,
        origin: Some(origin),
    };
    Ok(Provenance {
        sessions: found.authors,
        lines: found.added.into_iter().map(stretch).collect(),
        ..Provenance::default()
    })
}

fn provenance(shown: &Shown, path: &str, text: &str, lines: RangeInclusive<u32>) -> Result<Provenance> {
    let reader = &shown.view.reader;
    let text = text.lines().map(str::to_owned).collect();
    let Some((checkout, rev)) = &shown.history else { return by_content(shown, path, text) };
    let subject = Subject::Lines { rev: rev.clone(), path: path.into(), lines, text };
    explain(checkout, &subject, |patches| reader.wait(reader.authors(&shown.view.repository, patches)))
}

fn origin(provenance: &Provenance, stretch: &Stretch) -> Option<Origin> {
    let LineOrigin { session_id, step, request, reason } = stretch.origin.clone()?;
    let title = provenance.session(&session_id)?.title.clone();
    Some(Origin { session: NamedSession { id: session_id, title }, step, request, reason })
}

/// As many of these lines as a page has room for. `marked` is the line that was asked for.
pub(super) fn source(shown: &Shown, path: &str, lines: RangeInclusive<u32>, marked: Option<u32>) -> Result<Source> {
    let text = shown
        .view
        .code()?
        .text(path)
        .ok_or_else(|| Error::NotFound(format!("`{path}` is binary, too large, or no source that is kept")))?;
    let length = text.lines().count() as u32;
    let first = *lines.start();
    let last = length.min(*lines.end()).min(first.saturating_add(LINES_ON_A_PAGE - 1));
    let found = if first <= last { provenance(shown, path, &text, first..=last)? } else { Provenance::default() };
    let mut stretches: Vec<AuthoredLines> = Vec::new();
    for line in excerpt(path, &text, (first, last), |line| (Some(line) == marked).then_some(LineMark::Subject)).lines {
        let stretch = found.lines.iter().find(|it| (it.start_line..=it.end_line).contains(&line.number));
        let origin = stretch.and_then(|it| origin(&found, it));
        let commit = stretch.and_then(|it| it.commit.clone().zip(it.subject.clone()));
        match stretches.last_mut().filter(|open| open.origin == origin && open.commit == commit) {
            Some(open) => open.lines.push(line),
            None => stretches.push(AuthoredLines { lines: vec![line], commit, origin }),
        }
    }
    Ok(Source { stretches, earlier: None, later: (last < length.min(*lines.end())).then_some(last + 1) })
}

pub(super) fn file_page(shown: &Shown, file: Symbol<'_>, line: Option<u32>) -> Result<FilePage> {
    let reader = &shown.view.reader;
    let code = shown.view.code()?;
    let first = line.filter(|&line| line > LINES_ON_A_PAGE / 2).map_or(1, |line| line - LINES_BEFORE_A_MARK);
    let source = source(shown, file.path(), first..=u32::MAX, line)?;
    let heat = reader.wait(reader.store.heat(&code.repository))?;
    let changers: rustc_hash::FxHashMap<NodeId, u32> = heat.iter().map(|it| (it.symbol.id, it.changers)).collect();
    let listed = file.contents().map(|symbol| {
        let target = code.target(symbol);
        let changers = changers.get(&target.id).copied().unwrap_or(0);
        (target, symbol.lines().0, changers)
    });
    let earlier = (first > 1).then(|| (first + LINES_BEFORE_A_MARK).saturating_sub(LINES_ON_A_PAGE).max(1));
    Ok(FilePage { source: Source { earlier, ..source }, symbols: listed.collect() })
}
