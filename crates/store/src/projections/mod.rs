//! The projection of a session: its summary, report, steps, nodes and edges.

mod differences;
mod edges;
mod messages;
mod nodes;
mod read;
mod steps;
mod touches;
mod write;
mod writings;

pub use steps::SessionStep;
pub use write::Writes;

use serde::{Deserialize, Serialize};
use sightline_model::{Report, RepositoryId, SessionSummary};

/// Large enough to make a round trip count for little, and small enough to keep a statement's memory low.
const ROWS_IN_A_STATEMENT: usize = 2000;

/// What can be known of a session without loading it.
pub struct Head {
    pub revision: i64,
    pub repository: RepositoryId,
    pub summary: SessionSummary,
    pub segments: Vec<SegmentStart>,
}

/// How much of a projection is read.
#[derive(Clone, Copy)]
pub enum Loaded {
    Whole,
    /// Its layer is left empty, which saves most of the time.
    WithoutGraph,
}

/// From this step on, a session worked on other code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SegmentStart {
    pub first_step: u32,
    pub commit: Option<String>,
}

impl SegmentStart {
    pub fn all_of(report: &Report) -> Vec<Self> {
        report.segments.iter().map(|it| Self { first_step: it.first_step, commit: it.base.commit.clone() }).collect()
    }
}
