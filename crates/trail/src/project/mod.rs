//! Walks the replayed steps with the code graph in hand, and produces everything that is stored and shown.

mod attention;
mod authorship;
mod changes;
mod code;
mod cost;
mod gaps;
mod known_edits;
mod layer;
mod look_back;
mod narrate;
mod parses;
mod reported;
mod restoring;
mod scopes;
mod steps;
mod unified;
mod witness;
mod words;

use crate::Context;
use crate::base::{self, Plan};
use crate::conversation::{Conversation, Edit, Explanations};
use crate::reasoning::vocabulary::Vocabulary;
use crate::reasoning::{Reading, Readings};
use crate::replay::{CommitRecord, Replayed};
use crate::script::{Script, ScriptStep};
use attention::Attentions;
use authorship::Authorship;
use changes::Changes;
use code::{Code, CodeState};
use known_edits::KnownEdits;
use layer::{Layer, LayerState};
use look_back::Inputs;
pub use look_back::{Cause, LookBack};
use parses::Parses;
use rustc_hash::FxHashSet;
use scopes::{Scopes, ScopesState};
use sightline_capture::{Call, Origin};
use sightline_code::CodeGraph;
use sightline_model::text::count;
use sightline_model::{
    BulkContent, Delta, Message, MessagesChange, ProjectedStep, Projection, Rename, Report, ReportChange, ReportPatch,
    RepositoryId, Segment, SessionSummary, Snapshot, Undone, WhySource,
};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
pub use unified::unified;
use words::{Words, WordsState};

const BYTES_FOR_A_FILE: usize = 12 << 10;

/// What a session's records come to.
#[derive(Default)]
pub struct Analysis {
    pub report: Report,
    pub steps: Vec<Arc<ProjectedStep>>,
    pub messages: Vec<Arc<Message>>,
    /// The file versions that nodes point into, redacted, by blob id.
    pub contents: BTreeMap<String, Arc<str>>,
    /// The base of each segment that has one; the report's comes first.
    pub snapshots: Vec<Snapshot>,
    pub renames: Vec<Rename>,
    /// The paths that the session touched and the repository ignores, sorted.
    pub ignored: Vec<String>,
    /// How often the agent asked Sightline itself, and how long it waited in all.
    pub graph_calls: u32,
    pub graph_milliseconds: u64,
    pub look_back: LookBack,
}

impl Analysis {
    /// The delta that takes a projection of the same session to this analysis. `summary` is filled in from it.
    pub fn into_delta(
        self,
        from: &mut Projection,
        revision: i64,
        repository: RepositoryId,
        summary: SessionSummary,
    ) -> Delta {
        from.share(&self.steps, &self.report);
        let is_known = |step: &Arc<ProjectedStep>| {
            from.steps().get(step.row.number as usize - 1).is_some_and(|known| Arc::ptr_eq(known, step))
        };
        let times = self.steps.iter().map(|step| step.time).chain(self.messages.iter().map(|it| it.time));
        let times: Vec<i64> = times.flatten().collect();
        let is_judged_as_before = from.report().assessment == self.report.assessment;
        let counts = from.summary.counts.filter(|_| is_judged_as_before);
        let summary = match summary.error {
            Some(_) => summary,
            None => SessionSummary {
                title: self.report.title.clone(),
                format: self.report.format.clone(),
                base: self.report.base.clone(),
                steps: self.steps.len() as u32,
                started: times.iter().copied().min(),
                ended: times.iter().copied().max(),
                tokens: self.report.tokens,
                spending: self.report.spending.clone(),
                branch: self.report.branch.clone(),
                graph_calls: self.graph_calls,
                graph_milliseconds: self.graph_milliseconds,
                counts: counts.or_else(|| Some(self.report.assessment.counts())),
                ..summary
            },
        };
        let report = match from.revision {
            0 => ReportChange::Whole(self.report.into()),
            _ => ReportChange::Patch(ReportPatch::between(from.report(), self.report).into()),
        };
        Delta {
            revision,
            repository,
            summary,
            steps: self.steps.into_iter().filter(|it| !is_known(it)).collect(),
            messages: MessagesChange::between(from.messages(), &self.messages),
            report,
        }
    }
}

/// What every part of the walk reads. Whatever a step takes from here has to be compared in `look_back`.
struct Facts<'a> {
    script: &'a Script<'a>,
    plan: &'a Plan,
    replayed: &'a Replayed,
    context: &'a Context<'a>,
    parses: &'a Parses,
    changes: Changes<'a>,
    gaps: Vec<sightline_assess::Gap>,
    /// Those that made a commit, in order.
    commit_steps: Vec<u32>,
    /// One for each step.
    readings: &'a [Arc<Reading>],
    vocabulary: &'a Vocabulary,
    explanations: &'a Explanations,
    /// As `Authorship` has them.
    undone: &'a [(u32, String, u32)],
    /// The first edit whose request or reason is not what the last walk had.
    first_explained_anew: Option<u32>,
}

impl Facts<'_> {
    /// The commit that took in a step's change to a file.
    fn commit_of(&self, step: &ScriptStep, path: &str) -> Option<&str> {
        crate::watched::commit_of(self.script, step, path)
            .or_else(|| next_commit(self.replayed, &self.commit_steps, step.number)?.id.as_deref())
    }
}

/// The first that the session made at or after a step.
fn next_commit<'r>(replayed: &'r Replayed, commit_steps: &[u32], step: u32) -> Option<&'r CommitRecord> {
    let committing = commit_steps.get(commit_steps.partition_point(|&it| it < step))?;
    replayed.steps[*committing as usize - 1].commit.as_ref()
}

/// All that a walk over the steps leaves behind. It can be taken back to any step, and go on from there.
#[derive(Default)]
pub(crate) struct Walk {
    inputs: Inputs,
    parses: Parses,
    edits: KnownEdits,
    readings: Readings,
    vocabulary: Vocabulary,
    conversation: Conversation,
    authorship: Authorship,
    explanations: Explanations,
    steps: Vec<Arc<ProjectedStep>>,
    code: CodeState,
    layer: LayerState,
    scopes: ScopesState,
    words: WordsState,
}

/// What the walk of a running session was given last time.
pub(crate) struct Earlier<'e> {
    pub steps: &'e [ScriptStep],
    pub steps_played_alike: u32,
}

impl Walk {
    /// About how much memory its graph and its parses take.
    pub fn bytes(&self) -> usize {
        self.code.graph.files().count() * BYTES_FOR_A_FILE + self.parses.bytes()
    }
}

fn edits_to_explain<'a>(
    authorship: &'a Authorship,
    script: &Script<'_>,
    replayed: &'a Replayed,
    commit_steps: &[u32],
) -> Vec<Edit<'a>> {
    let edit = |(number, terms)| {
        let step = script.step(number);
        Edit {
            step: number,
            turn: step.turn as u32 + 1,
            subagent: step.call.subagent.as_ref().map(|_| step.parent.unwrap_or(0)),
            terms,
            commit_message: next_commit(replayed, commit_steps, number).map(|it| it.message.as_str()),
        }
    };
    authorship.terms().map(edit).collect()
}

fn undone_edits(authorship: &Authorship, conversation: &Conversation) -> Vec<Undone> {
    let undone = authorship.undone.iter().map(|(step, path, undone_at)| {
        let objection = conversation.objection_between(*step, *undone_at).map(|it| it.quoted(WhySource::Prompt));
        Undone { step: *step, path: path.clone(), undone_at: *undone_at, objection }
    });
    undone.collect()
}

/// With no `earlier`, the walk is a new one and will not be used again.
pub(crate) fn project(
    script: &Script<'_>,
    plan: &Plan,
    replayed: Replayed,
    context: &Context<'_>,
    walk: &mut Walk,
    earlier: Option<Earlier<'_>>,
) -> Analysis {
    let earlier_steps = earlier.as_ref().map(|it| it.steps);
    walk.readings.update(script, &replayed, earlier_steps.unwrap_or_default());
    walk.vocabulary.update(&walk.readings.all, script, &replayed, earlier_steps);
    let changes = Changes::of(&replayed, context.repository_id, &mut walk.edits, &walk.parses);
    let commits = (1..).zip(&replayed.steps).filter(|(_, it)| it.commit.is_some());
    let commit_steps: Vec<u32> = commits.map(|(step, _)| step).collect();
    walk.conversation.update(script);
    walk.authorship.update(script, &replayed, &changes);
    let edits = edits_to_explain(&walk.authorship, script, &replayed, &commit_steps);
    let first_explained_anew = walk.explanations.update(&walk.conversation, &edits, script.steps.len() as u32);
    let undone = undone_edits(&walk.authorship, &walk.conversation);
    let facts = Facts {
        script,
        plan,
        replayed: &replayed,
        context,
        parses: &walk.parses,
        changes,
        gaps: gaps::of(script, plan, &replayed),
        commit_steps,
        readings: &walk.readings.all,
        vocabulary: &walk.vocabulary,
        explanations: &walk.explanations,
        undone: &walk.authorship.undone,
        first_explained_anew,
    };
    let mut look_back = LookBack::default();
    let mut reconsidered = FxHashSet::default();
    if let Some(earlier) = &earlier {
        let inputs = Inputs::of(&facts);
        look_back = inputs.look_back(&walk.inputs, &facts, earlier);
        reconsidered = inputs.files_to_reconsider(&walk.inputs, look_back.steps_kept);
        walk.scopes.rewind(look_back.steps_kept, &reconsidered);
        walk.layer.rewind(look_back.steps_kept);
        walk.words.rewind(look_back.steps_kept);
        walk.inputs = inputs;
    }
    let kept = look_back.steps_kept;
    let mut replaced = walk.steps.split_off(kept as usize).into_iter();
    let attentions = Attentions::new(&facts);
    let mut code = Code::new(&facts, &mut walk.code, kept);
    let mut layer = Layer::new(&facts, &attentions, &mut walk.layer);
    let mut scopes = Scopes::new(&facts, &attentions, earlier.is_some().then_some(&mut walk.scopes));
    let mut words = Words::new(&facts, &mut walk.words);
    reconsidered.iter().for_each(|path| layer.hand_out_first_version(path));
    for step in scopes.edits_to_look_at_again(kept) {
        code.skip_to(&facts, step);
        scopes.after_edits(step, &mut code);
    }
    code.skip_to(&facts, kept);
    for step in &script.steps[kept as usize..] {
        let mut resolved = code.advance(&facts, step.number, false);
        layer.before_edits(step.number, code.graph());
        resolved.extend(code.advance(&facts, step.number, true));
        scopes.after_edits(step.number, &mut code);
        let (row, mut detail) = steps::describe(&facts, step, code.graph(), &mut layer, &mut words);
        let whole_call = narrate::add_call(step, &mut detail);
        let bulk = BulkContent { writings: walk.authorship.writings(step), whole_call }.into();
        let graph = layer.finish_step(step, code.graph(), &resolved);
        let projected =
            ProjectedStep { row, time: step.call.time.map(|time| time.as_millisecond()), detail, graph, bulk };
        walk.steps.push(replaced.next().filter(|before| **before == projected).unwrap_or_else(|| projected.into()));
    }
    let no_code = CodeGraph::default();
    let mut report = report(&facts, if script.steps.is_empty() { &no_code } else { code.graph() });
    scopes.finish(&mut report);
    report.undone = undone;
    cost::add_to(&mut report, &facts);
    let mut contents = layer.contents;
    contents.extend(plan.undone.iter().map(|(blob, text)| (blob.clone(), text.clone())));
    let renames = facts.changes.renames().to_vec();
    let own_calls: Vec<_> = script.steps.iter().filter(|step| step.is_to_sightline).collect();
    walk.parses.trim();
    Analysis {
        report,
        steps: walk.steps.clone(),
        messages: walk.conversation.messages.clone(),
        contents,
        snapshots: plan.snapshots(),
        renames,
        ignored: plan.ignored.iter().cloned().collect(),
        graph_calls: own_calls.len() as u32,
        graph_milliseconds: own_calls.iter().filter_map(|step| step.call.duration_ms).sum(),
        look_back,
    }
}

fn report(facts: &Facts<'_>, graph: &CodeGraph) -> Report {
    let Facts { script, plan, replayed, .. } = *facts;
    let calls: Vec<&Call> = script.transcript.calls().filter(|call| call.origin == Origin::Tool).collect();
    let tally = |test: fn(&Call) -> bool| calls.iter().filter(|call| test(call)).count() as u32;
    let unknown =
        script.transcript.unknown_records.iter().filter(|(kind, _)| script.transcript.doubtful_records.contains(*kind));
    let unknown =
        unknown.map(|(kind, number)| format!("passed over {} of the unknown type `{kind}`", count(*number, "record")));
    const NO_RESULTS: &str =
        "the log has no tool results, so what the agent saw is unknown; `sightline connect cursor` captures them";
    let is_blind = script.transcript.format == "cursor" && calls.iter().any(|call| call.result_is_unknown);
    Report {
        session_id: facts.context.session_id.clone(),
        format: script.transcript.format.clone(),
        title: title(script),
        cwd: script.transcript.cwd.clone(),
        tool_calls: tally(|call| call.subagent.is_none()),
        subagent_tool_calls: tally(|call| call.subagent.is_some()),
        inherited_tool_calls: tally(|call| call.inherited),
        unanswered_tool_calls: tally(|call| call.output.is_none() && call.subagent.is_none()),
        edited_files: replayed.edited_files.iter().map(|it| it.to_string()).collect(),
        shell_edited_files: replayed.shell_edited_files.iter().map(|it| it.to_string()).collect(),
        base: plan.segments[plan.main].base.clone(),
        segments: plan.segments.windows(2).map(|pair| segment(&pair[0], &pair[1])).collect(),
        unattributed_files: replayed.unattributed_files.iter().cloned().collect(),
        skipped: graph.skipped(),
        branch: branch(facts),
        warnings: unknown.chain(is_blind.then(|| NO_RESULTS.into())).chain(plan.warnings.iter().cloned()).collect(),
        ..Report::default()
    }
}

/// The one that the session last committed on, or else edited on, or else began on.
fn branch(Facts { script, replayed, commit_steps, changes, .. }: &Facts<'_>) -> Option<String> {
    let transcript = script.transcript;
    let last_edit = changes.last_edit(&(0..=script.steps.len() as u32));
    let closing = commit_steps.last().filter(|&&step| Some(step) >= last_edit || transcript.edited_branch.is_none());
    let committed_on = closing.and_then(|&step| replayed.steps[step as usize - 1].commit.as_ref()?.branch.as_ref());
    let named = [committed_on, transcript.edited_branch.as_ref(), transcript.branch.as_ref()];
    named.into_iter().flatten().find(|name| !name.is_empty() && *name != "HEAD").cloned()
}

fn segment(before: &base::Segment, after: &base::Segment) -> Segment {
    let incoming = before.snapshot.as_ref().zip(after.snapshot.as_ref()).map(|(old, new)| {
        let paths: BTreeSet<&String> = old.tree.keys().chain(new.tree.keys()).collect();
        paths.into_iter().filter(|path| old.tree.get(*path) != new.tree.get(*path)).cloned().collect()
    });
    Segment {
        first_step: after.first_step,
        cause: after.cause.clone(),
        base: after.base.clone(),
        incoming_files: incoming.unwrap_or_default(),
    }
}

/// The log's own title, or the first line that says something of the first prompt that led to work.
fn title(script: &Script<'_>) -> String {
    let is_own_work = |turn: &&crate::script::Turn<'_>| {
        turn.first_step <= turn.last_step && !script.step(turn.first_step).call.inherited
    };
    let prompts = script.turns.iter().filter(is_own_work).chain(&script.turns).map(|turn| turn.prompt);
    sightline_capture::title_among(script.transcript.title.as_deref(), prompts).unwrap_or("Untitled session".into())
}
