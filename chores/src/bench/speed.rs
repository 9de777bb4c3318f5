//! Time and memory on Django, as ratios. Each figure of ours is the median of several whole-process runs.

use super::Bench;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use xtask::process::{command, output};

const EDITED: &str = "django/db/models/query.py";
const RUNS: usize = 21;

pub(super) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Seconds, and peak resident megabytes where the system tells.
pub(super) fn measure(command: &mut Command) -> Result<(f64, f64)> {
    let started = Instant::now();
    let mut peak = 0.0_f64;
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    loop {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok());
        peak = peak.max(kibibytes.unwrap_or(0.0) * 1024.0 / 1e6);
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{command:?} failed");
            return Ok((started.elapsed().as_secs_f64(), peak));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub(super) fn copy(from: &Path, to: &Path) -> Result<()> {
    output(command("cp -R").arg(from).arg(to)).map(drop)
}

pub(super) fn fresh_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(std::fs::create_dir_all(folder)?)
}

pub(super) fn print(bench: &Bench) -> Result<()> {
    let django = bench.corpus.join("django");
    let ours = |arguments: &[&str], folder: &Path| {
        let mut sightline = Command::new(&bench.sightline);
        sightline.args(arguments).arg(folder).env("SIGHTLINE_MEASURE_FILE", EDITED);
        sightline
    };
    let rival = |name: &str| -> Result<Value> {
        Ok(serde_json::from_str(&output(
            bench.script("rivals").arg(name).arg(&django).args(["--time", EDITED, "--runs", "1"]),
        )?)?)
    };
    let number = |value: &Value| value.as_f64().context("a figure is missing");

    let mut graph = Vec::new();
    let mut memory = Vec::new();
    let mut parse = Vec::new();
    let mut update = Vec::new();
    for _ in 0..RUNS {
        let (seconds, megabytes) = measure(&mut ours(&["graph"], &django))?;
        graph.push(seconds);
        memory.push(megabytes);
        parse.push(measure(&mut ours(&["measure", "parse"], &django))?.0);
        let timed: Value = serde_json::from_str(&output(&mut ours(&["measure", "update"], &django))?)?;
        update.push(number(&timed["update_s"])? / number(&timed["build_s"])?);
    }
    let [graph, memory, parse, update] = [graph, memory, parse, update].map(median);
    let stored = store_base_layer(bench, &django)?;
    let tenfold = bench.scratch.join("tenfold");
    fresh_folder(&tenfold)?;
    (0..10).try_for_each(|number| copy(&django, &tenfold.join(number.to_string())))?;
    let scaled = measure(&mut ours(&["graph"], &tenfold))?.0;
    std::fs::remove_dir_all(tenfold)?;
    let codegraph = number(&rival("codegraph")?["index_s"])?;
    let leanest = number(&rival("code-review-graph")?["index_mb"])?;

    println!("\n| On Django | Sightline | Against | Ratio |\n|---|---|---|---|");
    println!(
        "| `sightline graph` | {graph:.2} s | codegraph's index, {codegraph:.1} s | {:.1} times as fast |",
        codegraph / graph
    );
    println!("| The same | {graph:.2} s | a bare parallel parse, {parse:.2} s | {:.2} times as long |", graph / parse);
    println!("| Its peak memory | {memory:.0} MB | code-review-graph, {leanest:.0} MB | {:.2} |", memory / leanest);
    println!(
        "| Building and storing the base layer | {stored:.2} s | codegraph's index | {:.1} times as fast |",
        codegraph / stored
    );
    println!("| Updating `{EDITED}` | | the full build | {:.2}% |", update * 100.0);
    println!("| Ten copies of the code | {scaled:.1} s | one copy | {:.1} times as long |", scaled / graph);
    Ok(())
}

/// The time to import a one-step session on a committed copy, into a running server with an empty database.
fn store_base_layer(bench: &Bench, django: &Path) -> Result<f64> {
    let folder = bench.scratch.join("stored");
    fresh_folder(&folder)?;
    copy(django, &folder.join("django"))?;
    for git in [
        "init --quiet",
        "add --all",
        "-c user.name=Bench -c user.email=bench@example.com commit --quiet --no-verify --message=Django",
    ] {
        output(command(&format!("git {git}")).current_dir(folder.join("django")))?;
    }
    std::fs::write(folder.join("empty.json"), json!({"session_id": "start", "tool_name": "none"}).to_string())?;
    std::fs::write(
        folder.join("session.json"),
        json!({"session_id": "bench", "tool_name": "read", "input": {"path": EDITED}}).to_string(),
    )?;
    let time_once = |run: usize| {
        let sightline = |arguments: &str| {
            let mut sightline = Command::new(&bench.sightline);
            sightline
                .args(arguments.split(' '))
                .current_dir(&folder)
                .env("SIGHTLINE_DATA_DIR", folder.join(format!("data{run}")));
            sightline.env_remove("SIGHTLINE_URL").env_remove("SIGHTLINE_DATABASE_URL");
            sightline
        };
        measure(&mut sightline("import empty.json"))?;
        let measured = measure(&mut sightline("import session.json --repo django --rev HEAD"));
        measure(&mut sightline("stop")).and(measured).map(|(seconds, _)| seconds)
    };
    let seconds = median((0..3).map(time_once).collect::<Result<_>>()?);
    std::fs::remove_dir_all(&folder)?;
    Ok(seconds)
}
