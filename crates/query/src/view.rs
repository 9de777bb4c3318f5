//! The code that a question is about: a session's at one step, a checkout's as it is now, or a repository's latest.

use crate::reader::check_is_analysed;
use crate::{Code, Error, Reader, Remarks, Result, blocking, checked_step};
use sightline_code::Symbol;
use sightline_model::*;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::sync::OnceCell;

const SESSIONS_TO_TRY: i64 = 10;

/// With nothing set, the repository that was worked on last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Within {
    pub session: Option<SessionId>,
    pub step: Option<u32>,
    /// Its id or name, or a folder of it on the server's machine.
    pub repository: Option<String>,
}

pub struct View {
    pub reader: Reader,
    pub repository: RepositoryId,
    /// Absent for a session with no repository.
    pub code: Option<Arc<Code>>,
    /// Set if the question is about a session.
    pub at: Option<At>,
    pub remarks: Arc<Remarks>,
    /// Set where the code is the files in this checkout as they are now, and not as a session left them.
    pub folder: Option<PathBuf>,
}

pub struct At {
    pub session: SessionId,
    pub step: u32,
    /// Loaded if a question needs more than the code.
    projection: OnceCell<Arc<Projection>>,
}

pub(crate) fn is_running(session: &SessionSummary) -> bool {
    let since = jiff::Timestamp::now().as_millisecond() - i64::from(crate::ACTIVE_MINUTES) * 60_000;
    session.ended.is_some_and(|ended| ended > since)
}

/// The latest session of the repository with this id or name, or else of any.
async fn latest_session(reader: &Reader, named: Option<&str>) -> Result<SessionId> {
    // A session that has just arrived is in no repository until it has been analysed.
    if let Some(new) = reader.list(0, 1).await?.pop().filter(|it| it.counts.is_none()) {
        reader.summary(&new.id).await?;
    }
    let known = reader.store.repositories(Some(&reader.access().person.name)).await?;
    match known.iter().find(|it| named.is_none_or(|named| named == it.id.as_str() || named == it.name)) {
        Some(repository) => Ok(repository.latest.clone()),
        None if known.is_empty() => {
            Err(Error::NotFound("no repository is known yet; name a session, or a folder by its full path".into()))
        }
        None => Err(Error::NotFound(format!(
            "no session has come from a repository with the name or root commit `{}`; there are {}",
            named.unwrap_or_default(),
            known.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ")
        ))),
    }
}

impl Reader {
    /// The checkout that was named, or else that of the repository's latest session, if the server may read it.
    pub(crate) async fn folder_of(&self, within: &Within) -> Result<Option<(PathBuf, RepositoryId)>> {
        let session = match within.repository.as_deref() {
            Some(folder) if folder.starts_with('/') => return self.checkout_at(folder).await.map(Some),
            _ if self.access().is_team => return Ok(None),
            named => latest_session(self, named).await?,
        };
        let row = self.sessions.refresh(&session).await?;
        let folder = match row.checkout {
            Some(named) => Some(named),
            None => self.report(&session).await?.cwd,
        };
        let is_in_git = |folder: &String| {
            folder.starts_with('/') && Path::new(folder).ancestors().any(|it| it.join(".git").exists())
        };
        let Some(folder) = folder.filter(is_in_git) else { return Ok(None) };
        // The folder may be gone, or hold another repository by now.
        Ok(self.checkout_at(&folder).await.ok().filter(|(_, id)| Some(id) == row.repository.as_ref()))
    }

    /// The id of the repository that a folder holds, or that has a name.
    pub async fn repository_named(&self, named: &str) -> Result<RepositoryId> {
        if named.starts_with('/') {
            return Ok(self.checkout_at(named).await?.1);
        }
        let session = latest_session(self, Some(named)).await?;
        Ok(self.sessions.row(&session).await?.repository.unwrap_or_default())
    }
}

impl View {
    pub async fn of(reader: &Reader, within: &Within) -> Result<Self> {
        if let Some(session) = &within.session {
            return Self::of_session(reader, session, within.step).await;
        }
        match reader.folder_of(within).await? {
            Some((root, repository)) => Self::of_folder(reader, root, repository).await,
            None => Self::of_session(reader, &latest_session(reader, within.repository.as_deref()).await?, None).await,
        }
    }

    pub async fn of_session(reader: &Reader, session: &SessionId, step: Option<u32>) -> Result<Self> {
        reader.sessions.refresh(session).await?;
        let head = reader.store.head(session).await?;
        check_is_analysed(&head.summary)?;
        let step = checked_step(&head.summary, step)?;
        let remarks = Arc::new(reader.remarks(&head.repository).await?);
        let reader = reader.clone();
        blocking(move || {
            let code = reader.stored_code_at(&head, step, &remarks)?;
            let at = Some(At { session: head.summary.id, step, projection: OnceCell::new() });
            Ok(Self { reader, repository: head.repository, code, at, remarks, folder: None })
        })
        .await
    }

    async fn of_folder(reader: &Reader, root: PathBuf, repository: RepositoryId) -> Result<Self> {
        let remarks = Arc::new(reader.remarks(&repository).await?);
        let code = reader.working_code(&root, &repository, remarks.clone()).await?;
        Ok(Self { reader: reader.clone(), repository, code: Some(code), at: None, remarks, folder: Some(root) })
    }

    pub fn code(&self) -> Result<&Code> {
        self.code
            .as_deref()
            .ok_or_else(|| Error::NotFound("the session has no repository, so its code is unknown".into()))
    }

    /// The session and the step, if the question is about one. This loads the session.
    pub async fn projection(&self) -> Result<Option<(&Arc<Projection>, u32)>> {
        let Some(at) = &self.at else { return Ok(None) };
        Ok(Some((at.projection.get_or_try_init(|| self.reader.open(&at.session)).await?, at.step)))
    }

    /// Those that may be the asker's own, latest first: sent under its name, and run in this checkout if there is one.
    /// It blocks.
    pub fn own_sessions(&self) -> Result<Vec<Arc<Projection>>> {
        let reader = &self.reader;
        let latest = reader.store.latest_sessions(&self.repository, &reader.access().person.name, SESSIONS_TO_TRY);
        let mut own: Vec<Arc<Projection>> = Vec::new();
        for session in reader.wait(latest)? {
            let summary = reader.wait(reader.summary(&session))?;
            if summary.error.is_some() || !own.is_empty() && !is_running(&summary) {
                continue;
            }
            let projection = reader.wait(reader.open(&session))?;
            let cwd = projection.report().cwd.as_ref().and_then(|cwd| std::fs::canonicalize(cwd).ok());
            // Worktrees may lie inside their checkout, so it is the nearest one that counts.
            let root = cwd.iter().flat_map(|cwd| cwd.ancestors()).find(|it| it.join(".git").exists());
            let is_here = |folder: &PathBuf| match root {
                Some(root) => root == folder,
                None => cwd.as_ref().is_some_and(|cwd| cwd.starts_with(folder) || folder.starts_with(cwd)),
            };
            if self.folder.as_ref().is_none_or(is_here) {
                own.push(projection);
            }
        }
        Ok(own)
    }

    /// The corrections in force that are about a symbol, under any name that it has had. It blocks.
    pub fn said_about(&self, id: NodeId) -> Vec<&Correction> {
        let means =
            |anchor: &&Anchor| anchor.id == id || self.locate(anchor).is_some_and(|it| it.id(&self.repository) == id);
        in_force(&self.remarks.history).into_iter().filter(|it| it.entry.symbols().iter().any(means)).collect()
    }

    pub fn locate(&self, anchor: &Anchor) -> Option<Symbol<'_>> {
        self.code.as_ref()?.locate(anchor, &self.remarks)
    }
}
