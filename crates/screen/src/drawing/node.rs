//! How one entity is drawn.

use crate::{Entity, PlacedCorrection, View};
use sightline_layout as layout;
use sightline_model::drawing::DrawnNode;
use sightline_model::text::shorten;
use sightline_model::*;

const MAX_LETTERS: usize = 30;

/// The class of a caller, or a call, that a finding names.
pub(super) fn alarm_class(rule: Option<FindingRule>) -> &'static str {
    match rule.map(FindingRule::level) {
        Some(Verdict::Red) => "missed",
        Some(_) => "unchecked",
        None => "",
    }
}

/// The end of a long name says more than its start.
fn fitted(name: &str) -> String {
    match name.chars().count() <= MAX_LETTERS {
        true => name.into(),
        false => shorten(name.rsplit('.').next().unwrap_or(name), MAX_LETTERS - 1),
    }
}

impl<'a> View<'a> {
    pub fn drawn(&self, entity: Entity<'a>) -> DrawnNode {
        let level = self.finding_about(entity.id).map(FindingRule::level);
        let step = self.selection.step;
        let latest_edge = || self.layer().edges_into(entity.id, self.step).next_back();
        let is_touched = step.is_some() && latest_edge().is_some_and(|edge| edge.step == step);
        let is_added = self
            .change_of(entity.id)
            .is_some_and(|it| it.change == ChangeKind::Add && (step.is_none() || it.steps.first() == step.as_ref()));
        let is_note = |PlacedCorrection { correction, about }: &PlacedCorrection<'_>| {
            correction.entry.text().is_some() && correction.entry.edge().is_none() && about.contains(&entity.id)
        };
        // Each is whether it holds, its class, and its mark before the name.
        let traits = [
            (true, entity.attention().as_str(), ""),
            (level == Some(Verdict::Red), "missed", "! "),
            (level == Some(Verdict::Amber), "unchecked", "◆ "),
            (entity.is_deleted(), "deleted", "× "),
            (is_added, "added", "+ "),
            (entity.kind == SymbolKind::Doubtful && entity.confidence < CONFIDENT, "doubtful", "? "),
            (entity.confidence < CONFIDENT, "partial", ""),
            (entity.kind == SymbolKind::External, "external", ""),
            (self.selection.focus == Some(entity.id), "focus", ""),
            (self.selection.settings.pinned.contains(&entity.id), "pinned", "◉ "),
            (self.corrections_in_force().iter().any(is_note), "noted", "✎ "),
            (is_touched, "touched", ""),
        ];
        let holding = traits.iter().filter(|(holds, ..)| *holds);
        let classes: Vec<&str> = holding.clone().map(|&(_, class, _)| class).collect();
        let marks: String = holding.map(|&(.., mark)| mark).collect();
        let standing = match level {
            _ if entity.is_deleted() => "deleted",
            Some(Verdict::Red) => "broken",
            Some(_) => "affected, and not checked",
            None => entity.attention().as_str(),
        };
        DrawnNode {
            title: format!("{} · {standing}\n{}", entity.name, entity.named().place()),
            href: self.selection.on_symbol(entity.id).href(),
            ..layout::node(entity.id, marks + &fitted(entity.short_name()), &classes)
        }
    }
}
