//! Search, within a session and across all.

use crate::blocking;
use crate::{Reader, Result};
use sightline_code::Symbol;
use sightline_code::spelling::{Query, without_style};
use sightline_model::{Found, FoundSymbol, Search, SymbolKind};
use sightline_trail::ANALYSIS_VERSION;

/// How many stored names are scored for one search.
const MAX_CANDIDATES: i64 = 1000;

impl Reader {
    /// At most `limit` of each sort. A filter on actions leaves out symbols, and one on entities leaves out steps.
    pub async fn search(&self, search: &Search, limit: usize) -> Result<Found> {
        let mut found = Found::default();
        if search.action.is_none() {
            found.symbols = self.search_symbols(search, limit + 1).await?;
        }
        if search.entity.is_none() {
            found.steps = self.store.search_steps(search, limit as i64 + 1).await?;
        }
        if search.session.is_none() && search.action.is_none() && search.entity.is_none() && search.path.is_empty() {
            found.sessions = self.store.search_sessions(search, ANALYSIS_VERSION, limit as i64 + 1).await?;
        }
        if search.action.is_none()
            && search.path.is_empty()
            && !(search.text.trim().is_empty() && search.entity.is_none())
        {
            let own = match &search.session {
                Some(session) => self.sessions.row(session).await?.repository,
                None => None,
            };
            found.instances = self.store.search_instances(&search.text, limit as i64).await?;
            found.instances.retain(|(repository, it)| {
                own.as_ref().is_none_or(|own| own == repository)
                    && search.entity.as_ref().is_none_or(|kind| *kind == it.type_name)
            });
        }
        found.is_cut = [found.symbols.len(), found.steps.len(), found.sessions.len()].contains(&(limit + 1));
        found.symbols.truncate(limit);
        found.steps.truncate(limit);
        found.sessions.truncate(limit);
        Ok(found)
    }

    async fn search_symbols(&self, search: &Search, limit: usize) -> Result<Vec<FoundSymbol>> {
        let projection = match &search.session {
            Some(session) => Some(self.open(session).await?),
            None => None,
        };
        let mut query = Query::new(&search.text);
        let letters = without_style(&search.text);
        if letters.is_empty() && !search.text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        // A slip of the keyboard is looked for when the letters as typed find nothing.
        for letters in [Some(letters.as_str()), None] {
            let stored = self.store.search_symbols(search, letters, MAX_CANDIDATES).await?;
            found.extend(stored.into_iter().filter_map(|it| Some((score(&mut query, &it)? + 0.1, it))));
            if !found.is_empty() {
                break;
            }
        }
        // Within a session, what the agent never touched can be found too.
        if let Some(projection) = projection.filter(|_| search.since.or(search.until).is_none()) {
            let reader = self.clone();
            let search = search.clone();
            let remarks = self.remarks(&projection.repository).await?;
            let untouched = blocking(move || {
                let Some(code) = reader.code_at(&projection, projection.last_step(), &remarks)? else {
                    return Ok(Vec::new());
                };
                let path = search.path.to_lowercase();
                let keep = |it: Symbol<'_>| {
                    search.entity.as_ref().is_none_or(|kind| kind == it.kind().as_str())
                        && (path.is_empty() || it.path().to_lowercase().contains(&path))
                };
                let hit = |it: Symbol<'_>| FoundSymbol {
                    session_id: projection.id().clone(),
                    symbol: code.target(it),
                    kind: it.kind(),
                    attention: Default::default(),
                };
                Ok(code.graph.similar(&search.text, limit, keep).into_iter().map(hit).collect())
            });
            let mut untouched = untouched.await?;
            untouched.retain(|it| found.iter().all(|(_, known)| known.symbol.id != it.symbol.id));
            found.extend(untouched.into_iter().filter_map(|it| Some((score(&mut query, &it)?, it))));
        }
        let rank =
            |(score, it): &(f32, FoundSymbol)| score - 0.15 * f32::from(sightline_code::is_test_path(&it.symbol.path));
        found.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        Ok(found.into_iter().take(limit).map(|(_, symbol)| symbol).collect())
    }
}

fn score(query: &mut Query<'_>, FoundSymbol { symbol, kind, .. }: &FoundSymbol) -> Option<f32> {
    query.score(
        symbol.name.rsplit(if *kind == SymbolKind::File { '/' } else { '.' }).next().unwrap_or_default(),
        &symbol.name,
    )
}
