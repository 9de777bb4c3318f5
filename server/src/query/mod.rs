//! GraphQL, MCP and exchange: commands and routes.

use axum::Router;
use sightline_sessions::Sessions;
use std::sync::Arc;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}

pub fn routes(_sessions: &Arc<Sessions>) -> Router {
    Router::new()
}
