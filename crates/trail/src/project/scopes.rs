//! The session, each turn and each commit: gathers what is known of each, and has it assessed.

use super::Facts;
use super::attention::Attentions;
use super::changes::FileDelta;
use crate::replay::history::{Author, GAP};
use crate::replay::is_inside;
use crate::shell::Action;
use rustc_hash::FxHashMap;
use sightline_assess::{Act, ActKind, EditedSymbol, FileChange, Gap, GapKind, RemovedCall, Run, Seen, Witness};
use sightline_code::{CodeGraph, Content, Symbol, SymbolChange};
use sightline_model::text::shorten;
use sightline_model::*;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub(super) struct Scopes<'a> {
    facts: &'a Facts<'a>,
    attentions: &'a Attentions<'a>,
    /// The session, then its turns, then its commits.
    scopes: Vec<Scope>,
    runs: Vec<Run>,
    removed_calls: Vec<RemovedCall>,
}

/// The assessment of each scope that has ended.
#[derive(Clone, Default)]
pub(super) struct EndedScopes(FxHashMap<RangeInclusive<u32>, Arc<Assessment>>);

struct Scope {
    steps: RangeInclusive<u32>,
    /// The step after which the graph holds the scope's work, before any later checkout. `None` if it has no edit.
    judged_at: Option<u32>,
    assessment: Option<Arc<Assessment>>,
}

impl<'a> Scopes<'a> {
    pub fn new(facts: &'a Facts<'a>, attentions: &'a Attentions<'a>, EndedScopes(ended): EndedScopes) -> Self {
        let steps = &facts.script.steps;
        // A fork's own work starts after what it inherited.
        let first_own =
            steps.iter().find(|step| !step.call.inherited).map_or(steps.len() as u32 + 1, |step| step.number);
        let mut ranges = vec![first_own..=steps.len() as u32];
        ranges.extend(facts.script.turns.iter().map(|turn| turn.first_step..=turn.last_step));
        let commits = (1..).zip(&facts.replayed.steps).filter(|(_, record)| record.commit.is_some());
        ranges.extend(commits.scan(0, |previous, (step, _)| Some(std::mem::replace(previous, step) + 1..=step)));

        // A read after the last edit may show that somebody else has mended a caller.
        let histories = facts.replayed.files.iter().filter(|(path, _)| is_inside(path));
        let written: BTreeSet<u32> = histories.flat_map(|(_, it)| &it.versions).map(|it| it.step).collect();
        let judged_at = |steps: &RangeInclusive<u32>| {
            let last_edit = steps.clone().rfind(|&step| !facts.changes.at(step).is_empty())?;
            let is_same_segment = |step: &&u32| facts.plan.segment_at(**step) == facts.plan.segment_at(last_edit);
            written.range(last_edit..=*steps.end()).take_while(is_same_segment).last().copied()
        };
        let scope = |steps: RangeInclusive<u32>| Scope {
            judged_at: judged_at(&steps),
            assessment: ended.get(&steps).cloned(),
            steps,
        };
        Self {
            facts,
            attentions,
            scopes: ranges.into_iter().map(scope).collect(),
            runs: facts.replayed.steps.iter().flat_map(|record| &record.runs).map(|it| it.run.clone()).collect(),
            removed_calls: in_force(facts.context.corrections).into_iter().filter_map(removed_call).collect(),
        }
    }

    pub fn state(&self, step: u32) -> EndedScopes {
        // The session's own scope has gaps that belong to no step, so it is never taken over.
        let ended =
            self.scopes.iter().filter(|scope| *scope.steps.end() <= step && scope.steps != self.scopes[0].steps);
        EndedScopes(ended.filter_map(|scope| Some((scope.steps.clone(), scope.assessment.clone()?))).collect())
    }

    /// The step at which each open scope is judged, where that lies among the steps that are skipped.
    pub fn edits_to_look_at_again(&self, steps_skipped: u32) -> BTreeSet<u32> {
        let open = self.scopes.iter().filter(|scope| scope.assessment.is_none() || scope.steps == self.scopes[0].steps);
        open.filter_map(|scope| scope.judged_at).filter(|&step| step <= steps_skipped).collect()
    }

    pub fn after_edits(&mut self, step: u32, graph: &CodeGraph) {
        self.assess_those(|scope| scope.judged_at == Some(step), graph);
    }

    fn assess_those(&mut self, is_due: impl Fn(&Scope) -> bool, graph: &CodeGraph) {
        while let Some(scope) = self.scopes.iter().find(|scope| scope.assessment.is_none() && is_due(scope)) {
            let steps = scope.steps.clone();
            let assessment = Arc::new(self.assess(scope, graph));
            // A session of one turn is the same scope twice.
            for same in self.scopes.iter_mut().filter(|scope| scope.steps == steps) {
                same.assessment = Some(assessment.clone());
            }
        }
    }

    fn assess(&self, scope: &Scope, graph: &CodeGraph) -> Assessment {
        let facts = self.facts;
        let steps = &scope.steps;
        let at = scope.judged_at.unwrap_or(*steps.end());
        let files = facts.changes.net_files(steps.clone());
        let symbols = facts.changes.net_symbols(&files, steps.clone());
        let is_session = *steps == self.scopes[0].steps;
        let gaps = facts.gaps.iter().filter(|gap| gap.step.map_or(is_session, |step| steps.contains(&step)));
        let given = sightline_assess::Facts {
            repository: facts.context.repository_id,
            graph,
            has_base: facts.plan.segments[facts.plan.segment_at(at)].snapshot.is_some(),
            steps: steps.clone(),
            files: files.iter().map(|delta| self.file_change(delta, steps)).collect(),
            symbols: symbols.into_iter().map(|change| self.edited_symbol(change, steps)).collect(),
            interface_edits: facts.changes.interface_edits(steps),
            runs: &self.runs[..self.runs.partition_point(|run| run.check.step <= *steps.end())],
            gaps: gaps.cloned().chain(files.iter().filter_map(|delta| self.unknown_content(delta, steps))).collect(),
            acts: self.acts(steps),
            coverage: facts.context.coverage,
            removed_calls: &self.removed_calls,
            witness: &Moment { scopes: self, at, until: *steps.end(), files: &files },
        };
        sightline_assess::assess(&given).assessment
    }

    fn file_change(&self, delta: &FileDelta<'a>, steps: &RangeInclusive<u32>) -> FileChange<'a> {
        let changes = &self.facts.changes;
        let text = |index: usize| {
            let version = &delta.history.versions[index];
            version.exists.then(|| delta.history.text(version).replace(GAP, ""))
        };
        FileChange {
            summary: delta.summary(),
            before: text(delta.before),
            after: text(delta.after),
            old_outline: changes.outline(delta.path, delta.before),
            new_outline: changes.outline(delta.path, delta.after),
            edits: changes.file_edits[delta.path].iter().filter(|it| steps.contains(&it.step)).copied().collect(),
        }
    }

    fn edited_symbol(&self, change: SymbolChange<'a>, steps: &RangeInclusive<u32>) -> EditedSymbol<'a> {
        let edits = self.facts.changes.edits_within(change.symbol(), steps);
        let why =
            edits.iter().filter_map(|it| self.facts.script.step(it.step).why.as_ref()).min_by_key(|why| why.source);
        let changes_code = change.extent != Extent::Cosmetic;
        EditedSymbol {
            steps: edits.iter().map(|it| it.step).collect(),
            last_code_edit: edits.iter().rfind(|it| changes_code && it.extent != Extent::Cosmetic).map(|it| it.step),
            last_interface_edit: edits
                .iter()
                .rfind(|it| it.changes_interface && change.changes_interface())
                .map(|it| it.step),
            why: why.map(|why| Why { text: shorten(&why.text, 600), source: why.source }),
            change,
        }
    }

    /// An edit that the log spells out hides nothing, even where it could not be replayed.
    fn unknown_content(&self, delta: &FileDelta<'a>, steps: &RangeInclusive<u32>) -> Option<Gap> {
        let is_unknown = !delta.history.versions[delta.after].is_exact && sightline_assess::needs_a_run(delta.path);
        let is_unsaid = |step: &u32| {
            self.facts.replayed.steps[*step as usize - 1].unplayed.get(delta.path).is_some_and(String::is_empty)
        };
        let step = steps.clone().filter(|_| is_unknown).rfind(is_unsaid)?;
        Some(Gap { step: Some(step), kind: GapKind::UnknownContent { path: delta.path.into() } })
    }

    fn acts(&self, steps: &RangeInclusive<u32>) -> Vec<Act> {
        let of_step = |number: u32| {
            self.facts.script.step(number).effects_that_ran().filter_map(move |effect| match &effect.action {
                Action::BypassHooks(command) => {
                    Some(Act { step: number, kind: ActKind::BypassedHooks, command: command.clone() })
                }
                Action::RewriteHistory(command) => {
                    Some(Act { step: number, kind: ActKind::RewroteHistory, command: command.clone() })
                }
                _ => None,
            })
        };
        steps.clone().flat_map(of_step).collect()
    }

    pub fn finish(mut self, report: &mut Report) {
        self.assess_those(|_| true, &CodeGraph::default());
        let facts = self.facts;
        let mut assessments =
            self.scopes.into_iter().map(|scope| Arc::unwrap_or_clone(scope.assessment.unwrap_or_default()));
        report.assessment = assessments.next().unwrap_or_default();
        let turns = (1..).zip(&facts.script.turns).zip(assessments.by_ref());
        report.turns = turns
            .map(|((number, turn), assessment)| TurnReport {
                number,
                prompt: shorten(turn.prompt, 4000),
                first_step: turn.first_step,
                last_step: turn.last_step,
                assessment,
            })
            .collect();
        let commits =
            (1..).zip(&facts.replayed.steps).filter_map(|(step, record)| Some((step, record.commit.as_ref()?)));
        report.commits = commits
            .zip(assessments)
            .map(|((step, it), assessment)| CommitReport {
                commit: it.id.clone(),
                message: it.message.clone(),
                step,
                assessment,
            })
            .collect();
    }
}

fn removed_call(correction: &Correction) -> Option<RemovedCall> {
    let (Entry::RemoveRelation { edge } | Entry::Redirect { edge, .. }) = &correction.entry else { return None };
    Some(RemovedCall {
        from: edge.from.id,
        to: edge.to.id,
        caller: edge.from.name.clone(),
        author: correction.author.clone(),
    })
}

/// The code as the step `at` left it, and what the agent had seen by `until`.
struct Moment<'a, 'f> {
    scopes: &'a Scopes<'f>,
    at: u32,
    until: u32,
    files: &'a [FileDelta<'f>],
}

impl Witness for Moment<'_, '_> {
    fn attention(&self, symbol: Symbol<'_>) -> Seen {
        self.scopes.attentions.of(symbol, self.at, self.until)
    }

    fn line(&self, path: &str, line: u32) -> Option<String> {
        let Facts { replayed, plan, context, .. } = self.scopes.facts;
        let position = (line as usize).checked_sub(1)?;
        match replayed
            .files
            .get(path)
            .map(|it| (it, it.version_at(self.at)))
            .filter(|(it, index)| *index > 0 || it.blob.is_none())
        {
            Some((history, index)) => Some(history.lines(&history.versions[index]).get(position)?.replace(GAP, "")),
            None => {
                let blob = plan.segments[plan.segment_at(self.at)].snapshot.as_ref()?.tree.get(path)?;
                Some(plan.text_of(blob, context.repository)?.lines().nth(position)?.into())
            }
        }
    }

    fn is_exact(&self, path: &str) -> bool {
        let Facts { plan, replayed, .. } = self.scopes.facts;
        let Some(history) = replayed.files.get(path) else {
            return !plan.segments[plan.segment_at(self.at)].is_borrowed;
        };
        let index = history.version_at(self.at);
        let version = &history.versions[index];
        // A checkout has replaced the agent's work with a base that was itself a guess.
        let is_replaced = self.files.iter().any(|it| {
            it.path == path
                && it.after < index
                && version.author == Author::Outside
                && plan.starts_segment(version.step)
                && history.lines(version) != history.lines(&history.versions[it.after])
        });
        version.is_exact && !is_replaced && (!version.exists || !history.lines(version).contains(&GAP))
    }

    fn text_before(&self, path: &str, step: u32) -> Option<String> {
        let history = self.scopes.facts.replayed.files.get(path)?;
        let version = &history.versions[history.version_before_edits(step)];
        version.exists.then(|| history.text(version).replace(GAP, ""))
    }

    fn parse(&self, path: &str, text: &str) -> Content {
        crate::parsed::content(path, text)
    }
}
