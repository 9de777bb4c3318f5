//! One step as an action in the graph, with what it targeted and the changes it led to.

use super::changes::FileDelta;
use super::layer::Layer;
use super::words::Words;
use super::{Facts, narrate};
use crate::reasoning::resolve::Loose;
use crate::script::ScriptStep;
use sightline_capture::Definition;
use sightline_code::{CodeGraph, Symbol};
use sightline_model::text::{file_name, shorten};
use sightline_model::*;

pub(super) fn describe(
    facts: &Facts<'_>,
    step: &ScriptStep,
    graph: &CodeGraph,
    layer: &mut Layer<'_>,
    words: &mut Words<'_>,
) -> (Step, StepDetail) {
    let record = &facts.replayed.steps[step.number as usize - 1];
    let id = StepId::of(facts.context.session_id, &step.call.id);
    let mut builder =
        Builder { facts, step, graph, layer, loose: &mut words.state.loose, id, detail: StepDetail::default() };
    builder.changes(facts.changes.at(step.number));
    builder.declared_targets();
    builder.shown_targets();
    let mut detail = builder.detail;
    detail.tool = step.call.tool.clone();
    detail.time = step.call.time.map(|time| time.to_string());
    detail.why = step.why.as_ref().map(|why| why.shortened(2000));
    detail.conclusion = step.conclusion.as_ref().map(|text| shorten(text, 1000));
    if let Some(explained) = facts.explanations.at(step.number) {
        detail.request.clone_from(&explained.request);
        detail.reason.clone_from(&explained.reason);
    }
    let tests = record.runs.iter().filter(|it| it.run.check.kind == CheckKind::Test).map(|it| it.counts);
    detail.tests = tests.reduce(|a, b| if a.status == TestStatus::Failed { a } else { b });
    let classified =
        words.read(step, id.node(), &mut detail, graph, layer).filter(|_| step.call.declared_kind.is_none());
    let row = narrate::row(facts, step, &detail);
    let row = Step { id, kind: classified.unwrap_or(row.kind), ..row };

    let session = SessionFacts {
        tool: Some(detail.tool.clone()),
        intent: detail.why.as_ref().map(|why| shorten(&why.text, 300)),
        conclusion: detail.conclusion.as_ref().map(|text| shorten(text, 300)),
        outcome: Some(row.outcome),
        time: detail.time.clone(),
        ..SessionFacts::default()
    };
    let action = Node {
        id: id.node(),
        kind: NodeKind::AgentAction(row.kind),
        qualified_name: row.sentence.clone(),
        name: row.sentence.clone(),
        confidence: step.call.confidence.unwrap_or(1.0),
        ..Node::default()
    };
    layer.put_node(Node { session: Some(session.into()), ..action }, step.number);
    (row, detail)
}

pub(super) struct Builder<'a, 'l> {
    pub facts: &'a Facts<'a>,
    pub step: &'a ScriptStep,
    pub graph: &'a CodeGraph,
    pub layer: &'a mut Layer<'l>,
    pub loose: &'a mut Loose,
    id: StepId,
    detail: StepDetail,
}

impl<'a> Builder<'a, '_> {
    pub fn repository(&self) -> &'a RepositoryId {
        self.facts.context.repository_id
    }

    pub fn target(&mut self, target: Target, reason: &'static str) {
        if self.detail.targets.iter().all(|known| known.id != target.id) {
            self.layer.put_edge(Edge::exact(EdgeKind::Targets, self.id.node(), target.id, reason), self.step.number);
            self.detail.targets.push(target);
        }
    }

    pub fn target_symbol(&mut self, symbol: Symbol<'_>, reason: &'static str) {
        let name = if symbol.is_file() { symbol.name() } else { symbol.qualified_name() };
        let target = Target { id: self.layer.include(symbol), name: name.into(), path: symbol.path().into() };
        self.target(target, reason);
    }

    fn changes(&mut self, files: &[FileDelta<'a>]) {
        let changes = &self.facts.changes;
        let record = &self.facts.replayed.steps[self.step.number as usize - 1];
        self.detail.files = files.iter().map(|file| self.layer.edited_file(file)).collect();
        let mut symbols = changes.symbols(files);
        // A class is changed whenever a method is added; the method is the news.
        symbols.sort_by_key(|change| (change.extent == Extent::Cosmetic, change.symbol().kind == SymbolKind::Class));
        for change in &symbols {
            let symbol = change.symbol();
            let target = Target {
                id: symbol.id(self.repository()),
                name: symbol.qualified_name.clone(),
                path: symbol.path.clone(),
            };
            if let Some(current) =
                change.new.and_then(|it| self.graph.find(&it.path, it.kind, &it.qualified_name, it.overload))
            {
                self.layer.watch(current);
            }
            if let Some(old) = change.renamed_from() {
                self.layer.put_edge(
                    Edge::exact(EdgeKind::Follows, target.id, old.id(self.repository()), "renamed or moved"),
                    self.step.number,
                );
            }
            self.change(StepChange {
                target,
                change: change.kind(),
                extent: change.extent,
                diff: Some(changes.diff(files, change)),
            });
        }
        for file in files {
            let unplayed = record.unplayed.get(file.path).filter(|_| !file.history.versions[file.after].is_exact);
            let has_symbols = symbols.iter().any(|change| change.symbol().path == file.path);
            let Some(extent) =
                changes.top_level_extent(file).or((unplayed.is_some() || !has_symbols).then_some(Extent::Body))
            else {
                continue;
            };
            let diff =
                unplayed.map_or_else(|| Some(file.diff()), |logged| Some(logged.clone()).filter(|it| !it.is_empty()));
            let target = Target {
                id: NodeId::file(self.repository(), file.path),
                name: file_name(file.path).into(),
                path: file.path.into(),
            };
            match self.graph.file(file.path) {
                Some(symbol) => _ = self.layer.include(symbol),
                None => self.loose_node(&target, SymbolKind::File, None),
            }
            self.change(StepChange { target, change: file.kind(), extent, diff });
        }
    }

    /// A node for something that the log names and the code graph does not have.
    pub fn loose_node(&mut self, target: &Target, kind: SymbolKind, definition: Option<&Definition>) {
        if definition.is_none() && self.layer.has(target.id) {
            return;
        }
        let name = target.name.rsplit('.').next().filter(|_| kind != SymbolKind::File).unwrap_or(&target.name);
        let line = definition.and_then(|it| it.line);
        let node = Node {
            id: target.id,
            kind: kind.into(),
            name: name.into(),
            qualified_name: if kind == SymbolKind::File { &target.path } else { &target.name }.clone(),
            path: Some(target.path.clone()).filter(|path| !path.is_empty()),
            start_line: line,
            end_line: line,
            confidence: 1.0,
            signature: definition
                .and_then(|it| it.parameters.as_ref())
                .map(|parameters| format!("{name}({})", parameters.join(", "))),
            session: Some(
                SessionFacts { attention: definition.map(|_| Attention::Glimpsed), ..SessionFacts::default() }.into(),
            ),
            ..Node::default()
        };
        self.layer.put_node(node, self.step.number);
    }

    fn change(&mut self, change: StepChange) {
        let id = NodeId::change(self.id, change.target.id);
        let step = self.step.number;
        let target = &change.target;
        let commit = self.facts.commit_of(self.step, &target.path).map(str::to_owned);
        let content = self.detail.files.iter().find(|it| it.path == target.path).and_then(|it| it.before.clone());
        let node = Node {
            id,
            kind: NodeKind::CodeChange(change.change),
            name: target.name.clone(),
            qualified_name: target.name.clone(),
            path: Some(target.path.clone()),
            confidence: if change.diff.is_some() { 1.0 } else { 0.5 },
            session: Some(
                SessionFacts { diff: change.diff.clone(), commit, content, ..SessionFacts::default() }.into(),
            ),
            ..Node::default()
        };
        self.layer.put_node(node, step);
        self.layer.put_edge(Edge::exact(EdgeKind::LeadsTo, self.id.node(), id, "the step made this change"), step);
        self.layer.put_edge(Edge::exact(EdgeKind::Targets, id, target.id, "what changed"), step);
        self.target(target.clone(), "edited");
        self.detail.changes.push(change);
    }

    pub fn symbol_at(&self, path: &str, line: u32) -> Option<Symbol<'a>> {
        let file = self.graph.file(path)?;
        file.contents().filter(|it| (it.lines().0..=it.lines().1).contains(&line)).last().or(Some(file))
    }

    /// The symbols whose lines came back, the most fully shown first.
    fn shown_targets(&mut self) {
        let record = &self.facts.replayed.steps[self.step.number as usize - 1];
        let mut shown: Vec<(usize, Symbol<'a>)> = Vec::new();
        for (file, positions) in
            record.shown.iter().filter_map(|(path, positions)| Some((self.graph.file(path)?, positions)))
        {
            let symbols: Vec<Symbol<'a>> = std::iter::once(file).chain(file.contents()).collect();
            let mut owners = vec![0; positions.iter().max().map_or(0, |last| last + 1)];
            for (index, symbol) in symbols.iter().enumerate().skip(1) {
                let end = (symbol.lines().1 as usize).min(owners.len());
                owners[(symbol.lines().0 as usize - 1).min(end)..end].fill(index);
            }
            let mut counts = vec![0; symbols.len()];
            positions.iter().for_each(|&position| counts[owners[position]] += 1);
            // The file stands for lines outside any symbol, and matters only if there is nothing else.
            counts[0] = usize::from(counts[1..].iter().all(|&count| count == 0));
            shown.extend(counts.into_iter().zip(symbols).filter(|&(count, _)| count > 0));
        }
        shown.sort_by_key(|&(count, symbol)| {
            (symbol.is_test(), symbol.kind() == SymbolKind::Class, std::cmp::Reverse(count))
        });
        let is_edit = !self.detail.changes.is_empty();
        for (_, symbol) in shown {
            self.layer.include(symbol);
            if !is_edit {
                self.target_symbol(symbol, "shown in the result");
            }
        }
        for symbol in record.mentioned.iter().filter_map(|(path, line)| self.symbol_at(path, *line)).collect::<Vec<_>>()
        {
            let edge =
                Edge::exact(EdgeKind::Mentions, self.id.node(), self.layer.include(symbol), "named in the output");
            self.layer.put_edge(edge, self.step.number);
        }
    }
}
