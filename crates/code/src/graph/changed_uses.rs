//! Finds the files in which a change can have broken something, and compares each with what it was.

use super::{CodeGraph, Symbol};
use crate::content::Content;
use crate::facts::DefKind;
use crate::fit::{Standing, Use, Versions, compare_file, describe_lapse};
use crate::name::Name;
use crate::outline::interface_of;
use crate::project::{DefRef, File, FileId, Invalidated, Project};
use crate::resolve::implementations::{failed_conversions, satisfied_interfaces};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sightline_model::{EdgeKind, UseKind};
use std::collections::BTreeSet;

impl CodeGraph {
    /// Every use of what has changed since the files had these contents, by path and line. `None` is a file that did
    /// not exist. Uses that a person has cut from the graph are included.
    pub fn changed_uses(&self, earlier_contents: Vec<(String, Option<Content>)>) -> Vec<Use> {
        let mut earlier = self.project.clone();
        let mut invalidated = Invalidated::default();
        let mut edited = BTreeSet::new();
        for (path, content) in earlier_contents {
            edited.insert(earlier.id_for(&path));
            earlier.set(&path, content.map(|it| it.0), &mut invalidated);
        }
        let versions = Versions { earlier: &earlier, now: &self.project };
        let mut concerned: BTreeSet<FileId> =
            self.affected_by(&invalidated).into_iter().chain(edited.clone()).collect();
        for &id in &edited {
            concerned.extend(self.users_of_changed_fields(earlier.get(id).map(|it| &**it)));
            concerned.extend(self.importers_by_name(earlier.get(id).map(|it| &**it)));
            concerned.extend(self.implementers_of_changed_demands(earlier.get(id).map(|it| &**it)));
        }
        let files: Vec<&File> = concerned.iter().filter_map(|&id| self.project.get(id)).map(|it| &**it).collect();
        let removed = edited.iter().filter(|&&id| self.project.get(id).is_none()).filter_map(|&id| earlier.get(id));
        let removed: Vec<&File> = removed.map(|it| &**it).collect();
        let compare = |file: &&File| {
            let old = earlier.at(&file.path).or_else(|| moved_from(file, &removed));
            compare_file(versions, file, old)
        };
        let mut uses: Vec<Use> = files.par_iter().flat_map_iter(compare).collect();
        uses.extend(lost_conversions(versions, &files));
        uses.iter_mut().filter(|it| self.is_never_built(it)).for_each(|it| it.standing = Standing::Unknown);
        uses.sort_by(|a, b| (&a.owner.path, a.line).cmp(&(&b.owner.path, b.line)));
        uses.dedup();
        uses
    }

    /// An import that is passed on, or never used, is not looked up while the graph is built.
    fn importers_by_name(&self, old: Option<&File>) -> Vec<FileId> {
        let Some((old, file)) = old.and_then(|old| Some((old, self.file(&old.path)?))) else { return Vec::new() };
        if interface_of(&old.facts) == interface_of(&file.file.facts) {
            return Vec::new();
        }
        let importers = file.incoming().into_iter().filter(|it| it.kind == EdgeKind::DependsOn).map(|it| it.other.file);
        importers.filter(|it| !it.facts.imported_names.is_empty()).map(|it| it.id).collect()
    }

    /// A type looks up the methods that it has, and not those that it lacks, so a new one does not lead to it.
    fn implementers_of_changed_demands(&self, old: Option<&File>) -> Vec<FileId> {
        let Some((old, file)) = old.and_then(|old| Some((old, self.file(&old.path)?))) else { return Vec::new() };
        let demands = |file: &File| -> Vec<Name> {
            let abstracts = file.facts.defs.iter().filter(|def| def.contract.as_ref().is_some_and(|it| it.is_abstract));
            abstracts.map(|def| Name::of(&def.qualified_name)).collect()
        };
        if demands(old) == demands(file.file) {
            return Vec::new();
        }
        let mut pending: Vec<Symbol<'_>> = file.contents().collect();
        let mut implementers: FxHashSet<Symbol<'_>> = FxHashSet::default();
        while let Some(symbol) = pending.pop() {
            let links = symbol.incoming().into_iter().filter(|it| it.kind == EdgeKind::Implements);
            pending.extend(links.map(|it| it.other).filter(|&it| implementers.insert(it)));
        }
        implementers.into_iter().map(|it| it.file.id).collect()
    }

    /// A caller passes an object to a function without ever looking up the object's type, so it has to be found
    /// through the functions of the files that can name that type.
    fn users_of_changed_fields(&self, old: Option<&File>) -> Vec<FileId> {
        let Some((old, file)) = old.and_then(|old| Some((old, self.file(&old.path)?))) else { return Vec::new() };
        let fields = |file: &'_ File| {
            let classes = file.facts.defs.iter().filter(|it| it.kind == DefKind::Class);
            classes.filter_map(|it| it.contract.as_ref()?.parameters.clone()).collect::<Vec<_>>()
        };
        if old.language.family != "typescript" || fields(old) == fields(file.file) {
            return Vec::new();
        }
        let importers = file.incoming().into_iter().filter(|it| it.kind == EdgeKind::DependsOn).map(|it| it.other);
        let functions = importers.chain([file]).flat_map(|file| file.contents());
        functions.flat_map(|it| it.incoming()).map(|link| link.other.file.id).collect()
    }

    /// Python objects to a missing method when the class is built, and not where it is declared.
    fn is_never_built(&self, it: &Use) -> bool {
        let class = self.find(&it.owner.path, it.owner.kind, &it.owner.qualified_name, it.owner.overload);
        it.kind == UseKind::Implementation
            && class.filter(|it| it.file.language.family == "python").is_some_and(|class| {
                let constructors = class.contents().filter(|it| it.name() == "__init__");
                !constructors.chain([class]).flat_map(|it| it.incoming()).any(|it| it.kind == EdgeKind::Calls)
            })
    }
}

/// The removed file that defined most of what a new one does.
fn moved_from<'a>(file: &File, removed: &[&'a File]) -> Option<&'a File> {
    let keys: FxHashSet<_> = file.facts.defs.iter().skip(1).map(|def| def.key).collect();
    let shared = |old: &File| old.facts.defs.iter().filter(|def| keys.contains(&def.key)).count();
    removed.iter().copied().max_by_key(|old| shared(old)).filter(|old| shared(old) * 2 > keys.len())
}

/// In Go a type that stops satisfying an interface breaks only the places that use it as one.
fn lost_conversions(versions: Versions<'_>, concerned: &[&File]) -> Vec<Use> {
    let Versions { earlier, now } = versions;
    let names = |project: &Project, (class, interface): (DefRef, DefRef)| {
        [class, interface]
            .map(|it| (project.file(it.file).module_path.clone(), project.file(it.file).facts.def(it.def).key))
    };
    let pairs = |project: &Project| -> FxHashSet<_> {
        let files = concerned.iter().filter(|it| it.language.rules.structural_interfaces);
        let pairs = files.filter_map(|it| project.at(&it.path)).flat_map(|it| satisfied_interfaces(project, it));
        pairs.map(|pair| names(project, pair)).collect()
    };
    let lost = &pairs(earlier) - &pairs(now);
    let files: Vec<&File> =
        now.files().filter(|it| !lost.is_empty() && it.language.rules.structural_interfaces).collect();
    let in_file = |file: &&File| {
        let lapses = failed_conversions(now, file).into_iter();
        let lapses = lapses.filter(|it| lost.contains(&names(now, (it.class, it.interface))));
        lapses.map(|it| describe_lapse(now, file, &it)).collect::<Vec<_>>()
    };
    files.par_iter().flat_map_iter(in_file).collect()
}
