//! Reviews on the server: what the store knows about a change, and the worker for those that are queued.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context as _;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sightline_collect::setting;
use sightline_git::Checkout;
use sightline_model::{NodeId, RepositoryId, RepositoryKey, SessionId};
use sightline_query::Reader;
use sightline_review::forge::{Forge, Request};
use sightline_review::{Author, Change, Decision, Host, Inputs, Review, RunState, Settings, State, Status, output};
use sightline_screen::pages::inbox::BranchName;
use sightline_sessions::{Error, News, Result};
use sightline_store::{ReviewRow, Store};

/// A run that has stopped the server this often is not tried again.
const MAX_ATTEMPTS: i32 = 5;

#[derive(Serialize, Deserialize)]
pub struct Wanted {
    pub repository: RepositoryKey,
    pub paths: Vec<String>,
    pub named: Vec<SessionId>,
}

#[derive(Serialize, Deserialize)]
pub struct Context {
    authors: Vec<Author>,
    dismissed: Vec<String>,
}

/// A review that was run elsewhere.
#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub repository: RepositoryKey,
    pub subject: String,
    pub review: Review,
}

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

impl Context {
    /// What the reader may not see is left out.
    pub async fn of(reader: &Reader, store: &Store, Wanted { repository, paths, named }: Wanted) -> Result<Self> {
        let repository = reader.sessions.repository_id(repository).await?;
        let store = store.confined_to(&reader.access().person.repositories);
        let found =
            store.sessions_that_edited(&repository, &paths.iter().map(String::as_str).collect::<Vec<_>>()).await?;
        let mut authors = Vec::new();
        for id in named.iter().chain(found.iter().filter(|id| !named.contains(id))) {
            let is_named = named.contains(id);
            match reader.open(id).await {
                Ok(session) => {
                    let writings = store.writings_of(&[id]).await?;
                    authors.push(Author::of(session.report().clone(), session.steps(), writings, is_named));
                }
                Err(error) if is_named => return Err(error),
                Err(error) => tracing::warn!(session = %id, %error, "a review goes without a session"),
            }
        }
        let decisions = store.decisions(&repository).await?.into_iter();
        Ok(Self {
            authors,
            dismissed: decisions.filter(|it| it.1 == Decision::Dismissed.as_str()).map(|it| it.0).collect(),
        })
    }

    pub fn add_to(self, inputs: &mut Inputs) {
        let is_new = |author: &Author| inputs.authors.iter().all(|it| it.report.session_id != author.report.session_id);
        let new: Vec<Author> = self.authors.into_iter().filter(is_new).collect();
        inputs.authors.extend(new);
        inputs.dismissed.extend(self.dismissed);
    }
}

pub fn state_of(review: &Review) -> &'static str {
    if review.status == Status::Incomplete { RunState::Failed } else { RunState::Done }.as_str()
}

pub async fn keep_as_session(
    reader: &Reader,
    store: &Store,
    id: i64,
    repository: &RepositoryId,
    review: &Review,
) -> Result<()> {
    let session = store.session_of_review(id, repository, &reader.access().person.name).await?;
    reader.sessions.ingest().post_events(output::events(review, &session).to_string()).await.map(drop)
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

/// `address` is where people reach this server.
pub async fn keep_reviewing(reader: Reader, store: Store, clones: PathBuf, address: String) {
    let mut news = reader.sessions.analyst.subscribe();
    loop {
        let claim =
            store.claim_review().await.inspect_err(|error| tracing::warn!(%error, "no review could be claimed"));
        let Ok(Some(job)) = claim else {
            let queued = async { while !matches!(news.recv().await, Ok(News::Reviewed)) {} };
            tokio::time::timeout(Duration::from_secs(5), queued).await.ok();
            continue;
        };
        let run = {
            let reader = reader.clone();
            let store = store.clone();
            let row = job.row.clone();
            let clones = clones.clone();
            let link = format!("{address}/reviews/{}", row.id);
            move || carry_out(&reader, &store, &row, &clones, &link)
        };
        let outcome = tokio::task::spawn_blocking(run).await;
        let review = match outcome.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(Some(review)) => review,
            Ok(None) => continue,
            // The run stays where it is, and resumes when the database is back.
            Err(_) if store.ping().await.is_err() => continue,
            Err(error) => {
                Review { title: job.row.subject.clone(), errors: vec![format!("{error:#}")], ..Review::default() }
            }
        };
        let text = json!(review).to_string();
        let ended = store.update_review(job.row.id, state_of(&review), None, None, Some(&text)).await;
        ended.inspect_err(|error| tracing::warn!(%error, "a review will be resumed")).ok();
        reader.sessions.analyst.tell(News::Reviewed);
    }
}

/// `None` if a newer push has superseded it, or it has to be resumed.
fn carry_out(
    reader: &Reader,
    store: &Store,
    row: &ReviewRow,
    clones: &Path,
    link: &str,
) -> anyhow::Result<Option<Review>> {
    anyhow::ensure!(row.attempts <= MAX_ATTEMPTS, "it was interrupted {MAX_ATTEMPTS} times, and has been set aside");
    let settings = Settings::read(setting)?;
    let run = |change: &Change, title: &str, mut inputs: Inputs| {
        let key = change.checkout.identity();
        let repository = reader.wait(reader.sessions.repository_id(key.clone()))?;
        let wanted = Wanted { repository: key, paths: change.paths(), named: Vec::new() };
        reader.wait(Context::of(reader, store, wanted))?.add_to(&mut inputs);
        let mut state: State =
            row.checkpoint.as_deref().and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
        state.review.title = title.into();
        let host = Stored { reader, store, id: row.id, repository };
        anyhow::Ok(
            sightline_review::run(change, &settings, &inputs, &host, state).map(|review| (review, host.repository)),
        )
    };
    let finished = match serde_json::from_str(&row.request)? {
        Job::Branch { folder, name, base, tip } => {
            let checkout = Checkout::named(&folder, sightline_code::Role::is_read)?;
            run(&Change::read(checkout, &base, Some(&tip))?, &name, Inputs::default())?
        }
        Job::PullRequest(request) => {
            let forge = Forge::read(request.forge, setting).context("this server has no settings for the forge")?;
            let change = forge.fetch(&request, clones)?;
            let thread = forge.thread(&request);
            let mut finished =
                run(&change, &request.title, Inputs { comments: thread.comments()?, ..Inputs::default() })?;
            if let Some((review, _)) = &mut finished
                && let Err(error) = thread.publish(review, link)
            {
                review.errors.push(format!("the comments were not posted: {error:#}"));
                review.status = Status::Incomplete;
            }
            finished
        }
    };
    let Some((review, repository)) = finished else { return Ok(None) };
    reader.wait(keep_as_session(reader, store, row.id, &repository, &review))?;
    Ok(Some(review))
}
