//! `cargo xtask agents`: plays scripted sessions through the real clients. The work is done in `agents/`.

use anyhow::{Result, ensure};
use xtask::process::command;
use xtask::{setup, wasm_toolchain};

pub fn run(arguments: &[String]) -> Result<()> {
    setup::python()?;
    let binary = match std::env::var_os("SIGHTLINE_BINARY") {
        Some(binary) => std::path::absolute(binary)?,
        None => setup::build_release()?,
    };
    let mut stories = command("python3 -B -m agents --binary");
    stories.arg(binary).arg("--cache").arg(wasm_toolchain::cache_folder().join("agents")).args(arguments);
    ensure!(stories.status()?.success(), "not every story passed");
    Ok(())
}
