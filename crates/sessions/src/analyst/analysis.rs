//! From a session's records to its analysis, going on from the last one where that is at hand.

use super::code_source::{CodeSource, KnownCheckout};
use super::{ACTIVE_MINUTES, Analyst, Transcripts};
use crate::{Error, Result, blocking};
use sightline_capture::Transcript;
use sightline_model::text::one_line;
use sightline_model::{Finding, FindingRule, Outcome, Verdict};
use sightline_model::{Person, Repository, RepositoryId, SessionSummary};
use sightline_store::{Claim, SessionRow};
use sightline_trail::{ANALYSIS_VERSION, Analysis, Context, Coverage, Running};
use std::sync::Arc;

const MAX_INSTANCE_WARNINGS: usize = 20;
const FEW_STEPS: usize = 10;

/// What an analysis leaves for the next one of its session.
#[derive(Default)]
pub(super) struct Ongoing {
    transcripts: Transcripts,
    checkout: Option<KnownCheckout>,
    running: Running,
}

impl Ongoing {
    pub fn bytes(&self) -> usize {
        self.transcripts.bytes() + self.running.bytes()
    }
}

pub(super) struct Analysed {
    pub analysis: Analysis,
    pub repository: RepositoryId,
    /// What the analysis itself does not tell of the session.
    pub summary: SessionSummary,
    /// Absent for a session that is taken to be over.
    pub ongoing: Option<Ongoing>,
}

pub(super) fn is_active(transcript: &Transcript) -> bool {
    let now = jiff::Timestamp::now();
    let mut times = transcript.items.iter().rev().filter_map(|item| item.time());
    times.any(|time| now.duration_since(time).as_mins() < ACTIVE_MINUTES.into())
}

impl Analyst {
    pub(super) async fn analyse(self: &Arc<Self>, claim: &mut Claim, row: &SessionRow) -> Result<Analysed> {
        // After an error it is not put back, and the next analysis starts from nothing.
        let kept = self.ongoing.take(&claim.session_key());
        let was_kept = kept.is_some();
        let Ongoing { mut transcripts, mut checkout, running } = kept.unwrap_or_default();
        let whole = transcripts.read_on(&self.store, row).await?;
        let transcript = Arc::new(whole.transcript);
        let CodeSource { id: repository_id, repository, kept_bases } =
            self.code_source(row, &transcript, &mut checkout).await?;
        if repository.is_none() && row.rev.is_some() {
            return Err(Error::Unanalysable(
                "--rev needs a repository, and the session's folder is not on this machine; add --repo".into(),
            ));
        }
        claim.share(&repository_id).await?;
        let warnings = [whole.warnings, self.keep_instances(row, &repository_id, &transcript).await?].concat();
        let (renames, coverage, corrections, repository_name) = tokio::try_join!(
            self.store.renames(&repository_id, Some(&row.id)),
            self.store.coverage::<Coverage>(&repository_id),
            self.store.corrections(&repository_id),
            self.store.repository_name(&repository_id)
        )?;
        let summary = SessionSummary {
            id: row.id.clone(),
            review: row.review,
            person: whole.sender.filter(|name| name != Person::OWNER),
            repository: Some(repository_name).filter(|name| !name.is_empty()),
            ..SessionSummary::default()
        };
        let goes_on = was_kept || is_active(&transcript) || self.has_grown_a_little(row, &transcript).await?;
        let mut ongoing = goes_on.then_some(Ongoing { transcripts, checkout, running });
        let cache = self.bases_of(&repository_id, renames);
        let cache = if goes_on { cache } else { cache.remembering_no_graph() };
        let session_id = row.id.clone();
        let rev = row.rev.clone();
        let (mut analysis, ongoing) = blocking(move || {
            let context = Context {
                session_id: &session_id,
                repository_id: cache.repository(),
                repository: repository.as_deref().map(|it| it as &dyn Repository),
                rev: rev.as_deref(),
                cache: &cache,
                corrections: &corrections,
                coverage: &coverage.unwrap_or_default(),
                kept_bases: &kept_bases,
                prices: crate::prices()?,
            };
            let analysis = match &mut ongoing {
                Some(ongoing) => ongoing.running.analyse(&transcript, &context),
                None => sightline_trail::analyse(&transcript, &context),
            };
            cache.finish()?;
            Ok((analysis.map_err(|error| Error::Unanalysable(error.to_string()))?, ongoing))
        })
        .await?;
        analysis.report.warnings.splice(0..0, warnings);
        if row.review.is_some() {
            judge_as_review(&mut analysis);
        }
        Ok(Analysed { analysis, repository: repository_id, summary, ongoing })
    }

    /// Such a session is likely to be running, whatever its clock says. A long log that is over comes in large parts.
    async fn has_grown_a_little(&self, row: &SessionRow, transcript: &Transcript) -> Result<bool> {
        if row.projected.is_none() || row.version != Some(ANALYSIS_VERSION) {
            return Ok(false);
        }
        let analysed_steps = self.store.head(&row.id).await?.summary.steps as usize;
        Ok(transcript.calls().count() <= analysed_steps + FEW_STEPS)
    }

    /// Returns why any of those in the session's events were left out.
    async fn keep_instances(
        &self,
        row: &SessionRow,
        repository: &RepositoryId,
        transcript: &Transcript,
    ) -> Result<Vec<String>> {
        if transcript.instances.is_empty() {
            return Ok(Vec::new());
        }
        let types = self.store.types().await?;
        let mut valid = Vec::new();
        let mut warnings = Vec::new();
        for instance in &transcript.instances {
            match instance.check(&types) {
                Ok(()) => valid.push(instance.clone()),
                Err(fault) => warnings.push(format!("an instance was left out: {fault}")),
            }
        }
        self.store.put_instances(repository, Some(&row.id), &valid).await?;
        warnings.truncate(MAX_INSTANCE_WARNINGS);
        Ok(warnings)
    }
}

/// A review's trace changes no code, which must not make a run that failed look sound.
fn judge_as_review(analysis: &mut Analysis) {
    let Some(failed) = analysis.steps.iter().find(|step| step.row.outcome == Outcome::Failed) else { return };
    let assessment = &mut analysis.report.assessment;
    assessment.verdict = assessment.verdict.max(Verdict::Amber);
    assessment.reasons.push(Finding {
        rule: FindingRule::Unchecked,
        level: Verdict::Amber,
        message: format!("The review is incomplete: {}", one_line(&failed.detail.output, 300)),
        advice: "Run it again.".into(),
        step: Some(failed.row.number),
        ..Finding::default()
    });
}
