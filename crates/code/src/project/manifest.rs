//! What build files say about where modules are, in one shape for every ecosystem.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sightline_model::text::folder_of;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Paths in it are relative to the manifest's own folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// The name by which other code imports the package.
    pub name: Option<String>,
    /// Specifiers, with at most one `*`, and what each stands for.
    pub aliases: Vec<(String, Vec<String>)>,
    /// Folders in which bare specifiers are looked up, or the package's entry files.
    pub roots: Vec<String>,
    /// Other manifests whose settings also hold.
    pub extends: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Manifests {
    by_path: BTreeMap<Arc<str>, Arc<Manifest>>,
    by_name: FxHashMap<String, BTreeSet<Arc<str>>>,
}

impl Manifests {
    /// Returns whether anything changed.
    pub fn set(&mut self, path: &Arc<str>, manifest: Option<&Arc<Manifest>>) -> bool {
        if self.by_path.get(path) == manifest {
            return false;
        }
        if let Some(name) = self.by_path.remove(path).and_then(|old| old.name.clone()) {
            self.by_name.entry(name).or_default().remove(path);
        }
        if let Some(manifest) = manifest {
            self.by_path.insert(path.clone(), manifest.clone());
            if let Some(name) = &manifest.name {
                self.by_name.entry(name.clone()).or_default().insert(path.clone());
            }
        }
        true
    }

    pub fn at(&self, path: &str) -> Option<&Manifest> {
        self.by_path.get(path).map(Arc::as_ref)
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &Manifest)> {
        self.by_path.iter().map(|(path, manifest)| (&**path, &**manifest))
    }

    /// The manifests called `file_name` in the folders above `path`, nearest first, with their folders.
    pub fn above<'a>(&'a self, path: &'a str, file_name: &'a str) -> impl Iterator<Item = (&'a str, &'a Manifest)> {
        folders_above(path).filter_map(move |folder| Some((folder, self.at(&join(folder, file_name)?)?)))
    }

    /// The package of that name nearest to `from`, with its folder.
    pub fn named(&self, name: &str, file_name: &str, from: &str) -> Option<(&str, &Manifest)> {
        let shared = |path: &str| folder_of(path).split('/').zip(from.split('/')).take_while(|(a, b)| a == b).count();
        let paths = self.by_name.get(name)?.iter().filter(|path| path.ends_with(file_name));
        let path = paths.min_by_key(|path| (std::cmp::Reverse(shared(path)), path.len()))?;
        Some((folder_of(path), self.at(path)?))
    }
}

/// From the folder that holds `path` up to the root, which is "".
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// Follows `relative` from `folder`; `None` if that leaves the project.
pub(crate) fn join(folder: &str, relative: &str) -> Option<String> {
    let mut path = String::with_capacity(folder.len() + 1 + relative.len());
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(folder_of(&path).len()),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}
