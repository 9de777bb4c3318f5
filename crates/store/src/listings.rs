//! The inbox's questions: which sessions pass a filter, and how many there are of each sort.

use crate::columns::{column, from_json, text, variant};
use crate::{Error, Result, Store};
use sightline_model::*;

#[derive(Clone, Copy)]
pub struct ListingQuery<'a> {
    /// Of the analysis.
    pub version: i32,
    pub active_minutes: i32,
    pub filter: &'a ListingFilter,
    /// With any, just these.
    pub among: Option<&'a [SessionId]>,
    pub order: ListingOrder,
    pub skip: u32,
    pub limit: u32,
}

pub struct Listing {
    /// Until the session has been analysed, this has what its records suggest, and no counts.
    pub summary: SessionSummary,
    pub activity: LatestActivity,
    pub repository: RepositoryId,
    pub person: String,
    pub is_running: bool,
    pub has_undone_work: bool,
    pub rules: Vec<FindingRule>,
    pub progress: Progress,
    pub reviewed: Option<ReviewedMark>,
}

/// So many sessions are alike in all of this.
pub struct Tally {
    pub sessions: u32,
    /// Of those, how many were active in the last seven days, and what those cost.
    pub recent_sessions: u32,
    pub recent_dollars: f64,
    pub trays: Vec<Tray>,
    /// They have not been analysed yet.
    pub is_waiting: bool,
    pub repository: RepositoryId,
    pub repository_name: String,
    pub agent: String,
    pub person: String,
    pub rules: Vec<FindingRule>,
}

fn rules(words: Option<Vec<String>>) -> Result<Vec<FindingRule>> {
    words.iter().flatten().map(|word| variant(word)).collect()
}

fn verdict(rank: i16) -> Result<Verdict> {
    Verdict::ALL.get(rank as usize).copied().ok_or_else(|| Error::damaged(format!("{rank} is no verdict")))
}

impl Store {
    pub async fn listings(&self, query: ListingQuery<'_>) -> Result<Vec<Listing>> {
        let filter = query.filter;
        let among = query.among.map(|sessions| column(sessions, |session| text(session)));
        let rows = sqlx::query!(
            r#"SELECT l.id AS "id!", l.repository_id, l.sender AS "sender!", is_running AS "is_running!", is_reviewed AS "is_reviewed!",
                l.has_undone_work, l.rules, l.verdict, s.title, p.summary AS "summary?", p.activity AS "activity?", p.last_edit,
                (extract(epoch FROM l.active_at) * 1000)::bigint AS latest,
                r.author AS "author?", (extract(epoch FROM r.created_at) * 1000)::bigint AS reviewed_at
            FROM (
                SELECT *, CASE $16 WHEN 'worst' THEN verdict WHEN 'costliest' THEN cost END AS rank FROM listings($1, $2, $3)
                WHERE CASE $4 WHEN 'needs-a-look' THEN NOT (is_reviewed OR changed_nothing) WHEN 'running' THEN is_running
                        WHEN 'reviewed' THEN is_reviewed WHEN 'changed-nothing' THEN changed_nothing ELSE true END
                    AND ($5::text IS NULL OR repository_id IN (SELECT id FROM repositories WHERE $5 IN (id, name)))
                    AND ($6::text IS NULL OR format = $6) AND ($7::text IS NULL OR sender = $7) AND ($8::text IS NULL OR $8 = ANY(rules))
                    AND ($9::text IS NULL OR branch = $9) AND ($10::text IS NULL OR $10 = ANY(models))
                    AND ($11::smallint IS NULL OR verdict = $11 AND NOT changed_nothing) AND (NOT $12 OR has_undone_work)
                    AND ($13::bigint IS NULL OR started_at >= to_timestamp($13 / 1000.0))
                    AND ($14::bigint IS NULL OR started_at <= to_timestamp($14 / 1000.0)) AND ($15::text[] IS NULL OR id = ANY($15))
                ORDER BY rank DESC NULLS LAST, active_at DESC, id OFFSET $17 LIMIT $18
            ) l JOIN sessions s ON s.id = l.id
            LEFT JOIN projections p ON p.session_id = l.id AND p.version = $1 LEFT JOIN reviewed_sessions r ON r.session_id = l.id
            ORDER BY rank DESC NULLS LAST, l.active_at DESC, l.id"#,
            query.version,
            self.scope(),
            query.active_minutes,
            filter.tray.as_str(),
            filter.repository.as_deref().map(text),
            filter.agent.as_deref().map(text),
            filter.person.as_deref().map(text),
            filter.finding.map(FindingRule::as_str),
            filter.branch.as_deref().map(text),
            filter.model.as_deref().map(text),
            filter.verdict.map(|verdict| verdict as i16),
            filter.has_undone_work,
            filter.since,
            filter.until,
            among.as_deref(),
            query.order.as_str(),
            i64::from(query.skip),
            i64::from(query.limit)
        );
        let mut listings = Vec::new();
        for row in rows.fetch_all(&self.pool).await? {
            let summary = match row.summary {
                Some(summary) => from_json(&summary)?,
                None => SessionSummary::awaiting_analysis(row.id.into(), row.title, row.latest),
            };
            let mark = |(author, time)| ReviewedMark { author, time, has_lapsed: !row.is_reviewed };
            listings.push(Listing {
                progress: Progress {
                    session: summary.id.clone(),
                    last_edit: row.last_edit.as_deref().map(variant).transpose()?,
                    verdict: verdict(row.verdict.unwrap_or(0))?,
                },
                summary,
                activity: row.activity.as_deref().map(from_json).transpose()?.unwrap_or_default(),
                repository: row.repository_id.unwrap_or_default().into(),
                person: row.sender,
                is_running: row.is_running,
                has_undone_work: row.has_undone_work.unwrap_or(false),
                rules: rules(row.rules)?,
                reviewed: row.author.zip(row.reviewed_at).map(mark),
            });
        }
        Ok(listings)
    }

    /// Of the sessions that pass the filter, leaving aside the parts of it that a `Tally` has.
    pub async fn tallies(&self, query: ListingQuery<'_>) -> Result<Vec<Tally>> {
        let filter = query.filter;
        let rows = sqlx::query!(
            r#"SELECT t.*, r.name AS "name?" FROM (
                SELECT repository_id, format, sender, rules, is_running, is_reviewed, changed_nothing, count(*) AS sessions,
                    count(*) FILTER (WHERE active_at > now() - interval '7 days') AS recent_sessions,
                    sum(cost) FILTER (WHERE active_at > now() - interval '7 days') AS recent_dollars
                FROM listings($1, $2, $3)
                WHERE ($4::text IS NULL OR branch = $4) AND ($5::text IS NULL OR $5 = ANY(models))
                    AND ($6::smallint IS NULL OR verdict = $6 AND NOT changed_nothing) AND (NOT $7 OR has_undone_work)
                    AND ($8::bigint IS NULL OR started_at >= to_timestamp($8 / 1000.0))
                    AND ($9::bigint IS NULL OR started_at <= to_timestamp($9 / 1000.0))
                GROUP BY 1, 2, 3, 4, 5, 6, 7
            ) t LEFT JOIN repositories r ON r.id = repository_id"#,
            query.version,
            self.scope(),
            query.active_minutes,
            filter.branch.as_deref().map(text),
            filter.model.as_deref().map(text),
            filter.verdict.map(|verdict| verdict as i16),
            filter.has_undone_work,
            filter.since,
            filter.until
        );
        let mut tallies = Vec::new();
        for row in rows.fetch_all(&self.pool).await? {
            let is_reviewed = row.is_reviewed == Some(true);
            let changed_nothing = row.changed_nothing == Some(true);
            let holds = |tray: &Tray| match tray {
                Tray::NeedsALook => !is_reviewed && !changed_nothing,
                Tray::Running => row.is_running == Some(true),
                Tray::Reviewed => is_reviewed,
                Tray::ChangedNothing => changed_nothing,
                Tray::All => true,
            };
            tallies.push(Tally {
                sessions: row.sessions.unwrap_or(0) as u32,
                recent_sessions: row.recent_sessions.unwrap_or(0) as u32,
                recent_dollars: row.recent_dollars.unwrap_or(0.0),
                trays: Tray::ALL.into_iter().filter(holds).collect(),
                repository: row.repository_id.unwrap_or_default().into(),
                repository_name: row.name.unwrap_or_default(),
                is_waiting: row.format.is_none(),
                agent: row.format.unwrap_or_default(),
                person: row.sender.unwrap_or_default(),
                rules: rules(row.rules)?,
            });
        }
        Ok(tallies)
    }
}
