//! Every file's facts, and the index through which one file finds what another defines.

mod digest;
mod manifest;

use crate::content::Body;
use crate::facts::{DefId, DefKind, FileFacts, Flags, Reach};
use crate::languages::{Language, is_test_path};
use crate::name::{Key, Name};
pub(crate) use manifest::{Manifest, Manifests, folders_above, join};
use rustc_hash::{FxHashMap, FxHashSet};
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
        Self { id, is_test: is_test_path(&path), path, language, facts, body, module_path, module }
    }

    pub fn is_prelude(&self) -> bool {
        self.path.is_empty()
    }

    /// The key of the file's module, or of a module written inside it.
    pub fn module(&self, def: DefId) -> Key {
        let outwards = std::iter::successors(Some(def), |&id| Some(self.facts.def(id).parent));
        let nested: Vec<DefId> = outwards.take_while(|&id| id != DefId::FILE).collect();
        nested.iter().rev().fold(self.module, |key, &id| key.child(Name::of(&self.facts.def(id).name)))
    }

    /// What the file adds to the index. An entry with a name stands for the members of that name.
    fn postings(&self) -> Vec<(Key, DefId, Option<Name>)> {
        let (facts, family) = (&self.facts, self.language.family);
        let mut postings = Vec::new();
        for id in facts.def_ids().filter(|_| matches!(self.body, Body::Source(_) | Body::Skipped { .. })) {
            let def = facts.def(id);
            match def.kind {
                DefKind::Module => {
                    let module = self.module(id);
                    postings.push((keys::module(module), id, None));
                    let shared = facts.members_of(id).iter().filter(|member| member.reach != Reach::ThisFile);
                    postings.extend(shared.map(|member| (keys::member(module, member.name), id, Some(member.name))));
                }
                DefKind::Extension => postings.push((keys::extension(family, Name::of(&def.name)), id, None)),
                DefKind::Class if def.is(Flags::INTERFACE) && self.language.rules.structural_interfaces => {
                    let method = facts.members_of(id).first();
                    postings.extend(method.map(|method| (keys::interface_with(method.name), id, None)));
                }
                _ => {}
            }
        }
        postings.dedup();
        postings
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
            for id in self.facts.def_ids().skip(1) {
                match self.facts.def(id) {
                    def if def.kind == DefKind::Module => marks.push(keys::namespace(self.module(id))),
                    def if def.is(Flags::SYMBOL) => {
                        marks.push(keys::symbol_named(Name::of(&def.name)));
                        marks.extend(def.is(Flags::GETTER).then(|| keys::getter_named(Name::of(&def.name))));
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
    use super::{FileId, Key, Name};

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

    pub fn interface_with(method: Name) -> Key {
        Key::root("interface").child(method)
    }

    pub fn symbol_named(name: Name) -> Key {
        Key::root("symbol").child(name)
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
    preludes: Vec<(&'static str, FileId)>,
    pub manifests: Manifests,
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

    pub fn posted(&self, key: Key) -> &[DefRef] {
        self.postings.get(&key).map_or(&[], Vec::as_slice)
    }

    pub fn is_marked(&self, key: Key) -> bool {
        self.marks.contains_key(&key)
    }

    pub fn prelude(&self, family: &str) -> Option<FileId> {
        self.preludes.iter().find(|(name, _)| *name == family).map(|&(_, id)| id)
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

    /// Adds, replaces or removes a file.
    pub fn set(&mut self, path: &str, body: Option<Body>, invalidated: &mut Invalidated) {
        let (id, path) = (self.id_for(path), Arc::<str>::from(path));
        let manifest = match &body {
            Some(Body::Manifest(manifest)) => Some(manifest),
            _ => None,
        };
        invalidated.everything |= self.manifests.set(&path, manifest);
        let language = Language::of(&path).unwrap_or(&crate::languages::PLAIN_TEXT);
        if self.prelude(language.family).is_none() {
            let prelude = self.new_slot();
            self.preludes.push((language.family, prelude));
            let file = File::new(prelude, "".into(), language, Body::Source(language.prelude_facts()));
            self.replace(prelude, Some(file), invalidated);
        }
        self.replace(id, body.map(|body| File::new(id, path, language, body)), invalidated);
    }

    fn replace(&mut self, id: FileId, new: Option<File>, invalidated: &mut Invalidated) {
        let new = new.map(Arc::new);
        let old = std::mem::replace(&mut self.files[id.0 as usize], new.clone());
        if !invalidated.everything {
            invalidated.keys.extend(digest::changed_keys(old.as_deref(), new.as_deref()));
        }
        let mut note = |key: Key| invalidated.keys.extend(Some(key).filter(|_| !invalidated.everything));
        // Adding before removing keeps a mark that both versions set from looking changed.
        for key in new.iter().flat_map(|file| file.marks()) {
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
        for (key, def, _) in new.postings() {
            let list = self.postings.entry(key).or_insert_with(|| Vec::with_capacity(1));
            let path_of = |posted: &DefRef| self.files[posted.file.0 as usize].as_ref().map_or("", |file| &file.path);
            list.insert(list.partition_point(|posted| path_of(posted) <= &*new.path), DefRef { file: id, def });
        }
    }
}
