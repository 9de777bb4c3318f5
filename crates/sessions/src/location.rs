//! Where a session's code is: in a folder on the server's machine, or sent by a collector.

use crate::{Error, Result, Sessions, blocking};
use serde::Deserialize;
use sightline_git::Checkout;
use sightline_model::{CodeUpload, Report, Repository, RepositoryId, SessionId, Snapshot};

const MAX_NAME_BYTES: usize = 2000;

#[derive(Default, Deserialize, schemars::JsonSchema)]
pub struct CodeLocation {
    /// A clone on the server's machine.
    pub repo: Option<String>,
    /// The commit that the session started from.
    pub rev: Option<String>,
    /// The session's id, for a log that has none.
    pub id: Option<String>,
    /// The session whose subagent wrote the log, if the log does not say.
    pub parent: Option<String>,
    /// The folder that the session ran in, if the log does not say.
    pub cwd: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Locations<'s>(pub(crate) &'s Sessions);

fn check_names(CodeUpload { repository, offered, contents, bases, ignored, rev }: &CodeUpload) -> Result<()> {
    let of_repository = repository.aliases.iter().chain([&repository.name]).chain(&repository.root_commit);
    let of_bases =
        bases.iter().flat_map(|base| base.files.iter().flat_map(|(path, blob)| [path, blob]).chain(&base.commit));
    let mut names = of_repository.chain(of_bases).chain(offered).chain(contents.keys()).chain(ignored).chain(rev);
    match names.any(|name| name.len() > MAX_NAME_BYTES || name.contains('\0')) {
        true => Err(Error::Invalid("a name, path or id is longer than 2,000 bytes, or holds a NUL".into())),
        false => Ok(()),
    }
}

impl Locations<'_> {
    /// Checks the folder and pins the revision, which may be a name that moves.
    pub(crate) async fn checked(self, code: CodeLocation) -> Result<CodeLocation> {
        let Some(folder) = code.repo.clone() else { return Ok(code) };
        if self.0.access.is_team {
            return Err(Error::Invalid(
                "a team's server opens no folder; `sightline import` and `sightline watch` send the code".into(),
            ));
        }
        blocking(move || {
            let checkout = Checkout::named(folder.as_ref(), sightline_code::Role::is_read);
            let checkout = checkout.map_err(|error| Error::Invalid(error.to_string()))?;
            let unknown = |rev| Error::Invalid(sightline_trail::Error::UnknownRev(rev).to_string());
            let pin = |rev: String| checkout.resolve(&rev).ok_or_else(|| unknown(rev));
            Ok(CodeLocation { repo: checkout.location(), rev: code.rev.map(pin).transpose()?, ..code })
        })
        .await
    }

    /// Says where a stored session's code is, and gives the report that follows from that.
    pub async fn relocate(self, session: &SessionId, code: CodeLocation) -> Result<Report> {
        self.relocate_checked(session, &self.checked(code).await?).await
    }

    pub(crate) async fn relocate_checked(self, session: &SessionId, code: &CodeLocation) -> Result<Report> {
        let Sessions { store, analyst, .. } = self.0;
        let before = self.0.row(session).await?;
        if code.repo.is_none() && code.rev.is_none() {
            return self.0.report(session).await;
        }
        if let Some(folder) = code.repo.clone().filter(|folder| Some(folder) != before.checkout.as_ref()) {
            self.leave_other_repository(session, before.repository.as_ref(), folder).await?;
        }
        store.set_checkout(session, code.repo.as_deref(), code.rev.as_deref()).await?;
        let report = self.0.report(session).await;
        // A revision that turns out not to exist must not leave the session unreadable.
        if matches!(report, Err(Error::Unanalysable(_))) {
            store.set_checkout(session, before.checkout.as_deref(), before.rev.as_deref()).await?;
            analyst.wake();
        }
        report
    }

    /// A stored base holds until the user names a folder of another repository.
    async fn leave_other_repository(
        self,
        session: &SessionId,
        current: Option<&RepositoryId>,
        folder: String,
    ) -> Result<()> {
        let analyst = self.0.analyst.clone();
        let key =
            blocking(move || Ok(analyst.checkout(Some(&folder), || None).map(|checkout| checkout.identity()))).await?;
        if let Some((key, current)) = key.zip(current)
            && self.0.repository_id(key).await? != *current
        {
            self.0.store.forget_bases(session).await?;
        }
        Ok(())
    }

    /// Takes a session's code from a collector. Returns those of the offered blobs that are still missing.
    pub async fn take_code(self, session: &SessionId, upload: CodeUpload) -> Result<Vec<String>> {
        let Sessions { store, analyst, access } = self.0;
        if !store.may_add_to(&access.person.name, session).await? {
            return Err(Error::no_session(session));
        }
        check_names(&upload)?;
        let CodeUpload { repository, offered, contents, bases, ignored, rev } = upload;
        let id = store.repository_for(&repository).await?;
        let redact = move || {
            Ok(contents.into_iter().map(|(blob, text)| (blob, sightline_capture::redact(&text).into())).collect())
        };
        let contents: Vec<(String, String)> = blocking(redact).await?;
        store.put_contents(&id, contents.iter().map(|(blob, text)| (blob.as_str(), text.as_str())).collect()).await?;
        if !bases.is_empty() {
            // An analysis that began with no code would file the session elsewhere again.
            let _claim = store.claim(session).await?;
            let bases: Vec<Snapshot> =
                bases.into_iter().map(|base| Snapshot { commit: base.commit, tree: base.files.into() }).collect();
            store.file_under(session, &id).await?;
            store.put_bases(session, &id, &bases).await?;
            store.set_ignored(session, &ignored).await?;
            store.set_checkout(session, None, rev.as_deref()).await?;
        }
        analyst.wake();
        let offered: Vec<&str> = offered.iter().map(String::as_str).collect();
        Ok(store.missing_contents(&id, &offered).await?.into_iter().collect())
    }
}
