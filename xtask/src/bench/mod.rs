//! `cargo xtask bench`: the figures in docs/figures.md, each beside a rival or a baseline from the same run.

mod accuracy;
mod speed;

use crate::process::{command, output, root};
use crate::{setup, wasm_toolchain};
use anyhow::{Context, Result, bail};
use std::path::PathBuf;
use std::process::Command;

struct Bench {
    sightline: PathBuf,
    /// The folder with the corpus table, the answer keys, the scorer and the runner for rivals.
    kit: PathBuf,
    corpus: PathBuf,
    scratch: PathBuf,
}

impl Bench {
    fn script(&self, name: &str) -> Command {
        let mut python = command("python3 -B");
        python.arg(self.kit.join(name));
        python
    }
}

pub fn run(parts: &[String]) -> Result<()> {
    if let Some(unknown) = parts.iter().find(|part| !["accuracy", "speed"].contains(&part.as_str())) {
        bail!("there is no benchmark `{unknown}`; choose accuracy or speed, or neither for both");
    }
    let kit = std::env::var_os("SIGHTLINE_CALLGRAPH_KIT").map_or(root().join("../shared/callgraph"), PathBuf::from);
    let kit = kit
        .canonicalize()
        .with_context(|| format!("{} is absent; name the call-edge kit in SIGHTLINE_CALLGRAPH_KIT", kit.display()))?;
    let cache = wasm_toolchain::cache_folder();
    let bench =
        Bench { sightline: setup::build_release()?, kit, corpus: cache.join("corpus"), scratch: cache.join("bench") };
    std::fs::create_dir_all(&bench.scratch)?;
    output(bench.script("get-corpus").arg(&bench.corpus))?;
    let wants = |part: &str| parts.is_empty() || parts.iter().any(|it| it == part);
    if wants("accuracy") {
        accuracy::print(&bench)?;
    }
    if wants("speed") {
        speed::print(&bench)?;
    }
    Ok(())
}
