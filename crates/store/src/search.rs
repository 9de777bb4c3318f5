//! Searches that cost about the same however much is stored.

use crate::rows::decode;
use crate::{Result, Store};
use sightline_model::*;
use std::collections::BTreeSet;

/// So many of the latest sessions are read through before the index is asked, since a common word is found at once.
const RECENT_SESSIONS: i64 = 20;
/// The same, for the words of their titles.
const RECENT_TITLES: i64 = 200;
const MAX_INDEXED_HITS: i64 = 2000;
const MAX_WORD_LETTERS: usize = 40;
/// Which index serves depends on the filters that are set, so each search is planned for itself.
const BEGIN_SEARCH: &str =
    "BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off";

/// A `LIKE` pattern that has these pieces in order, each as it is written.
fn containing<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    let literal =
        |piece: &str| crate::text(piece).to_lowercase().replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
    pieces.into_iter().fold("%".to_owned(), |pattern, piece| pattern + &literal(piece) + "%")
}

/// In lower case. Chinese and Japanese put no spaces between words, so each of their characters is one.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let stands_alone = |letter: char| letter >= '\u{2e80}';
    text.split(|letter: char| !letter.is_alphanumeric()).flat_map(move |mut rest| {
        std::iter::from_fn(move || {
            let first = rest.chars().next()?;
            let word;
            (word, rest) = rest.split_at(if stands_alone(first) {
                first.len_utf8()
            } else {
                rest.find(stands_alone).unwrap_or(rest.len())
            });
            Some(word)
        })
    })
}

fn lexeme(word: &str) -> String {
    format!("'{}'", word.chars().take(MAX_WORD_LETTERS).collect::<String>().to_lowercase())
}

/// As a `tsvector`. `chargeCard` is found by `card` too.
pub(crate) fn index_of(texts: &[&str]) -> String {
    let humps = |word: &str| {
        let starts = word
            .char_indices()
            .filter(|&(at, letter)| at == 0 || letter.is_uppercase() && word[..at].ends_with(char::is_lowercase));
        starts.take(8).map(|(at, _)| lexeme(&word[at..])).collect::<Vec<_>>()
    };
    texts
        .iter()
        .flat_map(|text| words(text))
        .flat_map(humps)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect::<Vec<_>>()
        .join(" ")
}

/// As a `tsquery`, in which each word may go on; `None` if there is no word.
fn wanted(search: &Search) -> Option<String> {
    Some(words(&search.text).take(20).map(|word| lexeme(word) + ":*").collect::<Vec<_>>().join(" & "))
        .filter(|it| !it.is_empty())
}

const STEP_FILTERS: &str = "paths LIKE $3 AND ($4::text IS NULL OR kind = $4) AND ($5::bigint IS NULL OR time >= $5) AND ($6::bigint IS NULL OR time <= $6)";

impl Store {
    /// Touched symbols that pass the filters, each in the latest session that has it. With `letters`, those whose
    /// name has them in that order. Short names come first, since they are the closer matches.
    pub async fn search_symbols(&self, search: &Search, letters: Option<&str>, limit: i64) -> Result<Vec<FoundSymbol>> {
        let query = "SELECT json_build_object('session_id', session_id, 'id', key, 'name', name, 'path', path, 'kind', kind, 'attention', attention)::text
            FROM (SELECT * FROM symbols WHERE within(repository_id, $8) AND ($2::text IS NULL OR kind = $2) AND lower(path) LIKE $3 AND lower(name) LIKE $4
                AND ($1::text IS NULL OR key IN (SELECT key FROM touches WHERE session_id = $1)) ORDER BY length(name), key) named,
            LATERAL (SELECT session_id, attention FROM touches WHERE (repository_id, key) = (named.repository_id, named.key)
                AND ($1::text IS NULL OR session_id = $1) AND ($5::bigint IS NULL OR time >= $5) AND ($6::bigint IS NULL OR time <= $6)
                ORDER BY time DESC LIMIT 1) latest LIMIT $7";
        let query = sqlx::query_scalar(query)
            .bind(search.session.as_deref().map(crate::text))
            .bind(search.entity.as_deref().map(crate::text));
        let query = query
            .bind(containing([search.path.as_str()]))
            .bind(containing(letters.unwrap_or_default().split_inclusive(|_| true)));
        decode(query.bind(search.since).bind(search.until).bind(limit).bind(self.scope()).fetch_all(&self.pool).await?)
    }

    /// Latest first.
    pub async fn search_steps(&self, search: &Search, limit: i64) -> Result<Vec<FoundStep>> {
        let found =
            "SELECT json_build_object('session_id', session_id, 'session_title', title, 'step', body::json)::text";
        let words = wanted(search);
        let among = if words.is_some() { RECENT_SESSIONS } else { i64::from(i32::MAX) };
        // `OFFSET 0` keeps the planner to one session's rows.
        let in_order = format!("{found} FROM (SELECT session_id, title FROM projections WHERE within(repository_id, $8)
                AND ($1::text IS NULL OR session_id = $1) ORDER BY active_at DESC LIMIT {among}) p,
            LATERAL (SELECT body FROM (SELECT * FROM steps WHERE session_id = p.session_id ORDER BY number DESC OFFSET 0) own
                WHERE ($2::text IS NULL OR words @@ $2::tsquery) AND {STEP_FILTERS} LIMIT $7) hits LIMIT $7");
        let by_index = format!("{found} FROM (SELECT session_id, number, body FROM steps WHERE words @@ $2::text::tsquery AND $1::text IS NULL
                AND within(repository_id, $8) AND {STEP_FILTERS} LIMIT {MAX_INDEXED_HITS}) hits
            JOIN LATERAL (SELECT title, active_at FROM projections WHERE session_id = hits.session_id OFFSET 0) p ON true
            ORDER BY active_at DESC, number DESC LIMIT $7");
        let mut steps = Vec::new();
        for sql in
            [Some(in_order), (words.is_some() && search.session.is_none()).then_some(by_index)].into_iter().flatten()
        {
            if (steps.len() as i64) < limit && (words.is_some() || search.text.trim().is_empty()) {
                let mut transaction = self.pool.begin_with(BEGIN_SEARCH).await?;
                let query = sqlx::query_scalar(sqlx::AssertSqlSafe(sql))
                    .bind(search.session.as_deref().map(crate::text))
                    .bind(&words);
                let query =
                    query.bind(containing([search.path.as_str()])).bind(search.action.map(|kind| kind.as_str()));
                steps = query
                    .bind(search.since)
                    .bind(search.until)
                    .bind(limit)
                    .bind(self.scope())
                    .fetch_all(&mut *transaction)
                    .await?;
            }
        }
        decode(steps)
    }

    /// By the words of their title, id, repository and format; latest first.
    pub async fn search_sessions(&self, search: &Search, version: i32, limit: i64) -> Result<Vec<SessionSummary>> {
        let filters = "version = $1 AND within(repository_id, $2) AND ($3::text IS NULL OR words @@ $3::tsquery)
            AND ($4::bigint IS NULL OR active_at >= to_timestamp($4 / 1000.0)) AND ($5::bigint IS NULL OR (summary::json->>'started')::bigint <= $5)";
        let words = wanted(search);
        let in_order =
            format!("(SELECT * FROM projections ORDER BY active_at DESC LIMIT {RECENT_TITLES}) recent WHERE {filters}");
        let by_index = format!("(SELECT summary, active_at FROM projections WHERE {filters} OFFSET 0) hits");
        let sources =
            if words.is_some() { vec![in_order, by_index] } else { vec![format!("projections WHERE {filters}")] };
        let (mut transaction, mut found) = (self.pool.begin_with(BEGIN_SEARCH).await?, Vec::new());
        for source in sources {
            let sql = format!("SELECT summary FROM {source} ORDER BY active_at DESC LIMIT $6");
            let query = sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).bind(version).bind(self.scope()).bind(&words);
            found = query.bind(search.since).bind(search.until).bind(limit).fetch_all(&mut *transaction).await?;
            if found.len() as i64 == limit {
                break;
            }
        }
        decode(found)
    }

    /// The numbers of a session's steps that have the search's words and path.
    pub async fn steps_matching(&self, session: &str, search: &Search) -> Result<Vec<i32>> {
        let query = "SELECT number FROM steps WHERE session_id = $1 AND ($2::text IS NULL OR words @@ $2::tsquery) AND paths LIKE $3 ORDER BY number";
        Ok(sqlx::query_scalar(query)
            .bind(session)
            .bind(wanted(search))
            .bind(containing([search.path.as_str()]))
            .fetch_all(&self.pool)
            .await?)
    }
}
