//! Builds the browser side and puts it, with Cytoscape, inside the binary.
//!
//! With `SIGHTLINE_SKIP_BUNDLE=1` the WASM and Cytoscape are left out, which suits lint and unit-test runs.

#[path = "../xtask/src/wasm_toolchain.rs"]
mod wasm_toolchain;

use anyhow::{Context, Result, ensure};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed=SIGHTLINE_SKIP_BUNDLE");
    for input in [
        "app/src",
        "app/Cargo.toml",
        "app/package-lock.json",
        "frontend",
        "crates/layout",
        "crates/model",
        "crates/screen",
        "Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let bundle = out.join("pkg");
    if bundle.exists() {
        fs::remove_dir_all(&bundle)?;
    }
    fs::create_dir_all(&bundle)?;
    if env::var_os("SIGHTLINE_SKIP_BUNDLE").is_none() {
        let wasm = build_wasm(&root, &out)?;
        let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
        bindings
            .input_path(wasm)
            .out_name("sightline")
            .web(true)?
            .remove_name_section(true)
            .omit_default_module_path(false)
            .generate(&bundle)?;
        fs::copy(cytoscape(&root, &out)?, bundle.join("cytoscape.js"))?;
    }
    Ok(fs::write(out.join("assets.rs"), asset_table(&bundle)?)?)
}

fn build_wasm(root: &Path, out: &Path) -> Result<PathBuf> {
    let toolchain = wasm_toolchain::find().context(
        "the WASM target is missing: run `rustup target add wasm32-unknown-unknown`, or build with `cargo xtask run`",
    )?;
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out, with the platform after TARGET if one was named.
    let profile = out.ancestors().nth(3).and_then(Path::file_name).context("OUT_DIR is not inside a target folder")?;
    let target = out.ancestors().nth(4).context("OUT_DIR is not inside a target folder")?;
    let target = if target.ends_with(env::var("TARGET")?) { target.parent().unwrap_or(target) } else { target };
    let (mut cargo, wasm) = toolchain.build(target, &profile.to_string_lossy());
    ensure!(cargo.current_dir(root).status()?.success(), "the browser side did not build");
    Ok(wasm)
}

/// Installed beside the build and not in the source tree, which may be cargo's own checkout.
fn cytoscape(root: &Path, out: &Path) -> Result<PathBuf> {
    let folder = out.join("npm");
    let lock = fs::read(root.join("app/package-lock.json"))?;
    let script = folder.join("node_modules/cytoscape/dist/cytoscape.esm.min.mjs");
    if !script.exists() || fs::read(folder.join("package-lock.json")).ok().as_ref() != Some(&lock) {
        fs::create_dir_all(&folder)?;
        fs::copy(root.join("app/package.json"), folder.join("package.json"))?;
        fs::write(folder.join("package-lock.json"), lock)?;
        let status = Command::new("npm")
            .args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"])
            .current_dir(&folder)
            .status();
        ensure!(
            status.context("npm is needed to fetch Cytoscape; install Node.js")?.success(),
            "`npm ci` could not fetch Cytoscape"
        );
    }
    Ok(script)
}

fn asset_table(bundle: &Path) -> Result<String> {
    let mut files = Vec::new();
    let mut folders = vec![bundle.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let path = entry?.path();
            if path.is_dir() { folders.push(path) } else { files.push(path) }
        }
    }
    files.sort();
    let mut table = String::new();
    let mut hasher = std::hash::DefaultHasher::new();
    for file in files {
        fs::read(&file)?.hash(&mut hasher);
        table += &format!("({:?}, include_bytes!({file:?})),\n", file.strip_prefix(bundle)?);
    }
    Ok(format!("static BUNDLE: &[(&str, &[u8])] = &[{table}];\nconst BUNDLE_HASH: u64 = {};\n", hasher.finish()))
}
