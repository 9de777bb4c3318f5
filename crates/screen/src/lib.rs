//! What the session screen shows, as typed data with no markup, and the builders that need only a projection.
//! The server and the browser run the same builders. `query` fills in the panels that need the whole repository.

mod annotations;
mod drawing;
mod export;
pub mod markdown;
mod outline;
pub mod panels;
mod pointing;
mod replica;
mod selection;
mod timeline;
mod transcript;
mod view;
pub mod words;

pub use annotations::*;
pub use export::*;
pub use outline::*;
pub use pointing::*;
pub use replica::*;
pub use selection::*;
pub use timeline::*;
pub use transcript::as_markdown;
pub use view::*;

use serde::{Deserialize, Serialize};
use sightline_model::RepositoryId;
use sightline_model::page::Drawing;

/// All that the screen shows of one selection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub outline: Outline,
    pub scene: Scene,
}

/// The graph and the details beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub drawing: Drawing,
    pub details: panels::Details,
    /// A symbol is chosen that is not in the code at this step.
    pub lacks_focus: bool,
    /// How many doubtful names wait for a decision.
    pub doubts: usize,
    pub repository: RepositoryId,
    pub may_correct: bool,
}

impl View<'_> {
    pub fn scene(&self, drawing: Drawing, details: panels::Details) -> Scene {
        Scene {
            drawing,
            details,
            lacks_focus: self.selection.focus.is_some() && self.focus().is_none(),
            doubts: self.doubtful_names().len(),
            repository: self.projection.repository.clone(),
            may_correct: self.annotations.may_correct,
        }
    }
}
