//! Identities and wire types. This crate also builds for the browser, so it does no I/O.

mod activity;
mod correction;
mod graph;
mod ids;
pub mod live;
pub mod query;
mod record;
mod report;
pub mod review;
mod risk;
mod step;
pub mod text;
mod view;

pub use activity::*;
pub use correction::*;
pub use graph::*;
pub use ids::NodeId;
pub use record::{Record, Source};
pub use report::*;
pub use risk::BlindSpot;
pub use step::*;
pub use view::*;
