//! A session as one page that needs no server: verdict, graph, diffs and timeline.

use super::step::reasoning;
use super::view::SessionView;
use crate::blocks::*;
use crate::{Address, picture};
use sightline_model::Projection;
use sightline_model::page::{Block, Page};
use sightline_model::text::shorten;
use sightline_query::{Reader, Result};

/// What it links to is on a server that its reader may not have.
fn unlink(blocks: &mut Vec<Block>) {
    blocks.retain(|block| !matches!(block, Block::Form(_)));
    for block in blocks {
        match block {
            Block::Heading(_, parts) | Block::Line(_, parts) => parts.iter_mut().for_each(|part| part.href.clear()),
            Block::Rows(_, rows) => rows.iter_mut().flatten().for_each(|part| part.href.clear()),
            Block::Group(_, _, inner) | Block::Fold(_, _, inner) => unlink(inner),
            _ => {}
        }
    }
}

pub fn offline(reader: &Reader, projection: &Projection) -> Result<Page> {
    let (address, remarks) = (
        &Address::of_session(projection.id()).with("open", "column0"),
        &reader.wait(reader.remarks(&projection.repository))?,
    );
    let view = SessionView {
        reader,
        projection,
        address,
        step: projection.last_step(),
        code: None,
        remarks,
        said: Default::default(),
    };
    let middle = view.middle(None, None);
    let hops = if middle.len() > 3 { [1, 0] } else { [2, 1] };
    let edits = view
        .details(&projection.rows().filter(|step| step.kind.is_edit()).map(|step| step.number).collect::<Vec<_>>())?;
    let diffs = edits.iter().filter_map(|(step, detail)| {
        let content = detail.why.iter().flat_map(reasoning).chain(view.changes(&detail.changes));
        fold(format!("Step {}: {}", step.number, step.sentence), edits.len() <= 20, content)
    });
    let turns = projection.report().turns.iter().flat_map(|turn| {
        let steps = (turn.first_step..=turn.last_step)
            .filter_map(|step| Some(view.step_row(projection.step(step).map(|it| &it.row)?)));
        [(!turn.prompt.is_empty()).then(|| typed(shorten(&turn.prompt, 1500))), rows(steps, usize::MAX)]
            .into_iter()
            .flatten()
    });
    let notes = view.said().iter().filter(|(said, about)| {
        said.session.as_deref() == Some(projection.id()) || about.iter().any(|&id| view.change_of(id).is_some())
    });
    let sections = [
        section("Graph", [picture("The changed symbols and their callers", &view.neighbourhood(middle, hops))]),
        section("Notes", notes.map(|said| view.entry(said))),
        section("Diffs", diffs),
        section("Timeline", turns),
    ];
    let top = [
        heading(1, &projection.summary.title),
        aside(super::facts(&projection.summary)),
        Block::Line("headlines".into(), projection.summary.counts.map(headlines).unwrap_or_default()),
    ];
    let mut blocks =
        top.into_iter().chain(view.verdict()).chain(view.summary()).chain(sections.into_iter().flatten()).collect();
    unlink(&mut blocks);
    Ok(Page { title: projection.summary.title.clone(), blocks, drawing: None })
}
