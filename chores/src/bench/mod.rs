//! `cargo xtask bench`: the figures in docs/figures.md, each beside a rival or a baseline from the same run.

mod accuracy;
mod speed;

use crate::dist;
use anyhow::{Context, Result, bail};
use std::path::PathBuf;
use std::process::Command;
use xtask::process::{command, output, root};
use xtask::{setup, wasm_toolchain};

type Part = (&'static str, fn(&Bench) -> Result<()>);

const ALL: [Part; 23] = [
    ("accuracy", accuracy::print),
    ("languages", |bench| bench.drive("languages")),
    ("speed", speed::print),
    ("mixed", |bench| bench.drive("mixed")),
    ("breakage", |bench| bench.drive("breakage")),
    ("history", |bench| bench.drive("history")),
    ("unmended", |bench| bench.drive("unmended")),
    ("provenance", |bench| bench.drive("provenance")),
    ("tokens", |bench| bench.drive("tokens")),
    ("live", |bench| bench.drive("live")),
    ("events", |bench| bench.drive("events")),
    ("first_run", |bench| bench.drive("first_run")),
    ("first_minute", |bench| dist::build().and_then(|()| bench.drive("first_minute"))),
    ("growth", |bench| bench.drive("growth")),
    ("redaction", |bench| bench.drive("redaction")),
    ("mentions", |bench| bench.drive("mentions")),
    ("workspace", |bench| bench.drive("workspace")),
    ("pages", |bench| bench.drive("pages")),
    ("query", |bench| bench.drive("query")),
    ("review", |bench| bench.drive("review")),
    ("ranking", |bench| bench.drive("ranking")),
    ("quality", |bench| bench.drive("quality")),
    ("scale", |bench| bench.drive("scale")),
];

struct Bench {
    sightline: PathBuf,
    /// The folder with the corpus table, the answer keys, the scorer and the runner for rivals.
    kit: PathBuf,
    corpus: PathBuf,
    scratch: PathBuf,
}

impl Bench {
    /// Runs one of the programs in `bench/`, which drive the real binary with the tests' helpers.
    fn drive(&self, name: &str) -> Result<()> {
        setup::node_packages()?;
        let mut python = crate::python::Python::set_up()?.command(&format!("python -B -m {name}"))?;
        python
            .env("PYTHONPATH", "bench:end2end/python")
            .env("SIGHTLINE_BINARY", &self.sightline)
            .env("SIGHTLINE_BENCH_CORPUS", &self.corpus);
        python.env("SIGHTLINE_BENCH_SESSIONS", self.kit.with_file_name("sessions"));
        python.env("SIGHTLINE_TEST_PACKAGES", dist::folder());
        python.envs(setup::browser()?.map(|path| ("SIGHTLINE_TEST_BROWSER", path)));
        anyhow::ensure!(python.status()?.success(), "the benchmark `{name}` failed");
        Ok(())
    }

    fn script(&self, name: &str) -> Command {
        let mut python = command("python3 -B");
        python.arg(self.kit.join(name));
        python
    }
}

pub fn run(parts: &[String]) -> Result<()> {
    if let Some(unknown) = parts.iter().find(|part| ALL.iter().all(|(name, _)| name != part)) {
        bail!(
            "there is no benchmark `{unknown}`; choose from {}, or none for all",
            ALL.map(|(name, _)| name).join(", ")
        );
    }
    let kit = std::env::var_os("SIGHTLINE_CALLGRAPH_KIT").map_or(root().join("../shared/callgraph"), PathBuf::from);
    let kit = kit
        .canonicalize()
        .with_context(|| format!("{} is absent; name the call-edge kit in SIGHTLINE_CALLGRAPH_KIT", kit.display()))?;
    let cache = wasm_toolchain::cache_folder();
    let bench = Bench {
        sightline: std::env::var_os("SIGHTLINE_BINARY").map_or_else(dist::binary, |binary| Ok(binary.into()))?,
        kit,
        corpus: cache.join("corpus"),
        scratch: cache.join("bench"),
    };
    std::fs::create_dir_all(&bench.scratch)?;
    output(bench.script("get-corpus").arg(&bench.corpus))?;
    let wanted = ALL.iter().filter(|(name, _)| parts.is_empty() || parts.iter().any(|part| part == name));
    wanted.into_iter().try_for_each(|(_, print)| print(&bench))
}
