//! The uses in one file, before and after a change.

use super::calls::Call;
use super::{Definition, Fault, Standing, Use};
use crate::contract::Contract;
use crate::facts::{Def, DefId, Expr, Flags, Site};
use crate::name::Name;
use crate::project::{DefRef, File, Project};
use crate::resolve::implementations::Lapse;
use crate::resolve::uses::{Absence, FileUses, Outcome, Reached, uses};
use rustc_hash::FxHashMap;
use sightline_model::UseKind;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(crate) struct Versions<'a> {
    pub earlier: &'a Project,
    pub now: &'a Project,
}

fn def_in(project: &Project, def: DefRef) -> &Def {
    project.file(def.file).facts.def(def.def)
}

fn definition(project: &Project, def: DefRef) -> Definition {
    let file = project.file(def.file);
    let id = file.facts.enclosing_symbol(def.def);
    let def = file.facts.def(id);
    let qualified_name = if id == DefId::FILE { &*file.path } else { &*def.qualified_name };
    Definition {
        path: file.path.to_string(),
        kind: def.kind.label(),
        qualified_name: qualified_name.into(),
        overload: def.overload,
    }
}

/// The `Cart` of `Cart::new()`.
fn qualifier(file: &File, site: &Site) -> Option<Name> {
    let Expr::Call { callee, .. } = file.facts.expr(site.expr) else { return None };
    let Expr::Member { of, .. } = file.facts.expr(callee) else { return None };
    if let Expr::Free { name, .. } = file.facts.expr(of) { Some(name) } else { None }
}

/// `earlier` is what the file was, under this name or another, with its uses.
pub(crate) fn compare_file(versions: Versions<'_>, file: &File, earlier: Option<&(&File, FileUses)>) -> Vec<Use> {
    let now = uses(versions.now, Some(versions.earlier), file);
    let comparison = Comparison { versions, file, earlier: earlier.map(|(old, uses)| (*old, uses)) };
    let counterparts = comparison.counterparts();
    let sites = file.facts.sites.iter().zip(&now.sites).zip(counterparts);
    let mut found: Vec<Use> = sites.filter_map(|((site, outcome), old)| comparison.site(site, outcome, old)).collect();
    found.extend(now.imports.iter().enumerate().filter_map(|(at, outcome)| comparison.import(at, outcome)));
    found.extend(now.lapses.iter().filter_map(|lapse| comparison.lapse(lapse)));
    if file.facts.first_error.is_some() {
        found.iter_mut().for_each(|it| it.standing = Standing::Unknown);
    }
    found
}

pub(crate) fn describe_lapse(project: &Project, file: &File, lapse: &Lapse) -> Use {
    let name = |def| def_in(project, def).name.to_string();
    let parses = [lapse.class, lapse.interface].iter().all(|it| project.file(it.file).facts.first_error.is_none());
    let fault = Fault::NotImplemented {
        class: name(lapse.class),
        interface: name(lapse.interface),
        method: name(lapse.method),
    };
    Use {
        kind: UseKind::Implementation,
        owner: definition(project, DefRef { file: file.id, def: lapse.owner }),
        line: lapse.line,
        name: name(lapse.method),
        was: Some(definition(project, lapse.interface)),
        target: Some(definition(project, lapse.method)),
        standing: if parses && file.facts.first_error.is_none() { Standing::Broken(fault) } else { Standing::Unknown },
        rests_on_declarations: false,
    }
}

struct Comparison<'a> {
    versions: Versions<'a>,
    file: &'a File,
    earlier: Option<(&'a File, &'a FileUses)>,
}

impl Comparison<'_> {
    /// For each site, the one that it was: in an edited file, that of the same name, symbol and order.
    fn counterparts(&self) -> Vec<Option<usize>> {
        let sites = &self.file.facts.sites;
        let Some((old, old_uses)) = self.earlier else { return vec![None; sites.len()] };
        if Arc::ptr_eq(&old.facts, &self.file.facts) {
            return (0..sites.len()).map(Some).collect();
        }
        let is_call = |site: &Site| !site.kind.only_names();
        let key =
            |file: &File, site: &Site| (Name::of(&file.facts.def(site.owner).qualified_name), site.name, is_call(site));
        let mut in_symbol: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        let mut in_file = FxHashMap::default();
        for (at, site) in old.facts.sites.iter().enumerate().rev() {
            in_symbol.entry(key(old, site)).or_default().push(at);
            if matches!(old_uses.sites[at], Outcome::Reaches(_)) {
                in_file.insert((qualifier(old, site), site.name, is_call(site)), at);
            }
        }
        let counterpart = |site: &Site| {
            let same_place = in_symbol.get_mut(&key(self.file, site)).and_then(Vec::pop);
            same_place.or_else(|| in_file.get(&(qualifier(self.file, site), site.name, is_call(site))).copied())
        };
        sites.iter().map(counterpart).collect()
    }

    fn site(&self, site: &Site, outcome: &Outcome, counterpart: Option<usize>) -> Option<Use> {
        let Versions { earlier, now } = self.versions;
        let old = self.earlier.zip(counterpart).and_then(|((file, uses), at)| match &uses.sites[at] {
            Outcome::Reaches(reached) => Some(Call { project: earlier, file, site: &file.facts.sites[at], reached }),
            _ => None,
        });
        let is_call = !site.kind.only_names();
        let mut rests_on_declarations = false;
        let standing = match outcome {
            Outcome::Reaches(reached) if !self.has_changed(reached, old.as_ref().map(|it| it.reached)) => return None,
            Outcome::Reaches(reached) if is_call => {
                let call = Call { project: now, file: self.file, site, reached };
                let standing = call.standing(old.as_ref());
                rests_on_declarations = old.is_some_and(|old| call.rests_on_declarations(&old));
                // One that did not fit before, as in a test of the error, is not the change's doing.
                let was_broken = old.is_some_and(|it| matches!(it.standing(None), Standing::Broken(_)));
                if was_broken { standing.at_most_unknown() } else { standing }
            }
            Outcome::Reaches(reached) => self.standing_of_name(reached, old.map(|it| it.reached)),
            _ => self.standing_of_lost(outcome, old?.reached)?,
        };
        let kind = if is_call { UseKind::Call } else { UseKind::Mention };
        let described = self.describe(kind, (site.owner, site.line), outcome, old.map(|it| it.reached), standing)?;
        Some(Use { rests_on_declarations, ..described })
    }

    fn import(&self, at: usize, outcome: &Outcome) -> Option<Use> {
        let imported = &self.file.facts.imported_names[at];
        let old = self.earlier.and_then(|(file, uses)| {
            let mut same = file.facts.imported_names.iter().zip(&uses.imports).filter(|it| it.0.name == imported.name);
            same.next().map(|(_, outcome)| outcome)
        });
        let was = if let Some(Outcome::Reaches(reached)) = old { Some(&**reached) } else { None };
        let standing = match (outcome, old) {
            (Outcome::Reaches(reached), _) if !self.has_changed(reached, was) => return None,
            (Outcome::Reaches(reached), _) if reached.is_hidden && was.is_some_and(|it| !it.is_hidden) => {
                Standing::Broken(Fault::Hidden)
            }
            (Outcome::Reaches(reached), _) if reached.is_hidden => Standing::Unknown,
            (Outcome::Reaches(_), _) => Standing::Fits,
            (Outcome::Absent(Absence::Certain), Some(Outcome::Exists)) => {
                let owner = definition(self.versions.now, DefRef { file: self.file.id, def: DefId::FILE });
                let name = imported.name.to_string();
                let standing = Standing::Broken(Fault::Gone);
                return Some(Use {
                    kind: UseKind::Import,
                    owner,
                    line: imported.line,
                    name,
                    was: None,
                    target: None,
                    standing,
                    rests_on_declarations: false,
                });
            }
            _ => self.standing_of_lost(outcome, was?)?,
        };
        self.describe(UseKind::Import, (DefId::FILE, imported.line), outcome, was, standing)
    }

    fn lapse(&self, lapse: &Lapse) -> Option<Use> {
        let Versions { earlier, now } = self.versions;
        let (old, old_uses) = self.earlier?;
        let is_same = |a: DefRef, b: DefRef| def_in(earlier, a).qualified_name == def_in(now, b).qualified_name;
        let is_old =
            old_uses.lapses.iter().any(|it| is_same(it.class, lapse.class) && is_same(it.method, lapse.method));
        let class = &def_in(now, lapse.class).name;
        let existed = old.facts.defs.iter().any(|it| it.name == *class && it.bases.len > 0);
        // A method that is new may differ from its namesake on purpose.
        let is_new_override = lapse.is_override && old.facts.counterpart(self.file.facts.def(lapse.owner)).is_none();
        (existed && !is_old && !is_new_override).then(|| describe_lapse(now, self.file, lapse))
    }

    /// Whether what it reaches differs, for a caller, from what it reached.
    fn has_changed(&self, reached: &Reached, was: Option<&Reached>) -> bool {
        let Versions { earlier, now } = self.versions;
        let face = |project, def: DefRef| {
            let def = def_in(project, def);
            (&def.contract, def.is(Flags::STATIC), def.is(Flags::EXPLICIT_RECEIVER))
        };
        let is_new = |def: DefRef| {
            let old_file = earlier.at(&now.file(def.file).path);
            let old = old_file.and_then(|it| it.facts.counterpart(def_in(now, def)));
            old.is_none_or(|old| old.contract != def_in(now, def).contract)
        };
        let Some(was) = was else { return reached.overloads.iter().any(|it| is_new(it.0)) };
        let faces = |project, of: &Reached| {
            of.overloads.iter().map(|it| it.0).chain(of.object_type).map(|def| face(project, def)).collect::<Vec<_>>()
        };
        let has_moved = earlier.file(was.target.file).path != now.file(reached.target.file).path;
        let is_other_symbol = def_in(earlier, was.target).qualified_name != def_in(now, reached.target).qualified_name;
        // In an edited file, a call may have been paired with one of a namesake.
        if (has_moved || is_other_symbol) && !is_new(reached.target) && self.still_exists(was.target) {
            return false;
        }
        has_moved || reached.is_hidden != was.is_hidden || faces(now, reached) != faces(earlier, was)
    }

    fn still_exists(&self, old: DefRef) -> bool {
        let Versions { earlier, now } = self.versions;
        let file = now.at(&earlier.file(old.file).path);
        file.is_some_and(|it| it.facts.counterpart(def_in(earlier, old)).is_some())
    }

    /// Whether a definition of that name has appeared in another place, so that no library has taken its place.
    fn has_moved(&self, old: &Def) -> bool {
        let Versions { earlier, now } = self.versions;
        let is_new =
            |file: &File, def: &Def| earlier.at(&file.path).is_none_or(|was| was.facts.counterpart(def).is_none());
        now.files()
            .any(|file| file.facts.defs.iter().any(|it| it.name == old.name && it.kind == old.kind && is_new(file, it)))
    }

    /// Of a function that is handed on as a value, or a type that is named.
    fn standing_of_name(&self, reached: &Reached, was: Option<&Reached>) -> Standing {
        let Versions { earlier, now } = self.versions;
        if reached.is_hidden && was.is_some_and(|it| !it.is_hidden) {
            return Standing::Broken(Fault::Hidden);
        }
        let contract = def_in(now, reached.target).contract.as_deref();
        let old = was.and_then(|it| def_in(earlier, it.target).contract.as_deref());
        // Where a function's type has to match exactly, even an optional parameter is too much.
        let has_exact_types = !matches!(self.file.language.family, "python" | "typescript" | "php");
        let fits = |(now, old): (&Contract, &Contract)| {
            let now = Contract { visibility: old.visibility, ..now.clone() };
            now.accepts_all_of(old) && (!has_exact_types || now.parameters().len() == old.parameters().len())
        };
        let is_type = !def_in(now, reached.target).kind.is_callable();
        if is_type || contract.zip(old).is_some_and(fits) { Standing::Fits } else { Standing::Unknown }
    }

    /// Of a use that reached a definition, and reaches none now. `None` if that is not this change's doing.
    fn standing_of_lost(&self, outcome: &Outcome, was: &Reached) -> Option<Standing> {
        let Versions { earlier, now } = self.versions;
        let old = def_in(earlier, was.target);
        let home = now.at(&earlier.file(was.target.file).path);
        // These languages mark a method that a library's supertype has too.
        let marks_overrides = matches!(self.file.language.family, "rust" | "java" | "csharp");
        let is_beyond_doubt = |absence| match absence {
            Absence::Certain => true,
            Absence::UnlessInherited => marks_overrides && old.contract.as_ref().is_some_and(|it| !it.is_override),
            Absence::UnlessImported => self.has_moved(old),
        };
        let is_edited = self.earlier.is_some_and(|(file, _)| !Arc::ptr_eq(&file.facts, &self.file.facts));
        let is_still_there = self.still_exists(was.target);
        match outcome {
            Outcome::Absent(_) if home.is_some_and(|it| it.facts.first_error.is_some()) || !was.is_direct => {
                Some(Standing::Unknown)
            }
            Outcome::Absent(absence) if is_beyond_doubt(*absence) => {
                Some(Standing::Broken(if is_still_there { Fault::Hidden } else { Fault::Gone }))
            }
            Outcome::Absent(_) => Some(Standing::Unknown),
            _ => (!is_still_there && !is_edited).then_some(Standing::Unknown),
        }
    }

    fn describe(
        &self,
        kind: UseKind,
        (owner, line): (DefId, u32),
        outcome: &Outcome,
        was: Option<&Reached>,
        mut standing: Standing,
    ) -> Option<Use> {
        let Versions { earlier, now } = self.versions;
        let reached = if let Outcome::Reaches(reached) = outcome { Some(&**reached) } else { None };
        if reached.is_some_and(|it| now.file(it.target.file).facts.first_error.is_some()) {
            standing = Standing::Unknown;
        }
        let named = reached.map(|it| def_in(now, it.target)).or(was.map(|it| def_in(earlier, it.target)))?;
        Some(Use {
            kind,
            owner: definition(now, DefRef { file: self.file.id, def: owner }),
            line,
            name: named.name.to_string(),
            was: was.map(|it| definition(earlier, it.target)),
            target: reached.map(|it| definition(now, it.target)),
            standing,
            rests_on_declarations: false,
        })
    }
}
