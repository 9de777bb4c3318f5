//! Finds the files in which a change can have broken something, and compares each with what it was.

use super::{CodeGraph, Symbol, has_same_interface, is_read_alike};
use crate::content::Content;
use crate::facts::DefKind;
use crate::fit::{Standing, Use, Versions, compare_file, describe_lapse};
use crate::name::Name;
use crate::outline::interface_of;
use crate::project::{DefRef, File, FileId, Invalidated, Project};
use crate::resolve::implementations::{failed_conversions, satisfied_interfaces};
use crate::resolve::uses::{FileUses, lapses, uses};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sightline_model::{EdgeKind, SymbolKind, UseKind};
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A project as it once was, and the uses of what has changed since.
pub struct Comparison {
    earlier: Project,
    /// The files that it had, and that are gone.
    removed: Vec<FileId>,
    interest: Interest,
    /// The files that then reached nothing of interest.
    bystanders: FxHashSet<FileId>,
    uses: BTreeMap<FileId, Vec<Use>>,
    lost_conversions: Vec<Use>,
}

/// Which uses a comparison is to find.
#[derive(Clone, PartialEq)]
pub enum Interest {
    All,
    /// Those that once led into the files at these paths.
    Into(BTreeSet<String>),
}

impl Interest {
    fn covers(&self, item: &Use) -> bool {
        match self {
            Self::All => true,
            Self::Into(paths) => item.was.as_ref().is_some_and(|was| paths.contains(&was.path)),
        }
    }

    fn is_reached_by(&self, uses: &FileUses, project: &Project) -> bool {
        match self {
            Self::All => true,
            Self::Into(paths) => uses.targets().any(|it| paths.contains(&*project.file(it.file).path)),
        }
    }
}

impl Comparison {
    pub fn interest(&self) -> &Interest {
        &self.interest
    }

    /// Finds anew the uses in these files.
    fn look_at(&mut self, now: &Project, files: &[&File]) {
        let versions = Versions { earlier: &self.earlier, now };
        let removed: Vec<&File> = self.removed.iter().filter_map(|&id| self.earlier.get(id)).map(|it| &**it).collect();
        let compare = |file: &&File| {
            let old = self.earlier.at(&file.path).or_else(|| moved_from(file, &removed));
            let old = LazyCell::new(|| old.map(|old| (old, uses(&self.earlier, None, old))));
            let is_bystander = self.bystanders.contains(&file.id)
                || old.as_ref().is_some_and(|(_, uses)| !self.interest.is_reached_by(uses, &self.earlier));
            // A class need not name the interface that it fails to implement.
            let may_have_uses = !is_bystander || !lapses(now, file).is_empty();
            let mut uses = if may_have_uses { compare_file(versions, file, old.as_ref()) } else { Vec::new() };
            uses.retain(|it| self.interest.covers(it));
            (file.id, is_bystander, uses)
        };
        for (id, is_bystander, uses) in files.par_iter().map(compare).collect::<Vec<_>>() {
            self.bystanders.extend(is_bystander.then_some(id));
            self.uses.insert(id, uses);
        }
    }

    /// Those with a use that leads or led into a file, or that may have lost its target to it.
    fn files_resting_on(&self, file: &File) -> Vec<FileId> {
        let versions = [file].into_iter().chain(self.earlier.at(&file.path));
        let names: FxHashSet<&str> = versions.flat_map(|it| &it.facts.defs).map(|def| &*def.name).collect();
        let rests_on_it = |item: &Use| {
            let may_have_moved = item.target.is_none()
                && (item.was.is_none() || item.standing != Standing::Unknown || names.contains(item.name.as_str()));
            may_have_moved || item.was.iter().chain(&item.target).any(|end| *end.path == *file.path)
        };
        self.uses.iter().filter(|(_, uses)| uses.iter().any(rests_on_it)).map(|(&id, _)| id).collect()
    }
}

impl CodeGraph {
    /// Finds every use of what has changed since the files had these contents. `None` is a file that did not exist.
    /// Uses that a person has cut from the graph are included.
    pub fn compare(&self, earlier_contents: Vec<(String, Option<Content>)>, interest: Interest) -> Comparison {
        let mut earlier = self.project.clone();
        let mut invalidated = Invalidated::default();
        let edited: BTreeSet<FileId> = earlier_contents.iter().map(|(path, _)| earlier.id_for(path)).collect();
        earlier.set(earlier_contents, &mut invalidated);
        let versions = Versions { earlier: &earlier, now: &self.project };
        let mut concerned: BTreeSet<FileId> =
            self.affected_by(&invalidated).into_iter().chain(edited.clone()).collect();
        for &id in &edited {
            concerned.extend(self.concerned_beyond_lookups(earlier.get(id).map(|it| &**it)));
        }
        let files: Vec<&File> = concerned.iter().filter_map(|&id| self.project.get(id)).map(|it| &**it).collect();
        let removed: Vec<FileId> = edited.into_iter().filter(|&id| self.project.get(id).is_none()).collect();
        let lost_conversions = lost_conversions(versions, &files);
        let mut comparison = Comparison {
            earlier,
            removed,
            interest,
            bystanders: FxHashSet::default(),
            uses: BTreeMap::new(),
            lost_conversions,
        };
        comparison.look_at(&self.project, &files);
        comparison
    }

    /// Brings a comparison up to date after updates that left the layout alone. `earlier_contents` has the files that
    /// it is to take as edited, and did not yet. `None` if the whole comparison has to be made again.
    pub fn compare_again(
        &self,
        mut comparison: Comparison,
        earlier_contents: Vec<(String, Content)>,
        resolved: &FxHashSet<Arc<str>>,
        new_interfaces: &FxHashSet<Arc<str>>,
    ) -> Option<Comparison> {
        let mut due: BTreeSet<FileId> = resolved.iter().filter_map(|path| Some(self.project.at(path)?.id)).collect();
        for (path, content) in earlier_contents {
            let id = self.project.at(&path)?.id;
            let assumed = comparison.earlier.get(id)?.clone();
            let mut invalidated = Invalidated::default();
            comparison.earlier.set(vec![(path.clone(), Some(content))], &mut invalidated);
            let old = comparison.earlier.at(&path)?;
            if !invalidated.is_empty() || !is_read_alike(&assumed, old) || !has_same_interface(&assumed, old) {
                return None;
            }
            comparison.bystanders.remove(&id);
            due.insert(id);
        }
        if !due.is_empty() {
            let typed = comparison.uses.iter().filter(|(_, uses)| uses.iter().any(|it| it.rests_on_declarations));
            due.extend(typed.map(|(&id, _)| id));
        }
        for path in new_interfaces {
            // Which types satisfy which interfaces is worked out for all files at once.
            let file = self.project.at(path).filter(|file| !file.language.rules.structural_interfaces)?;
            due.extend(self.concerned_beyond_lookups(comparison.earlier.at(path)));
            due.extend(comparison.files_resting_on(file));
        }
        let files: Vec<&File> = due.iter().filter_map(|&id| self.project.get(id)).map(|it| &**it).collect();
        let may_lose_conversions = |file: &&File| self.may_have_lost_conversions(&comparison.earlier, file);
        if !comparison.lost_conversions.is_empty() || files.iter().any(may_lose_conversions) {
            return None;
        }
        comparison.look_at(&self.project, &files);
        Some(comparison)
    }

    /// The files that a change to this one can break, although they look up nothing that has changed.
    fn concerned_beyond_lookups(&self, old: Option<&File>) -> Vec<FileId> {
        [self.users_of_changed_fields(old), self.importers_by_name(old), self.implementers_of_changed_demands(old)]
            .concat()
    }

    /// A new body can hand a value to an interface that its type satisfied earlier.
    fn may_have_lost_conversions(&self, earlier: &Project, file: &File) -> bool {
        let has_lapses = |project: &Project| {
            project.at(&file.path).is_some_and(|file| !failed_conversions(project, file).is_empty())
        };
        file.language.rules.structural_interfaces && (has_lapses(&self.project) || has_lapses(earlier))
    }

    /// By path and line.
    pub fn uses_in(&self, comparison: &Comparison) -> Vec<Use> {
        let mut uses: Vec<Use> =
            comparison.uses.values().flatten().chain(&comparison.lost_conversions).cloned().collect();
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
            && it.owner.kind == SymbolKind::Class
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
