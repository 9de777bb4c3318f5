//! Searches that cost about the same however much is stored.

use crate::columns::{all_from_json, column, node_id, text, variant};
use crate::{Result, Store, TextQuery};
use sightline_model::{FoundSymbol, RepositoryId, Search, SessionId, SessionSummary, Target};

/// So many of the latest sessions are read through before the index is asked, since a common word is found at once.
const RECENT_SESSIONS: i64 = 20;
/// The same, for the words of their titles.
const RECENT_TITLES: i64 = 200;
const MAX_INDEXED_HITS: i64 = 20_000;
/// Which index serves depends on the filters that are set, so each search is planned for itself.
const BEGIN_SEARCH: &str =
    "BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off";

/// A `LIKE` pattern that has these pieces in order, each as it is written.
fn containing<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    let literal =
        |piece: &str| text(piece).to_lowercase().replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
    pieces.into_iter().fold("%".to_owned(), |pattern, piece| pattern + &literal(piece) + "%")
}

/// A step or a message that has the words.
pub struct Hit {
    pub session: SessionId,
    pub title: String,
    pub number: i32,
}

impl Store {
    /// Touched symbols that pass the filters, each in the latest session that has it. A name has to have the letters
    /// of one of the spellings, in their order. Those that have most come first, and then the shortest.
    pub async fn search_symbols(
        &self,
        search: &Search,
        spellings: &[Vec<&str>],
        limit: i64,
    ) -> Result<Vec<FoundSymbol>> {
        let query = sqlx::query!(
            r#"WITH own AS (SELECT session_key FROM projections WHERE session_id = $1)
            SELECT (SELECT session_id FROM projections WHERE session_key = latest.session_key) AS "session!", id, name, path, kind, attention
            FROM (
                SELECT * FROM symbols
                WHERE within(repository_id, $8) AND ($2::text IS NULL OR kind = $2) AND lower(path) LIKE $3 AND lower(name) LIKE ANY($4)
                    AND ($1 IS NULL OR id IN (SELECT symbol FROM touches JOIN own USING (session_key)))
                ORDER BY CASE WHEN cardinality($4) > 1 THEN (SELECT -count(*) FROM unnest($4) piece WHERE lower(name) LIKE piece) END, length(name), id
            ) named, LATERAL (
                SELECT session_key, attention FROM touches WHERE symbol = named.id AND ($1 IS NULL OR session_key = (TABLE own))
                    AND ($5::bigint IS NULL OR time >= $5) AND ($6::bigint IS NULL OR time <= $6)
                ORDER BY time DESC LIMIT 1
            ) latest LIMIT $7"#,
            search.session.as_deref().map(text),
            search.entity.as_deref().map(text),
            containing([search.path.as_str()]),
            &column(spellings, |pieces| containing(pieces.iter().copied())),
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
    pub async fn search_steps(&self, search: &Search, words: &TextQuery, limit: i64) -> Result<Vec<Hit>> {
        let words = words.for_postgres();
        let path = containing([search.path.as_str()]);
        let kinds = search.action_kinds();
        let entity = search.entity.as_deref().map(text);
        let mut transaction = self.pool.begin_with(BEGIN_SEARCH).await?;
        // `OFFSET 0` keeps the planner to one session's rows.
        let in_order = sqlx::query_as!(
            Hit,
            "SELECT session_id AS session, title, number FROM (
                SELECT session_id, session_key, title FROM projections
                WHERE within(repository_id, $7) AND ($8::text IS NULL OR session_id = $8) ORDER BY active_at DESC LIMIT $9
             ) p, LATERAL (
                SELECT number FROM (SELECT * FROM steps WHERE session_key = p.session_key ORDER BY number DESC OFFSET 0) own
                WHERE ($1::text IS NULL OR words @@ $1::tsquery) AND paths LIKE $2 AND ($3::text[] IS NULL OR kind = ANY($3))
                    AND ($4::bigint IS NULL OR time >= $4) AND ($5::bigint IS NULL OR time <= $5)
                    AND ($10::text IS NULL OR has_kind(targets, $10)) LIMIT $6
             ) hits LIMIT $6",
            words, path, kinds.as_deref() as _, search.since, search.until, limit, self.scope(),
            search.session.as_deref().map(text), words.is_some().then_some(RECENT_SESSIONS), entity
        );
        let hits = in_order.fetch_all(&mut *transaction).await?;
        if hits.len() as i64 == limit || words.is_none() || search.session.is_some() {
            return Ok(hits);
        }
        let by_index = sqlx::query_as!(
            Hit,
            "SELECT session_id AS session, title, number FROM (
                SELECT session_key, number FROM steps
                WHERE words @@ $1::text::tsquery AND paths LIKE $2 AND ($3::text[] IS NULL OR kind = ANY($3))
                    AND ($4::bigint IS NULL OR time >= $4) AND ($5::bigint IS NULL OR time <= $5)
                    AND ($9::text IS NULL OR has_kind(targets, $9))
                    AND ($7::text[] IS NULL OR session_key IN (SELECT session_key FROM projections WHERE within(repository_id, $7)))
                LIMIT $8
             ) hits, LATERAL (SELECT session_id, title, active_at FROM projections WHERE session_key = hits.session_key OFFSET 0) p
             ORDER BY active_at DESC, number DESC LIMIT $6",
            words, path, kinds.as_deref() as _, search.since, search.until, limit, self.scope(), MAX_INDEXED_HITS, entity
        );
        Ok(by_index.fetch_all(&mut *transaction).await?)
    }

    /// Latest first.
    pub async fn search_messages(&self, search: &Search, words: &TextQuery, limit: i64) -> Result<Vec<Hit>> {
        let words = words.for_postgres();
        let mut transaction = self.pool.begin_with(BEGIN_SEARCH).await?;
        let in_order = sqlx::query_as!(
            Hit,
            "SELECT session_id AS session, title, number FROM (
                SELECT session_id, session_key, title FROM projections
                WHERE within(repository_id, $5) AND ($6::text IS NULL OR session_id = $6) ORDER BY active_at DESC LIMIT $7
             ) p, LATERAL (
                SELECT number FROM (SELECT * FROM messages WHERE session_key = p.session_key ORDER BY number DESC OFFSET 0) own
                WHERE words @@ $1::text::tsquery AND ($2::bigint IS NULL OR time >= $2) AND ($3::bigint IS NULL OR time <= $3) LIMIT $4
             ) hits LIMIT $4",
            words, search.since, search.until, limit, self.scope(), search.session.as_deref().map(text), RECENT_SESSIONS
        );
        let hits = in_order.fetch_all(&mut *transaction).await?;
        if hits.len() as i64 == limit || search.session.is_some() {
            return Ok(hits);
        }
        let by_index = sqlx::query_as!(
            Hit,
            "SELECT session_id AS session, title, number FROM (
                SELECT session_key, number FROM messages
                WHERE words @@ $1::text::tsquery AND ($2::bigint IS NULL OR time >= $2) AND ($3::bigint IS NULL OR time <= $3)
                    AND ($5::text[] IS NULL OR session_key IN (SELECT session_key FROM projections WHERE within(repository_id, $5)))
                LIMIT $6
             ) hits, LATERAL (SELECT session_id, title, active_at FROM projections WHERE session_key = hits.session_key OFFSET 0) p
             ORDER BY active_at DESC, number DESC LIMIT $4",
            words, search.since, search.until, limit, self.scope(), MAX_INDEXED_HITS
        );
        Ok(by_index.fetch_all(&mut *transaction).await?)
    }

    /// Those about which people have said anything.
    pub async fn corrected_repositories(&self) -> Result<Vec<RepositoryId>> {
        let query = sqlx::query_scalar!(
            "SELECT DISTINCT repository_id FROM corrections WHERE within(repository_id, $1)",
            self.scope()
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(RepositoryId::from).collect())
    }

    /// For each of the commits, the sessions whose logs show its hash as one that they made.
    pub async fn committers(&self, commits: &[&str]) -> Result<Vec<(String, SessionId)>> {
        let query = sqlx::query!(
            r#"SELECT commit AS "commit!", session_id FROM unnest($1::text[], $2::text[]) AS wanted (commit, hash)
            JOIN projections ON words @@ hash::tsquery WHERE within(repository_id, $3)"#,
            commits as _,
            &column(commits, |commit| TextQuery::for_commit(commit).for_postgres()) as _,
            self.scope()
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(|row| (row.commit, row.session_id.into())).collect())
    }

    /// By the words of their title, id, repository, branch, commits and format; latest first.
    pub async fn search_sessions(&self, search: &Search, version: i32, limit: i64) -> Result<Vec<SessionSummary>> {
        let words = TextQuery::new(&search.text).for_postgres();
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
