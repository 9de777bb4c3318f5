//! Whose callers an update may have altered. It goes by name, so it errs on the side of too many.

use super::{CodeGraph, Symbol};
use crate::content::Body;
use crate::facts::Flags;
use crate::name::Name;
use crate::project::{File, FileId};
use petgraph::stable_graph::NodeIndex;
use rustc_hash::{FxBuildHasher, FxHashSet};
use sightline_model::EdgeKind;
use std::hash::{BuildHasher, Hash};

/// A name on which a symbol's callers depend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallerKey(Name);

/// What updates have done to the links of a graph. Lines that merely moved do not count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stirred {
    /// There is no telling by name, as after a change to a manifest.
    pub everything: bool,
    pub keys: FxHashSet<CallerKey>,
}

impl Stirred {
    pub fn add(&mut self, other: Self) {
        self.everything |= other.everything;
        self.keys.extend(other.keys);
    }
}

/// Each link and definition of some files: a hash of it, and the name that it concerns.
#[derive(Default)]
pub(super) struct Links {
    named: FxHashSet<(u64, Name)>,
    /// What cannot be tied to a name.
    others: FxHashSet<u64>,
}

fn print(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Links {
    pub fn stirred_since(&self, earlier: &Self) -> Stirred {
        let keys = self.named.symmetric_difference(&earlier.named).map(|&(_, name)| CallerKey(name));
        Stirred { everything: self.others != earlier.others, keys: keys.collect() }
    }
}

impl CodeGraph {
    /// Takes the files as they were when their edges were made.
    pub(super) fn links_of<'f>(
        &self,
        files: impl Iterator<Item = &'f File>,
        name_of: impl Fn(NodeIndex) -> Name,
    ) -> Links {
        let mut links = Links::default();
        for file in files {
            if let Body::Skipped { .. } | Body::Unparsed(_) = file.body {
                links.others.insert(print(std::ptr::from_ref(file)));
            }
            for def in file.facts.defs.iter().filter(|def| def.is(Flags::SYMBOL)) {
                let shape = (file.id, def.key, def.flags.of_interface(), def.params.len, def.bases.len);
                links.named.insert((print(shape), Name::of(&def.name)));
            }
            self.add_resolution(file, &name_of, &mut links);
        }
        links
    }

    fn add_resolution(&self, file: &File, name_of: impl Fn(NodeIndex) -> Name, links: &mut Links) {
        let Some(resolution) = self.resolutions.get(&file.id) else { return };
        for &edge in &resolution.edges {
            let Some((from, to)) = self.links.edge_endpoints(edge) else { continue };
            let data = self.links[edge];
            let shape = print((from, to, data.kind, data.rule, data.dispatch));
            links.named.insert((shape, name_of(to)));
            links.named.extend((data.kind == EdgeKind::Implements).then(|| (shape, name_of(from))));
        }
        for call in &resolution.findings.unresolved {
            let shape = (file.id, file.facts.def(call.caller).key, call.arguments, call.has_receiver);
            links.named.insert((print(shape), call.name));
        }
        links.others.extend(resolution.findings.modules_as_values.iter().map(|module| print((file.id, module))));
    }

    pub(super) fn name_of_node<'g>(&'g self, file_of: impl Fn(FileId) -> Option<&'g File>, node: NodeIndex) -> Name {
        let place = self.links[node];
        Name::of(file_of(place.file).map_or("", |file| &file.facts.def(place.def).name))
    }
}

impl Symbol<'_> {
    pub fn caller_key(self) -> CallerKey {
        CallerKey(Name::of(&self.facts().name))
    }
}
