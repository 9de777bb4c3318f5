//! Names that lead nowhere: the scope that should hold them is in the project and in full view, and lacks them.
//! That says more than "unresolved", which is also the fate of anything the resolver cannot follow.

use super::value::Value;
use super::{Probe, Resolver};
use crate::content::Body;
use crate::facts::{Def, DefId, DefKind, Expr, ExprId, Member, Reach, Space};
use crate::languages::GO_PACKAGE_NAME;
use crate::name::{Key, Name};
use crate::project::{DefRef, File, FileId, keys};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Absence {
    Certain,
    /// The type has a supertype in a library, which would have the member if the one that went was an override.
    /// Or it may be a mixin, and get the member from a subclass.
    UnlessInherited,
    /// The file imports all of a library's names, and this may be one.
    UnlessImported,
}

/// A scope with one of these answers for names that it does not declare.
const CATCH_ALLS: [Name; 5] = [
    Name::of("__getattr__"),
    Name::of("__getattribute__"),
    Name::of("method_missing"),
    Name::of("__call"),
    Name::of("__callStatic"),
];

const MAX_POINTERS: usize = 4;

impl<'p> Resolver<'p> {
    pub(super) fn absence(&mut self, file: FileId, expr: ExprId) -> Option<Absence> {
        self.nested(|this| match this.file(file).facts.expr(expr) {
            Expr::Call { callee: inner, .. } | Expr::New { class: inner, .. } | Expr::Apply { of: inner, .. } => {
                this.absence(file, inner)
            }
            Expr::Import(specifier) => this.is_lost_import(file, specifier).then_some(Absence::Certain),
            Expr::Free { name, space, from } => this.absence_in_scope(DefRef { file, def: from }, name, space),
            Expr::Member { of, name, space } => {
                let is_path =
                    matches!(this.file(file).facts.expr(of), Expr::Import(_) | Expr::Free { .. } | Expr::Member { .. });
                is_path.then(|| this.absence(file, of)).flatten().or_else(|| match this.value(file, of) {
                    Value::Module(module) => this.absence_in_module(file, module, name, space),
                    holder => this.absence_in_type(file, holder.without_null(), name, space),
                })
            }
            _ => None,
        })
    }

    /// An import of a file that is gone looks like one of a library, so the earlier project has to tell.
    fn is_lost_import(&mut self, file: FileId, specifier: u32) -> bool {
        let from = self.file(file);
        *self.lost_imports.entry((file, specifier)).or_insert_with(|| {
            let specifier = &from.facts.specifiers[specifier as usize];
            self.earlier.is_some_and(|earlier| Probe::finds(earlier, from, specifier))
                && !Probe::finds(self.project, from, specifier)
        })
    }

    fn absence_in_scope(&mut self, from: DefRef, name: Name, space: Space) -> Option<Absence> {
        let file = self.file(from.file);
        let mut scopes = vec![from];
        while let Some(&scope) = scopes.last().filter(|it| it.def != DefId::FILE) {
            scopes.push(self.parent(scope));
        }
        let modules = scopes.iter().filter(|&&it| self.def(it).kind == DefKind::Module);
        let modules: Vec<DefRef> = modules.copied().collect();
        let mut in_file = |name| {
            let members = modules.iter().flat_map(|&module| self.members_named(module, name));
            members.filter(|it| it.reach != Reach::OtherFiles).map(|member| (file.id, member)).collect::<Vec<_>>()
        };
        let bindings = in_file(name);
        let wildcards = in_file(Name::WILDCARD);
        if self.free_name(from, name, space).is_some() {
            return self.absence_behind(bindings);
        }
        if name.is_among(file.language.shapes.global_names) || self.may_be_unparsed(name) {
            return None;
        } else if !self.are_in_view(wildcards) {
            return Some(Absence::UnlessImported);
        }
        let mut classes = scopes.into_iter().filter(|_| file.language.rules.implicit_receiver);
        let is_open = classes.any(|it| !self.def(it).kind.is_callable() && self.hierarchy(it).has_library_base);
        Some(if is_open { Absence::UnlessInherited } else { Absence::Certain })
    }

    fn absence_in_module(&mut self, file: FileId, module: Key, name: Name, space: Space) -> Option<Absence> {
        let mut exported = |name| {
            let owners = self.posted(keys::member(module, name)).iter();
            let members = |owner: &DefRef| {
                let file = self.file(owner.file);
                let members = file.facts.members_named(owner.def, name).iter();
                members.filter(|it| it.reach != Reach::ThisFile).map(|member| (file.id, member))
            };
            owners.flat_map(members).collect::<Vec<_>>()
        };
        let bindings = exported(name);
        let wildcards = exported(Name::WILDCARD);
        let catches_all = CATCH_ALLS.iter().any(|&it| !exported(it).is_empty());
        if self.module_member(file, module, name, space).is_some() {
            return self.absence_behind(bindings);
        }
        // Part of a file that does not parse may be missing from its facts.
        let owners = self.posted(keys::module(module)).iter().map(|it| self.file(it.file));
        let is_whole = owners.into_iter().all(|it| it.facts.first_error.is_none());
        let is_certain = is_whole && !catches_all && self.are_in_view(wildcards) && !self.may_be_unparsed(name);
        is_certain.then_some(Absence::Certain)
    }

    fn absence_in_type(&mut self, file: FileId, holder: &Value, name: Name, space: Space) -> Option<Absence> {
        let mut object = if let Value::Type(_) = holder { self.instance(holder) } else { holder.clone() };
        // A smart pointer has the members of what it points at.
        for _ in 0..MAX_POINTERS {
            if object.class().is_some_and(|it| self.file(it.file).is_prelude()) {
                object = self.dereference(file, &object)?;
            }
        }
        let (Value::Object(class, _) | Value::This(class) | Value::Super(class)) = object else { return None };
        let language = self.file(class.file).language;
        let found = self.member_or_extension(file, holder, name, space);
        let mut declares = |name, space| self.declared_member(&object, &object, name, space, false).is_some();
        let is_there = found.is_known() && !found.is_library()
            || declares(name, space)
            || CATCH_ALLS.into_iter().any(|it| declares(it, Space::ANY))
            || name.is_among(language.shapes.universal_members);
        let is_generated = self.may_generate_members(class);
        let lends_members = self.dereference(file, &object).is_some();
        if is_there || is_generated || lends_members || self.may_be_unparsed(name) {
            return None;
        }
        // In Python, a mixin calls what the class that takes it in provides.
        let may_be_in_subclass =
            language.family == "python" && matches!(object, Value::This(_)) && self.has_subclass_with(class, name);
        let is_open = may_be_in_subclass || self.hierarchy(class).has_library_base;
        Some(if is_open { Absence::UnlessInherited } else { Absence::Certain })
    }

    /// It goes by the names of bases, so it may take in the subclasses of a namesake.
    fn has_subclass_with(&mut self, class: DefRef, member: Name) -> bool {
        let mut pending = vec![Name::of(&self.def(class).name)];
        let mut met = FxHashSet::default();
        while let Some(base) = pending.pop() {
            for &subclass in self.posted(keys::subclasses(base)) {
                let object = Value::object(subclass);
                if self.declared_member(&object, &object, member, Space::ANY, false).is_some() {
                    return true;
                }
                pending.extend(Some(Name::of(&self.def(subclass).name)).filter(|&it| met.insert(it)));
            }
        }
        false
    }

    /// Lombok fills in whichever members a class lacks. A Python decorator is suspected when it is new.
    fn may_generate_members(&self, class: DefRef) -> bool {
        let wrappers = |def: &Def| def.contract.as_ref().and_then(|it| it.wrappers);
        let file = self.file(class.file);
        let def = self.def(class);
        let old_file = self.earlier.and_then(|it| it.at(&file.path));
        let old = old_file.and_then(|it| it.facts.counterpart(def));
        wrappers(def).is_some() && (file.language.family != "python" || old.and_then(wrappers) != wrappers(def))
    }

    /// An import or a re-export is there, and what it names is not.
    fn absence_behind(&mut self, bindings: Vec<(FileId, &'p Member)>) -> Option<Absence> {
        let mut absence = None;
        for (file, member) in bindings {
            if !matches!(
                self.file(file).facts.expr(member.value),
                Expr::Member { .. } | Expr::Free { .. } | Expr::Import(_)
            ) {
                return None;
            }
            absence = Some(self.absence(file, member.value)?);
        }
        absence
    }

    /// A wildcard that reaches outside the project may bring in any name.
    fn are_in_view(&mut self, wildcards: Vec<(FileId, &'p Member)>) -> bool {
        wildcards.into_iter().all(|(file, wildcard)| {
            let facts = &self.file(file).facts;
            matches!(facts.expr(wildcard.value), Expr::Member { name, .. } if name == Name::of(GO_PACKAGE_NAME))
                // Java's wildcards bring in types, and the name that went was the project's own.
                || self.file(file).language.rules.top_level_packages
                || matches!(self.value(file, wildcard.value), Value::Module(_) | Value::Type(_))
        })
    }

    /// Generated code may define it now.
    pub(super) fn may_be_unparsed(&self, name: Name) -> bool {
        let is_skipped = |file: &&File| {
            matches!(file.body, Body::Skipped { .. }) && file.language.family == self.home.language.family
        };
        let skipped = self.skipped_files.get_or_init(|| self.project.unread_files().filter(is_skipped).collect());
        skipped.iter().any(|file| match &file.body {
            Body::Skipped { words: Some(words), .. } => words.binary_search(&name).is_ok(),
            _ => true,
        })
    }
}
