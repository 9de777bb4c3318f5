//! What a call said that it was about, and what a parser or language server answered. These are exact facts.

use super::steps::Builder;
use crate::paths;
use crate::reasoning::tools::{self, Answer, Place, Relation};
use crate::replay::is_inside;
use sightline_capture::{Definition, Operation};
use sightline_code::Symbol;
use sightline_model::text::file_name;
use sightline_model::{Edge, EdgeKind, Node, NodeId, SymbolKind, Target};

const REASON: &str = "reported by the tool";

impl Builder<'_, '_> {
    fn key(&self, path: &str) -> String {
        self.facts.plan.key(&paths::resolve(&self.step.cwd, path))
    }

    pub fn declared_targets(&mut self) {
        if let Some(answer) = tools::answer(self.step) {
            return self.answered(answer);
        }
        for operation in &self.step.call.operations {
            match operation {
                Operation::Definition(definition) => _ = self.definition(definition),
                Operation::Inspect { path, line } => {
                    match (self.symbol_at(&self.key(path), line.unwrap_or(0)), self.key(path)) {
                        (Some(symbol), _) => self.target_symbol(symbol, "named in the input"),
                        (None, path) if is_inside(&path) => {
                            let target = Target {
                                id: NodeId::file(self.repository(), &path),
                                name: file_name(&path).into(),
                                path,
                            };
                            self.loose_node(&target, SymbolKind::File, None);
                            self.target(target, "named in the input");
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    fn definition(&mut self, definition: &Definition) -> NodeId {
        let path =
            definition.path.as_ref().map(|path| self.key(path).trim_start_matches('/').to_owned()).unwrap_or_default();
        let namesakes = self.graph.file(&path).into_iter().flat_map(Symbol::contents);
        let namesakes = namesakes.filter(|it| it.name() == definition.name || it.qualified_name() == definition.name);
        let id = match namesakes.min_by_key(|it| it.lines().0.abs_diff(definition.line.unwrap_or(0))) {
            Some(symbol) => {
                self.target_symbol(symbol, REASON);
                symbol.id(self.repository())
            }
            None => {
                let id = NodeId::symbol(self.repository(), &path, definition.kind, &definition.name, 0);
                let target = Target { id, name: definition.name.clone(), path };
                self.loose_node(&target, definition.kind, Some(definition));
                self.loose.add(self.step.number, target.clone(), definition.kind);
                self.target(target, REASON);
                id
            }
        };
        for dependency in
            definition.dependencies.iter().map(|name| Node::external(self.facts.context.repository_id, name))
        {
            self.layer.put_edge(Edge::exact(EdgeKind::DependsOn, id, dependency.id, REASON), self.step.number);
            self.layer.put_node(dependency, self.step.number);
        }
        id
    }

    fn answered(&mut self, Answer { subject, relation, places }: Answer) {
        let subject = self.place(&subject);
        for place in &places {
            let other = self.place(place);
            let line = place.site.or(place.line);
            let (kind, ends) = match relation {
                Relation::Found => continue,
                Relation::Callers => (EdgeKind::Calls, other.zip(subject)),
                Relation::Callees => (EdgeKind::Calls, subject.zip(other)),
                Relation::References => (EdgeKind::References, other.zip(subject)),
            };
            if let Some((from, to)) = ends.filter(|(from, to)| from != to) {
                self.layer.put_edge(Edge { line, ..Edge::exact(kind, from, to, REASON) }, self.step.number);
            }
        }
    }

    fn place(&mut self, Place { path, line, name, kind, .. }: &Place) -> Option<NodeId> {
        let file = self.graph.file(&self.key(path));
        let is_named =
            |it: &Symbol<'_>| name.as_deref().is_some_and(|name| [it.name(), it.qualified_name()].contains(&name));
        let by_name = file
            .into_iter()
            .flat_map(Symbol::contents)
            .filter(is_named)
            .min_by_key(|it| it.lines().0.abs_diff(line.unwrap_or(0)));
        if let (None, Some(name), Some(kind)) = (by_name, name.clone(), *kind) {
            let definition = Definition {
                path: Some(path.clone()),
                line: *line,
                kind,
                name,
                parameters: None,
                dependencies: Vec::new(),
            };
            return Some(self.definition(&definition));
        }
        let symbol = by_name.or_else(|| self.symbol_at(&self.key(path), (*line)?))?;
        self.target_symbol(symbol, REASON);
        Some(symbol.id(self.repository()))
    }
}
