//! A session's projection in memory, kept while it is the latest and someone is looking at it.

use crate::{Error, Layer, Result, Sessions};
use sightline_model::{ChangedSymbol, FindingRule, NodeId, Report, SessionSummary, Step};
use sightline_store::Projected;
use std::collections::HashMap;
use std::sync::Arc;

pub struct Opened {
    pub revision: i64,
    pub repository: String,
    pub summary: SessionSummary,
    pub report: Report,
    /// Step `n` is at index `n - 1`, as is its time in Unix milliseconds.
    pub steps: Vec<Step>,
    pub times: Vec<Option<i64>>,
    pub layer: Layer,
    /// For each caller that findings name: the changed symbols that it calls, each with the rule.
    pub findings_by_caller: HashMap<NodeId, Vec<(NodeId, FindingRule)>>,
    changed: HashMap<NodeId, usize>,
    /// The commit and tree id of the report's base, and then of each segment that has one.
    bases: Vec<(Option<String>, String)>,
}

impl Opened {
    pub fn id(&self) -> &str {
        &self.summary.id
    }

    pub fn last_step(&self) -> u32 {
        self.steps.len() as u32
    }

    pub fn step(&self, number: u32) -> Option<&Step> {
        self.steps.get((number as usize).checked_sub(1)?)
    }

    /// The step that was asked for, or else the last.
    pub fn checked_step(&self, step: Option<u32>) -> Result<u32> {
        match step {
            Some(step) if step > self.last_step() => {
                Err(Error::NotFound(format!("there is no step {step}: the session has {}", self.last_step())))
            }
            _ => Ok(step.unwrap_or(self.last_step())),
        }
    }

    /// The session's net change to a symbol, if that had begun by a step.
    pub fn change_of(&self, id: NodeId, step: u32) -> Option<&ChangedSymbol> {
        let symbol = &self.report.assessment.changed[*self.changed.get(&id)?];
        symbol.steps.first().is_some_and(|&first| first <= step).then_some(symbol)
    }

    /// The position and tree id of the base that a step worked on.
    pub(crate) fn base_at(&self, step: u32) -> Option<(usize, &str)> {
        let position = match self.report.segments.iter().rfind(|segment| segment.first_step <= step) {
            Some(segment) => self.bases.iter().position(|base| base.0 == segment.base.commit),
            None => (self.bases.len() > 1).then_some(1),
        };
        let position = position.unwrap_or(0);
        self.bases.get(position).map(|(_, tree)| (position, tree.as_str()))
    }
}

impl Sessions {
    /// Holds every record that was acknowledged before the call.
    pub async fn open(&self, session: &str) -> Result<Arc<Opened>> {
        let row = self.refresh(session).await?;
        let is_latest = |opened: &Arc<Opened>| Some(opened.revision) >= row.projected;
        let opened = match self.opened.get(&session.to_owned()).filter(is_latest) {
            Some(opened) => opened,
            None => self.keep_open(row.repository_id.unwrap_or_default(), self.store.projected(session).await?).await?,
        };
        opened.summary.error.clone().map_or(Ok(opened), |message| Err(Error::Unanalysable(message)))
    }

    pub(crate) async fn keep_open(&self, repository: String, projected: Projected) -> Result<Arc<Opened>> {
        let Projected { revision, summary, report, steps, times, nodes, edges } = projected;
        let (bases, layer) = (self.store.base_ids(&summary.id).await?, Layer::new(nodes, edges));
        let changed = report.assessment.changed.iter().enumerate().map(|(position, it)| (it.id, position)).collect();
        let mut findings_by_caller: HashMap<NodeId, Vec<_>> = HashMap::new();
        for symbol in &report.assessment.changed {
            for (caller, rule) in symbol.callers.iter().filter_map(|it| Some((it.id, it.finding?))) {
                findings_by_caller.entry(caller).or_default().push((symbol.id, rule));
            }
        }
        let opened =
            Opened { revision, repository, summary, report, steps, times, layer, findings_by_caller, changed, bases };
        Ok(self.opened.put(opened.summary.id.clone(), Arc::new(opened)))
    }
}
