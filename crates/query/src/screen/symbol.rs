//! The panel of one symbol.

use super::Panels;
use super::excerpt::excerpt;
use crate::Result;
use sightline_model::*;
use sightline_screen::Entity;
use sightline_screen::panels::*;

const MAX_EDITS: usize = 50;

/// Some lines of a text, and the number of the first.
fn stretch(source: Option<&(String, (u32, u32))>) -> (Vec<&str>, usize) {
    let Some((text, (first, last))) = source else { return (Vec::new(), 1) };
    (text.lines().take(*last as usize).skip(first.saturating_sub(1) as usize).collect(), *first as usize)
}

impl<'a> Panels<'a, '_> {
    pub(super) fn symbol_details(&self, entity: Entity<'a>) -> Result<Details> {
        let view = self.view;
        let heading = SymbolHeading {
            symbol: entity.named(),
            kind: entity.kind,
            attention: entity.attention(),
            is_deleted: entity.is_deleted(),
            is_stale: entity.facts.is_some_and(|facts| facts.stale),
            shown_to_subagent: entity.facts.is_some_and(|facts| facts.shown_to_subagent),
            renamed_from: view.change_of(entity.id).and_then(|it| it.renamed_from.clone()),
        };
        if entity.kind == SymbolKind::Doubtful {
            return Ok(Details::DoubtfulName(Box::new(DoubtPanel { heading, doubt: view.doubt(entity) })));
        }
        let edits = self.edits(entity);
        let callees = view.neighbours(entity, Side::Callees).into_iter();
        Ok(Details::Symbol(Box::new(SymbolPanel {
            heading,
            notes: view.remarks(|it| it.correction.entry.edge().is_none() && it.about.contains(&entity.id)),
            net_diff: if let [first, _, ..] = &edits[..] { self.net_diff(entity, first.step)? } else { None },
            chain: edits.last().and_then(|latest| view.chain(&[entity], latest.step)),
            edits,
            callers: self.callers(entity),
            callees: callees.map(|it| CallSite { symbol: it.other.named(), line: it.line }).collect(),
            related: self.related(entity),
            source: self.source(entity),
            history: self.history(entity)?,
        })))
    }

    /// The latest so many, oldest first.
    fn edits(&self, entity: Entity<'a>) -> Vec<SymbolEdit> {
        let edit = |step: u32| {
            let detail = &self.view.projection.step(step)?.detail;
            let change = detail.changes.iter().find(|it| it.target.id == entity.id)?;
            Some(SymbolEdit {
                step,
                request: detail.request.clone(),
                reason: detail.reason.clone(),
                change: change.clone(),
            })
        };
        let touching = self.view.layer().steps_touching(entity.id, self.view.step).into_iter();
        let mut edits: Vec<SymbolEdit> = touching.rev().filter_map(edit).take(MAX_EDITS).collect();
        edits.reverse();
        edits
    }

    /// From the code that the first of its edits started with, to this step.
    fn net_diff(&self, entity: Entity<'a>, first_edit: u32) -> Result<Option<String>> {
        let Some(base) = self.reader.base_code(self.view.projection, first_edit)? else { return Ok(None) };
        let original = self.names_of(entity).iter().find_map(|it| base.in_file(&it.path, it.id));
        let before = original.and_then(|it| Some((base.text(it.path())?, it.lines())));
        let after = self.text(entity).zip(entity.lines).filter(|_| !entity.is_deleted());
        let is_known = after.is_some() || entity.is_deleted();
        Ok(is_known.then(|| sightline_trail::unified(stretch(before.as_ref()), stretch(after.as_ref()))))
    }

    /// It, and what it has been or has become.
    pub(super) fn names_of(&self, entity: Entity<'a>) -> Vec<Target> {
        lineage(entity.target(), &self.view.annotations.renames)
    }

    fn related(&self, entity: Entity<'a>) -> Vec<Related> {
        let target = entity.target();
        let other_end = |instance: &Instance| {
            let (from, to) = instance.from.as_ref().zip(instance.to.as_ref())?;
            let (_, other) = [(from, to), (to, from)].into_iter().find(|(own, _)| Instance::end_means(own, &target))?;
            Some(Related { other: other.clone(), relation: instance.type_name.clone() })
        };
        self.view.annotations.instances.iter().filter_map(other_end).collect()
    }

    fn source(&self, entity: Entity<'a>) -> SymbolSource {
        let Some((path, text)) = entity.path.zip(self.text(entity)) else {
            let signature = self.view.layer().node(entity.id, self.view.step).and_then(|node| node.signature.clone());
            return signature.map_or(SymbolSource::Unknown, SymbolSource::Signature);
        };
        let (first, last) = entity.lines.filter(|_| !entity.is_file()).unwrap_or((1, u32::MAX));
        let own = (1..).zip(text.lines()).filter(|(number, _)| (first..=last).contains(number));
        let written = own.filter(|(_, line)| !line.trim().is_empty());
        SymbolSource::Text {
            excerpt: excerpt(path, &text, (first, last), |line| entity.has_seen(line).then_some(LineMark::Seen)),
            lines: written.clone().count(),
            seen_lines: written.filter(|&(number, _)| entity.has_seen(number)).count(),
        }
    }
}
