//! What people have said, and the queue of doubtful names.

use super::NamedSymbol;
use crate::{CorrectionSearch, Entity, PlacedCorrection, View};
use serde::{Deserialize, Serialize};
use sightline_model::*;

pub const ENTRIES_AT_ONCE: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CorrectionsPanel {
    pub doubts: Vec<Doubt>,
    /// Latest first.
    pub history: Vec<Remark>,
    /// How many more entries match.
    pub older: usize,
}

/// A correction, as this session sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub correction: Correction,
    pub subject: Option<RemarkSubject>,
    pub state: RemarkState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RemarkSubject {
    Symbol(NodeId),
    Step(u32),
    /// A step of another session, which is known by its id alone.
    StepElsewhere(SessionId),
    /// A line of this session's changes.
    Line(SessionId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RemarkState {
    InForce,
    /// It is in force, and its code has changed since.
    Outdated,
    Undone {
        by: String,
        undo: i64,
    },
}

/// A name in the agent's words that could not be placed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    pub name: NamedSymbol,
    /// The first that named it.
    pub step: u32,
    /// Likeliest first.
    pub candidates: Vec<Candidate>,
    /// Someone's decision that it is a thing of its own.
    pub kept_apart: Option<Remark>,
}

impl<'a> View<'a> {
    /// The corrections in force that pass a test.
    pub fn remarks(&self, is_wanted: impl Fn(&PlacedCorrection<'a>) -> bool) -> Vec<Remark> {
        self.corrections_in_force().iter().filter(|it| is_wanted(it)).map(|it| self.remark(it)).collect()
    }

    fn remark(&self, PlacedCorrection { correction, about }: &PlacedCorrection<'a>) -> Remark {
        let has_changed = |(anchor, &id): (&Anchor, &NodeId)| {
            self.repository.is_some_and(|code| self.entity(id).is_none_or(|now| code.has_changed_since(anchor, now)))
        };
        let entry = &correction.entry;
        let is_outdated = entry.text().is_some() && entry.symbols().into_iter().zip(about).any(has_changed);
        Remark {
            correction: Correction::clone(correction),
            subject: about.first().map(|&id| RemarkSubject::Symbol(id)).or_else(|| self.noted_place(correction)),
            state: if is_outdated { RemarkState::Outdated } else { RemarkState::InForce },
        }
    }

    fn undone_remark(&self, correction: &Correction) -> Option<Remark> {
        let undo = self.annotations.corrections.iter().rfind(|it| it.entry == Entry::Undo { entry: correction.id })?;
        Some(Remark {
            correction: correction.clone(),
            subject: self.noted_place(correction),
            state: RemarkState::Undone { by: undo.author.clone(), undo: undo.id },
        })
    }

    fn noted_place(&self, correction: &Correction) -> Option<RemarkSubject> {
        let id = match correction.entry {
            Entry::StepNote { step, .. } => step,
            Entry::LineNote { .. } => return correction.session.clone().map(RemarkSubject::Line),
            _ => return None,
        };
        let own = self.projection.rows().find(|step| step.id == id).map(|step| RemarkSubject::Step(step.number));
        own.or_else(|| correction.session.clone().map(RemarkSubject::StepElsewhere))
    }

    /// The latest decision on the doubtful name that has, or had, this id.
    pub(crate) fn decision_on(&self, id: NodeId) -> Option<&PlacedCorrection<'a>> {
        self.corrections_in_force().iter().rfind(|it| match &it.correction.entry {
            Entry::Merge { name, .. } | Entry::KeepApart { name } | Entry::Dismiss { name } => {
                NodeId::doubtful(&self.projection.repository, name) == id
            }
            _ => false,
        })
    }

    pub(crate) fn doubtful_names(&self) -> Vec<Entity<'a>> {
        let names = self.layer().of_kind(SymbolKind::Doubtful, self.step).filter(|it| it.confidence < CONFIDENT);
        names.filter_map(Entity::of).collect()
    }

    pub fn doubt(&self, name: Entity<'a>) -> Doubt {
        let decision = self.decision_on(name.id).filter(|it| matches!(it.correction.entry, Entry::KeepApart { .. }));
        Doubt {
            name: NamedSymbol { is_guess: true, ..name.named() },
            step: self.layer().edges_into(name.id, self.step).find_map(|edge| edge.step).unwrap_or(1),
            candidates: name.facts.map(|facts| facts.candidates.clone()).unwrap_or_default(),
            kept_apart: decision.map(|it| self.remark(it)),
        }
    }

    pub fn corrections_panel(&self, search: &CorrectionSearch) -> CorrectionsPanel {
        let wanted = search.text.to_lowercase();
        let has_words = |text: &str| text.to_lowercase().contains(&wanted);
        let is_wanted = |it: &&Correction| {
            !matches!(it.entry, Entry::Undo { .. })
                && [&it.entry.sentence(), it.entry.text().unwrap_or_default(), &it.author].into_iter().any(has_words)
        };
        let mut entries = self.annotations.corrections.iter().rev().filter(is_wanted);
        let remark = |correction: &Correction| {
            let placed = self.corrections_in_force().iter().find(|it| it.correction.id == correction.id);
            placed.map(|it| self.remark(it)).or_else(|| self.undone_remark(correction))
        };
        let history = entries.by_ref().take(search.entries.unwrap_or(ENTRIES_AT_ONCE)).filter_map(remark).collect();
        let mut names = self.doubtful_names();
        names.retain(|it| has_words(it.name));
        names.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        CorrectionsPanel {
            doubts: names.into_iter().map(|it| self.doubt(it)).collect(),
            history,
            older: entries.count(),
        }
    }
}
