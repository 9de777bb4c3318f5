//! The architecture above the symbols: modules, services, endpoints, clusters, and what the user names.

mod clusters;
pub(crate) mod rules_file;

use crate::graph::{CodeGraph, Symbol};
use crate::project::{folders_above, join};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sightline_model::text::{count, file_name, folder_of};
use sightline_model::{CONFIDENT, ComponentKind, ComponentRule, Edge, EdgeKind, Node, NodeId, NodeKind, RepositoryId};
use std::collections::BTreeMap;

/// A folder with one of these is built, and usually deployed, as one.
const SERVICE_MANIFESTS: [&str; 14] = [
    "package.json",
    "pyproject.toml",
    "setup.py",
    "go.mod",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
    "Package.swift",
    "pubspec.yaml",
    "CMakeLists.txt",
    "Dockerfile",
];

/// ArchitecturalComponent nodes, with BELONGS_TO edges into them and DEPENDS_ON edges between them.
#[derive(Default)]
pub struct Components {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// The source files, sorted, and the ties between them.
    pub files: Vec<(NodeId, String)>,
    pub ties: Ties,
}

/// One way of dividing the source files: for each file, the key and the name of its component.
struct Division {
    kind: ComponentKind,
    rule: ComponentRule,
    confidence: f32,
    of_file: Vec<Option<(String, String)>>,
}

/// How many calls and imports lead from one file to another, by position in the list of files.
pub type Ties = BTreeMap<(usize, usize), u32>;

impl CodeGraph {
    pub fn components(&self, repository: &RepositoryId) -> Components {
        let mut files: Vec<Symbol<'_>> = self.files().filter(|file| file.is_source()).collect();
        files.sort_unstable_by_key(|file| file.path());
        let ties = ties(&files);
        let divide = |kind, rule, confidence, of_file| Division { kind, rule, confidence, of_file };
        let folder = |path: &str| if folder_of(path).is_empty() { ".".to_owned() } else { folder_of(path).to_owned() };
        let named = rules_file::matcher(self.manifests());
        let mut services: FxHashMap<&str, Option<(String, String)>> = FxHashMap::default();
        let mut service = |path| services.entry(folder_of(path)).or_insert_with(|| self.service_of(path)).clone();
        let divisions = [
            divide(
                ComponentKind::Module,
                ComponentRule::Folder,
                1.0,
                files.iter().map(|file| Some((folder(file.path()), folder(file.path())))).collect(),
            ),
            divide(
                ComponentKind::Service,
                ComponentRule::Manifest,
                1.0,
                files.iter().map(|file| service(file.path())).collect(),
            ),
            divide(ComponentKind::Module, ComponentRule::Cluster, 0.6, clusters::named(&files, &ties)),
            divide(
                ComponentKind::Module,
                ComponentRule::RulesFile,
                1.0,
                files.iter().map(|file| named(file.path()).map(|it| (it.clone(), it))).collect(),
            ),
        ];
        let mut components = Components::default();
        let file_ids: Vec<NodeId> = files.iter().map(|file| file.id(repository)).collect();
        for division in &divisions {
            components.add_division(division, &file_ids, &ties, repository);
        }
        components.add_endpoints(&files, repository);
        components.files = file_ids.into_iter().zip(files.iter().map(|file| file.path().to_owned())).collect();
        components.ties = ties;
        components
    }

    /// The nearest folder with a manifest, and the name that it gives.
    fn service_of(&self, path: &str) -> Option<(String, String)> {
        folders_above(path).find_map(|folder| {
            let manifest =
                SERVICE_MANIFESTS.iter().filter_map(|name| join(folder, name)).find(|it| self.file(it).is_some())?;
            let stated = self.manifests().at(&manifest).and_then(|manifest| manifest.name.clone());
            Some((
                folder.to_owned(),
                stated.unwrap_or_else(|| if folder.is_empty() { "." } else { file_name(folder) }.into()),
            ))
        })
    }
}

fn ties(files: &[Symbol<'_>]) -> Ties {
    let positions: FxHashMap<&str, usize> =
        files.iter().enumerate().map(|(position, file)| (file.path(), position)).collect();
    let from_file = |(from, &file): (usize, &Symbol<'_>)| {
        let mut weights: BTreeMap<usize, u32> = BTreeMap::new();
        for link in std::iter::once(file).chain(file.contents()).flat_map(Symbol::outgoing) {
            let counts = matches!(link.kind, EdgeKind::Calls | EdgeKind::DependsOn);
            if let Some(&to) = positions.get(link.other.path()).filter(|&&to| counts && to != from) {
                *weights.entry(to).or_default() += 1;
            }
        }
        weights.into_iter().map(move |(to, weight)| ((from, to), weight))
    };
    files.par_iter().enumerate().flat_map_iter(from_file).collect()
}

fn component(repository: &RepositoryId, kind: ComponentKind, rule: ComponentRule, key: &str, name: &str) -> Node {
    Node {
        id: NodeId::of(&["component", repository, rule.as_str(), key]),
        kind: NodeKind::ArchitecturalComponent(kind),
        name: name.into(),
        qualified_name: name.into(),
        confidence: 1.0,
        rule: Some(rule),
        ..Node::default()
    }
}

impl Components {
    fn add_division(&mut self, division: &Division, files: &[NodeId], ties: &Ties, repository: &RepositoryId) {
        let Division { kind, rule, confidence, .. } = *division;
        let mut known: FxHashMap<&str, NodeId> = FxHashMap::default();
        let mut owners = Vec::new();
        for (&file, owner) in files.iter().zip(&division.of_file) {
            let id = owner.as_ref().map(|(key, name)| {
                *known.entry(key).or_insert_with(|| {
                    self.nodes.push(Node { confidence, ..component(repository, kind, rule, key, name) });
                    self.nodes[self.nodes.len() - 1].id
                })
            });
            self.edges
                .extend(id.map(|id| Edge { confidence, ..Edge::exact(EdgeKind::BelongsTo, file, id, rule.as_str()) }));
            owners.push(id);
        }
        let mut between: BTreeMap<(NodeId, NodeId), u32> = BTreeMap::new();
        for (&(from, to), weight) in ties {
            if let Some(pair) = owners[from].zip(owners[to]).filter(|(from, to)| from != to) {
                *between.entry(pair).or_default() += weight;
            }
        }
        self.edges.extend(between.into_iter().map(|((from, to), weight)| Edge {
            confidence,
            reason: format!("{} between their files", count(weight, "link")).into(),
            ..Edge::exact(EdgeKind::DependsOn, from, to, "")
        }));
    }

    /// A route is known by its shape and not by its library, so its edge is only just confident.
    fn add_endpoints(&mut self, files: &[Symbol<'_>], repository: &RepositoryId) {
        let mut known = rustc_hash::FxHashSet::default();
        for file in files {
            for (name, line, handler) in
                file.routes().into_iter().filter(|(.., handler)| !handler.is_test() && !file.is_test())
            {
                let node = component(
                    repository,
                    ComponentKind::Endpoint,
                    ComponentRule::Route,
                    &format!("{} {name}", file.path()),
                    name,
                );
                self.edges.push(Edge {
                    line: Some(line),
                    confidence: CONFIDENT,
                    ..Edge::exact(EdgeKind::BelongsTo, handler.id(repository), node.id, "route")
                });
                if known.insert(node.id) {
                    self.nodes.push(Node {
                        path: Some(file.path().into()),
                        start_line: Some(line),
                        end_line: Some(line),
                        ..node
                    });
                }
            }
        }
    }
}
