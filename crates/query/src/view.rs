//! The code that a question is about: a session's at one step, a checkout's as it is now, or a repository's latest.

use sightline_code::Symbol;
use sightline_model::*;
use sightline_sessions::{Code, Error, Opened, Remarks, Result, Sessions, blocking};
use std::path::PathBuf;
use std::sync::Arc;

const SESSIONS_TO_TRY: i64 = 10;

/// With nothing set, the repository that was worked on last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Within {
    pub session: Option<String>,
    pub step: Option<u32>,
    /// Its id or name, or a folder of it on the server's machine.
    pub repository: Option<String>,
}

pub struct View {
    pub sessions: Sessions,
    pub repository: String,
    /// Absent for a session with no repository.
    pub code: Option<Arc<Code>>,
    /// The session and step, if the question is about one.
    pub at: Option<(Arc<Opened>, u32)>,
    pub remarks: Arc<Remarks>,
    /// Set where the code is the files in this checkout as they are now, and not as a session left them.
    pub folder: Option<PathBuf>,
}

impl View {
    pub async fn of(sessions: &Sessions, within: &Within) -> Result<Self> {
        let session = match (&within.session, within.repository.as_deref()) {
            (Some(session), _) => return Self::of_session(sessions, session, within.step).await,
            (_, Some(folder)) if folder.starts_with('/') => return Self::of_folder(sessions, folder).await,
            (_, named) => {
                // A session that has just arrived is in no repository until it has been analysed.
                if let Some(new) = sessions.list(0, 1).await?.pop().filter(|it| it.counts.is_none()) {
                    sessions.summary(&new.id).await?;
                }
                let known = sessions.store().repositories(Some(&sessions.person.name)).await?;
                let names = || known.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ");
                match known.iter().find(|it| named.is_none_or(|named| named == it.id || named == it.name)) {
                    Some(repository) => repository.latest.clone(),
                    None if known.is_empty() => {
                        return Err(Error::NotFound(
                            "no repository is known yet; name a session, or a folder by its full path".into(),
                        ));
                    }
                    None => {
                        return Err(Error::NotFound(format!(
                            "no session has come from a repository with the name or root commit `{}`; there are {}",
                            named.unwrap_or_default(),
                            names()
                        )));
                    }
                }
            }
        };
        let (opened, row) = (sessions.open(&session).await?, sessions.row(&session).await?);
        if let Some(folder) =
            row.checkout.or(opened.report.cwd.clone()).filter(|it| !sessions.is_team && it.starts_with('/'))
            && std::path::Path::new(&folder).ancestors().any(|it| it.join(".git").exists())
            && sessions.checkout_at(&folder).await.is_ok_and(|(_, id)| id == opened.repository)
        {
            return Self::of_folder(sessions, &folder).await;
        }
        Self::of_session(sessions, &session, None).await
    }

    pub async fn of_session(sessions: &Sessions, session: &str, step: Option<u32>) -> Result<Self> {
        let (opened, sessions) = (sessions.open(session).await?, sessions.clone());
        let (step, remarks) = (opened.checked_step(step)?, Arc::new(sessions.remarks(&opened.repository).await?));
        blocking(move || {
            let (code, repository) = (sessions.code_at(&opened, step, &remarks)?, opened.repository.clone());
            Ok(Self { sessions, repository, code, at: Some((opened, step)), remarks, folder: None })
        })
        .await
    }

    async fn of_folder(sessions: &Sessions, folder: &str) -> Result<Self> {
        let (root, repository) = sessions.checkout_at(folder).await?;
        let remarks = Arc::new(sessions.remarks(&repository).await?);
        let code = sessions.working_code(&root, &repository, remarks.clone()).await?;
        Ok(Self { sessions: sessions.clone(), repository, code: Some(code), at: None, remarks, folder: Some(root) })
    }

    pub fn code(&self) -> Result<&Code> {
        self.code
            .as_deref()
            .ok_or_else(|| Error::NotFound("the session has no repository, so its code is unknown".into()))
    }

    /// The session that the view is of; else the asker's latest, in this checkout if there is one. It blocks.
    pub fn current_session(&self) -> Result<Option<Arc<Opened>>> {
        if let Some((opened, _)) = &self.at {
            return Ok(Some(opened.clone()));
        }
        let (sessions, mut elsewhere) = (&self.sessions, None);
        let latest = sessions.store().latest_sessions(&self.repository, &sessions.person.name, SESSIONS_TO_TRY);
        for session in sessions.wait(latest)? {
            let opened = sessions.wait(sessions.open(&session));
            let cwd = opened.as_ref().ok().and_then(|it| std::fs::canonicalize(it.report.cwd.as_ref()?).ok());
            // Worktrees may lie inside their checkout, so it is the nearest one that counts.
            let root = cwd.iter().flat_map(|cwd| cwd.ancestors()).find(|it| it.join(".git").exists());
            if root.is_none() || root == self.folder.as_deref() {
                return opened.map(Some);
            }
            elsewhere.get_or_insert(opened);
        }
        elsewhere.transpose()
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

    /// Stores an entry whose symbols are given by name or id. It blocks.
    pub fn correct(&self, sessions: &Sessions, author: &str, entry: Entry<String>) -> Result<Correction> {
        sessions.require(Right::Correct)?;
        if let Some((opened, step)) = &self.at {
            return sessions.wait(sessions.correct_session(opened.id(), Some(*step), author, entry));
        }
        let code = self.code()?;
        let entry = entry.try_map(|spelling| code.the_symbol(&spelling).map(|symbol| code.anchor(symbol)))?;
        // A note has to outlive the files, to tell later whether its code has changed.
        let texts: Vec<(&str, String)> =
            entry.symbols().into_iter().filter_map(|it| Some((it.content.as_deref()?, code.text(&it.path)?))).collect();
        sessions.wait(
            sessions
                .store()
                .put_contents(&self.repository, texts.iter().map(|(blob, text)| (*blob, text.as_str())).collect()),
        )?;
        sessions.wait(sessions.correct(&self.repository, None, author, entry.clone()))
    }
}
