//! `cargo xtask test`: the quick checks first, so that a slip is found in seconds.

use crate::python::Python;
use crate::sql::Schema;
use anyhow::{Result, ensure};
use std::process::Command;
use xtask::process::{command, root, run, target_folder};
use xtask::setup;
use xtask::wasm_toolchain::TARGET;

pub fn run_all() -> Result<()> {
    let toolchain = setup::essentials()?;
    setup::rust_linters()?;
    setup::go()?;
    setup::node_packages()?;
    let python = Python::set_up()?;
    let browser = setup::browser()?;

    run(&mut command("cargo fmt --all --check"))?;
    python.lint()?;
    run(&mut command("npx eslint --max-warnings 0"))?;
    run(&mut command("npx tsc"))?;
    lint_server()?;
    let mut clippy = toolchain.cargo(&target_folder().join("browser"));
    run(clippy
        .args(["clippy", "--locked", "--package=sightline-frontend", "--target", TARGET, "--", "--deny=warnings"])
        .current_dir(root()))?;

    // This also builds the binary, with its pages, that the Python and browser tests drive.
    test(
        command("cargo test --locked --workspace --no-fail-fast")
            .env_remove("SIGHTLINE_SKIP_BUNDLE")
            .env("PATH", python.path()?),
    )?;
    let server = target_folder().join("debug/sightline");
    python.test_runs(&server)?.iter_mut().try_for_each(test)?;
    let mut playwright = command("npx playwright test --config end2end");
    playwright.env("SIGHTLINE_BINARY", server).envs(browser.map(|path| ("SIGHTLINE_TEST_BROWSER", path)));
    test(&mut playwright)
}

/// The same compilation checks each SQL statement against the schema.
fn lint_server() -> Result<()> {
    let schema = Schema::start()?;
    let mut clippy = command("cargo clippy --locked --workspace --all-targets --all-features -- --deny warnings");
    schema.describe(clippy.env("SIGHTLINE_SKIP_BUNDLE", "1"))?;
    schema.check_kept_descriptions()
}

pub fn python_alone() -> Result<()> {
    let python = Python::set_up()?;
    python.lint()?;
    let server = match std::env::var_os("SIGHTLINE_BINARY") {
        Some(binary) => std::path::absolute(binary)?,
        None => {
            setup::essentials()?;
            run(&mut command("cargo build --locked --package sightline"))?;
            target_folder().join("debug/sightline")
        }
    };
    python.test_runs(&server)?.iter_mut().try_for_each(test)
}

/// Results belong on standard output.
fn test(runner: &mut Command) -> Result<()> {
    ensure!(runner.status()?.success(), "tests failed");
    Ok(())
}
