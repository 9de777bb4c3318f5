//! Finds the index keys whose meaning an edit changed.
//!
//! A key's digest covers everything that the resolver can reach from it without another lookup, and no
//! position. An edit inside a function body therefore changes no digest unless the result depends on it.

use super::{File, keys};
use crate::facts::{DefId, Expr, ExprId, List};
use crate::name::{Key, Name};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};

pub(super) fn changed_keys(old: Option<&File>, new: Option<&File>) -> Vec<Key> {
    let mut old = old.map(digests).unwrap_or_default();
    let new = new.map(digests).unwrap_or_default();
    let mut changed: Vec<Key> =
        new.into_iter().filter(|(key, digest)| old.remove(key) != Some(*digest)).map(|(key, _)| key).collect();
    changed.extend(old.into_keys());
    changed
}

fn digests(file: &File) -> FxHashMap<Key, Key> {
    let facts = &file.facts;
    let mut digests: FxHashMap<Key, Key> = FxHashMap::default();
    let mut add = |key: Key, digest: u64| {
        let entry = digests.entry(key).or_insert(file.module);
        *entry = entry.mix(digest);
    };
    let mut walker = Walker::new(file);
    let mut by_member: FxHashMap<(DefId, Name), u64> = FxHashMap::default();
    for member in &facts.members {
        let owner = facts.def(member.owner).key;
        let digest = walker.digest(Item::Expr(member.value), (owner, member.space, member.reach));
        let combined = by_member.entry((member.owner, member.name)).or_default();
        *combined = Key(*combined).mix(digest).0;
        add(keys::in_file(file.id, member.name), digest);
        add(keys::roster(file.id), owner.child(member.name).0);
    }
    for (key, def, name) in file.postings() {
        let members = name.and_then(|name| by_member.get(&(def, name)).copied());
        add(key, members.unwrap_or_else(|| walker.digest(Item::Def(def), ())));
    }
    for specifier in facts.specifiers.iter().filter(|_| file.language.rules.has_prototypes) {
        add(keys::specifiers(file.id), Name::of(specifier).0);
    }
    for (key, name, exprs) in file.handlers() {
        exprs.into_iter().for_each(|expr| add(key, walker.digest(Item::Expr(expr), name)));
    }
    digests
}

#[derive(Clone, Copy)]
enum Item {
    Expr(ExprId),
    Def(DefId),
}

struct Walker<'a> {
    file: &'a File,
    /// For each expression, then each definition: the walk that last met it, and its place in that walk.
    met: Vec<(u32, u32)>,
    walk: u32,
    queue: Vec<Item>,
}

impl<'a> Walker<'a> {
    fn new(file: &'a File) -> Self {
        Self { file, met: vec![(0, 0); file.facts.exprs.len() + file.facts.defs.len()], walk: 0, queue: Vec::new() }
    }

    /// Numbers items in the order met, so that the digest does not depend on where they are stored.
    fn number(&mut self, item: Item) -> u32 {
        let slot = match item {
            Item::Expr(id) => id.0 as usize,
            Item::Def(id) => self.file.facts.exprs.len() + id.0 as usize,
        };
        if self.met[slot].0 != self.walk {
            self.met[slot] = (self.walk, self.queue.len() as u32);
            self.queue.push(item);
        }
        self.met[slot].1
    }

    fn list(&mut self, list: List, hasher: &mut FxHasher) {
        list.len.hash(hasher);
        for &item in self.file.facts.list(list) {
            self.number(Item::Expr(item)).hash(hasher);
        }
    }

    fn digest(&mut self, start: Item, seed: impl Hash) -> u64 {
        let facts = &self.file.facts;
        let mut hasher = FxHasher::default();
        seed.hash(&mut hasher);
        self.walk += 1;
        self.queue.clear();
        self.number(start);
        let mut next = 0;
        while let Some(&item) = self.queue.get(next) {
            next += 1;
            match item {
                Item::Expr(id) => {
                    let mut expr = facts.expr(id);
                    if let Expr::Import(specifier) = &mut expr {
                        facts.specifiers[std::mem::take(specifier) as usize].hash(&mut hasher);
                    }
                    if let Some(def) = expr.def() {
                        def.0 = self.number(Item::Def(*def));
                    }
                    let (ids, list) = expr.operands();
                    ids.into_iter().flatten().for_each(|id| id.0 = self.number(Item::Expr(*id)));
                    if let Some(list) = list {
                        self.list(std::mem::take(list), &mut hasher);
                    }
                    expr.hash(&mut hasher);
                }
                Item::Def(id) => {
                    let def = facts.def(id);
                    (def.key, def.kind, def.flags, def.required_params, &def.name, &def.contract).hash(&mut hasher);
                    let exprs = [def.result, def.expected, def.receiver].map(Item::Expr);
                    for item in [Item::Def(def.parent)].into_iter().chain(exprs) {
                        self.number(item).hash(&mut hasher);
                    }
                    for list in [def.params, def.type_params, def.bases] {
                        self.list(list, &mut hasher);
                    }
                }
            }
        }
        hasher.finish()
    }
}
