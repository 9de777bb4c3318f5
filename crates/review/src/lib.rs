//! Reviews a change with the call graph, linters, the sessions that wrote it and, if one is set, a model.
//! It knows nothing of Postgres or axum: what outlives a run goes through a [`Host`].

mod authors;
mod blocks;
mod change;
pub mod forge;
mod graph;
mod http;
mod linters;
mod llm;
mod model;
pub mod output;
mod pipeline;
mod repeats;
mod reviewer;
mod sarif;
mod settings;
mod verifier;

pub use authors::Author;
pub use change::Change;
pub use model::*;
pub use pipeline::{EDGES, Host, Inputs, Node, State, run};
pub use settings::Settings;
