//! The chain that led to a change, and a symbol's history beyond this session.

use super::view::{Entity, SessionView};
use crate::Address;
use crate::blocks::*;
use sightline_model::page::{Block, Label};
use sightline_model::text::one_line;
use sightline_model::*;
use sightline_query::Result;
use std::collections::BTreeSet;

/// Of the steps that bear on a change, the latest so many are listed.
const MAX_LINKS: usize = 8;
const MAX_NEIGHBOURS: usize = 200;

impl<'a> SessionView<'a> {
    /// The prompt; the steps that touched these entities or their neighbours; failed tests; and what the agent made of it.
    pub fn chain(&self, entities: &[Entity<'a>], edit: u32) -> Result<Vec<Block>> {
        let Some(turn) = self
            .projection
            .step(edit)
            .map(|it| &it.row)
            .and_then(|step| self.projection.report().turns.iter().find(|turn| turn.number == step.turn))
        else {
            return Ok(Vec::new());
        };
        let touching =
            |id: NodeId| self.projection.layer().steps_touching(id, edit).into_iter().filter(|&step| step < edit);
        let own: BTreeSet<u32> = entities.iter().flat_map(|it| touching(it.id)).collect();
        let calls = entities.iter().flat_map(|it| {
            [Side::Callers, Side::Callees].into_iter().flat_map(|side| self.projection.layer().edge_spans(it.id, side))
        });
        let neighbours = calls
            .filter(|row| row.item.kind == EdgeKind::Calls)
            .take(MAX_NEIGHBOURS)
            .flat_map(|row| [row.item.from, row.item.to]);
        let near: BTreeSet<u32> = neighbours
            .flat_map(touching)
            .filter(|&step| {
                step >= turn.first_step
                    && self.projection.step(step).map(|it| &it.row).is_some_and(|it| !it.kind.is_edit())
            })
            .collect();
        let failures = (turn.first_step..edit).rev().filter(|&step| {
            self.projection
                .step(step)
                .map(|it| &it.row)
                .is_some_and(|it| it.outcome == Outcome::Failed && it.runs_tests())
        });
        let links: BTreeSet<u32> = failures
            .take(2)
            .chain(own.iter().rev().take(4).copied())
            .chain(near.into_iter().rev())
            .take(MAX_LINKS)
            .collect();
        // What it weighed may have been said at any step shortly before.
        let recent = (edit.saturating_sub(5).max(turn.first_step)..=edit).chain(links.iter().copied());

        let mut chain = Vec::from_iter((!turn.prompt.is_empty()).then(|| {
            vec![label("You asked"), muted(format!("turn {}", turn.number)), muted(one_line(&turn.prompt, 240))]
        }));
        for (step, detail) in self.details(&recent.collect::<Vec<_>>())? {
            let thoughts = |verb: &'static str, texts: &[String]| {
                texts
                    .iter()
                    .take(2)
                    .map(|text| muted(format!("{verb}: {}", crate::markdown::as_label(text))))
                    .collect::<Vec<Label>>()
            };
            let intended = if step.number == edit { thoughts("Meant to", &detail.intentions) } else { Vec::new() };
            let said =
                [thoughts("Weighed", &detail.alternatives), intended, thoughts("Concluded", &detail.findings)].concat();
            if links.contains(&step.number) || step.number == edit || !detail.alternatives.is_empty() {
                chain.push([self.step_row(&step), said].concat());
            }
        }
        Ok(vec![
            Block::Rows("chain".into(), chain),
            buttons([button("Path taken", self.to_step(edit).with("mode", "path"), false)]),
        ])
    }

    pub fn history(&self, entity: Entity<'a>) -> Result<Vec<Block>> {
        let names = sightline_model::lineage(entity.target(), &self.remarks.renames);
        let ids: Vec<NodeId> = names.iter().map(|it| it.id).collect();
        let steps: BTreeSet<u32> = ids
            .iter()
            .flat_map(|&id| self.projection.layer().steps_touching(id, self.projection.last_step()))
            .collect();
        let here = steps
            .into_iter()
            .rev()
            .filter_map(|step| Some(self.step_row(self.projection.step(step).map(|it| &it.row)?)));
        let touches = self.reader.wait(self.reader.touches(&ids))?;
        let elsewhere =
            touches.into_iter().filter(|(session, _)| session.id != *self.projection.id()).map(|(session, touch)| {
                let link = Address::of_session(&session.id).with("step", touch.step).with("focus", touch.symbol.id);
                vec![label(session.title).href(link), muted(touch.attention.as_str()).time(session.ended)]
            });
        let commits = match self.address.get("commits") {
            "" if self.code.is_some() && !self.reader.access().is_team => {
                Some(buttons([button("Show its commits", self.address.with("commits", 1), false)]))
            }
            "" => None,
            _ => section(
                "Commits",
                [self.commits(&names)?.unwrap_or_else(|| aside("None: it is new, or the checkout is gone."))],
            ),
        };
        Ok([rows(here, 12), section("In other sessions", rows(elsewhere, 12)), commits].into_iter().flatten().collect())
    }

    /// Asked of git when it is wanted, since following lines through history can take seconds.
    fn commits(&self, names: &[Target]) -> Result<Option<Block>> {
        let (report, row) =
            (&self.projection.report(), self.reader.wait(self.reader.sessions.row(self.projection.id()))?);
        let first_edit = report.assessment.changed.iter().filter_map(|it| it.steps.first().copied()).min();
        let base = self.reader.base_code(self.projection, first_edit.unwrap_or(self.step))?;
        let history = || {
            let symbol = names.iter().find_map(|it| base.as_ref()?.in_file(&it.path, it.id))?;
            let checkout = self.reader.checkout_of(row.checkout.as_deref(), report)?;
            Some(checkout.history_of_lines(
                report.base.commit.as_deref().unwrap_or("HEAD"),
                symbol.path(),
                symbol.lines(),
            ))
        };
        let made = report
            .commits
            .iter()
            .rev()
            .filter(|it| it.assessment.changed.iter().any(|symbol| names.iter().any(|name| name.id == symbol.id)));
        let made = made.map(|it| {
            vec![
                label(one_line(&it.message, 80)).href(self.to_step(it.step)),
                muted(format!("`{:.7}` this session", it.commit.as_deref().unwrap_or("?"))),
            ]
        });
        let earlier = history().into_iter().flatten().map(|(id, time, author, subject)| {
            vec![label(subject).title(author), muted(format!("`{id:.7}`")).time(Some(time * 1000))]
        });
        Ok(rows(made.chain(earlier), 15))
    }
}
