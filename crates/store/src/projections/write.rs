//! Takes a delta into the store, writing the rows that it changes and no others.

use super::differences::{Differences, versions};
use super::steps::StepRow;
use super::{SegmentStart, edges, messages, nodes, steps, touches, writings};
use crate::columns::{column, pack_json, text};
use crate::words::{index_of, short_hash};
use crate::{Claim, News, Result, Store};
use sightline_model::{Delta, Edge, LatestActivity, Node, Progress, Projection, Rename, ReportChange};

/// A small report may gain this many bytes of patches before it is written whole again.
const LEAST_PATCH_ALLOWANCE: i32 = 16 << 10;

/// What a delta changes in the stored projection. Making this is the costly part, and needs no connection.
pub struct Writes {
    /// Whatever is stored of the session is of another analysis, and goes.
    starts_anew: bool,
    steps: Vec<StepRow>,
    messages: messages::Altered,
    writings: writings::Altered,
    nodes: Differences<Node>,
    edges: Differences<Edge>,
    touches: touches::Altered,
    report: ReportPart,
}

/// Compressed.
enum ReportPart {
    Patch(Vec<u8>),
    Whole(Vec<u8>),
}

impl Writes {
    /// Applies the delta to the projection, which is the stored one or else empty.
    pub fn applying(projection: &mut Projection, delta: Delta, claim: &Claim) -> Result<Self> {
        let starts_anew = projection.revision == 0;
        let kept = projection.steps_kept_by(&delta);
        let altered_nodes = |it: &Projection| versions(it.layer().nodes_altered_after(kept), |node| node.id);
        let altered_edges = |it: &Projection| versions(it.layer().edges_altered_after(kept), Edge::key);
        let nodes_before = altered_nodes(projection);
        let edges_before = altered_edges(projection);
        let touches_before = touches::Before::of(projection, &delta);
        let steps = delta.steps.iter().map(|step| StepRow::of(step)).collect::<Result<_>>()?;
        let messages = messages::Altered::by(&delta.messages, projection)?;
        let writings = writings::Altered::by(&delta, projection)?;
        let patch = match &delta.report {
            ReportChange::Whole(_) => None,
            change => Some(pack_json(change)?),
        };
        projection.apply(delta);
        // Patches are kept until they outweigh the report, so that neither writing nor reading grows out of proportion.
        let report = match patch.filter(|patch| !starts_anew && patch.len() as i32 <= claim.patch_allowance) {
            Some(patch) => ReportPart::Patch(patch),
            None => ReportPart::Whole(pack_json(projection.report())?),
        };
        Ok(Self {
            starts_anew,
            steps,
            messages,
            writings,
            nodes: Differences::between(nodes_before, altered_nodes(projection), kept),
            edges: Differences::between(edges_before, altered_edges(projection), kept),
            touches: touches_before.compared_with(projection),
            report,
        })
    }
}

impl Claim {
    async fn write_head(&mut self, version: i32, projection: &Projection, renames: &[Rename]) -> Result<()> {
        let summary = &projection.summary;
        let repository_name = summary.repository.as_deref().unwrap_or_default();
        let commits = projection.report().commits.iter().filter_map(|it| it.commit.as_deref());
        let names = [&*summary.title, &summary.id, &summary.format, repository_name];
        let words: Vec<&str> =
            names.into_iter().chain(summary.branch.as_deref()).chain(commits.map(short_hash)).collect();
        let progress = Progress::of(projection);
        let mut rules = column(&projection.report().assessment.reasons, |finding| finding.rule.as_str());
        rules.dedup();
        sqlx::query!(
            "WITH dropped AS (DELETE FROM steps WHERE session_key = $2 AND number > $12),
             forgotten AS (DELETE FROM renames WHERE session_id = $1 AND ($13::text IS NULL OR repository_id <> $3)),
             renamed AS (
                INSERT INTO renames SELECT $1, $3, $13 WHERE $13 IS NOT NULL
                ON CONFLICT (session_id, repository_id) DO UPDATE SET body = $13 WHERE renames.body <> $13
             )
             INSERT INTO projections (session_id, session_key, repository_id, revision, version, active_at, title, words, summary, activity, segments,
                started_at, cost, verdict, changed_nothing, has_undone_work, format, branch, last_edit, rules, models)
             VALUES ($1, $2, $3, $4, $5, coalesce(to_timestamp($6::bigint / 1000.0), (SELECT changed_at FROM sessions WHERE id = $1)),
                $7, $8::text::tsvector, $9, $10, $11, to_timestamp($14::bigint / 1000.0), $15, $16, $17, $18, $19, $20, $21, $22, $23)
             ON CONFLICT (session_id) DO UPDATE SET repository_id = $3, revision = $4, version = $5, active_at = excluded.active_at,
                title = $7, words = excluded.words, summary = $9, activity = $10, segments = $11, started_at = excluded.started_at, cost = $15,
                verdict = $16, changed_nothing = $17, has_undone_work = $18, format = $19, branch = $20, last_edit = $21, rules = $22, models = $23",
            summary.id.as_str(),
            self.session_key,
            projection.repository.as_str(),
            projection.revision,
            version,
            summary.ended.map(|ended| ended.max(0)),
            text(&summary.title),
            index_of(&words),
            serde_json::to_string(summary)?,
            serde_json::to_string(&LatestActivity::of(projection))?,
            serde_json::to_string(&SegmentStart::all_of(projection.report()))?,
            projection.last_step().cast_signed(),
            (!renames.is_empty()).then(|| serde_json::to_string(renames)).transpose()?,
            summary.started.map(|started| started.max(0)),
            summary.spending.usage.cost_usd,
            progress.verdict as i16,
            summary.error.is_none() && summary.counts.is_some_and(|counts| counts.changed_nothing()),
            !projection.report().undone.is_empty(),
            text(&summary.format),
            summary.branch.as_deref().map(text),
            progress.last_edit.map(|step| step.to_string()),
            &rules as _,
            &column(&summary.spending.usage_by_model, |it| text(&it.model))
        )
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }

    async fn write_report(&mut self, revision: i64, part: &ReportPart) -> Result<()> {
        let (body, allowance) = match part {
            ReportPart::Patch(body) => (body, self.patch_allowance - body.len() as i32),
            ReportPart::Whole(body) => {
                let query = sqlx::query!("DELETE FROM report_parts WHERE session_key = $1", self.session_key);
                query.execute(&mut *self.transaction).await?;
                (body, LEAST_PATCH_ALLOWANCE.max(body.len() as i32))
            }
        };
        sqlx::query!(
            "WITH done AS (UPDATE analyses SET attempts = 0, patch_allowance = $4 WHERE key = $1)
             INSERT INTO report_parts VALUES ($1, $2, $3)",
            self.session_key,
            revision,
            body,
            allowance
        )
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }
}

impl Store {
    /// Takes the projection as the delta has left it, and the version of the analysis that made it.
    pub async fn write(
        &self,
        mut claim: Claim,
        version: i32,
        projection: &Projection,
        renames: &[Rename],
        writes: &Writes,
    ) -> Result<()> {
        let key = claim.session_key;
        if writes.starts_anew {
            sqlx::query!("SELECT FROM forget_projection($1)", key).execute(&mut *claim.transaction).await?;
        }
        claim.write_head(version, projection, renames).await?;
        claim.write_report(projection.revision, &writes.report).await?;
        let mut transaction = claim.transaction;
        steps::write(&mut transaction, key, projection.revision, &writes.steps).await?;
        messages::write(&mut transaction, key, &writes.messages).await?;
        writings::write(&mut transaction, key, &writes.writings).await?;
        nodes::write(&mut transaction, key, &writes.nodes).await?;
        edges::write(&mut transaction, key, &writes.edges).await?;
        touches::write(&mut transaction, key, &projection.repository, &writes.touches).await?;
        self.announce_in(&mut *transaction, &News::Analysed(projection.id().clone())).await?;
        Ok(transaction.commit().await?)
    }
}
