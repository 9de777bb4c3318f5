//! The details of one symbol, and of one edge.

use super::step::reasoning;
use super::view::{Entity, Neighbour, SessionView};
use crate::blocks::*;
use serde_json::json;
use sightline_model::page::{Block, Input, Label};
use sightline_model::text::{count, file_name};
use sightline_model::*;
use sightline_query::Result;

const MAX_ROWS: usize = 30;
const MAX_EDITS: usize = 50;
const LINES_AROUND: u32 = 4;

impl<'a> SessionView<'a> {
    pub fn symbol_details(&self, entity: Entity<'a>) -> Result<Vec<Block>> {
        let (facts, change) = (entity.facts.cloned().unwrap_or_default(), self.change_of(entity.id));
        let standing = [
            Some(entity.place()).filter(|place| !place.is_empty()).map(|place| format!("`{place}`")),
            Some(if facts.deleted { "deleted" } else { entity.attention().as_str() }.into()),
            facts.stale.then(|| "stale: compacted or changed since".into()),
            facts.shown_to_subagent.then(|| {
                if entity.attention().is_shown() { "also seen by a subagent" } else { "only a subagent saw it" }.into()
            }),
            change.and_then(|it| it.renamed_from.as_ref()).map(|old| format!("was `{old}`")),
        ];
        let mut blocks = vec![
            Block::Heading(2, vec![code(entity.short_name()), muted(entity.kind.as_str())]),
            aside(standing.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
        ];
        if entity.kind == SymbolKind::Doubtful {
            blocks.push(self.doubt(entity));
            return Ok(blocks);
        }
        let here = self.to_entity(entity.id);
        blocks.push(buttons(
            [
                Some(button("Impact", here.with("mode", "impact"), false)),
                matches!(entity.kind.symbol(), Some(SymbolKind::Function | SymbolKind::Method))
                    .then(|| button("Zoom in", here.with("mode", "inside"), false)),
                Some(button("Pin", self.address.toggled("pin", entity.id), self.address.lists("pin", entity.id))),
            ]
            .into_iter()
            .flatten(),
        ));
        let notes =
            self.said().iter().filter(|(said, about)| said.entry.edge().is_none() && about.contains(&entity.id));
        blocks.extend(section("Notes", notes.map(|said| self.entry(said))));
        blocks.extend(self.edits(entity)?);
        blocks.extend(self.callers(entity, change));

        let callee = |neighbour: Neighbour<'a>| {
            vec![self.link(neighbour.other), self.call_link(entity, neighbour.other, neighbour.line)]
        };
        let callees = self.neighbours(entity, false);
        blocks.extend(fold(
            format!("{} · {}", if entity.kind == SymbolKind::File { "Depends on" } else { "Calls" }, callees.len()),
            false,
            rows(callees.into_iter().map(callee), MAX_ROWS),
        ));
        let target = entity.target();
        let related = self.instances()?.into_iter().filter_map(|it| {
            let (from, to) = it
                .from
                .zip(it.to)
                .filter(|(from, to)| Instance::end_means(from, &target) || Instance::end_means(to, &target))?;
            Some(vec![code(if Instance::end_means(&from, &target) { &to } else { &from }), muted(it.type_name)])
        });
        blocks.extend(section("Related", rows(related, MAX_ROWS)));
        blocks.extend(self.source_section(entity));
        blocks.extend(section("History", self.history(entity)?));
        let forms = [
            self.correct(
                json!({"symbol": entity.id}),
                vec![
                    choice(
                        "kind",
                        "Kind",
                        "note",
                        [("note", "A note"), ("look_here", "Tell the agent: look here too")],
                    ),
                    field("text", "Note", "", Input::Area),
                ],
                "Add",
            ),
            self.correct(
                json!({"kind": "add_relation", "edge": {"to": entity.id}}),
                vec![field("edge.from", "A caller that is missing", "", Input::Text)],
                "Add the caller",
            ),
            self.correct(
                json!({"kind": "add_relation", "edge": {"from": entity.id}}),
                vec![field("edge.to", "A callee that is missing", "", Input::Text)],
                "Add the callee",
            ),
        ];
        blocks.extend(section("Annotate or correct", forms.into_iter().flatten()));
        Ok(blocks)
    }

    fn source_section(&self, entity: Entity<'a>) -> Option<Block> {
        let Some((path, text)) = entity.path.zip(self.text(entity)) else {
            return section(
                "Signature",
                plain(self.projection.layer().node(entity.id, self.step)?.signature.as_ref()?),
            );
        };
        let (first, last) = entity.lines.filter(|_| entity.kind != SymbolKind::File).unwrap_or((1, u32::MAX));
        let written = || {
            (1..).zip(text.lines()).filter(|(number, line)| (first..=last).contains(number) && !line.trim().is_empty())
        };
        let title = format!(
            "Source · {} of {} seen",
            written().filter(|(number, _)| entity.has_seen(*number)).count(),
            count(written().count(), "line")
        );
        section(title, source(path, &text, (first, last), |line| if entity.has_seen(line) { "seen" } else { "" }))
    }

    /// From the code that the first of its edits started with, to this step.
    fn net_diff(&self, entity: Entity<'a>, first_edit: u32) -> Result<Option<String>> {
        let Some(base) = self.reader.base_code(self.projection, first_edit)? else { return Ok(None) };
        let names = sightline_model::lineage(entity.target(), &self.remarks.renames);
        let original = names.iter().find_map(|it| base.in_file(&it.path, it.id));
        let before = original.and_then(|it| Some((base.text(it.path())?, it.lines())));
        let after = self.text(entity).zip(entity.lines).filter(|_| !entity.is_deleted());
        fn side(source: &Option<(String, (u32, u32))>) -> (Vec<&str>, usize) {
            let Some((text, (first, last))) = source else { return (Vec::new(), 1) };
            (text.lines().take(*last as usize).skip(first.saturating_sub(1) as usize).collect(), *first as usize)
        }
        let is_known = after.is_some() || entity.is_deleted();
        Ok(is_known.then(|| sightline_trail::unified(side(&before), side(&after))))
    }

    /// Its one change up to this step, with the reason; or the net change, and each edit with its own.
    fn edits(&self, entity: Entity<'a>) -> Result<Vec<Block>> {
        let layer = &self.projection.layer();
        let is_change = |edge: &&Edge| {
            layer.node(edge.from, self.step).is_some_and(|node| node.kind.node_type() == NodeType::CodeChange)
        };
        let steps: Vec<u32> = layer
            .edges_into(entity.id, self.step)
            .rev()
            .filter(is_change)
            .filter_map(|edge| edge.step)
            .take(MAX_EDITS)
            .collect();
        let details = self.details(&steps)?;
        let edits = details.iter().filter_map(|(step, detail)| {
            let change = detail.changes.iter().find(|it| it.target.id == entity.id)?;
            let title = match (change.change, change.extent) {
                (ChangeKind::Modify, Extent::Signature) => "Change · signature changed",
                (_, Extent::Cosmetic) => "Change · comments or layout",
                (ChangeKind::Modify, _) => "Change",
                (other, _) => other.past_tense(),
            };
            let link = line(muted(format!("Go to step {}", step.number)).href(self.to_step(step.number)));
            Some(
                [
                    section("Why", detail.why.iter().flat_map(reasoning)),
                    section(title, [diff(change.diff.as_deref()), link]),
                ]
                .into_iter()
                .flatten(),
            )
        });
        let edits: Vec<Block> = edits.flatten().collect();
        let Some(&latest) = steps.first().filter(|_| !edits.is_empty()) else { return Ok(Vec::new()) };
        let chain = fold("What led here", false, self.chain(&[entity], latest)?);
        let [_, .., first] = steps[..] else { return Ok(edits.into_iter().chain(chain).collect()) };
        let net = self.net_diff(entity, first)?.map(|net| match net.is_empty() {
            true => aside("It is as it was."),
            false => diff(Some(&net)),
        });
        let each = fold(
            format!("Its {}, each with its reason", count(steps.len(), "edit")),
            net.is_none() || steps.len() <= 3,
            edits,
        );
        Ok([section("Net change", net), each, chain].into_iter().flatten().collect())
    }

    fn call_link(&self, from: Entity<'a>, to: Entity<'a>, line: Option<u32>) -> Label {
        muted(line.map_or("the edge".into(), |line| format!("line {line}"))).href(self.to_edge(from.id, to.id))
    }

    fn callers(&self, entity: Entity<'a>, change: Option<&ChangedSymbol>) -> Option<Block> {
        let (mut neighbours, more) =
            (self.neighbours(entity, true), self.symbol(entity).map(|symbol| symbol.callers()).unwrap_or_default());
        neighbours.sort_by_cached_key(|neighbour| {
            (
                self.finding_about_call(neighbour.other.id, entity.id).map_or(u8::MAX, |rule| rule as u8),
                neighbour.other.attention().is_shown(),
            )
        });
        let row = |neighbour: &Neighbour<'a>| {
            // At the end of the session the report knows more than the graph, such as which callers a test reaches.
            let reported = change
                .filter(|_| self.step == self.projection.last_step())
                .and_then(|it| it.callers.iter().find(|it| it.id == neighbour.other.id));
            let standing = reported.map_or(
                if neighbour.other.attention().is_shown() {
                    neighbour.other.attention().as_str()
                } else {
                    "never seen"
                }
                .into(),
                Caller::standing,
            );
            let rule = self.finding_about_call(neighbour.other.id, entity.id);
            let class = rule.map_or("muted".into(), |it| format!("{} alarm", it.level().as_str()));
            let call =
                label(standing).class(class).href(self.to_edge(neighbour.other.id, entity.id)).title("Show the call");
            vec![self.link(neighbour.other).class(if neighbour.confidence < CONFIDENT { "guess" } else { "" }), call]
        };
        let unknown = match (self.code, more.unsearched.first()) {
            (None, _) => Some("there is no repository to look in".into()),
            (_, skipped) => skipped.map(|it| format!("`{}` was skipped ({}) and may call it", it.path, it.reason)),
        };
        let title = match more.possible.len() {
            _ if unknown.is_some() && neighbours.is_empty() => "Callers · unknown".into(),
            0 => format!("Callers · {}", neighbours.len()),
            possible => format!("Callers · {}, and {possible} more possible", neighbours.len()),
        };
        let is_quiet_test = |neighbour: &&Neighbour<'a>| {
            neighbour.other.is_test && self.finding_about_call(neighbour.other.id, entity.id).is_none()
        };
        let (tests, production): (Vec<&Neighbour<'a>>, Vec<_>) = neighbours.iter().partition(is_quiet_test);
        // There may be thousands, which are sent when they are asked for.
        let shows_all = self.address.get("callers") == "all";
        let listed = |neighbours: &[&Neighbour<'a>]| {
            let shown = if shows_all { neighbours.len() } else { neighbours.len().min(MAX_ROWS) };
            let more = (shown < neighbours.len()).then(|| {
                vec![muted(format!("and {} more", neighbours.len() - shown)).href(self.address.with("callers", "all"))]
            });
            rows(neighbours[..shown].iter().map(|neighbour| row(neighbour)).chain(more), usize::MAX)
        };
        let possible = more.possible.iter().map(|it| {
            vec![
                self.link(self.of_symbol(it.caller)).class("guess"),
                muted(format!("{}:{}", file_name(it.caller.path()), it.lines[0])),
            ]
        });
        let content = [
            unknown.map(|reason| line(label(format!("Callers are unknown: {reason}.")).class("amber"))),
            (neighbours.is_empty() && self.code.is_some()).then(|| aside("No caller was found in the repository.")),
            listed(&production),
            fold(
                format!(
                    "{} in tests, {} never seen",
                    tests.len(),
                    tests.iter().filter(|it| !it.other.attention().is_shown()).count()
                ),
                shows_all,
                listed(&tests),
            ),
            fold(format!("{} possible", more.possible.len()), false, rows(possible, MAX_ROWS)),
        ];
        section(title, content.into_iter().flatten())
    }

    pub fn edge_details(&self, from: Entity<'a>, to: Entity<'a>) -> Vec<Block> {
        let neighbour = self
            .neighbours(to, true)
            .into_iter()
            .find(|neighbour| neighbour.other.id == from.id)
            .or_else(|| self.neighbours(from, false).into_iter().find(|neighbour| neighbour.other.id == to.id));
        let mut blocks = vec![Block::Heading(2, vec![self.link(from), muted("→"), self.link(to)])];
        let said = self
            .said()
            .iter()
            .filter(|(said, about)| said.entry.edge().is_some() && about.starts_with(&[from.id, to.id]));
        let said = section("What people say", said.map(|said| self.entry(said)));
        let Some(Neighbour { kind, line: site, confidence, reason, .. }) = neighbour else {
            return blocks
                .into_iter()
                .chain([aside("The graph has no such relation at this step.")])
                .chain(said)
                .collect();
        };
        let step = self
            .projection
            .layer()
            .edges_from(from.id, self.step)
            .find(|edge| edge.to == to.id)
            .and_then(|edge| edge.step);
        let since = step.map(|step| muted(format!("· in the graph since step {step}")).href(self.to_step(step)));
        blocks.push(Block::Line(
            String::new(),
            [muted(format!("Found by: {reason} · confidence {confidence}"))].into_iter().chain(since).collect(),
        ));
        let names_it =
            |it: &&Finding| it.symbol == Some(to.id) && it.evidence.iter().any(|it| it.symbol == Some(from.id));
        let findings = self.projection.report().assessment.reasons.iter().filter(|_| self.change_of(to.id).is_some());
        blocks.extend(findings.filter(names_it).map(|it| banner(label(format!("{}.", it.message)), it.level)));
        if let Some(((path, text), site)) = from.path.zip(self.text(from)).zip(site) {
            let class = |line: u32| {
                if line == site {
                    "lit"
                } else if from.has_seen(line) {
                    "seen"
                } else {
                    ""
                }
            };
            blocks.extend(section(
                format!("{}:{site}", file_name(path)),
                source(path, &text, (site.saturating_sub(LINES_AROUND), site + LINES_AROUND), class),
            ));
        }
        let edge = |action: &str| json!({"kind": action, "edge": {"relation": kind, "from": from.id, "to": to.id}});
        let at_once = [("mark", "Mark as important"), ("remove_relation", "Remove: it is wrong")]
            .map(|(action, name)| self.correct(edge(action), Vec::new(), name));
        let forms = [
            Some(Block::Group("buttons".into(), String::new(), at_once.into_iter().flatten().collect())),
            self.correct(edge("redirect"), vec![field("to", "It really leads to", "", Input::Text)], "Redirect"),
            self.correct(
                edge("edge_note"),
                vec![field("text", "Note on this relation", "", Input::Area)],
                "Add the note",
            ),
        ];
        let may_correct = self.reader.access().require(Right::Correct).is_ok();
        blocks
            .into_iter()
            .chain(said)
            .chain(section("Annotate or correct", forms.into_iter().flatten().filter(|_| may_correct)))
            .collect()
    }
}
