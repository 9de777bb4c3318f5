//! Names that no local binds: the enclosing types, the module, its wildcards, then the language's own.

use super::value::{Function, Overload, Value};
use super::{Dispatch, EdgeData, Resolver, Rule};
use crate::facts::{DefId, DefKind, Expr, Flags, List, Member, Reach, Space};
use crate::name::{Key, Name};
use crate::project::{DefRef, File, FileId, Manifests, Project, folders_above, keys};
use rustc_hash::FxHashSet;
use sightline_model::EdgeKind;

/// Where a language's module rules say that a specifier leads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Imported {
    /// The `/`-separated path of a module of the project.
    Module(String),
    /// A file that is included and has no namespace of its own.
    File(String),
    Standard,
    Library,
    /// It points into the project, and nothing is there.
    Missing,
}

/// The project as module rules see it. What they look at is recorded, so that a new file is noticed.
pub(crate) struct Probe<'a> {
    project: &'a Project,
    keys_read: &'a mut FxHashSet<Key>,
    family: &'static str,
}

impl<'a> Probe<'a> {
    /// Whether a specifier in a file leads to a module that a project has.
    pub fn finds(project: &Project, from: &File, specifier: &str) -> bool {
        let mut probe = Probe { project, keys_read: &mut FxHashSet::default(), family: from.language.family };
        match (from.language.import)(&mut probe, &from.path, specifier) {
            Imported::Module(path) => probe.has_module(&path) || probe.has_namespace(&path),
            _ => false,
        }
    }

    pub fn manifests(&self) -> &'a Manifests {
        &self.project.manifests
    }

    pub fn has_file(&mut self, path: &str) -> bool {
        self.is_marked(keys::path(path))
    }

    pub fn has_module(&mut self, path: &str) -> bool {
        let key = keys::module(Key::root(self.family).path(path));
        self.keys_read.insert(key);
        !self.project.posted(key).is_empty()
    }

    /// Whether any module lies at or below `path`.
    pub fn has_namespace(&mut self, path: &str) -> bool {
        self.is_marked(keys::namespace(Key::root(self.family).path(path)))
    }

    fn is_marked(&mut self, key: Key) -> bool {
        self.keys_read.insert(key);
        self.project.is_marked(key)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Lookup {
    Inside(DefRef, Name, Space),
    Exported(Key, Name, Space),
}

impl<'p> Resolver<'p> {
    pub(super) fn probe(&mut self, file: FileId) -> Probe<'_> {
        Probe { project: self.project, family: self.file(file).language.family, keys_read: &mut self.keys_read }
    }

    fn imported(&self, file: FileId, imported: Imported, name: Name) -> Value {
        match imported {
            Imported::Module(path) => Value::Module(Key::root(self.file(file).language.family).path(&path)),
            Imported::File(path) => self.project.at(&path).map_or(Value::Unknown, |file| Value::File(file.id)),
            Imported::Standard => Value::Standard(name),
            Imported::Library => Value::Library(name),
            Imported::Missing => Value::Unknown,
        }
    }

    pub(super) fn import(&mut self, file: FileId, specifier: u32) -> Value {
        let from = self.file(file);
        let specifier = &from.facts.specifiers[specifier as usize];
        let imported = (from.language.import)(&mut self.probe(file), &from.path, specifier);
        self.imported(file, imported, Name::of(specifier))
    }

    /// `None` when nothing in the project or the prelude has that name.
    pub(super) fn free_name(&mut self, from: DefRef, name: Name, space: Space) -> Option<Value> {
        let file = self.file(from.file);
        let rules = &file.language.rules;
        let mut scope = from;
        let mut overloads = Vec::new();
        loop {
            let found = match self.def(scope).kind {
                DefKind::Module => self.name_in_module(scope, name, space),
                DefKind::Class | DefKind::Extension if rules.implicit_receiver => self.name_in_type(scope, name, space),
                _ if rules.has_receiver_scopes => self.name_in_receiver(scope, name, space),
                _ => None,
            };
            match found {
                Some(Value::Function(function)) if rules.resolves_by_precedence => {
                    let is_first = overloads.is_empty();
                    let can_be_called = |it: &&Overload| it.is_bound || !self.def(it.def).is_extension_function();
                    overloads.extend(function.overloads.iter().filter(|it| is_first || can_be_called(it)).cloned());
                }
                Some(found) if overloads.is_empty() => return Some(found),
                _ => {}
            }
            if scope.def == DefId::FILE || self.def(scope).kind == DefKind::Module && !rules.modules_see_parents {
                break;
            }
            scope = self.parent(scope);
        }
        let builtin = self.builtin(from.file, name, space);
        if !overloads.is_empty() {
            if let Some(Value::Function(standard)) = builtin {
                overloads
                    .extend(standard.overloads.iter().filter(|it| !self.def(it.def).is_extension_function()).cloned());
            }
            return Some(Value::of_overloads(overloads));
        } else if builtin.is_some() {
            return builtin;
        }
        if rules.top_level_packages && self.is_marked(keys::namespace(Key::root(file.language.family).child(name))) {
            return Some(Value::Module(Key::root(file.language.family).child(name)));
        }
        let global = (file.language.global)(&mut self.probe(from.file), &file.path, name)?;
        Some(self.imported(from.file, global, name))
    }

    fn name_in_type(&mut self, scope: DefRef, name: Name, space: Space) -> Option<Value> {
        let receiver = match self.def(scope).kind {
            DefKind::Extension => self.value(scope.file, self.def(scope).result),
            _ => Value::This(scope),
        };
        // A nested type is found without the supertypes, which may be what is being resolved.
        let own = self.members_named(scope, name);
        if space == Space::TYPE
            && let Some(found) = self.combine(own.iter().filter(|it| it.space.meets(space)).map(|it| (scope.file, it)))
        {
            return Some(found);
        }
        match receiver {
            // `void shop::total() {}` is written outside its namespace, and sees into it.
            Value::Module(namespace) => self.module_member(scope.file, namespace, name, space),
            _ => self.implicit_member(scope.file, &receiver, name, space),
        }
    }

    pub(super) fn builtin(&mut self, file: FileId, name: Name, space: Space) -> Option<Value> {
        let prelude = self.project.prelude(self.file(file).language)?;
        let members = self.members_named(DefRef { file: prelude, def: DefId::FILE }, name);
        self.combine(members.iter().filter(|member| member.space.meets(space)).map(|member| (prelude, member)))
    }

    /// Wildcards can form a cycle, which finds nothing the second time round.
    fn remembered(&mut self, lookup: Lookup, find: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        if let Some(known) = self.names.get(&lookup) {
            return known.clone();
        }
        self.names.insert(lookup, None);
        let found = self.nested(find);
        self.names.insert(lookup, found.clone());
        found
    }

    pub(super) fn name_in_module(&mut self, module: DefRef, name: Name, space: Space) -> Option<Value> {
        self.remembered(Lookup::Inside(module, name, space), |this| {
            let file = this.file(module.file);
            let visible = |member: &&Member| member.reach != Reach::OtherFiles && member.space.meets(space);
            let own = this.members_named(module, name).iter().filter(visible).map(|member| (module.file, member));
            let own = this.combine(own);
            let rules = &file.language.rules;
            if own.as_ref().is_some_and(|own| own.is_known() && !this.may_go_on_elsewhere(module, name, own)) {
                return own;
            }
            let key = file.module(module.def);
            let shared = rules.files_share_modules.then(|| this.defined_in(key, name, space)).flatten();
            let found =
                shared.or(own).or_else(|| rules.namespaces_nest.then(|| this.submodule(key, name, space)).flatten());
            found.or_else(|| {
                let wildcards = this.members_named(module, Name::WILDCARD).iter();
                let wildcards = wildcards.filter(|it| it.reach != Reach::OtherFiles).map(|it| (module.file, it));
                let mut wildcards: Vec<_> = wildcards.collect();
                if rules.has_global_imports && module.def == DefId::FILE {
                    wildcards.extend(this.exported(key, Name::WILDCARD, Space::ANY));
                }
                this.through_wildcards(wildcards, name, space)
            })
        })
    }

    fn submodule(&mut self, module: Key, name: Name, space: Space) -> Option<Value> {
        let child = module.child(name);
        (space.meets(Space::TYPE) && self.is_marked(keys::namespace(child))).then_some(Value::Module(child))
    }

    /// A member as other files see it.
    pub(super) fn module_member(&mut self, file: FileId, module: Key, name: Name, space: Space) -> Option<Value> {
        self.remembered(Lookup::Exported(module, name, space), |this| {
            let defined = this.defined_in(module, name, space);
            if defined.as_ref().is_some_and(Value::is_known) {
                return defined;
            }
            let is_nested = this.file(file).language.rules.nested_modules;
            if let Some(child) = is_nested.then(|| this.submodule(module, name, space)).flatten() {
                return Some(child);
            }
            let wildcards = this.exported(module, Name::WILDCARD, Space::ANY);
            defined.or_else(|| this.through_wildcards(wildcards, name, space))
        })
    }

    fn exported(&mut self, module: Key, name: Name, space: Space) -> Vec<(FileId, &'p Member)> {
        let owners = self.posted(keys::member(module, name)).iter();
        let members = owners.flat_map(|owner| {
            self.file(owner.file).facts.members_named(owner.def, name).iter().map(|member| (owner.file, member))
        });
        members.filter(|(_, member)| member.reach != Reach::ThisFile && member.space.meets(space)).collect()
    }

    fn defined_in(&mut self, module: Key, name: Name, space: Space) -> Option<Value> {
        let mut members = self.exported(module, name, space);
        // Where several files define a name, as C programs and test twins do, the nearest is meant.
        if members.first().map(|it| it.0) != members.last().map(|it| it.0) {
            let included = self.included_files();
            let is_own = |id: FileId| self.file(id).area == self.home.area;
            // An area that defines the name means its own. A header that it includes only declares it.
            if members.iter().any(|&(id, _)| is_own(id) && !included.contains(&id) && id != self.home.id) {
                members.retain(|&(id, _)| is_own(id) || included.contains(&id));
            }
            members.sort_by_cached_key(|&(id, _)| {
                let file = self.file(id);
                (id != self.home.id && !included.contains(&id), self.distance_to(id), file.is_test)
            });
            let declared = |&(file, member): &(FileId, &Member)| match self.file(file).facts.expr(member.value) {
                Expr::Def(def) if !self.file(file).language.rules.has_prototypes => Some(DefRef { file, def }),
                _ => None,
            };
            let originals = self.without_copies(&members.iter().filter_map(declared).collect::<Vec<_>>());
            members.retain(|member| declared(member).is_none_or(|def| originals.contains(&def)));
        }
        self.files_used.extend(members.first().map(|(file, _)| *file));
        match self.combine(members.into_iter().take(16)) {
            Some(found) => Some(self.with_definitions(found, name)),
            None => {
                let is_facade = self.home.language.name == "java" && self.is_marked(keys::facade(module, name));
                is_facade.then_some(Value::Module(module))
            }
        }
    }

    fn through_wildcards(&mut self, wildcards: Vec<(FileId, &Member)>, name: Name, space: Space) -> Option<Value> {
        wildcards.into_iter().find_map(|(file, wildcard)| match self.value(file, wildcard.value) {
            Value::Module(module) => self.module_member(file, module, name, space),
            Value::Type(inner) => self.declared_member(&inner, &inner, name, space, true),
            object @ Value::Object(..) => self.declared_member(&object, &object, name, space, false),
            _ => None,
        })
    }

    /// One value for the members that share a name: functions are overloads; of others, the first known wins.
    pub(super) fn combine<'m>(&mut self, members: impl Iterator<Item = (FileId, &'m Member)>) -> Option<Value> {
        let mut found: Option<Value> = None;
        for (file, member) in members {
            let value = self.value(file, member.value);
            found = Some(match (found, value) {
                (Some(Value::Function(known)), Value::Function(more)) => {
                    let mut all = Function::clone(&known);
                    all.overloads.extend(more.overloads.iter().filter(|it| !known.overloads.contains(it)).cloned());
                    Value::Function(all.into())
                }
                (Some(known), value) if known.is_known() && (!known.is_library() || !value.is_known()) => known,
                (Some(known), value) if known.is_library() && value.is_library() => known,
                (_, value) => value,
            });
        }
        found
    }

    /// What pytest passes for a parameter: the nearest fixture of that name, called.
    pub(super) fn fixture(&mut self, test: DefRef, name: Name) -> Value {
        let file = self.file(test.file);
        let holder = self.parent(test);
        let mut candidates = Vec::new();
        if self.def(holder).kind == DefKind::Class {
            candidates.push(self.declared_member(&Value::This(holder), &Value::This(holder), name, Space::ANY, false));
        }
        candidates.push(self.name_in_module(DefRef { file: file.id, def: DefId::FILE }, name, Space::ANY));
        for folder in folders_above(&file.path) {
            let conftest = Key::root(file.language.family).path(folder).child(Name::of("conftest"));
            candidates.push(self.defined_in(conftest, name, Space::ANY));
        }
        let fixture = candidates.into_iter().flatten().find(|candidate| match candidate {
            Value::Function(it) => it.overloads[0].def != test && self.def(it.overloads[0].def).is(Flags::FIXTURE),
            _ => false,
        });
        let result = self.call(&fixture.unwrap_or_default(), file.id, List::default());
        let yielded = self.member(file.id, &result, Name::of("__yielded__"), Space::ANY);
        if yielded.is_known() && !yielded.is_library() { yielded } else { result }
    }

    pub(super) fn link_dependencies(&mut self) {
        let home = self.home;
        let mut linked = FxHashSet::from_iter([home.id]);
        for (position, dependency) in home.facts.dependencies.iter().enumerate() {
            let item = self.value(home.id, dependency.item);
            let module = self.value(home.id, dependency.module);
            let files: Vec<FileId> = match (&item, &module) {
                (Value::Module(key), _) | (_, Value::Module(key)) => self.files_of(*key, &item),
                (_, Value::File(file)) => vec![*file],
                (_, Value::Type(inner)) => inner.class().map(|class| class.file).into_iter().collect(),
                _ => Vec::new(),
            };
            let is_external = module.is_library() || files.iter().any(|&file| self.file(file).is_prelude());
            if is_external || files.is_empty() && item.is_library() {
                self.findings.external.push(position as u32);
            }
            for file in files.into_iter().filter(|&file| linked.insert(file)) {
                let link = EdgeData {
                    kind: EdgeKind::DependsOn,
                    rule: Rule::Import,
                    line: dependency.line,
                    dispatch: Dispatch::Exact,
                };
                self.link(DefRef { file: home.id, def: DefId::FILE }, DefRef { file, def: DefId::FILE }, link);
            }
        }
    }

    /// The files behind a module. Of a package with many, those that this file was seen to use.
    fn files_of(&mut self, module: Key, item: &Value) -> Vec<FileId> {
        let all: Vec<FileId> = self.posted(keys::module(module)).iter().map(|posted| posted.file).collect();
        let defining = if let Value::Type(inner) = item { inner.class().map(|class| class.file) } else { None };
        if let Some(file) = defining.filter(|file| all.contains(file)) {
            return vec![file];
        }
        let used: Vec<FileId> = all.iter().copied().filter(|file| self.files_used.contains(file)).collect();
        if used.is_empty() { all.into_iter().take(1).collect() } else { used }
    }
}
