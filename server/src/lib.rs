//! The `sightline` command.

mod cli;
mod commands;
mod config;
mod demo;
mod hook;
mod http;
mod oidc;
mod postgres;
mod service;

use std::process::ExitCode;

use clap::Parser;

pub use http::Style;

pub fn run(style: Style) -> ExitCode {
    style.install();
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange; aws-lc, which has it, is slow to build")]
    let provider = rustls::crypto::ring::default_provider();
    provider.install_default().expect("nothing has used TLS yet");
    let configured = config::load();
    // Before the parser, which exits with 2 on a mistake: agents take that as "block the tool".
    if hook::is_asked_for() {
        hook::run(configured);
        return ExitCode::SUCCESS;
    }
    sightline_allocator::share_with_tree_sitter();
    match configured.and_then(|()| cli::Cli::parse().run()) {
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
