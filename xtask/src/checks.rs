//! `cargo xtask test`: the quick checks first, so that a slip is found in seconds.

use crate::process::{command, root, run, target_folder};
use crate::setup;
use crate::wasm_toolchain::TARGET;
use anyhow::{Result, ensure};
use std::process::Command;

/// The one piece of Python: the repository that the demo works on.
const PYTHON: &str = "server/src/demo/shop";

pub fn run_all() -> Result<()> {
    let toolchain = setup::essentials()?;
    setup::rust_linters()?;
    setup::node_packages()?;
    let (python_tools, browser) = (setup::python_tools()?, setup::browser()?);

    run(&mut command("cargo fmt --all --check"))?;
    let python = |tool: &str, arguments: &[&str]| {
        run(Command::new(python_tools.join(tool)).args(arguments).current_dir(root().join(PYTHON)))
    };
    python("ruff", &["check", "--no-cache"])?;
    python("mypy", &["--strict", "--cache-dir=/dev/null", "shop"])?;
    run(&mut command("npx eslint --max-warnings 0"))?;
    run(&mut command("npx tsc"))?;
    run(
        command("cargo clippy --locked --workspace --all-targets -- --deny warnings").env("SIGHTLINE_SKIP_BUNDLE", "1")
    )?;
    let mut clippy = toolchain.cargo(&target_folder().join("browser"));
    run(clippy
        .args(["clippy", "--locked", "--package=sightline-frontend", "--target", TARGET, "--", "--deny=warnings"])
        .current_dir(root()))?;

    // This also builds the binary, with its pages, that the browser tests drive.
    test(command("cargo test --locked --workspace --no-fail-fast").env_remove("SIGHTLINE_SKIP_BUNDLE"))?;
    let mut playwright = command("npx playwright test --config end2end");
    playwright
        .env("SIGHTLINE_BINARY", target_folder().join("debug/sightline"))
        .envs(browser.map(|path| ("SIGHTLINE_TEST_BROWSER", path)));
    test(&mut playwright)
}

/// Results belong on standard output.
fn test(runner: &mut Command) -> Result<()> {
    ensure!(runner.status()?.success(), "tests failed");
    Ok(())
}
