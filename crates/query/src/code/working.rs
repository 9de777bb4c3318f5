//! The code graph of a checkout as its files are now.

use crate::{Code, Error, Reader, Remarks, Result};
use parking_lot::Mutex;
use rayon::prelude::*;
use sightline_code::{CodeGraph, Content, Role};
use sightline_git::{Checkout, Limits, Watch, list_files};
use sightline_model::{MAX_SCANNED_BYTES, RepositoryId, Tree, blob_id};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// A question waits this long for a first build, and is then told that it goes on.
const PATIENCE: Duration = Duration::from_secs(25);

const FOLDER_BYTES: usize = 1 << 10;

pub(crate) type Slot = Arc<tokio::sync::Mutex<Option<Working>>>;

pub(crate) struct Working {
    checkout: Checkout,
    watch: Watch,
    changes: mpsc::Receiver<Vec<PathBuf>>,
    /// Events come in order, so once a write here is heard of, all earlier changes have been.
    marker: tempfile::TempDir,
    /// For a thread to read a blob from the disk by.
    paths: Arc<Mutex<std::collections::HashMap<String, PathBuf>>>,
    code: Arc<Code>,
    /// With people's relations laid over it, and which those were.
    corrected: Option<(String, Arc<Code>)>,
}

fn text_of(file: &Path) -> Option<String> {
    let is_readable = file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SCANNED_BYTES);
    super::redacted_text(&std::fs::read(is_readable.then_some(file)?).ok()?)
}

impl Working {
    fn start(checkout: Checkout, repository: &RepositoryId) -> Result<Self> {
        let invalid = |error: &dyn std::fmt::Display| Error::Invalid(format!("{}: {error}", checkout.root().display()));
        let (sender, changes) = mpsc::channel();
        let marker = tempfile::tempdir().map_err(|error| invalid(&error))?;
        // Listed first, so that a folder beyond the limits is refused before it is watched.
        Self::files(&checkout)?;
        let mut watch =
            Watch::start(checkout.root(), move |paths| _ = sender.send(paths)).map_err(|error| invalid(&error))?;
        watch.is_whole &= watch.add(marker.path());
        let paths: Arc<Mutex<std::collections::HashMap<String, PathBuf>>> = Arc::default();
        let known = paths.clone();
        let read = move |blob: &str| text_of(&known.lock().get(blob).cloned()?);
        let code = Arc::new(Code::new(repository, CodeGraph::default(), Arc::default(), Arc::new(read)));
        let mut working = Self { checkout, watch, changes, marker, paths, code, corrected: None };
        working.update(Self::files(&working.checkout)?);
        Ok(working)
    }

    fn files(checkout: &Checkout) -> Result<BTreeSet<String>> {
        let files = Limits::from_environment().and_then(|limits| list_files(checkout.root(), limits, Role::is_read));
        Ok(files.map_err(|error| Error::Invalid(error.to_string()))?.into_iter().map(|(path, _)| path).collect())
    }

    fn catch_up(&mut self) -> Result<()> {
        let name = format!("{}", jiff::Timestamp::now().as_nanosecond());
        let marker = self.marker.path().join(&name);
        let mut changed = BTreeSet::new();
        let mut is_sure = false;
        if self.watch.is_whole && std::fs::create_dir(&marker).and_then(|()| std::fs::remove_dir(&marker)).is_ok() {
            while let Some(paths) =
                self.changes.recv_timeout(Duration::from_secs(1)).ok().filter(|paths| !paths.is_empty())
            {
                is_sure = paths.iter().any(|path| path.ends_with(&name));
                changed.extend(paths);
                if is_sure {
                    break;
                }
            }
        }
        // A plain folder's ignore rules can be applied to all of it alone.
        let is_simple = is_sure
            && changed.iter().all(|it| {
                !it.ends_with(".gitignore") && (self.checkout.is_git() || !it.starts_with(self.checkout.root()))
            });
        let mut paths: BTreeSet<String> = self.watch.own_paths(&self.checkout, &changed).into_iter().collect();
        if is_simple {
            // A folder that is moved away is one event.
            let inside = |folder: &String| {
                self.code
                    .tree
                    .range(format!("{folder}/")..format!("{folder}0"))
                    .map(|(path, _)| path.clone())
                    .collect::<Vec<_>>()
            };
            paths.extend(paths.iter().flat_map(inside).collect::<Vec<_>>());
            self.update(paths);
            return Ok(());
        }
        let listed = Self::files(&self.checkout)?;
        let gone: Vec<String> = self.code.tree.keys().filter(|path| !listed.contains(*path)).cloned().collect();
        self.apply(gone.into_iter().map(|path| (path, None)).collect());
        self.update(listed);
        Ok(())
    }

    fn update(&mut self, paths: BTreeSet<String>) {
        let root = self.checkout.root();
        let tree = &self.code.tree;
        let look = |path: String| {
            let file = root.join(&path);
            let known = tree.get(&path);
            if !file.symlink_metadata().is_ok_and(|it| it.is_file()) {
                return known.map(|_| (path, None));
            }
            let text = (Role::of(&path) != Role::Other).then(|| text_of(&file));
            let blob = blob_id(text.as_ref().and_then(Option::as_deref).unwrap_or(&path).as_bytes());
            let content = || {
                text.map_or_else(Content::other, |text| {
                    text.map_or_else(
                        || Content::unread_at(&path, "binary, or too large"),
                        |text| Content::from_text(&path, &text),
                    )
                })
            };
            (known != Some(&blob)).then(content).map(|content| (path, Some((blob, content))))
        };
        self.apply(paths.into_par_iter().filter_map(look).collect());
    }

    fn apply(&mut self, changes: Vec<(String, Option<(String, Content)>)>) {
        if changes.is_empty() {
            return;
        }
        let mut tree = Tree::clone(&self.code.tree);
        let mut graph = self.code.graph.clone();
        for (path, now) in &changes {
            let Some((blob, _)) = now else {
                _ = tree.remove(path);
                continue;
            };
            tree.insert(path.clone(), blob.clone());
        }
        *self.paths.lock() = tree.iter().map(|(path, blob)| (blob.clone(), self.checkout.root().join(path))).collect();
        graph.update(changes.into_iter().map(|(path, now)| (path, now.map(|(_, content)| content))).collect());
        self.code = Arc::new(self.code.with(graph, tree));
        self.corrected = None;
    }

    fn corrected(&mut self, remarks: &Remarks) -> Arc<Code> {
        match (remarks.relations_key(), &self.corrected) {
            (key, _) if key.is_empty() => self.code.clone(),
            (key, Some((known, code))) if key == *known => code.clone(),
            (key, _) => self
                .corrected
                .insert((
                    key,
                    Arc::new(self.code.with(self.code.graph.clone(), Tree::clone(&self.code.tree)).corrected(remarks)),
                ))
                .1
                .clone(),
        }
    }
}

impl Reader {
    /// The folder of the checkout that holds a folder, and its repository's id.
    pub async fn checkout_at(&self, folder: &str) -> Result<(PathBuf, RepositoryId)> {
        if self.access().is_team {
            return Err(Error::Invalid("a team's server opens no folder; name the repository instead".into()));
        } else if let Some(known) = self.codes.folders.get(&folder.to_owned()).filter(|(_, id)| self.store.allows(id)) {
            return Ok(known);
        }
        let named = PathBuf::from(folder);
        let (root, key) = crate::blocking(move || open(&named).map(|it| (it.root().to_owned(), it.identity()))).await?;
        let found = (root, self.sessions.repository_id(key).await?);
        self.codes.folders.put(folder.into(), found.clone(), FOLDER_BYTES);
        Ok(found)
    }

    pub(crate) async fn working_code(
        &self,
        root: &Path,
        repository: &RepositoryId,
        remarks: Arc<Remarks>,
    ) -> Result<Arc<Code>> {
        let indexing = Error::Unanalysable(format!("{} is still being indexed; ask again in a moment", root.display()));
        let root = root.to_owned();
        let repository = repository.clone();
        let codes = self.codes.clone();
        let slot = codes.working.get(&root).unwrap_or_else(|| {
            let slot = Slot::default();
            codes.working.put(root.clone(), slot.clone(), FOLDER_BYTES);
            slot
        });
        let work = async move {
            let mut held = slot.clone().lock_owned().await;
            crate::blocking(move || {
                let working = match &mut *held {
                    Some(working) => working.catch_up().map(|()| working)?,
                    empty => {
                        let working = empty.insert(Working::start(open(&root)?, &repository)?);
                        codes.working.put(root, slot, sightline_sessions::graph_bytes(&working.code.tree));
                        working
                    }
                };
                Ok(working.corrected(&remarks))
            })
            .await
        };
        tokio::time::timeout(PATIENCE, work).await.unwrap_or(Err(indexing))
    }
}

fn open(folder: &Path) -> Result<Checkout> {
    Checkout::open(folder).map_err(|error| Error::Invalid(error.to_string()))
}
