//! The details with nothing selected: the verdict, what changed and why, and where the agent had trouble.

use super::view::SessionView;
use crate::blocks::*;
use crate::markdown;
use sightline_model::page::{Block, Label};
use sightline_model::text::{count, file_name, one_line};
use sightline_model::*;

const MAX_EVIDENCE: usize = 4;
const MAX_SYMBOLS: usize = 100;
/// So many edits to one symbol suggest that the agent was guessing.
pub(crate) const MANY_EDITS: usize = 4;

impl SessionView<'_> {
    pub fn verdict(&self) -> Vec<Block> {
        let assessment = &self.projection.report().assessment;
        let (leading, rest) = assessment.leading_findings();
        let mut blocks = vec![heading(2, "Verdict")];
        blocks.extend(leading.is_empty().then(|| match assessment.all_clear() {
            sentence if assessment.changed_files.is_empty() => aside(sentence),
            sentence => banner(label(sentence), Verdict::Green),
        }));
        blocks.extend(leading.iter().flat_map(|it| self.finding(it)));
        blocks.extend(fold(
            count(rest.len(), "more finding"),
            false,
            rest.iter().take(MAX_SYMBOLS).flat_map(|it| self.finding(it)),
        ));
        let note = |note: &Note| {
            let link = note.step.map(|it| String::from(self.to_step(it))).unwrap_or_default();
            vec![label(&note.message).class("note").href(link)]
        };
        blocks.extend(section("Worth knowing", rows(assessment.notes.iter().map(note), MAX_SYMBOLS)));
        let check = |check: &std::sync::Arc<Check>| {
            let class = match check.status {
                TestStatus::Passed => "green",
                TestStatus::Failed => "red",
                _ => "muted",
            };
            let outcome = label(format!("{}, step {}", check.status.as_str(), check.step)).class(class);
            vec![code(&one_line(&check.command, 60)).title(&check.command).href(self.to_step(check.step)), outcome]
        };
        let checks = rows(assessment.checks.iter().rev().map(check), MAX_SYMBOLS);
        blocks.extend(fold(format!("Checks run, latest first · {}", assessment.checks.len()), false, checks));
        blocks
    }

    fn finding(&self, finding: &Finding) -> Vec<Block> {
        let link = finding.symbol.map(|id| self.to_entity(id)).or(finding.step.map(|step| self.to_step(step)));
        let piece = |evidence: &Evidence| {
            let link = match (evidence.symbol.zip(finding.symbol), &evidence.path, evidence.step) {
                (Some((caller, callee)), ..) => Some(self.to_entity(callee).with("edge", format!("{caller},{callee}"))),
                (_, Some(path), _) => Some(self.to_entity(NodeId::file(&self.projection.repository, path))),
                (_, _, step) => step.map(|step| self.to_step(step)),
            };
            let place = match (&evidence.path, evidence.line) {
                (Some(path), Some(line)) => format!("{}:{line}", file_name(path)),
                (Some(path), None) => file_name(path).into(),
                (None, _) => format!("step {}", evidence.step.unwrap_or_default()),
            };
            let place = label(place).title(evidence.path.clone().unwrap_or_default());
            vec![place.href(link.map(String::from).unwrap_or_default()), code(&evidence.text).class("evidence")]
        };
        let sentence = label(format!("{}.", finding.message)).href(link.map(String::from).unwrap_or_default());
        let parts = [
            Some(banner(sentence, finding.level)),
            rows(finding.evidence.iter().map(piece), MAX_EVIDENCE),
            Some(aside(&finding.advice)),
        ];
        parts.into_iter().flatten().collect()
    }

    pub fn summary(&self) -> Vec<Block> {
        let report = &self.projection.report();
        let (tests, production): (Vec<_>, Vec<_>) = self.changed().into_iter().partition(|symbol| symbol.is_test);
        let file = |file: &ChangedFile| {
            let size = if file.content_known {
                format!("+{} −{}", file.added, file.removed)
            } else {
                "content unknown".into()
            };
            vec![
                code(file_name(&file.path))
                    .title(&file.path)
                    .href(self.to_entity(NodeId::file(&self.projection.repository, &file.path))),
                muted(size),
            ]
        };
        let (files, mut last_why) = (&report.assessment.changed_files, None);
        let explained = production.iter().map(|symbol| {
            let is_new = std::mem::replace(&mut last_why, symbol.why.as_ref()) != symbol.why.as_ref();
            let why = symbol.why.as_ref().filter(|_| is_new).map(|why| {
                muted(one_line(&markdown::as_label(&why.text), 140)).title(format!("From {}", why.source.explain()))
            });
            self.changed_row(symbol).into_iter().chain(why).collect()
        });
        let sections = [
            section(format!("Changed, and why · {}", production.len()), rows(explained, 8)),
            section("Where it had trouble", rows(self.troubles(), 8)),
            fold(
                format!("Test code changed · {}", tests.len()),
                false,
                rows(tests.iter().map(|it| self.changed_row(it)), MAX_SYMBOLS),
            ),
            fold(format!("Files · {}", files.len()), production.is_empty(), rows(files.iter().map(file), MAX_SYMBOLS)),
            section("About this analysis", self.caveats().into_iter().map(aside)),
        ];
        sections.into_iter().flatten().collect()
    }

    fn changed_row(&self, symbol: &ChangedSymbol) -> Vec<Label> {
        let flagged = || symbol.callers.iter().chain(&symbol.possible_callers).filter(|it| it.finding.is_some());
        let broken = flagged().filter(|it| it.fit == Fit::Broken).count();
        let what = match (symbol.change, symbol.extent) {
            _ if broken > 0 => label(format!("{} broken", count(broken, "caller"))).class("red alarm"),
            _ if flagged().count() > 0 => {
                label(format!("{} to check", count(flagged().count(), "caller"))).class("amber alarm")
            }
            _ if symbol.renamed_from.is_some() => muted("renamed or moved"),
            (ChangeKind::Modify, Extent::Signature) => muted("signature"),
            (_, Extent::Cosmetic) => muted("comments or layout"),
            (change, _) => muted(change.past_tense().to_lowercase()),
        };
        vec![code(&symbol.qualified_name).href(self.to_entity(symbol.id)).title(&symbol.path), what]
    }

    fn troubles(&self) -> Vec<Vec<Label>> {
        let (steps, layer) = (self.projection.rows().cloned().collect::<Vec<_>>(), self.projection.layer());
        let failed = |keep: fn(&Step) -> bool| {
            steps.iter().filter(move |step| step.outcome == Outcome::Failed && keep(step)).collect::<Vec<_>>()
        };
        let first_of = |found: Vec<&Step>, noun: &str, verb: &str| {
            let link = self.to_step(found.first()?.number).with("show", "failures");
            Some(vec![
                label(format!("{} {verb}", count(found.len(), noun))).href(link),
                muted(format!("first at step {}", found[0].number)),
            ])
        };
        let failures = [
            first_of(failed(Step::runs_tests), "test run", "failed"),
            first_of(failed(|it| it.kind.is_edit() && !it.runs_tests()), "edit", "did not apply"),
        ];
        let mut reworked: Vec<_> = self.changed().into_iter().filter(|it| it.steps.len() >= MANY_EDITS).collect();
        reworked.sort_by_key(|it| std::cmp::Reverse(it.steps.len()));
        let reworked = reworked.into_iter().take(3).map(|it| {
            vec![
                code(&it.qualified_name).href(self.to_entity(it.id)),
                muted(format!("edited {} times", it.steps.len())),
            ]
        });
        let edited = [SymbolKind::Function, SymbolKind::Method]
            .into_iter()
            .flat_map(|kind| layer.of_kind(kind, self.step))
            .map(SessionView::of_node);
        let reverted = edited
            .filter(|it| it.attention() == Attention::Edited && !it.is_deleted() && self.change_of(it.id).is_none());
        failures
            .into_iter()
            .flatten()
            .chain(reworked)
            .chain(reverted.map(|it| vec![self.link(it), muted("edited, then reverted")]))
            .collect()
    }

    fn caveats(&self) -> Vec<String> {
        let Report { base, segments, unattributed_files, warnings, .. } = &self.projection.report();
        let base = match base.source {
            BaseSource::None => format!(
                "No repository was found, so callers are unknown. Name a clone with `sightline report {} --repo DIR`.",
                self.projection.id()
            ),
            source => format!(
                "Base: {}{}.",
                base.commit.as_ref().map(|it| format!("`{it:.10}`, ")).unwrap_or_default(),
                source.explain()
            ),
        };
        let incoming = segments.iter().filter(|it| !it.incoming_files.is_empty());
        let incoming = incoming.map(|it| {
            format!(
                "{} came in with `{}`; that is not the agent's change.",
                count(it.incoming_files.len(), "file"),
                it.cause
            )
        });
        let unattributed = unattributed_files
            .iter()
            .take(20)
            .map(|path| format!("`{path}` has unattributed changes: no tool call explains them."));
        [base].into_iter().chain(incoming).chain(unattributed).chain(warnings.iter().cloned()).collect()
    }
}
