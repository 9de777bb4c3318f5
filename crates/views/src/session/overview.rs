//! The details with nothing selected: what may break, what changed and why, and where the agent had trouble.

use super::world::World;
use crate::blocks::*;
use sightline_model::page::{Block, Label};
use sightline_model::text::{count, file_name, one_line};
use sightline_model::*;

const MAX_REASONS: usize = 4;
const MAX_SYMBOLS: usize = 100;
/// So many edits to one symbol suggest that the agent was guessing.
pub(crate) const MANY_EDITS: usize = 4;

impl World<'_> {
    pub fn verdict(&self) -> Vec<Block> {
        let Assessment { reasons, changed_files, .. } = &self.opened.report.assessment;
        let reason = |reason: &Reason| {
            let link = reason.symbol.map(|id| self.to_thing(id)).or(reason.step.map(|step| self.to_step(step)));
            banner(label(&reason.message).href(link.map(String::from).unwrap_or_default()), reason.level)
        };
        let all_clear = match changed_files.is_empty() {
            true => "The agent has changed nothing in the project.",
            false => {
                "Nothing to flag: no affected caller went both unseen and untested, and no code was left untested."
            }
        };
        let spots = self.opened.report.assessment.blind_spots();
        let spot = |spot: &BlindSpot<'_>| {
            let Caller { id, qualified_name, path, line, .. } = spot.caller;
            let link = self.to_thing(spot.changed.id).with("edge", format!("{id},{}", spot.changed.id));
            vec![
                code(qualified_name).href(link).title(path),
                muted(format!("{}:{line}", file_name(path))),
                muted(spot.explain()),
            ]
        };
        let mut blocks = vec![heading(2, "Verdict")];
        blocks.extend(reasons.is_empty().then(|| banner(label(all_clear), Verdict::Green)));
        blocks.extend(reasons.iter().take(MAX_REASONS).map(reason));
        blocks.extend(fold(
            count(reasons.len().saturating_sub(MAX_REASONS), "more reason"),
            false,
            reasons.iter().skip(MAX_REASONS).take(MAX_SYMBOLS).map(reason),
        ));
        let rest = fold(
            count(spots.len().saturating_sub(3), "more caller"),
            false,
            rows(spots.iter().skip(3).map(spot), MAX_SYMBOLS),
        );
        blocks.extend(section(
            "Read these callers first",
            rows(spots.iter().take(3).map(spot), 3).into_iter().chain(rest),
        ));
        blocks
    }

    pub fn summary(&self) -> Vec<Block> {
        let report = &self.opened.report;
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
                    .href(self.to_thing(NodeId::file(&self.opened.repository, &file.path))),
                muted(size),
            ]
        };
        let (files, mut last_why) = (&report.assessment.changed_files, None);
        let explained = production.iter().map(|symbol| {
            let is_new = std::mem::replace(&mut last_why, symbol.why.as_ref()) != symbol.why.as_ref();
            let why = symbol
                .why
                .as_ref()
                .filter(|_| is_new)
                .map(|why| muted(one_line(&why.text, 140)).title(format!("From {}", why.source.explain())));
            self.changed_row(symbol).into_iter().chain(why).collect()
        });
        let explained: Vec<Vec<Label>> = explained.collect();
        let (first, later) = explained.split_at(explained.len().min(8));
        let later = fold(format!("{} more", later.len()), false, rows(later.to_vec(), MAX_SYMBOLS));
        let sections = [
            section(
                format!("Changed, and why · {}", production.len()),
                rows(first.to_vec(), MAX_SYMBOLS).into_iter().chain(later),
            ),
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
        let unseen = symbol.callers.iter().filter(|caller| symbol.affects_callers() && caller.is_blind_spot()).count();
        let what = match (symbol.change, symbol.extent) {
            _ if unseen > 0 => label(format!("{} unseen", count(unseen, "caller"))).class("red alarm"),
            _ if symbol.renamed_from.is_some() => muted("renamed or moved"),
            (ChangeKind::Modify, Extent::Signature) => muted("signature"),
            (_, Extent::Cosmetic) => muted("comments or layout"),
            (change, _) => muted(change.past_tense().to_lowercase()),
        };
        vec![code(&symbol.qualified_name).href(self.to_thing(symbol.id)).title(&symbol.path), what]
    }

    fn troubles(&self) -> Vec<Vec<Label>> {
        let (steps, layer) = (&self.opened.steps, &self.opened.layer);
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
            vec![code(&it.qualified_name).href(self.to_thing(it.id)), muted(format!("edited {} times", it.steps.len()))]
        });
        let edited =
            ["function", "method"].into_iter().flat_map(|kind| layer.of_kind(kind, self.step)).map(World::of_node);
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
        let Report { base, segments, unattributed_files, warnings, .. } = &self.opened.report;
        let base = match base.source {
            BaseSource::None => format!(
                "No repository was found, so callers are unknown. Name a clone with `sightline report {} --repo DIR`.",
                self.opened.id()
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
