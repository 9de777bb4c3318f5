//! Source text to per-file facts, and facts to a resolved graph. It does no I/O: callers bring the bytes.

mod components;
mod content;
mod contract;
mod detail;
mod excerpt;
mod extract;
mod facts;
mod fit;
mod graph;
mod highlight;
mod languages;
mod name;
mod outline;
mod project;
mod reparse;
mod resolve;
mod shape;
pub mod spelling;
mod syntax;

pub use components::Components;
pub use content::{Content, MAX_SOURCE_BYTES, Role, decode, is_generated, parse_only};
pub use detail::Detail;
pub use extract::TestCase;
pub use facts::FACTS_VERSION;
pub use fit::{Definition, Fault, Standing, Use};
pub use graph::{
    CallerKey, CallerLink, Callers, CodeGraph, Comparison, Interest, Link, Overlay, Stirred, Symbol, Update,
};
pub use highlight::{Token, highlight};
pub use languages::is_test_path;
pub use name::Name;
pub use outline::{Outline, OutlineSymbol, SymbolChange, UnlikePositions, changes_at, changes_between};
pub use reparse::LastParse;
pub use resolve::Rule;
pub use shape::Shape;
