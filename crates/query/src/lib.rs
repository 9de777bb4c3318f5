//! The read side: typed answers for pages, GraphQL, MCP tools, guidance and commands. It makes no markup.

mod checkouts;
mod code;
pub mod compare;
mod conversation;
mod corrections;
pub mod costs;
pub mod coverage;
mod follow;
pub mod graphql;
pub mod guidance;
pub mod impact;
mod landing;
mod line_notes;
pub mod live;
pub mod mcp;
mod memory;
mod onboarding;
pub mod pages;
mod reader;
pub mod screen;
mod search;
mod similar;
pub mod templates;
pub mod tools;
pub mod umodel;
mod view;
pub mod why;

pub use code::{Code, Remarks};
pub use follow::{Pace, Update};
pub use reader::{Reader, checked_step};
pub use sightline_sessions::{ACTIVE_MINUTES, Error, Result, blocking};
pub use sightline_store::{RepositoryRow, ReviewRow};
pub use view::{View, Within};
