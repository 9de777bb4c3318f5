//! Follows the agent's words through the steps: what they name, what they mean to do, and what kind of edit follows.

use super::Facts;
use super::layer::Layer;
use crate::journal::Journal;
use crate::reasoning::Reading;
use crate::reasoning::edits::{Classifier, Edit};
use crate::reasoning::focus::Focus;
use crate::reasoning::names::{Name, Origin, Sense, is_distinctive};
use crate::reasoning::resolve::{Entity, Loose, Resolution, Resolver};
use crate::script::ScriptStep;
use sightline_code::CodeGraph;
use sightline_model::*;
use std::collections::BTreeMap;

/// Of a name that nothing resembles.
const UNHEARD: f32 = 0.3;

pub(super) struct Words<'a> {
    facts: &'a Facts<'a>,
    aliases: BTreeMap<&'a str, Alias<'a>>,
    pub state: &'a mut WordsState,
}

#[derive(Default)]
pub(super) struct WordsState {
    classifier: Journal<(), Classifier>,
    focus: Focus,
    pub loose: Loose,
}

impl WordsState {
    pub fn rewind(&mut self, kept: u32) {
        self.classifier.rewind(kept);
        self.focus.rewind(kept);
        self.loose.rewind(kept);
    }
}

impl<'a> Words<'a> {
    pub fn new(facts: &'a Facts<'a>, state: &'a mut WordsState) -> Self {
        Self { facts, aliases: aliases(facts.context.corrections), state }
    }

    /// Completes a step's detail. For an edit, returns FIX or REFACTOR where there is evidence.
    pub fn read(
        &mut self,
        step: &ScriptStep,
        id: NodeId,
        detail: &mut StepDetail,
        graph: &CodeGraph,
        layer: &mut Layer<'_>,
    ) -> Option<ActionKind> {
        let Reading { thoughts, names, .. } = &*self.facts.readings[step.number as usize - 1];
        detail.intentions.clone_from(&thoughts.intentions);
        detail.alternatives.clone_from(&thoughts.alternatives);
        detail.findings.clone_from(&thoughts.findings);
        self.state.focus.advance(step.number);
        for target in detail.targets.iter().rev() {
            self.state.focus.enter(&target.path);
            self.state.focus.touch(&target.path, &target.name, !detail.changes.is_empty());
        }
        let changes = &self.facts.changes;
        let repository = self.facts.context.repository_id;
        let files = changes.at(step.number);
        let symbols = changes.symbols(changes.at(step.number));
        for old in symbols.iter().filter_map(|it| it.renamed_from().or(it.old.filter(|_| it.new.is_none()))) {
            self.state.loose.add(
                step.number,
                Target { id: old.id(repository), name: old.qualified_name.clone(), path: old.path.clone() },
                old.kind,
            );
        }
        for name in names {
            let beside: Vec<&str> = names
                .iter()
                .filter(|it| (it.origin, it.passage) == (name.origin, name.passage))
                .map(Name::last)
                .collect();
            let Some(mention) = self.mention(name, &beside, step.number, id, graph, layer) else { continue };
            if name.origin == Origin::Words {
                if mention.confidence >= CONFIDENT {
                    self.state.focus.touch(&mention.target.path, &mention.target.name, false);
                }
                detail.mentions.push(mention);
            }
        }
        let side = |after: bool| {
            files
                .iter()
                .flat_map(|it| it.history.lines(&it.history.versions[if after { it.after } else { it.before }]))
                .collect()
        };
        let is_known = !files.is_empty() && files.iter().all(|it| it.history.versions[it.after].is_exact);
        let renames =
            symbols.iter().filter_map(|it| Some((it.renamed_from()?.name.as_str(), it.symbol().name.as_str())));
        let edit = is_known.then(|| Edit { before: side(false), after: side(true), renames: renames.collect() });
        let (kind, evidence) = self.state.classifier.edit(step.number, ()).step(step, detail, edit)?;
        detail.evidence = Some(evidence.into());
        Some(kind)
    }

    fn mention(
        &self,
        name: &Name,
        beside: &[&str],
        step: u32,
        action: NodeId,
        graph: &CodeGraph,
        layer: &mut Layer<'_>,
    ) -> Option<Mention> {
        let repository = self.facts.context.repository_id;
        let resolver =
            Resolver { graph, loose: &self.state.loose, focus: &self.state.focus, vocabulary: self.facts.vocabulary };
        let alias = self.aliases.get(name.spelling.as_str());
        // Another session may have renamed the symbol, in code that this one has or has not.
        let merged = |anchor: &Anchor| {
            let names = lineage(anchor.target(), self.facts.context.cache.renames());
            let symbol = names.iter().find_map(|it| crate::find_in_file(graph, repository, &it.path, it.id));
            symbol.map(Entity::from).or_else(|| names.iter().find_map(|it| self.state.loose.with_id(it.id)))
        };
        let resolution = match alias {
            Some(Alias::Dismissed) => return None,
            Some(Alias::Apart) => Resolution::Doubtful { candidates: Vec::new() },
            Some(Alias::Symbol(anchor)) if let Some(entity) = merged(anchor) => {
                Resolution::Sure { entity, confidence: 1.0, rule: "as a person merged it" }
            }
            _ => match resolver.resolve(name, beside) {
                Resolution::Unheard => resolver.guess(name),
                resolution => resolution,
            },
        };
        let is_code = name.sense == Sense::Callable
            || is_distinctive(name.last()) && (name.is_marked || name.last().starts_with(char::is_lowercase));
        let (target, confidence, rule) = match resolution {
            Resolution::Sure { entity, confidence, rule } => {
                entity.symbol.into_iter().for_each(|symbol| layer.mention(symbol));
                (entity.target(repository), confidence, rule)
            }
            _ if name.origin != Origin::Words => return None,
            Resolution::Doubtful { candidates } => self.doubtful(name, &candidates, alias.is_some(), step, layer),
            Resolution::Unheard if is_code => self.doubtful(name, &[], false, step, layer),
            Resolution::Unheard | Resolution::Nothing => return None,
        };
        let place = match name.origin {
            Origin::Words => "by the agent",
            Origin::Failure => "in a failure",
            Origin::Comment => "in a comment",
        };
        let reason = format!("`{}` named {place}; found {rule}", name.spelling).into();
        layer.put_edge(Edge { confidence, reason, ..Edge::exact(EdgeKind::Mentions, action, target.id, "") }, step);
        Some(Mention { spelling: name.spelling.clone(), target, confidence })
    }

    fn doubtful(
        &self,
        name: &Name,
        candidates: &[(Entity<'_>, f32)],
        is_apart: bool,
        step: u32,
        layer: &mut Layer<'_>,
    ) -> (Target, f32, &'static str) {
        let repository = self.facts.context.repository_id;
        let spelling = &name.spelling;
        let id = NodeId::doubtful(repository, spelling);
        let confidence = if is_apart { 1.0 } else { candidates.first().map_or(UNHEARD, |best| best.1) };
        let candidates =
            candidates.iter().map(|&(entity, confidence)| Candidate { symbol: entity.target(repository), confidence });
        let facts = SessionFacts {
            attention: Some(Attention::Mentioned),
            candidates: candidates.collect(),
            ..SessionFacts::default()
        };
        let name = spelling.clone();
        let qualified_name = spelling.clone();
        layer.put_node(
            Node {
                id,
                kind: SymbolKind::Doubtful.into(),
                name,
                qualified_name,
                confidence,
                session: Some(facts.into()),
                ..Node::default()
            },
            step,
        );
        (
            Target { id, name: spelling.clone(), path: String::new() },
            confidence,
            if is_apart { "as a person kept it apart" } else { "in no certain way" },
        )
    }
}
