//! Searches that cost about the same however much is stored.

use crate::columns::{all_from_json, from_json, node_id, text, variant};
use crate::words::query_of;
use crate::{Result, Store};
use sightline_model::{FoundStep, FoundSymbol, Search, SessionSummary, Target};

/// So many of the latest sessions are read through before the index is asked, since a common word is found at once.
const RECENT_SESSIONS: i64 = 20;
/// The same, for the words of their titles.
const RECENT_TITLES: i64 = 200;
const MAX_INDEXED_HITS: i64 = 2000;
/// Which index serves depends on the filters that are set, so each search is planned for itself.
const BEGIN_SEARCH: &str =
    "BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off";

/// A `LIKE` pattern that has these pieces in order, each as it is written.
fn containing<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    let literal =
        |piece: &str| text(piece).to_lowercase().replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
    pieces.into_iter().fold("%".to_owned(), |pattern, piece| pattern + &literal(piece) + "%")
}

struct StepHit {
    session_id: String,
    title: String,
    body: String,
}

impl Store {
    /// Touched symbols that pass the filters, each in the latest session that has it. With `letters`, those whose
    /// name has them in that order. Short names come first, since they are the closer matches.
    pub async fn search_symbols(&self, search: &Search, letters: Option<&str>, limit: i64) -> Result<Vec<FoundSymbol>> {
        let query = sqlx::query!(
            r#"WITH own AS (SELECT session_key FROM projections WHERE session_id = $1)
            SELECT (SELECT session_id FROM projections WHERE session_key = latest.session_key) AS "session!", id, name, path, kind, attention
            FROM (
                SELECT * FROM symbols
                WHERE within(repository_id, $8) AND ($2::text IS NULL OR kind = $2) AND lower(path) LIKE $3 AND lower(name) LIKE $4
                    AND ($1 IS NULL OR id IN (SELECT symbol FROM touches JOIN own USING (session_key)))
                ORDER BY length(name), id
            ) named, LATERAL (
                SELECT session_key, attention FROM touches WHERE symbol = named.id AND ($1 IS NULL OR session_key = (TABLE own))
                    AND ($5::bigint IS NULL OR time >= $5) AND ($6::bigint IS NULL OR time <= $6)
                ORDER BY time DESC LIMIT 1
            ) latest LIMIT $7"#,
            search.session.as_deref().map(text),
            search.entity.as_deref().map(text),
            containing([search.path.as_str()]),
            containing(letters.unwrap_or_default().split_inclusive(|_| true)),
            search.since,
            search.until,
            limit,
            self.scope()
        );
        let mut found = Vec::new();
        for row in query.fetch_all(&self.pool).await? {
            found.push(FoundSymbol {
                session_id: row.session.into(),
                symbol: Target { id: node_id(&row.id)?, name: row.name, path: row.path },
                kind: variant(&row.kind)?,
                attention: variant(&row.attention)?,
            });
        }
        Ok(found)
    }

    /// Latest first.
    pub async fn search_steps(&self, search: &Search, limit: i64) -> Result<Vec<FoundStep>> {
        let words = query_of(&search.text);
        if words.is_none() && !search.text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let path = containing([search.path.as_str()]);
        let kind = search.action.map(|kind| kind.as_str());
        let mut transaction = self.pool.begin_with(BEGIN_SEARCH).await?;
        // `OFFSET 0` keeps the planner to one session's rows.
        let in_order = sqlx::query_as!(
            StepHit,
            "SELECT session_id, title, body FROM (
                SELECT session_id, session_key, title FROM projections
                WHERE within(repository_id, $7) AND ($8::text IS NULL OR session_id = $8) ORDER BY active_at DESC LIMIT $9
             ) p, LATERAL (
                SELECT body FROM (SELECT * FROM steps WHERE session_key = p.session_key ORDER BY number DESC OFFSET 0) own
                WHERE ($1::text IS NULL OR words @@ $1::tsquery) AND paths LIKE $2 AND ($3::text IS NULL OR kind = $3)
                    AND ($4::bigint IS NULL OR time >= $4) AND ($5::bigint IS NULL OR time <= $5) LIMIT $6
             ) hits LIMIT $6",
            words, path, kind, search.since, search.until, limit, self.scope(),
            search.session.as_deref().map(text), words.is_some().then_some(RECENT_SESSIONS)
        );
        let mut hits = in_order.fetch_all(&mut *transaction).await?;
        if (hits.len() as i64) < limit && words.is_some() && search.session.is_none() {
            let by_index = sqlx::query_as!(
                StepHit,
                "SELECT session_id, title, body FROM (
                    SELECT session_key, number, body FROM steps
                    WHERE words @@ $1::text::tsquery AND paths LIKE $2 AND ($3::text IS NULL OR kind = $3)
                        AND ($4::bigint IS NULL OR time >= $4) AND ($5::bigint IS NULL OR time <= $5)
                        AND ($7::text[] IS NULL OR session_key IN (SELECT session_key FROM projections WHERE within(repository_id, $7)))
                    LIMIT $8
                 ) hits, LATERAL (SELECT session_id, title, active_at FROM projections WHERE session_key = hits.session_key OFFSET 0) p
                 ORDER BY active_at DESC, number DESC LIMIT $6",
                words, path, kind, search.since, search.until, limit, self.scope(), MAX_INDEXED_HITS
            );
            hits = by_index.fetch_all(&mut *transaction).await?;
        }
        let found = |hit: StepHit| {
            Ok(FoundStep { session_id: hit.session_id.into(), session_title: hit.title, step: from_json(&hit.body)? })
        };
        hits.into_iter().map(found).collect()
    }

    /// By the words of their title, id, repository and format; latest first.
    pub async fn search_sessions(&self, search: &Search, version: i32, limit: i64) -> Result<Vec<SessionSummary>> {
        let words = query_of(&search.text);
        let mut transaction = self.pool.begin_with(BEGIN_SEARCH).await?;
        let in_order = sqlx::query_scalar!(
            "SELECT summary FROM (SELECT * FROM projections ORDER BY active_at DESC LIMIT $7) recent
             WHERE version = $1 AND within(repository_id, $2) AND ($3::text IS NULL OR words @@ $3::tsquery)
                AND ($4::bigint IS NULL OR active_at >= to_timestamp($4 / 1000.0))
                AND ($5::bigint IS NULL OR (summary::json->>'started')::bigint <= $5)
             ORDER BY active_at DESC LIMIT $6",
            version,
            self.scope(),
            words,
            search.since,
            search.until,
            limit,
            words.is_some().then_some(RECENT_TITLES)
        );
        let mut found = in_order.fetch_all(&mut *transaction).await?;
        if (found.len() as i64) < limit && words.is_some() {
            let by_index = sqlx::query_scalar!(
                "SELECT summary FROM (SELECT * FROM projections WHERE words @@ $3::text::tsquery OFFSET 0) hits
                 WHERE version = $1 AND within(repository_id, $2) AND ($4::bigint IS NULL OR active_at >= to_timestamp($4 / 1000.0))
                    AND ($5::bigint IS NULL OR (summary::json->>'started')::bigint <= $5)
                 ORDER BY active_at DESC LIMIT $6",
                version, self.scope(), words, search.since, search.until, limit
            );
            found = by_index.fetch_all(&mut *transaction).await?;
        }
        all_from_json(found)
    }
}
