//! The list of reviews, with acceptance, cost and time by day; and how one run went.

use super::date_of;
use crate::{Error, Reader, Result, ReviewRow};
use sightline_layout::{ROW, columns, edge, node};
use sightline_model::RepositoryId;
use sightline_model::drawing::Drawing;
use sightline_review::{Decided, Node, Review, RunState, TRANSITIONS, Usage, output};
use sightline_screen::pages::reviews::*;
use sightline_screen::words::{dotted, duration};
use std::collections::{BTreeMap, HashMap};

const MAX_LISTED: i64 = 200;

/// A run, with what people have decided since.
pub(super) struct Run {
    pub row: ReviewRow,
    /// Empty until the first node has finished.
    pub review: Review,
    /// For each of its decidable findings.
    pub decisions: Vec<Option<Decided>>,
}

pub(super) fn decision_of(decided: &Option<Decided>) -> Decision {
    match decided.as_ref().map(|it| it.decision) {
        Some(sightline_review::Decision::Accepted) => Decision::Accepted,
        Some(sightline_review::Decision::Dismissed) => Decision::Dismissed,
        _ => Decision::Open,
    }
}

impl Run {
    pub fn new(row: ReviewRow, decided: &[Decided]) -> Result<Self> {
        let review: Option<Review> =
            row.review.as_deref().map(serde_json::from_str).transpose().map_err(|it| Error::Store(it.into()))?;
        let review = review.unwrap_or_else(|| Review { title: row.subject.clone(), ..Review::default() });
        let decisions = review.decidable_findings().map(|it| it.decision_among(decided).cloned()).collect();
        Ok(Self { decisions, review, row })
    }

    fn state(&self) -> RunState {
        RunState::from_word(&self.row.state).unwrap_or_default()
    }

    fn has_ended(&self) -> bool {
        matches!(self.state(), RunState::Done | RunState::Failed)
    }

    fn result(&self) -> String {
        let dismissed = self
            .decisions
            .iter()
            .take(self.review.findings.len())
            .filter(|it| decision_of(it) == Decision::Dismissed)
            .count();
        match self.state() {
            RunState::Queued => "Queued".into(),
            RunState::Running => "Running…".into(),
            RunState::Superseded => "Superseded by a later run".into(),
            RunState::Done | RunState::Failed if dismissed == 0 => output::headline(&self.review),
            RunState::Done | RunState::Failed => format!("{}, {dismissed} dismissed", output::headline(&self.review)),
        }
    }

    pub fn pipeline(&self) -> Pipeline {
        let review = &self.review;
        let passes = review.trace.iter().map(|run| Pass {
            node: run.node.clone(),
            input: run.input.clone(),
            output: run.output.clone(),
            spent: output::spent(&run.usage),
            has_failed: run.failed,
        });
        let dropped = review.dropped.iter();
        let dropped = dropped
            .map(|it| format!("`{}` {} ({}: {})", output::place(&it.finding), it.finding.message, it.node, it.reason));
        let sections = output::sections(review).into_iter().filter(|(title, _)| *title != output::EXPLAINED_HUNKS);
        let lists = sections.chain([("Dropped", dropped.collect()), ("Warnings", review.warnings.clone())]);
        Pipeline {
            result: dotted([Some(self.result()), self.has_ended().then(|| output::spent(&review.usage))]),
            is_under_way: matches!(self.state(), RunState::Queued | RunState::Running),
            errors: review.errors.clone(),
            drawing: drawing(review),
            passes: passes.collect(),
            lists: lists.filter(|(_, items)| !items.is_empty()).map(|(title, items)| (title.into(), items)).collect(),
            session: self.row.session.clone(),
        }
    }
}

fn drawing(review: &Review) -> Drawing {
    const WITH_A_MODEL: [Node; 3] = [Node::Reviewer, Node::Checklist, Node::Verifier];
    let drawn = |&it: &Node| {
        let passes: Vec<_> = review.trace.iter().filter(|run| run.node == it.name()).collect();
        let milliseconds: u64 = passes.iter().map(|run| run.usage.milliseconds).sum();
        let label = format!("{} {milliseconds} ms", it.name());
        let drawn = match passes.iter().map(|run| run.failed).max() {
            None => node(it.name(), it.name(), &["partial"]),
            Some(true) => node(it.name(), label, &["missed"]),
            Some(false) => node(it.name(), label, &["read"]),
        };
        (drawn, None)
    };
    let stacks = [&[Node::Context][..], &[Node::Static], &WITH_A_MODEL, &[Node::Merge]];
    let mut nodes = columns((0..).zip(stacks.map(|stack| stack.iter().map(drawn).collect())).collect());
    // The way past the model stays clear.
    nodes.iter_mut().filter(|it| WITH_A_MODEL.iter().any(|node| node.name() == it.id)).for_each(|it| it.y += 2 * ROW);
    let edges = TRANSITIONS.map(|transition| {
        let [from, to] = [transition.from, transition.to];
        let was_taken = review.trace.windows(2).any(|pair| pair[0].node == from.name() && pair[1].node == to.name());
        edge(from.name(), to.name(), &[if was_taken { "" } else { "guess" }])
    });
    Drawing { nodes, edges: edges.into(), ..Drawing::default() }
}

/// Latest first.
pub(super) fn latest_runs(reader: &Reader) -> Result<Vec<Run>> {
    let mut decided: HashMap<Option<RepositoryId>, Vec<Decided>> = HashMap::new();
    let mut runs = Vec::new();
    for row in reader.wait(reader.reviews(MAX_LISTED))? {
        if !decided.contains_key(&row.repository) {
            decided.insert(row.repository.clone(), reader.wait(reader.decisions(row.repository.as_ref()))?);
        }
        let decisions = &decided[&row.repository];
        runs.push(Run::new(row, decisions)?);
    }
    Ok(runs)
}

/// How many findings were accepted, and how many dismissed. One that several runs report counts once.
pub(super) fn acceptance<'r>(runs: impl IntoIterator<Item = &'r Run>) -> [u32; 2] {
    let decisions = runs.into_iter().flat_map(|run| &run.decisions);
    let decided: HashMap<&String, Decision> =
        decisions.filter_map(|it| Some((&it.as_ref()?.finding.fingerprint, decision_of(it)))).collect();
    [Decision::Accepted, Decision::Dismissed].map(|wanted| decided.values().filter(|it| **it == wanted).count() as u32)
}

fn day((date, runs): (String, Vec<&Run>)) -> ReviewDay {
    let mut usage = Usage::default();
    runs.iter().for_each(|run| usage.add(&run.review.usage));
    let mut times: Vec<u64> = runs.iter().map(|run| run.review.usage.milliseconds).collect();
    times.sort_unstable();
    let [accepted, dismissed] = acceptance(runs);
    ReviewDay {
        date,
        runs: times.len() as u32,
        accepted,
        dismissed,
        tokens: usage.tokens(),
        cost: usage.cost_usd.map_or("no prices set".into(), |it| format!("${it:.4}")),
        median_time: duration(times[times.len() / 2] as i64),
    }
}

pub fn page(reader: &Reader) -> Result<ReviewsPage> {
    let runs = latest_runs(reader)?;
    let mut days: BTreeMap<String, Vec<&Run>> = BTreeMap::new();
    let mut names: HashMap<&RepositoryId, String> = HashMap::new();
    for run in &runs {
        if run.has_ended() {
            days.entry(date_of(run.row.created)).or_default().push(run);
        }
        if let Some(repository) = run.row.repository.as_ref().filter(|it| !names.contains_key(it)) {
            names.insert(repository, reader.find_repository(repository)?.1);
        }
    }
    let listed = |run: &Run| ListedReview {
        id: run.row.id,
        title: run.row.subject.clone(),
        subject: dotted([
            run.row.repository.as_ref().and_then(|it| names.get(it)).cloned(),
            (run.review.title != run.row.subject).then(|| run.review.title.clone()),
        ]),
        result: run.result(),
        has_failed: run.state() == RunState::Failed,
        spent: output::spent(&run.review.usage),
        created: run.row.created,
    };
    Ok(ReviewsPage { runs: runs.iter().map(listed).collect(), days: days.into_iter().rev().map(day).collect() })
}
