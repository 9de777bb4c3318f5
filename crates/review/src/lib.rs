//! Reviews a change with the call graph, linters, the sessions that wrote it and, if one is set, a model.
//! It knows nothing of Postgres or axum: what outlives a run goes through a [`Host`].

mod authors;
mod blocks;
mod change;
pub mod forge;
mod graph;
mod http;
mod identity;
mod instructions;
mod linters;
mod llm;
mod model;
pub mod output;
mod pipeline;
mod reviewer;
mod risk;
mod sarif;
mod settings;
mod stages;
mod verifier;

pub use authors::Author;
pub use change::Change;
pub use identity::{Decided, Posted};
pub use model::*;
pub use pipeline::{Host, Inputs, Node, State, TRANSITIONS, run};
pub use settings::Settings;
