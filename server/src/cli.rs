//! The command line.

use crate::commands::{self, serve};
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
    /// Store session logs, from files, folders, an agent's database or a repository's checkpoints
    Import {
        /// With none, the logs that --repo keeps on its branch entire/checkpoints/v1
        #[arg(required_unless_present = "repo", value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        code: CodeOptions,
        /// Print one line of JSON for each session
        #[arg(long)]
        json: bool,
    },
    /// Give the verdict on a log file or a stored session
    Report(commands::report::Options),
    /// Say which session wrote a line, a symbol or a commit, and why
    Why(commands::why::Options),
    /// Print the code graph of a folder as JSON
    Graph {
        dir: PathBuf,
        /// Also give this function's variables, conditions and data flow; NAME or PATH::NAME, and may be repeated
        #[arg(long, value_name = "FUNCTION")]
        detail: Vec<String>,
    },
    /// Print, install or remove the hook and MCP settings for an agent
    Connect(commands::connect::Options),
    /// Take one hook call on standard input; always exits with 0
    Hook {
        /// claude-code, codex, gemini-cli, cursor or opencode
        agent: String,
        /// Answer with guidance; the verdict is red or amber
        #[arg(long, value_name = "VERDICT")]
        guide: Option<String>,
    },
    /// Follow logs and checkouts, and send them to a server
    Watch(commands::watch::Options),
    /// Serve MCP on standard input and output
    Mcp {
        /// The repository that questions are about [default: the current folder]
        #[arg(long, value_name = "DIR")]
        repo: Option<PathBuf>,
    },
    /// Run a GraphQL query; - reads it from standard input
    Query {
        graphql: String,
        /// The query's variables, as a JSON object
        #[arg(long, value_name = "JSON")]
        variables: Option<String>,
    },
    /// Write a session out
    Export {
        session: String,
        #[arg(long, value_parser = ["sightline", "html", "markdown", "umodel"], ignore_case = true, default_value = "sightline")]
        format: String,
        /// A file; for umodel, a folder
        #[arg(short, long, value_name = "PATH")]
        output: PathBuf,
    },
    /// Review a branch, or uncommitted work
    Review(commands::review::Options),
    /// Import an LCOV report, which says which functions the tests reach
    Coverage {
        report: PathBuf,
        #[arg(long, value_name = "DIR", default_value = ".")]
        repo: PathBuf,
    },
    #[command(flatten)]
    Admin(commands::admin::Command),
    /// Check the installation, and say how to mend it
    Doctor,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Send spooled hook calls to SIGHTLINE_URL; started by a hook
    #[command(hide = true)]
    Forward,
    /// Run one part of the work by itself; used by `cargo xtask bench`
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
    #[arg(long, env = "SIGHTLINE_HOST", default_value = "127.0.0.1")]
    pub host: String,
    /// The port to listen on; 0 takes any free one
    #[arg(long, env = "SIGHTLINE_PORT", default_value_t = 4747)]
    pub port: u16,
    /// Do not open a browser
    #[arg(long)]
    pub no_open: bool,
    /// Find the agents' logs on this machine, and follow them
    #[arg(long, env = "SIGHTLINE_DISCOVER", value_parser = clap::builder::BoolishValueParser::new())]
    pub discover: bool,
    /// Serve a team: accept named tokens, and open no path that a client names
    #[arg(long, env = "SIGHTLINE_TEAM", value_parser = clap::builder::BoolishValueParser::new())]
    pub team: bool,
    /// If Postgres is missing, put conda-forge's build in the data folder without asking
    #[arg(long, visible_alias = "yes", short = 'y', env = "SIGHTLINE_INSTALL_POSTGRES", value_parser = clap::builder::BoolishValueParser::new())]
    pub install_postgres: bool,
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
            Command::Why(options) => commands::why::run(&options),
            Command::Graph { dir, detail } => commands::graph::run(&dir, &detail),
            Command::Connect(options) => commands::connect::run(options),
            Command::Hook { .. } => unreachable!("hooks are taken before the command line is parsed"),
            Command::Watch(options) => commands::watch::run(options),
            Command::Mcp { repo } => commands::query::mcp(repo.or_else(editors_workspace)),
            Command::Query { graphql, variables } => commands::query::graphql(&graphql, variables.as_deref()),
            Command::Export { session, format, output } => commands::query::export(&session, &format, &output),
            Command::Coverage { report, repo } => commands::query::coverage(&report, &repo),
            Command::Admin(command) => commands::admin::run(command),
            Command::Review(options) => commands::review::run(&options),
            Command::Doctor => commands::doctor::run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut <Self as clap::CommandFactory>::command(),
                    "sightline",
                    &mut script,
                );
                commands::print_line(String::from_utf8_lossy(&script))
            }
            Command::Forward => crate::hook::forward(),
            Command::Measure { part, dir } => commands::measure::run(part, &dir),
        }
    }
}

/// With no folder open, an editor leaves its placeholder as it is.
fn editors_workspace() -> Option<PathBuf> {
    sightline_collect::setting("SIGHTLINE_WORKSPACE").map(PathBuf::from).filter(|folder| folder.is_dir())
}
