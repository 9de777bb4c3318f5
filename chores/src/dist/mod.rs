//! `cargo xtask dist`: the packages for this system and architecture.

mod deb;
pub mod formula;

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::python::{self, Python};
use xtask::process::{command, root, run, target_folder};
use xtask::setup;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SUMMARY: &str = "Shows what a coding agent changed, why, what it breaks and what was checked";
const BUILD_OPTIONS: &str = "--locked --profile packaged --package sightline --features conda";
/// zig links against an older glibc than the system's.
const LINKER: [&str; 2] = ["cargo-zigbuild==0.24.1", "ziglang==0.15.2"];
const OLDEST_GLIBC: &str = "2.17";
const OLDEST_MACOS: &str = "11.0";

pub fn folder() -> PathBuf {
    target_folder().join("dist")
}

fn archive_name(architecture: &str, system: &str) -> String {
    format!("sightline-{VERSION}-{architecture}-{system}")
}

/// Builds the binary that the packages hold.
pub fn binary() -> Result<PathBuf> {
    if OS == "macos" {
        let mut cargo = command(&format!("cargo build {BUILD_OPTIONS}"));
        setup::build("packaged", cargo.env("MACOSX_DEPLOYMENT_TARGET", OLDEST_MACOS))?;
        return Ok(target_folder().join("packaged/sightline"));
    }
    let programs = python::tools("linker", &LINKER)?;
    let target = format!("{ARCH}-unknown-linux-gnu");
    let mut cargo = command(&format!("cargo zigbuild {BUILD_OPTIONS} --target {target}.{OLDEST_GLIBC}"));
    let tuning = root().join("chores/src/dist/tune_tree_sitter.h");
    cargo.env(format!("CFLAGS_{}", target.replace('-', "_")), format!("-include {tuning:?}"));
    cargo.env("CC_SHELL_ESCAPED_FLAGS", "1");
    setup::build("packaged", cargo.env("PATH", python::path_with(&programs)?))?;
    Ok(target_folder().join(target).join("packaged/sightline"))
}

pub fn build() -> Result<()> {
    let binary = binary()?;
    let dist = folder();
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    fs::create_dir_all(&dist)?;
    archive(&binary, &dist)?;
    run(&mut wheel(&dist)?)?;
    run(wheel(&dist)?.env("SIGHTLINE_WHEEL_BINARY", &binary).env("SIGHTLINE_WHEEL_PLATFORM", wheel_platform()))?;
    match which::which("dpkg-deb") {
        Ok(_) if OS == "linux" => deb::build(&binary, &dist)?,
        _ => eprintln!("xtask: no .deb is made, since that takes Linux and dpkg-deb"),
    }
    println!("{}", dist.display());
    Ok(())
}

/// Installs and runs what `build` has made.
pub fn test() -> Result<()> {
    setup::node_packages()?;
    let mut pytest = Python::set_up()?.command("pytest --quiet end2end/packages")?;
    pytest.env("SIGHTLINE_TEST_PACKAGES", folder()).env("SIGHTLINE_TEST_UV", python::installer()?);
    pytest.envs(setup::browser()?.map(|path| ("SIGHTLINE_TEST_BROWSER", path)));
    ensure!(pytest.status()?.success(), "tests failed");
    Ok(())
}

fn copy(file: &Path, target: &Path) -> Result<()> {
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    fs::copy(file, target).map(drop).with_context(|| format!("cannot copy {}", file.display()))
}

fn archive(binary: &Path, dist: &Path) -> Result<()> {
    let name = archive_name(ARCH, OS);
    let staging = tempfile::tempdir()?;
    for file in [binary.to_owned(), root().join("README.md"), root().join("LICENSE")] {
        copy(&file, &staging.path().join(&name).join(file.file_name().unwrap_or_default()))?;
    }
    run(command("tar -czf").arg(dist.join(format!("{name}.tar.gz"))).arg(&name).current_dir(staging.path()))
}

/// By itself it holds the SDK alone, for any system. `sdk/python/hatch_build.py` adds the binary.
fn wheel(dist: &Path) -> Result<Command> {
    let mut uv = Command::new(python::installer()?);
    uv.args(["build", "--quiet", "--wheel", "--no-create-gitignore", "--out-dir"])
        .arg(dist)
        .arg(root().join("sdk/python"));
    Ok(uv)
}

fn wheel_platform() -> String {
    let platform = match OS {
        "macos" => format!("macosx_{OLDEST_MACOS}_{}", ARCH.replace("aarch64", "arm64")),
        _ => format!("manylinux_{OLDEST_GLIBC}_{ARCH}"),
    };
    platform.replace('.', "_")
}
