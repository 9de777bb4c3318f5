//! Answers about sessions. Each sees every record that was acknowledged before it was asked.

use super::{Error, Result, Sessions};
use crate::scene::{self, Layer};
use serde::Serialize;
use sightline_model::*;
use sightline_store::Projected;
use sightline_trail::ANALYSIS_VERSION;
use std::sync::Arc;

/// One message of a session's live stream.
#[derive(Serialize)]
pub struct Progress {
    pub cursor: i64,
    summary: SessionSummary,
    /// Those that are new or changed since the cursor that was given.
    steps: Vec<Step>,
}

const MAX_HISTORY: usize = 40;

impl Sessions {
    pub async fn check_health(&self) -> Result<()> {
        Ok(self.store.ping().await?)
    }

    pub async fn list(&self) -> Result<Vec<SessionSummary>> {
        Ok(self.store.summaries(ANALYSIS_VERSION).await?)
    }

    async fn projected(self: &Arc<Self>, session: &str) -> Result<Projected> {
        self.refresh(session).await?;
        let projected = self.store.projected(session).await?;
        projected.summary.error.clone().map_or(Ok(projected), |message| Err(Error::Unanalysable(message)))
    }

    pub async fn report(self: &Arc<Self>, session: &str) -> Result<Report> {
        Ok(self.projected(session).await?.report)
    }

    pub async fn graph(self: &Arc<Self>, session: &str, step: Option<u32>) -> Result<Graph> {
        let Projected { summary, report, .. } = self.projected(session).await?;
        Ok(Graph { skipped: report.skipped, ..self.store.layer(session, checked_step(step, &summary)?).await? })
    }

    /// `None` if nothing has happened since the cursor.
    pub async fn progress(self: &Arc<Self>, session: &str, cursor: i64) -> Result<Option<Progress>> {
        self.refresh(session).await?;
        let Projected { revision, summary, .. } = self.store.projected(session).await?;
        Ok(if revision > cursor {
            Some(Progress { cursor: revision, summary, steps: self.store.steps(session, cursor).await? })
        } else {
            None
        })
    }

    pub async fn view(self: &Arc<Self>, session: &str) -> Result<SessionView> {
        let Projected { revision, summary, report } = self.projected(session).await?;
        let turn = |it: TurnReport| {
            let verdict = (!it.assessment.changed_files.is_empty()).then_some(it.assessment.verdict);
            TurnView { number: it.number, prompt: it.prompt, verdict }
        };
        Ok(SessionView {
            summary,
            cursor: revision,
            assessment: report.assessment,
            turns: report.turns.into_iter().map(turn).collect(),
            steps: self.store.steps(session, 0).await?,
            segments: report.segments,
            unattributed_files: report.unattributed_files,
            warnings: report.warnings,
        })
    }

    pub async fn scene(self: &Arc<Self>, session: &str, selection: Selection) -> Result<Scene> {
        let Projected { summary, report, .. } = self.projected(session).await?;
        let at = checked_step(selection.step, &summary)?;
        let graph = self.store.layer(session, at).await?;
        let layer = Layer::new(&graph, &report.assessment, at, at == summary.steps);
        let step = self.store.step_details(session, selection.step.as_slice()).await?.pop();
        let drawing = scene::draw(&layer, &selection, step.as_ref().map(|(_, detail)| detail));
        let symbol = match selection.focus.and_then(|id| layer.node(id)) {
            Some(node) => Some(self.symbol_view(session, &layer, node).await?),
            None => None,
        };
        Ok(Scene { selection, drawing, step, symbol })
    }

    async fn symbol_view(&self, session: &str, layer: &Layer<'_>, node: &Node) -> Result<SymbolView> {
        let touching = layer.steps_touching(node.id);
        let steps = self.store.step_details(session, &touching[touching.len().saturating_sub(MAX_HISTORY)..]).await?;
        let edit = |(step, detail): &(Step, StepDetail)| {
            let change = detail.changes.iter().find(|change| change.target.id == node.id)?;
            Some(SymbolEdit { step: step.number, why: detail.why.clone(), change: change.clone() })
        };
        let repository = self.row(session).await?.repository_id.unwrap_or_default();
        let text = match node.session.as_ref().and_then(|facts| facts.content.as_ref()) {
            Some(blob) => self.store.content(&repository, blob).await?,
            None => None,
        };
        Ok(SymbolView {
            node: node.clone(),
            change: layer.change_of(node.id).cloned(),
            edits: steps.iter().rev().filter_map(edit).collect(),
            callers: layer.callers(node.id),
            source: scene::source_lines(node, &text.unwrap_or_default()),
            history: steps.into_iter().map(|(step, _)| step).collect(),
        })
    }
}

fn checked_step(step: Option<u32>, summary: &SessionSummary) -> Result<u32> {
    match step {
        Some(step) if step > summary.steps => {
            Err(Error::NotFound(format!("there is no step {step}: the session has {}", summary.steps)))
        }
        _ => Ok(step.unwrap_or(summary.steps)),
    }
}
