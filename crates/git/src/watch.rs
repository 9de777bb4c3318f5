//! Hears which files of a checkout change, without watching what it ignores.

use crate::Checkout;
use notify::{RecursiveMode, Watcher};
use sightline_model::Repository;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const MAX_FOLDERS: usize = 20_000;

/// Calls `handle` with the paths of each change; with none if changes may have been missed.
pub fn on_change(mut handle: impl FnMut(Vec<PathBuf>) + Send + 'static) -> notify::Result<notify::RecommendedWatcher> {
    notify::recommended_watcher(move |event: notify::Result<notify::Event>| match event {
        // Reading a file is an event too, on some systems, and would make a reader wake itself.
        Ok(event) if event.kind.is_access() => {}
        Ok(event) if !event.need_rescan() => handle(event.paths),
        _ => handle(Vec::new()),
    })
}

/// Dropping it ends the watching.
pub struct Watch {
    watcher: notify::RecommendedWatcher,
    /// False if the system had too few watches to give.
    pub is_whole: bool,
}

impl Watch {
    pub fn start(root: &Path, handle: impl FnMut(Vec<PathBuf>) + Send + 'static) -> notify::Result<Self> {
        let mut watch = Self { watcher: on_change(handle)?, is_whole: true };
        match cfg!(target_os = "linux") {
            true => _ = watch.descend(root),
            false => watch.watcher.watch(root, RecursiveMode::Recursive)?,
        }
        Ok(watch)
    }

    /// One more folder, without those inside it.
    pub fn add(&mut self, folder: &Path) -> bool {
        self.watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
    }

    /// Linux watches folder by folder and has few watches to give, so ignored folders get none. Returns the files.
    fn descend(&mut self, folder: &Path) -> Vec<PathBuf> {
        let is_own = |it: &ignore::DirEntry| {
            !crate::folder::NEVER_ENTERED.iter().any(|name| it.file_name() == *name) && !it.path().join(".git").exists()
        };
        let entries = ignore::WalkBuilder::new(folder)
            .hidden(false)
            .ignore(false)
            .git_global(false)
            .require_git(false)
            .filter_entry(is_own)
            .build();
        let (folders, files): (Vec<_>, Vec<_>) =
            entries.flatten().partition(|it| it.file_type().is_some_and(|it| it.is_dir()));
        let is_watched = !cfg!(target_os = "linux")
            || folders.len() <= MAX_FOLDERS && folders.iter().all(|it| self.add(it.path()) || !it.path().exists());
        self.is_whole &= is_watched;
        files.into_iter().map(ignore::DirEntry::into_path).collect()
    }

    /// Those of the changed paths that are the repository's own, with the files of new folders, which are watched from now on.
    pub fn own_paths(&mut self, checkout: &Checkout, changed: &BTreeSet<PathBuf>) -> Vec<String> {
        let root = checkout.root();
        let relative = |path: &PathBuf| {
            let within = path.strip_prefix(root).ok()?.to_str()?;
            let is_foreign = within.split('/').any(|part| crate::folder::NEVER_ENTERED.contains(&part));
            let is_in_other_worktree =
                || path.ancestors().take_while(|it| *it != root).any(|it| it.join(".git").exists());
            (!within.is_empty() && !is_foreign && !is_in_other_worktree()).then(|| within.to_owned())
        };
        let kept = |mut paths: Vec<String>| {
            if !paths.is_empty() {
                let ignored: BTreeSet<String> =
                    checkout.ignored(&paths.iter().map(String::as_str).collect::<Vec<_>>()).into_iter().collect();
                paths.retain(|path| !ignored.contains(path));
            }
            paths
        };
        let is_folder = |path: &String| root.join(path).symlink_metadata().is_ok_and(|it| it.is_dir());
        let (folders, files): (Vec<String>, Vec<String>) =
            kept(changed.iter().filter_map(relative).collect()).into_iter().partition(is_folder);
        let inside: Vec<PathBuf> = folders.iter().flat_map(|folder| self.descend(&root.join(folder))).collect();
        [files, kept(inside.iter().filter_map(relative).collect())].concat()
    }
}
