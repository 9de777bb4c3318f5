//! A session as one page that needs no server: verdict, graph, diffs and timeline.

use crate::panels::{NamedStep, Overview, Remark};
use crate::{Annotations, NoSuchStep, Selection, View};
use sightline_model::page::Drawing;
use sightline_model::{ProjectedStep, Projection, RepositoryId, SessionSummary};
use std::sync::Arc;

pub struct Export {
    pub summary: SessionSummary,
    pub repository: RepositoryId,
    pub overview: Overview,
    pub drawing: Drawing,
    /// Those that were made in this session, or are about what it changed.
    pub remarks: Vec<Remark>,
    pub edits: Vec<Arc<ProjectedStep>>,
    pub turns: Vec<ExportedTurn>,
}

pub struct ExportedTurn {
    pub prompt: String,
    pub steps: Vec<NamedStep>,
}

impl Export {
    pub fn new(projection: &Projection, annotations: &Annotations) -> Result<Self, NoSuchStep> {
        // Nobody can open a bundle in a file, so the middle column starts open.
        let selection = Selection { open_columns: [(0, 0)].into(), ..Selection::of(projection.id().clone()) };
        let view = View::new(projection, annotations, &selection)?;
        let remarks = view.remarks(|placed| {
            placed.correction.session.as_ref() == Some(projection.id())
                || placed.about.iter().any(|&id| view.change_of(id).is_some())
        });
        let turns = projection.report().turns.iter().map(|turn| ExportedTurn {
            prompt: turn.prompt.clone(),
            steps: (turn.first_step..=turn.last_step).filter_map(|number| view.named_step(number)).collect(),
        });
        Ok(Self {
            summary: projection.summary.clone(),
            repository: projection.repository.clone(),
            overview: view.overview(),
            drawing: view.drawing(),
            remarks,
            edits: projection.steps().iter().filter(|step| step.row.kind.is_edit()).cloned().collect(),
            turns: turns.collect(),
        })
    }
}
