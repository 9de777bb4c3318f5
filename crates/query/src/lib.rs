//! Answers for agents and scripts: MCP tools, guidance, GraphQL, templates and exchange.

pub mod compare;
pub mod coverage;
pub mod graphql;
pub mod guidance;
pub mod mcp;
mod onboarding;
mod similar;
pub mod templates;
pub mod tools;
pub mod umodel;
mod view;

pub use view::{View, Within};
