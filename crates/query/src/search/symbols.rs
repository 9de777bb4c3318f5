//! Symbols, by their names: those that sessions touched, and the rest of the code.

use super::LATEST_REPOSITORIES;
use crate::{Reader, Result, View, blocking};
use sightline_code::Symbol;
use sightline_code::spelling::{Query, without_style};
use sightline_model::{FoundSymbol, Search, SessionId, SymbolKind};

/// How many stored names are scored for one search.
const MAX_CANDIDATES: i64 = 1000;
/// Two slips of the keyboard leave some piece this long whole, in all but the shortest names.
const PIECE_LETTERS: usize = 3;
const TOUCHED_BONUS: f32 = 0.1;
const TEST_PENALTY: f32 = 0.15;

fn score(query: &mut Query<'_>, FoundSymbol { symbol, kind, .. }: &FoundSymbol) -> Option<f32> {
    let own_name = symbol.name.rsplit(if *kind == SymbolKind::File { '/' } else { '.' }).next().unwrap_or_default();
    Some(query.score(own_name, &symbol.name)? - TEST_PENALTY * f32::from(sightline_code::is_test_path(&symbol.path)))
}

impl Reader {
    pub(super) async fn search_symbols(&self, search: &Search, limit: usize) -> Result<Vec<FoundSymbol>> {
        let plain = without_style(&search.text);
        if plain.is_empty() && !search.text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let sessions = match &search.session {
            // What no session touched has no time.
            _ if search.since.or(search.until).is_some() => Vec::new(),
            Some(session) => vec![session.clone()],
            None if plain.is_empty() && search.path.is_empty() => Vec::new(),
            None => {
                self.store.repositories(None).await?.into_iter().take(LATEST_REPOSITORIES).map(|it| it.latest).collect()
            }
        };
        let mut untouched = Vec::new();
        for session in sessions {
            untouched.extend(self.search_code(session, search, limit).await?);
        }
        let letters: Vec<&str> = plain.split_inclusive(|_| true).collect();
        let pieces: Vec<Vec<&str>> = letters.windows(PIECE_LETTERS).take(40).map(<[_]>::to_vec).collect();
        let mut query = Query::new(&search.text);
        let mut found = Vec::new();
        // A slip of the keyboard is looked for when the letters as typed find nothing.
        for spellings in [vec![letters], pieces].iter().filter(|it| !it.is_empty()) {
            let stored = self.store.search_symbols(search, spellings, MAX_CANDIDATES).await?;
            found.extend(stored.into_iter().filter_map(|it| Some((score(&mut query, &it)? + TOUCHED_BONUS, it))));
            if !found.is_empty() {
                break;
            }
        }
        untouched.retain(|it| found.iter().all(|(_, known)| known.symbol.id != it.symbol.id));
        found.extend(untouched.into_iter().filter_map(|it| Some((score(&mut query, &it)?, it))));
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(found.into_iter().take(limit).map(|(_, symbol)| symbol).collect())
    }

    /// In all the code as a session left it.
    async fn search_code(&self, session_id: SessionId, search: &Search, limit: usize) -> Result<Vec<FoundSymbol>> {
        let code = match View::of_session(self, &session_id, None).await {
            Err(crate::Error::Unanalysable(_)) if search.session.is_none() => None,
            view => view?.code,
        };
        let Some(code) = code else { return Ok(Vec::new()) };
        let Search { text, entity, path, .. } = search.clone();
        let path = path.to_lowercase();
        blocking(move || {
            let passes = |it: Symbol<'_>| {
                entity.as_ref().is_none_or(|kind| kind == it.kind().as_str())
                    && (path.is_empty() || it.path().to_lowercase().contains(&path))
            };
            let hit = |it: Symbol<'_>| FoundSymbol {
                session_id: session_id.clone(),
                symbol: code.target(it),
                kind: it.kind(),
                attention: Default::default(),
            };
            Ok(code.graph.similar(&text, limit, passes).into_iter().map(hit).collect())
        })
        .await
    }
}
