//! What the details pane can show: one type for each panel.

mod chain;
mod code;
mod corrections;
mod overview;
mod route;
mod step;

pub use chain::*;
pub use code::*;
pub use corrections::*;
pub use overview::*;
pub use route::*;
pub use step::*;

use crate::View;
use serde::{Deserialize, Serialize};
use sightline_model::{CONFIDENT, NodeId, Outcome, Step, Target};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Details {
    /// The tab has no pane for them.
    Hidden,
    Overview(Box<Overview>),
    Step(Box<StepPanel>),
    Symbol(Box<SymbolPanel>),
    DoubtfulName(Box<DoubtPanel>),
    Edge(Box<EdgePanel>),
    Impact(Box<ImpactPanel>),
    Inside(Box<InsidePanel>),
    /// `None` before the first turn.
    Route(Option<Box<RoutePanel>>),
    Corrections(Box<CorrectionsPanel>),
}

/// Enough of a symbol to name it and lead to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedSymbol {
    pub id: NodeId,
    pub name: String,
    /// Empty for a library or a doubtful name.
    pub path: String,
    pub line: Option<u32>,
    /// It is not certain that it belongs where it is listed.
    pub is_guess: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedStep {
    pub number: u32,
    pub sentence: String,
    pub outcome: Outcome,
}

impl NamedSymbol {
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.path.clone(), |line| format!("{}:{line}", self.path))
    }

    pub fn with_confidence(self, confidence: f32) -> Self {
        Self { is_guess: confidence < CONFIDENT, ..self }
    }
}

impl From<&Target> for NamedSymbol {
    fn from(target: &Target) -> Self {
        Self { id: target.id, name: target.name.clone(), path: target.path.clone(), line: None, is_guess: false }
    }
}

impl From<&Step> for NamedStep {
    fn from(step: &Step) -> Self {
        Self { number: step.number, sentence: step.sentence.clone(), outcome: step.outcome }
    }
}

impl View<'_> {
    /// The selected step, or else the overview. Neither needs the repository.
    pub fn session_details(&self) -> Details {
        match self.selected_step() {
            Some(step) => Details::Step(Box::new(self.step_panel(step))),
            None => Details::Overview(Box::new(self.overview())),
        }
    }
}
