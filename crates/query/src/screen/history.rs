//! A symbol's history: in this session, in others, and in git.

use super::Panels;
use crate::Result;
use sightline_model::text::one_line;
use sightline_model::{NodeId, Target};
use sightline_screen::Entity;
use sightline_screen::panels::{Commits, History, SymbolCommit, TouchElsewhere};
use std::collections::BTreeSet;

const MAX_STEPS: usize = 1000;

impl<'a> Panels<'a, '_> {
    pub(super) fn history(&self, entity: Entity<'a>) -> Result<History> {
        let view = self.view;
        let projection = view.projection;
        let names = self.names_of(entity);
        let ids: Vec<NodeId> = names.iter().map(|it| it.id).collect();
        let steps: BTreeSet<u32> =
            ids.iter().flat_map(|&id| view.layer().steps_touching(id, projection.last_step())).collect();
        let touches = self.reader.wait(self.reader.touches(&ids))?;
        let elsewhere = touches.into_iter().filter(|(session, _)| session.id != *projection.id());
        Ok(History {
            steps: steps.into_iter().rev().take(MAX_STEPS).filter_map(|step| view.named_step(step)).collect(),
            elsewhere: elsewhere
                .map(|(it, touch)| TouchElsewhere { session: it.id, title: it.title, ended: it.ended, touch })
                .collect(),
            commits: match view.selection.lists_commits {
                true => Commits::Listed(self.commits(&names)?),
                false if self.code.is_some() && !self.reader.access().is_team => Commits::NotAsked,
                false => Commits::Unavailable,
            },
        })
    }

    /// Asked of git when it is wanted, since following lines through history can take seconds.
    fn commits(&self, names: &[Target]) -> Result<Vec<SymbolCommit>> {
        let projection = self.view.projection;
        let report = projection.report();
        let made = report.commits.iter().rev().filter(|commit| {
            commit.assessment.changed.iter().any(|symbol| names.iter().any(|name| name.id == symbol.id))
        });
        let made = made.map(|it| SymbolCommit::OfSession {
            id: it.commit.clone(),
            message: one_line(&it.message, 80),
            step: it.step,
        });
        let first_edit = report.assessment.changed.iter().filter_map(|it| it.steps.first().copied()).min();
        let base = self.reader.base_code(projection, first_edit.unwrap_or(self.view.step))?;
        let symbol = names.iter().find_map(|it| base.as_ref()?.in_file(&it.path, it.id));
        let row = self.reader.wait(self.reader.sessions.row(projection.id()))?;
        let checkout = self.reader.checkout_of(row.checkout.as_deref(), report);
        let earlier = checkout.zip(symbol).into_iter().flat_map(|(checkout, symbol)| {
            checkout.history_of_lines(report.base.commit.as_deref().unwrap_or("HEAD"), symbol.path(), symbol.lines())
        });
        let earlier = earlier.map(|(id, seconds, author, subject)| SymbolCommit::Earlier {
            id,
            subject,
            author,
            time: seconds * 1000,
        });
        Ok(made.chain(earlier).collect())
    }
}
