//! A session as one page that needs no server: verdict, graph, diffs and the conversation.

use crate::panels::{Overview, Remark};
use crate::{Annotations, NoSuchStep, Selection, View};
use sightline_model::page::Drawing;
use sightline_model::{Happened, Message, ProjectedStep, Projection, RepositoryId, SessionSummary, Step, WholeCall};
use std::collections::HashMap;
use std::sync::Arc;

pub struct Export {
    pub summary: SessionSummary,
    pub repository: RepositoryId,
    pub overview: Overview,
    pub drawing: Drawing,
    /// Those that were made in this session, or are about what it changed.
    pub remarks: Vec<Remark>,
    pub edits: Vec<Arc<ProjectedStep>>,
    pub conversation: Vec<Told>,
}

pub enum Told {
    Message(Arc<Message>),
    Step(Step, WholeCall),
}

impl Export {
    /// `calls` are by step.
    pub fn new(
        projection: &Projection,
        annotations: &Annotations,
        mut calls: HashMap<u32, WholeCall>,
    ) -> Result<Self, NoSuchStep> {
        // Nobody can open a bundle in a file, so the middle column starts open.
        let selection = Selection { open_columns: [(0, 0)].into(), ..Selection::of(projection.id().clone()) };
        let view = View::new(projection, annotations, &selection)?;
        let remarks = view.remarks(|placed| {
            placed.correction.session.as_ref() == Some(projection.id())
                || placed.about.iter().any(|&id| view.change_of(id).is_some())
        });
        let conversation = projection.in_order().map(|happened| match happened {
            Happened::Message(message) => Told::Message(message.clone()),
            Happened::Step(step) => Told::Step(step.row.clone(), calls.remove(&step.row.number).unwrap_or_default()),
        });
        Ok(Self {
            summary: projection.summary.clone(),
            repository: projection.repository.clone(),
            overview: view.overview(),
            drawing: view.drawing(),
            remarks,
            edits: projection.steps().iter().filter(|step| step.row.kind.is_edit()).cloned().collect(),
            conversation: conversation.collect(),
        })
    }
}
