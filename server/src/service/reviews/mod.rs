//! Reviews on the server: what the store knows about a change, and what is kept of a review.

mod worker;

pub use worker::{keep_reviewing, queue_branch, renew_status};

use serde::{Deserialize, Serialize};
use sightline_model::{RepositoryId, RepositoryKey, Right, SessionId};
use sightline_query::Reader;
use sightline_review::{Author, Decided, Decision, Finding, Inputs, Review, RunState, Status, output};
use sightline_sessions::Result;
use sightline_store::Store;

#[derive(Serialize, Deserialize)]
pub struct Wanted {
    pub repository: RepositoryKey,
    pub paths: Vec<String>,
    pub named: Vec<SessionId>,
}

#[derive(Serialize, Deserialize)]
pub struct Context {
    authors: Vec<Author>,
    /// Fingerprints. They are all that a token gets which may not read, and all that release 0.1.0 knows.
    dismissed: Vec<String>,
    #[serde(default)]
    decided: Vec<Decided>,
}

/// A review that was run elsewhere.
#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub repository: RepositoryKey,
    pub subject: String,
    pub review: Review,
}

impl Context {
    /// What the reader may not see is left out.
    pub async fn of(reader: &Reader, store: &Store, Wanted { repository, paths, named }: Wanted) -> Result<Self> {
        let repository = reader.sessions.repository_id(repository).await?;
        let store = store.confined_to(&reader.access().person.repositories);
        let found =
            store.sessions_that_edited(&repository, &paths.iter().map(String::as_str).collect::<Vec<_>>()).await?;
        let mut authors = Vec::new();
        let may_read = reader.access().require(Right::Read).is_ok();
        if !named.is_empty() {
            reader.access().require(Right::Read)?;
        }
        for id in named.iter().chain(found.iter().filter(|id| may_read && !named.contains(id))) {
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
        let decided = reader.decisions(Some(&repository)).await?;
        let dismissed =
            decided.iter().filter(|it| it.decision == Decision::Dismissed).map(|it| it.finding.fingerprint.clone());
        Ok(Self { authors, dismissed: dismissed.collect(), decided: if may_read { decided } else { Vec::new() } })
    }

    pub fn add_to(self, inputs: &mut Inputs) {
        let is_new = |author: &Author| inputs.authors.iter().all(|it| it.report.session_id != author.report.session_id);
        let new: Vec<Author> = self.authors.into_iter().filter(is_new).collect();
        inputs.authors.extend(new);
        let dismissal = |fingerprint: String| Decided {
            finding: Finding { fingerprint, ..Finding::default() },
            decision: Decision::Dismissed,
            author: "a reviewer".into(),
            reason: String::new(),
        };
        inputs.decided = match self.decided.is_empty() {
            true => self.dismissed.into_iter().map(dismissal).collect(),
            false => self.decided,
        };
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
