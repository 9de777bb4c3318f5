//! Installs what is missing, or says which command would.

use crate::process::{command, output, root, run, succeeds_within, target_folder};
use crate::programs::{postgres_folders, postgres_install_command};
use crate::wasm_toolchain::{self, FALLBACK_VERSION, TARGET, Toolchain};
use anyhow::{Context, Result, bail, ensure};
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::process::Command;
use std::thread::{self, available_parallelism};
use std::time::Duration;

/// For rustc's jemalloc: huge pages that it keeps, in place of many small ones that it asks for again and again.
const RUSTC_ALLOCATOR: &str = "thp:always,narenas:1,dirty_decay_ms:-1";
/// The optimiser then has a third less to do. A profile's `opt-level = "s"` would be no substitute: see `Cargo.toml`.
const SPARING_OPTIMISATION: [&str; 5] = [
    "-Cllvm-args=--force-attribute=optsize",
    "-Cllvm-args=--inline-threshold=10",
    "-Cllvm-args=--inlinehint-threshold=50",
    "-Cno-vectorize-loops",
    "-Cno-vectorize-slp",
];

fn has(program: &str) -> bool {
    which::which(program).is_ok()
}

/// Installs system packages where that takes no password; `advice` is for everywhere else.
fn install(what: &str, debian_packages: &str, advice: &str) -> Result<()> {
    let is_root = output(&mut command("id -u"))?.trim() == "0";
    let can_sudo = || command("sudo -n true").output().is_ok_and(|it| it.status.success());
    ensure!(has("apt-get") && (is_root || can_sudo()), "{what} is missing. Install it, then try again:\n  {advice}");
    eprintln!("xtask: {what} is missing; installing it");
    let apt = format!("{}env DEBIAN_FRONTEND=noninteractive apt-get -qq", if is_root { "" } else { "sudo -n " });
    run(&mut command(&format!("{apt} update")))?;
    run(&mut command(&format!("{apt} install -y --no-install-recommends {debian_packages}")))
}

/// The command that installs a package on this system, from its names in Homebrew and elsewhere.
fn advice(in_homebrew: &str, elsewhere: &str) -> String {
    let managers = [
        ("apt-get", "apt-get install"),
        ("dnf", "dnf install"),
        ("pacman", "pacman -S"),
        ("zypper", "zypper install"),
        ("apk", "apk add"),
    ];
    managers
        .iter()
        .find(|(manager, _)| has(manager))
        .map_or(format!("brew install {in_homebrew}"), |(_, it)| format!("sudo {it} {elsewhere}"))
}

/// All that building and running take. Returns the toolchain for the browser side.
pub fn essentials() -> Result<Toolchain> {
    for (program, what, in_homebrew, packages) in
        [("git", "git", "git", "git"), ("npm", "Node.js", "node", "nodejs npm")]
    {
        if !has(program) {
            install(what, packages, &advice(in_homebrew, packages))?;
        }
    }
    if postgres_folders().is_empty() {
        install("Postgres", "postgresql", postgres_install_command())?;
    }
    wasm()
}

fn wasm() -> Result<Toolchain> {
    if let Some(toolchain) = wasm_toolchain::find() {
        return Ok(toolchain);
    }
    eprintln!("xtask: Rust's WASM target is missing; adding it");
    if !succeeds_within(&mut command(&format!("rustup target add {TARGET}")), Duration::from_secs(60)) {
        let manager = ["micromamba", "mamba", "conda"].into_iter().find(|manager| has(manager));
        let manager = manager.with_context(|| {
            format!("the WASM target could not be added. Add it, then try again:\n  rustup target add {TARGET}")
        })?;
        eprintln!("xtask: rustup could not; taking a Rust for the browser side from conda-forge");
        let packages = format!("rust={FALLBACK_VERSION} rust-std-{TARGET}={FALLBACK_VERSION}");
        run(command(&format!("{manager} create --yes --quiet --channel conda-forge {packages} --prefix"))
            .arg(wasm_toolchain::fallback_folder()))?;
    }
    wasm_toolchain::find().context("the WASM target is still missing")
}

/// Returns the binary.
pub fn build_release() -> Result<PathBuf> {
    let mut cargo = command("cargo build --locked --release --package sightline --features same-features");
    build("release", cargo.arg("--config").arg(format!("build.rustflags={SPARING_OPTIMISATION:?}")))?;
    Ok(target_folder().join("release/sightline"))
}

/// Runs a cargo command that builds the server with this profile.
pub fn build(profile: &str, server_side: &mut Command) -> Result<()> {
    // The server's build script would start this late, and leave a core idle while it waited.
    let (mut browser_side, _) = essentials()?.build(&target_folder(), profile);
    // More compilers than cores spoil each other's caches. Each cargo has one job besides these.
    let jobs = jobserver::Client::new(available_parallelism()?.get().saturating_sub(2))?;
    for cargo in [&mut browser_side, server_side] {
        jobs.configure(cargo);
        if cfg!(target_os = "linux") {
            cargo.env("MALLOC_CONF", RUSTC_ALLOCATOR);
        }
    }
    thread::scope(|scope| {
        let browser_built = scope.spawn(|| {
            let status = browser_side.arg("--quiet").current_dir(root()).status().context("cannot run cargo");
            jobs.release_raw()?;
            status
        });
        let server_built = run(server_side.env_remove("SIGHTLINE_SKIP_BUNDLE"));
        let browser_built = browser_built.join().unwrap_or_else(|panic| resume_unwind(panic));
        ensure!(browser_built?.success(), "the browser side did not build");
        server_built
    })
}

/// The tests run the real `go vet`.
pub fn go() -> Result<()> {
    if has("go") { Ok(()) } else { install("Go", "golang-go", &advice("go", "golang")) }
}

pub fn rust_linters() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !command(&format!("cargo {subcommand} --version")).output()?.status.success() {
            run(&mut command(&format!("rustup component add {component}")))?;
        }
    }
    Ok(())
}

/// Playwright and the linters for TypeScript and JavaScript.
pub fn node_packages() -> Result<()> {
    let lock = std::fs::read(root().join("package-lock.json"))?;
    let stamp = root().join("node_modules/.installed-from");
    if std::fs::read(&stamp).ok().as_ref() != Some(&lock) {
        run(&mut command("npm ci --ignore-scripts --no-audit --no-fund"))?;
        std::fs::write(stamp, lock)?;
    }
    Ok(())
}

/// A Python that can make virtual environments.
pub fn python() -> Result<()> {
    if !command("python3 -m ensurepip --version").output().is_ok_and(|it| it.status.success()) {
        install("Python", "python3 python3-venv", &advice("python", "python3 python3-venv"))?;
    }
    Ok(())
}

/// The browser for the tests; `None` stands for Playwright's own.
pub fn browser() -> Result<Option<PathBuf>> {
    let names = [
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ];
    let find = || {
        std::env::var_os("SIGHTLINE_TEST_BROWSER")
            .map(PathBuf::from)
            .or_else(|| names.iter().find_map(|it| which::which(it).ok()))
    };
    if find().is_none()
        && let Err(missing) = install("Chromium", "chromium", &advice("--cask google-chrome", "chromium"))
        && !succeeds_within(&mut command("npx playwright install chromium"), Duration::from_secs(300))
    {
        bail!(missing);
    }
    Ok(find())
}
