//! The browser's copy of a session, and the messages that keep it current.

use crate::{Annotations, NoSuchStep, Scene, Selection, View};
use serde::{Deserialize, Serialize};
use sightline_model::{Delta, ProjectedStep, Projection};
use std::sync::Arc;

/// The page can answer its reader between messages, so none should take long to parse.
const STEPS_IN_A_MESSAGE: usize = 100;

/// A stream starts with `Annotations`, and sends nothing else between a delta's steps and the delta.
#[derive(Debug, Serialize, Deserialize)]
pub enum Feed {
    Annotations(Box<Annotations>),
    /// The first steps of the next delta.
    Steps(Vec<Arc<ProjectedStep>>),
    Delta(Arc<Delta>),
}

impl Feed {
    pub fn carrying(delta: Arc<Delta>) -> Vec<Self> {
        if delta.steps.len() <= STEPS_IN_A_MESSAGE {
            return vec![Self::Delta(delta)];
        }
        let mut delta = Arc::unwrap_or_clone(delta);
        let steps = std::mem::take(&mut delta.steps);
        let chunks = steps.chunks(STEPS_IN_A_MESSAGE).map(|chunk| Self::Steps(chunk.to_vec()));
        chunks.chain([Self::Delta(Arc::new(delta))]).collect()
    }
}

#[derive(Default)]
pub struct Replica {
    /// `None` until the first delta has arrived whole.
    pub projection: Option<Projection>,
    pub annotations: Annotations,
    early_steps: Vec<Arc<ProjectedStep>>,
}

impl Replica {
    /// Returns whether the screen may have to change.
    pub fn take(&mut self, message: Feed) -> bool {
        match message {
            Feed::Annotations(annotations) => {
                // Any that are left are from a stream that broke, and will come again.
                self.early_steps.clear();
                let is_new = self.annotations != *annotations;
                self.annotations = *annotations;
                is_new && self.projection.is_some()
            }
            Feed::Steps(mut steps) => {
                self.early_steps.append(&mut steps);
                false
            }
            Feed::Delta(delta) => {
                let mut delta = Arc::unwrap_or_clone(delta);
                delta.steps.splice(0..0, self.early_steps.drain(..));
                self.projection.get_or_insert_default().apply(delta);
                true
            }
        }
    }

    /// `None` if the server has to make it.
    pub fn scene(&self, selection: &Selection) -> Option<Result<Scene, NoSuchStep>> {
        let projection = self.projection.as_ref().filter(|_| !selection.needs_repository())?;
        Some(View::new(projection, &self.annotations, selection).map(|view| view.own_scene()))
    }

    /// From which a stream has to go on.
    pub fn revision(&self) -> i64 {
        self.projection.as_ref().map_or(0, |projection| projection.revision)
    }
}
