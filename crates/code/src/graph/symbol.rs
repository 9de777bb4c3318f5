//! A handle on one node of the graph.

use super::CodeGraph;
use crate::contract::{Count, ResultUse};
use crate::excerpt::Code;
use crate::facts::{Def, DefId, DefKind, Flags, Site};
use crate::fit::miscount;
use crate::languages::Language;
use crate::name::Name;
use crate::project::{DefRef, File};
use crate::resolve::{EdgeData, Rule, SymbolKey};
use petgraph::Direction;
use petgraph::visit::EdgeRef;
use sightline_model::text::file_name;
use sightline_model::{EdgeKind, Node, NodeId, RepositoryId, SymbolKind};

/// A file, or a class, function or method in one.
#[derive(Clone, Copy)]
pub struct Symbol<'g> {
    pub(super) graph: &'g CodeGraph,
    pub(super) file: &'g File,
    pub(super) def: DefId,
}

/// An edge, seen from one end.
#[derive(Clone, Copy)]
pub struct Link<'g> {
    pub other: Symbol<'g>,
    pub kind: EdgeKind,
    pub rule: Rule,
    pub line: u32,
}

impl CodeGraph {
    pub fn file(&self, path: &str) -> Option<Symbol<'_>> {
        self.project.at(path).map(|file| Symbol { graph: self, file, def: DefId::FILE })
    }

    pub fn files(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.project.files().map(|file| Symbol { graph: self, file, def: DefId::FILE })
    }

    pub fn find(&self, path: &str, kind: SymbolKind, qualified_name: &str, overload: u32) -> Option<Symbol<'_>> {
        let file = self.file(path)?;
        let is_it =
            |it: &Symbol<'_>| (it.qualified_name(), it.kind(), it.overload()) == (qualified_name, kind, overload);
        std::iter::once(file).chain(file.contents()).find(is_it)
    }

    pub fn locate(&self, definition: &crate::Definition) -> Option<Symbol<'_>> {
        self.find(&definition.path, definition.kind, &definition.qualified_name, definition.overload)
    }

    /// The folder of the nearest manifest of that name above a file.
    pub fn project_of<'a>(&'a self, path: &'a str, manifest: &'a str) -> Option<&'a str> {
        self.project.manifests.above(path, manifest).next().map(|(folder, _)| folder)
    }

    /// The folder of a package of the project: a Go import path, a crate or an npm package.
    pub fn folder_of_package(&self, import_path: &str) -> Option<String> {
        let cuts = import_path.match_indices('/').map(|(at, _)| at).chain([import_path.len()]);
        cuts.rev().find_map(|cut| {
            let named = |manifest| self.project.manifests.named(&import_path[..cut], manifest, "");
            let (root, _) = ["go.mod", "Cargo.toml", "package.json"].into_iter().find_map(named)?;
            crate::project::join(root, &import_path[cut..])
        })
    }

    pub(super) fn symbol(&self, def: DefRef) -> Symbol<'_> {
        Symbol { graph: self, file: self.project.file(def.file), def: def.def }
    }
}

impl PartialEq for Symbol<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.reference() == other.reference()
    }
}

impl Eq for Symbol<'_> {}

impl std::hash::Hash for Symbol<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.reference().hash(state);
    }
}

impl<'g> Symbol<'g> {
    pub(super) fn facts(self) -> &'g Def {
        self.file.facts.def(self.def)
    }

    pub(super) fn reference(self) -> DefRef {
        DefRef { file: self.file.id, def: self.def }
    }

    pub(super) fn key(self) -> SymbolKey {
        SymbolKey { file: self.file.id, key: self.facts().key }
    }

    pub fn path(self) -> &'g str {
        &self.file.path
    }

    pub fn is_file(self) -> bool {
        self.def == DefId::FILE
    }

    pub fn name(self) -> &'g str {
        if self.is_file() { file_name(self.path()) } else { &self.facts().name }
    }

    pub fn qualified_name(self) -> &'g str {
        if self.is_file() { self.path() } else { &self.facts().qualified_name }
    }

    pub fn kind(self) -> SymbolKind {
        self.facts().kind.label()
    }

    pub fn overload(self) -> u32 {
        self.facts().overload
    }

    /// Its header, on one line.
    pub fn signature(self) -> &'g str {
        &self.facts().signature
    }

    pub fn lines(self) -> (u32, u32) {
        (self.facts().start_line, self.facts().end_line)
    }

    /// A test, a benchmark, or code that serves one.
    pub fn is_test(self) -> bool {
        self.file.is_test || self.facts().is(Flags::TEST)
    }

    pub fn id(self, repository: &RepositoryId) -> NodeId {
        NodeId::symbol(repository, self.path(), self.kind(), self.qualified_name(), self.overload())
    }

    /// The symbol or file that it is written in.
    pub fn parent(self) -> Option<Symbol<'g>> {
        (!self.is_file()).then(|| Symbol { def: self.file.facts.enclosing_symbol(self.facts().parent), ..self })
    }

    /// The type of a method that is written outside it, as in Go and Rust.
    pub(super) fn extended_type(self) -> Option<Symbol<'g>> {
        let is_in_extension = self.file.facts.def(self.facts().parent).kind == DefKind::Extension;
        let mut edges = is_in_extension.then(|| self.edges(Direction::Incoming))?;
        edges.find(|(_, edge)| edge.kind == EdgeKind::Contains).map(|(class, _)| class)
    }

    /// The symbols written inside it, at any depth, in source order.
    pub fn contents(self) -> impl Iterator<Item = Symbol<'g>> {
        let later = self.file.facts.def_ids().skip(self.def.0 as usize + 1).map(move |def| Symbol { def, ..self });
        later.take_while(move |it| it.facts().parent >= self.def).filter(|it| it.facts().is(Flags::SYMBOL))
    }

    /// The lines on which its own code calls something by this name, and reaches nothing in the project.
    pub fn lines_left_calling(self, name: &str) -> Vec<u32> {
        let wanted = Name::of(name);
        let links = self.outgoing();
        let is_resolved = |line: u32| links.iter().any(|link| link.line == line && link.other.is_called(name));
        let sites = self.file.facts.sites.iter().filter(|it| it.owner == self.def && it.name == wanted);
        sites.map(|site| site.line).filter(|&line| !is_resolved(line)).collect()
    }

    /// Whether it works with the result of its call of that name on a line. One that ignores the result,
    /// mounts it or hands it straight on does not.
    pub fn uses_result(self, name: &str, line: u32) -> bool {
        let facts = &self.file.facts;
        let mut sites = facts.sites.iter().filter(|it| it.line == line && it.name == Name::of(name));
        sites.any(|site| {
            matches!(facts.shape(site).result, ResultUse::Kept | ResultUse::Operand | ResultUse::Unpacked(_))
        })
    }

    /// The names that its file calls or mentions.
    pub fn names_used(self) -> impl Iterator<Item = Name> + use<'g> {
        self.file.facts.sites.iter().map(|site| site.name)
    }

    /// Whether the arguments of a call of `callee`'s name on a line are as many as it takes.
    pub fn could_call(self, callee: Symbol<'_>, line: u32) -> bool {
        let facts = &self.file.facts;
        let fits = |site: &Site| {
            let shape = facts.shape(site);
            let contract = callee.facts().contract.as_deref().filter(|_| shape.count == Count::Exact);
            contract.is_some_and(|it| miscount(it, shape.positional.into(), facts.keywords(shape.keywords)).is_none())
        };
        facts.sites.iter().filter(|it| it.line == line && it.name == Name::of(callee.name())).any(fits)
    }

    pub(crate) fn is_called(self, name: &str) -> bool {
        self.name() == name
            || self.facts().is(Flags::CONSTRUCTOR) && self.parent().is_some_and(|class| class.name() == name)
    }

    /// What it imports from outside the project, with the line of each import.
    pub fn external_dependencies(self) -> Vec<(&'g str, u32)> {
        let resolution = self.graph.resolutions.get(&self.file.id).filter(|_| self.is_file());
        let positions = resolution.iter().flat_map(|resolution| &resolution.findings.external);
        let dependencies = positions.map(|&position| &self.file.facts.dependencies[position as usize]);
        let mut external: Vec<_> = dependencies.map(|it| (&*it.label, it.line)).filter(|it| !it.0.is_empty()).collect();
        external.sort_unstable();
        external.dedup_by_key(|(label, _)| *label);
        external
    }

    /// The routes that a file declares: the method and path, the line, and the handler.
    pub fn routes(self) -> Vec<(&'g str, u32, Symbol<'g>)> {
        let graph = self.graph;
        let resolved = graph.resolutions.get(&self.file.id).into_iter().flat_map(|it| &it.findings.routes);
        let route = |(position, handler): &(u32, SymbolKey)| {
            let route = &self.file.facts.routes[*position as usize];
            Some((&*route.name, route.line, graph.symbol(graph.links[*graph.nodes.get(handler)?])))
        };
        resolved.filter_map(route).collect()
    }

    pub(crate) fn language(self) -> &'static Language {
        self.file.language
    }

    /// What is parsed of its file's text.
    pub(crate) fn code_in(self, text: &str) -> Option<Code<'_>> {
        self.is_source().then(|| self.language().code_in(text).ok()).flatten()
    }

    pub fn is_source(self) -> bool {
        matches!(self.file.body, crate::content::Body::Source(_))
    }

    pub(super) fn edges(self, direction: Direction) -> impl Iterator<Item = (Symbol<'g>, EdgeData)> {
        let graph = self.graph;
        let edges =
            graph.nodes.get(&self.key()).into_iter().flat_map(move |&it| graph.links.edges_directed(it, direction));
        let resolved = edges.filter_map(move |edge| {
            let is_outgoing = direction == Direction::Outgoing;
            let other = graph.symbol(graph.links[if is_outgoing { edge.target() } else { edge.source() }]);
            let (from, to) = if is_outgoing { (self, other) } else { (other, self) };
            (!from.is_cut_from(to, edge.weight().kind)).then_some((other, *edge.weight()))
        });
        resolved.chain(self.added_edges(direction))
    }

    fn links(self, direction: Direction) -> Vec<Link<'g>> {
        let link = |(other, edge): (_, EdgeData)| Link { other, kind: edge.kind, rule: edge.rule, line: edge.line };
        let mut links: Vec<Link<'g>> = self.edges(direction).map(link).collect();
        links.sort_unstable_by_key(|link| (link.kind, link.line, link.other.path(), link.other.def, link.rule));
        links.dedup_by_key(|link| (link.kind, link.line, link.other));
        links
    }

    pub fn outgoing(self) -> Vec<Link<'g>> {
        self.links(Direction::Outgoing)
    }

    pub fn incoming(self) -> Vec<Link<'g>> {
        self.links(Direction::Incoming)
    }

    pub(super) fn is_method(self) -> bool {
        self.facts().kind == DefKind::Method
    }

    pub fn to_node(self, repository: &RepositoryId) -> Node {
        self.node_with_id(self.id(repository))
    }

    pub(super) fn node_with_id(self, id: NodeId) -> Node {
        let signature = &self.facts().signature;
        Node {
            id,
            kind: self.kind().into(),
            name: self.name().into(),
            qualified_name: self.qualified_name().into(),
            path: Some(self.path().into()),
            start_line: Some(self.lines().0),
            end_line: Some(self.lines().1),
            confidence: 1.0,
            signature: (!signature.is_empty()).then(|| signature.to_string()),
            is_test: self.is_test(),
            ..Node::default()
        }
    }
}
