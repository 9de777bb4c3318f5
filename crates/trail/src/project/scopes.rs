//! The session, each turn and each commit: gathers what is known of each, and has it assessed.

use super::Facts;
use super::attention::Attentions;
use super::changes::{Changes, FileDelta, SymbolEdit};
use super::code::{Code, text_of};
use super::witness::Moment;
use crate::replay::history::Stamp;
use crate::replay::is_inside;
use crate::shell::Action;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_assess::{Act, ActKind, EditedSymbol, FileChange, Gap, GapKind, Memory, RemovedCall, Run};
use sightline_code::{CodeGraph, SymbolChange, UnlikePositions, changes_at};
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
    runs: Vec<&'a Run>,
    removed_calls: Vec<RemovedCall>,
    /// Absent where the session is analysed this once.
    state: Option<&'a mut ScopesState>,
}

/// What the assessments of a running session leave for the next.
#[derive(Default)]
pub(super) struct ScopesState {
    /// The session's own scope has gaps that belong to no step, so it is never among these.
    ended: FxHashMap<RangeInclusive<u32>, Arc<Assessment>>,
    /// Those that reach to the latest step, by their first.
    open: FxHashMap<u32, OpenScope>,
}

#[derive(Default)]
struct OpenScope {
    memory: Memory,
    /// By path.
    files: FxHashMap<String, NetFile>,
    /// The files on which its assessment rests.
    asked: FxHashSet<String>,
    /// Absent once anything that it rests on has changed.
    latest: Option<(Grounds, Arc<Assessment>)>,
}

/// What an assessment rests on, beside files and earlier steps.
#[derive(PartialEq)]
struct Grounds {
    judged_at: Option<u32>,
    /// The last step with an edit, a run or an act.
    last_event: Option<u32>,
    gaps: Vec<Gap>,
}

struct NetFile {
    stamps: [Stamp; 2],
    /// Absent for a file that ends as it began.
    change: Option<(ChangedFile, [Option<Arc<str>>; 2])>,
    unlike: UnlikePositions,
}

struct Scope {
    steps: RangeInclusive<u32>,
    /// The step after which the graph holds the scope's work, before any later checkout. `None` if it has no edit.
    judged_at: Option<u32>,
    assessment: Option<Arc<Assessment>>,
}

impl ScopesState {
    /// Forgets what rests on the steps after `kept`, or on these files.
    pub fn rewind(&mut self, kept: u32, files: &FxHashSet<String>) {
        self.ended.retain(|steps, _| *steps.end() <= kept);
        self.open.retain(|_, _| kept > 0);
        for open in self.open.values_mut() {
            open.memory.forget_files(files);
            open.latest.take_if(|(grounds, _)| {
                grounds.last_event.max(grounds.judged_at) > Some(kept) || !open.asked.is_disjoint(files)
            });
        }
    }
}

impl NetFile {
    fn of(delta: &FileDelta<'_>, changes: &Changes<'_>) -> Self {
        let texts = || [delta.before, delta.after].map(|index| text_of(delta.history, index).map(Arc::from));
        let [old, new] = [delta.before, delta.after].map(|index| changes.outline(delta.path, index));
        Self {
            stamps: delta.stamps(),
            change: delta.differs().then(|| (delta.summary(), texts())),
            unlike: UnlikePositions::between(old, new),
        }
    }
}

impl<'a> Scopes<'a> {
    pub fn new(facts: &'a Facts<'a>, attentions: &'a Attentions<'a>, state: Option<&'a mut ScopesState>) -> Self {
        let steps = &facts.script.steps;
        // A fork's own work starts after what it inherited.
        let first_own =
            steps.iter().find(|step| !step.call.inherited).map_or(steps.len() as u32 + 1, |step| step.number);
        let mut ranges = vec![first_own..=steps.len() as u32];
        ranges.extend(facts.script.turns.iter().map(|turn| turn.first_step..=turn.last_step));
        let commits = facts.commit_steps.iter();
        ranges.extend(commits.scan(0, |previous, &step| Some(std::mem::replace(previous, step) + 1..=step)));

        // A read after the last edit may show that somebody else has mended a caller.
        let histories = facts.replayed.files.iter().filter(|(path, _)| is_inside(path));
        let written: BTreeSet<u32> = histories.flat_map(|(_, it)| &it.versions).map(|it| it.step).collect();
        let judged_at = |steps: &RangeInclusive<u32>| {
            let last_edit = facts.changes.last_edit(steps)?;
            let is_same_segment = |step: &&u32| facts.plan.segment_at(**step) == facts.plan.segment_at(last_edit);
            written.range(last_edit..=*steps.end()).take_while(is_same_segment).last().copied()
        };
        let ended = |steps| state.as_ref().filter(|_| steps != &ranges[0])?.ended.get(steps).cloned();
        let scope = |steps| Scope { judged_at: judged_at(steps), assessment: ended(steps), steps: steps.clone() };
        let mut scopes = Self {
            facts,
            attentions,
            scopes: ranges.iter().map(scope).collect(),
            runs: facts.replayed.steps.iter().flat_map(|record| &record.runs).map(|it| &it.run).collect(),
            removed_calls: in_force(facts.context.corrections).into_iter().filter_map(removed_call).collect(),
            state,
        };
        scopes.keep_what_stands();
        scopes
    }

    fn is_open(&self, steps: &RangeInclusive<u32>) -> bool {
        *steps.end() == self.facts.script.steps.len() as u32
    }

    /// An open scope keeps its assessment through steps that neither edit, nor check, nor show what it rests on.
    fn keep_what_stands(&mut self) {
        let Some(state) = self.state.take() else { return };
        let is_open = |first: u32| self.scopes.iter().any(|it| *it.steps.start() == first && self.is_open(&it.steps));
        state.open.retain(|&first, _| is_open(first));
        for position in 0..self.scopes.len() {
            let scope = &self.scopes[position];
            let open = state.open.get(scope.steps.start()).filter(|_| self.is_open(&scope.steps));
            if let Some((_, assessment)) =
                open.and_then(|it| it.latest.as_ref()).filter(|it| it.0 == self.grounds(scope))
            {
                self.scopes[position].assessment = Some(assessment.clone());
            }
        }
        self.state = Some(state);
    }

    fn grounds(&self, Scope { steps, judged_at, .. }: &Scope) -> Grounds {
        let facts = self.facts;
        let is_event = |&step: &u32| {
            !facts.changes.at(step).is_empty()
                || !facts.replayed.steps[step as usize - 1].runs.is_empty()
                || !self.acts(&(step..=step)).is_empty()
        };
        let is_session = *steps == self.scopes[0].steps;
        let gaps = facts.gaps.iter().filter(|gap| gap.step.map_or(is_session, |step| steps.contains(&step)));
        Grounds { judged_at: *judged_at, last_event: steps.clone().rfind(is_event), gaps: gaps.cloned().collect() }
    }

    /// The step at which each scope that has no assessment is judged, where that lies among the steps that are kept.
    pub fn edits_to_look_at_again(&self, kept: u32) -> BTreeSet<u32> {
        let due = self.scopes.iter().filter(|scope| scope.assessment.is_none());
        due.filter_map(|scope| scope.judged_at).filter(|&step| step <= kept).collect()
    }

    pub fn after_edits(&mut self, step: u32, code: &mut Code<'_>) {
        let is_due = |scope: &Scope| scope.judged_at == Some(step);
        if let Some(state) = self.state.as_mut().filter(|_| self.scopes.iter().any(is_due)) {
            let news = code.take_news();
            state.open.values_mut().for_each(|open| open.memory.take_in(&news));
        }
        self.assess_those(is_due, code.graph());
    }

    fn assess_those(&mut self, is_due: impl Fn(&Scope) -> bool, graph: &CodeGraph) {
        while let Some(position) = self.scopes.iter().position(|scope| scope.assessment.is_none() && is_due(scope)) {
            let steps = self.scopes[position].steps.clone();
            let is_open = self.is_open(&steps);
            let mut state = self.state.take();
            let open = state.as_mut().filter(|_| is_open).map(|it| it.open.entry(*steps.start()).or_default());
            let assessment = self.assess(&self.scopes[position], graph, open);
            if let Some(state) = state.as_mut().filter(|_| steps != self.scopes[0].steps) {
                state.ended.insert(steps.clone(), assessment.clone());
            }
            self.state = state;
            // A session of one turn is the same scope twice.
            for same in self.scopes.iter_mut().filter(|scope| scope.steps == steps) {
                same.assessment = Some(assessment.clone());
            }
        }
    }

    fn assess(&self, scope: &Scope, graph: &CodeGraph, open: Option<&mut OpenScope>) -> Arc<Assessment> {
        let facts = self.facts;
        let steps = &scope.steps;
        let at = scope.judged_at.unwrap_or(*steps.end());
        let remembers = open.is_some() && scope.judged_at.is_some();
        let mut unused = OpenScope::default();
        let open = open.unwrap_or(&mut unused);
        let (deltas, files): (Vec<_>, Vec<_>) = facts
            .changes
            .spans(steps)
            .filter_map(|delta| Some((delta, self.file_change(&delta, steps, open)?)))
            .unzip();
        let asked = std::mem::take(&mut open.asked).into();
        let witness = Moment { facts, attentions: self.attentions, at, until: *steps.end(), files: &deltas, asked };
        open.files.keys().for_each(|path| witness.note(path));
        let grounds = self.grounds(scope);
        let unknown_contents = deltas.iter().filter_map(|delta| self.unknown_content(delta, steps));
        let outlines = files.iter().map(|it| (it.old_outline, it.new_outline, &open.files[&it.summary.path].unlike));
        let symbols = facts.changes.net_symbols(changes_at(outlines), &deltas, steps).into_iter();
        let given = sightline_assess::Facts {
            repository: facts.context.repository_id,
            graph,
            has_base: facts.plan.segments[facts.plan.segment_at(at)].snapshot.is_some(),
            steps: steps.clone(),
            files,
            symbols: symbols.map(|(change, id, edits)| self.edited_symbol(change, id, &edits)).collect(),
            interface_edits: facts.changes.interface_edits(steps),
            runs: &self.runs[..self.runs.partition_point(|run| run.check.step <= *steps.end())],
            gaps: grounds.gaps.iter().cloned().chain(unknown_contents).collect(),
            acts: self.acts(steps),
            coverage: facts.context.coverage,
            removed_calls: &self.removed_calls,
            witness: &witness,
        };
        let assessment =
            Arc::new(sightline_assess::assess_with(&given, remembers.then_some(&mut open.memory)).assessment);
        open.asked = witness.asked.take();
        // With no edit it is quick to make, and rests on the last step's base.
        open.latest = remembers.then(|| (grounds, assessment.clone()));
        assessment
    }

    fn file_change(
        &self,
        delta: &FileDelta<'a>,
        steps: &RangeInclusive<u32>,
        open: &mut OpenScope,
    ) -> Option<FileChange<'a>> {
        let changes = &self.facts.changes;
        if open.files.get(delta.path).is_none_or(|known| !delta.has_stamps(&known.stamps)) {
            open.files.insert(delta.path.into(), NetFile::of(delta, changes));
        }
        let (summary, [before, after]) = open.files[delta.path].change.clone()?;
        Some(FileChange {
            summary,
            before,
            after,
            old_outline: changes.outline(delta.path, delta.before),
            new_outline: changes.outline(delta.path, delta.after),
            edits: changes.file_edits(delta.path).iter().filter(|it| steps.contains(&it.step)).copied().collect(),
        })
    }

    fn edited_symbol(&self, change: SymbolChange<'a>, id: NodeId, edits: &[SymbolEdit]) -> EditedSymbol<'a> {
        let is_edit = |step: u32| edits.binary_search_by_key(&step, |it| it.step).is_ok();
        let is_undone = |step: u32| self.facts.undone.iter().any(|(undone, _, at)| *undone == step && is_edit(*at));
        let explanations = edits.iter().filter_map(|it| Some((it.step, self.facts.explanations.at(it.step)?)));
        let best = explanations.min_by_key(|&(step, it)| (is_undone(step), std::cmp::Reverse(it.score))).map(|it| it.1);
        let changes_code = change.extent != Extent::Cosmetic;
        EditedSymbol {
            id,
            old_id: change.old.map(|old| old.id(self.facts.context.repository_id)),
            steps: edits.iter().map(|it| it.step).collect(),
            last_code_edit: edits.iter().rfind(|it| changes_code && it.extent != Extent::Cosmetic).map(|it| it.step),
            last_interface_edit: edits
                .iter()
                .rfind(|it| it.changes_interface && change.changes_interface())
                .map(|it| it.step),
            why: best.and_then(|it| it.reason.clone()),
            request: best.and_then(|it| it.request.clone()),
            change,
        }
    }

    /// An edit that the log spells out hides nothing, even where it could not be replayed.
    fn unknown_content(&self, delta: &FileDelta<'a>, steps: &RangeInclusive<u32>) -> Option<Gap> {
        if delta.history.versions[delta.after].is_exact || !sightline_assess::needs_a_run(delta.path) {
            return None;
        }
        let is_unsaid = |step: &u32| {
            self.facts.replayed.steps[*step as usize - 1].unplayed.get(delta.path).is_some_and(String::is_empty)
        };
        let step = steps.clone().rfind(is_unsaid)?;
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
                usage: TokenUsage::default(),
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
