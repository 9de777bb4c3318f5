//! Queues reviews, and carries them out.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sightline_collect::setting;
use sightline_git::Checkout;
use sightline_model::{NodeId, RepositoryId};
use sightline_query::Reader;
use sightline_review::forge::{Forge, Gate, Request};
use sightline_review::{Change, Decision, Host, Inputs, Review, Settings, State, output};
use sightline_screen::pages::inbox::BranchName;
use sightline_sessions::{Error, News, Result};
use sightline_store::{ReviewJob, ReviewRow, Store};
use tokio::sync::Semaphore;

use super::{Context, Wanted, keep_as_session, state_of};

/// A run that has stopped the server this often is not tried again.
const MAX_ATTEMPTS: i32 = 5;
/// So that one that waits for a model holds no other up. Each keeps a connection to the database.
const RUNS_AT_ONCE: usize = 4;
const LOOK_AGAIN: Duration = Duration::from_secs(5);

/// What a queued review is of.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Job {
    PullRequest(Request),
    Branch { folder: PathBuf, name: String, base: String, tip: String },
}

/// Blocks. Until the branch has other commits or sessions, asking again gives the same review.
pub fn queue_branch(reader: &Reader, store: &Store, branch: &BranchName) -> Result<i64> {
    let (repository, repository_name) = reader.find_repository(&branch.repository)?;
    let found = reader.branch(branch)?;
    let lacks_commits = || Error::Invalid(format!("no clone on this machine has the commits of `{}`", branch.name));
    let (checkout, range) = found.commits.ok_or_else(lacks_commits)?;
    let progress = json!(Vec::from_iter(found.sessions.iter().map(|it| &it.progress))).to_string();
    let delivery = NodeId::of(&[&repository, &branch.name, &range.base, &range.tip, &progress]).to_string();
    let subject = format!("{repository_name} {}", branch.name);
    let job = Job::Branch {
        folder: checkout.root().into(),
        name: branch.name.clone(),
        base: range.base,
        tip: range.tip.clone(),
    };
    let id = reader.wait(store.queue_review(&delivery, &subject, &range.tip, &json!(job)))?;
    reader.wait(store.file_review_under(id, &repository))?;
    reader.sessions.analyst.tell(News::Reviewed);
    Ok(id)
}

struct Stored<'s> {
    reader: &'s Reader,
    store: &'s Store,
    id: i64,
    repository: RepositoryId,
}

impl Host for Stored<'_> {
    fn answer(&self, key: &str) -> Option<String> {
        let cached = self.reader.wait(self.store.answer(key));
        cached.inspect_err(|error| tracing::warn!(%error, "the cache of answers was not read")).ok()?
    }

    fn keep_answer(&self, key: &str, answer: &str) {
        let kept = self.reader.wait(self.store.put_answer(key, answer));
        kept.inspect_err(|error| tracing::warn!(%error, "an answer was not cached")).ok();
    }

    fn checkpoint(&self, state: &State) -> bool {
        let saved = json!(state).to_string();
        let review = json!(state.review).to_string();
        let update = self.store.update_review(self.id, "running", Some(&self.repository), Some(&saved), Some(&review));
        let is_wanted = self.reader.wait(update).inspect(|_| self.reader.sessions.analyst.tell(News::Reviewed));
        is_wanted.unwrap_or_else(|error| {
            tracing::error!(%error, review = self.id, "a checkpoint was not saved; the run resumes from the one before");
            false
        })
    }
}

struct Worker {
    reader: Reader,
    store: Store,
    clones: PathBuf,
    /// Where people reach this server.
    address: String,
}

pub async fn keep_reviewing(reader: Reader, store: Store, clones: PathBuf, address: String) {
    let mut news = reader.sessions.analyst.subscribe();
    let worker = Arc::new(Worker { reader, store, clones, address });
    let places = Arc::new(Semaphore::new(RUNS_AT_ONCE));
    while let Ok(place) = places.clone().acquire_owned().await {
        let claim =
            worker.store.claim_review().await.inspect_err(|error| tracing::warn!(%error, "no review could be claimed"));
        let Ok(Some(job)) = claim else {
            let queued = async { while !matches!(news.recv().await, Ok(News::Reviewed)) {} };
            tokio::time::timeout(LOOK_AGAIN, queued).await.ok();
            continue;
        };
        let worker = worker.clone();
        tokio::spawn(async move {
            worker.clone().see_through(job).await;
            drop(place);
            worker.reader.sessions.analyst.tell(News::Reviewed);
        });
    }
}

impl Worker {
    async fn see_through(self: Arc<Self>, job: ReviewJob) {
        let worker = self.clone();
        let row = job.row.clone();
        let outcome = tokio::task::spawn_blocking(move || worker.carry_out(&row)).await;
        let review = match outcome.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(Some(review)) => review,
            Ok(None) => return,
            // The run stays where it is, and resumes when the database is back.
            Err(_) if self.store.ping().await.is_err() => return,
            Err(error) => {
                Review { title: job.row.subject.clone(), errors: vec![format!("{error:#}")], ..Review::default() }
            }
        };
        if let Err(error) =
            self.store.update_review(job.row.id, state_of(&review), None, None, Some(&json!(review).to_string())).await
        {
            tracing::warn!(%error, "a review will be resumed");
        }
    }

    /// `None` if a newer push has superseded it, or it has to be resumed.
    fn carry_out(&self, row: &ReviewRow) -> anyhow::Result<Option<Review>> {
        let finished = match serde_json::from_str(&row.request)? {
            Job::Branch { folder, name, base, tip } => {
                check_attempts(row)?;
                let change = Change::read(Checkout::named(&folder, sightline_code::Role::is_read)?, &base, Some(&tip))?;
                self.run(row, &change, &name, Inputs::default())?
            }
            Job::PullRequest(request) => self.review_request(row, &request)?,
        };
        let Some((review, repository)) = finished else { return Ok(None) };
        self.reader.wait(keep_as_session(&self.reader, &self.store, row.id, &repository, &review))?;
        Ok(Some(review))
    }

    fn review_request(&self, row: &ReviewRow, request: &Request) -> anyhow::Result<Option<(Review, RepositoryId)>> {
        let forge = Forge::read(request.forge, setting).context("this server has no settings for the forge")?;
        let thread = forge.thread(request);
        let show = |gate: Gate| {
            if let Err(error) = thread.set_status(&gate, Some(&output::link(&self.address, row.id))) {
                tracing::warn!(review = row.id, "the commit's status was not set: {error:#}");
            }
        };
        show(Gate::Running);
        let review = || {
            check_attempts(row)?;
            let change = forge.fetch(request, &self.clones)?;
            let mut inputs = Inputs::default();
            thread.read_into(&mut inputs)?;
            self.run(row, &change, &request.title, inputs)
        };
        let mut finished = review().inspect_err(|error| show(Gate::NotReviewed(format!("{error:#}"))))?;
        if let Some((review, _)) = &mut finished {
            thread.publish(review, &Settings::read(setting)?, Some((&self.address, row.id)));
        }
        Ok(finished)
    }

    fn run(
        &self,
        row: &ReviewRow,
        change: &Change,
        title: &str,
        mut inputs: Inputs,
    ) -> anyhow::Result<Option<(Review, RepositoryId)>> {
        let Self { reader, store, .. } = self;
        let key = change.checkout.identity();
        let repository = reader.wait(reader.sessions.repository_id(key.clone()))?;
        let wanted = Wanted { repository: key, paths: change.paths(), named: Vec::new() };
        reader.wait(Context::of(reader, store, wanted))?.add_to(&mut inputs);
        let saved = row.checkpoint.as_deref().map(serde_json::from_str::<State>).transpose();
        let saved = saved.inspect_err(
            |error| tracing::warn!(%error, review = row.id, "a checkpoint cannot be read, so the run starts over"),
        );
        let mut state = saved.ok().flatten().unwrap_or_default();
        state.review.title = title.into();
        let host = Stored { reader, store, id: row.id, repository };
        Ok(sightline_review::run(change, &Settings::read(setting)?, &inputs, &host, state)
            .map(|review| (review, host.repository)))
    }
}

fn check_attempts(row: &ReviewRow) -> anyhow::Result<()> {
    anyhow::ensure!(row.attempts <= MAX_ATTEMPTS, "it was interrupted {MAX_ATTEMPTS} times, and has been set aside");
    Ok(())
}

/// After a decision, so that a dismissed finding no longer holds a merge up. It blocks.
pub fn renew_status(reader: &Reader, row: &ReviewRow, mut review: Review, address: &str) -> anyhow::Result<()> {
    // A review that was run elsewhere has no request.
    let Ok(Job::PullRequest(request)) = serde_json::from_str(&row.request) else { return Ok(()) };
    let forge = Forge::read(request.forge, setting).context("this server has no settings for the forge")?;
    let decided = reader.wait(reader.decisions(row.repository.as_ref()))?;
    let standing = review
        .decidable_findings()
        .filter(|it| it.decision_among(&decided).is_none_or(|it| it.decision != Decision::Dismissed));
    review.findings = standing.cloned().collect();
    let gate = Gate::of(&review, Settings::read(setting)?.fail_on);
    forge.thread(&request).set_status(&gate, Some(&output::link(address, row.id)))
}
