//! Whether a definition may be used from a place.

use super::{Resolver, value::Value};
use crate::contract::Visibility;
use crate::facts::{DefId, DefKind};
use crate::project::{DefRef, File};

fn outwards(file: &File, def: DefId) -> impl Iterator<Item = DefId> {
    std::iter::successors(Some(def), |&id| Some(file.facts.def(id).parent)).take_while(|&id| id != DefId::FILE)
}

/// The parts of the path of the module that holds a definition.
fn module_path(file: &File, def: DefId) -> Vec<&str> {
    let inline = outwards(file, def).map(|id| file.facts.def(id)).filter(|def| def.kind == DefKind::Module);
    let inline: Vec<&str> = inline.map(|def| &*def.name).collect();
    file.module_path.split('/').filter(|part| !part.is_empty()).chain(inline.into_iter().rev()).collect()
}

impl Resolver<'_> {
    /// `from` is a definition of the home file.
    pub(super) fn is_hidden(&mut self, target: DefRef, from: DefId) -> bool {
        let owner = self.file(target.file);
        let home = self.home;
        let is_same_package = owner.module_path == home.module_path;
        match self.def(target).contract.as_ref().map_or(Visibility::Public, |it| it.visibility) {
            Visibility::Public => false,
            Visibility::Crate => self.crate_of(owner) != self.crate_of(home),
            Visibility::Module(levels) => {
                let path = module_path(owner, target.def);
                !module_path(home, from).starts_with(&path[..path.len().saturating_sub(levels.into())])
            }
            Visibility::File => owner.id != home.id,
            Visibility::Package => !is_same_package,
            Visibility::PackageAndSubclasses => !is_same_package && !self.is_in_subclass(from, self.parent(target)),
            Visibility::Subclasses => !self.is_in_subclass(from, self.parent(target)),
            Visibility::Class => {
                let is_class = |id: &DefId| owner.facts.def(*id).kind == DefKind::Class;
                let outermost = outwards(owner, target.def).filter(is_class).last();
                owner.id != home.id || !outwards(home, from).any(|id| Some(id) == outermost)
            }
        }
    }

    fn is_in_subclass(&mut self, from: DefId, class: DefRef) -> bool {
        outwards(self.home, from).any(|id| self.upcast(&Value::This(self.at_home(id)), class).is_some())
    }

    fn crate_of(&mut self, file: &File) -> super::Imported {
        (file.language.import)(&mut self.probe(file.id), &file.path, "crate")
    }
}
