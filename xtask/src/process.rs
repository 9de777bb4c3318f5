//! Running other programs.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub fn root() -> PathBuf {
    let manifest = std::env::var_os("CARGO_MANIFEST_DIR").map_or(env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
    manifest.parent().map(Path::to_owned).unwrap_or(manifest)
}

pub fn target_folder() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR")
        .map_or(root().join("target"), |folder| std::path::absolute(&folder).unwrap_or(folder.into()))
}

/// A command in the project's folder, from words with no quoting.
pub fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(root());
    // `cargo run` sets these for us; build scripts that watch them would otherwise run again.
    for (name, _) in std::env::vars_os().filter(|(name, _)| {
        name.to_str().is_some_and(|it| it.starts_with("CARGO_PKG") || it.starts_with("CARGO_MANIFEST"))
    }) {
        command.env_remove(name);
    }
    command
}

fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

/// Says what it runs. The output goes to standard error, which leaves standard output to `sightline`.
pub fn run(command: &mut Command) -> Result<()> {
    eprintln!("xtask: {}", describe(command));
    let status =
        command.stdout(std::io::stderr()).status().with_context(|| format!("cannot run `{}`", describe(command)))?;
    ensure!(status.success(), "`{}` failed", describe(command));
    Ok(())
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run `{}`", describe(command)))?;
    ensure!(output.status.success(), "`{}` failed: {}", describe(command), String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// For a download that hangs, and does not fail, where there is no network.
pub fn succeeds_within(command: &mut Command, limit: Duration) -> bool {
    eprintln!("xtask: {}", describe(command));
    let (Ok(mut child), deadline) = (command.stdout(std::io::stderr()).spawn(), Instant::now() + limit) else {
        return false;
    };
    while Instant::now() < deadline && matches!(child.try_wait(), Ok(None)) {
        std::thread::sleep(Duration::from_millis(100));
    }
    child.kill().ok();
    child.wait().is_ok_and(|status| status.success())
}
