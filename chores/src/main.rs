//! The project's chores: `cargo xtask test`, `python`, `sql`, `agents`, `bench`, `dist` and `formula`.

mod agents;
mod bench;
mod checks;
#[allow(dead_code, reason = "the server needs more of it")]
#[path = "../../crates/store/src/cluster.rs"]
mod cluster;
mod dist;
mod python;
mod sql;

use anyhow::{Result, bail};
use std::process::ExitCode;
use xtask::{programs, setup};

const USAGE: &str = "usage: cargo xtask COMMAND
  run [ARGS]   set up what is missing, build sightline and run it with ARGS
  test         run every check: formatting, lints, types, then the tests
  python       run the Python checks alone, against SIGHTLINE_BINARY or else a new build
  sql          describe the store's statements anew, after a change to one of them or to the schema
  agents       play scripted sessions through the real agent clients; see --help
  bench        print the figures in docs/figures.md
  dist         write this system's archive, wheels and .deb to target/dist; with --test, then install and run them
  formula URL  write the Homebrew formula for the four archives in target/dist; URL is the project's on GitHub";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn dispatch(arguments: &[String]) -> Result<()> {
    match arguments.split_first().map(|(command, rest)| (command.as_str(), rest)) {
        Some(("test", [])) => checks::run_all(),
        Some(("python", [])) => checks::python_alone(),
        Some(("sql", [])) => setup::essentials().and_then(|_| sql::describe_anew()),
        Some(("agents", options)) => agents::run(options),
        Some(("dist", [])) => dist::build(),
        Some(("dist", [flag])) if flag == "--test" => dist::build().and_then(|()| dist::test()),
        Some(("formula", [project])) => dist::formula::write(project),
        Some(("bench", parts)) => bench::run(parts),
        _ => bail!(USAGE),
    }
}
