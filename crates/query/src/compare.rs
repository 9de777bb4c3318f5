//! Sessions that used the graph beside those that did not. These are counts, and no experiment.

use serde::Serialize;
use sightline_model::page::Page;
use sightline_model::{SessionSummary, TestStatus};
use sightline_sessions::{Result, Sessions};
use sightline_views::blocks::*;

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

/// A session, how many things hooks told it, the milliseconds that they took, and a person's mark.
type Row = (SessionSummary, u32, u64, Option<bool>);

fn median(mut values: Vec<u64>) -> Option<u64> {
    values.sort_unstable();
    Some((values.get(values.len().checked_sub(1)? / 2)? + values[values.len() / 2]) / 2)
}

fn group(rows: &[Row]) -> Group {
    let counts = || rows.iter().filter_map(|row| row.0.counts);
    let by_tests = |row: &Row| {
        [(TestStatus::Passed, true), (TestStatus::Failed, false)]
            .into_iter()
            .find(|it| Some(it.0) == row.0.counts.map(|it| it.tests))
            .map(|it| it.1)
    };
    let outcomes = |wanted: bool| rows.iter().filter(|row| row.3.or(by_tests(row)) == Some(wanted)).count();
    let timed = || {
        rows.iter()
            .filter_map(|(session, _, in_hooks, _)| {
                Some(((session.ended? - session.started?) as u64, session.graph_milliseconds + in_hooks))
            })
            .filter(|it| it.0 > 0)
    };
    let tokens: Vec<u64> = rows.iter().filter_map(|row| row.0.tokens).collect();
    Group {
        sessions: rows.len(),
        succeeded: outcomes(true),
        failed: outcomes(false),
        marked_by_a_person: rows.iter().filter(|row| row.3.is_some()).count(),
        median_steps: median(rows.iter().map(|row| row.0.steps.into()).collect()),
        sessions_with_tokens: tokens.len(),
        median_tokens: median(tokens),
        unseen_callers: counts().map(|it| it.unseen_callers).sum(),
        callers: counts().map(|it| it.callers).sum(),
        share_of_time: timed()
            .next()
            .map(|_| timed().map(|it| it.1.min(it.0)).sum::<u64>() as f64 / timed().map(|it| it.0).sum::<u64>() as f64),
    }
}

pub async fn comparison(sessions: &Sessions) -> Result<Comparison> {
    let rows = sessions
        .store()
        .outcomes(sightline_trail::ANALYSIS_VERSION)
        .await?
        .into_iter()
        .filter(|row| row.0.counts.is_some() && row.0.review.is_none());
    let (with, without): (Vec<Row>, Vec<Row>) = rows.partition(|(session, told, ..)| session.graph_calls + told > 0);
    Ok(Comparison { with_graph: group(&with), without_graph: group(&without) })
}

pub fn page(sessions: &Sessions) -> Result<Page> {
    let Comparison { with_graph, without_graph } = sessions.wait(comparison(sessions))?;
    type Measure = (&'static str, fn(&Group) -> Option<String>);
    let measures: [Measure; 7] = [
        ("Sessions", |it| Some(it.sessions.to_string())),
        ("Succeeded, failed, unknown", |it| {
            Some(format!("{}, {}, {}", it.succeeded, it.failed, it.sessions - it.succeeded - it.failed))
        }),
        ("Outcome marked by a person", |it| Some(it.marked_by_a_person.to_string())),
        ("Median steps", |it| Some(it.median_steps?.to_string())),
        ("Median tokens", |it| {
            Some(format!(
                "{} (in {})",
                it.median_tokens?,
                sightline_model::text::count(it.sessions_with_tokens, "session")
            ))
        }),
        ("Affected callers never seen", |it| Some(format!("{} of {}", it.unseen_callers, it.callers))),
        ("Sightline's share of the time", |it| Some(format!("{:.1}%", it.share_of_time? * 100.0))),
    ];
    let row = |(name, measure): Measure| {
        let cell = |group: &Group| vec![measure(group).map_or(muted("none measured"), label)];
        vec![vec![label(name)], cell(&with_graph), cell(&without_graph)]
    };
    let blocks = vec![
        heading(1, "Does it help?"),
        aside(
            "A session used the graph if it called one of Sightline's tools or was told something by a hook. Its outcome is a person's mark, or else its last test after the last edit.",
        ),
        table(&["Measure", "With the graph", "Without"], measures.map(row)),
        aside(
            "The groups differ in tasks, agents and people, and hooks speak up in sessions that are going badly. So a difference here shows no gain or loss by itself.",
        ),
    ];
    Ok(Page { title: "Does it help?".into(), blocks, drawing: None })
}
