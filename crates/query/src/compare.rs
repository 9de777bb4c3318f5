//! Sessions that used the graph beside those that did not. These are counts, and no experiment.

use crate::{Reader, Result};
use serde::Serialize;
use sightline_model::{Entry, SessionId, SessionSummary, TestStatus, in_force};
use std::collections::{BTreeSet, HashMap};

#[derive(Serialize, schemars::JsonSchema)]
pub struct Comparison {
    pub with_graph: Group,
    pub without_graph: Group,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Group {
    pub sessions: usize,
    /// By a person's mark, or else by the last test after the last edit.
    pub succeeded: usize,
    pub failed: usize,
    pub marked_by_a_person: usize,
    pub median_steps: Option<u64>,
    pub median_tokens: Option<u64>,
    pub sessions_with_tokens: usize,
    pub unseen_callers: u32,
    pub callers: u32,
    /// Of the time from first step to last, the share in Sightline's tools and guidance.
    pub share_of_time: Option<f64>,
}

struct Row {
    session: SessionSummary,
    hook_milliseconds: u64,
    /// Whether it succeeded, if a person has said.
    mark: Option<bool>,
}

fn median(mut values: Vec<u64>) -> Option<u64> {
    values.sort_unstable();
    Some((values.get(values.len().checked_sub(1)? / 2)? + values[values.len() / 2]) / 2)
}

fn group(rows: &[Row]) -> Group {
    let counts = || rows.iter().filter_map(|row| row.session.counts);
    let by_tests = |row: &Row| {
        [(TestStatus::Passed, true), (TestStatus::Failed, false)]
            .into_iter()
            .find(|it| Some(it.0) == row.session.counts.map(|it| it.tests))
            .map(|it| it.1)
    };
    let outcomes = |wanted: bool| rows.iter().filter(|row| row.mark.or(by_tests(row)) == Some(wanted)).count();
    let timed = || {
        rows.iter()
            .filter_map(|Row { session, hook_milliseconds, .. }| {
                Some(((session.ended? - session.started?) as u64, session.graph_milliseconds + hook_milliseconds))
            })
            .filter(|it| it.0 > 0)
    };
    let tokens: Vec<u64> = rows.iter().filter_map(|row| row.session.tokens).collect();
    Group {
        sessions: rows.len(),
        succeeded: outcomes(true),
        failed: outcomes(false),
        marked_by_a_person: rows.iter().filter(|row| row.mark.is_some()).count(),
        median_steps: median(rows.iter().map(|row| row.session.steps.into()).collect()),
        sessions_with_tokens: tokens.len(),
        median_tokens: median(tokens),
        unseen_callers: counts().map(|it| it.unseen_callers).sum(),
        callers: counts().map(|it| it.callers).sum(),
        share_of_time: timed()
            .next()
            .map(|_| timed().map(|it| it.1.min(it.0)).sum::<u64>() as f64 / timed().map(|it| it.0).sum::<u64>() as f64),
    }
}

pub async fn comparison(reader: &Reader) -> Result<Comparison> {
    let mut uses = reader.store.graph_uses(sightline_trail::ANALYSIS_VERSION).await?;
    uses.retain(|it| it.session.counts.is_some() && it.session.review.is_none());
    let mut marks: HashMap<SessionId, bool> = HashMap::new();
    for repository in uses.iter().map(|it| &it.repository).collect::<BTreeSet<_>>() {
        let history = reader.store.corrections(repository).await?;
        marks.extend(in_force(&history).into_iter().filter_map(|it| match it.entry {
            Entry::Outcome { succeeded } => Some((it.session.clone()?, succeeded)),
            _ => None,
        }));
    }
    let mut with = Vec::new();
    let mut without = Vec::new();
    for used in uses {
        let group = if used.session.graph_calls + used.told > 0 { &mut with } else { &mut without };
        let mark = marks.get(&used.session.id).copied();
        group.push(Row { session: used.session, hook_milliseconds: used.hook_milliseconds, mark });
    }
    Ok(Comparison { with_graph: group(&with), without_graph: group(&without) })
}
