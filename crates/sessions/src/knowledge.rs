//! Takes in what people and agents say about the graph: corrections, their own types, templates and coverage.

use crate::{Error, News, Result, Sessions};
use serde::Serialize;
use sightline_model::text::shorten;
use sightline_model::{
    Correction, CustomType, EdgeKind, Entry, Instance, NodeId, Progress, RepositoryId, Right, SessionId,
};
use sightline_store::NewCorrection;
use sightline_trail::Coverage;

const MAX_NOTE_BYTES: usize = 10_000;
const MAX_NAME_BYTES: usize = 200;
const MAX_PATH_BYTES: usize = 2000;
const QUOTE_CHARACTERS: usize = 1000;

/// Text is redacted like all that is stored.
fn checked(mut entry: Entry, history: &[Correction]) -> Result<Entry> {
    let invalid = |message: &str| Err(Error::Invalid(message.into()));
    let may_be_empty = matches!(entry, Entry::LookHere { .. });
    if let Entry::LineNote { line, .. } = &mut entry {
        if line.branch.iter().chain([&line.path]).any(|name| name.len() > MAX_PATH_BYTES || name.contains('\0')) {
            return invalid("a path or a branch is longer than 2,000 bytes, or holds a NUL");
        }
        line.quote = sightline_capture::redact(&shorten(&line.quote, QUOTE_CHARACTERS)).replace('\0', "\u{fffd}");
    }
    match &mut entry {
        Entry::Note { text, .. }
        | Entry::LookHere { text, .. }
        | Entry::StepNote { text, .. }
        | Entry::LineNote { text, .. }
        | Entry::EdgeNote { text, .. } => {
            if text.len() > MAX_NOTE_BYTES {
                return Err(Error::TooLarge(format!("`text` is longer than the limit of {MAX_NOTE_BYTES} bytes")));
            } else if text.trim().is_empty() && !may_be_empty {
                return invalid("`text` is empty");
            }
            *text = sightline_capture::redact(text.trim()).replace("\r\n", "\n").replace('\0', "\u{fffd}");
        }
        Entry::Merge { name, .. } | Entry::KeepApart { name } | Entry::Dismiss { name }
            if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) =>
        {
            return invalid("`name` must be text of 1 to 200 bytes, with no control characters");
        }
        Entry::Undo { entry } if history.iter().all(|known| known.id != *entry) => {
            return Err(Error::NotFound(format!("this repository has no entry {entry}")));
        }
        _ => {}
    }
    let is_of_code =
        |kind| matches!(kind, EdgeKind::Calls | EdgeKind::DependsOn | EdgeKind::References | EdgeKind::Implements);
    match &entry {
        _ if entry.changes_analysis() && entry.edge().is_some_and(|edge| !is_of_code(edge.relation)) => {
            invalid("`relation` must be CALLS, DEPENDS_ON, REFERENCES or IMPLEMENTS")
        }
        Entry::Redirect { edge, to } if edge.to.id == to.id => invalid("the relation already leads there"),
        _ => Ok(entry),
    }
}

#[derive(Clone, Copy)]
pub struct Knowledge<'s>(pub(crate) &'s Sessions);

impl Knowledge<'_> {
    /// `author` is a name that the person gave, and may be empty.
    pub async fn correct(
        self,
        repository: &RepositoryId,
        session: Option<&SessionId>,
        author: &str,
        entry: Entry,
    ) -> Result<Correction> {
        let Sessions { store, analyst, access } = self.0;
        access.require(Right::Correct)?;
        let history = store.corrections(repository).await?;
        let entry = checked(entry, &history)?;
        let undone = |entry: &Entry| {
            if let Entry::Undo { entry } = entry { history.iter().find(|it| it.id == *entry) } else { None }
        };
        let original = std::iter::successors(Some(&entry), |it| undone(it).map(|it| &it.entry)).last();
        let changes_analysis = original.is_some_and(Entry::changes_analysis);
        let author = &access.author(author);
        // A request whose answer was lost is sent again.
        let is_same_note =
            |it: &&Correction| it.author == *author && it.entry == entry && it.session.as_ref() == session;
        if let Some(known) = history.last().filter(is_same_note).filter(|_| entry.text().is_some()) {
            return Ok(known.clone());
        }
        let stored = store
            .add_correction(repository, NewCorrection { session, author, time: None, entry, changes_analysis })
            .await?;
        analyst.wake();
        analyst.tell(News::Corrected(repository.clone()));
        Ok(stored)
    }

    /// `author` is as for a correction. Marking again, or taking back a mark that is not there, is harmless.
    pub async fn mark_reviewed(self, sessions: &[Progress], author: &str, is_reviewed: bool) -> Result<()> {
        let Sessions { store, analyst, access } = self.0;
        access.require(Right::Correct)?;
        for progress in sessions {
            self.0.row(&progress.session).await?;
        }
        match is_reviewed {
            true => store.mark_reviewed(sessions, &access.author(author)).await?,
            false => store.unmark_reviewed(&Vec::from_iter(sessions.iter().map(|it| &it.session))).await?,
        }
        analyst.tell(News::Reviewed);
        Ok(())
    }

    /// It is the person's own bookmark, so whoever may read may set it.
    pub async fn mark_viewed(self, repository: &RepositoryId, hunk: NodeId, is_viewed: bool) -> Result<()> {
        if !self.0.store.allows(repository) {
            return Err(Error::NotFound(format!("there is no repository {repository}")));
        }
        Ok(self.0.store.set_viewed(repository, &self.0.access.person.name, hunk, is_viewed).await?)
    }

    /// Takes pairs of blob id and redacted text. A note has to outlive the files, to tell later whether its code has changed.
    pub async fn keep_contents(self, repository: &RepositoryId, contents: Vec<(&str, &str)>) -> Result<()> {
        self.0.access.require(Right::Correct)?;
        Ok(self.0.store.put_contents(repository, contents).await?)
    }

    /// A type that exists can gain properties that are not required.
    pub async fn declare_type(self, declared: CustomType) -> Result<()> {
        self.0.access.require(Right::Correct)?;
        let types = self.0.store.all_types().await?;
        declared.check(types.iter().find(|it| it.name == declared.name)).map_err(Error::Invalid)?;
        Ok(self.0.store.put_type(&declared).await?)
    }

    pub async fn put_instances(self, repository: &RepositoryId, mut instances: Vec<Instance>) -> Result<()> {
        self.0.access.require(Right::Correct)?;
        let types = self.0.store.all_types().await?;
        for instance in &mut instances {
            instance.check(&types).map_err(Error::Invalid)?;
            instance.properties.values_mut().for_each(sightline_capture::redact_value);
        }
        self.0.store.put_instances(repository, None, &instances).await?;
        self.0.analyst.announce(News::Corrected(repository.clone())).await
    }

    /// Returns whether there was one.
    pub async fn delete_instance(self, repository: &RepositoryId, id: &str) -> Result<bool> {
        self.0.access.require(Right::Correct)?;
        Ok(self.0.store.delete_instance(&self.0.access.person.name, repository, id).await?)
    }

    pub async fn put_template(
        self,
        name: &str,
        repository: &RepositoryId,
        template: &(impl Serialize + Sync),
    ) -> Result<()> {
        self.0.access.require(Right::Correct)?;
        match self.0.store.put_template(name, repository, template).await? {
            true => self.0.analyst.announce(News::Corrected(repository.clone())).await,
            false => Err(Error::Invalid(format!("the name `{name}` is taken"))),
        }
    }

    pub async fn delete_template(self, name: &str) -> Result<()> {
        self.0.access.require(Right::Correct)?;
        match self.0.store.delete_template(&self.0.access.person.name, name).await? {
            true => Ok(()),
            false => Err(Error::NotFound(format!("no template is called `{name}`"))),
        }
    }

    pub async fn put_coverage(self, repository: &RepositoryId, coverage: &Coverage) -> Result<()> {
        self.0.access.require(Right::Correct)?;
        self.0.store.put_coverage(repository, coverage).await?;
        self.0.analyst.wake();
        Ok(())
    }

    /// Notes time spent on guiding a session, and returns whether this is the first time for the subject.
    pub async fn note_guidance(self, session: &SessionId, subject: &str, took: std::time::Duration) -> Result<bool> {
        Ok(self.0.store.note_use(session, subject, took.as_millis() as i64).await?)
    }
}
