//! Identities and wire types. This crate also builds for the browser, so it does no I/O.

mod access;
mod activity;
mod correction;
mod custom;
mod delivery;
mod finding;
mod graph;
mod ids;
pub mod page;
mod record;
mod report;
mod step;
mod summary;
pub mod text;

pub use access::*;
pub use activity::*;
pub use correction::*;
pub use custom::*;
pub use delivery::*;
pub use finding::*;
pub use graph::*;
pub use ids::NodeId;
pub use record::{Record, Source};
pub use report::*;
pub use step::*;
pub use summary::*;
