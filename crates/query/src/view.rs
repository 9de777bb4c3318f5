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

impl View {
    pub async fn of(reader: &Reader, within: &Within) -> Result<Self> {
        let session = match (&within.session, within.repository.as_deref()) {
            (Some(session), _) => return Self::of_session(reader, session, within.step).await,
            (_, Some(folder)) if folder.starts_with('/') => return Self::of_folder(reader, folder).await,
            (_, named) => latest_session(reader, named).await?,
        };
        let row = reader.sessions.refresh(&session).await?;
        let folder = match row.checkout {
            _ if reader.access().is_team => None,
            Some(named) => Some(named),
            None => reader.report(&session).await?.cwd,
        };
        if let Some(folder) = folder.filter(|it| it.starts_with('/'))
            && Path::new(&folder).ancestors().any(|it| it.join(".git").exists())
            && reader.checkout_at(&folder).await.is_ok_and(|(_, id)| Some(id) == row.repository)
        {
            return Self::of_folder(reader, &folder).await;
        }
        Self::of_session(reader, &session, None).await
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

    async fn of_folder(reader: &Reader, folder: &str) -> Result<Self> {
        let (root, repository) = reader.checkout_at(folder).await?;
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

    /// The session that the view is of; else the asker's latest, in this checkout if there is one. It blocks.
    pub fn current_session(&self) -> Result<Option<Arc<Projection>>> {
        let reader = &self.reader;
        if let Some((projection, _)) = reader.wait(self.projection())? {
            return Ok(Some(projection.clone()));
        }
        let mut elsewhere = None;
        let latest = reader.store.latest_sessions(&self.repository, &reader.access().person.name, SESSIONS_TO_TRY);
        for session in reader.wait(latest)? {
            let projection = reader.wait(reader.open(&session))?;
            let cwd = projection.report().cwd.as_ref().and_then(|cwd| std::fs::canonicalize(cwd).ok());
            // Worktrees may lie inside their checkout, so it is the nearest one that counts.
            let root = cwd.iter().flat_map(|cwd| cwd.ancestors()).find(|it| it.join(".git").exists());
            if root.is_none() || root == self.folder.as_deref() {
                return Ok(Some(projection));
            }
            elsewhere.get_or_insert(projection);
        }
        Ok(elsewhere)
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
