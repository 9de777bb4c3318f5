//! The Python environment of the tests, and the checks of everything that is written in Python.

use anyhow::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use xtask::process::{command, root, run};
use xtask::{setup, wasm_toolchain};

/// What these depend on is pinned in `CONSTRAINTS`; a new package works before it is listed there.
const PACKAGES: &[&str] = &[
    "autogen-agentchat==0.7.5",
    "autogen-ext==0.7.5",
    "crewai==1.15.44",
    "cryptography==51.0.1",
    "hatchling==1.33.0",
    "langchain==1.7.1",
    "langgraph==1.3.6",
    "libclang==18.1.1",
    "mcp==1.30.0",
    "mypy==2.5.0",
    "openinference-instrumentation-langchain==0.1.90",
    "opentelemetry-exporter-otlp-proto-http==1.46.1",
    "opentelemetry-sdk==1.46.1",
    "pylint==4.2.1",
    "pytest==9.2.0",
    "rstr==3.2.2",
    "ruff==0.17.8",
    "tree-sitter==0.27.0",
    "tree-sitter-go==0.25.0",
    "tree-sitter-java==0.23.5",
    "tree-sitter-python==0.25.0",
    "tree-sitter-rust==0.24.2",
    "tree-sitter-typescript==0.23.2",
];
const CONSTRAINTS: &str = "chores/python-constraints.txt";
const INSTALLER: &str = "uv==0.13.15";
/// The versions that all of the packages support.
const INTERPRETER: &str = ">=3.11,<3.14";

/// The packages whose types are checked.
const TYPED: &[&str] = &[
    "sdk/python/src/sightline",
    "sdk/python/hatch_build.py",
    "agents",
    "bench",
    "server/src/demo/shop/shop", // The repository that the demo works on.
];
/// The folders of pytest files. Each has the fixtures of `end2end/python/running_server.py`.
const TESTS: &[&str] = &[
    "sdk/python/tests",
    "end2end/python", // The server, through other projects' clients.
];

pub struct Python {
    programs: PathBuf,
}

impl Python {
    /// Installs the packages, unless the cached environment has them.
    pub fn set_up() -> Result<Self> {
        let folder = wasm_toolchain::cache_folder().join("python");
        let python = Self { programs: folder.join("bin") };
        let wanted = PACKAGES.join("\n") + &std::fs::read_to_string(root().join(CONSTRAINTS))?;
        let stamp = folder.join("installed");
        // The interpreter is a link, which an upgrade of the system can break.
        if !python.programs.join("python").exists() || std::fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
            let uv = installer()?;
            run(Command::new(&uv).args(["venv", "--quiet", "--clear", "--python", INTERPRETER]).arg(&folder))?;
            run(Command::new(&uv)
                .args(["pip", "install", "--quiet", "--constraint", CONSTRAINTS, "--python"])
                .arg(&folder)
                .args(PACKAGES)
                .current_dir(root()))?;
            std::fs::write(stamp, wanted)?;
        }
        Ok(python)
    }

    /// A `PATH` on which the environment's programs come first.
    pub fn path(&self) -> Result<OsString> {
        path_with(&self.programs)
    }

    pub fn command(&self, line: &str) -> Result<Command> {
        let mut command = command(line);
        command.env("PATH", self.path()?);
        Ok(command)
    }

    pub fn lint(&self) -> Result<()> {
        run(&mut self.command("ruff check --no-cache")?)?;
        TYPED.iter().try_for_each(|package| {
            let cache = self.programs.with_file_name("mypy-cache");
            run(self.command("mypy --strict --ignore-missing-imports --cache-dir")?.arg(cache).arg(package))
        })
    }

    /// One run for each folder, so that their modules' names cannot clash.
    pub fn test_runs(&self, server: &Path) -> Result<Vec<Command>> {
        let test_run = |folder: &&str| {
            let mut pytest = self.command("pytest --quiet")?;
            pytest.arg(folder).env("SIGHTLINE_BINARY", server);
            Ok(pytest)
        };
        TESTS.iter().map(test_run).collect()
    }
}

pub fn path_with(programs: &Path) -> Result<OsString> {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths(std::iter::once(programs.to_owned()).chain(std::env::split_paths(&inherited)))?)
}

/// Installs programs from PyPI into an environment of their own, and gives their folder.
pub fn tools(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = wasm_toolchain::cache_folder().join(name);
    let stamp = folder.join("installed");
    let wanted = packages.join("\n");
    if !folder.join("bin/python").exists() || std::fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        setup::python()?;
        run(command("python3 -m venv --clear").arg(&folder))?;
        run(Command::new(folder.join("bin/pip")).args(["install", "--quiet"]).args(packages))?;
        std::fs::write(stamp, wanted)?;
    }
    Ok(folder.join("bin"))
}

/// uv, which is many times quicker than pip for this many packages.
pub fn installer() -> Result<PathBuf> {
    Ok(tools("uv", &[INSTALLER])?.join("uv"))
}
