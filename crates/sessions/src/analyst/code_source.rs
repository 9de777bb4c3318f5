//! Finds a session's code: the checkout that it worked in, or else what was stored from that.

use super::Analyst;
use super::analysis::is_active;
use super::remembered::Remembered;
use super::stored_repository::StoredRepository;
use crate::{Result, blocking};
use sightline_capture::Transcript;
use sightline_git::Checkout;
use sightline_model::{Repository, RepositoryId, RepositoryKey, SessionId, Snapshot, Tree};
use sightline_store::SessionRow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const BYTES_FOR_A_PATH: usize = 200;
/// Mostly the list of commits, and the trees of those that were tried.
const BYTES_FOR_GIT_ANSWERS: usize = 4 << 20;

pub(super) struct CodeSource {
    pub id: RepositoryId,
    pub repository: Option<Box<dyn Repository + Send>>,
    /// The bases that an earlier analysis found.
    pub kept_bases: Vec<Snapshot>,
}

/// The checkout that an earlier analysis found, which spares the next one a call of git.
pub(super) struct KnownCheckout {
    /// The folder that was named, the session's own, and its first edit.
    clues: [Option<String>; 3],
    checkout: Checkout,
}

struct Found {
    key: RepositoryKey,
    checkout: Remembered,
    /// The session ran above it, and it was chosen for the files that the session touched.
    is_inferred: bool,
}

/// Empty if the folder is not on this machine.
fn real_cwd(transcript: &Transcript) -> PathBuf {
    std::fs::canonicalize(transcript.cwd.as_deref().unwrap_or_default()).unwrap_or_default()
}

impl Analyst {
    pub(super) async fn code_source(
        self: &Arc<Self>,
        row: &SessionRow,
        transcript: &Arc<Transcript>,
        known: &mut Option<KnownCheckout>,
    ) -> Result<CodeSource> {
        let found = self.find_checkout(row, transcript, known).await?;
        let kept_bases = match &row.repository {
            Some(repository) => self.stored_bases(&row.id, repository).await?,
            None => Vec::new(),
        };
        // A session stays with the repository that its base came from, even if that one's root commit is rewritten.
        let kept_id = row.repository.clone().filter(|_| !kept_bases.is_empty());
        let stored = kept_id
            .clone()
            .map(|id| StoredRepository::new(self.store.clone(), id, kept_bases.clone(), row.ignored.clone()));
        let repository: Option<Box<dyn Repository + Send>>;
        let id = match (found, kept_id) {
            (Some(Found { key, mut checkout, .. }), kept_id) => {
                self.note_activity(&row.id, transcript, &checkout);
                checkout.stored = stored;
                repository = Some(Box::new(checkout));
                match kept_id {
                    Some(id) => id,
                    None => self.file_under(row, self.repository_id(&self.store, key).await?).await?,
                }
            }
            (None, _) if let Some(id) = row.review.and(row.repository.clone()) => {
                repository = None;
                id
            }
            (None, Some(id)) => {
                repository = stored.map(|stored| Box::new(stored) as _);
                id
            }
            (None, None) => {
                repository = None;
                self.file_without_code(row, transcript.cwd.as_deref()).await?
            }
        };
        Ok(CodeSource { id, repository, kept_bases })
    }

    /// The checkout that was named, or that the session worked in.
    async fn find_checkout(
        self: &Arc<Self>,
        row: &SessionRow,
        transcript: &Arc<Transcript>,
        known: &mut Option<KnownCheckout>,
    ) -> Result<Option<Found>> {
        let analyst = self.clone();
        let named = row.checkout.clone();
        let transcript = transcript.clone();
        let mut earlier = known.take();
        let look = move || Ok((analyst.open_checkout(named, &transcript, &mut earlier), earlier));
        let found;
        (found, *known) = blocking(look).await?;
        // A session that began above its repositories may read in one, and then edit in another.
        if let Some(Found { key, is_inferred: true, .. }) = &found
            && Some(self.repository_id(&self.store, key.clone()).await?) != row.repository
        {
            self.store.forget_bases(&row.id).await?;
        }
        Ok(found)
    }

    /// It blocks.
    fn open_checkout(
        &self,
        named: Option<String>,
        transcript: &Transcript,
        known: &mut Option<KnownCheckout>,
    ) -> Option<Found> {
        let workplace = sightline_trail::workplace(transcript);
        let clues = [named.as_deref(), workplace.cwd, workplace.first_edit].map(|clue| clue.map(str::to_owned));
        let checkout = match known.take().filter(|it| it.clues == clues && it.checkout.root().join(".git").exists()) {
            Some(known) => known.checkout,
            None => self.checkout(named.as_deref(), || Checkout::of_session(workplace))?,
        };
        let is_inferred = named.is_none() && !real_cwd(transcript).starts_with(checkout.root());
        if checkout.is_git() && !is_inferred {
            *known = Some(KnownCheckout { clues, checkout: checkout.afresh() });
        }
        let root = checkout.root().to_owned();
        let checkout = Remembered::new(checkout, self.git_answers.get(&root));
        self.git_answers.put(root, checkout.memory.clone(), BYTES_FOR_GIT_ANSWERS);
        Some(Found { key: checkout.identity(), checkout, is_inferred })
    }

    /// The report's base comes first.
    pub async fn stored_bases(&self, session: &SessionId, repository: &RepositoryId) -> Result<Vec<Snapshot>> {
        let mut bases = Vec::new();
        for base in self.store.base_ids(session).await? {
            bases.push(Snapshot { commit: base.commit, tree: self.stored_tree(repository, &base.tree_id).await? });
        }
        Ok(bases)
    }

    /// Reading a large tree back takes longer than the rest of a live session's analysis.
    pub async fn stored_tree(&self, repository: &RepositoryId, id: &str) -> Result<Arc<Tree>> {
        let key = (repository.clone(), id.to_owned());
        if let Some(tree) = self.trees.get(&key) {
            return Ok(tree);
        }
        let tree = Arc::new(self.store.tree(repository, id).await?);
        self.trees.put(key, tree.clone(), tree.len() * BYTES_FOR_A_PATH);
        Ok(tree)
    }

    pub(crate) async fn file_without_code(&self, row: &SessionRow, cwd: Option<&str>) -> Result<RepositoryId> {
        let folder = RepositoryKey::of_folder(cwd.unwrap_or_default());
        let id = match self.store.repository_of_sender(&row.id, &folder).await? {
            Some(id) => id,
            None => self.repository_id(&self.store, folder).await?,
        };
        self.file_under(row, id).await
    }

    async fn file_under(&self, row: &SessionRow, id: RepositoryId) -> Result<RepositoryId> {
        if row.repository.as_ref() != Some(&id) {
            self.store.file_under(&row.id, &id).await?;
        }
        Ok(id)
    }

    /// Tells the file watcher of a session that is running in a checkout on this machine.
    fn note_activity(&self, session: &SessionId, transcript: &Transcript, checkout: &dyn Repository) {
        let cwd = real_cwd(transcript);
        let is_there =
            |root: &String| cwd.is_absolute() && (cwd.starts_with(root) || Path::new(root).starts_with(&cwd));
        if let Some(root) = checkout.location().filter(|root| is_there(root) && is_active(transcript)) {
            // It fails only when no watcher is listening.
            self.active_checkouts.send((session.clone(), root.into())).ok();
        }
    }
}
