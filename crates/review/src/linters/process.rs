//! Runs a program on a throwaway copy of one side of a change.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Component, Path};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use sightline_model::Repository;

use crate::Side;
use crate::change::Change;

const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// Its environment is what the command sets, and none of our secrets. Gives the exit code, standard output and standard error.
pub(super) fn execute(command: &mut Command, folder: &Path, limit: Duration) -> Result<(i32, String, String)> {
    let outputs = [tempfile::tempfile()?, tempfile::tempfile()?];
    let home = tempfile::tempdir()?;
    let kept = ["PATH", "LANG"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let own: Vec<_> =
        command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))).collect();
    command
        .env_clear()
        .envs(kept.map(|(name, value)| (name.into(), value)).chain(own))
        .env("HOME", home.path())
        .env("PYTHONSAFEPATH", "1")
        .current_dir(folder)
        .process_group(0);
    let mut child =
        command.stdin(Stdio::null()).stdout(outputs[0].try_clone()?).stderr(outputs[1].try_clone()?).spawn()?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > limit
            || outputs.iter().any(|it| it.metadata().is_ok_and(|it| it.len() > MAX_OUTPUT_BYTES))
        {
            rustix::process::kill_process_group(
                rustix::process::Pid::from_child(&child),
                rustix::process::Signal::KILL,
            )?;
            child.wait()?;
            bail!("it passed the limit of {} s, or of 64 MiB of output", limit.as_secs());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let [output, errors] = outputs.map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| String::from_utf8_lossy(&bytes).into_owned())
    });
    Ok((child.wait()?.code().context("it was killed")?, output?, errors?))
}

/// Links are written as the plain files that git keeps them as, so none leads out of the copy.
pub(super) fn copy(change: &Change, side: Side, is_wanted: impl Fn(&str) -> bool) -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("review").tempdir()?;
    let edited = change.files.iter().filter(|_| side == Side::New);
    let is_replaced = |path: &str| edited.clone().any(|it| it.old_path() == path);
    let kept = change
        .tree
        .iter()
        .filter(|(path, _)| is_wanted(path) && !is_replaced(path))
        .map(|(path, blob)| (path, change.checkout.blob(blob)));
    let new = edited
        .clone()
        .filter(|it| is_wanted(&it.entry.path))
        .map(|it| (&it.entry.path, it.texts[1].clone().map(String::into_bytes)));
    for (path, bytes) in kept.chain(new).filter_map(|(path, bytes)| Some((Path::new(path), bytes?))) {
        ensure!(
            path.components().all(|it| matches!(it, Component::Normal(_))),
            "the path {} leaves the repository",
            path.display()
        );
        std::fs::create_dir_all(folder.path().join(path.parent().unwrap_or(path)))?;
        std::fs::write(folder.path().join(path), bytes)?;
    }
    Ok(folder)
}
