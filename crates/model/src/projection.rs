//! All that is worked out from a session's records, and the delta that takes it from one revision to a later one.
//! The store, the server and the browser each keep a projection, and apply the same deltas to it.

use crate::{
    Assessment, Attention, ChangedSymbol, FindingRule, GraphChange, Layer, Message, MessagesChange, NodeId, Report,
    ReportPatch, RepositoryId, SessionId, SessionSummary, SessionWriting, Step, StepDetail, Target, Touch, TurnReport,
    WholeCall, Writing,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::sync::Arc;

/// A step with all that it brought.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProjectedStep {
    pub row: Step,
    /// Unix milliseconds.
    pub time: Option<i64>,
    pub detail: StepDetail,
    pub graph: GraphChange,
    pub bulk: Bulk,
}

/// What the store keeps of a step, and hands out when it is asked for. Copies of a projection have the hash alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Bulk {
    pub hash: i64,
    #[serde(skip)]
    pub content: Option<Arc<BulkContent>>,
}

#[derive(Debug, Hash)]
pub struct BulkContent {
    pub writings: Vec<Writing>,
    /// Absent where the step's detail has all of it.
    pub whole_call: Option<WholeCall>,
}

impl PartialEq for Bulk {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl From<BulkContent> for Bulk {
    fn from(content: BulkContent) -> Self {
        if content.writings.is_empty() && content.whole_call.is_none() {
            return Self::default();
        }
        // Short enough to be a plain number in the browser.
        let hash = (FxBuildHasher.hash_one(&content) >> 16).cast_signed();
        Self { hash, content: Some(content.into()) }
    }
}

impl ProjectedStep {
    pub fn writings(&self, session: &SessionId) -> Vec<SessionWriting> {
        let whose =
            |writing| SessionWriting { session: session.clone(), step: self.row.number, time: self.time, writing };
        self.bulk.writings().iter().cloned().map(whose).collect()
    }
}

impl Bulk {
    pub fn writings(&self) -> &[Writing] {
        self.content.as_ref().map_or(&[], |content| &content.writings)
    }

    pub fn whole_call(&self) -> Option<&WholeCall> {
        self.content.as_ref()?.whole_call.as_ref()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Delta {
    /// The revision that it leads to.
    pub revision: i64,
    pub repository: RepositoryId,
    /// The steps after `summary.steps` are gone.
    pub summary: SessionSummary,
    /// Those that are new or differ, in order.
    pub steps: Vec<Arc<ProjectedStep>>,
    pub messages: MessagesChange,
    pub report: ReportChange,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum ReportChange {
    #[default]
    None,
    Patch(Box<ReportPatch>),
    Whole(Box<Report>),
}

#[derive(Clone, Copy)]
pub enum Happened<'p> {
    Message(&'p Arc<Message>),
    Step(&'p Arc<ProjectedStep>),
}

#[derive(Clone, Debug, Default)]
pub struct Projection {
    pub revision: i64,
    pub repository: RepositoryId,
    pub summary: SessionSummary,
    report: Report,
    steps: Vec<Arc<ProjectedStep>>,
    messages: Vec<Arc<Message>>,
    layer: Layer,
    /// Positions in the report's `changed`.
    changed: FxHashMap<NodeId, usize>,
    /// For each caller that findings name: the changed symbols that it calls, each with the rule.
    findings_by_caller: FxHashMap<NodeId, Vec<(NodeId, FindingRule)>>,
}

impl From<Delta> for Projection {
    /// Takes a delta from nothing.
    fn from(delta: Delta) -> Self {
        let mut projection = Self::default();
        projection.apply(delta);
        projection
    }
}

fn share_equals<T: PartialEq>(known: &mut [Arc<T>], new: &[Arc<T>]) {
    for (known, new) in known.iter_mut().zip(new) {
        if !Arc::ptr_eq(known, new) && known == new {
            *known = new.clone();
        }
    }
}

impl Projection {
    /// How many of its steps a delta leaves as they are, counting from the first.
    pub fn steps_kept_by(&self, delta: &Delta) -> u32 {
        let before_first_change = delta.steps.first().map_or(u32::MAX, |step| step.row.number - 1);
        before_first_change.min(delta.summary.steps).min(self.last_step())
    }

    /// Puts each of these steps, and each entry of this report, in the place of its equal, so that from now on their
    /// addresses tell that they are.
    pub fn share(&mut self, steps: &[Arc<ProjectedStep>], report: &Report) {
        share_equals(&mut self.steps, steps);
        let share_entries = |known: &mut Assessment, new: &Assessment| {
            share_equals(&mut known.changed, &new.changed);
            share_equals(&mut known.checks, &new.checks);
        };
        share_entries(&mut self.report.assessment, &report.assessment);
        for (known, new) in self.report.turns.iter_mut().zip(&report.turns) {
            share_entries(&mut known.assessment, &new.assessment);
        }
        for (known, new) in self.report.commits.iter_mut().zip(&report.commits) {
            share_entries(&mut known.assessment, &new.assessment);
        }
    }

    pub fn apply(&mut self, delta: Delta) {
        let kept = self.steps_kept_by(&delta);
        self.steps.truncate(delta.summary.steps as usize);
        for step in delta.steps {
            match self.steps.get_mut(step.row.number as usize - 1) {
                Some(known) => *known = step,
                None => self.steps.push(step),
            }
        }
        self.messages.truncate(delta.messages.kept as usize);
        self.messages.extend(delta.messages.added);
        self.layer.truncate(kept);
        self.steps[kept as usize..].iter().for_each(|step| self.layer.push(&step.graph));
        self.revision = delta.revision;
        self.repository = delta.repository;
        self.summary = delta.summary;
        match delta.report {
            ReportChange::None => return,
            ReportChange::Patch(patch) => patch.apply(&mut self.report),
            ReportChange::Whole(report) => self.report = *report,
        }
        self.index_report();
    }

    fn index_report(&mut self) {
        let changed = &self.report.assessment.changed;
        self.changed = changed.iter().enumerate().map(|(position, symbol)| (symbol.id, position)).collect();
        self.findings_by_caller.clear();
        for symbol in changed {
            for (caller, rule) in symbol.callers.iter().filter_map(|it| Some((it.id, it.finding?))) {
                self.findings_by_caller.entry(caller).or_default().push((symbol.id, rule));
            }
        }
    }

    pub fn id(&self) -> &SessionId {
        &self.summary.id
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn layer(&self) -> &Layer {
        &self.layer
    }

    /// Step `n` is at index `n - 1`.
    pub fn steps(&self) -> &[Arc<ProjectedStep>] {
        &self.steps
    }

    /// Message `n` is at index `n - 1`.
    pub fn messages(&self) -> &[Arc<Message>] {
        &self.messages
    }

    /// Each message and each step, in the order in which they came.
    pub fn in_order(&self) -> impl Iterator<Item = Happened<'_>> {
        let mut messages = self.messages.iter().peekable();
        let mut steps = self.steps.iter().peekable();
        std::iter::from_fn(move || {
            let next_step = steps.peek().map_or(u32::MAX, |step| step.row.number);
            let message = messages.next_if(|message| message.after_step < next_step).map(Happened::Message);
            message.or_else(|| steps.next().map(Happened::Step))
        })
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &Step> + Clone {
        self.steps.iter().map(|step| &step.row)
    }

    pub fn last_step(&self) -> u32 {
        self.steps.len() as u32
    }

    pub fn step(&self, number: u32) -> Option<&ProjectedStep> {
        Some(self.steps.get((number as usize).checked_sub(1)?)?)
    }

    pub fn turn(&self, number: u32) -> Option<&TurnReport> {
        self.report.turns.get((number as usize).checked_sub(1)?)
    }

    /// The session's net change to a symbol, if that had begun by a step.
    pub fn change_of(&self, id: NodeId, step: u32) -> Option<&ChangedSymbol> {
        let symbol = &self.report.assessment.changed[*self.changed.get(&id)?];
        symbol.steps.first().is_some_and(|&first| first <= step).then_some(symbol)
    }

    /// The gravest rule among the findings that name a symbol as the caller of something changed by a step.
    pub fn finding_about(&self, caller: NodeId, step: u32) -> Option<FindingRule> {
        let flagged = self.findings_by_caller.get(&caller)?.iter();
        flagged.filter(|(callee, _)| self.change_of(*callee, step).is_some()).map(|&(_, rule)| rule).min()
    }

    /// Where the session has ended up with a symbol or a file; `None` if it has neither seen nor changed it.
    pub fn touch(&self, id: NodeId) -> Option<Touch> {
        let last = self.last_step();
        let node = self.layer.node(id, last)?;
        let facts = node.session.as_ref()?;
        Some(Touch {
            symbol: Target { id, name: node.qualified_name.clone(), path: node.path.clone()? },
            kind: node.kind.symbol()?,
            attention: if facts.deleted { Attention::Edited } else { facts.attention.filter(|it| it.is_shown())? },
            step: self.layer.steps_touching(id, last).pop().unwrap_or(facts.step),
            edits: self.change_of(id, last).map_or(0, |change| change.steps.len() as u32),
        })
    }
}
