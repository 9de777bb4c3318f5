//! The inbox: sessions by tray and by branch, with the counts for each filter.

use super::{chosen, listing_query, moment};
use crate::{Reader, Result};
use sightline_model::text::count;
use sightline_model::*;
use sightline_screen::Address;
use sightline_screen::pages::Choice;
use sightline_screen::pages::inbox::*;
use sightline_screen::words::{agent_name, dotted};
use sightline_store::{Listing, Tally};
use std::collections::BTreeMap;

/// What sessions can be counted and filtered by.
#[derive(Clone, Copy, PartialEq)]
enum Dimension {
    Repository,
    Agent,
    Person,
    Finding,
}

impl Dimension {
    /// Each with its key in the address, and its title.
    const ALL: [(Self, &str, &str); 4] = [
        (Self::Repository, "repository", "Repository"),
        (Self::Agent, "agent", "Agent"),
        (Self::Person, "person", "Person"),
        (Self::Finding, "finding", "Finding"),
    ];

    /// Each value, and its name.
    fn values_of(self, tally: &Tally) -> Vec<(String, String)> {
        match self {
            Self::Repository => vec![(tally.repository_name.clone(), tally.repository_name.clone())],
            Self::Agent => vec![(tally.agent.clone(), agent_name(&tally.agent))],
            Self::Person => vec![(tally.person.clone(), tally.person.clone())],
            Self::Finding => tally.rules.iter().map(|rule| (rule.to_string(), rule.title().into())).collect(),
        }
    }

    fn passes(self, tally: &Tally, filter: &ListingFilter) -> bool {
        match self {
            Self::Repository => filter
                .repository
                .as_ref()
                .is_none_or(|it| *it == tally.repository_name || it == tally.repository.as_str()),
            Self::Agent => filter.agent.as_ref().is_none_or(|it| *it == tally.agent),
            Self::Person => filter.person.as_ref().is_none_or(|it| *it == tally.person),
            Self::Finding => filter.finding.is_none_or(|rule| tally.rules.contains(&rule)),
        }
    }
}

/// Those that pass the filter in every dimension but one.
fn passing<'t>(
    tallies: &'t [Tally],
    filter: &'t ListingFilter,
    but: Option<Dimension>,
) -> impl Iterator<Item = &'t Tally> {
    tallies
        .iter()
        .filter(move |tally| Dimension::ALL.iter().all(|&(it, ..)| Some(it) == but || it.passes(tally, filter)))
}

fn facets(tallies: &[Tally], filter: &ListingFilter, is_team: bool) -> Vec<Facet> {
    let facet = |(dimension, key, title): (Dimension, &str, &str)| {
        let mut counts: BTreeMap<(String, String), u32> = BTreeMap::new();
        for tally in passing(tallies, filter, Some(dimension)) {
            for value in dimension.values_of(tally).into_iter().filter(|(value, _)| !value.is_empty()) {
                *counts.entry(value).or_default() +=
                    if tally.trays.contains(&filter.tray) { tally.sessions } else { 0 };
            }
        }
        let mut choices: Vec<Choice> =
            counts.into_iter().map(|((value, name), count)| Choice { value, name, count }).collect();
        match dimension {
            Dimension::Finding => choices.sort_by_key(|choice| choice.value.parse::<FindingRule>().ok()),
            _ => choices.sort_by_key(|choice| std::cmp::Reverse(choice.count)),
        }
        Facet { key: key.into(), title: title.into(), choices }
    };
    let dimensions = Dimension::ALL.into_iter().filter(|&(it, ..)| is_team || it != Dimension::Person);
    dimensions.map(facet).filter(|facet| !facet.choices.is_empty()).collect()
}

fn filter_of(address: &Address) -> Result<ListingFilter> {
    Ok(ListingFilter {
        tray: chosen(address, "tray")?.unwrap_or(Tray::NeedsALook),
        repository: address.given("repository"),
        agent: address.given("agent"),
        person: address.given("person"),
        finding: chosen(address, "finding")?,
        branch: address.given("branch"),
        model: address.given("model"),
        verdict: chosen(address, "verdict")?,
        has_undone_work: address.given("undone").is_some(),
        since: moment(address, "since")?,
        until: moment(address, "until")?,
    })
}

pub(super) fn row(listing: Listing, is_team: bool) -> InboxRow {
    let Listing { summary, activity, .. } = &listing;
    let size = summary.counts.map(|counts| match (counts.symbols, counts.files) {
        (0, 0) => count(summary.steps, "step"),
        (0, files) => count(files, "file"),
        (symbols, _) => count(symbols, "symbol"),
    });
    let state = RowState::of(summary);
    let reason = match (&summary.error, activity.findings.first()) {
        (Some(error), _) => error.clone(),
        (None, Some((_, gravest))) => {
            let others: Vec<&str> = listing.rules.iter().skip(1).map(|rule| rule.title()).collect();
            let also =
                if others.is_empty() { String::new() } else { format!(" Also: {}.", others.join(", ").to_lowercase()) };
            format!("{gravest}.{also}")
        }
        (None, None) => activity.all_clear.clone(),
    };
    InboxRow {
        title: summary.title.clone(),
        facts: dotted([
            (!summary.format.is_empty()).then(|| agent_name(&summary.format)),
            is_team.then(|| listing.person.clone()),
            size,
        ]),
        reason,
        strip: activity.strip.clone(),
        cost: summary.spending.usage.brief(),
        ended: summary.ended,
        lacks_code: summary.counts.is_some() && summary.base.source == BaseSource::None,
        state,
        progress: listing.progress,
        is_running: listing.is_running,
        reviewed: listing.reviewed,
    }
}

/// A group stands where its first session would.
fn groups(listings: Vec<Listing>, is_grouped: bool, is_team: bool) -> Vec<InboxGroup> {
    let mut groups: Vec<InboxGroup> = Vec::new();
    for listing in listings {
        let repository_name = listing.summary.repository.clone();
        let name = listing.summary.branch.clone().or(listing.summary.base.branch.clone());
        let branch =
            listing.summary.branch.clone().map(|name| BranchName { repository: listing.repository.clone(), name });
        let mut row = row(listing, is_team);
        let group = match is_grouped {
            true => InboxGroup { branch, repository_name, rows: Vec::new() },
            false => {
                row.facts = dotted([repository_name, name, Some(row.facts)]);
                InboxGroup { branch: None, repository_name: None, rows: Vec::new() }
            }
        };
        match groups.iter_mut().find(|it| it.branch == group.branch && it.repository_name == group.repository_name) {
            Some(known) => known.rows.push(row),
            None => groups.push(InboxGroup { rows: vec![row], ..group }),
        }
    }
    groups
}

fn this_week<'t>(tallies: impl Iterator<Item = &'t Tally>) -> Option<String> {
    let (sessions, dollars) =
        tallies.fold((0, 0.0), |sums, it| (sums.0 + it.recent_sessions, sums.1 + it.recent_dollars));
    let cost = TokenUsage { cost_usd: (dollars > 0.0).then_some(dollars), ..TokenUsage::default() };
    (sessions > 0).then(|| dotted([Some(count(sessions, "session")), cost.brief()]))
}

pub fn page(reader: &Reader, address: &Address, following: Option<Following>) -> Result<InboxPage> {
    let mut filter = filter_of(address)?;
    let skipped: u32 = address.parsed("skip").unwrap_or(0);
    let sort = chosen(address, "sort")?;
    let order_in =
        |tray| sort.unwrap_or(if tray == Tray::NeedsALook { ListingOrder::Worst } else { ListingOrder::Newest });
    let rows = skipped..skipped.saturating_add(ROWS_ON_A_PAGE);
    let (mut listings, tallies) = reader.wait(async {
        let tallies = async { Ok(reader.store.tallies(listing_query(&filter)).await?) };
        tokio::try_join!(reader.listings(&filter, order_in(filter.tray), rows.clone()), tallies)
    })?;
    let in_tray =
        |tray: Tray| passing(&tallies, &filter, None).filter(|it| it.trays.contains(&tray)).map(|it| it.sessions).sum();
    let trays = Tray::ALL.map(in_tray);
    let is_fallback = address.given("tray").is_none() && trays[Tray::NeedsALook as usize] == 0;
    if is_fallback {
        filter.tray = Tray::All;
        listings = reader.wait(reader.listings(&filter, order_in(Tray::All), rows))?;
    }
    let rights = reader.rights();
    Ok(InboxPage {
        tray: filter.tray,
        is_fallback,
        order: order_in(filter.tray),
        trays: trays.into(),
        facets: facets(&tallies, &filter, rights.is_team),
        groups: groups(listings, address.get("group") != "none", rights.is_team),
        skipped,
        this_week: this_week(passing(&tallies, &filter, None)),
        stored: tallies.iter().map(|it| it.sessions).sum(),
        being_analysed: tallies.iter().filter(|it| it.is_waiting).map(|it| it.sessions).sum(),
        following,
        offer: None,
        rights,
    })
}

pub fn standing(reader: &Reader, name: &BranchName) -> Result<BranchStanding> {
    let branch = reader.branch(name)?;
    let commits =
        branch.commits.as_ref().map(|(checkout, it)| checkout.commits_in(&format!("{}..{}", it.base, it.tip)));
    let latest_change =
        branch.sessions.iter().map(|it| &it.summary).find(|it| it.counts.is_some_and(|it| it.files > 0));
    // A squash leaves no merge, so the session's lines are looked for too.
    let standing = match latest_change {
        _ if branch.commits.as_ref().is_some_and(|(_, range)| range.is_merged) => Standing::Merged,
        Some(session) => reader.wait(reader.landing(session))?.standing,
        None => Standing::NoChange,
    };
    Ok(BranchStanding {
        commits: commits.as_ref().map_or(0, Vec::len) as u32,
        standing,
        can_be_reviewed: commits.is_some(),
    })
}
