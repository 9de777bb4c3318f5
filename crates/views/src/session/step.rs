//! The details of one step: why, what it changed or saw, and the call itself.

use super::view::SessionView;
use crate::blocks::*;
use rustc_hash::FxHashSet;
use serde_json::json;
use sightline_model::page::{Block, Input};
use sightline_model::text::{file_name, shorten};
use sightline_model::*;
use sightline_query::Result;

const MAX_DIFFS: usize = 20;

pub(super) fn reasoning(why: &Why) -> [Block; 2] {
    [said(&why.text), aside(format!("From {}", why.source.explain()))]
}

impl SessionView<'_> {
    pub fn changes(&self, changes: &[StepChange]) -> Vec<Block> {
        let change = |StepChange { target, change, extent, diff: text }: &StepChange| {
            let extent = (*extent == Extent::Signature && *change == ChangeKind::Modify).then(|| muted("· signature"));
            let parts =
                [label(change.past_tense()), code(&target.name).href(self.to_entity(target.id)).title(&target.path)];
            [Block::Line("changed".into(), parts.into_iter().chain(extent).collect()), diff(text.as_deref())]
        };
        let rest = changes
            .iter()
            .skip(MAX_DIFFS)
            .map(|it| vec![code(&it.target.name).href(self.to_entity(it.target.id)), muted(it.change.past_tense())]);
        changes.iter().take(MAX_DIFFS).flat_map(change).chain(rows(rest, 100)).collect()
    }

    pub fn step_details(&self, step: &Step, detail: &StepDetail) -> Result<Vec<Block>> {
        let is_edit = !detail.changes.is_empty();
        let facts = [
            Some(format!("Step {} · {}", step.number, detail.tool)),
            matches!(step.kind, ActionKind::Fix | ActionKind::Refactor).then(|| {
                format!(
                    "a {}{}",
                    step.kind.as_str().to_lowercase(),
                    detail.evidence.as_ref().map(|it| format!(", as {it}")).unwrap_or_default()
                )
            }),
            [None, Some("failed"), Some("no result")][step.outcome as usize].map(str::to_owned),
            step.parent.map(|parent| format!("by the subagent of step {parent}")),
        ];
        let facts = muted(facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
            .time(self.projection.steps()[step.number as usize - 1].time);
        let shown = detail
            .targets
            .iter()
            .filter(|_| !is_edit)
            .map(|it| vec![code(&it.name).href(self.to_entity(it.id)), muted(file_name(&it.path))]);
        let mut listed = FxHashSet::default();
        let mentions: Vec<&Mention> = detail.mentions.iter().filter(|it| listed.insert(it.target.id)).collect();
        let named = mentions.iter().map(|it| match it.confidence >= CONFIDENT {
            true => vec![code(&it.target.name).href(self.to_entity(it.target.id)), muted(file_name(&it.target.path))],
            false => vec![code(&it.spelling).class("guess").href(self.to_entity(it.target.id)), muted("doubtful")],
        });
        let turn = self.projection.report().turns.iter().find(|turn| turn.number == step.turn);
        let chain = if is_edit {
            self.chain(
                &detail.targets.iter().filter_map(|it| self.entity(it.id)).take(5).collect::<Vec<_>>(),
                step.number,
            )?
        } else {
            Vec::new()
        };
        let notes = self
            .said()
            .iter()
            .filter(|(said, _)| matches!(said.entry, Entry::StepNote { step: id, .. } if id == step.id));
        let form = self.correct(
            json!({"kind": "step_note", "step": step.id}),
            vec![field("text", "Note on this step", "", Input::Area)],
            "Add the note",
        );
        let blocks = [
            Some(heading(2, &step.sentence)),
            Some(line(facts)),
            section("Why", detail.why.iter().flat_map(reasoning)),
            section("Change", self.changes(&detail.changes)),
            fold("What led here", true, chain),
            section(format!("Shown · {}", detail.targets.len()), rows(shown, 12)),
            section("It also weighed", detail.alternatives.iter().filter(|_| !is_edit).map(|it| said(it))),
            section("Said next", detail.conclusion.as_deref().map(said)),
            fold(format!("Named in its words · {}", mentions.len()), false, rows(named, 30)),
            fold("Input", !is_edit, plain(&detail.input)),
            fold("Output", !is_edit, plain(&detail.output)),
            fold("Prompt", false, turn.and_then(|turn| plain(&shorten(&turn.prompt, 1500)))),
            section("Notes", notes.map(|said| self.entry(said))),
            // A block of its own, so that a draft outlives someone else's note.
            fold("Add a note", false, form),
        ];
        Ok(blocks.into_iter().flatten().collect())
    }
}
