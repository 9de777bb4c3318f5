//! Sessions that used the graph beside those that did not.

use crate::blocks::*;
use sightline_model::page::Page;
use sightline_query::compare::{Comparison, Group, comparison};
use sightline_query::{Reader, Result};

pub fn compare(reader: &Reader) -> Result<Page> {
    let Comparison { with_graph, without_graph } = reader.wait(comparison(reader))?;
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
