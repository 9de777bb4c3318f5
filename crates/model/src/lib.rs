//! Identities and wire types. This crate also builds for the browser, so it does no I/O.

mod graph;
mod ids;
mod record;
mod report;
mod step;
pub mod text;
mod view;

pub use graph::*;
pub use ids::NodeId;
pub use record::{Record, Source};
pub use report::*;
pub use step::*;
pub use view::*;
