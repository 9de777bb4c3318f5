//! The `sightline` command.

mod allocator;
mod cli;
mod client;
mod commands;
mod data_folder;
mod demo;
mod http;
mod live;
mod query;
mod reviews;

use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    allocator::share_with_tree_sitter();
    match cli::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as `head` does.
        Err(error) if error.chain().any(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) if error.is::<commands::GateTripped>() => {
            eprintln!("sightline: {error}");
            ExitCode::from(1)
        }
        Err(error) => {
            eprintln!("sightline: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    error.downcast_ref::<commands::Stdout>().is_some_and(|error| error.0.kind() == std::io::ErrorKind::BrokenPipe)
}
