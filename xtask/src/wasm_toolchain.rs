//! Finds a Rust that can build for the browser. The server's build script includes this file too.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const TARGET: &str = "wasm32-unknown-unknown";
/// The Rust that is taken from conda-forge where rustup cannot add the target.
pub const FALLBACK_VERSION: &str = "1.96.0";

pub enum Toolchain {
    Installed,
    Cached(PathBuf),
}

/// Outside `target/`, so that `cargo clean` does not cost a download.
pub fn cache_folder() -> PathBuf {
    let home = || PathBuf::from(env::var_os("HOME").unwrap_or_default()).join(".cache");
    env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("sightline")
}

pub fn fallback_folder() -> PathBuf {
    cache_folder().join(format!("wasm-toolchain-{FALLBACK_VERSION}"))
}

pub fn find() -> Option<Toolchain> {
    let has_target = |rustc: &Path| {
        let printed = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
        printed.is_ok_and(|it| Path::new(String::from_utf8_lossy(&it.stdout).trim()).is_dir())
    };
    match has_target(Path::new("rustc")) {
        true => Some(Toolchain::Installed),
        false => Some(fallback_folder()).filter(|folder| has_target(&folder.join("bin/rustc"))).map(Toolchain::Cached),
    }
}

impl Toolchain {
    /// The command that builds the browser side for a profile of the server, and the file that it makes.
    /// All profiles but `packaged` share one build.
    pub fn build(&self, target_folder: &Path, server_profile: &str) -> (Command, PathBuf) {
        let profile = if server_profile == "packaged" { "wasm-packaged" } else { "wasm-release" };
        let folder = target_folder.join("browser");
        let mut cargo = self.cargo(&folder);
        cargo.args(["build", "--locked", "--package=sightline-frontend", "--profile", profile, "--target", TARGET]);
        (cargo, folder.join(TARGET).join(profile).join("sightline_frontend.wasm"))
    }

    /// A cargo that inherits nothing about the build that is running it.
    pub fn cargo(&self, target_folder: &Path) -> Command {
        let mut cargo = Command::new("cargo");
        let is_inherited = |name: &str| {
            [
                "AR_",
                "CC_",
                "CXX_",
                "CARGO_TARGET_",
                "CARGO_ENCODED",
                "CARGO_BUILD",
                "CARGO_FEATURE",
                "CARGO_CFG",
                "CARGO_PKG",
                "CARGO_MANIFEST",
                "RUSTC",
                "RUSTFLAGS",
            ]
            .iter()
            .any(|it| name.starts_with(it))
        };
        if let Self::Cached(folder) = self {
            let others = env::var_os("PATH").unwrap_or_default();
            let path = std::iter::once(folder.join("bin")).chain(env::split_paths(&others));
            cargo = Command::new(folder.join("bin/cargo"));
            cargo.env("PATH", env::join_paths(path).unwrap_or_default());
        }
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_inherited)) {
            cargo.env_remove(name);
        }
        cargo.env("CARGO_TARGET_DIR", target_folder);
        cargo
    }
}
