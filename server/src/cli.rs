//! The command line.

use crate::commands::{self, serve};
use crate::{live, query, reviews};
use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;

/// Shows what a coding agent saw, changed and missed.
#[derive(Parser)]
#[command(name = "sightline", version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: ServeOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Start the server, and its private Postgres if no URL is set (the default)
    Serve(ServeOptions),
    /// Start the server and play a scripted example session live
    Demo(ServeOptions),
    /// Show whether a server is running, and its link
    Status,
    /// Stop the running server
    Stop,
    /// Store session logs, from files or folders
    Import {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        code: CodeOptions,
        /// Print one line of JSON for each session
        #[arg(long)]
        json: bool,
    },
    /// Give the verdict on a log file or a stored session
    Report(commands::report::Options),
    /// Print the code graph of a folder as JSON
    Graph {
        dir: PathBuf,
        /// Also give this function's variables, conditions and data flow; NAME or PATH::NAME, and may be repeated
        #[arg(long, value_name = "FUNCTION")]
        detail: Vec<String>,
    },
    #[command(flatten)]
    Live(live::Command),
    #[command(flatten)]
    Query(query::Command),
    #[command(flatten)]
    Review(reviews::Command),
    /// Time the parts of building a folder's graph; used by `cargo xtask bench`
    #[command(hide = true)]
    Measure {
        #[arg(value_enum)]
        part: commands::measure::Part,
        dir: PathBuf,
    },
}

#[derive(Args, Clone)]
pub struct ServeOptions {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    pub host: String,
    /// The port to listen on; 0 takes any free one
    #[arg(long, default_value_t = 4747)]
    pub port: u16,
    /// Do not open a browser
    #[arg(long)]
    pub no_open: bool,
    /// Started by another command: take any free port if this one is busy, and print no token
    #[arg(long, hide = true)]
    pub detached: bool,
}

#[derive(Args, Clone)]
pub struct CodeOptions {
    /// A clone of the repository that the session worked on [default: the folder it ran in]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
    /// The commit that the session started from [default: found from the log]
    #[arg(long)]
    pub rev: Option<String>,
}

impl Cli {
    pub fn run(self) -> Result<()> {
        match self.command.unwrap_or(Command::Serve(self.serve)) {
            Command::Serve(options) => serve::run(&options, false),
            Command::Demo(options) => serve::run(&options, true),
            Command::Status => commands::control::status(),
            Command::Stop => commands::control::stop(),
            Command::Import { paths, code, json } => commands::import::run(&paths, &code, json),
            Command::Report(options) => commands::report::run(&options),
            Command::Graph { dir, detail } => commands::graph::run(&dir, &detail),
            Command::Live(command) => command.run(),
            Command::Query(command) => command.run(),
            Command::Review(command) => command.run(),
            Command::Measure { part, dir } => commands::measure::run(part, &dir),
        }
    }
}
