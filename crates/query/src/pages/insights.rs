//! Cost, rework and outcomes, over a period.

use super::{DAY_MILLISECONDS, date_of, reviews};
use crate::compare::{Comparison, Group, comparison};
use crate::costs::{CostGroup, Grouping, MAX_SESSIONS, grouped};
use crate::{Reader, Result};
use sightline_model::text::count;
use sightline_model::*;
use sightline_screen::Address;
use sightline_screen::pages::Choice;
use sightline_screen::pages::insights::*;
use sightline_store::Listing;
use std::collections::BTreeMap;

const MAX_DAYS: usize = 120;
const MAX_BARS: usize = 12;
const MAX_REWORKED: i64 = 10;
/// git is asked about each.
const MAX_LANDINGS: usize = 100;

fn filter_of(address: &Address) -> ListingFilter {
    let today = jiff::Timestamp::now().as_millisecond() / DAY_MILLISECONDS;
    let first_day = address.parsed::<u16>("days").map(|days| today + 1 - i64::from(days));
    ListingFilter {
        repository: address.given("repository"),
        since: first_day.map(|day| day * DAY_MILLISECONDS),
        ..ListingFilter::default()
    }
}

/// Latest first, and without those that wait for their analysis.
fn sessions_in(reader: &Reader, filter: &ListingFilter) -> Result<Vec<Listing>> {
    let mut listings = reader.wait(reader.listings(filter, ListingOrder::Newest, 0..MAX_SESSIONS))?;
    listings.retain(|it| it.summary.counts.is_some());
    Ok(listings)
}

/// Dollars where they are known, so that one unknown price does not hide the rest.
fn known_cost<'u>(usages: impl Iterator<Item = &'u TokenUsage>, counts_tokens: bool) -> TokenUsage {
    let mut sum = TokenUsage::default();
    usages.filter(|usage| counts_tokens || usage.cost_usd.is_some()).for_each(|usage| sum += *usage);
    sum
}

fn bar(group: CostGroup, counts_tokens: bool) -> CostBar {
    let usage = known_cost(group.sessions.iter().map(|(_, usage)| usage), counts_tokens);
    CostBar {
        name: group.name,
        amount: usage.cost_usd.map_or(usage.tokens(), |dollars| (dollars * 100.0).round() as u64),
        cost: usage.brief().unwrap_or("cost unknown".into()),
        sessions: group.sessions.len() as u32,
    }
}

/// With a bar of nothing for each day that has no session, up to the latest that has.
fn every_day(bars: Vec<CostBar>) -> Vec<CostBar> {
    let mut by_date: BTreeMap<String, CostBar> = bars.into_iter().map(|bar| (bar.name.clone(), bar)).collect();
    by_date.remove("");
    let start_of =
        |date: &String| format!("{date}T00:00Z").parse::<jiff::Timestamp>().ok().map(|it| it.as_millisecond());
    let Some(last) = by_date.keys().next_back().and_then(start_of) else { return Vec::new() };
    let first = by_date.keys().next().cloned().unwrap_or_default();
    let dates =
        (0..).map(|back| date_of(last - back * DAY_MILLISECONDS)).take_while(|date| *date >= first).take(MAX_DAYS);
    let idle = |name| CostBar { name, amount: 0, cost: "nothing".into(), sessions: 0 };
    let mut days: Vec<CostBar> = dates.map(|date| by_date.remove(&date).unwrap_or_else(|| idle(date))).collect();
    days.reverse();
    days
}

fn comparison_rows(Comparison { with_graph, without_graph }: &Comparison) -> Vec<[String; 3]> {
    type Measure = (&'static str, fn(&Group) -> Option<String>);
    let measures: [Measure; 7] = [
        ("Sessions", |it| Some(it.sessions.to_string())),
        ("Succeeded, failed, unknown", |it| {
            Some(format!("{}, {}, {}", it.succeeded, it.failed, it.sessions - it.succeeded - it.failed))
        }),
        ("Outcome marked by a person", |it| Some(it.marked_by_a_person.to_string())),
        ("Median steps", |it| Some(it.median_steps?.to_string())),
        ("Median tokens", |it| {
            Some(format!("{} (in {})", it.median_tokens?, count(it.sessions_with_tokens, "session")))
        }),
        ("Affected callers never seen", |it| Some(format!("{} of {}", it.unseen_callers, it.callers))),
        ("Sightline's share of the time", |it| Some(format!("{:.1}%", it.share_of_time? * 100.0))),
    ];
    let row = |(name, measure): Measure| {
        let cell = |group| measure(group).unwrap_or("none measured".into());
        [name.into(), cell(with_graph), cell(without_graph)]
    };
    measures.map(row).into()
}

fn has_changed(listing: &&Listing) -> bool {
    listing.summary.counts.is_some_and(|counts| !counts.changed_nothing())
}

pub fn page(reader: &Reader, address: &Address) -> Result<InsightsPage> {
    let filter = filter_of(address);
    let listings = sessions_in(reader, &filter)?;
    let summaries = || listings.iter().map(|it| &it.summary);
    let usages = || summaries().map(|it| &it.spending.usage);
    let counts_tokens = usages().all(|usage| usage.cost_usd.is_none());
    let bars = |by| Vec::from_iter(grouped(summaries(), by).into_iter().map(|group| bar(group, counts_tokens)));
    let costliest = |by| {
        let mut bars = bars(by);
        bars.sort_by_key(|bar| std::cmp::Reverse(bar.amount));
        bars.truncate(MAX_BARS);
        bars
    };
    let changed_with =
        |test: &dyn Fn(&Listing) -> bool| listings.iter().filter(has_changed).filter(|it| test(it)).count() as u32;
    let findings = FindingRule::ALL.into_iter().map(|rule| Choice {
        value: rule.to_string(),
        name: rule.title().into(),
        count: changed_with(&|it| it.rules.contains(&rule)),
    });
    let ids: Vec<&SessionId> = summaries().map(|it| &it.id).collect();
    let reworked = reader.wait(reader.store.most_reworked(&ids, MAX_REWORKED))?.into_iter();
    let repository =
        filter.repository.as_deref().map(|named| reader.find_repository(named)).transpose()?.map(|(id, _)| id);
    let runs = reviews::latest_runs(reader)?;
    let is_within = |run: &&reviews::Run| {
        Some(run.row.created) >= filter.since && (repository.is_none() || run.row.repository == repository)
    };
    let [accepted, dismissed] = reviews::acceptance(runs.iter().filter(is_within));
    Ok(InsightsPage {
        since: filter.since.map(date_of).unwrap_or_default(),
        repositories: super::code::repository_choices(&reader.wait(reader.repositories())?),
        sessions: listings.len() as u32,
        cost: known_cost(usages(), counts_tokens).brief(),
        counts_tokens,
        unpriced: usages().filter(|usage| usage.cost_usd.is_none()).count() as u32,
        changed: changed_with(&|_| true),
        undone: listings.iter().filter(|it| it.has_undone_work).count() as u32,
        unchecked: changed_with(&|it| it.progress.verdict == Verdict::Amber),
        broken: changed_with(&|it| it.progress.verdict == Verdict::Red),
        undone_cost: known_cost(summaries().map(|it| &it.spending.usage_undone), counts_tokens).brief(),
        by_day: every_day(bars(Grouping::Day)),
        by_model: costliest(Grouping::Model),
        by_repository: costliest(Grouping::Repository),
        findings: findings.filter(|choice| choice.count > 0).collect(),
        reworked: reworked
            .map(|it| Reworked { repository: it.repository, symbol: it.symbol, edits: it.edits, sessions: it.changers })
            .collect(),
        accepted,
        dismissed,
        comparison: comparison_rows(&reader.wait(comparison(reader))?),
    })
}

pub fn landings(reader: &Reader, address: &Address) -> Result<Landings> {
    let listings = sessions_in(reader, &filter_of(address))?;
    let sessions: Vec<&SessionSummary> =
        listings.iter().filter(has_changed).take(MAX_LANDINGS).map(|it| &it.summary).collect();
    let landings = reader.wait(reader.landings(sessions.clone()))?;
    Ok(sessions.into_iter().zip(landings).map(|(session, landing)| (session.into(), landing.standing)).collect())
}
