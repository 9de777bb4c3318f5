//! Search, within a session and across all.

mod symbols;
mod texts;

use crate::{Error, Reader, Result, Within, why};
use sightline_model::{Found, FoundNote, RepositoryId, Search, SessionSummary, in_force};
use sightline_store::TextQuery;
use sightline_trail::ANALYSIS_VERSION;

/// The code of so many repositories is searched, where none is named: those that were worked on last.
const LATEST_REPOSITORIES: usize = 5;

impl Reader {
    /// At most `limit` of each sort. A filter on actions, entities or paths leaves what such a filter can hold for.
    pub async fn search(&self, search: &Search, limit: usize) -> Result<Found> {
        let reader = &self.within_repository(search.repository.as_deref()).await?;
        let words = TextQuery::new(&search.text);
        let has_text = !search.text.trim().is_empty();
        let mut found = Found::default();
        if search.action.is_none() {
            found.symbols = reader.search_symbols(search, limit + 1).await?;
        }
        if search.action.is_none() && search.path.is_empty() && (has_text || search.entity.is_some()) {
            reader.search_instances(search, limit, &mut found).await?;
        }
        if search.session.is_none() && !search.is_about_code() && has_text != words.is_empty() {
            found.sessions = reader.search_sessions(search, limit + 1).await?;
        }
        if has_text != words.is_empty() {
            reader.search_words(search, &words, limit + 1, &mut found).await?;
        }
        let has_no_words = found.steps.is_empty() && found.messages.is_empty() && found.notes.is_empty();
        if let Some(loose) = words.with_slips().filter(|_| has_no_words) {
            reader.search_words(search, &loose, limit + 1, &mut found).await?;
        }
        let Found { symbols, steps, sessions, messages, notes, is_cut, .. } = &mut found;
        *is_cut =
            [symbols.len(), steps.len(), sessions.len(), messages.len(), notes.len()].iter().any(|&it| it > limit);
        symbols.truncate(limit);
        steps.truncate(limit);
        sessions.truncate(limit);
        messages.truncate(limit);
        notes.truncate(limit);
        Ok(found)
    }

    /// A reader for whom other repositories do not exist.
    async fn within_repository(&self, named: Option<&str>) -> Result<Self> {
        let Some(named) = named else { return Ok(self.clone()) };
        let repository = self.repository_named(named).await?;
        Ok(Self { store: self.store.confined_to(&[repository.to_string()]), ..self.clone() })
    }

    async fn search_words(&self, search: &Search, words: &TextQuery, limit: usize, found: &mut Found) -> Result<()> {
        if search.entity.is_none() || search.action.is_some() {
            found.steps = self.search_steps(search, words, limit).await?;
        }
        if !search.is_about_code() && !words.is_empty() {
            found.messages = self.search_messages(search, words, limit).await?;
            found.notes = self.search_notes(search, words).await?;
        }
        Ok(())
    }

    async fn repository_of_search(&self, search: &Search) -> Result<Option<RepositoryId>> {
        let Some(session) = &search.session else { return Ok(None) };
        Ok(self.sessions.row(session).await?.repository)
    }

    async fn search_instances(&self, search: &Search, limit: usize, found: &mut Found) -> Result<()> {
        let own = self.repository_of_search(search).await?;
        found.instances = self.store.search_instances(&search.text, limit as i64).await?;
        found.instances.retain(|(repository, it)| {
            own.as_ref().is_none_or(|own| own == repository)
                && search.entity.as_ref().is_none_or(|kind| *kind == it.type_name)
        });
        Ok(())
    }

    /// Latest first.
    async fn search_notes(&self, search: &Search, words: &TextQuery) -> Result<Vec<FoundNote>> {
        let own = self.repository_of_search(search).await?;
        let times = search.since.unwrap_or(i64::MIN)..=search.until.unwrap_or(i64::MAX);
        let mut notes = Vec::new();
        for repository in self.store.corrected_repositories().await? {
            if own.as_ref().is_some_and(|own| *own != repository) {
                continue;
            }
            let history = self.store.corrections(&repository).await?;
            notes.extend(in_force(&history).into_iter().filter(|it| times.contains(&it.time)).filter_map(|it| {
                let (snippet, _) = words.find(&[it.entry.text()?])?;
                let about = it.entry.sentence();
                Some(FoundNote {
                    session_id: it.session.clone(),
                    author: it.author.clone(),
                    about,
                    time: it.time,
                    snippet,
                })
            }));
        }
        notes.sort_by_key(|note| std::cmp::Reverse(note.time));
        Ok(notes)
    }

    /// A commit's hash finds the sessions that wrote it, and then those that made it.
    async fn search_sessions(&self, search: &Search, limit: usize) -> Result<Vec<SessionSummary>> {
        let mut found = self.store.search_sessions(search, ANALYSIS_VERSION, limit as i64).await?;
        let hash = search.text.trim().to_lowercase();
        if !why::is_a_hash(&hash) {
            return Ok(found);
        }
        let mut named: Vec<_> =
            self.store.committers(&[&hash]).await?.into_iter().map(|(_, session)| session).collect();
        for repository in self.store.repositories(None).await? {
            let within = Within { repository: Some(repository.id.to_string()), ..Within::default() };
            let Some((folder, id)) = self.folder_of(&within).await? else { continue };
            match self.why_in(folder, id, hash.clone(), None).await {
                Ok(provenance) => {
                    named.splice(0..0, provenance.sessions.into_iter().map(|it| it.session_id));
                    break;
                }
                Err(Error::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let mut authors = self.store.summaries_of(&named.iter().collect::<Vec<_>>()).await?;
        authors.sort_by_key(|session| named.iter().position(|id| *id == session.id));
        found.retain(|session| !named.contains(&session.id));
        Ok([authors, found].concat())
    }
}
