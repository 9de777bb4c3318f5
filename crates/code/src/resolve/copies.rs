//! A declaration that several parts of a repository each have a copy of, as vendored code and examples do.

use super::Resolver;
use crate::project::{DefRef, FileId};
use std::cmp::Reverse;

impl Resolver<'_> {
    /// Least for the file whose folders are most like those of the home file.
    pub(super) fn distance_to(&self, file: FileId) -> Reverse<usize> {
        let folders = self.file(file).path.split('/').zip(self.home.path.split('/'));
        Reverse(folders.take_while(|(theirs, own)| theirs == own).count())
    }

    fn are_copies(&self, one: DefRef, other: DefRef) -> bool {
        let first = self.file(one.file);
        let second = self.file(other.file);
        self.def(one).key == self.def(other).key
            && first.area != second.area
            && first.module_path == second.module_path
            && self.def(one).signature == self.def(other).signature
    }

    /// Leaves out each one that has a nearer copy.
    pub(super) fn without_copies(&self, defs: &[DefRef]) -> Vec<DefRef> {
        let mut kept: Vec<DefRef> = Vec::new();
        for &def in defs {
            match kept.iter_mut().find(|known| self.are_copies(**known, def)) {
                Some(known) if self.distance_to(def.file) < self.distance_to(known.file) => *known = def,
                Some(_) => {}
                None => kept.push(def),
            }
        }
        kept
    }
}
