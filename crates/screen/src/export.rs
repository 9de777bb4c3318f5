//! A session as one page that needs no server: verdict, graph, changes and the conversation.

use crate::conversation::{Passage, sections};
use crate::pages::changes::HunkCard;
use crate::panels::{Overview, Remark};
use crate::{Annotations, NoSuchStep, Selection, View};
use sightline_model::drawing::Drawing;
use sightline_model::{Projection, RepositoryId, SessionSummary, WholeCall};
use std::collections::HashMap;

pub struct Export {
    pub summary: SessionSummary,
    pub repository: RepositoryId,
    pub overview: Overview,
    pub drawing: Drawing,
    /// Those that were made in this session, or are about what it changed.
    pub remarks: Vec<Remark>,
    pub hunks: Vec<HunkCard>,
    /// Its steps have their inputs and outputs whole.
    pub conversation: Vec<Passage>,
}

impl Export {
    /// `calls` are by step.
    pub fn new(
        projection: &Projection,
        annotations: &Annotations,
        hunks: Vec<HunkCard>,
        mut calls: HashMap<u32, WholeCall>,
    ) -> Result<Self, NoSuchStep> {
        // Nobody can open a bundle in a file, so the middle column starts open.
        let selection = Selection { open_columns: [(0, 0)].into(), ..Selection::of(projection.id().clone()) };
        let view = View::new(projection, annotations, &selection)?;
        let remarks = view.remarks(|placed| {
            placed.correction.session.as_ref() == Some(projection.id())
                || placed.about.iter().any(|&id| view.change_of(id).is_some())
        });
        let mut conversation: Vec<Passage> =
            sections(projection).iter().flat_map(|it| it.passages(projection)).collect();
        let steps = conversation.iter_mut().flat_map(|passage| match passage {
            Passage::Message(..) => &mut [][..],
            Passage::Step(step) => std::slice::from_mut(step),
            Passage::Fold(steps) => steps,
        });
        for step in steps {
            let call = calls.remove(&step.row.number).unwrap_or_default();
            step.input = call.input;
            step.output = call.output;
            step.whole_output_bytes = None;
        }
        Ok(Self {
            summary: projection.summary.clone(),
            repository: projection.repository.clone(),
            overview: view.overview(),
            drawing: view.drawing(),
            remarks,
            hunks,
            conversation,
        })
    }
}
