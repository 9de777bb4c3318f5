//! `cargo xtask run`. Every other command is handed to `chores`.

use anyhow::Result;
use std::convert::Infallible;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use xtask::process::{command, root};
use xtask::setup;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Err(error) = hand_over(&arguments);
    eprintln!("xtask: {error:#}");
    ExitCode::from(2)
}

fn hand_over(arguments: &[String]) -> Result<Infallible> {
    let error = match arguments {
        [first, rest @ ..] if first == "run" => {
            Command::new(setup::build_release()?).args(rest.strip_prefix(&["--".to_owned()]).unwrap_or(rest)).exec()
        }
        _ => command("cargo run --quiet --package chores --manifest-path")
            .arg(root().join("Cargo.toml"))
            .arg("--")
            .args(arguments)
            // Paths among the arguments and in the environment are relative to where the user is.
            .current_dir(".")
            .exec(),
    };
    Err(error.into())
}
