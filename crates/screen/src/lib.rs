//! What the pages show, as typed data with no markup, and the builders that need only a session's projection.
//! The server and the browser run the same builders. `query` fills in what needs the repository or the database.

mod address;
mod annotations;
pub mod conversation;
pub mod document;
mod drawing;
mod export;
pub mod markdown;
mod outline;
pub mod pages;
pub mod panels;
mod pointing;
mod replica;
mod selection;
mod timeline;
mod transcript;
mod view;
pub mod words;

pub use address::Address;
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
use sightline_model::drawing::Drawing;

/// All that the screen shows of one selection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub outline: Outline,
    pub scene: Scene,
    /// On that tab.
    pub conversation: Option<conversation::Opening>,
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
    pub may_name_clone: bool,
}

impl View<'_> {
    /// For a selection that needs no more than the session. What its tab does not show is not worked out.
    pub fn own_scene(&self) -> Scene {
        match self.selection.tab {
            Tab::Graph => self.scene(self.drawing(), self.session_details()),
            Tab::Conversation => self.scene(self.drawing(), panels::Details::Hidden),
            Tab::Changes | Tab::Cost => self.scene(Drawing::default(), panels::Details::Hidden),
        }
    }

    pub fn scene(&self, drawing: Drawing, details: panels::Details) -> Scene {
        Scene {
            drawing,
            details,
            lacks_focus: self.selection.focus.is_some() && self.focus().is_none(),
            doubts: self.doubtful_names().len(),
            repository: self.projection.repository.clone(),
            may_correct: self.annotations.rights.may_correct,
            may_name_clone: self.annotations.rights.may_name_clone(),
        }
    }
}
