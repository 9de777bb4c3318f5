//! Submodules. One that is checked out is read as part of the tree, since it may hold callers.

use crate::Checkout;
use sightline_model::ABSENT_SUBMODULE;
use sightline_model::{Repository, Tree};

/// A larger one is a vendored project, and is left unread.
const MAX_FILES: usize = 10_000;

impl Checkout {
    /// Those that are checked out, by their folder.
    pub(crate) fn submodules(&self) -> &[(String, Checkout)] {
        self.submodules.get_or_init(|| {
            let is_there = self.root().join(".gitmodules").is_file();
            let listing = is_there.then(|| self.git(&["config", "--file", ".gitmodules", "--get-regexp", r"\.path$"]));
            let open = |line: &str| {
                let (_, folder) = line.split_once(".path ")?;
                let inner = Checkout::open(&self.root().join(folder)).ok()?;
                (inner.root() != self.root() && inner.root().starts_with(self.root()))
                    .then(|| (folder.to_owned(), inner))
            };
            listing.flatten().unwrap_or_default().lines().filter_map(open).collect()
        })
    }

    /// Its files at a commit, by their paths in this repository; or else one entry that marks it as unread.
    pub(crate) fn files_of_submodule(&self, folder: &str, commit: &str) -> Tree {
        let inner = self.submodules().iter().find(|(own, _)| own == folder).and_then(|(_, it)| it.tree(commit));
        match inner.filter(|tree| tree.len() <= MAX_FILES) {
            Some(tree) => tree.iter().map(|(path, blob)| (format!("{folder}/{path}"), blob.clone())).collect(),
            None => Tree::from([(format!("{folder}/{ABSENT_SUBMODULE}"), commit.to_owned())]),
        }
    }
}
