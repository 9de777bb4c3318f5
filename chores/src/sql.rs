//! The store's statements are checked against the schema as it is compiled. So that a build needs no database,
//! Postgres's description of each statement is kept in `crates/store/.sqlx`.

use crate::cluster::{Cluster, USER};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use xtask::process::{command, root, run};
use xtask::programs::postgres_folders;

/// An empty database with every migration applied.
pub struct Schema {
    cluster: Cluster,
    described: TempDir,
    _data: TempDir,
}

fn kept_folder() -> PathBuf {
    root().join("crates/store/.sqlx")
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// Whether a column may be null is sqlx's guess from the plan, which differs between versions of Postgres.
fn descriptions_in(folder: &Path) -> Result<BTreeMap<Option<OsString>, Value>> {
    let read = |file: PathBuf| {
        let mut description: Value = serde_json::from_slice(&fs::read(&file)?)?;
        description["describe"]["nullable"].take();
        Ok((file.file_name().map(OsString::from), description))
    };
    files_in(folder)?.into_iter().map(read).collect()
}

impl Schema {
    pub fn start() -> Result<Self> {
        let data = tempfile::tempdir()?;
        let schema = Self { cluster: Cluster::start(data.path())?, described: tempfile::tempdir()?, _data: data };
        let programs = postgres_folders().into_iter().next().context("Postgres is not installed")?;
        let mut psql = Command::new(programs.join("psql"));
        psql.args(["--quiet", "--no-psqlrc", "--set=ON_ERROR_STOP=1", &schema.url()]);
        for migration in files_in(&root().join("migrations"))? {
            psql.arg("--file").arg(migration);
        }
        run(&mut psql)?;
        Ok(schema)
    }

    fn url(&self) -> String {
        format!(
            "postgres://{USER}@localhost:5432/postgres?sslmode=disable&host={}",
            self.cluster.socket_folder().display()
        )
    }

    /// Runs a cargo command that compiles the store, against this database.
    pub fn describe(&self, cargo: &mut Command) -> Result<()> {
        run(cargo.env("DATABASE_URL", self.url()).env("SQLX_OFFLINE_DIR", self.described.path()))
    }

    pub fn check_kept_descriptions(&self) -> Result<()> {
        let are_current = descriptions_in(self.described.path())? == descriptions_in(&kept_folder())?;
        ensure!(are_current, "crates/store/.sqlx is out of date; run `cargo xtask sql`");
        Ok(())
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        self.cluster.stop();
    }
}

/// `cargo xtask sql`.
pub fn describe_anew() -> Result<()> {
    let schema = Schema::start()?;
    schema.describe(&mut command("cargo check --locked --package sightline-store"))?;
    let kept = kept_folder();
    fs::create_dir_all(&kept)?;
    files_in(&kept)?.iter().try_for_each(fs::remove_file)?;
    for file in files_in(schema.described.path())? {
        fs::copy(&file, kept.join(file.strip_prefix(schema.described.path())?))?;
    }
    Ok(())
}
