//! Every file's facts, and the index through which one file finds what another defines.

mod digest;
mod manifest;

use crate::content::{Body, Content};
use crate::facts::{DefId, DefKind, ExprId, FileFacts, Flags, Reach};
use crate::languages::{Language, is_test_path};
use crate::name::{Key, Name};
pub(crate) use manifest::{Manifest, Manifests, folders_above, join};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_model::ABSENT_SUBMODULE;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DefRef {
    pub file: FileId,
    pub def: DefId,
}

pub(crate) struct File {
    pub id: FileId,
    /// Empty for a language's prelude.
    pub path: Arc<str>,
    pub language: &'static Language,
    pub facts: Arc<FileFacts>,
    pub body: Body,
    pub is_test: bool,
    pub module_path: String,
    module: Key,
    /// What is probably built as one: the folder above `src` or `tests`, or else the top folder.
    pub area: Name,
}

impl File {
    fn new(id: FileId, path: Arc<str>, language: &'static Language, body: Body) -> Self {
        let facts = match &body {
            Body::Source(facts) => facts.clone(),
            _ => crate::languages::no_facts(),
        };
        let module_path = match path.is_empty() {
            true => "<prelude>".to_owned(),
            false => (language.module_of)(&path, facts.package.as_deref()),
        };
        let module = Key::root(language.family).path(&module_path);
        let above_sources = ["/src/", "/tests/", "/benches/", "/examples/"].iter().find_map(|it| path.split_once(it));
        let area = Name::of(above_sources.or(path.split_once('/')).map_or("", |(area, _)| area));
        Self { id, is_test: is_test_path(&path), path, language, facts, body, module_path, module, area }
    }

    fn is_unread(&self) -> bool {
        matches!(self.body, Body::Skipped { .. } | Body::Unparsed(_)) || self.path.ends_with(ABSENT_SUBMODULE)
    }

    pub fn is_prelude(&self) -> bool {
        self.path.is_empty()
    }

    /// False for JavaScript, which takes any arguments.
    pub fn is_typed(&self) -> bool {
        self.language.family != "typescript"
            || self.facts.has_typed_script
            || [".ts", ".tsx", ".mts", ".cts"].iter().any(|it| self.path.ends_with(it))
    }

    /// The key of the file's module, or of a module written inside it.
    pub fn module(&self, def: DefId) -> Key {
        let outwards = std::iter::successors(Some(def), |&id| Some(self.facts.def(id).parent));
        let nested: Vec<DefId> = outwards.take_while(|&id| id != DefId::FILE).collect();
        nested.iter().rev().fold(self.module, |key, &id| key.child(Name::of(&self.facts.def(id).name)))
    }

    /// What the file adds to the index. An entry with a name stands for the members of that name.
    fn postings(&self) -> Vec<(Key, DefId, Option<Name>)> {
        let facts = &self.facts;
        let family = self.language.family;
        let mut postings = Vec::new();
        for id in facts.def_ids().filter(|_| matches!(self.body, Body::Source(_) | Body::Skipped { .. })) {
            let def = facts.def(id);
            if family == "python" {
                let bases = facts.list(def.bases).iter().filter_map(|&base| facts.last_name(base));
                postings.extend(bases.map(|name| (keys::subclasses(name), id, None)));
            }
            match def.kind {
                DefKind::Module => {
                    let module = self.module(id);
                    // The outer parts of `namespace A.B.C` hold nothing, and every file has them.
                    let is_bare = self.language.rules.namespaces_nest && facts.members_of(id).is_empty();
                    postings.extend((id == DefId::FILE || !is_bare).then(|| (keys::module(module), id, None)));
                    let shared = facts.members_of(id).iter().filter(|member| member.reach != Reach::ThisFile);
                    postings.extend(shared.map(|member| (keys::member(module, member.name), id, Some(member.name))));
                }
                kind if kind == DefKind::Extension || def.is(Flags::PARTIAL) => {
                    postings.push((keys::extension(family, Name::of(&def.name)), id, None));
                }
                DefKind::Class if self.is_structural_interface(id) => {
                    let method = facts.members_of(id).first();
                    postings.extend(method.map(|method| (keys::interface_with(family, method.name), id, None)));
                }
                _ if def.is_extension_function() => {
                    postings.push((keys::extension_function(self.language, Name::of(&def.name)), id, None));
                }
                _ => {}
            }
        }
        let channels: FxHashSet<Key> = self.handlers().map(|(channel, ..)| channel).collect();
        postings.extend(channels.into_iter().map(|channel| (channel, DefId::FILE, None)));
        postings.dedup();
        postings
    }

    fn is_structural_interface(&self, id: DefId) -> bool {
        let rules = &self.language.rules;
        self.facts.def(id).is(Flags::INTERFACE) && (rules.structural_interfaces || rules.guesses_interfaces)
    }

    /// Its subscriptions and routes: the key that finds each, what else tells it apart, and its expressions.
    fn handlers(&self) -> impl Iterator<Item = (Key, &str, [ExprId; 2])> {
        let subscriptions = self.facts.subscriptions.iter();
        let subscribed =
            subscriptions.map(|it| (keys::channel(self.language.family, it.channel), "", [it.holder, it.handler]));
        let routed = self.facts.routes.iter().filter_map(|route| {
            let last_word = route.segments().flatten().next_back()?;
            Some((keys::route(last_word), &*route.name, [ExprId::UNKNOWN, route.handler]))
        });
        subscribed.chain(routed)
    }

    /// Keys whose mere existence is looked up.
    fn marks(&self) -> Vec<Key> {
        let mut marks = vec![keys::path(&self.path)];
        if matches!(self.body, Body::Source(_) | Body::Skipped { .. }) && !self.is_prelude() {
            let mut prefix = Key::root(self.language.family);
            for part in self.module_path.split('/').filter(|part| !part.is_empty()) {
                prefix = prefix.child(Name::of(part));
                marks.push(keys::namespace(prefix));
            }
            let family = self.language.family;
            marks.extend((self.language.facade_of)(&self.path).map(|it| keys::facade(self.module, Name::of(&it))));
            for id in self.facts.def_ids().skip(1) {
                marks.extend(self.is_structural_interface(id).then(|| keys::any_interface(family)));
                match self.facts.def(id) {
                    def if def.kind == DefKind::Module => marks.push(keys::namespace(self.module(id))),
                    def if def.is(Flags::SYMBOL) => {
                        marks.push(keys::symbol_named(Name::of(&def.name)));
                        marks.extend(def.is(Flags::GETTER).then(|| keys::getter_named(Name::of(&def.name))));
                        let can_be_extended = def.kind == DefKind::Class && self.language.rules.has_extensions;
                        marks.extend(can_be_extended.then(|| keys::type_in(self.area, Name::of(&def.name))));
                        let is_rival = matches!(family, "java" | "csharp") && def.kind == DefKind::Method;
                        if is_rival && !def.is_extension_function() {
                            marks.push(keys::method_named(family, Name::of(&def.name)));
                        }
                    }
                    _ => {}
                }
            }
        }
        marks
    }
}

/// The keys of the index. A resolution remembers those it read, and is redone when one of them changes.
pub(crate) mod keys {
    use super::{FileId, Key, Language, Name};

    pub fn module(module: Key) -> Key {
        module.mix(1)
    }

    /// Exists when any module lies at or below it.
    pub fn namespace(module: Key) -> Key {
        module.mix(2)
    }

    pub fn member(module: Key, name: Name) -> Key {
        module.mix(3).child(name)
    }

    pub fn extension(family: &str, type_name: Name) -> Key {
        Key::root(family).mix(4).child(type_name)
    }

    pub fn type_in(area: Name, name: Name) -> Key {
        Key::root("type").child(area).child(name)
    }

    pub fn extension_function(language: &Language, name: Name) -> Key {
        Key::root(language.name).mix(5).child(name)
    }

    /// Exists when a type has such a method of its own, which an extension function may be mistaken for.
    pub fn method_named(family: &str, name: Name) -> Key {
        Key::root(family).mix(6).child(name)
    }

    pub fn interface_with(family: &str, method: Name) -> Key {
        any_interface(family).child(method)
    }

    pub fn any_interface(family: &str) -> Key {
        Key::root(family).mix(7)
    }

    pub fn facade(module: Key, name: Name) -> Key {
        module.mix(8).child(name)
    }

    /// The files with subscriptions to it.
    pub fn channel(family: &str, name: Name) -> Key {
        Key::root(family).mix(9).child(name)
    }

    /// The files with a route whose last fixed part this is.
    pub fn route(last_word: &str) -> Key {
        Key::root("route").child(Name::of(last_word))
    }

    pub fn symbol_named(name: Name) -> Key {
        Key::root("symbol").child(name)
    }

    /// The Python classes that list a base of that name.
    pub fn subclasses(name: Name) -> Key {
        Key::root("subclasses").child(name)
    }

    pub fn getter_named(name: Name) -> Key {
        Key::root("getter").child(name)
    }

    pub fn path(path: &str) -> Key {
        Key::root("path").child(Name::of(path))
    }

    /// The members of that name anywhere in one file.
    pub fn in_file(file: FileId, name: Name) -> Key {
        Key::root("file").mix(u64::from(file.0)).child(name)
    }

    /// All that one file includes.
    pub fn specifiers(file: FileId) -> Key {
        Key::root("specifiers").mix(u64::from(file.0))
    }

    /// The list of all member names in one file.
    pub fn roster(file: FileId) -> Key {
        Key::root("roster").mix(u64::from(file.0))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Project {
    /// An id stays with its path, so the slot of a deleted file is empty.
    files: Vec<Option<Arc<File>>>,
    ids: FxHashMap<Arc<str>, FileId>,
    /// Each list is sorted by path, so that the order in which files arrived cannot matter.
    postings: FxHashMap<Key, Vec<DefRef>>,
    marks: FxHashMap<Key, u32>,
    /// The files that may hold code which was not parsed. Few do, and they are asked for at each live event.
    unread: BTreeSet<FileId>,
    preludes: Vec<(&'static str, FileId)>,
    pub manifests: Manifests,
}

/// A file that is to take a slot, with what it adds to the index. That is worked out for many files at once.
struct Version {
    id: FileId,
    file: Option<Arc<File>>,
    marks: Vec<Key>,
    postings: Vec<(Key, DefId, Option<Name>)>,
}

impl Version {
    fn of(id: FileId, file: Option<File>) -> Self {
        let marks = file.as_ref().map(File::marks).unwrap_or_default();
        let postings = file.as_ref().map(File::postings).unwrap_or_default();
        Self { id, file: file.map(Arc::new), marks, postings }
    }
}

/// What a batch of changes may have invalidated.
#[derive(Default)]
pub(crate) struct Invalidated {
    pub keys: FxHashSet<Key>,
    pub everything: bool,
}

impl Invalidated {
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty() && !self.everything
    }
}

impl Project {
    pub fn file(&self, id: FileId) -> &File {
        self.files[id.0 as usize].as_deref().expect("the index names only files that exist")
    }

    pub fn get(&self, id: FileId) -> Option<&Arc<File>> {
        self.files.get(id.0 as usize)?.as_ref()
    }

    pub fn at(&self, path: &str) -> Option<&File> {
        self.get(*self.ids.get(path)?).map(Arc::as_ref)
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().flatten().map(Arc::as_ref).filter(|file| !file.is_prelude())
    }

    pub fn unread_files(&self) -> impl Iterator<Item = &File> {
        self.unread.iter().map(|&id| self.file(id))
    }

    /// One more than the highest id.
    pub fn slots(&self) -> usize {
        self.files.len()
    }

    pub fn posted(&self, key: Key) -> &[DefRef] {
        self.postings.get(&key).map_or(&[], Vec::as_slice)
    }

    pub fn is_marked(&self, key: Key) -> bool {
        self.marks.contains_key(&key)
    }

    pub fn prelude(&self, language: &Language) -> Option<FileId> {
        let owner = language.prelude_owner().name;
        self.preludes.iter().find(|(name, _)| *name == owner).map(|&(_, id)| id)
    }

    pub fn id_for(&mut self, path: &str) -> FileId {
        if let Some(&id) = self.ids.get(path) {
            return id;
        }
        let id = self.new_slot();
        self.ids.insert(path.into(), id);
        id
    }

    fn new_slot(&mut self) -> FileId {
        self.files.push(None);
        FileId(self.files.len() as u32 - 1)
    }

    /// Adds, replaces or removes files.
    pub fn set(&mut self, changes: Vec<(String, Option<Content>)>, invalidated: &mut Invalidated) {
        let admit = |(path, content): (String, Option<Content>)| {
            let id = self.id_for(&path);
            let path = Arc::<str>::from(path);
            let body = content.map(|content| content.0);
            (id, self.admit(&path, body.as_ref(), invalidated), path, body)
        };
        let admitted: Vec<_> = changes.into_iter().map(admit).collect();
        let version = |(id, language, path, body): (_, _, _, Option<Body>)| {
            Version::of(id, body.map(|body| File::new(id, path, language, body)))
        };
        let versions: Vec<Version> = admitted.into_par_iter().with_min_len(64).map(version).collect();
        self.postings.reserve(versions.iter().map(|version| version.postings.len()).sum());
        for version in versions {
            self.replace(version, invalidated);
        }
    }

    /// Takes note of a manifest, and of a language's prelude the first time that a file is in that language.
    fn admit(&mut self, path: &Arc<str>, body: Option<&Body>, invalidated: &mut Invalidated) -> &'static Language {
        let manifest = match body {
            Some(Body::Manifest(manifest)) => Some(manifest),
            _ => None,
        };
        invalidated.everything |= self.manifests.set(path, manifest);
        let language = match body {
            Some(Body::Source(facts)) => Language::named(facts.language),
            _ => Language::of(path),
        };
        let language = language.unwrap_or(&crate::languages::PLAIN_TEXT);
        if self.prelude(language).is_none() {
            let prelude = self.new_slot();
            let owner = language.prelude_owner();
            self.preludes.push((owner.name, prelude));
            let file = File::new(prelude, "".into(), owner, Body::Source(owner.prelude_facts()));
            self.replace(Version::of(prelude, Some(file)), invalidated);
        }
        language
    }

    fn replace(&mut self, version: Version, invalidated: &mut Invalidated) {
        let Version { id, file: new, marks, postings } = version;
        let old = std::mem::replace(&mut self.files[id.0 as usize], new.clone());
        if new.as_deref().is_some_and(File::is_unread) {
            self.unread.insert(id);
        } else {
            self.unread.remove(&id);
        }
        if !invalidated.everything {
            invalidated.keys.extend(digest::changed_keys(old.as_deref(), new.as_deref()));
        }
        let mut note = |key: Key| invalidated.keys.extend(Some(key).filter(|_| !invalidated.everything));
        // Adding before removing keeps a mark that both versions set from looking changed.
        for key in marks {
            if *self.marks.entry(key).and_modify(|count| *count += 1).or_insert(1) == 1 {
                note(key);
            }
        }
        for key in old.iter().flat_map(|file| file.marks()) {
            if *self.marks.entry(key).and_modify(|count| *count -= 1).or_default() == 0 {
                self.marks.remove(&key);
                note(key);
            }
        }
        for (key, ..) in old.iter().flat_map(|file| file.postings()) {
            self.postings.entry(key).or_default().retain(|posted| posted.file != id);
        }
        let Some(new) = new else { return };
        for (key, def, _) in postings {
            let list = self.postings.entry(key).or_insert_with(|| Vec::with_capacity(1));
            let path_of = |posted: &DefRef| self.files[posted.file.0 as usize].as_ref().map_or("", |file| &file.path);
            list.insert(list.partition_point(|posted| path_of(posted) <= &*new.path), DefRef { file: id, def });
        }
    }
}
