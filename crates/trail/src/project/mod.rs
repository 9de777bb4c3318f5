//! Walks the replayed steps with the code graph in hand, and produces everything that is stored and shown.

mod attention;
mod bookmarks;
mod changes;
mod code;
mod fingerprints;
mod gaps;
mod layer;
mod narrate;
mod reported;
mod rows;
mod scopes;
mod steps;
mod words;

use crate::Context;
use crate::base::{self, Plan};

use crate::reasoning::vocabulary::Vocabulary;
use crate::reasoning::{self, Reading};
use crate::replay::Replayed;
use crate::repository::Snapshot;
use crate::script::{Script, ScriptStep};
use attention::Attentions;
use bookmarks::Bookmark;
pub use bookmarks::Bookmarks;
use changes::Changes;
pub use changes::unified;
use code::Code;
use layer::Layer;
use scopes::Scopes;
use sightline_code::CodeGraph;
use sightline_model::text::{count, one_line};
use sightline_model::{Edge, Node, Report, Segment, Span, Step, StepDetail};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use words::Words;

/// The projection of one session.
#[derive(Default)]
pub struct Analysis {
    pub report: Report,
    pub steps: Vec<(Step, StepDetail)>,
    pub nodes: Vec<Span<Node>>,
    pub edges: Vec<Span<Edge>>,
    /// The file versions that nodes point into, redacted, by blob id.
    pub contents: BTreeMap<String, Arc<str>>,
    /// The base of each segment that has one; the report's comes first.
    pub snapshots: Vec<Snapshot>,
    /// Unix milliseconds of the first and the last step.
    pub period: Option<(i64, i64)>,
    pub renames: Vec<crate::Rename>,
    /// The paths that the session touched and the repository ignores, sorted.
    pub ignored: Vec<String>,
    /// How many of the steps were taken from a bookmark.
    pub steps_skipped: u32,
}

/// What every part of the projection reads. Whatever a step takes from here has to be in its fingerprint.
struct Facts<'a> {
    script: &'a Script<'a>,
    plan: &'a Plan,
    replayed: &'a Replayed,
    context: &'a Context<'a>,
    changes: Changes<'a>,
    gaps: Vec<sightline_assess::Gap>,
    /// One for each step.
    readings: Vec<Reading>,
    vocabulary: Vocabulary,
}

impl Facts<'_> {
    /// The commit that took in a step's change to a file.
    fn commit_of(&self, step: &ScriptStep<'_>, path: &str) -> Option<&str> {
        let mut later = self.replayed.steps[step.number as usize - 1..].iter();
        crate::watched::commit_of(self.script, step, path)
            .or_else(|| later.find_map(|record| record.commit.as_ref())?.id.as_deref())
    }
}

pub(crate) fn project(
    script: &Script<'_>,
    plan: &Plan,
    replayed: &Replayed,
    context: &Context<'_>,
    mut bookmarks: Option<&mut Bookmarks>,
) -> Analysis {
    let (changes, readings) =
        (Changes::of(replayed, context.repository_id, script.steps.len()), reasoning::read(script, replayed));
    let vocabulary = Vocabulary::of(&readings, script, replayed);
    let gaps = gaps::of(script, plan, replayed);
    let facts = Facts { script, plan, replayed, context, changes, gaps, readings, vocabulary };
    let start = bookmarks.as_mut().map(|it| it.latest_that_holds(fingerprints::of(&facts))).unwrap_or_default();
    let (attentions, mut steps, steps_skipped) = (Attentions::new(&facts), start.steps, start.step);
    let (mut code, mut layer) = (Code::new(&facts, start.code), Layer::new(&facts, &attentions, start.layer));
    let (mut scopes, mut words) = (Scopes::new(&facts, &attentions, start.scopes), Words::new(&facts, start.words));
    for step in scopes.edits_to_look_at_again(steps_skipped) {
        code.skip_to(&facts, step);
        scopes.after_edits(step, code.graph());
    }
    code.skip_to(&facts, steps_skipped);
    for step in &script.steps[steps_skipped as usize..] {
        let mut resolved = code.advance(&facts, step.number, false);
        layer.before_edits(step.number, code.graph());
        resolved.extend(code.advance(&facts, step.number, true));
        scopes.after_edits(step.number, code.graph());
        steps.push(Arc::new(steps::describe(&facts, step, code.graph(), &mut layer, &mut words)));
        layer.finish_step(step, code.graph(), &resolved);
        if let Some(bookmarks) = bookmarks.as_mut().filter(|it| it.wants(step.number)) {
            let (layer, scopes, words) = (layer.state.clone(), scopes.state(step.number), words.state.clone());
            bookmarks.add(Bookmark {
                step: step.number,
                steps: steps.clone(),
                code: code.state.clone(),
                layer,
                scopes,
                words,
            });
        }
    }
    let mut analysis =
        Analysis { steps: steps.into_iter().map(Arc::unwrap_or_clone).collect(), steps_skipped, ..Analysis::default() };
    analysis.renames = facts.changes.renames.clone();
    analysis.ignored = plan.ignored.iter().cloned().collect();
    analysis.report = report(&facts, code.graph());
    scopes.finish(&mut analysis.report);
    layer.finish(&mut analysis);
    analysis.contents.extend(plan.undone.iter().map(|(blob, text)| (blob.clone(), text.clone())));
    analysis.snapshots = plan.snapshots();
    let times = || script.steps.iter().filter_map(|step| step.call.time).map(|time| time.as_millisecond());
    analysis.period = times().min().zip(times().max());
    analysis
}

fn report(facts: &Facts<'_>, graph: &CodeGraph) -> Report {
    let Facts { script, plan, replayed, .. } = *facts;
    let calls = || script.transcript.calls().filter(|call| call.origin == sightline_capture::Origin::Tool);
    let tally = |test: fn(&sightline_capture::Call) -> bool| calls().filter(|call| test(call)).count() as u32;
    let unknown =
        script.transcript.unknown_records.iter().filter(|(kind, _)| script.transcript.doubtful_records.contains(*kind));
    let unknown =
        unknown.map(|(kind, number)| format!("passed over {} of the unknown type `{kind}`", count(*number, "record")));
    const NO_RESULTS: &str =
        "the log has no tool results, so what the agent saw is unknown; `sightline connect cursor` captures them";
    let is_blind = script.transcript.format == "cursor" && calls().any(|call| call.result_is_unknown);
    Report {
        session_id: facts.context.session_id.into(),
        format: script.transcript.format.clone(),
        title: title(script),
        cwd: script.transcript.cwd.clone(),
        tool_calls: tally(|call| call.subagent.is_none()),
        subagent_tool_calls: tally(|call| call.subagent.is_some()),
        inherited_tool_calls: tally(|call| call.inherited),
        unanswered_tool_calls: tally(|call| call.output.is_none() && call.subagent.is_none()),
        edited_files: replayed.edited_files.iter().cloned().collect(),
        shell_edited_files: replayed.shell_edited_files.iter().cloned().collect(),
        base: plan.segments[plan.main].base.clone(),
        segments: plan.segments.windows(2).map(|pair| segment(&pair[0], &pair[1])).collect(),
        unattributed_files: replayed.unattributed_files.iter().cloned().collect(),
        skipped: graph.skipped(),
        tokens: script.transcript.tokens,
        usage: script.transcript.usage,
        warnings: unknown.chain(is_blind.then(|| NO_RESULTS.into())).chain(plan.warnings.iter().cloned()).collect(),
        ..Report::default()
    }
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
    let prompts =
        script.turns.iter().filter(is_own_work).chain(&script.turns).flat_map(|turn| turn.prompt.lines().take(8));
    let mut lines = prompts.map(|line| line.trim_start_matches(['#', '-', ' ']).trim()).filter(|line| !line.is_empty());
    // "Implement the following plan:" introduces the line that says what.
    let line = lines.clone().take(3).find(|line| !line.ends_with(':') || line.len() > 50).or_else(|| lines.next());
    one_line(script.transcript.title.as_deref().or(line).unwrap_or("Untitled session"), 140)
}
