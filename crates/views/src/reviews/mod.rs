//! The list of reviews, with acceptance, cost and latency by day.

mod one;
mod pictures;

use sightline_screen::words::duration;
use std::collections::{BTreeMap, HashMap};

pub use one::review;
use sightline_model::page::{Label, Page};
use sightline_query::ReviewRow;
use sightline_query::{Reader, Result};
use sightline_review::{Decision, Review, output};

use crate::blocks::*;

const MAX_LISTED: i64 = 200;

fn review_in(row: &ReviewRow) -> Option<Review> {
    serde_json::from_str(row.review.as_deref()?).ok()
}

fn decisions(reader: &Reader, row: &ReviewRow) -> Result<HashMap<String, String>> {
    reader.wait(reader.decisions(row))
}

fn standing(row: &ReviewRow, review: Option<&Review>) -> Label {
    match (row.state.as_str(), review) {
        ("done", Some(review)) => label(output::headline(review)),
        ("failed", Some(review)) => label(output::headline(review)).class("red"),
        (state, _) => muted(state),
    }
}

#[derive(Default)]
struct Day {
    milliseconds: Vec<u64>,
    tokens: u64,
    dollars: Option<f64>,
    /// By fingerprint, whether it was accepted.
    decided: HashMap<String, bool>,
}

pub fn reviews(reader: &Reader) -> Result<Page> {
    let (mut listed, mut days, mut by_repository) = (Vec::new(), BTreeMap::<String, Day>::new(), HashMap::new());
    for row in reader.wait(reader.reviews(MAX_LISTED))? {
        let review = review_in(&row);
        let title = label(review.as_ref().map_or(&row.subject, |it| &it.title))
            .class("subject")
            .href(format!("/reviews/{}", row.id));
        let spent = muted(review.as_ref().map(|it| output::spent(&it.usage)).unwrap_or_default());
        listed.push(vec![
            vec![title, muted(&row.subject)],
            vec![standing(&row, review.as_ref())],
            vec![spent],
            vec![muted("").time(Some(row.created))],
        ]);
        let Some(Review { usage, findings, .. }) = review.filter(|_| ["done", "failed"].contains(&row.state.as_str()))
        else {
            continue;
        };
        if !by_repository.contains_key(&row.repository) {
            by_repository.insert(row.repository.clone(), decisions(reader, &row)?);
        }
        let day = days
            .entry(format!("{:.10}", jiff::Timestamp::from_millisecond(row.created).unwrap_or_default().to_string()))
            .or_default();
        day.milliseconds.push(usage.milliseconds);
        day.tokens += usage.input_tokens + usage.output_tokens;
        day.dollars = usage.cost_usd.map(|it| it + day.dollars.unwrap_or_default()).or(day.dollars);
        let decision = |fingerprint: &str| {
            Decision::from_word(by_repository[&row.repository].get(fingerprint)?).filter(|it| *it != Decision::Open)
        };
        day.decided.extend(
            findings
                .into_iter()
                .filter_map(|it| decision(&it.fingerprint).map(|made| (it.fingerprint, made == Decision::Accepted))),
        );
    }
    let day = |(date, mut day): (String, Day)| {
        day.milliseconds.sort_unstable();
        let (accepted, decided) = (day.decided.values().filter(|it| **it).count(), day.decided.len());
        let rate = (accepted * 100)
            .checked_div(decided)
            .map_or("none decided".into(), |rate| format!("{rate}% ({accepted} of {decided})"));
        let (cost, median) = (
            day.dollars.map_or("no prices set".into(), |it| format!("${it:.4}")),
            duration(day.milliseconds[day.milliseconds.len() / 2] as i64),
        );
        [date, day.milliseconds.len().to_string(), rate, day.tokens.to_string(), cost, median]
            .map(|it| vec![label(it)])
            .into()
    };
    let blocks = match listed.is_empty() {
        true => vec![aside(
            "None yet. Run `sightline review --base main` in a checkout, or point a GitHub or GitLab webhook at this server.",
        )],
        false => vec![
            table(&["Change", "Result", "Used", "Time"], listed),
            heading(2, "By day"),
            table(&["Day (UTC)", "Runs", "Accepted", "Tokens", "Cost", "Median time"], days.into_iter().rev().map(day)),
        ],
    };
    Ok(Page { title: "Reviews".into(), blocks: [vec![heading(1, "Reviews")], blocks].concat(), drawing: None })
}
